/* Figures of runs that lose messages, and of several seeds together. */
#include "support/program.h"

#include <math.h>

static void pieces_of_lost_messages_pass_no_link(void **state)
{
    const char *line = "run switch:6 traffic.pattern=incast traffic.messages=1 traffic.size=256KiB "
                       "switch.overflow=drop link.rate=40Gb/s";
    g_auto(Finished) told = run_program("%s", line);
    assert_int_equal(told.status, 1);
    assert_true(g_str_has_prefix(told.out, "Never finished: 5 of 5 messages were lost."));
    g_auto(Finished) stored = run_program("%s --json", line);
    g_autoptr(json_t) result = json_loads(stored.out, 0, NULL);
    assert_in_range(number_at(result, "throughput_gbps") * 10, 380, 400);
    assert_near(number_at(result, "messages.delivered"), 0, 0);
}

static void endless_traffic_tells_its_drops_at_once(void **state)
{
    g_auto(Finished) told = run_program("run mesh:3 link.error_rate=1e-5 run.budget=5000");
    assert_int_equal(told.status, 0);
    assert_true(g_regex_match_simple("^[1-9].* of the messages are lost.*\n.*\nIt drops [1-9]",
                                     told.out, 0, 0));
    /* A message of 8,192 bits must survive two links. */
    g_autoptr(json_t) result = run_json("run switch:4 link.error_rate=1e-5 run.budget=50000");
    assert_near(number_at(result, "messages.lost_share"), 1 - exp(-2 * 8192e-5), 0.02);
}

static void a_sweep_leads_with_the_points_that_never_finished(void **state)
{
    g_auto(Finished) told =
        run_program("sweep switch:6 traffic.pattern=incast traffic.messages=1 switch.overflow=drop "
                    "--vary traffic.size=1KiB,256KiB");
    assert_int_equal(told.status, 1);
    assert_true(g_str_has_prefix(told.out, "Never finished, for loss of messages: 1 of 2 runs."));
    assert_null(strstr(told.out, "The time to finish"));
}

static void no_step_of_a_timeline_passes_the_link(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:4 traffic.pattern=incast traffic.messages=1 traffic.size=12KiB");
    json_t *rates = json_at(result, "timeline.throughput_gbps");
    double most_gbps = 0;
    for (size_t step = 0; step < json_array_size(rates); step++)
        most_gbps = MAX(most_gbps, json_number_value(json_array_get(rates, step)));
    assert_near(most_gbps, 100, 1e-6);
}

static void links_without_a_rate_take_the_presets(void **state)
{
    g_autoptr(json_t) result =
        run_json("run %s model=infiniband infiniband.preset=hdr traffic.pattern=stream "
                 "traffic.size=1MiB traffic.messages=20",
                 scratch_file("one-rate.edges", "a b 400Gb/s\n"));
    assert_in_range(number_at(result, "throughput_gbps"), 190, 200);
}

/* 32 KiB in a round trip of 200 us is 1.3 Gb/s. */
static void a_link_too_long_for_its_buffer_is_named(void **state)
{
    const char *line = "run switch:2 link.delay=100us traffic.messages=1";
    g_auto(Finished) starved = run_program("%s", line);
    assert_contains(starved.err,
                    "at most 1.3% of their rate; raise switch.buffer to at least 2444KiB");
    g_auto(Finished) cured = run_program("%s switch.buffer=2444KiB", line);
    assert_string_equal(cured.err, "");
}

static void assert_among_seeds(const char *arguments)
{
    static const char *const paths[] = {
        "link_utilization.mean",
        "link_utilization.max",
        "bottlenecks.0.utilization",
        "accepted_load",
        "throughput_gbps",
        "latency_ns.mean",
        "jitter_ns",
        "hops_mean",
        "bound.load",
    };
    const char *length = "run.warmup=10us run.duration=50us";
    g_autoptr(json_t) pooled = run_json("run %s %s run.seeds=3", arguments, length);
    g_autoptr(json_t) seeds = json_array();
    for (int seed = 1; seed <= 3; seed++)
        json_array_append_new(seeds, run_json("run %s %s run.seed=%d", arguments, length, seed));
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        double least = G_MAXDOUBLE, most = 0, value = number_at(pooled, paths[i]);
        for (size_t seed = 0; seed < 3; seed++) {
            least = MIN(least, number_at(json_array_get(seeds, seed), paths[i]));
            most = MAX(most, number_at(json_array_get(seeds, seed), paths[i]));
        }
        if (value < least * (1 - 1e-9) || value > most * (1 + 1e-9))
            fail_msg("%s: %s is %g, outside %g to %g", arguments, paths[i], value, least, most);
    }
}

static void pooled_figures_lie_among_the_seeds(void **state)
{
    assert_among_seeds("fattree:k=3,n=2 traffic.pattern=permutation traffic.load=0.3");
    assert_among_seeds("torus:4x3 faults.links=3");
    assert_among_seeds("mesh:3x3 faults.degraded=2:50%");
    assert_among_seeds("hyperx:3x3 faults.switches=1");
}

/* A ring of 6 has 12 links between switches and 12 of hosts. No cable fails in all eight seeds. */
static void pooled_links_are_those_of_any_seed(void **state)
{
    g_auto(Finished) finished =
        run_shell("\"$0\" run torus:6 faults.links=1 run.seeds=8 run.budget=1000 --links %s "
                  ">/dev/null && wc -l <%s",
                  scratch_path("links.csv"), scratch_path("links.csv"));
    assert_string_equal(finished.out, "25\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_lost_messages_pass_no_link),
        cmocka_unit_test(endless_traffic_tells_its_drops_at_once),
        cmocka_unit_test(a_link_too_long_for_its_buffer_is_named),
        cmocka_unit_test(a_sweep_leads_with_the_points_that_never_finished),
        cmocka_unit_test(no_step_of_a_timeline_passes_the_link),
        cmocka_unit_test(links_without_a_rate_take_the_presets),
        cmocka_unit_test(pooled_figures_lie_among_the_seeds),
        cmocka_unit_test(pooled_links_are_those_of_any_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
