/* Collectives as NCCL runs them: their times by hand, as flows against packets, and under faults.
 */
#include "support/runs.h"

#include <math.h>

#define H100 "fattree:ports=16,nodes=4 node.preset=dgx-h100 "
#define FLOWS " run.fidelity=flow"

static double time_us(const char *arguments)
{
    g_autoptr(json_t) result = run_json("run %s", arguments);
    return number_at(result, "completion_ns") / 1000;
}

static double bus_gb_per_s(const char *arguments)
{
    g_autoptr(json_t) result = run_json("run %s" FLOWS, arguments);
    return number_at(result, "collective.bus_bandwidth_gbps") / 8;
}

#define IDLE                                                                                       \
    "fattree:ports=16,nodes=4,rails=2 node.gpus=4 node.rate=200GB/s link.rate=100Gb/s "            \
    "link.delay=100ns switch.delay=300ns nccl.launch=5us nccl.nvlink_hop=1us nccl.ring_step=1us "  \
    "nccl.network_hop=7us traffic.pattern=allreduce "

static void idle_times_match_arithmetic(void **state)
{
    /* Of 30 steps, 8 cross one switch. A ring's hop there takes 1.2 of a tree's 3.5 parts. */
    assert_near(time_us(IDLE "traffic.size=8 collective.algorithm=ring"),
                5 + 22 * 1 + 8 * (2.4 + 0.5), 0.1);
    assert_near(time_us(IDLE "traffic.size=8 collective.algorithm=tree"),
                5 + 2 * (3 * 1 + 2 * (7 + 0.5)), 0.1);
    /* Two adapters of 12.5 GB/s, and then one channel. */
    assert_near(bus_gb_per_s(IDLE "traffic.size=8GiB nccl.adapter_share=0.9"), 22.5, 0.01);
    assert_near(bus_gb_per_s(IDLE "traffic.size=8GiB nccl.adapter_share=0.9 "
                                  "collective.algorithm=ring collective.protocol=ll "
                                  "nccl.ll_rate=20GB/s"),
                22.5 / 2, 0.01);
    assert_near(bus_gb_per_s(IDLE "traffic.size=8GiB collective.channels=1 nccl.simple_rate=5GB/s "
                                  "collective.protocol=simple"),
                5, 0.01);
}

static void assert_like_packets(const char *arguments)
{
    g_autoptr(json_t) packets = run_json("run %s", arguments);
    g_autoptr(json_t) flows = run_json("run %s" FLOWS, arguments);
    double ratio = number_at(flows, "completion_ns") / number_at(packets, "completion_ns");
    if (!(ratio > 0.95 && ratio < 1.05))
        fail_msg("%s: flows take %.3f of the time of packets", arguments, ratio);
    assert_near(number_at(flows, "messages.delivered"), number_at(packets, "messages.delivered"),
                0);
    assert_near(number_at(flows, "messages.bytes"), number_at(packets, "messages.bytes"), 0);
}

static void flows_take_the_time_of_packets_on_any_shape(void **state)
{
    static const char *const calls[][2] = {
        { "allreduce", "ring" },      { "allreduce", "tree" }, { "allreduce", "nvls-tree" },
        { "allreduce", "in-switch" }, { "allgather", "ring" }, { "reduce-scatter", "ring" },
        { "broadcast", "ring" },      { "reduce", "ring" },    { "alltoall", "pxn" },
        { "alltoall", "direct" },
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(calls); i++) {
        const char *const *call = calls[i % G_N_ELEMENTS(calls)];
        int rails = 1 << g_rand_int_range(random, 0, 3), domain = g_rand_int_range(random, 1, 3);
        int gpus = MAX(rails << g_rand_int_range(random, 0, 2), strstr(call[1], "nvls") ? 4 : 2);
        int nodes = domain * g_rand_int_range(random, 2, 6);
        bool is_whole =
            !strstr("allgather reduce-scatter alltoall", call[0]) || g_str_equal(call[0], "reduce");
        int bytes = (1 << g_rand_int_range(random, 3, 22)) / (is_whole ? 1 : nodes * gpus) + 4;
        g_autofree char *arguments = g_strdup_printf(
            "fattree:ports=32,nodes=%d,rails=%d node.gpus=%d node.domain=%d node.rate=450GB/s "
            "link.rate=4xNDR packet.mtu=4096 model=%s traffic.pattern=%s collective.algorithm=%s "
            "traffic.size=%d traffic.messages=%d",
            nodes, rails, gpus, domain, i % 3 ? "generic" : "infiniband", call[0], call[1], bytes,
            g_str_equal(call[0], "allreduce") ? 2 : 1);
        assert_like_packets(arguments);
    }
}

static void groups_may_be_lopsided(void **state)
{
    assert_like_packets(H100 "job.ranks=19 traffic.pattern=allreduce traffic.size=1MiB");
    assert_like_packets(H100 "job.ranks=19 traffic.pattern=alltoall traffic.size=16KiB");
    assert_like_packets(H100 "job.ranks=8 traffic.pattern=allreduce traffic.size=16MiB");
    assert_like_packets(H100 "job.ranks=8 traffic.pattern=allreduce traffic.size=256KiB");
    assert_like_packets(H100 "job.ranks=8 traffic.pattern=broadcast traffic.size=4MiB");
    assert_like_packets(H100 "node.gpus=1 traffic.pattern=allgather traffic.size=1MiB");
    assert_threads_agree(0, "run " H100 "traffic.pattern=allreduce traffic.size=256KiB "
                            "traffic.messages=3");
}

