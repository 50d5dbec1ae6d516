/* The command line, taken apart. */
#pragma once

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
    OPTION_TO = 1 << 12,
    OPTIONS_OF_RESULTS = OPTION_JSON | OPTION_CSV | OPTION_OUTPUT,
} OptionSet;

/* An option that belongs to one command. Lists of these end with a NULL name. */
typedef struct {
    const char *name;       /* "--hosts" */
    const char *value_name; /* "" if it takes no value; in brackets if a count may follow */
    const char *help;
} OwnOption;

typedef struct {
    const struct WeftRegistry *registry; /* what the program has added to weft, or NULL */
    const WeftWorld *world;              /* NULL unless under mpirun */
    char *command;                       /* NULL if none was given */
    GPtrArray *operands;                 /* fabrics, for most commands */
    GPtrArray *assignments;              /* "key=value"; NULL-terminated */
    json_t *own; /* each OwnOption given, by its name without dashes: text, or true */
    char **vary;
    char *output, *to, *links, *threads_text;
    unsigned threads; /* 0 if not given */
    gboolean json, csv, quiet, help, version;
} Arguments;

bool arguments_parse(Arguments *arguments, char **argv, GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Refuses any option that was given and is not among those `taken` or the optional `own`. */
bool arguments_check_options(const Arguments *arguments, OptionSet taken, const OwnOption *own,
                             GError **error);

/* Lists the optional `own` options, those `taken`, and those of every command. */
void write_options(GString *out, OptionSet taken, const OwnOption *own);
/* The same options, each spelling with the name of its value. */
GHashTable *list_options(OptionSet taken, const OwnOption *own);
