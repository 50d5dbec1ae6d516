/* A scenario's traffic through queue pairs, against formulas. */
#include "support/runs.h"

#include <math.h>

#define RUN "run model=infiniband "
#define STREAM RUN "switch:2 traffic.pattern=stream "

static double count_at(json_t *result, const char *name)
{
    return number_at(json_at(result, "infiniband.transport"), name);
}

static void a_stream_reaches_the_goodput_ceiling(void **state)
{
    static const int mtus[] = { 256, 1024, 2048, 4096 };
    static const struct {
        const char *rate;
        double gbps[4];
    } ceilings[] = {
        { "4xQDR", { 28.85, 31.15, 31.57, 31.78 } },
        { "4xFDR", { 49.17, 53.09, 53.81, 54.18 } },
        { "4xEDR", { 90.14, 97.34, 98.65, 99.32 } },
        { "4xHDR", { 180.28, 194.68, 197.30, 198.64 } },
        { "4xNDR", { 360.56, 389.35, 394.61, 397.28 } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ceilings); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(mtus); j++) {
            g_autoptr(json_t) result = run_json(
                STREAM "traffic.size=64KiB traffic.messages=100 link.rate=%s packet.mtu=%d",
                ceilings[i].rate, mtus[j]);
            assert_within_share(number_at(result, "throughput_gbps"), ceilings[i].gbps[j], 0.002);
        }
    }
}

/* Each crossing is two links of 10 ns and a switch of 100 ns. A byte takes 1 ns. */
static void idle_latency_counts_every_header(void **state)
{
    static const struct {
        const char *service, *operation;
        int bytes, crossings, wire_bytes;
    } cases[] = {
        { "rc", "send", 5, 1, 28 + 8 },
        { "rc", "send", 10000, 1, 3 * 28 + 10000 },
        { "rc", "send-immediate", 10000, 1, 3 * 28 + 4 + 10000 },
        { "rc", "write", 10000, 1, 3 * 28 + 16 + 10000 },
        { "uc", "write-immediate", 8, 1, 28 + 16 + 4 + 8 },
        { "rc", "read", 8, 2, 28 + 16 + 28 + 4 + 8 },
        { "rc", "read", 10000, 2, 28 + 16 + 3 * 28 + 2 * 4 + 10000 },
        { "rc", "fetch-add", 8, 2, 28 + 28 + 28 + 4 + 8 },
        { "rd", "compare-swap", 8, 2, 28 + 4 + 8 + 28 + 28 + 4 + 4 + 8 },
        { "rd", "send", 8, 1, 28 + 4 + 8 + 8 },
        { "ud", "send", 8, 1, 28 + 8 + 8 },
        { "raw", "send", 8, 1, 8 + 4 + 8 + 2 + 2 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json(STREAM "traffic.messages=1 link.rate=8Gb/s infiniband.service=%s "
                            "infiniband.operation=%s traffic.size=%d",
                     cases[i].service, cases[i].operation, cases[i].bytes);
        assert_delivered(result, 1, cases[i].bytes);
        assert_near(number_at(result, "latency_ns.mean"),
                    120 * cases[i].crossings + cases[i].wire_bytes, 1e-6);
    }
}

static void rd_has_one_message_in_flight(void **state)
{
    g_autoptr(json_t) result =
        run_json(STREAM "link.rate=8Gb/s infiniband.service=rd traffic.size=60");
    assert_near(number_at(result, "completion_ns"), 999 * (240 + 100 + 36) + 120 + 100, 1e-6);
}

#define NOISY "link.error_rate=2e-6 packet.mtu=1KiB infiniband.timeout=4 "

static void reliable_services_lose_nothing(void **state)
{
    static const char *const ways[] = {
        "",
        "infiniband.service=rd",
        "infiniband.operation=read",
        "infiniband.operation=write routing.algorithm=adaptive",
        "infiniband.operation=read routing.algorithm=adaptive",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "torus:3x3 " NOISY "traffic.size=3000 traffic.messages=100 %s", ways[i]);
        assert_delivered(result, 900, 900 * 3000);
        assert_true(number_at(result, "packets.retransmitted") > 100);
    }
}

