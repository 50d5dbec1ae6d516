/* Flows against hand arithmetic, and what must hold of any run of them. */
#include "support/program.h"

#include <math.h>

#define FLOWS " run.fidelity=flow"
#define IDEAL " link.delay=1ns switch.delay=0ns" FLOWS
/* 100 us at 100 Gb/s. */
#define UNIT " traffic.size=1250kB traffic.messages=1"
#define HOT_AND_VICTIM                                                                             \
    "mesh:2,hosts=10 traffic.pattern=incast classes.hot.traffic.source=1-2,12-14 "                 \
    "classes.hot.traffic.destination=10 classes.victim.traffic.source=0 "                          \
    "classes.victim.traffic.destination=11 "

static double run_number(const char *arguments, const char *path)
{
    g_autoptr(json_t) run = run_json("run %s", arguments);
    return number_at(run, path);
}

/* The link between the switches is one of four inputs of the hot port. So its two hot flows get an
 * eighth each, and the victim that takes turns with them no more. */
static void a_victim_gets_no_more_than_the_flows_in_its_lane(void **state)
{
    g_autoptr(json_t) run = run_json("run " HOT_AND_VICTIM "traffic.load=1" IDEAL);
    assert_within_share(number_at(run, "classes.0.throughput_gbps"), 100, 0.002);
    assert_within_share(number_at(run, "classes.1.throughput_gbps"), 12.5, 0.005);
}

/* The five hot flows then get a fifth each, and the victim what two of them leave. */
static void congestion_control_spares_the_victim(void **state)
{
    g_autoptr(json_t) run = run_json("run " HOT_AND_VICTIM "traffic.load=1 model=infiniband "
                                     "infiniband.congestion_control=true" FLOWS);
    double hot_gbps = number_at(run, "classes.0.throughput_gbps");
    assert_within_share(number_at(run, "classes.1.throughput_gbps"), 0.6 * hot_gbps, 0.02);
}

static void a_lane_of_its_own_spares_the_victim(void **state)
{
    g_autoptr(json_t) run = run_json("run " HOT_AND_VICTIM "traffic.load=1 model=infiniband "
                                     "classes.victim.infiniband.sl=1" FLOWS);
    double hot_gbps = number_at(run, "classes.0.throughput_gbps");
    assert_within_share(number_at(run, "classes.1.throughput_gbps"), 0.75 * hot_gbps, 0.02);
}

/* Along a row, each host that joins takes half: the flows end after 2, 3, 4 and 4 units. */
static void inputs_take_turns_and_not_flows(void **state)
{
    g_autoptr(json_t) run = run_json("run mesh:5 traffic.pattern=incast" UNIT IDEAL);
    assert_within_share(number_at(run, "completion_ns"), 400e3, 0.002);
    assert_within_share(number_at(run, "latency_ns.mean"), 325e3, 0.002);
}

static void a_slow_link_sets_the_pace_from_its_time_on(void **state)
{
    double end_ns =
        run_number("switch:2 traffic.pattern=stream faults.degraded=host1:25%@50us" UNIT IDEAL,
                   "completion_ns");
    assert_within_share(end_ns, 50e3 + 4 * 50e3, 0.001);
}

/* Four hosts of a leaf share two uplinks. Both are one link to the flows. */
static void a_bundle_carries_what_its_cables_do(void **state)
{
    g_autoptr(json_t) run = run_json(
        "run fattree:hosts=8,down=4x2,up=2 routing.algorithm=adaptive switch.buffer=1GiB "
        "traffic.pattern=shift traffic.shift=4 traffic.size=125MB traffic.messages=1" IDEAL);
    assert_within_share(number_at(run, "completion_ns"), 20e6, 0.01);
}

/* With one of its four uplinks at half rate, an even split would need two units. */
static void adaptive_routes_leave_a_slow_link_its_share(void **state)
{
    double end_ns =
        run_number("fattree:hosts=8,down=4x2,up=4 routing.algorithm=adaptive "
                   "switch.buffer=1GiB faults.degraded=leaf0[5]:50% traffic.pattern=shift "
                   "traffic.shift=4 traffic.size=125MB traffic.messages=1" IDEAL,
                   "completion_ns");
    assert_within_share(end_ns, 10e6 * 4 / 3.5, 0.03);
}

static void a_failure_loses_a_message_unless_it_is_resent(void **state)
{
    const char *scenario = "torus:4 traffic.pattern=stream traffic.destination=1 "
                           "faults.links=switch0[1]@50us faults.reroute_delay=20us" UNIT IDEAL;
    g_autoptr(json_t) lost = run_json("run %s", scenario);
    assert_near(number_at(lost, "messages.lost"), 1, 0);
    assert_near(number_at(lost, "messages.delivered"), 0, 0);
    g_autoptr(json_t) resent =
        run_json("run %s transport.window=64 transport.timeout=30us", scenario);
    assert_within_share(number_at(resent, "completion_ns"), 100e3 + 30e3, 0.005);
}

