/* A sweep over models says which wins, where, and why. */
#include "support/program.h"

#include <string.h>

#define TREE "fattree:ports=8,hosts=32 "
#define MODELS TREE "--vary model=infiniband,roce,uec "
#define PERMUTATION                                                                                \
    "traffic.pattern=permutation traffic.size=4MiB traffic.messages=1 run.fidelity=flow "

static void collisions_and_luck_are_named(void **state)
{
    g_auto(Finished) one = run_program("sweep " MODELS PERMUTATION);
    assert_true(g_regex_match_simple("roce +ecmp .*\n.* uec +spray ", one.out, 0, 0));
    assert_contains(one.out, "Why roce loses: hash collisions");
    assert_contains(one.out, "one draw; set run.seeds");
    g_auto(Finished) several = run_program("sweep " MODELS PERMUTATION "run.seeds=2");
    assert_contains(several.out, "Why roce loses: hash collisions");
    assert_null(strstr(several.out, "one draw"));
    g_auto(Finished) one_path =
        run_program("sweep switch:4 --vary model=infiniband,roce " PERMUTATION);
    assert_null(strstr(one_path.out, "hash"));
}

static void a_timeout_is_named_and_finished_work_has_lost_nothing(void **state)
{
    g_auto(Finished) finished =
        run_program("sweep " TREE "--vary model=infiniband,uec traffic.pattern=allreduce "
                    "traffic.size=256KiB faults.links=2@10us");
    assert_true(g_regex_match_simple("loses: it waited for \\d+ ACK timeout", finished.out, 0, 0));
    assert_null(strstr(finished.out, "of its packets"));
}

static void each_size_has_its_ranking(void **state)
{
    g_auto(Finished) finished =
        run_program("sweep " MODELS
                    "traffic.pattern=allreduce run.fidelity=flow --vary traffic.size=1KiB,64MiB");
    assert_contains(finished.out, "Time to finish at traffic.size=1KiB, best first: ");
    assert_contains(finished.out, "Time to finish at traffic.size=64MiB, best first: ");
    assert_contains(finished.out, "spray");
}

static void without_a_load_each_saturation_is_found(void **state)
{
    g_autoptr(json_t) sweep = run_json("sweep " MODELS "run.fidelity=flow");
    double hashed = number_at(sweep, "curves.1.saturation_load");
    assert_within_share(hashed, number_at(sweep, "curves.1.bound_load"), 0.1);
    assert_true(hashed < 0.9 * number_at(sweep, "curves.0.saturation_load"));
    g_auto(Finished) finished = run_program("sweep " MODELS "run.fidelity=flow");
    assert_true(
        g_regex_match_simple("^Saturation load, best first: .*; roce [0-9.]+ \\(\\d+% less\\)\\.\n",
                             finished.out, 0, 0));
    g_autoptr(json_t) held = run_json(
        "sweep " MODELS "run.fidelity=flow traffic.load=0.5 traffic.size=mix:1KiB@1+64KiB@1");
    assert_true(json_is_null(json_at(held, "curves.1.saturation_load")));
    assert_contains(text_at(held, "warnings.0.message"), "set traffic.messages");
}

static void the_peak_is_without_collisions(void **state)
{
    g_autoptr(json_t) sweep =
        run_json("sweep " MODELS "traffic.pattern=alltoall traffic.size=256KiB run.fidelity=flow");
    assert_within_share(number_at(sweep, "runs.1.collective.peak_round_ns"),
                        number_at(sweep, "runs.0.collective.peak_round_ns"), 0.02);
}

static void the_listed_ports_and_the_others_make_the_whole(void **state)
{
    g_autoptr(json_t) run = run_json(
        "run switch:9 model=roce roce.congestion=none traffic.pattern=incast traffic.size=256KiB "
        "traffic.messages=1 ethernet.pfc.pause=60KiB ethernet.pfc.resume=48KiB");
    json_t *ports = json_at(run, "ethernet.worst_ports");
    double pauses = number_at(run, "ethernet.other_ports.pauses");
    for (size_t i = 0; i < json_array_size(ports); i++)
        pauses += number_at(json_array_get(ports, i), "pauses");
    assert_near(pauses, number_at(run, "ethernet.pauses"), 0);
    assert_near(number_at(run, "ethernet.other_ports.port_count") + (double)json_array_size(ports),
                8, 0);
}

static void ethernet_is_two_models(void **state)
{
    assert_refused("run switch:2 model=Ethernet", "roce (RoCEv2) or uec");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collisions_and_luck_are_named),
        cmocka_unit_test(a_timeout_is_named_and_finished_work_has_lost_nothing),
        cmocka_unit_test(each_size_has_its_ranking),
        cmocka_unit_test(without_a_load_each_saturation_is_found),
        cmocka_unit_test(the_peak_is_without_collisions),
        cmocka_unit_test(the_listed_ports_and_the_others_make_the_whole),
        cmocka_unit_test(ethernet_is_two_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
