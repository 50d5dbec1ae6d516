/* Motifs and the links inside nodes: their messages and idle times against the formulas. */
#include "support/runs.h"

#include <math.h>

/* Across one switch, and inside a node. */
#define IDLE "link.delay=100ns switch.delay=300ns host.delay=250ns packet.mtu=1000 "
#define LATENCY_NS 1000.0
#define BYTE_NS 0.08
#define NODES "node.rate=100GB/s node.delay=200ns "
#define NODE_LATENCY_NS 700.0
#define NODE_BYTE_NS 0.01
/* Each of three rails has a leaf for its five nodes. */
#define RAILS "fattree:ports=10,nodes=5,rails=3 "

static void assert_time(const char *arguments, double expected_ns, double share)
{
    g_autoptr(json_t) result = run_json("run %s " IDLE, arguments);
    assert_near(number_at(result, "completion_ns"), expected_ns, share * expected_ns + 1e-3);
}

static void assert_sent(const char *arguments, double messages, double bytes)
{
    g_autoptr(json_t) result = run_json("run %s", arguments);
    assert_delivered(result, messages, bytes);
}

static void a_node_carries_its_own_messages(void **state)
{
    static const char *const models[] = { "generic", "generic transport.window=2", "infiniband" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(json_t) result =
            run_json("run " RAILS NODES "host.delay=250ns model=%s traffic.pattern=ping-pong "
                     "traffic.hosts=node1 traffic.size=5000",
                     models[i]);
        assert_near(number_at(result, "completion_ns"),
                    100 * (NODE_LATENCY_NS + 5000 * NODE_BYTE_NS), 1e-3);
        assert_near(number_at(result, "messages.bytes"), 100 * 5000, 0);
        assert_near(number_at(result, "packets.created"), 0, 0);
    }
}

static void each_host_shares_the_rate_both_ways(void **state)
{
    double all_ns = NODE_LATENCY_NS + 2 * 100000 * NODE_BYTE_NS;
    assert_time(RAILS NODES "traffic.hosts=node0 traffic.size=100000 traffic.pattern=gather "
                            "collective.algorithm=direct",
                all_ns, 0);
    assert_time(RAILS NODES "traffic.hosts=node0 traffic.size=100000 traffic.pattern=scatter "
                            "collective.algorithm=direct",
                all_ns, 0);
}

static void a_slow_node_link_saturates(void **state)
{
    g_autoptr(json_t) result = run_json("run " RAILS "node.rate=10Gb/s traffic.hosts=node0 "
                                        "traffic.pattern=neighbor traffic.load=0.5");
    assert_true(json_is_true(json_at(result, "saturated")));
    assert_near(number_at(result, "accepted_load"), 0.1, 0.002);
}

static void assert_on_rails(const char *fabric, const char *pattern, const char *model)
{
    g_autofree char *arguments = g_strdup_printf(
        "run %s " NODES "traffic.pattern=%s traffic.size=30000 model=%s", fabric, pattern, model);
    g_autoptr(json_t) result = run_with_status(0, arguments, 2);
    assert_string_equal(text_at(result, "collective.algorithm"), "rails");
    assert_near(number_at(result, "hops_mean"), 0, 0);
}

