/* Lanes, credits, lifetimes, checks and marking, against closed forms. */
#include "machines/infiniband/link.h"
#include "support/runs.h"

#include <math.h>

#define IB "model=infiniband "
#define SATURATED                                                                                  \
    IB "traffic.load=1 traffic.arrivals=constant traffic.size=4KiB run.warmup=100us "              \
       "run.duration=2ms "
#define FLOW(name, sources, destination, sl)                                                       \
    "classes." name ".traffic.pattern=incast classes." name ".traffic.source=" sources             \
    " classes." name ".traffic.destination=" destination " classes." name ".infiniband.sl=" sl " "
#define AT_A_SWITCH FLOW("a", "0", "3", "1") FLOW("b", "1", "3", "2") FLOW("c", "2", "3", "3")
#define AT_A_HOST FLOW("a", "0", "1", "1") FLOW("b", "0", "2", "2") FLOW("c", "0", "3", "3")
#define DATAGRAMS IB "infiniband.service=ud traffic.messages=200 "

static const double packet_bytes = 4096 + 28;
static const double full_gbps = 100 * 4096 / (4096.0 + 28);

static double gbps_of(json_t *result, int traffic_class)
{
    g_autofree char *path = g_strdup_printf("classes.%d.throughput_gbps", traffic_class);
    return number_at(result, path);
}

static void assert_shares(const char *arguments, double a, double b, double c)
{
    g_autoptr(json_t) result = run_json("run switch:4 " SATURATED "%s", arguments);
    const double parts[] = { a, b, c };
    for (int i = 0; i < 3; i++)
        assert_within_share(gbps_of(result, i), full_gbps * parts[i] / (a + b + c), 0.01);
}

/* A packet takes 65 blocks, and may start while any weight is left. */
static void saturated_lanes_share_by_weight(void **state G_GNUC_UNUSED)
{
    assert_shares(AT_A_SWITCH "infiniband.qos_vlarb_low=1:65,2:130,3:195", 1, 2, 3);
    assert_shares(AT_A_HOST "infiniband.qos_vlarb_low=1:65,2:130,3:195", 1, 2, 3);
    assert_shares(AT_A_SWITCH "infiniband.qos_vlarb_low=1:1,2:66,3:255", 1, 2, 4);
    assert_shares(AT_A_HOST "infiniband.qos_vlarb_low=1:4,2:4,1:4,3:4,1:4", 3, 1, 1);
}

static void each_type_of_port_has_its_tables(void **state G_GNUC_UNUSED)
{
#define TABLES                                                                                     \
    "infiniband.qos_ca_vlarb_low=1:130,2:1,3:1 infiniband.qos_swe_vlarb_low=1:1,2:1,3:130"
    assert_shares(AT_A_HOST TABLES, 2, 1, 1);
    assert_shares(AT_A_SWITCH TABLES, 1, 1, 2);
}

static void the_high_limit_rations_the_low_table(void **state G_GNUC_UNUSED)
{
#define HIGH                                                                                       \
    "infiniband.qos_vlarb_high=1:4 infiniband.qos_vlarb_low=2:4,3:4 infiniband.qos_high_limit="
    assert_shares(AT_A_SWITCH HIGH "0", 2, 1, 1);
    assert_shares(AT_A_SWITCH HIGH "4", 8, 1, 1);
    assert_shares(AT_A_HOST HIGH "4", 8, 1, 1);
    assert_shares(AT_A_SWITCH HIGH "255", 1, 0, 0);
    assert_shares(AT_A_HOST HIGH "255", 1, 0, 0);
}

/* Hosts 0 and 1 are on one switch, and 2 to 6 on the other. */
static json_t *run_victim(const char *arguments)
{
    return run_json("run %s " SATURATED FLOW("hot", "0,4-6", "2", "0")
                        FLOW("victim", "1", "3", "0") "%s",
                    scratch_file("two.txt", "hosts=2 a\nhosts=5 b\na b\n"), arguments);
}

