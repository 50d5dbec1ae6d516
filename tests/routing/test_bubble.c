/* The bubble rule, on any torus and on Blue Gene/L's, whole and with faults. */
#include "support/runs.h"

static void assert_clean_check(const char *scenario)
{
    g_auto(Finished) finished = run_program("check %s --json", scenario);
    g_autoptr(json_t) check = json_loads(finished.out, 0, NULL);
    if (!json_is_true(json_object_get(check, "deadlock_free")))
        fail_msg("weft check %s: %s%s", scenario, finished.out, finished.err);
    /* Only a split may leave a pair without a route. */
    if (!strstr(finished.out, "fabric-split"))
        assert_near(number_at(check, "unreachable_pairs"), 0, 0);
}

static void assert_all_arrive(const char *scenario)
{
    g_autofree char *arguments = g_strconcat("run ", scenario, NULL);
    g_autoptr(json_t) result = run_with_status(0, arguments, 1);
    assert_near(number_at(result, "packets.delivered"), number_at(result, "packets.created"), 0);
    assert_clean_check(scenario);
}

static const char *pick(GRand *random, const char *first, const char *second)
{
    return g_rand_boolean(random) ? first : second;
}

static GString *random_scenario(GRand *random, int least_dimensions)
{
    int dimensions = g_rand_int_range(random, least_dimensions, 4);
    GString *text = g_string_new(g_rand_int_range(random, 0, 4) ? "torus" : "mesh");
    for (int d = 0; d < dimensions; d++)
        g_string_append_printf(text, "%c%d", d ? 'x' : ':',
                               g_rand_int_range(random, d ? 2 : 4, 15 - 3 * dimensions));
    g_string_append_printf(text, " routing.algorithm=%s", pick(random, "dor", "adaptive"));
    g_string_append_printf(text, " switch.queueing=%s", pick(random, "voq", "fifo"));
    g_string_append_printf(text, " traffic.size=%dB", g_rand_int_range(random, 1, 900));
    g_string_append_printf(text, " run.seed=%d", g_rand_int_range(random, 1, 1000));
    return g_string_append(text, " switch.buffer=512B traffic.load=1 traffic.messages=25");
}

static void a_ring_drains_on_one_lane(void **state)
{
    g_autoptr(json_t) result =
        run_json("run torus:8 traffic.pattern=shift traffic.shift=3 traffic.messages=1 "
                 "traffic.size=1MiB traffic.load=1 routing.bubble=on switch.buffer=8KiB");
    assert_delivered(result, 8, 8 << 20);
    assert_near(number_at(result, "routing.lanes"), 1, 0);
}

static void what_the_rule_cannot_serve_is_refused(void **state)
{
    assert_refused("run torus:8 routing.bubble=on switch.buffer=4KiB", "two full packets");
    assert_refused("run torus:8 model=bluegene switch.buffer=480B", "two full packets");
    assert_refused("run torus:8 routing.bubble=on switch.overflow=drop", "counts credits");
    assert_refused("run torus:8 routing.bubble=on routing.algorithm=valiant", "dor or adaptive");
    assert_refused("run torus:8 routing.bubble=on model=infiniband", "routing.bubble");
    assert_refused("run torus:4x4 routing.bubble=on model=loongson", "routing.bubble");
    assert_refused("run fattree:k=4,n=2 routing.bubble=on", "torus");
    assert_refused("run torus:8 model=bluegene routing.algorithm=updn", "adaptive and dor");
}

static void without_the_rule_a_ring_deadlocks_and_is_named(void **state)
{
    static const char *const variants[] = { "routing.algorithm=dor", "routing.algorithm=adaptive",
                                            "switch.queueing=fifo", "bluegene.priority=high" };
    /* On one ring, the preference for through traffic alone keeps the buffers from filling. */
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autofree char *scenario =
            g_strconcat("torus:16 model=bluegene traffic.pattern=shift traffic.shift=7 "
                        "traffic.messages=200 traffic.load=1 bluegene.through_share=0 ",
                        variants[i], NULL);
        g_autofree char *off = g_strdup_printf("run %s routing.bubble=off", scenario);
        g_autoptr(json_t) stuck = run_with_status(1, off, 1);
        assert_int_equal(json_array_size(json_at(stuck, "deadlock.cycle")), 16);

        g_auto(Finished) finished = run_program("check %s routing.bubble=off --json", scenario);
        g_autoptr(json_t) check = json_loads(finished.out, 0, NULL);
        assert_int_equal(finished.status, 1);
        assert_int_equal(json_array_size(json_at(check, "cycle")), 16);
        assert_all_arrive(scenario);
    }
    g_autoptr(json_t) by_default =
        run_with_status(1,
                        "run torus:8x8 model=bluegene routing.algorithm=dor traffic.messages=500 "
                        "routing.bubble=off",
                        1);
    assert_int_equal(json_array_size(json_at(by_default, "deadlock.cycle")), 8);
}

