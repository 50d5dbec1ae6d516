/* ecmp and spray under each model: in packets, flows, the bound and the check. */
#include "support/reference.h"
#include "support/runs.h"

#include <math.h>

/* Each leaf's 8 hosts send to the other's, over 8 uplinks. */
#define TREE "fattree:hosts=16,down=8x2,up=8"
#define ACROSS                                                                                     \
    "run " TREE " traffic.pattern=shift traffic.shift=8 traffic.messages=1 traffic.size=256KiB"
#define FLOWS " run.fidelity=flow"

enum {
    UPLINKS = 16,
    FLOW_BYTES = 256 << 10,
};

/* How many of a flow's `parts` took each uplink, in the run that last wrote the links. */
static void count_parts(uint32_t parts, uint32_t counts[static UPLINKS])
{
    g_autoptr(GPtrArray) rows = csv_rows(scratch_path("links.csv"));
    size_t found = 0;
    for (guint i = 0; i < rows->len; i++)
        if (g_str_has_prefix(cell_text(rows->pdata[i], "from"), "leaf") &&
            !g_str_has_prefix(cell_text(rows->pdata[i], "to"), "host")) {
            assert_true(found < UPLINKS);
            counts[found++] =
                (uint32_t)lround(cell_number(rows->pdata[i], "bytes") * parts / FLOW_BYTES / 1.01);
        }
    assert_int_equal(found, UPLINKS);
}

static json_t *run_across(const char *settings, const char *more)
{
    return run_json(ACROSS " %s%s --links %s", settings, more, scratch_path("links.csv"));
}

static void packets_flows_and_the_bound_meet_the_same_collisions(void **state)
{
    static const struct {
        const char *settings;
        uint32_t parts;
    } cases[] = {
        { "routing.algorithm=ecmp", 1 },
        { "routing.algorithm=ecmp transport.window=64 run.seed=2", 1 },
        { "routing.algorithm=ecmp model=infiniband", 1 },
        { "routing.algorithm=ecmp model=infiniband infiniband.service=ud traffic.size=4KiB "
          "traffic.messages=64",
          1 },
        { "model=roce run.seed=3", 1 },
        { "model=roce roce.queue_pairs=4", 4 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t of_packets[UPLINKS] = { 0 }, of_flows[UPLINKS] = { 0 }, most = 0;
        g_autoptr(json_t) packets = run_across(cases[i].settings, "");
        count_parts(cases[i].parts, of_packets);
        json_decref(run_across(cases[i].settings, FLOWS));
        count_parts(cases[i].parts, of_flows);
        assert_memory_equal(of_packets, of_flows, sizeof of_flows);
        for (size_t link = 0; link < UPLINKS; link++)
            most = MAX(most, of_packets[link]);
        assert_true(most > cases[i].parts);
        assert_string_equal(text_at(packets, "routing.algorithm"), "ecmp");
        assert_within_share(number_at(packets, "bound.load"), (double)cases[i].parts / most, 0.03);
    }
}

static void spraying_and_adapting_use_every_uplink(void **state)
{
    static const char *const cases[] = {
        "routing.algorithm=spray",
        "routing.algorithm=spray model=infiniband",
        "model=uec",
        "model=roce routing.algorithm=spray",
        "model=roce routing.algorithm=adaptive",
        "model=uec routing.algorithm=adaptive",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t eighths[UPLINKS] = { 0 };
        g_autoptr(json_t) run = run_across(cases[i], "");
        count_parts(8, eighths);
        for (size_t link = 0; link < UPLINKS; link++)
            assert_in_range(eighths[link], 5, 11);
        assert_true(number_at(run, "bound.load") > 0.95);
    }
}

/* There is no credit, so only its queue tells that an uplink is slow. */
static void an_ethernet_switch_adapts_to_its_queues(void **state)
{
    uint32_t eighths[UPLINKS] = { 0 };
    json_decref(
        run_across("model=roce routing.algorithm=adaptive", " 'faults.degraded=leaf0[9]:10%'"));
    count_parts(8, eighths);
    assert_in_range(eighths[0], 1, 2);
}

#define PERMUTATION                                                                                \
    "run fattree:ports=8,hosts=32 traffic.pattern=permutation traffic.size=2MiB "                  \
    "traffic.messages=1 "

static void adapting_is_about_as_good_as_spraying(void **state)
{
    static const char *const controls[] = { "none", "dcqcn" };
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i += cases_a_step(2)) {
        const char *run = PERMUTATION "model=roce routing.algorithm=";
        g_autoptr(json_t) sprayed = run_json("%sspray roce.congestion=%s", run, controls[i]);
        g_autoptr(json_t) adapted = run_json("%sadaptive roce.congestion=%s", run, controls[i]);
        assert_true(number_at(adapted, "completion_ns") <
                    1.05 * number_at(sprayed, "completion_ns"));
    }
}

static void go_back_n_discards_what_spraying_reorders(void **state)
{
    g_autoptr(json_t) usual = run_json(PERMUTATION "model=roce routing.algorithm=spray");
    g_autoptr(json_t) going_back =
        run_json(PERMUTATION "model=roce routing.algorithm=spray roce.recovery=go-back-n");
    assert_near(number_at(usual, "packets.retransmitted"), 0, 0);
    assert_delivered(going_back, 32, 32 * (2 << 20));
    assert_true(number_at(going_back, "packets.retransmitted") > 100);
    assert_true(number_at(going_back, "completion_ns") > 1.5 * number_at(usual, "completion_ns"));
    assert_refused(PERMUTATION "model=roce routing.algorithm=spray roce.recovery=go-back-n" FLOWS,
                   "go-back-n discards");
}

