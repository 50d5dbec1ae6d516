/* How often the 95% interval of a run with automatic length holds the true mean. */
#include "support/program.h"

#include <math.h>

/* In at least 99 trials of 100, a true 95% interval covers from 89 to 99 of 100 seeds, and 7 or
 * more of 10. */
static void assert_coverage(const char *scenario, double true_mean_ns)
{
    size_t seeds = 100 / cases_a_step(10), covered = 0;
    for (size_t seed = 1; seed <= seeds; seed++) {
        g_autoptr(json_t) result = run_json("run %s run.seed=%zu", scenario, seed);
        covered += fabs(number_at(result, "latency_ns.mean") - true_mean_ns) <=
                   number_at(result, "latency_ns.ci95");
    }
    print_message("%s: %zu of %zu\n", scenario, covered, seeds);
    assert_in_range(covered, seeds == 100 ? 89 : 7, 99);
}

static void intervals_cover_the_mean_of_m_d_1(void **state)
{
    double idle_ns = 2 * 10 + 100 + 81.92;
    assert_coverage("switch:2 traffic.load=0.7", idle_ns + 81.92 * 0.7 / (2 * 0.3));
}

static void intervals_cover_the_long_run_mean_of_a_network(void **state)
{
    static const char *const scenarios[] = { "mesh:3x3 traffic.arrivals=bursty traffic.load=0.3",
                                             "torus:4x4 traffic.load=0.6" };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i += cases_a_step(2)) {
        g_autoptr(json_t) reference =
            run_json("run %s run.seed=1000 run.warmup=100us run.duration=30ms", scenarios[i]);
        assert_coverage(scenarios[i], number_at(reference, "latency_ns.mean"));
    }
}

static void pooling_seeds_narrows_the_interval(void **state)
{
    g_autoptr(json_t) one = run_json("run torus:4x4 run.duration=200us");
    g_autoptr(json_t) many = run_json("run torus:4x4 run.duration=200us run.seeds=16");
    assert_within_share(number_at(many, "latency_ns.ci95"), number_at(one, "latency_ns.ci95") / 4,
                        0.4);
    assert_within_share(number_at(many, "messages.delivered"),
                        16 * number_at(one, "messages.delivered"), 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_the_mean_of_m_d_1),
        cmocka_unit_test(intervals_cover_the_long_run_mean_of_a_network),
        cmocka_unit_test(pooling_seeds_narrows_the_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
