/* RoCE's framing, queue pairs and congestion control, against arithmetic and what they are for. */
#include "support/runs.h"

#include <math.h>

#define RUN "run model=roce "
#define VICTIM                                                                                     \
    RUN "mesh:2,hosts=4 traffic.pattern=incast traffic.size=64KiB traffic.load=0.9 "               \
        "run.warmup=2ms run.duration=4ms classes.hot.traffic.source=host[0-1,5-6] "                \
        "classes.hot.traffic.destination=host4 classes.victim.traffic.source=host2 "               \
        "classes.victim.traffic.destination=host7 classes.victim.traffic.load=0.45 "
#define PERMUTATION                                                                                \
    RUN "fattree:ports=8,hosts=32 traffic.pattern=shift traffic.messages=1 traffic.size=1MiB "
/* The default windows hold a few flows by themselves, which would leave the rates untested. */
#define RATES_ALONE                                                                                \
    "roce.dcqcn.window=1GiB ethernet.ecn.min=140KB ethernet.ecn.max=560KB "                        \
    "ethernet.ecn.probability=0.1"

enum {
    MTU_BYTES = 4096,
    /* Ethernet, IPv4, UDP, BTH, ICRC, and the preamble and gap. */
    FRAME_BYTES = MTU_BYTES + 18 + 20 + 8 + 12 + 4 + 20,
};

static const double goodput_gbps = 100.0 * MTU_BYTES / FRAME_BYTES;

static void a_stream_pays_for_every_header(void **state)
{
    static const char *const controls[] = { "dcqcn", "dctcp", "none" };
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "fattree:ports=4,hosts=16 link.delay=1us traffic.pattern=stream "
                         "traffic.size=64KiB traffic.messages=1000 roce.congestion=%s",
                     controls[i]);
        assert_within_share(number_at(result, "throughput_gbps"), goodput_gbps, 0.003);
    }
}

/* The headers are 54 B longer than InfiniBand's, and nothing else differs. */
static void hosts_cost_what_they_do_under_infiniband(void **state)
{
    static const int sizes[] = { 8, 1024 };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *arguments =
            g_strdup_printf("run switch:2 infiniband.preset=edr traffic.pattern=ping-pong "
                            "traffic.size=%d host.rate=auto",
                            sizes[i]);
        g_autoptr(json_t) infiniband = run_json("%s model=infiniband", arguments);
        g_autoptr(json_t) roce = run_json("%s model=roce", arguments);
        assert_near(number_at(roce, "latency_ns.mean") - number_at(infiniband, "latency_ns.mean"),
                    54 * 0.08, 0.01);
        assert_int_equal(json_array_size(json_at(roce, "warnings")), 0);
    }
}

static void a_dumps_routers_join_its_subnets(void **state)
{
    g_autoptr(json_t) result = run_json(
        RUN "'" WEFT_SOURCE_DIR "/examples/fabrics/two-subnets.ibnetdiscover' traffic.messages=4");
    assert_delivered(result, 4 * number_at(result, "senders"), 4096 * number_at(result, "senders"));
}

static void ack_every_counts_packets(void **state)
{
    g_autoptr(json_t) result = run_json(PERMUTATION "roce.ack_every=1 ethernet.pfc.pause=32KiB");
    assert_near(number_at(result, "packets.acks"), 32 * 256, 0);
}

static void more_queue_pairs_spread_one_message(void **state)
{
    g_autoptr(json_t) one = run_json(PERMUTATION "roce.congestion=none");
    g_autoptr(json_t) many = run_json(PERMUTATION "roce.congestion=none roce.queue_pairs=32");
    assert_delivered(many, 32, 32 << 20);
    assert_near(number_at(many, "roce.transport.queue_pairs"),
                32 * number_at(one, "roce.transport.queue_pairs"), 0);
    assert_true(number_at(many, "completion_ns") < 0.7 * number_at(one, "completion_ns"));
}

/* Each node has one adapter, so all the channels share it. */
static void nccl_has_a_queue_pair_for_each_channel(void **state)
{
    g_autoptr(json_t) result =
        run_json(RUN "switch:2 node.gpus=1 traffic.pattern=allreduce traffic.size=16MiB "
                     "collective.algorithm=ring collective.channels=6");
    assert_near(number_at(result, "roce.transport.queue_pairs"), 2 * 6, 0);
}