static void the_check_hashes_its_flows_too(void **state)
{
    const char *pair = "check fattree:hosts=32,down=16x2,up=16";
    g_autoptr(json_t) hashed = run_json("%s model=roce", pair);
    g_autoptr(json_t) spread = run_json("%s model=roce roce.queue_pairs=8", pair);
    g_autoptr(json_t) sprayed = run_json("%s model=uec", pair);
    assert_near(number_at(sprayed, "max_paths_per_link"), 16, 0);
    assert_near(number_at(hashed, "mean_paths_per_link"), 16, 0);
    assert_true(number_at(hashed, "max_paths_per_link") > number_at(spread, "max_paths_per_link"));
    assert_true(number_at(spread, "max_paths_per_link") > 16);
    assert_true(number_at(hashed, "effective_bisection.mean") <
                number_at(spread, "effective_bisection.mean") - 0.05);
}

static void the_path_that_is_shown_is_the_one_taken(void **state)
{
    for (int seed = 1; seed <= 3; seed++) {
        g_autoptr(json_t) shown =
            run_json("route " TREE " model=roce run.seed=%d --path 0 8", seed);
        json_decref(
            run_json("run " TREE " model=roce run.seed=%d traffic.pattern=stream traffic.source=0 "
                     "traffic.destination=8 traffic.messages=1 traffic.size=64KiB --links %s",
                     seed, scratch_path("links.csv")));
        g_autoptr(GPtrArray) rows = csv_rows(scratch_path("links.csv"));
        g_autofree char *taken = NULL;
        for (guint i = 0; i < rows->len && !taken; i++)
            if (g_str_equal(cell_text(rows->pdata[i], "from"), "leaf0") &&
                cell_number(rows->pdata[i], "bytes") > 65536)
                taken = g_strdup_printf("leaf0[%s]", cell_text(rows->pdata[i], "from_port"));
        assert_string_equal(text_at(shown, "path.1.from"), taken);
    }
}

static void flows_have_victims_under_pfc_alone(void **state)
{
    const char *scenario =
        "run mesh:2,hosts=10 traffic.pattern=incast traffic.size=64MiB traffic.messages=1 "
        "classes.hot.traffic.source=1-2,12-17 classes.hot.traffic.destination=10 "
        "classes.victim.traffic.source=0 classes.victim.traffic.destination=11" FLOWS;
    static const struct {
        const char *model;
        double slowdown; /* of the victim */
    } cases[] = {
        /* The victim keeps step with two hot flows on one of seven inputs. Those three are half
         * done when the other six end, and then share their link. */
        { "roce roce.congestion=none", 7 + 3 * 0.5 },
        /* The eight hot flows get equal rates, and the victim what two of them leave. */
        { "roce", 1 / 0.75 },
        { "uec", 1 / 0.75 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) run = run_json("%s model=%s", scenario, cases[i].model);
        double alone_ns = (64 << 20) * 8 / 100.0 * 1.02,
               took_ns = number_at(run, "classes.1.completion_ns");
        assert_within_share(took_ns, cases[i].slowdown * alone_ns, 0.03);
    }
    assert_refused("run switch:4 model=roce roce.pfc=false roce.congestion=none" FLOWS,
                   "keep either PFC or congestion control");
}

/* Flows that do not steer all keep to the slow uplink's pace. */
static void flows_steer_round_a_slow_link_as_uec_does(void **state)
{
    const char *run = ACROSS " model=uec traffic.size=4MiB 'faults.degraded=leaf0[9]:25%'";
    double even_ns = (4 << 20) * 8 / 100.0 * 1.03;
    g_autoptr(json_t) packets = run_json("%s", run);
    g_autoptr(json_t) mixed = run_json("%s" FLOWS, run);
    g_autoptr(json_t) oblivious = run_json("%s uec.spraying=oblivious" FLOWS, run);
    assert_within_share(number_at(mixed, "completion_ns"), number_at(packets, "completion_ns"),
                        0.1);
    assert_within_share(number_at(oblivious, "completion_ns"), even_ns * 4, 0.1);
}

/* The ring still sends when the new routes come, 100 us later, so a NAK spares it the timeout. */
static void a_failed_link_costs_a_ring_no_timeout(void **state)
{
    const char *run = "run fattree:ports=8,hosts=32 model=roce traffic.pattern=allreduce "
                      "traffic.size=4MiB faults.links=2@100us";
    g_autoptr(json_t) packets = run_json("%s", run);
    g_autoptr(json_t) flows = run_json("%s" FLOWS, run);
    assert_true(number_at(packets, "packets.dropped") > 0);
    assert_within_share(number_at(flows, "completion_ns"), number_at(packets, "completion_ns"),
                        0.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_flows_and_the_bound_meet_the_same_collisions),
        cmocka_unit_test(spraying_and_adapting_use_every_uplink),
        cmocka_unit_test(an_ethernet_switch_adapts_to_its_queues),
        cmocka_unit_test(adapting_is_about_as_good_as_spraying),
        cmocka_unit_test(go_back_n_discards_what_spraying_reorders),
        cmocka_unit_test(the_check_hashes_its_flows_too),
        cmocka_unit_test(the_path_that_is_shown_is_the_one_taken),
        cmocka_unit_test(flows_have_victims_under_pfc_alone),
        cmocka_unit_test(flows_steer_round_a_slow_link_as_uec_does),
        cmocka_unit_test(a_failed_link_costs_a_ring_no_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
