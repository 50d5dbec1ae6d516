#include "support/program.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fabrics_keep_their_order_and_saturate_by_their_bisection),
        cmocka_unit_test(the_text_shows_fabrics_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
