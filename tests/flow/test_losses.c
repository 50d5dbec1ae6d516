/* What faults during a run cost flows, against hand arithmetic. */
#include "support/program.h"

#define FLOWS " run.fidelity=flow"
#define ALL_TO_ALL "fattree:k=8,n=2 traffic.pattern=alltoall traffic.size=64MiB "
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_phase_loses_each_message_once),
        cmocka_unit_test(a_multicast_is_lost_only_beyond_the_fault),
        cmocka_unit_test(traffic_through_a_dead_switch_is_lost_once),
        cmocka_unit_test(hosts_with_several_lids_take_the_new_routes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
