/* Reading a capture with the real tshark. */
#pragma once

#include "support/program.h"

static inline void require_tshark(void)
{
    char *program = g_find_program_in_path("tshark");
    bool is_installed = program != NULL;
    g_free(program);
    if (!is_installed) {
        print_message("skipped: tshark is not installed\n");
        skip();
    }
}

/* A line for each packet, with those of the fields that it has. A field's name is that after
 * "infiniband.", unless it starts with a slash. No packet may be malformed. */
static inline GStrv dissect(const char *path, const char *fields)
{
    g_auto(GStrv) names = g_strsplit(fields, " ", -1);
    g_autoptr(GString) options = g_string_new(NULL);
    for (char **name = names; *name; name++)
        g_string_append_printf(options, " -e %s%s", **name == '/' ? "" : "infiniband.",
                               *name + (**name == '/'));
    g_auto(Finished) finished = run_shell(
        "tshark -n -o ip.check_checksum:TRUE -r '%s' -T fields -E occurrence=f %s -e _ws.malformed",
        path, options->str);
    if (finished.status != 0)
        fail_msg("tshark: %s", finished.err);
    if (strstr(finished.out, "Malformed"))
        fail_msg("%s", finished.out);
    g_autoptr(GRegex) blanks = g_regex_new("\t+", 0, 0, NULL);
    g_autofree char *text = g_regex_replace(blanks, g_strchomp(finished.out), -1, 0, " ", 0, NULL);
    GStrv lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}
