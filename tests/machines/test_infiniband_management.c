/* Bring-up, recovery from faults, and the agents, as a user sees them. */
#include "machines/link_bytes.h"

#define TREE "run fattree:k=4,n=2" PLAIN_INFINIBAND
#define AT "infiniband.management."
#define STREAM "traffic.messages=200 traffic.size=4KiB traffic.pattern=shift traffic.shift=4 "

static void assert_text_at(json_t *result, const char *path, const char *expected)
{
    assert_string_equal(text_at(result, path), expected);
}

/* Two hosts on one switch, one request at a time. A datagram is 292 B with its delimiters. */
static void bring_up_takes_what_its_round_trips_add_up_to(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        run_with_status(0,
                        "run fattree:k=2,n=1" PLAIN_INFINIBAND "infiniband.sm.discover=true "
                        "traffic.messages=1 traffic.size=8B infiniband.sm.outstanding=1 "
                        "infiniband.sm.routing_time=7us",
                        1);
    /* Each host: NodeInfo, PortInfo, LID, Armed, Active. The switch: NodeInfo, SwitchInfo twice,
     * its ports and port 0, LID, a block, and Armed and Active for two ports. */
    double ports = 2, to_host = 5, to_switch = 3 + (ports + 1) + 2 + 4;
    assert_near(number_at(result, AT "bring_up.requests"), 2 * to_host + to_switch, 0);
    assert_near(number_at(result, AT "bring_up.table_blocks"), 1, 0);
    double agent = 1000, link = 10, crossing = 100, sending = 292;
    double expected = to_host * agent + to_switch * (2 * link + crossing + agent + sending) +
                      to_host * (2 * (2 * link + crossing + sending) + agent) + 7000;
    assert_near(number_at(result, AT "bring_up.duration_ns"), expected, 0);
    assert_true(number_at(result, "latency_ns.max") > expected - 3 * agent);
}

static void lost_datagrams_are_sent_again(void **state G_GNUC_UNUSED)
{
    const char *run =
        "run fattree:k=4,n=3" PLAIN_INFINIBAND "infiniband.sm.discover=true "
        "traffic.messages=2 infiniband.vl15_buffer=320B infiniband.sm.outstanding=16 "
        "infiniband.sm.timeout=50us infiniband.sm.retries=20 infiniband.agent_delay=3us";
    g_autoptr(json_t) result = run_with_status(0, run, 1);
    double retries = number_at(result, AT "bring_up.retries");
    assert_true(retries > 0);
    assert_near(retries, number_at(result, "infiniband.counters.VL15Dropped"), 0);
    assert_near(number_at(result, AT "bring_up.responses") + retries,
                number_at(result, AT "bring_up.requests"), 0);
    assert_near(number_at(result, "messages.delivered"), 128, 0);
    assert_same_output(0, run, run, 3);
}

static void a_subnet_that_never_comes_up_says_so(void **state G_GNUC_UNUSED)
{
    g_auto(Finished) finished = run_program(TREE "infiniband.sm.discover=true traffic.messages=1 "
                                                 "link.delay=50us infiniband.sm.timeout=2us");
    assert_int_equal(finished.status, 1);
    assert_contains(finished.err, "the subnet never came up");
}

static json_t *recover(const char *faults, double recoveries)
{
    g_autofree char *run = g_strconcat(TREE STREAM "infiniband.timeout=6 ", faults, NULL);
    json_t *result = run_with_status(0, run, 1);
    assert_near((double)json_array_size(json_at(result, AT "recoveries")), recoveries, 0);
    assert_same_output(0, run, run, 3);
    return result;
}

static void reliable_traffic_completes_after_a_link_fails(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = recover("faults.links=leaf0[5]@100us", 1);
    assert_delivered(result, 3200, 3200 * 4096);
    assert_true(number_at(result, "packets.dropped_by_cause.link_down") > 0);
    assert_near(number_at(result, AT "recoveries.0.start_ns"), 100000, 0);
    assert_near(number_at(result, "infiniband.counters.LinkDownedCounter"), 2, 0);
    assert_text_at(result, AT "recoveries.0.algorithm", "dmodk");
    assert_true(number_at(result, AT "recoveries.0.duration_ns") >
                number_at(result, AT "recoveries.0.discovered_after_ns"));
}