static void any_torus_drains_under_the_rule(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 16; i += (int)cases_a_step(4)) {
        g_autoptr(GString) scenario = random_scenario(random, 1);
        g_string_append_printf(scenario, " routing.bubble=on packet.mtu=256B %s",
                               pick(random, "", "switch.lanes=3"));
        assert_all_arrive(scenario->str);
    }
}

static void bluegene_drains_whatever_has_failed(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 30; i += (int)cases_a_step(4)) {
        g_autoptr(GString) scenario = random_scenario(random, 2);
        g_string_append_printf(scenario, " model=bluegene faults.links=%d faults.switches=%d %s",
                               i % 7, i % 3,
                               pick(random, "",
                                    "classes.a.bluegene.priority=high "
                                    "classes.b.traffic.size=500B"));
        assert_all_arrive(scenario->str);
    }
}

static void faults_in_a_full_machine_lose_packets_but_stop_nothing(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 10; i += (int)cases_a_step(4)) {
        g_autoptr(GString) scenario = random_scenario(random, 3);
        g_string_prepend(scenario, "run ");
        g_string_append(scenario,
                        " model=bluegene faults.links=8,5@4us,5@12us faults.switches=1@8us "
                        "faults.reroute_delay=1us");
        g_autoptr(json_t) result = run_with_status(0, scenario->str, 1);
        assert_near(number_at(result, "packets.in_flight"), 0, 0);
    }
}

/* Here the old and the new detours would wait for each other. */
static void a_second_fault_strands_no_detour(void **state)
{
    g_autoptr(json_t) result = run_with_status(
        0,
        "run mesh:8x8 model=bluegene routing.algorithm=dor traffic.load=1 "
        "traffic.messages=60 run.seed=156 switch.buffer=512B classes.a.traffic.size=322B "
        "classes.b.traffic.size=240B faults.links=8,5@8us,5@25us faults.switches=1@15us "
        "faults.reroute_delay=1us",
        1);
    assert_near(number_at(result, "packets.in_flight"), 0, 0);
}

static void without_the_rule_no_deadlock_goes_unreported(void **state)
{
    for (int seed = 1; seed <= 8; seed += (int)cases_a_step(4)) {
        g_auto(Finished) finished =
            run_program("run torus:16 model=bluegene routing.bubble=off traffic.pattern=tornado "
                        "traffic.load=1 traffic.messages=200 switch.buffer=608B "
                        "classes.a.traffic.size=322B classes.b.traffic.size=40B run.seed=%d --json",
                        seed);
        g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
        assert_int_equal(finished.status, number_at(result, "packets.in_flight") > 0);
    }
}

/* Its two ends are three links apart, and the way round by the ring would take seven. */
static void one_failed_link_costs_two_hops(void **state)
{
    static const char *const variants[] = { "routing.algorithm=dor", "routing.algorithm=adaptive",
                                            "bluegene.priority=high" };
    static const char stream[] = "run torus:8x8 model=bluegene traffic.pattern=stream "
                                 "traffic.source=0 traffic.destination=1";
    g_autoptr(json_t) whole = run_json("%s", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autoptr(json_t) result =
            run_json("%s 'faults.links=switch0-0[1]' %s", stream, variants[i]);
        assert_near(number_at(result, "hops_mean"), number_at(whole, "hops_mean") + 2, 0);
    }
}

static void a_split_machine_says_so(void **state)
{
    g_auto(Finished) finished = run_program("check mesh:8 model=bluegene faults.switches=switch2");
    assert_int_equal(finished.status, 1);
    assert_contains(finished.err, "split the fabric");
}

static void threads_change_no_result(void **state)
{
    assert_threads_agree(0, "run torus:5x4 routing.bubble=on routing.algorithm=adaptive "
                            "switch.buffer=8KiB traffic.load=1 traffic.messages=30");
    assert_threads_agree(0, "run torus:4x3x4 model=bluegene faults.links=3,1@5us "
                            "faults.reroute_delay=1us traffic.load=1 traffic.messages=30");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_drains_on_one_lane),
        cmocka_unit_test(what_the_rule_cannot_serve_is_refused),
        cmocka_unit_test(without_the_rule_a_ring_deadlocks_and_is_named),
        cmocka_unit_test(any_torus_drains_under_the_rule),
        cmocka_unit_test(bluegene_drains_whatever_has_failed),
        cmocka_unit_test(faults_in_a_full_machine_lose_packets_but_stop_nothing),
        cmocka_unit_test(a_second_fault_strands_no_detour),
        cmocka_unit_test(without_the_rule_no_deadlock_goes_unreported),
        cmocka_unit_test(one_failed_link_costs_two_hops),
        cmocka_unit_test(a_split_machine_says_so),
        cmocka_unit_test(threads_change_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
