/* libyaml's events one at a time, within limits, and its errors in a user's words. */
#pragma once

#include "base/text.h"

#include <yaml.h>

/* Some line of Slurm's topology.yaml matches this, and none of a scenario. */
#define WEFT_SLURM_YAML_SIGNATURE "^\\h*-\\h+\\{?\\h*\"?topology\"?\\h*:"

typedef struct {
    const WeftText *text;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    size_t depth;       /* maps and lists that are open */
} WeftYamlStream;

void weft_yaml_open(WeftYamlStream *stream, const WeftText *text);
void weft_yaml_close(WeftYamlStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftYamlStream, weft_yaml_close)

/* Moves to the next event. Aliases are refused. */
bool weft_yaml_next(WeftYamlStream *stream, GError **error);
/* Moves from the first event of a value to its last. */
bool weft_yaml_skip(WeftYamlStream *stream, GError **error);

/* The current event's line, and its text if it is a scalar (or else NULL). */
size_t weft_yaml_line(const WeftYamlStream *stream);
const char *weft_yaml_scalar(const WeftYamlStream *stream);
bool weft_yaml_is_null(const WeftYamlStream *stream);

/* Refuses at the current event's line, and returns false. */
bool weft_yaml_refuse(const WeftYamlStream *stream, const char *cause, GError **error);