static void and_after_switches_fail_in_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = recover("faults.switches=spine0@50us,spine1@900us", 2);
    assert_delivered(result, 3200, 3200 * 4096);
    assert_near(number_at(result, AT "recoveries.0.switches"), 7, 0);
    assert_near(number_at(result, AT "recoveries.1.switches"), 6, 0);
}

static void a_lost_host_changes_no_table(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = recover("faults.links=leaf3[1]@100us", 1);
    assert_near(number_at(result, AT "recoveries.0.hosts"), 15, 0);
    assert_near(number_at(result, AT "recoveries.0.table_blocks"), 0, 0);
    assert_text_at(result, AT "recoveries.0.algorithm", "dmodk");
}

static void a_manager_that_is_cut_off_is_reported(void **state G_GNUC_UNUSED)
{
    g_auto(Finished) finished =
        run_program(TREE "traffic.messages=50 faults.switches=leaf0@20us infiniband.sm.host=1");
    assert_contains(finished.err, "the subnet manager lost its link at 20 us");
}

static void a_manager_is_left_whatever_fails(void **state G_GNUC_UNUSED)
{
    static const char *const faults[] = {
        "faults.switches=leaf0@20us", "faults.links=leaf0[1]@20us",
        "faults.links=leaf0[5]@20us,leaf0[6]@20us,leaf0[7]@20us,leaf0[8]@20us"
    };
    static const int hosts_left[] = { 12, 15, 12 };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(json_t) result = run_json(TREE "run.warmup=0s run.duration=200us %s", faults[i]);
        assert_near(number_at(result, AT "recoveries.0.hosts"), hosts_left[i], 0);
        assert_true(number_at(result, AT "recoveries.0.duration_ns") > 0);
    }
}

static void a_manager_that_gives_up_is_reported(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        run_json(TREE "traffic.messages=500 infiniband.service=ud faults.links=leaf1[5]@2us "
                      "infiniband.errors.crc=1 infiniband.errors.ports=15");
    assert_true(json_is_null(json_at(result, AT "recoveries.0.duration_ns")));
    assert_text_at(result, "warnings.1.code", "manager-gave-up");
}

static void a_fault_at_any_moment_of_bring_up_is_survived(void **state G_GNUC_UNUSED)
{
    for (int time_us = 0; time_us < 260; time_us += 19) {
        g_autoptr(json_t) result =
            run_json(TREE "infiniband.sm.discover=true traffic.messages=20 infiniband.timeout=8 "
                          "infiniband.sm.timeout=50us faults.switches=spine%d@%dus",
                     time_us % 4, time_us);
        assert_conserved(result);
        assert_near(number_at(result, "messages.delivered"), 320, 0);
    }
}

static void connections_spread_over_a_host_s_lids(void **state G_GNUC_UNUSED)
{
    for (int lmc = 0; lmc <= 2; lmc += 2) {
        g_autofree char *run =
            g_strdup_printf(TREE "traffic.messages=100 infiniband.service=ud traffic.hosts=0,4 "
                                 "traffic.size=1KiB infiniband.lmc=%d",
                            lmc);
        json_decref(run_with_status(0, run, 1));
        assert_int_equal(bytes_between("leaf0", "spine0") > 0, true);
        assert_int_equal(bytes_between("leaf0", "spine3") > 0, lmc > 0);
    }
}

/* Each host sends ten datagrams of 8 + 12 + 8 + 1024 + 4 bytes before the VCRC. A query is 288. */
static void agents_answer_queries_that_cross_the_fabric(void **state G_GNUC_UNUSED)
{
    const char *run = TREE "traffic.messages=10 traffic.size=1KiB infiniband.service=ud "
                           "infiniband.query.ports=9,leaf2[2],0 infiniband.query.at=1ms "
                           "infiniband.query.chassis=spine1,5 infiniband.perfquery.ports=9";
    g_autoptr(json_t) result = run_with_status(0, run, 1);
    assert_near(number_at(result, AT "queries.0.counters.PortXmitData"), 10 * 1056 / 4.0, 0);
    assert_near(number_at(result, AT "queries.1.counters.PortRcvPkts"), 10, 0);
    assert_true(number_at(result, AT "queries.2.answered_ns") > 1e6);
    assert_near(number_at(result, AT "perfquery.0.counters.PortXmitData"), (10560 + 288) / 4.0, 0);
    assert_text_at(result, AT "queries.3.chassis", "spine1");
    assert_near(number_at(result, AT "queries.3.ports_up"), 4, 0);
    assert_near(number_at(result, AT "queries.4.ports"), 1, 0);
    assert_same_output(0, run, run, 3);

    g_auto(Finished) text = run_program("%s", run);
    assert_contains(text.out, "# Port counters: Lid 10 port 1");
    assert_contains(text.out, "\nPortXmitPkts:....................11\n");
}

