/* Running weft on several threads, and comparing all that it writes. */
#pragma once

#include "support/program.h"

static inline void assert_conserved(json_t *result)
{
    assert_true(number_at(result, "packets.created") > 0);
    assert_near(number_at(result, "packets.delivered") + number_at(result, "packets.dropped") +
                    number_at(result, "packets.combined") + number_at(result, "packets.in_flight"),
                number_at(result, "packets.created") + number_at(result, "packets.copied"), 0);
}

static inline json_t *run_with_status(int status, const char *arguments, int threads)
{
    g_auto(Finished) finished = run_program("%s --threads %d --json --links %s", arguments, threads,
                                            scratch_path("links.csv"));
    json_t *result = json_loads(finished.out, 0, NULL);
    if (finished.status != MAX(status, status_for_losses(result)))
        fail_msg("weft %s gave status %d: %s", arguments, finished.status, finished.err);
    assert_conserved(result);
    return result;
}

static inline char *read_links(void)
{
    return file_contents(scratch_path("links.csv"), NULL);
}

/* All that a run writes, but for `engine`, and for which settings were spelt out. */
static inline char *repeatable_output(int status, const char *arguments, int threads)
{
    g_autoptr(json_t) result = run_with_status(status, arguments, threads);
    assert_near(number_at(result, "engine.threads"),
                MIN(threads, number_at(result, "fabric.switches")), 0);
    json_object_del(result, "engine");
    json_object_del(result, "chosen");
    g_autofree char *document = json_dumps(result, 0), *links = read_links();
    return g_strconcat(document, links, NULL);
}

static inline void assert_same_output(int status, const char *arguments, const char *other,
                                      int threads)
{
    g_autofree char *expected = repeatable_output(status, arguments, 1);
    g_autofree char *actual = repeatable_output(status, other, threads);
    if (!g_str_equal(actual, expected))
        fail_msg("weft %s differs from weft %s --threads %d", arguments, other, threads);
}

static inline void assert_threads_agree(int status, const char *arguments)
{
    assert_same_output(status, arguments, arguments, 2);
    assert_same_output(status, arguments, arguments, 7);
}

static inline void assert_delivered(json_t *result, double messages, double bytes)
{
    assert_conserved(result);
    assert_near(number_at(result, "packets.in_flight"), 0, 0);
    assert_near(number_at(result, "messages.delivered"), messages, 0);
    assert_near(number_at(result, "messages.bytes"), bytes, 0);
    assert_true(number_at(result, "completion_ns") > 0);
}