static void rings_and_pxn_keep_to_their_rails(void **state)
{
    static const char *const patterns[] = { "allreduce", "allgather", "broadcast", "alltoall" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) result = run_json("run fattree:ports=16,nodes=7 node.preset=dgx-a100 "
                                            "traffic.pattern=%s traffic.size=32KiB",
                                            patterns[i]);
        assert_near(number_at(result, "hops_mean"), 0, 0);
    }
}

#define TREE "fattree:ports=8,nodes=12,rails=2"
#define SMALL "node.gpus=2 packet.mtu=4096 traffic.pattern=alltoall traffic.size=128KiB"

static void a_taper_slows_an_alltoall(void **state)
{
    assert_like_packets(TREE ",oversubscription=3 " SMALL);
    assert_true(time_us(TREE ",oversubscription=3 " SMALL) > 1.4 * time_us(TREE " " SMALL));
}

#define JOB                                                                                        \
    "switch:4 node.gpus=1 packet.mtu=4096 classes.a.traffic.pattern=allreduce "                    \
    "classes.a.traffic.size=8MiB classes.a.job.placement=listed classes.a.traffic.hosts=0-3 "

static void other_traffic_slows_a_ring(void **state)
{
    for (int flows = 0; flows < 2; flows++) {
        g_autoptr(json_t) result =
            run_json("run " JOB "classes.b.traffic.pattern=shift classes.b.traffic.load=1 "
                     "classes.b.traffic.hosts=0-3 classes.b.traffic.size=64KiB %s",
                     flows ? FLOWS : "");
        assert_true(number_at(result, "jobs.0.slowdown") > 1.5);
    }
}

static void a_send_pays_for_its_launch_and_its_hop(void **state)
{
    const char *trace = scratch_file("send.goal", "num_ranks 2\nrank 0 {\nsend 8b to 1\n}\n"
                                                  "rank 1 {\nrecv 8b from 0\n}\n");
    g_autofree char *mpi = g_strdup_printf("switch:2 traffic.file=%s", trace);
    g_autofree char *nccl = g_strconcat(mpi, " node.gpus=1", NULL);
    assert_near(time_us(nccl) - time_us(mpi), 6.6 + 3.5, 0.01);
}

#define SIXTEEN                                                                                    \
    "fattree:ports=64,nodes=16,rails=8 link.rate=4xNDR node.rate=450GB/s node.gpus=8 "             \
    "traffic.pattern=allreduce traffic.size=1GiB "

static void sixteen_nodes_reach_their_rails_and_more_with_switches(void **state)
{
    assert_near(bus_gb_per_s(SIXTEEN), 365, 25);
    assert_near(bus_gb_per_s(SIXTEEN "collective.algorithm=ring"), 365, 25);
    assert_true(bus_gb_per_s(SIXTEEN "collective.algorithm=in-switch") > 450);
}

static void a_result_says_what_it_took_and_reruns(void **state)
{
    g_auto(Finished) stored =
        run_program("run " H100 "traffic.pattern=allreduce traffic.size=20KiB "
                    "-o %s",
                    scratch_path("stored.json"));
    assert_int_equal(stored.status, 0);
    g_autoptr(json_t) first = json_load_file(scratch_path("stored.json"), 0, NULL);
    g_autoptr(json_t) again = run_json("run %s", scratch_path("stored.json"));
    assert_string_equal(text_at(first, "collective.library"), "nccl");
    assert_string_equal(text_at(first, "collective.algorithm"), "tree");
    assert_string_equal(text_at(first, "collective.protocol"), "ll");
    assert_near(number_at(first, "collective.channels"), 5, 0);
    assert_true(
        json_equal(json_object_get(first, "collective"), json_object_get(again, "collective")));
}

static void a_sweep_over_size_reads_like_nccl_tests(void **state)
{
    g_auto(Finished) sweep = run_program(
        "sweep " H100 "traffic.pattern=allgather --vary traffic.size=1KiB:1MiB:x32" FLOWS);
    static const char *const parts[] = { "size (B)", "time (us)", "algbw (GB/s)", "busbw (GB/s)",
                                         "protocol", " 32768 ",   " 1048576 ",    " 33554432 " };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_contains(sweep.out, parts[i]);
    assert_refused("sweep " H100 "--vary traffic.size=1KiB:1MiB:x1", "8B:1GiB:x2");
}

static void what_cannot_run_is_refused(void **state)
{
    assert_refused("run " H100 "traffic.pattern=allreduce collective.algorithm=rails",
                   "collective.library=nccl");
    assert_refused("run " H100 "traffic.pattern=allreduce collective.algorithm=nvls", "nvls-tree");
    assert_refused("run " H100 "traffic.pattern=allreduce collective.algorithm=nvls-tree "
                   "collective.protocol=ll",
                   "collective.protocol=simple");
    assert_refused("run " H100 "traffic.pattern=alltoall collective.algorithm=pxn job.ranks=19",
                   "equally many");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_times_match_arithmetic),
        cmocka_unit_test(flows_take_the_time_of_packets_on_any_shape),
        cmocka_unit_test(groups_may_be_lopsided),
        cmocka_unit_test(rings_and_pxn_keep_to_their_rails),
        cmocka_unit_test(a_taper_slows_an_alltoall),
        cmocka_unit_test(other_traffic_slows_a_ring),
        cmocka_unit_test(a_send_pays_for_its_launch_and_its_hop),
        cmocka_unit_test(sixteen_nodes_reach_their_rails_and_more_with_switches),
        cmocka_unit_test(a_result_says_what_it_took_and_reruns),
        cmocka_unit_test(a_sweep_over_size_reads_like_nccl_tests),
        cmocka_unit_test(what_cannot_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
