/* Files that earlier versions wrote. They are never edited: add to them. */
#include "support/program.h"

#include <unistd.h>

static const struct {
    const char *result, *command;
    const char
        *disowned; /* a key of traffic, whose stored value was a preset's for other traffic */
} stored[] = {
    /* By the first release. */
    { "torus.json", "run torus.yaml", NULL },
    { "torus.json", "run torus.json", NULL },
    { "infiniband.json", "run infiniband.json", NULL },
    { "loongson.json", "run loongson.json", NULL },
    { "sweep.json", "sweep mesh:2 --vary link.delay=10ns,20ns traffic.load=0.2 run.duration=10us",
      NULL },
    { "compare.json", "compare mesh:2 switch:2 run.duration=2us", NULL },
    { "topo.json", "topo topo.json", NULL },
    { "check.json", "check check.json", NULL },
    { "size.json", "size --hosts 12 --ports 8", NULL },
    /* Since Blue Gene/L, traces, faults, diff and route. */
    { "bluegene.json", "run bluegene.json", NULL },
    { "trace.json", "run trace.json", NULL },
    { "faults.json", "run faults.json", NULL },
    { "diff.json", "diff mesh:3 torus:3", NULL },
    { "path.json", "route path.json --path 0 4", NULL },
    /* By 64bb4b6: a preset's size that a motif disowns, and too few lanes for mended routes. */
    { "bluegene-halo.json", "run bluegene-halo.json", "size" },
    { "damaged-adaptive.json", "run damaged-adaptive.json", NULL },
    { "damaged-ugal.json", "run damaged-ugal.json", NULL },
};

/* Paths are stored from this folder, and written in full. */
static bool is_same_setting(json_t *old, json_t *now)
{
    if (json_is_string(old) && json_is_string(now) &&
        g_file_test(json_string_value(old), G_FILE_TEST_IS_REGULAR))
        return g_str_has_suffix(json_string_value(now), json_string_value(old));
    return json_is_number(old) ? json_number_value(old) == json_number_value(now)
                               : json_is_object(old) || json_equal(old, now);
}

/* Null stands for a figure that does not apply, and a default may have become auto. */
static bool is_same_kind(json_t *old, json_t *now)
{
    if (g_strcmp0(json_string_value(now), "auto") == 0)
        return true;
    return json_is_null(old) || json_is_null(now) || json_typeof(old) == json_typeof(now) ||
           (json_is_number(old) && json_is_number(now)) ||
           (json_is_boolean(old) && json_is_boolean(now));
}

/* Every stored setting holds, and every field is still there. Figures may be corrected. */
static void assert_kept(json_t *old, json_t *now, const char *path, bool is_setting)
{
    if (!now || !(is_setting ? is_same_setting(old, now) : is_same_kind(old, now)))
        fail_msg("%s %s", path, now ? "has changed" : "is gone");
    for (size_t i = 0; i < MIN(json_array_size(old), json_array_size(now)); i++) {
        g_autofree char *inner = g_strdup_printf("%s.%zu", path, i);
        assert_kept(json_array_get(old, i), json_array_get(now, i), inner, false);
    }
    const char *key;
    json_t *member;
    json_object_foreach (old, key, member) {
        g_autofree char *inner = g_strjoin(".", path, key, NULL);
        assert_kept(member, json_object_get(now, key), inner, is_setting);
    }
}

static void every_stored_result_opens_whole_and_runs(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        g_auto(Finished) finished = run_program("%s --json", stored[i].command);
        if (finished.status > 1)
            fail_msg("%s: %s", stored[i].command, finished.err);
        assert_null(strstr(finished.err, "has no effect"));
        g_autoptr(json_t) old = json_load_file(stored[i].result, 0, NULL);
        g_autoptr(json_t) now = json_loads(finished.out, 0, NULL);
        assert_true(number_at(old, "schema") == 1);
        assert_kept(old, now, stored[i].result, false);
        if (stored[i].disowned)
            json_object_del(json_at(old, "scenario.traffic"), stored[i].disowned);
        if (strstr(stored[i].command, ".json"))
            assert_kept(json_at(old, "scenario"), json_at(now, "scenario"), stored[i].result, true);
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

/* Its search for saturation tried loads that today's does not. */
static void a_stored_shard_merges(void **state)
{
    g_autoptr(json_t) sweep = run_json("report shard.json");
    assert_within_share(number_at(sweep, "curves.0.saturation_load"), 5.0 / 9, 1e-3);
}

int main(void)
{
    if (chdir(WEFT_SOURCE_DIR "/tests/compatibility/schema-1") != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stored_result_opens_whole_and_runs),
        cmocka_unit_test(stored_results_make_a_page),
        cmocka_unit_test(a_stored_shard_merges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