static void every_message_arrives_whole_and_once(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (size_t i = 0; i < 24; i += cases_a_step(4)) {
        uint32_t bytes = draw_between(random, 1, 60000), pairs = draw_between(random, 1, 9);
        g_autoptr(json_t) result = run_json(
            RUN "fattree:ports=4,hosts=16 traffic.pattern=hotspot traffic.hotspot_share=0.5 "
                "traffic.messages=10 traffic.size=%u roce.queue_pairs=%u run.seed=%zu "
                "roce.congestion=%s roce.recovery=%s routing.algorithm=%s %s",
            bytes, pairs, i, PICK(random, "dcqcn", "dctcp"), PICK(random, "go-back-n", "selective"),
            PICK(random, "ecmp", "spray"),
            PICK(random, "", "roce.pfc=false ethernet.queue=200KiB", "link.error_rate=1e-7"));
        assert_delivered(result, 160, 160.0 * bytes);
    }
}

/* As in Zhu et al. (2015), at 40 Gb/s: a flow joins one that has had the link to itself. */
static void check_convergence(const char *settings)
{
    g_autoptr(json_t) result = run_json(
        RUN
        "switch:3 link.rate=40Gb/s traffic.pattern=stream traffic.destination=host0 "
        "traffic.size=1MiB classes.early.traffic.source=host1 classes.late.traffic.source=host2 "
        "classes.early.traffic.messages=420 classes.late.traffic.messages=400 "
        "classes.late.job.start=4.28ms job.slowdown=false run.seeds=3 %s",
        settings);
    /* The early one has sent 20 messages by then, so equal shares end the two together. */
    double message_ns = (1 << 20) * 8 / (0.4 * goodput_gbps);
    assert_within_share(number_at(result, "classes.0.completion_ns"), 820 * message_ns, 0.04);
    assert_within_share(number_at(result, "classes.1.completion_ns"), 820 * message_ns, 0.04);
    assert_near(number_at(result, "ethernet.pauses"), 0, 0);
}

static void two_flows_converge_to_equal_shares(void **state)
{
    check_convergence("");
    check_convergence(RATES_ALONE);
}

static void a_few_colliding_flows_keep_their_link_busy(void **state)
{
    static const int senders[] = { 2, 3, 4, 8 }, gbps[] = { 10, 100, 400, 800 };
    for (size_t i = 0; i < 16; i += cases_a_step(5)) {
        int count = senders[i % 4], rate = gbps[i / 4];
        g_autoptr(json_t) result =
            run_json(RUN "switch:%d link.rate=%dGb/s traffic.pattern=incast traffic.messages=1 "
                         "traffic.size=2MB",
                     count + 1, rate);
        assert_true(number_at(result, "throughput_gbps") > 0.85 * goodput_gbps * rate / 100);
        assert_true(count > 3 || number_at(result, "ethernet.marks") == 0);
    }
}

/* New routes come 100 us after the fault. By then 1 MiB has all left, and only the timeout is left
 * to find its loss. A longer message brings a NAK. */
static void a_window_adds_no_timeout_to_a_fault(void **state)
{
    static const char *const controls[] = { "none", "dcqcn", "dctcp" };
    for (size_t i = 0; i < 3 * G_N_ELEMENTS(controls); i += cases_a_step(4)) {
        int mebibytes = 1 << i / 3;
        g_autoptr(json_t) result =
            run_json(RUN "fattree:k=4,n=2 traffic.pattern=shift traffic.shift=4 traffic.messages=1 "
                         "faults.links=leaf0[5]@20us traffic.size=%dMiB roce.congestion=%s",
                     mebibytes, controls[i % 3]);
        assert_delivered(result, 16, 16 * mebibytes << 20);
        assert_int_equal(number_at(result, "roce.transport.timeouts") > 0, mebibytes == 1);
    }
}