/* Host 0 gets a quarter of the hot link. The victim gets as much, or else all that is left. */
static void a_victim_recovers_on_its_own_lane(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) shared = run_victim("");
    g_autoptr(json_t) apart = run_victim("classes.victim.infiniband.sl=1");
    assert_within_share(gbps_of(shared, 1), full_gbps / 4, 0.01);
    assert_within_share(gbps_of(apart, 1), full_gbps * 3 / 4, 0.01);
    assert_true(number_at(shared, "infiniband.counters.PortXmitWait") > 0);
}

/* With the adapters deaf to BECN, the congestion stays as it is. */
static double marked_share(const char *arguments)
{
    g_autofree char *all = g_strconcat(
        "infiniband.congestion_control=true infiniband.ccti_increase=0 ", arguments, NULL);
    g_autoptr(json_t) result = run_victim(all);
    double packets_in_the_run = 2.1e6 * 100 / 8 / packet_bytes;
    return number_at(result, "infiniband.link.fecn_marked") / packets_in_the_run;
}

static void only_the_root_of_congestion_marks(void **state G_GNUC_UNUSED)
{
    assert_near(marked_share("infiniband.marking.rate=0"), 1, 0.02);
    assert_near(marked_share("infiniband.marking.rate=3"), 0.25, 0.02);
    assert_near(marked_share("infiniband.marking.rate=0 infiniband.marking.victim_mask=0xffff"),
                1.25, 0.02);
    assert_near(marked_share("infiniband.marking.threshold=0"), 0, 0);
    assert_near(marked_share("infiniband.marking.packet_size=66"), 0, 0);
}

static double share_over_fibre(const char *speed, double gbps, double km)
{
    g_autoptr(json_t) result =
        run_json("run switch:2 " SATURATED FLOW(
                     "a", "0", "1",
                     "0") "infiniband.service=uc "
                          "switch.buffer=1MiB switch.delay=0ns link.rate=%s link.delay=%.0fns",
                 speed, km * 5000);
    assert_near(number_at(result, "infiniband.link.credit_blocks"), 2048, 0);
    return gbps_of(result, 0) / (gbps * full_gbps / 100);
}

/* The lengths are those that 128 KiB fill. Whole packets use 31 x 65 of the 2048 blocks, and one of
 * them is draining at any time, so the full rate ends 6% sooner. */
static void credits_limit_the_length_of_a_fibre(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *speed;
        double gbps, km;
    } fibres[] = { { "4xQDR", 32, 3.28 },
                   { "4xFDR", 54.545, 1.92 },
                   { "4xEDR", 100, 1.05 },
                   { "4xHDR", 200, 0.52 },
                   { "4xNDR", 400, 0.26 } };
    for (size_t i = 0; i < G_N_ELEMENTS(fibres); i++) {
        double packet_ns = 8 * packet_bytes / fibres[i].gbps, km = fibres[i].km;
        assert_near(share_over_fibre(fibres[i].speed, fibres[i].gbps, 0.94 * km), 1, 0.002);
        for (int times = 1; times <= 2; times++)
            assert_within_share(share_over_fibre(fibres[i].speed, fibres[i].gbps, times * km),
                                31 * packet_ns / (times * km * 10000 + packet_ns), 0.015);
    }
}

static double latency_across(const char *speed)
{
    g_autofree char *list = g_strdup_printf("a b %s\n", speed);
    g_autoptr(json_t) result =
        run_json("run %s " IB "traffic.pattern=stream traffic.messages=1 traffic.size=4KiB",
                 scratch_file("pair.txt", list));
    return number_at(result, "latency_ns.mean");
}

/* The hosts' links run at 100 Gb/s. */
static void a_packet_waits_from_a_slow_link_to_a_fast_one(void **state G_GNUC_UNUSED)
{
    double even_ns = latency_across("4xEDR"), bits = 8 * packet_bytes;
    assert_near(latency_across("4xQDR") - even_ns, bits / 32 - bits / 100, 0.01);
    assert_near(latency_across("1xSDR") - even_ns, bits / 2 - bits / 100, 0.01);
    assert_near(latency_across("4xNDR") - even_ns, bits / 100 - bits / 400, 0.01);
}

