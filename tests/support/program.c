#include "support/program.h"

#include <string.h>
#include <sys/wait.h>

void finished_clear(Finished *finished)
{
    g_clear_pointer(&finished->out, g_free);
    g_clear_pointer(&finished->err, g_free);
}

/* `line` is only split into words. */
static Finished spawn(const char *line)
{
    Finished finished = { 0 };
    int wait_status = 0;
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    /* With descriptors to close GLib would fork, which copies all of ASan's page tables. */
    assert_true(g_spawn_sync(NULL, words, NULL,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                             &finished.out, &finished.err, &wait_status, NULL));
    if (!WIFEXITED(wait_status))
        fail_msg("%s died of signal %d: %s", line, WTERMSIG(wait_status), finished.err);
    finished.status = WEXITSTATUS(wait_status);
    return finished;
}

Finished run_program(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *arguments = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *program = g_shell_quote(WEFT_PROGRAM);
    g_autofree char *line = g_strjoin(" ", program, arguments, NULL);
    return spawn(line);
}

Finished run_shell(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *script = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *program = g_shell_quote(WEFT_PROGRAM);
    g_autofree char *line = g_strjoin(" ", "sh -c", quoted, program, NULL);
    return spawn(line);
}

int status_for_losses(json_t *document)
{
    return json_number_value(json_object_get(json_object_get(document, "messages"), "lost")) > 0 &&
           !json_is_object(json_object_get(document, "stuck"));
}

json_t *run_json(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *arguments = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(Finished) finished = run_program("%s --json", arguments);
    json_t *document = json_loads(finished.out, JSON_REJECT_DUPLICATES, NULL);
    if (finished.status != status_for_losses(document))
        fail_msg("weft %s gave status %d: %s", arguments, finished.status, finished.err);
    assert_non_null(document);
    return document;
}

json_t *json_at(json_t *document, const char *dotted_path)
{
    g_auto(GStrv) parts = g_strsplit(dotted_path, ".", -1);
    json_t *value = document;
    for (char **part = parts; *part; part++)
        value = json_is_array(value) && g_ascii_isdigit(**part)
                    ? json_array_get(value, g_ascii_strtoull(*part, NULL, 10))
                    : json_object_get(value, *part);
    if (!value)
        fail_msg("the document has no %s", dotted_path);
    return value;
}

double number_at(json_t *document, const char *dotted_path)
{
    json_t *value = json_at(document, dotted_path);
    if (!json_is_number(value))
        fail_msg("%s is not a number", dotted_path);
    return json_number_value(value);
}

const char *text_at(json_t *document, const char *dotted_path)
{
    json_t *value = json_at(document, dotted_path);
    if (!json_is_string(value))
        fail_msg("%s is not text", dotted_path);
    return json_string_value(value);
}

void assert_refused(const char *arguments, const char *cause)
{
    g_auto(Finished) finished = run_program("%s", arguments);
    if (finished.status != 2)
        fail_msg("weft %s gave status %d, not 2: %s", arguments, finished.status, finished.err);
    assert_string_equal(finished.out, "");
    assert_contains(finished.err, cause);
    assert_string_equal(finished.err + strcspn(finished.err, "\n"), "\n");
}