static void no_packet_leaves_its_leaf(void **state)
{
    static const char *const patterns[] = { "allreduce", "allgather", "reduce-scatter",
                                            "alltoall" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        assert_on_rails(RAILS, patterns[i], i % 2 ? "generic" : "infiniband");
    g_autoptr(json_t) ring =
        run_json("run " RAILS "traffic.pattern=allreduce traffic.size=30000 node.links=false");
    assert_near(number_at(ring, "hops_mean"), 2, 0);
}

/* Three nodes, whose two adapters hang from two switches with one cable between. */
static void a_dump_has_nodes_too(void **state)
{
    g_autoptr(GString) dump = g_string_new(NULL);
    for (int rail = 0; rail < 2; rail++) {
        g_string_append_printf(dump, "Switch 4 \"S-%016x\" # \"rail%d\"\n[4] \"S-%016x\"[4]\n",
                               rail + 1, rail, 2 - rail);
        for (int node = 1; node <= 3; node++)
            g_string_append_printf(dump, "[%d] \"H-%016x\"[1]\n", node, 16 * node + rail);
        for (int node = 1; node <= 3; node++)
            g_string_append_printf(dump,
                                   "\nCa 1 \"H-%016x\" # \"gpu%d HCA-%d\"\n[1] \"S-%016x\"[%d]\n\n",
                                   16 * node + rail, node, rail, rail + 1, node);
    }
    const char *path = scratch_file("rails.ibnetdiscover", dump->str);
    assert_on_rails(path, "allreduce", "generic");
    assert_on_rails(path, "alltoall", "infiniband");
}

static void rails_take_the_time_of_their_formulas(void **state)
{
    double nodes = 5, rails = 3, n = 600000;
    assert_time(RAILS NODES "traffic.pattern=allreduce traffic.size=600000",
                2 * (NODE_LATENCY_NS + n * NODE_BYTE_NS * (rails - 1) / rails) +
                    2 * (nodes - 1) * (LATENCY_NS + n * BYTE_NS / (rails * nodes)),
                0);
    double in_node_ns = NODE_LATENCY_NS + (rails - 1) * nodes * n * NODE_BYTE_NS;
    double ring_ns = (nodes - 1) * (LATENCY_NS + n * BYTE_NS);
    assert_time(RAILS NODES "traffic.pattern=allgather traffic.size=600000", ring_ns + in_node_ns,
                0);
    assert_time(RAILS NODES "traffic.pattern=reduce-scatter traffic.size=600000",
                ring_ns + in_node_ns, 0);
    assert_time(RAILS NODES "traffic.pattern=alltoall traffic.size=600000",
                in_node_ns + LATENCY_NS + (nodes - 1) * rails * n * BYTE_NS, 0);
}

static void rails_need_whole_nodes(void **state)
{
    g_autoptr(json_t) result =
        run_json("run " RAILS NODES "traffic.pattern=alltoall traffic.hosts=1-12");
    assert_string_equal(text_at(result, "collective.algorithm"), "direct");
    assert_refused("run " RAILS "traffic.pattern=alltoall traffic.hosts=1-12 "
                   "collective.algorithm=rails",
                   "on the same rails");
}

static void motifs_send_what_their_formulas_say(void **state)
{
    /* 4x3x3: each line of k has k - 1 pairs of neighbours, or k if it wraps. */
    double faces = 2 * (3 * 9 + 2 * 12 + 2 * 12);
    assert_sent("switch:36 traffic.pattern=halo motif.size=100 traffic.messages=3", 3 * faces,
                300 * faces);
    assert_sent("switch:36 traffic.pattern=halo motif.size=100 motif.periodic=true", 6 * 36, 21600);
    assert_sent("switch:7 traffic.pattern=halo motif.size=100 motif.dimensions=2", 12, 1200);
    assert_sent("switch:6 traffic.pattern=halo motif.grid=2X3 motif.periodic=true", 24, 24 * 65536);
    double edges = 4 * 5 * (3 * 3 + 2 * 4);
    assert_sent("switch:12 traffic.pattern=sweep motif.blocks=5", edges, 4096 * edges);
    assert_sent("switch:12 traffic.pattern=fft motif.size=1200", 12 * (3 + 2),
                12 * (3 * 300 + 2 * 400));
}

static void training_sends_what_its_formula_says(void **state)
{
    double t = 2, p = 3, d = 4, m = 5, layers = 6, n = 8000, g = 80000, ranks = t * p * d;
    double tensor = ranks * m * 4 * layers / p * 2 * (t - 1), stages = t * d * 2 * m * (p - 1);
    double data = ranks * 2 * (d - 1);
    assert_sent("switch:24 traffic.pattern=training collective.algorithm=ring motif.tensor=2 "
                "motif.pipeline=3 motif.microbatches=5 motif.layers=6 motif.size=8000 "
                "motif.gradients=80000",
                tensor + stages + data, (tensor + stages) * n / t + data * g * layers / p / t / d);
}

static void idle_motifs_take_the_time_of_their_formulas(void **state)
{
    assert_time("switch:27 traffic.pattern=halo motif.periodic=true motif.size=5000 "
                "motif.compute=7us traffic.messages=4",
                4 * (LATENCY_NS + 6 * 5000 * BYTE_NS + 7000), 0);
    assert_time("switch:15 traffic.pattern=sweep motif.blocks=6 motif.size=1B motif.compute=3us",
                4 * 6 * 3000 + (3 * 4 + 2 * 2) * (3000 + LATENCY_NS), 1e-4);
    assert_time("switch:12 traffic.pattern=fft motif.size=12000 motif.compute=2us "
                "collective.algorithm=pairwise",
                3 * 2000 + 5 * LATENCY_NS + (3 * 3000 + 2 * 4000) * BYTE_NS, 0);
}

static void the_pipeline_has_its_bubble(void **state)
{
    static const struct {
        int stages, microbatches;
    } cases[] = { { 4, 8 }, { 6, 2 }, { 3, 1 } };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        int p = cases[i / 2].stages, m = cases[i / 2].microbatches;
        g_autofree char *arguments =
            g_strdup_printf("switch:%d traffic.pattern=training motif.pipeline=%d motif.size=1B "
                            "motif.microbatches=%d motif.compute=100ms motif.schedule=%s",
                            p, p, m, i % 2 ? "gpipe" : "1f1b");
        assert_time(arguments, m * 3e8 * 12 / p * (1 + (p - 1.0) / m), 1e-5);
    }
}

