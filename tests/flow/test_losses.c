/* What faults during a run cost flows, against hand arithmetic. */
#include "support/program.h"

#define FLOWS " run.fidelity=flow"
#define ALL_TO_ALL "fattree:k=8,n=2 traffic.pattern=alltoall traffic.size=64MiB "
#define SPINE_FAILS "fattree:k=2,n=2 model=infiniband faults.switches=spine0@100us traffic.shift=2 "
#define MULTICAST                                                                                  \
    "fattree:k=4,n=2 model=infiniband traffic.pattern=multicast traffic.source=0 "                 \
    "traffic.size=4KiB traffic.messages=10 "

static double messages_lost(const char *arguments)
{
    g_auto(Finished) run = run_program("run %s --json" FLOWS, arguments);
    g_autoptr(json_t) result = json_loads(run.out, 0, NULL);
    assert_non_null(result);
    return number_at(result, "messages.lost");
}

/* Of the 64 x 63 pairs, 2 x 63 have the host at one end, whether or not it is its leaf's first. */
static void a_phase_loses_each_message_once(void **state)
{
    assert_near(messages_lost(ALL_TO_ALL "faults.links=host0@1us"), 2 * 63, 1);
    assert_near(messages_lost(ALL_TO_ALL "faults.links=host1@1us"), 2 * 63, 1);
    assert_near(messages_lost(ALL_TO_ALL "faults.links=host0@1us routing.algorithm=adaptive "
                                         "faults.reroute_delay=1s"),
                2 * 63, 1);
}

/* A leaf holds four of the receivers. */
static void a_multicast_is_lost_only_beyond_the_fault(void **state)
{
    assert_near(messages_lost(MULTICAST "faults.links=host9@1ns"), 10, 0);
    assert_near(messages_lost(MULTICAST "faults.switches=leaf2@1ns"), 4 * 10, 0);
}

/* Seven pairs in eight leave their leaf, and one of those in eight crosses the spine, by two of its
 * links. */
static void traffic_through_a_dead_switch_is_lost_once(void **state)
{
    g_autoptr(json_t) run = run_json("run fattree:k=8,n=2 faults.switches=spine0@1ns "
                                     "faults.reroute_delay=1s run.duration=1ms" FLOWS);
    assert_within_share(number_at(run, "messages.lost_share"), 56.0 / 63 / 8, 0.001);
}

static void hosts_with_several_lids_take_the_new_routes(void **state)
{
    g_autoptr(json_t) run =
        run_json("run fattree:k=4,n=2 model=infiniband infiniband.lmc=1 traffic.pattern=shift "
                 "traffic.shift=4 traffic.size=1MiB traffic.messages=1 "
                 "faults.switches=spine0@20us" FLOWS);
    assert_near(number_at(run, "messages.delivered"), 16, 0);
}

/* The manager takes some 35 us, and the timeout is 67 ms. The last two cases wait for that: one has
 * sent everything by then, and the other's packets keep no order. */
static void a_gap_spares_a_long_flow_its_timeout(void **state)
{
    static const char *const cases[] = {
        "shift traffic.size=16MiB traffic.messages=1",
        "shift traffic.size=256KiB traffic.messages=64",
        "allreduce traffic.size=16MiB",
        "alltoall traffic.size=4MiB",
        "shift traffic.size=1300kB traffic.messages=1",
        "allreduce traffic.size=16MiB routing.algorithm=ar_updn",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) packets = run_json("run " SPINE_FAILS "traffic.pattern=%s", cases[i]);
        g_autoptr(json_t) flows = run_json("run " SPINE_FAILS "traffic.pattern=%s" FLOWS, cases[i]);
        assert_within_share(number_at(flows, "completion_ns"), number_at(packets, "completion_ns"),
                            0.05);
    }
}

/* A third of the pairs cross the spine, and wait for the rest of the window. */
static void pairs_that_avoid_a_fault_go_on(void **state)
{
    g_autoptr(json_t) run = run_json("run " SPINE_FAILS "traffic.load=0.3 run.warmup=200us "
                                     "run.duration=1ms infiniband.sm.routing_time=1s" FLOWS);
    assert_within_share(number_at(run, "accepted_load"), 0.2, 0.001);
}

static void counts_stand_still_while_all_flows_wait(void **state)
{
    g_autoptr(json_t) run = run_json("run fattree:k=4,n=2 transport.window=64 faults.links=1@100us "
                                     "run.warmup=0s run.duration=1ms" FLOWS);
    json_t *rates = json_at(run, "timeline.throughput_gbps");
    assert_within_share(number_at(rates, "0"), 16 * 20, 0.001);
    assert_near(number_at(rates, "20"), 0, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_phase_loses_each_message_once),
        cmocka_unit_test(a_multicast_is_lost_only_beyond_the_fault),
        cmocka_unit_test(traffic_through_a_dead_switch_is_lost_once),
        cmocka_unit_test(hosts_with_several_lids_take_the_new_routes),
        cmocka_unit_test(a_gap_spares_a_long_flow_its_timeout),
        cmocka_unit_test(pairs_that_avoid_a_fault_go_on),
        cmocka_unit_test(counts_stand_still_while_all_flows_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