static void a_victim_of_pauses_recovers_with_dcqcn(void **state)
{
    /* It gets as much as each of two flooders, which share a third of the flooded link. */
    g_autoptr(json_t) paused = run_json(VICTIM "roce.congestion=none");
    assert_within_share(number_at(paused, "classes.1.throughput_gbps"), goodput_gbps / 6, 0.1);
    for (int has_window = 0; has_window < 2; has_window++) {
        g_autoptr(json_t) controlled = run_json(VICTIM "%s", has_window ? "" : RATES_ALONE);
        assert_within_share(number_at(controlled, "classes.1.throughput_gbps"), 45, 0.1);
        assert_true(number_at(controlled, "classes.0.throughput_gbps") > 0.9 * goodput_gbps);
    }
}

/* After the first burst, which only pauses or drops can hold. */
static void check_incast(const char *control, const char *pfc, int senders, int gbps)
{
    double frame_ns = FRAME_BYTES * 8.0 / gbps;
    g_autoptr(json_t) result = run_json(
        RUN "switch:%d link.rate=%dGb/s traffic.pattern=incast traffic.size=1MiB traffic.load=1 "
            "traffic.arrivals=constant roce.congestion=%s roce.pfc=%s run.warmup=%.0fns "
            "run.duration=%.0fns",
        senders + 1, gbps, control, pfc, (4000 + 400 * senders) * frame_ns, 10000 * frame_ns);
    double busy = number_at(result, "link_utilization.max");
    double queued_frames = number_at(result, "queue_delay_ns") / frame_ns;
    print_message("%s, PFC %s, %d senders at %d Gb/s: %.1f%% busy, %.0f frames queued\n", control,
                  pfc, senders, gbps, 100 * busy, queued_frames);
    assert_true(busy > 0.9);
    assert_true(queued_frames < (g_str_equal(control, "dcqcn") ? 320 : 128));
    assert_near(number_at(result, "roce.transport.failed_queue_pairs.retries_exceeded"), 0, 0);
}

static void incasts_keep_the_link_busy_and_the_queue_short(void **state)
{
    static const int senders[] = { 2, 8, 32, 128 }, gbps[] = { 10, 100, 400, 800 };
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(senders); i += cases_a_step(3))
        check_incast(i / 4 % 2 ? "dctcp" : "dcqcn", i / 8 ? "false" : "true", senders[i % 4],
                     gbps[(i + i / 4) % 4]);
}

/* Windows shrink at any moment, with or without a packet in flight that asks for an ACK. */
static void a_burst_from_many_senders_ends_near_the_wires_time(void **state)
{
    static const char *const recoveries[] = { "go-back-n", "selective" };
    for (size_t i = 0; i < G_N_ELEMENTS(recoveries); i += cases_a_step(2)) {
        g_autoptr(json_t) result =
            run_json(RUN "switch:129 traffic.pattern=incast traffic.messages=1 traffic.size=1MiB "
                         "roce.recovery=%s",
                     recoveries[i]);
        assert_delivered(result, 128, 128 << 20);
        assert_true(number_at(result, "throughput_gbps") > 0.85 * goodput_gbps);
    }
}

static void threads_change_nothing(void **state)
{
    assert_threads_agree(0, VICTIM "run.warmup=0ns run.duration=500us");
    assert_threads_agree(
        0,
        PERMUTATION "roce.queue_pairs=3 roce.congestion=dctcp roce.pfc=false ethernet.queue=64KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_pays_for_every_header),
        cmocka_unit_test(hosts_cost_what_they_do_under_infiniband),
        cmocka_unit_test(a_dumps_routers_join_its_subnets),
        cmocka_unit_test(ack_every_counts_packets),
        cmocka_unit_test(more_queue_pairs_spread_one_message),
        cmocka_unit_test(nccl_has_a_queue_pair_for_each_channel),
        cmocka_unit_test(every_message_arrives_whole_and_once),
        cmocka_unit_test(two_flows_converge_to_equal_shares),
        cmocka_unit_test(a_few_colliding_flows_keep_their_link_busy),
        cmocka_unit_test(a_window_adds_no_timeout_to_a_fault),
        cmocka_unit_test(a_victim_of_pauses_recovers_with_dcqcn),
        cmocka_unit_test(incasts_keep_the_link_busy_and_the_queue_short),
        cmocka_unit_test(a_burst_from_many_senders_ends_near_the_wires_time),
        cmocka_unit_test(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
