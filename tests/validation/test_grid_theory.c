/* Mean hops and ideal throughput of meshes and tori under dimension-order routing. */
#include "support/program.h"

#define AMPLE                                                                                      \
    "traffic.size=256B link.rate=256Gb/s link.delay=1ns switch.delay=2ns switch.buffer=64KiB "     \
    "traffic.include_self=true "

static const struct {
    const char *fabric, *pattern;
    double hops, throughput;
} rows[] = {
    { "torus:8x8", "uniform", 4, 1 },
    { "torus:8x8", "tornado", 6, 1 / 3.0 },
    { "torus:8x8", "bit-complement", 4, 0.5 },
    { "torus:8x8", "transpose", 4, 2 / 7.0 },
    { "mesh:8x8", "uniform", 5.25, 0.5 },
    { "mesh:8x8", "tornado", 7.5, 1 / 3.0 },
    { "mesh:8x8", "bit-complement", 8, 0.25 },
    { "mesh:8x8", "transpose", 5.25, 1 / 7.0 },
    { "torus:16x16", "uniform", 8, 0.5 },
    { "torus:16x16", "tornado", 14, 1 / 7.0 },
    { "torus:16x16", "bit-complement", 8, 0.25 },
    { "torus:16x16", "transpose", 8, 2 / 15.0 },
    { "mesh:16x16", "uniform", 10.625, 0.25 },
    { "mesh:16x16", "tornado", 15.75, 1 / 7.0 },
    { "mesh:16x16", "bit-complement", 16, 0.125 },
    { "mesh:16x16", "transpose", 10.625, 1 / 15.0 },
    { "torus:8x8x8", "uniform", 6, 1 },
    { "torus:8x8x8", "tornado", 9, 1 / 3.0 },
    { "torus:8x8x8", "bit-complement", 6, 0.5 },
    { "mesh:8x8x8", "uniform", 7.875, 0.5 },
    { "mesh:8x8x8", "tornado", 11.25, 1 / 3.0 },
    { "mesh:8x8x8", "bit-complement", 12, 0.25 },
    { "torus:5x5", "uniform", 2.4, 5 / 3.0 },
    { "torus:5x5", "tornado", 4, 0.5 },
    { "torus:5x5", "transpose", 2.4, 0.5 },
};

/* Runs near saturation are long, so of the large fabrics only uniform traffic takes part. */
static bool is_quick(size_t row)
{
    return strlen(rows[row].fabric) <= strlen("torus:8x8") ||
           g_str_equal(rows[row].pattern, "uniform");
}

static json_t *run_row(size_t row, double share_of_ideal, const char *settings)
{
    return run_json("run %s " AMPLE "traffic.pattern=%s traffic.load=%.6f %s --threads 1",
                    rows[row].fabric, rows[row].pattern,
                    share_of_ideal * MIN(rows[row].throughput, 1), settings);
}

static void mean_hops_are_those_of_the_formulas(void **state)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row += cases_a_step(11)) {
        g_autoptr(json_t) result = run_row(row, 0.3, "run.warmup=1us run.duration=40us");
        assert_within_share(number_at(result, "hops_mean"), rows[row].hops, 0.01);
        assert_within_share(number_at(result, "bound.load"), MIN(rows[row].throughput, 1), 1e-6);
    }
}

/* The verdict comes from the backlog alone; the simulation never reads the bound's load. */
static void no_load_above_the_ideal_passes_for_unsaturated(void **state)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row += cases_a_step(11)) {
        if (rows[row].throughput >= 1 || !is_quick(row))
            continue;
        /* Transpose overloads only a link or two, so it alone needs the full budget. */
        bool is_local = g_str_equal(rows[row].pattern, "transpose");
        g_autoptr(json_t) result = run_row(row, 1.02, is_local ? "" : "run.budget=4e6");
        if (!json_is_true(json_at(result, "saturated")))
            fail_msg("%s under %s", rows[row].fabric, rows[row].pattern);
        assert_true(json_is_null(json_at(result, "latency_ns.mean")));
    }
}

static void large_buffers_come_near_the_ideal(void **state)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row += cases_a_step(11)) {
        if (!is_quick(row))
            continue;
        g_autoptr(json_t) result = run_row(row, 0.95, "run.budget=3e6");
        if (json_is_true(json_at(result, "saturated")))
            fail_msg("%s under %s", rows[row].fabric, rows[row].pattern);
        assert_within_share(number_at(result, "accepted_load"), number_at(result, "offered_load"),
                            0.03);
    }
}

static void the_verdict_does_not_depend_on_the_length_of_the_run(void **state)
{
    static const char *const durations[] = { "2us", "20us", "200us" };
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++) {
        g_autofree char *length = g_strdup_printf("run.warmup=2us run.duration=%s", durations[i]);
        g_autoptr(json_t) below = run_row(4, 0.85, length);
        g_autoptr(json_t) above = run_row(4, 1.15, length);
        assert_true(json_is_false(json_at(below, "saturated")));
        assert_true(json_is_true(json_at(above, "saturated")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mean_hops_are_those_of_the_formulas),
        cmocka_unit_test(no_load_above_the_ideal_passes_for_unsaturated),
        cmocka_unit_test(large_buffers_come_near_the_ideal),
        cmocka_unit_test(the_verdict_does_not_depend_on_the_length_of_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
