#include "cli/arguments.h"

#include "cli/command.h"
#include "report/columns.h"

#include <stddef.h>
#include <string.h>

enum {
    MOST_THREADS = 256,
};

/* Values are all read as file names, because GOption passes those on byte for byte. */
static const struct {
    const char *name;
    const char *value_name;
    const char *help;
    size_t offset;
    GOptionArg kind;
    OptionSet flag; /* 0 if every command takes it */
    char letter;
} options[] = {
    { "--vary", "KEY=VALUES", "a range first:last:step, or a list x,y,z; may be repeated",
      offsetof(Arguments, vary), G_OPTION_ARG_FILENAME_ARRAY, OPTION_VARY, 0 },
    { "--json", "", "print the whole result as JSON", offsetof(Arguments, json), G_OPTION_ARG_NONE,
      OPTION_JSON, 0 },
    { "--csv", "", "print the summary as CSV", offsetof(Arguments, csv), G_OPTION_ARG_NONE,
      OPTION_CSV, 0 },
    { "--output", "FILE", "write the result to a .html, .json, .csv or .txt file",
      offsetof(Arguments, output), G_OPTION_ARG_FILENAME, OPTION_OUTPUT, 'o' },
    { "--to", "FORMAT", "write the fabric: cables, ibnetdiscover, ibsim, slurm, dot or graphml",
      offsetof(Arguments, to), G_OPTION_ARG_FILENAME, OPTION_TO, 0 },
    { "--links", "FILE.csv", "also write each link's traffic; for check, its paths",
      offsetof(Arguments, links), G_OPTION_ARG_FILENAME, OPTION_LINKS, 0 },
    { "--threads", "N", "use N threads, 1 to 256; the results stay the same",
      offsetof(Arguments, threads_text), G_OPTION_ARG_FILENAME, OPTION_THREADS, 0 },
    { "--quiet", "", "leave out progress and warnings", offsetof(Arguments, quiet),
      G_OPTION_ARG_NONE, 0, 'q' },
    { "--help", "", "show help", offsetof(Arguments, help), G_OPTION_ARG_NONE, 0, 'h' },
    { "--version", "", "show the version", offsetof(Arguments, version), G_OPTION_ARG_NONE, 0, 0 },
};

/* An option may stand before its command, so the options of all commands are parsed. */
static GArray *list_entries(Arguments *arguments)
{
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        GOptionEntry entry = { .long_name = options[i].name + strlen("--"),
                               .short_name = options[i].letter,
                               .arg = options[i].kind,
                               .arg_data = (char *)arguments + options[i].offset };
        g_array_append_val(entries, entry);
    }
    for (size_t i = 0; command_at(i); i++) {
        for (const OwnOption *own = command_at(i)->own_options; own && own->name; own++) {
            GOptionEntry entry = { .long_name = own->name + strlen("--"),
                                   .arg = *own->value_name ? G_OPTION_ARG_FILENAME
                                                           : G_OPTION_ARG_NONE };
            g_array_append_val(entries, entry);
        }
    }
    return entries;
}

/* GOption would read --json=false as --json. */
static bool check_flags_are_bare(const GOptionEntry *entries, char **words, GError **error)
{
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        g_autofree char *with_value = g_strdup_printf("--%s=", entry->long_name);
        for (char **word = words; *word && entry->arg == G_OPTION_ARG_NONE; word++)
            if (g_str_has_prefix(*word, with_value))
                return weft_refuse(error, "--%s takes no value", entry->long_name);
    }
    return true;
}

typedef struct {
    char *text;
    gboolean is_set;
} OwnValue;

static bool take_options(Arguments *arguments, GArray *entries, char ***words, GError **error)
{
    GOptionEntry *all = &g_array_index(entries, GOptionEntry, 0);
    g_autofree OwnValue *values = g_new0(OwnValue, entries->len);
    for (size_t i = G_N_ELEMENTS(options); i < entries->len; i++)
        all[i].arg_data =
            all[i].arg == G_OPTION_ARG_NONE ? (void *)&values[i].is_set : (void *)&values[i].text;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    /* They stay among the words, to be refused with the nearest name. */
    g_option_context_set_ignore_unknown_options(context, true);
    g_option_context_add_main_entries(context, all, NULL);
    if (!check_flags_are_bare(all, *words, error) ||
        !g_option_context_parse_strv(context, words, error))
        return false;

    for (size_t i = G_N_ELEMENTS(options); i < entries->len; i++) {
        /* Unchecked, because a file's name need not be UTF-8. */
        if (values[i].text || values[i].is_set)
            json_object_set_new(arguments->own, all[i].long_name,
                                values[i].text ? json_string_nocheck(values[i].text) : json_true());
        g_free(values[i].text);
    }
    return true;
}

/* An option whose count is left out gets an empty one, so that it does not take the next word. */
static void fill_optional_counts(char **words)
{
    for (size_t i = 0; command_at(i); i++) {
        for (const OwnOption *own = command_at(i)->own_options; own && own->name; own++) {
            for (char **word = words; *word && own->value_name[0] == '['; word++) {
                if (!g_str_equal(*word, own->name) ||
                    (word[1] && !word[1][strspn(word[1], "-0123456789")]))
                    continue;
                g_free(*word);
                *word = g_strconcat(own->name, "=", NULL);
            }
        }
    }
}