static void a_dead_switch_gives_no_answer(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json(TREE "traffic.messages=1 faults.switches=spine0@50us "
                                             "infiniband.query.at=1ms "
                                             "infiniband.query.chassis=spine0,leaf1");
    assert_true(json_is_null(json_at(result, AT "queries.0.answered_ns")));
    assert_near(number_at(result, AT "queries.1.ports_up"), 7, 0);
}

static void what_no_table_can_hold_is_refused_only_where_one_is_needed(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        { "fattree:k=4,n=2 routing.algorithm=random", "draws among several" },
        { "fattree:k=4,n=2 routing.algorithm=adaptive", "by their load" },
        { "mesh:3x3 routing.algorithm=valiant", "takes detours" },
        { "torus:4x4", "changes lanes" },
    };
    const char *const needs[] = { "infiniband.lmc=1", "infiniband.query.ports=1" };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_decref(run_json("run %s model=infiniband traffic.messages=2", cases[i][0]));
        json_decref(run_json(
            "run %s model=infiniband traffic.messages=2 infiniband.sm.discover=true", cases[i][0]));
        g_autofree char *run =
            g_strdup_printf("run %s model=infiniband %s", cases[i][0], needs[i % 2]);
        assert_refused(run, cases[i][1]);
    }
    json_decref(run_json("run torus:4x4 model=infiniband traffic.messages=2 faults.links=1@1us "
                         "infiniband.sm.reroute=false"));
}

/* Packets for the dead link are lost for as long as the manager takes, and none after that. */
static void any_routing_waits_for_the_manager(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        { "torus:4x4", "dor" },
        { "mesh:3x3", "dor" },
        { "hyperx:3x3", "dor" },
        { "dragonfly:p=1,a=2,h=2", "minimal" },
        { "dragonfly+:p=2,leaves=2,spines=2,h=1", "minimal" },
        { "dragonfly:p=1,a=2,h=2 routing.algorithm=valiant", "valiant" },
        { "torus:8x2 routing.algorithm=dfsssp", "dfsssp" },
        { "fattree:k=2,n=3", "dmodk" },
        { "fattree:k=2,n=3 routing.algorithm=ftree", "ftree" },
        { "fattree:k=4,n=2 routing.algorithm=ar_updn", "ar_updn" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double lost[2], ends_ns[2];
        for (int slow = 0; slow < 2; slow++) {
            g_autoptr(json_t) result =
                run_json("run %s model=infiniband infiniband.service=ud traffic.load=0.02 "
                         "faults.links=1@5us run.warmup=0s run.duration=2ms "
                         "infiniband.sm.routing_time=%dus",
                         cases[i][0], slow * 700);
            assert_text_at(result, AT "recoveries.0.algorithm", cases[i][1]);
            lost[slow] = number_at(result, "fault_cost.packets_lost");
            ends_ns[slow] = number_at(result, "fault_cost.rerouted_after_ns");
        }
        assert_near(ends_ns[1] - ends_ns[0], 700e3, 5e3);
        double lasted = lost[1] / lost[0] / (ends_ns[1] / ends_ns[0]);
        if (!(lasted > 0.6 && lasted < 1.6))
            fail_msg("%s lost %.0f packets in %.0f ns, and %.0f in %.0f", cases[i][0], lost[0],
                     ends_ns[0], lost[1], ends_ns[1]);
    }
}

static void and_reliable_traffic_then_completes_on_any_threads(void **state G_GNUC_UNUSED)
{
    const char *run = "run torus:4x4 model=infiniband traffic.messages=200 traffic.load=0.01 "
                      "infiniband.timeout=6 faults.links=1@20us,1@900us";
    g_autoptr(json_t) result = run_with_status(0, run, 1);
    assert_near(number_at(result, "messages.delivered"), 16 * 200, 0);
    assert_int_equal(json_array_size(json_at(result, AT "recoveries")), 2);
    assert_same_output(0, run, run, 3);
}