static void tensor_groups_stay_in_their_nodes(void **state)
{
    g_autoptr(json_t) result =
        run_json("run fattree:ports=16,nodes=8,rails=4 " NODES "traffic.pattern=training "
                 "motif.size=8KiB motif.gradients=8KiB");
    assert_near(number_at(result, "scenario.motif.tensor"), 4, 0);
    assert_near(number_at(result, "scenario.motif.pipeline"), 4, 0);
    assert_near(number_at(result, "hops_mean"), 0, 0);
}

static void threads_change_no_result(void **state)
{
    static const char *const workloads[] = {
        "traffic.pattern=halo motif.size=70000 traffic.messages=2",
        "traffic.pattern=sweep model=infiniband motif.blocks=2 node.delay=1ns",
        "traffic.pattern=fft motif.size=100KiB job.ranks_per_host=2",
        "traffic.pattern=training motif.size=20KiB motif.gradients=20KiB model=infiniband",
        "traffic.load=0.6 run.warmup=1us run.duration=10us",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        g_autofree char *arguments = g_strconcat("run " RAILS NODES, workloads[i], NULL);
        assert_same_output(0, arguments, arguments, 3);
    }
}

static void counts_that_do_not_divide_are_refused(void **state)
{
    assert_refused("run switch:12 traffic.pattern=halo motif.grid=4x4", "needs 16 hosts");
    assert_refused("run switch:12 traffic.pattern=halo motif.grid=4x4 job.ranks=12",
                   "4x4 makes 16 ranks, and the job has 12");
    assert_refused("run switch:12 traffic.pattern=fft motif.grid=2x2x3",
                   "has 3 sides, and this fft needs 2");
    assert_refused("run switch:12 traffic.pattern=halo motif.grid=4x0", "not two or three sides");
    assert_refused("run switch:12 traffic.pattern=training motif.tensor=5",
                   "must make the job's 12 ranks");
    assert_refused("run switch:12 traffic.pattern=training motif.tensor=24",
                   "must make the job's 12 ranks");
    assert_refused("run switch:10 traffic.pattern=training motif.pipeline=5",
                   "12 layers do not divide among 5 stages");
    assert_refused("run switch:12 traffic.pattern=training "
                   "motif.layers=96000 motif.microbatches=100000",
                   "motif.microbatches");
    assert_refused("run switch:12 traffic.pattern=halo traffic.size=2KiB", "set motif.size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_carries_its_own_messages),
        cmocka_unit_test(each_host_shares_the_rate_both_ways),
        cmocka_unit_test(a_slow_node_link_saturates),
        cmocka_unit_test(no_packet_leaves_its_leaf),
        cmocka_unit_test(a_dump_has_nodes_too),
        cmocka_unit_test(rails_take_the_time_of_their_formulas),
        cmocka_unit_test(rails_need_whole_nodes),
        cmocka_unit_test(motifs_send_what_their_formulas_say),
        cmocka_unit_test(training_sends_what_its_formula_says),
        cmocka_unit_test(idle_motifs_take_the_time_of_their_formulas),
        cmocka_unit_test(the_pipeline_has_its_bubble),
        cmocka_unit_test(tensor_groups_stay_in_their_nodes),
        cmocka_unit_test(threads_change_no_result),
        cmocka_unit_test(counts_that_do_not_divide_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
