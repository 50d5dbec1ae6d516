/* All that surrounds the flow backend: each model's costs, results, steady traffic and studies. */
#include "support/mpirun.h"

#define FLOWS "run.fidelity=flow"
#define ONE_MESSAGE "traffic.pattern=stream traffic.messages=1 traffic.size=256KiB "
#define TREE "fattree:k=4,n=3 "
#define INFINIBAND TREE ONE_MESSAGE "model=infiniband infiniband.preset="
#define IN_SWITCH "traffic.size=256KiB collective.algorithm=in-switch traffic.pattern="
#define BLUEGENE "torus:4x4x2 model=bluegene "
#define DEPOSIT "traffic.pattern=broadcast collective.algorithm=deposit traffic.size=512KiB "

static void every_model_takes_the_time_of_its_packets(void **state)
{
    static const char *const cases[] = {
        TREE ONE_MESSAGE "switch.forwarding=store-and-forward",
        TREE ONE_MESSAGE "host.rate=40Gb/s host.delay=1us",
        TREE ONE_MESSAGE "switch.service=1us switch.servers=2",
        TREE ONE_MESSAGE "traffic.size=4MiB link.delay=5us",
        TREE ONE_MESSAGE "traffic.size=4MiB link.delay=1us transport.window=8",
        TREE ONE_MESSAGE "faults.degraded=host0:50%@5us",
        TREE IN_SWITCH "allreduce collective.window=2",
        TREE IN_SWITCH "reduce",
        INFINIBAND "none",
        INFINIBAND "qdr",
        INFINIBAND "fdr",
        INFINIBAND "edr traffic.messages=8",
        INFINIBAND "hdr100 infiniband.operation=write",
        INFINIBAND "edr infiniband.lmc=2",
        INFINIBAND "ndr",
        INFINIBAND "hdr " IN_SWITCH "broadcast",
        INFINIBAND "edr traffic.pattern=multicast traffic.source=0 traffic.size=4KiB "
                   "traffic.messages=64",
        BLUEGENE ONE_MESSAGE "traffic.destination=5",
        BLUEGENE ONE_MESSAGE "traffic.destination=26",
        BLUEGENE ONE_MESSAGE "bluegene.preset=as-built traffic.destination=5",
        BLUEGENE IN_SWITCH "allreduce",
        BLUEGENE IN_SWITCH "broadcast",
        BLUEGENE "traffic.pattern=barrier",
        BLUEGENE DEPOSIT "traffic.source=5",
        "mesh:3x2x2 model=bluegene " DEPOSIT,
        "torus:2x2 model=loongson loongson.preset=hardware " ONE_MESSAGE,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) packets = run_json("run %s", cases[i]);
        g_autoptr(json_t) flows = run_json("run %s " FLOWS, cases[i]);
        double ratio = number_at(flows, "completion_ns") / number_at(packets, "completion_ns");
        if (ratio < 0.98 || ratio > 1.02)
            fail_msg("%s: flows take %g of the time", cases[i], ratio);
        if (!json_equal(json_at(flows, "messages"), json_at(packets, "messages")))
            fail_msg("%s: the messages differ", cases[i]);
    }
}

static void what_flows_cannot_know_is_null(void **state)
{
    static const char *const paths[] = {
        "packets.delivered",
        "packets.dropped_by_cause.link_down",
        "loss_ratio",
        "queue_delay_ns",
        "latency_ns.mean",
        "jitter_ns",
        "reception_ratio",
        "response_time_ns.mean",
        "engine.packet_hops",
        "engine.events",
        "fault_cost.packets_lost",
        "fault_cost.rerouted_after_ns",
    };
    g_autoptr(json_t) run = run_json(
        "run fattree:k=4,n=2 model=infiniband faults.links=1@5us run.precision=0.1 " FLOWS);
    assert_string_equal(text_at(run, "fidelity"), "flow");
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (!json_is_null(json_at(run, paths[i])))
            fail_msg("%s is not null", paths[i]);
    assert_string_equal(text_at(run, "warnings.0.message"),
                        "run.precision has no effect without run.fidelity=packet");
    /* The window outlasts the timeout of 67 ms, after which all is carried again. */
    assert_string_equal(text_at(run, "verdict"), "steady");
}