static void each_plane_has_its_manager(void **state G_GNUC_UNUSED)
{
    const char *rings = scratch_file("rings.edges", "a b\nb c\nc a\nd e\ne f\nf g\ng h\nh d\n");
    g_autofree char *run =
        g_strdup_printf("run %s model=infiniband traffic.messages=100 traffic.load=0.01 "
                        "classes.x.traffic.hosts=0-2 classes.y.traffic.hosts=3-7 "
                        "infiniband.timeout=6 faults.links=a[1]@10us,e[1]@20us",
                        rings);
    g_autoptr(json_t) result = run_with_status(0, run, 1);
    assert_near(number_at(result, "messages.delivered"), 8 * 100, 0);
    assert_near(number_at(result, AT "recoveries.0.switches"), 3, 0);
    assert_near(number_at(result, AT "recoveries.1.switches"), 5, 0);
    assert_near(number_at(result, AT "recoveries.1.start_ns"), 20e3, 0);
    assert_same_output(0, run, run, 3);
}

static void a_fault_beyond_the_manager_s_limits_is_mended_without_one(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        { "torus:4x4 switch.queueing=fifo", "voq" },
        { "torus:100", "52 links" },
        { "fattree:k=4,n=2 infiniband.routers=spine[0-3]", "routers" },
        { "fattree:k=4,n=2 traffic.pattern=allreduce collective.algorithm=in-switch",
          "reductions" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) finished = run_program(
            "run %s model=infiniband traffic.messages=3 faults.links=1@1us", cases[i][0]);
        assert_contains(finished.err, "no subnet manager is simulated");
        assert_contains(finished.err, cases[i][1]);
    }
}

static void bad_input_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("run fattree:k=37,n=3 model=infiniband", "49151; model=generic runs");
    assert_refused("run fattree:k=20,n=2 model=infiniband infiniband.lmc=7",
                   "lower infiniband.lmc");
    assert_refused("run mesh:50 model=infiniband infiniband.sm.discover=true", "51 links");
    assert_refused(TREE "switch.buffer=256B traffic.size=8B infiniband.query.ports=3",
                   "cannot hold a query");
    assert_refused(TREE "infiniband.sm.host=99", "infiniband.sm.host");
    assert_refused(TREE "infiniband.query.chassis=spine9", "spine9");
    assert_refused(TREE "infiniband.perfquery.ports=leaf0[99]", "infiniband.perfquery.ports");
    assert_refused(TREE "infiniband.sm.discover=true switch.queueing=fifo", "voq");
    assert_refused(TREE "infiniband.lmc=1 infiniband.sm.reroute=false faults.links=leaf0[5]@1us",
                   "only the manager");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bring_up_takes_what_its_round_trips_add_up_to),
        cmocka_unit_test(lost_datagrams_are_sent_again),
        cmocka_unit_test(a_subnet_that_never_comes_up_says_so),
        cmocka_unit_test(reliable_traffic_completes_after_a_link_fails),
        cmocka_unit_test(and_after_switches_fail_in_turn),
        cmocka_unit_test(a_lost_host_changes_no_table),
        cmocka_unit_test(a_manager_that_is_cut_off_is_reported),
        cmocka_unit_test(a_manager_is_left_whatever_fails),
        cmocka_unit_test(a_manager_that_gives_up_is_reported),
        cmocka_unit_test(a_fault_at_any_moment_of_bring_up_is_survived),
        cmocka_unit_test(connections_spread_over_a_host_s_lids),
        cmocka_unit_test(agents_answer_queries_that_cross_the_fabric),
        cmocka_unit_test(a_dead_switch_gives_no_answer),
        cmocka_unit_test(what_no_table_can_hold_is_refused_only_where_one_is_needed),
        cmocka_unit_test(any_routing_waits_for_the_manager),
        cmocka_unit_test(and_reliable_traffic_then_completes_on_any_threads),
        cmocka_unit_test(each_plane_has_its_manager),
        cmocka_unit_test(a_fault_beyond_the_manager_s_limits_is_mended_without_one),
        cmocka_unit_test(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