/* A message arrives if every bit of its packets crosses two links unharmed. */
static void unreliable_services_lose_what_errors_hit(void **state)
{
    static const struct {
        const char *service;
        int bytes, wire_bytes;
    } cases[] = { { "uc", 4096, 4096 + 4 * 28 },
                  { "ud", 1024, 1024 + 36 },
                  { "raw", 1024, 1024 + 16 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json(STREAM "link.error_rate=1e-5 packet.mtu=1KiB traffic.messages=20000 "
                            "infiniband.service=%s traffic.size=%d",
                     cases[i].service, cases[i].bytes);
        double share = pow(1 - 1e-5, 2 * 8 * cases[i].wire_bytes);
        assert_near(number_at(result, "messages.delivered"), 20000 * share,
                    4 * sqrt(20000 * share * (1 - share)));
        assert_near(number_at(result, "packets.retransmitted"), 0, 0);
    }
}

static void no_routing_causes_a_resend(void **state)
{
    static const char *const ways[] = {
        "torus:4x4",
        "torus:4x4 routing.algorithm=valiant",
        "torus:4x4 routing.algorithm=adaptive",
        "torus:4x4 routing.algorithm=ugal",
        "torus:4x4 routing.algorithm=adaptive infiniband.operation=read",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "%s traffic.size=64KiB traffic.messages=30", ways[i]);
        assert_delivered(result, 480, 480 * 65536);
        assert_near(number_at(result, "packets.retransmitted"), 0, 0);
        assert_int_equal(count_at(result, "out_of_order") > 0, i >= 2);
    }
}

static void a_static_rate_is_a_whole_share_of_the_link(void **state)
{
    static const int gbps[] = { 100, 50, 40, 25, 14 }, shares[] = { 1, 2, 3, 4, 8 };
    for (size_t i = 0; i < G_N_ELEMENTS(gbps); i++) {
        g_autoptr(json_t) result =
            run_json(STREAM "traffic.size=4KiB infiniband.static_rate=%dGb/s", gbps[i]);
        assert_within_share(number_at(result, "throughput_gbps"), 99.32 / shares[i], 0.002);
    }
}

static void a_slow_queue_pair_holds_up_no_other(void **state)
{
    g_autoptr(json_t) result = run_json(
        STREAM
        "traffic.size=4KiB classes.slow.infiniband.static_rate=1Gb/s classes.fast.infiniband.sl=0");
    assert_within_share(number_at(result, "classes.1.completion_ns"), 1010 * 329.92, 0.005);
}

static void a_slow_receiver_sets_the_pace(void **state)
{
    g_autoptr(json_t) result =
        run_json(STREAM "traffic.messages=100 infiniband.receive_queue=4 "
                        "infiniband.receive_interval=100us infiniband.rnr_timer=1");
    assert_delivered(result, 100, 102400);
    assert_near(number_at(result, "completion_ns"), 96 * 100000 + 5500, 5500);
    assert_true(count_at(result, "rnr_naks") > 96);
}

static void a_failed_queue_pair_is_reported(void **state)
{
    g_autoptr(json_t) result = run_json(STREAM "traffic.messages=1 link.error_rate=1");
    assert_near(count_at(result, "timeouts"), 8, 0);
    assert_near(count_at(result, "failed_queue_pairs.retries_exceeded"), 1, 0);
    assert_near(number_at(result, "packets.abandoned"), 1, 0);
    assert_string_equal(text_at(result, "warnings.1.code"), "queue-pairs-failed");
    assert_near(number_at(result, "duration_ns"), 8 * 4096.0 * (1 << 14), 1);
}

/* Four hosts flood a fifth. The victim shares only the link between the switches with two of them.
 */
