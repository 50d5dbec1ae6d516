/* Automatic lengths, and the verdict on a run. */
#include "support/program.h"

#include <math.h>

static void a_run_that_cannot_tell_says_so_first(void **state)
{
    static const char *const cases[] = {
        "torus:8x8x8 run.warmup=0s run.duration=2us",
        "torus:8x8 traffic.load=0.1 link.delay=5us run.warmup=0 run.duration=20us",
        "switch:8 traffic.size=16MiB run.warmup=0 run.duration=5ms",
        "mesh:8 traffic.load=0.5 switch.buffer=1MiB run.warmup=0 run.duration=1us",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) finished = run_program("run %s", cases[i]);
        assert_true(g_str_has_prefix(finished.out, "Too short to judge"));
        g_autoptr(json_t) run = run_json("run %s", cases[i]);
        assert_string_equal(text_at(run, "verdict"), "inconclusive");
        assert_true(json_is_false(json_at(run, "saturated")));
        assert_true(json_is_false(json_at(run, "converged")));
    }
}

static void a_run_that_can_tell_has_a_verdict(void **state)
{
    static const char *const cases[][2] = {
        { "torus:4x4", "steady" },
        { "mesh:8 traffic.load=0.9 run.warmup=0 run.duration=50us", "saturated" },
        { "switch:8 switch.queueing=fifo traffic.load=0.9 run.warmup=0 run.duration=50us",
          "saturated" },
        { "mesh:4x4 model=loongson traffic.load=0.002 run.budget=100000", "saturated" },
        { "torus:4x4 link.delay=1ms run.budget=300000", "saturated" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) run = run_json("run %s", cases[i][0]);
        assert_string_equal(text_at(run, "verdict"), cases[i][1]);
    }
}

/* Far too little for any of them. */
static void the_budget_holds(void **state)
{
    static const char *const cases[] = {
        "fattree:k=8,n=2 traffic.size=1GiB",
        "torus:4x4 link.delay=1ms switch.buffer=64MiB",
        "torus:4x4 faults.links=1@1s",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) run = run_json("run %s run.budget=100000", cases[i]);
        assert_true(number_at(run, "engine.packet_hops") < 1.2 * 100000);
    }
}

static void assert_reruns_alike(const char *arguments, json_t *run)
{
    g_autoptr(json_t) again =
        run_json("run %s run.warmup=%s run.duration=%s", arguments,
                 text_at(run, "scenario.run.warmup"), text_at(run, "scenario.run.duration"));
    static const char *const fields[] = { "verdict", "latency_ns", "packets", "throughput_gbps" };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_true(json_equal(json_at(run, fields[i]), json_at(again, fields[i])));
}

static void the_window_holds_a_fault_and_its_recovery(void **state)
{
    static const struct {
        const char *arguments;
        double fault_ns, recovery_ns;
    } cases[] = {
        { "torus:4x4 faults.links=1@2ms", 2e6, 0 },
        { "torus:4x4 faults.links=1@3us", 3e3, 0 },
        { "torus:4x4 faults.degraded=1:50%@2ms", 2e6, 0 },
        { "torus:4x4 faults.links=1@50us faults.reroute_delay=2ms run.batches=15", 50e3, 2e6 },
        { "fattree:k=4,n=2 model=infiniband faults.links=1@300us", 300e3, 80e3 },
        { "fattree:k=2,n=2 model=infiniband infiniband.sm.discover=true faults.links=1@2ms", 2e6,
          20e3 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) run = run_json("run %s", cases[i].arguments);
        double start_ns = number_at(run, "warmup_ns");
        assert_true(start_ns < cases[i].fault_ns);
        assert_true(start_ns + number_at(run, "duration_ns") >
                    cases[i].fault_ns + cases[i].recovery_ns);
        assert_reruns_alike(cases[i].arguments, run);
    }
    g_autoptr(json_t) given = run_json("run torus:4x4 faults.links=1@1ms run.duration=30us");
    assert_near(number_at(given, "warmup_ns"), 1e6 - 10e3, 1);
}

/* Tornado on a ring of 8 puts three flows on a link, so a third of its rate carries a load of 1/9.
 */
static void an_overload_after_a_late_fault_is_seen(void **state)
{
    g_autoptr(json_t) run =
        run_json("run torus:8 traffic.pattern=tornado faults.degraded=1:33%%@3ms");
    assert_string_equal(text_at(run, "verdict"), "saturated");
}

/* Each of two hosts is an M/D/1 queue. Large packets keep it quick. In 99 trials of 100, a true 95%
 * interval covers 89 or more of 100 seeds. */
static void intervals_cover_the_mean_of_long_messages(void **state)
{
    double sending_ns = 16.0 * (1 << 20) * 8 / 100;
    double mean_ns = 2 * 10 + 100 + sending_ns * (1 + 0.3 / (2 * 0.7));
    g_autoptr(json_t) sweep =
        run_json("sweep switch:2 traffic.size=16MiB traffic.load=0.3 packet.mtu=1MiB "
                 "switch.buffer=4MiB run.budget=10000 --vary run.seed=1:100:1");
    size_t covered = 0;
    for (size_t seed = 0; seed < 100; seed++) {
        json_t *row = json_array_get(json_at(sweep, "summary"), seed);
        covered += fabs(number_at(row, "latency_mean_ns") - mean_ns) <=
                   json_number_value(json_at(row, "latency_ci95_ns"));
    }
    print_message("%zu of 100\n", covered);
    assert_in_range(covered, 89, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_that_cannot_tell_says_so_first),
        cmocka_unit_test(a_run_that_can_tell_has_a_verdict),
        cmocka_unit_test(the_budget_holds),
        cmocka_unit_test(the_window_holds_a_fault_and_its_recovery),
        cmocka_unit_test(an_overload_after_a_late_fault_is_seen),
        cmocka_unit_test(intervals_cover_the_mean_of_long_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