static void lanes_are_counted_and_echoed(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run torus:4x4 " DATAGRAMS "infiniband.sl=2");
    assert_near(number_at(result, "scenario.switch.lanes"), 3 * 2 + 1, 0);
    g_autoptr(json_t) masked =
        run_json("run torus:4x4 " DATAGRAMS "infiniband.sl=9 infiniband.max_op_vls=2");
    assert_near(number_at(masked, "infiniband.link.data_vls"), 2, 0);
    assert_refused("run torus:4x4 " IB "switch.lanes=1", "needs 3 lanes");
    assert_refused("run torus:4x4 " IB "infiniband.sl=7", "needs 17 lanes");
    assert_refused("run switch:4 " IB "infiniband.qos_vlarb_high=1:4", "would never send");
    assert_refused("run switch:4 " IB "infiniband.qos_sl2vl=15", "maps to VL15");
}

/* Every drop has this cause and raises this counter, and no other error counter moves. */
static void assert_drops_raise(json_t *result, const char *cause, const char *counter)
{
    assert_conserved(result);
    double dropped = number_at(result, "packets.dropped");
    assert_true(dropped > 0);
    assert_near(number_at(json_at(result, "packets.dropped_by_cause"), cause), dropped, 0);
    const char *name;
    json_t *value;
    json_object_foreach (json_at(result, "infiniband.counters"), name, value)
        if (!g_regex_match_simple("Data|Pkts|Wait", name, 0, 0))
            assert_near(json_number_value(value), g_str_equal(name, counter) ? dropped : 0, 0);
}

static void a_switch_drops_what_maps_to_vl15(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run switch:4 " DATAGRAMS "infiniband.qos_swe_sl2vl=15");
    assert_drops_raise(result, "no_lane", "PortRcvSwitchRelayErrors");
    assert_near(number_at(result, "packets.delivered"), 0, 0);
}

static void vl15_goes_first(void **state G_GNUC_UNUSED)
{
    const WeftIbPlan plan = { .management_lane = 3 };
    for (uint32_t data_lanes = 0; data_lanes < 8; data_lanes++)
        assert_int_equal(
            weft_ib_link_choose_lanes(&(WeftIbRun){ .plan = &plan }, 0, 8 | data_lanes), 8);
}

/* The manager's requests come at 100 Gb/s, and go on at 2. */
static json_t *discover_with_buffer(const char *size)
{
    return run_json(
        "run %s " IB "traffic.messages=1 infiniband.sm.discover=true "
        "infiniband.sm.outstanding=32 infiniband.sm.retries=100 infiniband.vl15_buffer=%s",
        scratch_file("slow.txt", "hosts=1 a\nhosts=16 b\na b 1xSDR\n"), size);
}

static void vl15_drops_when_its_buffer_is_full(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) small = discover_with_buffer("640B"), large = discover_with_buffer("10KiB");
    assert_drops_raise(small, "buffer_full", "VL15Dropped");
    assert_near(number_at(large, "packets.dropped"), 0, 0);
}