/* A ring's time is 2 (n - 1) / n of its size, whatever that is. */
static void time_follows_the_bytes_at_any_size(void **state)
{
    double end_ns = run_number("fattree:ports=32,hosts=4096 traffic.pattern=allreduce "
                               "collective.algorithm=ring traffic.size=125GB" IDEAL,
                               "completion_ns");
    assert_within_share(end_ns, 2 * 4095.0 / 4096 * 10e9, 1e-4);
}

/* Each of the four leaves has one uplink, and one link down. */
static void equally_full_links_share_the_blame(void **state)
{
    g_autoptr(json_t) run = run_json("run fattree:hosts=32,down=8x4,up=1 traffic.pattern=alltoall "
                                     "collective.algorithm=direct traffic.size=1MiB" IDEAL);
    assert_near(number_at(run, "jobs.0.bottlenecks.0.wait_share"), 1.0 / 8, 1e-3);
}

typedef struct {
    double bytes, most_use;
} LinkSums;

static LinkSums sum_links(const char *path)
{
    g_autofree char *text = file_contents(path, NULL);
    g_auto(GStrv) rows = g_strsplit(g_strchomp(text), "\n", -1);
    LinkSums sums = { 0 };
    for (char **row = rows + 1; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", -1);
        sums.bytes += g_str_has_prefix(cells[0], "host") ? g_ascii_strtod(cells[4], NULL) : 0;
        sums.most_use = fmax(sums.most_use, g_ascii_strtod(cells[5], NULL));
    }
    return sums;
}

static void all_bytes_arrive_and_no_link_is_overloaded(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    const char *links = scratch_path("links.csv");
    for (size_t i = 0; i < 120; i += cases_a_step(3)) {
        g_autofree char *scenario = g_strdup_printf(
            "%s routing.algorithm=%s traffic.pattern=%s traffic.size=%uB traffic.messages=%u "
            "faults.links=%u run.seed=%zu",
            PICK(random, "torus:4x3", "mesh:3x3,hosts=2", "fattree:k=3,n=3", "hypercube:4",
                 "dragonfly:p=2,a=3,h=1", "hyperx:3x3,hosts=2"),
            PICK(random, "auto", "adaptive", "valiant", "ugal", "minhop"),
            PICK(random, "uniform", "permutation", "hotspot", "incast", "alltoall", "allreduce",
                 "allgather", "broadcast", "scan"),
            8 * draw_between(random, 1, 1 << draw_between(random, 4, 20)),
            draw_between(random, 1, 3), draw_below(random, 2), i);
        g_autoptr(json_t) run = run_json("run %s --links %s" FLOWS, scenario, links);
        LinkSums sums = sum_links(links);
        double bytes = number_at(run, "messages.bytes");
        if (fabs(sums.bytes - bytes) > 1e-5 * bytes + 64 || sums.most_use > 1.0001)
            fail_msg("%s: hosts sent %g of %g bytes, and a link was used %g", scenario, sums.bytes,
                     bytes, sums.most_use);
    }
}

static void threads_change_nothing(void **state)
{
    const char *sweep = "sweep torus:4x4 traffic.pattern=permutation routing.algorithm=ugal --csv";
    g_auto(Finished) one = run_program("%s --threads 1" FLOWS, sweep);
    g_auto(Finished) three = run_program("%s --threads 3" FLOWS, sweep);
    assert_int_equal(one.status, 0);
    assert_string_equal(one.out, three.out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_victim_gets_no_more_than_the_flows_in_its_lane),
        cmocka_unit_test(congestion_control_spares_the_victim),
        cmocka_unit_test(a_lane_of_its_own_spares_the_victim),
        cmocka_unit_test(inputs_take_turns_and_not_flows),
        cmocka_unit_test(a_slow_link_sets_the_pace_from_its_time_on),
        cmocka_unit_test(a_bundle_carries_what_its_cables_do),
        cmocka_unit_test(adaptive_routes_leave_a_slow_link_its_share),
        cmocka_unit_test(a_failure_loses_a_message_unless_it_is_resent),
        cmocka_unit_test(time_follows_the_bytes_at_any_size),
        cmocka_unit_test(equally_full_links_share_the_blame),
        cmocka_unit_test(all_bytes_arrive_and_no_link_is_overloaded),
        cmocka_unit_test(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
