/* Against curves measured with BookSim 2, reading a cycle as 1 ns and a flit as 32 B. */
#include "support/program.h"
#include "support/reference.h"

#include <math.h>

#define AS_BOOKSIM                                                                                 \
    "traffic.size=256B link.rate=256Gb/s link.delay=1ns switch.delay=2ns switch.buffer=1KiB "      \
    "switch.queueing=fifo traffic.include_self=true --threads 1"

static const double low_load = 0.05;

static const struct {
    const char *name, *arguments;
} cases[] = {
    { "switch8_uniform", "switch:8" },
    { "mesh8x8_uniform", "mesh:8x8" },
    { "mesh8x8_transpose", "mesh:8x8 traffic.pattern=transpose" },
    { "torus8x8_uniform", "torus:8x8" },
    { "torus8x8_tornado", "torus:8x8 traffic.pattern=tornado" },
    { "torus4x4x4_uniform", "torus:4x4x4" },
    { "fattree_k4n3_uniform", "fattree:k=4,n=3 routing.algorithm=random" },
};

static json_t *simulate(GHashTable *point, const char *length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (g_str_equal(cases[i].name, cell_text(point, "case")))
            return run_json("run %s " AS_BOOKSIM " traffic.load=%s %s", cases[i].arguments,
                            cell_text(point, "offered"), length);
    fail_msg("no settings for %s", cell_text(point, "case"));
    return NULL;
}

static bool is_of_case(GHashTable *point, GHashTable *summary)
{
    return g_str_equal(cell_text(point, "case"), cell_text(summary, "case"));
}

static void latency_agrees_up_to_60_percent_of_saturation(void **state)
{
    g_autoptr(GPtrArray) summaries = reference_rows_or_skip("data/booksim/saturation.csv");
    g_autoptr(GPtrArray) points = reference_rows_or_skip("data/booksim/curves.csv");
    for (guint i = 0; i < summaries->len; i += cases_a_step(7)) {
        double highest = 0.6 * cell_number(summaries->pdata[i], "highest_stable_offered");
        double worst[2] = { 0 };
        for (guint j = 0; j < points->len; j++) {
            GHashTable *point = points->pdata[j];
            if (!is_of_case(point, summaries->pdata[i]) || cell_number(point, "offered") > highest)
                continue;
            g_autoptr(json_t) result = simulate(point, "run.precision=0.003");
            double error =
                number_at(result, "latency_ns.mean") / cell_number(point, "mean_latency") - 1;
            bool is_low = cell_number(point, "offered") <= low_load;
            assert_near(error, 0, is_low ? 0.02 : 0.06);
            worst[is_low] = fabs(error) > fabs(worst[is_low]) ? error : worst[is_low];
        }
        assert_true(worst[0] != 0 && worst[1] != 0);
        print_message("%s: worst %+.1f%% at low load, %+.1f%% above\n",
                      cell_text(summaries->pdata[i], "case"), 100 * worst[1], 100 * worst[0]);
    }
}

static void highest_throughput_agrees(void **state)
{
    g_autoptr(GPtrArray) summaries = reference_rows_or_skip("data/booksim/saturation.csv");
    g_autoptr(GPtrArray) points = reference_rows_or_skip("data/booksim/curves.csv");
    for (guint i = 0; i < summaries->len; i += cases_a_step(7)) {
        GHashTable *summary = summaries->pdata[i];
        const char *name = cell_text(summary, "case");
        double stable = cell_number(summary, "highest_stable_offered"), most = 0, unsaturated = 0;
        for (guint j = 0; j < points->len; j++) {
            GHashTable *point = points->pdata[j];
            if (!is_of_case(point, summary) || cell_number(point, "offered") < 0.85 * stable)
                continue;
            g_autoptr(json_t) result = simulate(point, "run.warmup=10us run.duration=30us");
            most = fmax(most, number_at(result, "accepted_load"));
            if (json_is_false(json_at(result, "saturated")))
                unsaturated = fmax(unsaturated, cell_number(point, "offered"));
        }
        print_message("%s: %.3f against %s\n", name, most, cell_text(summary, "max_accepted"));
        double tolerance = g_str_has_suffix(name, "tornado") ? 0.15 : 0.10;
        assert_within_share(most, cell_number(summary, "max_accepted"), tolerance);
        assert_within_share(unsaturated, stable, tolerance);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(latency_agrees_up_to_60_percent_of_saturation),
        cmocka_unit_test(highest_throughput_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
