/* The command line, taken apart. */
#pragma once

#include "api/options.h"
#include "config/settings.h"
#include "engine/world.h"

/* The options that only some commands take. */
typedef enum {
    OPTION_JSON = 1 << 0,
    OPTION_CSV = 1 << 1,
    OPTION_OUTPUT = 1 << 2,
    OPTION_LINKS = 1 << 3,
    OPTION_VARY = 1 << 4,
    OPTION_THREADS = 1 << 5,
    OPTION_TO = 1 << 6,
    OPTIONS_OF_RESULTS = OPTION_JSON | OPTION_CSV | OPTION_OUTPUT,
    ALL_OPTIONS = (OPTION_TO << 1) - 1,
} OptionSet;

typedef struct {
    const struct WeftRegistry *registry; /* what the program has added to weft, or NULL */
    const WeftWorld *world;              /* NULL unless under mpirun */
    char *command;                       /* NULL if none was given */
    WeftWords words;                     /* its operands are fabrics, for most commands */
    const char *output, *to, *links;
    unsigned threads; /* 0 if not given */
} Arguments;

bool arguments_parse(Arguments *arguments, char **argv, GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* `name` has no dashes. */
static inline bool has_option(const Arguments *arguments, const char *name)
{
    return json_object_get(arguments->words.options, name) != NULL;
}

/* Refuses any option that was given and is not among those `taken` or the optional `own`. */
bool arguments_check_options(const Arguments *arguments, OptionSet taken, const WeftOption *own,
                             GError **error);

/* Lists the optional `own` options, those `taken`, and those of every command. */
void write_options(GString *out, OptionSet taken, const WeftOption *own);
/* The same, as pointers to WeftOption. */
GPtrArray *list_options(OptionSet taken, const WeftOption *own);
/* By either of its spellings; NULL if it is not among them. */
const WeftOption *find_option(const GPtrArray *options, const char *word);