static void each_fault_raises_its_counter(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][3] = {
        { "disparity", "corrupt", "SymbolErrorCounter" },
        { "coding", "corrupt", "SymbolErrorCounter" },
        { "framing", "corrupt", "PortRcvErrors" },
        { "crc", "corrupt", "PortRcvErrors" },
        { "length", "malformed", "PortRcvErrors" },
        { "version", "malformed", "PortRcvErrors" },
        { "service_level", "no_lane", "PortRcvSwitchRelayErrors" },
        { "flow_control", "buffer_full", "ExcessiveBufferOverrunErrors" },
        { "mtu", "malformed", "PortRcvErrors" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(json_t) result =
            run_json("run %s " IB "infiniband.service=ud traffic.messages=2000 "
                     "infiniband.errors.%s=0.25 'infiniband.errors.ports=b[1]'",
                     scratch_file("pair.txt", "a b\n"), faults[i][0]);
        assert_drops_raise(result, faults[i][1], faults[i][2]);
        double found = number_at(json_at(result, "infiniband.link.failed_checks"), faults[i][0]);
        assert_near(found, 500, 4 * sqrt(2000 * 0.25 * 0.75));
        assert_near(number_at(result, "infiniband.ports_with_errors_count"), 1, 0);
        json_t *port = json_at(result, "infiniband.ports_with_errors.0");
        assert_string_equal(text_at(port, "port"), "b[1]");
        assert_near(number_at(port, faults[i][2]), found, 0);
    }
    assert_refused("run switch:4 " IB "infiniband.errors.crc=0.6 infiniband.errors.mtu=0.6",
                   "add up to 1.2");
    assert_refused("run switch:4 " IB "infiniband.errors.ports=9", "infiniband.errors.ports");
}

static void bit_errors_fail_the_crc(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run switch:8 " DATAGRAMS "link.error_rate=1e-5");
    assert_drops_raise(result, "corrupt", "PortRcvErrors");
    double chance = 1 - pow(1 - 1e-5, 2 * 8 * (1024 + 36));
    assert_near(number_at(result, "infiniband.link.failed_checks.crc"), 1600 * chance,
                4 * sqrt(1600 * chance));
}

/* From LRH to ICRC, a datagram has 32 bytes besides its payload. It crosses two links. */
static void data_counters_count_words(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run switch:4 " DATAGRAMS);
    json_t *counters = json_at(result, "infiniband.counters");
    assert_near(number_at(counters, "PortXmitPkts"), 2 * 800, 0);
    assert_near(number_at(counters, "PortUnicastRcvPkts"), 2 * 800, 0);
    assert_near(number_at(counters, "PortXmitData"), 2 * 800 * (1024 + 32) / 4.0, 0);
    assert_near(number_at(counters, "PortRcvData"), 2 * 800 * (1024 + 32) / 4.0, 0);
}

static void a_failed_link_is_counted_at_both_ends(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        run_json("run switch:2 " DATAGRAMS "faults.links=host1@5us infiniband.sm.reroute=false");
    json_t *counters = json_at(result, "infiniband.counters");
    assert_near(number_at(counters, "LinkDownedCounter"), 2, 0);
    assert_true(number_at(counters, "PortXmitDiscards") > 0);
    assert_near(number_at(counters, "PortXmitData"), number_at(counters, "PortXmitPkts") * 264, 0);
}

#define RING                                                                                       \
    "run torus:8 " IB "routing.algorithm=minhop traffic.pattern=shift traffic.shift=3 "            \
    "traffic.messages=10 traffic.size=16KiB traffic.load=1 "

static void a_lifetime_breaks_a_deadlock(void **state G_GNUC_UNUSED)
{
    json_decref(run_with_status(1, RING, 1));
    json_decref(run_with_status(1, RING "infiniband.head_of_queue_lifetime=18", 1));
    g_autoptr(json_t) result = run_json(RING "infiniband.head_of_queue_lifetime=2");
    assert_delivered(result, 80, 80 * 16384);
    assert_drops_raise(result, "head_of_queue", "PortXmitDiscards");
    g_autoptr(json_t) aged = run_json(RING "infiniband.service=uc infiniband.packet_life_time=2");
    assert_drops_raise(aged, "expired", "PortXmitDiscards");
    assert_near(number_at(aged, "packets.in_flight"), 0, 0);
}