static bool refuse_option(const GArray *entries, const char *word, GError **error)
{
    g_auto(GStrv) known = g_new0(char *, entries->len + 1);
    for (unsigned i = 0; i < entries->len; i++)
        known[i] = g_strconcat("--", g_array_index(entries, GOptionEntry, i).long_name, NULL);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    return weft_refuse_name(error, "option", name, (const char *const *)known);
}

/* A spec has its colon before any equals sign, and a file's name may have anything. */
static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=:/")] == '=' && !g_file_test(word, G_FILE_TEST_EXISTS);
}

static bool read_threads(Arguments *arguments, GError **error)
{
    guint64 threads = 0;
    if (arguments->threads_text &&
        !g_ascii_string_to_unsigned(arguments->threads_text, 10, 1, MOST_THREADS, &threads, NULL))
        return weft_refuse(error, "--threads takes a whole number from 1 to %d, not '%s'",
                           MOST_THREADS, arguments->threads_text);
    arguments->threads = (unsigned)threads;
    return true;
}

bool arguments_parse(Arguments *arguments, char **argv, GError **error)
{
    arguments->operands = g_ptr_array_new_with_free_func(g_free);
    arguments->assignments = g_ptr_array_new_with_free_func(g_free);
    arguments->own = json_object();
    g_auto(GStrv) words = g_strdupv(argv);
    fill_optional_counts(words);
    g_autoptr(GArray) entries = list_entries(arguments);
    if (!take_options(arguments, entries, &words, error))
        return false;

    bool options_ended = false;
    for (char **at = words + 1; *at; at++) {
        const char *word = *at;
        if (!options_ended && g_str_equal(word, "--"))
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1])
            return refuse_option(entries, word, error);
        else if (is_assignment(word))
            g_ptr_array_add(arguments->assignments, g_strdup(word));
        else if (!arguments->command)
            arguments->command = g_strdup(word);
        else
            g_ptr_array_add(arguments->operands, g_strdup(word));
    }
    g_ptr_array_add(arguments->assignments, NULL);
    return read_threads(arguments, error);
}

void arguments_clear(Arguments *arguments)
{
    g_free(arguments->command);
    g_clear_pointer(&arguments->operands, g_ptr_array_unref);
    g_clear_pointer(&arguments->assignments, g_ptr_array_unref);
    json_decref(arguments->own);
    g_strfreev(arguments->vary);
    g_free(arguments->output);
    g_free(arguments->to);
    g_free(arguments->links);
    g_free(arguments->threads_text);
}

static bool is_given(const Arguments *arguments, size_t option)
{
    const void *value = (const char *)arguments + options[option].offset;
    if (options[option].kind == G_OPTION_ARG_NONE)
        return *(const gboolean *)value;
    return *(void *const *)value != NULL;
}

static bool is_among(const OwnOption *own, const char *name)
{
    for (; own && own->name; own++)
        if (g_str_equal(own->name + strlen("--"), name))
            return true;
    return false;
}

bool arguments_check_options(const Arguments *arguments, OptionSet taken, const OwnOption *own,
                             GError **error)
{
    for (void *at = json_object_iter(arguments->own); at;
         at = json_object_iter_next(arguments->own, at))
        if (!is_among(own, json_object_iter_key(at)))
            return weft_refuse(error, "%s does not take --%s; see 'weft help %s'",
                               arguments->command, json_object_iter_key(at), arguments->command);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if ((options[i].flag & ~taken) && is_given(arguments, i))
            return weft_refuse(error, "%s does not take %s; see 'weft help %s'", arguments->command,
                               options[i].name, arguments->command);
    return true;
}

void write_options(GString *out, OptionSet taken, const OwnOption *own)
{
    g_autoptr(WeftColumns) table = weft_columns_new(2);
    for (; own && own->name; own++) {
        weft_columns_start_row(table);
        weft_columns_add(table, "      %s %s", own->name, own->value_name);
        weft_columns_add(table, "%s", own->help);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (options[i].flag & ~taken)
            continue;
        weft_columns_start_row(table);
        if (options[i].letter)
            weft_columns_add(table, "  -%c, %s %s", options[i].letter, options[i].name,
                             options[i].value_name);
        else
            weft_columns_add(table, "      %s %s", options[i].name, options[i].value_name);
        weft_columns_add(table, "%s", options[i].help);
    }
    weft_columns_write(table, out);
}

GHashTable *list_options(OptionSet taken, const OwnOption *own)
{
    GHashTable *list = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; own && own->name; own++)
        g_hash_table_insert(list, g_strdup(own->name), (void *)own->value_name);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (options[i].flag & ~taken)
            continue;
        void *value_name = (void *)options[i].value_name;
        g_hash_table_insert(list, g_strdup(options[i].name), value_name);
        if (options[i].letter)
            g_hash_table_insert(list, g_strdup_printf("-%c", options[i].letter), value_name);
    }
    return list;
}