#define VICTIM                                                                                     \
    RUN "mesh:2,hosts=4 traffic.pattern=incast traffic.size=4KiB traffic.load=0.9 "                \
        "run.warmup=1ms run.duration=3ms classes.hot.traffic.source=host[0-1,5-6] "                \
        "classes.hot.traffic.destination=host4 classes.victim.traffic.source=host2 "               \
        "classes.victim.traffic.destination=host7 classes.victim.traffic.load=0.45 "

static void a_victim_recovers_with_congestion_control(void **state)
{
    /* It gets as much as each of those two, which share a third of the flooded link. */
    g_autoptr(json_t) without = run_json(VICTIM);
    assert_within_share(number_at(without, "classes.1.throughput_gbps"), 99.32 / 6, 0.02);
    static const char *const services[] = { "rc", "uc", "ud" };
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        g_autoptr(json_t) with = run_json(
            VICTIM "infiniband.congestion_control=true infiniband.service=%s", services[i]);
        assert_within_share(number_at(with, "classes.1.throughput_gbps"), 45, 0.05);
        assert_true(number_at(with, "classes.0.throughput_gbps") > 90);
        assert_near(count_at(with, "becns"), count_at(with, "fecns"), 5);
        assert_int_equal(count_at(with, "cnps") > 0, i > 0);
    }
}

static void threads_change_nothing(void **state)
{
    assert_threads_agree(0, VICTIM "infiniband.congestion_control=true");
    assert_threads_agree(0,
                         RUN "torus:3x3 " NOISY "traffic.size=3000 run.duration=100us "
                             "run.warmup=10us routing.algorithm=adaptive "
                             "classes.a.infiniband.operation=read classes.b.infiniband.service=ud "
                             "classes.b.traffic.size=1KiB classes.c.infiniband.service=rd "
                             "classes.c.infiniband.static_rate=10Gb/s");
}

static void impossible_settings_are_refused(void **state)
{
    assert_refused(STREAM "transport.window=4", "its own acknowledgements");
    assert_refused(STREAM "packet.mtu=1500", "256B, 512B");
    assert_refused(STREAM "infiniband.service=ud traffic.size=uniform:1-4097", "one packet");
    assert_refused(STREAM "infiniband.service=uc infiniband.operation=read",
                   "uc service has no read");
    assert_refused(STREAM "infiniband.operation=fetch-add", "traffic.size=8B");
    assert_refused(STREAM "traffic.size=3GiB infiniband.service=uc", "2GiB at most");
    assert_refused(STREAM "traffic.size=4060 switch.buffer=4KiB infiniband.operation=write",
                   "cannot hold");
    assert_refused(RUN "torus:4x4 routing.algorithm=adaptive infiniband.service=uc", "reorders");
}

static void an_automatic_run_keeps_to_its_budget(void **state)
{
    static const char *const cases[] = {
        "infiniband.service=rc",
        "infiniband.service=uc",
        "traffic.size=1KiB packet.mtu=256B",
        "traffic.size=512B packet.mtu=256B infiniband.operation=read",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "torus:4x4 run.budget=1e5 run.precision=1e-4 %s", cases[i]);
        assert_near(number_at(result, "engine.packet_hops"), 1e5, 1e4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_reaches_the_goodput_ceiling),
        cmocka_unit_test(idle_latency_counts_every_header),
        cmocka_unit_test(rd_has_one_message_in_flight),
        cmocka_unit_test(reliable_services_lose_nothing),
        cmocka_unit_test(unreliable_services_lose_what_errors_hit),
        cmocka_unit_test(no_routing_causes_a_resend),
        cmocka_unit_test(a_static_rate_is_a_whole_share_of_the_link),
        cmocka_unit_test(a_slow_queue_pair_holds_up_no_other),
        cmocka_unit_test(a_slow_receiver_sets_the_pace),
        cmocka_unit_test(a_failed_queue_pair_is_reported),
        cmocka_unit_test(a_victim_recovers_with_congestion_control),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(impossible_settings_are_refused),
        cmocka_unit_test(an_automatic_run_keeps_to_its_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
