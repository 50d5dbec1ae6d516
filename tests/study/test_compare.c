#include "support/program.h"

#include <string.h>

static void fabrics_keep_their_order_and_saturate_by_their_bisection(void **state)
{
    g_autoptr(json_t) comparison = run_json("compare torus:8 mesh:8 run.seeds=2 run.budget=300000");
    assert_int_equal(json_array_size(json_at(comparison, "runs")), 2);
    assert_string_equal(text_at(comparison, "runs.1.scenario.fabric"), "mesh:8");
    assert_int_equal(number_at(comparison, "runs.1.seeds"), 2);
    assert_int_equal(number_at(comparison, "runs.1.scenario.run.seeds"), 2);
    assert_int_equal(number_at(comparison, "structures.0.bisection_links"), 2);
    assert_int_equal(number_at(comparison, "summary.1.bisection_links"), 1);

    /* Four hosts each send 4/7 of their traffic over the middle link of the line. */
    double line = number_at(comparison, "summary.1.saturation_load");
    assert_near(line, 7.0 / 16, 0.04);
    assert_true(number_at(comparison, "summary.0.saturation_load") > 1.3 * line);
}

static void the_text_shows_fabrics_side_by_side(void **state)
{
    g_auto(Finished) text = run_program("compare mesh:4x4 torus:4x4 traffic.pattern=ping-pong");
    assert_true(g_regex_match_simple("\n\n +mesh:4x4 +torus:4x4\n", text.out, 0, 0));
    assert_true(g_regex_match_simple("\nswitch links +24 +32\n", text.out, 0, 0));
    assert_contains(text.out, "mean latency");
}

#define SHORT_RUN " '" WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover' run.budget=20000"

static void figures_above_the_bound_are_warned_of(void **state)
{
    static const char *const cases[][2] = {
        { "run traffic.load=0.9" SHORT_RUN, "did not saturate" },
        { "run traffic.load=1" SHORT_RUN, "was accepted" },
        { "run mesh:8 classes.slow.traffic.load=0.5 run.warmup=0s run.duration=1us", "slow: " },
        { "size --hosts 48 --ports 12 --topology torus --simulate traffic.pattern=hotspot "
          "traffic.load=0.01 run.budget=5000 switch.buffer=1MiB",
          "above the bound" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) finished = run_program("%s --json", cases[i][0]);
        assert_contains(finished.out, "measured-too-early");
        assert_contains(finished.err, cases[i][1]);
        assert_contains(finished.err, "too short to fill the buffers; raise run.budget");
    }
}

static void no_saturation_load_is_past_its_bound(void **state)
{
    static const char *const cases[] = {
        "compare" SHORT_RUN " torus:2x2 model=infiniband",
        "sweep --vary traffic.load=0.1,1" SHORT_RUN,
        "sweep torus:4x4 --vary faults.links=2,4 run.budget=50000",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) study = run_json("%s", cases[i]);
        double load = number_at(study, "curves.0.saturation_load"),
               bound = number_at(study, "curves.0.bound_load");
        assert_true(load > bound / 2 && load <= bound);
    }
}

static void what_may_pass_the_bound_is_not_warned_of(void **state)
{
    /* Flows that miss the busiest link carry on, and a switch that drops holds nobody back. */
    static const char *const cases[] = {
        "fattree:k=4,n=2 traffic.pattern=permutation",
        "fattree:k=4,n=2 traffic.pattern=permutation switch.overflow=drop"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) run = run_json("run %s traffic.load=0.9 run.budget=200000", cases[i]);
        assert_true(number_at(run, "accepted_load") > 1.05 * number_at(run, "bound.load"));
        assert_int_equal(json_array_size(json_at(run, "warnings")), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fabrics_keep_their_order_and_saturate_by_their_bisection),
        cmocka_unit_test(the_text_shows_fabrics_side_by_side),
        cmocka_unit_test(figures_above_the_bound_are_warned_of),
        cmocka_unit_test(no_saturation_load_is_past_its_bound),
        cmocka_unit_test(what_may_pass_the_bound_is_not_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
