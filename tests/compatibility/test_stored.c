/* Files that earlier versions wrote. They are never edited: add to them. */
#include "support/program.h"

#include <math.h>
#include <unistd.h>

static const struct {
    const char *result, *command;
} stored[] = {
    /* By the first release. */
    { "torus.json", "run torus.yaml" },
    { "torus.json", "run torus.json" },
    { "infiniband.json", "run infiniband.json" },
    { "loongson.json", "run loongson.json" },
    { "sweep.json", "sweep mesh:2 --vary link.delay=10ns,20ns traffic.load=0.2 run.duration=10us" },
    { "compare.json", "compare mesh:2 switch:2 run.duration=2us" },
    { "topo.json", "topo topo.json" },
    { "check.json", "check check.json" },
    { "size.json", "size --hosts 12 --ports 8" },
    /* Since Blue Gene/L, traces, faults, diff and route. */
    { "bluegene.json", "run bluegene.json" },
    { "trace.json", "run trace.json" },
    { "faults.json", "run faults.json" },
    { "diff.json", "diff mesh:3 torus:3" },
    { "path.json", "route path.json --path 0 4" },
};

static bool is_same_value(json_t *old, json_t *now)
{
    if (json_is_number(old))
        return json_is_number(now) && fabs(json_number_value(now) - json_number_value(old)) <=
                                          1e-6 * fabs(json_number_value(old));
    /* Paths are stored from this folder, and written in full. */
    if (json_is_string(old) && json_is_string(now) &&
        g_file_test(json_string_value(old), G_FILE_TEST_IS_REGULAR))
        return g_str_has_suffix(json_string_value(now), json_string_value(old));
    return json_is_array(old)    ? json_array_size(old) == json_array_size(now)
           : json_is_object(old) ? json_is_object(now)
                                 : json_equal(old, now);
}

static json_t *warning_like(json_t *warning, json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_equal(json_at(warning, "code"), json_at(json_array_get(warnings, i), "code")))
            return json_array_get(warnings, i);
    return NULL;
}

/* Fields and warnings may be added. Only wording, and what was measured of the computer, may
 * change. */
static void assert_kept(json_t *old, json_t *now, const char *path, bool may_change)
{
    bool are_warnings = g_str_has_suffix(path, ".warnings");
    if (!now || !(may_change || are_warnings || is_same_value(old, now)))
        fail_msg("%s %s", path, now ? "has changed" : "is gone");
    for (size_t i = 0; i < json_array_size(old); i++) {
        g_autofree char *inner = g_strdup_printf("%s.%zu", path, i);
        json_t *item = json_array_get(old, i);
        assert_kept(item, are_warnings ? warning_like(item, now) : json_array_get(now, i), inner,
                    may_change);
    }
    const char *key;
    json_t *member;
    json_object_foreach (old, key, member) {
        g_autofree char *inner = g_strjoin(".", path, key, NULL);
        assert_kept(member, json_object_get(now, key), inner,
                    may_change || g_str_equal(key, "engine") || g_str_equal(key, "message"));
    }
}

static void every_stored_result_is_repeated(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        g_auto(Finished) finished = run_program("%s --json", stored[i].command);
        if (finished.status > 1)
            fail_msg("%s: %s", stored[i].command, finished.err);
        g_autoptr(json_t) old = json_load_file(stored[i].result, 0, NULL);
        g_autoptr(json_t) now = json_loads(finished.out, 0, NULL);
        assert_true(number_at(old, "schema") == 1);
        assert_kept(old, now, stored[i].result, false);
    }
}

static void stored_results_make_a_page(void **state)
{
    const char *results[] = { "torus", "infiniband", "loongson", "sweep", "compare", "topo",
                              "check", "size",       "bluegene", "trace", "faults",  NULL };
    g_autofree char *files = g_strjoinv(".json ", (char **)results);
    g_auto(Finished) finished = run_shell(
        "\"$0\" report %s.json -o %s && grep -c '<script type=.application/json. data-kind=' %s",
        files, scratch_path("all.html"), scratch_path("all.html"));
    assert_int_equal(finished.status, 0);
    assert_int_equal(g_ascii_strtoull(finished.out, NULL, 10), G_N_ELEMENTS(results) - 1);
}

int main(void)
{
    if (chdir(WEFT_SOURCE_DIR "/tests/compatibility/schema-1") != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stored_result_is_repeated),
        cmocka_unit_test(stored_results_make_a_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