/* A starved lane drops a packet in each of `count` lifetimes, and then stalls for eight. */
static void a_starved_lane_stalls(void **state G_GNUC_UNUSED)
{
    for (int count = 0; count <= 4; count += 2) {
        g_autoptr(json_t) result = run_json(
            "run switch:4 " SATURATED FLOW("a", "0", "3", "0") FLOW(
                "b", "1", "3",
                "1") "infiniband.service=uc infiniband.qos_high_limit=255 "
                     "infiniband.leaf_head_of_queue_lifetime=0 infiniband.leaf_vl_stall_count=%d",
            count);
        json_t *causes = json_at(result, "packets.dropped_by_cause");
        assert_conserved(result);
        assert_within_share(number_at(causes, "head_of_queue"),
                            2100 / 4.096 * (count ? count / (count + 8.0) : 1), 0.03);
        assert_int_equal(number_at(causes, "lane_stalled") > 0, count > 0);
        assert_within_share(gbps_of(result, 0), full_gbps, 0.01);
    }
}

static void threads_agree(void **state G_GNUC_UNUSED)
{
    assert_threads_agree(0, RING "infiniband.head_of_queue_lifetime=1 infiniband.vl_stall_count=1");
    assert_threads_agree(0, RING "infiniband.head_of_queue_lifetime=1 switch.queueing=fifo");
    assert_threads_agree(0, "run torus:4x4 " IB "routing.algorithm=adaptive traffic.load=0.7 "
                            "run.warmup=5us run.duration=30us infiniband.congestion_control=true "
                            "infiniband.errors.coding=0.001 infiniband.head_of_queue_lifetime=0 "
                            "classes.a.infiniband.sl=0 classes.b.infiniband.sl=1");
}

#define LONG_STREAM                                                                                \
    "run fattree:k=2,n=2 traffic.pattern=stream traffic.size=8MiB traffic.messages=1 "

/* 32 KiB hold 7 packets, and a round trip of 4 us with a packet's own time needs 13.4. */
static void a_warning_has_the_share_that_credit_allows_and_its_cure(void **state)
{
    g_autoptr(json_t) starved = run_json(LONG_STREAM IB "link.delay=2us");
    assert_within_share(number_at(starved, "throughput_gbps"), 0.52 * full_gbps, 0.02);
    assert_contains(text_at(starved, "warnings.0.message"),
                    "52% of their rate; raise switch.buffer to at least 57KiB");
    g_autoptr(json_t) cured = run_json(LONG_STREAM IB "link.delay=2us switch.buffer=57KiB");
    assert_within_share(number_at(cured, "throughput_gbps"), full_gbps, 0.02);
    assert_int_equal(json_array_size(json_at(cured, "warnings")), 0);
    g_autoptr(json_t) too_long = run_json(LONG_STREAM IB "link.delay=10us switch.buffer=128KiB");
    assert_contains(text_at(too_long, "warnings.0.message"), "credit can count only 128KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saturated_lanes_share_by_weight),
        cmocka_unit_test(each_type_of_port_has_its_tables),
        cmocka_unit_test(the_high_limit_rations_the_low_table),
        cmocka_unit_test(a_victim_recovers_on_its_own_lane),
        cmocka_unit_test(only_the_root_of_congestion_marks),
        cmocka_unit_test(credits_limit_the_length_of_a_fibre),
        cmocka_unit_test(a_packet_waits_from_a_slow_link_to_a_fast_one),
        cmocka_unit_test(lanes_are_counted_and_echoed),
        cmocka_unit_test(a_switch_drops_what_maps_to_vl15),
        cmocka_unit_test(vl15_goes_first),
        cmocka_unit_test(vl15_drops_when_its_buffer_is_full),
        cmocka_unit_test(each_fault_raises_its_counter),
        cmocka_unit_test(bit_errors_fail_the_crc),
        cmocka_unit_test(data_counters_count_words),
        cmocka_unit_test(a_failed_link_is_counted_at_both_ends),
        cmocka_unit_test(a_lifetime_breaks_a_deadlock),
        cmocka_unit_test(a_starved_lane_stalls),
        cmocka_unit_test(a_warning_has_the_share_that_credit_allows_and_its_cure),
        cmocka_unit_test(threads_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
