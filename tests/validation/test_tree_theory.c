/* Tapered and multi-rail fat trees, and destination-mod-k routing, against theory. */
#include "fabric/random_plan.h"
#include "routing/routes.h"
#include "support/program.h"

/* A leaf's 12 hosts send 84 of every 95 packets up 4 links. */
static void test_a_tapered_tree_saturates_at_its_bound(void **state)
{
    const char *algorithms[] = { "dmodk", "random", "adaptive" };
    double bound = 4 / (12 * 84. / 95);
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        g_autoptr(json_t) result =
            run_json("run fattree:ports=16,hosts=96,oversubscription=3:1 traffic.load=0.45 "
                     "routing.algorithm=%s run.warmup=200us run.duration=100us",
                     algorithms[i]);
        assert_true(json_is_true(json_at(result, "saturated")));
        assert_within_share(number_at(result, "accepted_load"), bound, 0.02);
    }
}

static double hops_among(const char *hosts)
{
    g_autoptr(json_t) result = run_json(
        "run fattree:ports=16,nodes=15,rails=4 'traffic.hosts=%s' run.duration=20us", hosts);
    return number_at(result, "hops_mean");
}

static void test_a_rail_stays_off_the_spines(void **state)
{
    assert_near(hops_among("node[0-7]-rail2"), 0, 0);
    assert_near(hops_among("node[8-14]-rail1"), 0, 0);
    assert_near(hops_among("node3"), 2, 0);
}

static void test_the_loongson_cluster_runs_on_any_tree(void **state)
{
    const char *specs[] = { "ports=8,nodes=3,rails=3,storage=1,oversubscription=3:1",
                            "hosts=9,down=3x3,top=2,uplinks=3" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(json_t) result =
            run_json("run fattree:%s model=loongson run.warmup=0s run.duration=5s", specs[i]);
        assert_true(number_at(result, "messages.delivered") > 0);
    }
}

static void test_shifts_on_full_rail_trees_never_share_a_link(void **state)
{
    const char *specs[] = { "fattree:ports=8,nodes=8,rails=4", "fattree:ports=8,nodes=16,rails=4",
                            "fattree:nodes=12,rails=3,down=6x6,up=3,cables=2" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) fabric = generate(specs[i]);
        g_autoptr(WeftRouting) routing = route(fabric, "dmodk");
        for (uint32_t shift = 1; shift < fabric->host_count; shift++) {
            g_autofree uint32_t *flows = g_new0(uint32_t, fabric->port_count);
            for (uint32_t host = 0; host < fabric->host_count; host++)
                follow(routing, host, (host + shift) % fabric->host_count, 1, flows);
            assert_true(busiest(fabric, flows) <= 1);
        }
    }
}

/* The closed form against every path walked. No uplink of a leaf serves two more hosts of the
 * whole tree than another, however the leaves are filled. */
static void test_dmodk_counts_its_paths_and_is_balanced(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200; i++) {
        WeftTreePlan plan = random_plan(random, false);
        g_autoptr(WeftFabric) fabric = weft_tree_plan_build(&plan, NULL);
        g_autoptr(WeftRouting) routing = route(fabric, "dmodk");
        g_autofree uint32_t *walked = g_new0(uint32_t, fabric->port_count);
        g_autofree double *counted = g_new0(double, fabric->port_count);
        uint32_t on_first_leaf = 0;
        for (uint32_t from = 0; from < fabric->host_count; from++) {
            on_first_leaf += weft_host_switch(fabric, from) == 0;
            for (uint32_t to = 0; to < fabric->host_count; to++)
                follow(routing, from, to, 1, walked);
        }
        routing->count_paths(routing, counted);
        for (uint32_t port = 0; port < fabric->port_count; port++)
            assert_near(counted[port], walked[port], 0);
        const WeftTreeLevel *leaves = fabric->tree.levels;
        for (uint32_t u = 0; u < leaves->uplinks; u++)
            assert_near(counted[leaves->down_ports + u] / on_first_leaf,
                        (double)(fabric->host_count - on_first_leaf) / leaves->uplinks, 0.999);
    }
}

static uint32_t most_flows_on_path(const WeftRouting *routing, uint32_t source,
                                   uint32_t destination, const uint32_t *flows)
{
    const WeftFabric *fabric = routing->fabric;
    WeftRouteQuery query = arrival(fabric, weft_host_port(fabric, source), 0, destination);
    uint32_t most = 1;
    while (query.at != query.destination_switch) {
        WeftHop hops[WEFT_MAX_CANDIDATES];
        routing->candidates(routing, &query, hops);
        uint32_t port = fabric->first_port[query.at] + hops[0].port;
        most = MAX(most, flows[port]);
        query = arrival(fabric, port, 0, destination);
    }
    return most;
}

/* The mean share of a link that a flow gets, when hosts in random order send to partners: the first
 * half to the second, or all of them to any. */
static double mean_share(const WeftRouting *routing, bool is_one_way, GRand *random)
{
    uint32_t hosts = routing->fabric->host_count, senders = is_one_way ? hosts / 2 : hosts;
    g_autofree uint32_t *order = g_new0(uint32_t, hosts);
    g_autofree uint32_t *flows = g_new0(uint32_t, routing->fabric->port_count);
    for (uint32_t host = 0; host < hosts; host++) {
        uint32_t place = draw_between(random, 0, host);
        order[host] = order[place];
        order[place] = host;
    }
    for (uint32_t i = 0; i < senders; i++)
        follow(routing, is_one_way ? order[senders + i] : i, order[i], 1, flows);
    double sum = 0;
    for (uint32_t i = 0; i < senders; i++)
        sum +=
            1. / most_flows_on_path(routing, is_one_way ? order[senders + i] : i, order[i], flows);
    return sum / senders;
}

/* Hoefler, Schneider and Lumsdaine's effective bisection (2008). The figures are from a separate
 * Monte Carlo count of flows, rounded to two places. */
static void test_random_pairs_share_links(void **state)
{
    const struct {
        const char *spec;
        double one_way, permutation;
    } rows[] = {
        { "fattree:ports=24,hosts=288", 0.82, 0.68 },
        { "fattree:ports=36,hosts=648", 0.81, 0.66 },
        { "fattree:ports=64,hosts=2048", 0.80, 0.65 },
    };
    const int trials = 200;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WeftFabric) fabric = generate(rows[i].spec);
        g_autoptr(WeftRouting) routing = route(fabric, "dmodk");
        double one_way = 0, permutation = 0;
        for (int trial = 0; trial < trials; trial++) {
            one_way += mean_share(routing, true, random) / trials;
            permutation += mean_share(routing, false, random) / trials;
        }
        print_message("%s: %.3f one way, %.3f permutation\n", rows[i].spec, one_way, permutation);
        assert_near(one_way, rows[i].one_way, 0.01);
        assert_near(permutation, rows[i].permutation, 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_tapered_tree_saturates_at_its_bound),
        cmocka_unit_test(test_a_rail_stays_off_the_spines),
        cmocka_unit_test(test_the_loongson_cluster_runs_on_any_tree),
        cmocka_unit_test(test_shifts_on_full_rail_trees_never_share_a_link),
        cmocka_unit_test(test_dmodk_counts_its_paths_and_is_balanced),
        cmocka_unit_test(test_random_pairs_share_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