/* The middle link of a row of eight carries 4 x 4 / 7 of a host's load. */
static void steady_traffic_saturates_where_a_link_is_full(void **state)
{
    g_autoptr(json_t) below = run_json("run mesh:8 traffic.load=0.437 " FLOWS);
    assert_string_equal(text_at(below, "verdict"), "steady");
    assert_near(number_at(below, "accepted_load"), 0.437, 1e-6);
    assert_near(number_at(below, "warmup_ns"), 0, 0);
    g_autoptr(json_t) above = run_json("run mesh:8 traffic.load=0.44 " FLOWS);
    assert_string_equal(text_at(above, "verdict"), "saturated");
    g_autoptr(json_t) sweep = run_json("sweep mesh:8 " FLOWS);
    assert_near(number_at(sweep, "curves.0.saturation_load"), 7.0 / 16, 1e-4);
    g_autoptr(json_t) slowed =
        run_json("run switch:2 traffic.load=0.6 faults.degraded=host0:50%%@1s " FLOWS);
    assert_string_equal(text_at(slowed, "verdict"), "saturated");
}

static void reports_say_that_they_are_of_flows(void **state)
{
    static const char *const commands[] = { "run mesh:4", "sweep mesh:4", "compare mesh:4 torus:4",
                                            "size --nodes 32 --ports 16 --simulate" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) text = run_program("%s " FLOWS, commands[i]);
        assert_int_equal(text.status, 0);
        assert_contains(text.out, "Simulated as flows, not packets.");
    }
    g_auto(Finished) table = run_program("run mesh:4 --csv " FLOWS);
    assert_contains(table.out, ",false,flow\n");
}

/* Each of two leaves sends its four hosts' traffic over four spines, and then over three. */
static void ranked_failures_are_run_as_flows(void **state)
{
    g_autoptr(json_t) check =
        run_json("check fattree:hosts=8,down=4x2,up=4 --rank-failures 3 routing.algorithm=adaptive "
                 "traffic.pattern=shift traffic.shift=4 " FLOWS);
    json_t *ranked = json_at(check, "ranked_failures");
    assert_within_share(number_at(ranked, "simulated.throughput_gbps"), 800, 0.04);
    assert_within_share(number_at(ranked, "links.worst.0.simulated.throughput_gbps"), 600, 0.04);
    assert_within_share(number_at(ranked, "switches.worst.2.simulated.throughput_gbps"), 600, 0.04);
}

static void flows_need_no_lids(void **state)
{
#define PAST_A_SUBNET "run fattree:ports=64,hosts=50000 model=infiniband " ONE_MESSAGE
    assert_refused(PAST_A_SUBNET, "run.fidelity=flow");
    g_autoptr(json_t) run = run_json(PAST_A_SUBNET FLOWS);
    assert_string_equal(text_at(run, "warnings.0.code"), "several-subnets");
    assert_near(number_at(run, "messages.bytes"), 256 * 1024, 0);
}

static void ranks_are_refused(void **state)
{
    skip_without_mpi();
    g_auto(Finished) run = run_shell("%s \"$0\" run mesh:4 " FLOWS, mpirun(2));
    assert_int_equal(run.status, 2);
    assert_contains(run.err, "mpirun: flows are worked out by one process");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_model_takes_the_time_of_its_packets),
        cmocka_unit_test(what_flows_cannot_know_is_null),
        cmocka_unit_test(steady_traffic_saturates_where_a_link_is_full),
        cmocka_unit_test(reports_say_that_they_are_of_flows),
        cmocka_unit_test(ranked_failures_are_run_as_flows),
        cmocka_unit_test(flows_need_no_lids),
        cmocka_unit_test(ranks_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
