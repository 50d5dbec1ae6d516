#include "cli/arguments.h"

#include "cli/command.h"
#include "report/columns.h"

static const struct {
    const WeftOption *option;
    OptionSet flag; /* 0 if every command takes it */
} shared[] = {
    { &weft_vary_option, OPTION_VARY },
    { &(const WeftOption){ "--json", "", .help = "print the whole result as JSON" }, OPTION_JSON },
    { &(const WeftOption){ "--csv", "", .help = "print the summary as CSV" }, OPTION_CSV },
    { &(const WeftOption){ "--output", "FILE",
                           "write the result to a .html, .json, .csv or .txt file", .letter = 'o' },
      OPTION_OUTPUT },
    { &(const WeftOption){
          "--to", "FORMAT",
          .help = "write the fabric: cables, ibnetdiscover, ibsim, slurm, dot or graphml" },
      OPTION_TO },
    { &(const WeftOption){ "--links", "FILE.csv",
                           .help = "also write each link's traffic; for check, its paths" },
      OPTION_LINKS },
    { &weft_threads_option, OPTION_THREADS },
    { &(const WeftOption){ "--quiet", "", "leave out progress and warnings", .letter = 'q' }, 0 },
    { &(const WeftOption){ "--help", "", "show help", .letter = 'h' }, 0 },
    { &(const WeftOption){ "--version", "", .help = "show the version" }, 0 },
};

GPtrArray *list_options(OptionSet taken, const WeftOption *own)
{
    GPtrArray *list = g_ptr_array_new();
    weft_add_options(list, own);
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if (!(shared[i].flag & ~taken))
            g_ptr_array_add(list, (void *)shared[i].option);
    return list;
}

bool arguments_parse(Arguments *arguments, char **argv, GError **error)
{
    /* An option may stand before its command, so the options of all commands are read. */
    g_autoptr(GPtrArray) known = list_options(ALL_OPTIONS, NULL);
    for (size_t i = 0; command_at(i); i++)
        weft_add_options(known, command_at(i)->own_options);
    WeftWords *words = &arguments->words;
    if (!weft_read_words(words, known, (const char *const *)argv + (*argv != NULL), error))
        return false;
    arguments->command =
        words->operands->len > 0 ? g_ptr_array_steal_index(words->operands, 0) : NULL;
    arguments->output = weft_option_text(words->options, "output");
    arguments->to = weft_option_text(words->options, "to");
    arguments->links = weft_option_text(words->options, "links");
    return weft_read_threads(words->options, &arguments->threads, error);
}

void arguments_clear(Arguments *arguments)
{
    g_free(arguments->command);
    weft_words_clear(&arguments->words);
}

const WeftOption *find_option(const GPtrArray *options, const char *word)
{
    for (unsigned i = 0; i < options->len; i++) {
        const WeftOption *option = options->pdata[i];
        const char brief[] = { '-', option->letter, '\0' };
        if (g_str_equal(word, option->name) || (option->letter && g_str_equal(word, brief)))
            return option;
    }
    return NULL;
}

bool arguments_check_options(const Arguments *arguments, OptionSet taken, const WeftOption *own,
                             GError **error)
{
    g_autoptr(GPtrArray) options = list_options(taken, own);
    json_t *given = arguments->words.options;
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        g_autofree char *name = g_strconcat("--", json_object_iter_key(at), NULL);
        if (!find_option(options, name))
            return weft_refuse(error, "%s does not take %s; see 'weft help %s'", arguments->command,
                               name, arguments->command);
    }
    return true;
}

void write_options(GString *out, OptionSet taken, const WeftOption *own)
{
    g_autoptr(WeftColumns) table = weft_columns_new(2);
    g_autoptr(GPtrArray) options = list_options(taken, own);
    for (unsigned i = 0; i < options->len; i++) {
        const WeftOption *option = options->pdata[i];
        weft_columns_start_row(table);
        if (option->letter)
            weft_columns_add(table, "  -%c, %s %s", option->letter, option->name,
                             option->value_name);
        else
            weft_columns_add(table, "      %s %s", option->name, option->value_name);
        weft_columns_add(table, "%s", option->help);
    }
    weft_columns_write(table, out);
}
