/* Kinds of workload that take their own way through the flow backend. */
#include "support/program.h"

#define FLOWS " run.fidelity=flow"
#define JOB_AND_BACKGROUND                                                                         \
    "run fattree:k=4,n=2 classes.job.traffic.pattern=allreduce classes.job.traffic.size=16GiB "    \
    "classes.job.job.ranks=8 classes.rest.traffic.pattern=uniform traffic.load=0.25 "

/* Two of them join the same hosts, and a flow that ends must get past both. */
static void endless_flows_of_a_trace_share_their_links(void **state)
{
    const char *path = scratch_file("endless.cm", "Nodes 4\nConnections 4\n"
                                                  "0->1 start 0 size 0\n0->1 start 0 size 0\n"
                                                  "0->1 start 1 size 1000\n2->3 start 0 size 0\n");
    static const char *const models[] = { "generic", "infiniband infiniband.preset=edr" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *command = g_strdup_printf(
            "run switch:4 traffic.file=%s run.duration=200us run.warmup=0s model=%s", path,
            models[i]);
        g_autoptr(json_t) packets = run_json("%s", command);
        g_autoptr(json_t) flows = run_json("%s" FLOWS, command);
        assert_within_share(number_at(flows, "throughput_gbps"),
                            number_at(packets, "throughput_gbps"), 0.03);
        assert_near(number_at(flows, "messages.delivered"), 1, 0);
        assert_string_equal(text_at(flows, "verdict"), text_at(packets, "verdict"));
    }
}

static void endless_flows_that_hold_each_other_up_are_saturated(void **state)
{
    const char *path = scratch_file(
        "incast.cm", "Nodes 3\nConnections 2\n0->1 start 0 size 0\n2->1 start 0 size 0\n");
    g_autoptr(json_t) run = run_json("run switch:3 traffic.file=%s run.duration=1ms" FLOWS, path);
    assert_string_equal(text_at(run, "verdict"), "saturated");
    assert_within_share(number_at(run, "messages.bytes"), 12.5e6, 0.001);
}

/* The run's seconds hold few events, but bytes arrive all the time. */
static void a_timeline_is_level_while_rates_are(void **state)
{
    static const char *const faults[] = { "0", "leaf3[5]@2s" };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(json_t) run = run_json(JOB_AND_BACKGROUND "faults.links=%s" FLOWS, faults[i]);
        json_t *rates = json_at(run, "classes.1.timeline.throughput_gbps");
        assert_true(json_array_size(rates) >= 50);
        for (size_t step = 0; step < json_array_size(rates); step++)
            assert_within_share(json_number_value(json_array_get(rates, step)), 8 * 25, 0.01);
    }
}

/* Blue Gene/L limits what goes to each neighbour, and not their sum. */
static void a_node_of_a_torus_sends_on_all_its_links(void **state)
{
    const char *halo = "run torus:3x3x3 model=bluegene traffic.pattern=halo motif.compute=0ns "
                       "motif.size=128KiB motif.periodic=true";
    g_autoptr(json_t) packets = run_json("%s", halo);
    g_autoptr(json_t) flows = run_json("%s" FLOWS, halo);
    assert_within_share(number_at(flows, "completion_ns"), number_at(packets, "completion_ns"),
                        0.1);
}

static void an_all_to_all_waits_as_long_each_time(void **state)
{
    const char *command = "run torus:4x4 traffic.pattern=alltoall collective.algorithm=direct "
                          "traffic.size=256KiB" FLOWS;
    g_autoptr(json_t) once = run_json("%s traffic.messages=1", command);
    g_autoptr(json_t) often = run_json("%s traffic.messages=4", command);
    double wait_ns = number_at(once, "jobs.0.bottlenecks.0.wait_ns");
    assert_true(wait_ns > 0);
    assert_within_share(number_at(often, "jobs.0.bottlenecks.0.wait_ns"), 4 * wait_ns, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_flows_of_a_trace_share_their_links),
        cmocka_unit_test(endless_flows_that_hold_each_other_up_are_saturated),
        cmocka_unit_test(a_timeline_is_level_while_rates_are),
        cmocka_unit_test(a_node_of_a_torus_sends_on_all_its_links),
        cmocka_unit_test(an_all_to_all_waits_as_long_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
