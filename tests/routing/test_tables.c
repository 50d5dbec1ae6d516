/* Forwarding tables, against OpenSM's on the same fabrics and on real clusters. */
#include "fabric/names.h"
#include "fabric/open.h"
#include "fabric/remnant.h"
#include "routes.h"
#include "routing/analysis/check.h"
#include "routing/analysis/leaf_sharing.h"
#include "routing/tables/balance.h"
#include "routing/tables/ranks.h"
#include "support/program.h"
#include "support/reference.h"

#include <math.h>

typedef struct {
    uint32_t busiest_paths, idle_links;
    double stretch; /* links crossed, over the fewest possible */
} Spread;

static Spread measure(const WeftRouting *routing)
{
    const WeftFabric *fabric = routing->fabric;
    g_autofree uint32_t *paths = g_new0(uint32_t, fabric->port_count);
    g_autofree uint32_t *hosts = g_new0(uint32_t, fabric->switch_count);
    g_autofree uint32_t *some_host = g_new0(uint32_t, fabric->switch_count);
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        hosts[weft_host_switch(fabric, host)]++;
        some_host[weft_host_switch(fabric, host)] = host;
    }
    uint64_t crossed = 0, fewest = 0;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        weft_switch_distances(fabric, &at, 1, distance, order);
        for (uint32_t host = 0; host < fabric->host_count && hosts[at] > 0; host++) {
            crossed += (uint64_t)hosts[at] * follow(routing, some_host[at], host, hosts[at], paths);
            fewest += (uint64_t)hosts[at] * distance[weft_host_switch(fabric, host)];
        }
    }
    Spread spread = { busiest(fabric, paths), 0, (double)crossed / (double)fewest };
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++)
        spread.idle_links += weft_is_switch(fabric, weft_neighbour(fabric, port)) && !paths[port];
    return spread;
}

static Spread measure_dump(const char *dump, const char *algorithm, const char *roots)
{
    const char *path = shared_path_or_skip(dump);
    g_autoptr(WeftText) text = weft_text_read(path, NULL);
    g_autoptr(WeftFabric) fabric = weft_fabric_read(text, NULL);
    g_autoptr(WeftRouting) routing =
        try_route(fabric, algorithm, roots ? shared_path_or_skip(roots) : NULL, NULL);
    assert_non_null(routing);
    return measure(routing);
}

#define OPENSM(name) "data/fabrics/opensm/" name
#define DUMP(name) OPENSM(name "/ibnetdiscover.txt")

static double busiest_under_opensm(const char *name)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip(OPENSM("expected.csv"));
    double paths = 0;
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(cell_text(rows->pdata[i], "case"), name))
            paths = cell_number(rows->pdata[i], "max_paths_per_link");
    return paths;
}

#define CASE(name) name, DUMP(name)

static void test_no_link_is_busier_than_under_opensm(void **state)
{
    const struct {
        const char *name, *dump, *algorithm, *roots;
    } cases[] = {
        { CASE("ft36-minhop"), "minhop", NULL },
        { CASE("ft36-updn"), "updn", NULL },
        { CASE("ft36-updn"), "updn", OPENSM("ft36-updn/roots.txt") },
        { CASE("ring5-minhop"), "minhop", NULL },
        { CASE("ring5-updn"), "updn", NULL },
        { CASE("ring5-updn"), "updn", OPENSM("ring5-updn/roots.txt") },
        { CASE("torus4x4-minhop"), "minhop", NULL },
        { CASE("torus4x4-updn"), "updn", NULL },
        { CASE("torus4x4-updn"), "updn", OPENSM("torus4x4-updn/roots.txt") },
        { CASE("ft648-ftree") ".gz", "updn", NULL },
        { CASE("ft648-ftree") ".gz", "ftree", NULL },
        { CASE("ft36-ftree"), "ftree", NULL },
        { CASE("ft36-cut-ftree"), "minhop", NULL },
        { CASE("ft36-cut-ftree-roots"), "ftree", OPENSM("ft36-cut-ftree-roots/roots.txt") },
        { CASE("ring5-updn-noroot"), "minhop", NULL },
        { CASE("ring5-dfsssp"), "dfsssp", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_in_range(
            measure_dump(cases[i].dump, cases[i].algorithm, cases[i].roots).busiest_paths, 1,
            (uint32_t)busiest_under_opensm(cases[i].name));
}

/* OpenSM reaches 60 here; an even spread is 36. */
static void test_the_paths_of_a_missing_cable_are_spread(void **state)
{
    const char *engines[] = { "minhop", "updn", "ftree", "dfsssp" };
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        assert_in_range(measure_dump(DUMP("ft36-cut-ftree"), engines[i], NULL).busiest_paths, 36,
                        42);
}

static void test_real_clusters_lose_nothing_to_deadlock_freedom(void **state)
{
    const char *clusters[] = { "selene-compute", "hdr-director-putty", "ndr-dgx",
                               "psmn-x5",        "lab-loopback",       "manpage-lmc" };
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i += cases_a_step(2)) {
        char dump[80];
        g_snprintf(dump, sizeof dump, "data/fabrics/real/%s.ibnetdiscover", clusters[i]);
        Spread safe = measure_dump(dump, "auto", NULL);
        assert_near(safe.stretch, 1, 1e-3);
        assert_true(safe.busiest_paths <= 1.05 * measure_dump(dump, "minhop", NULL).busiest_paths);
    }
}

/* Each link out of a leaf must carry its share of the leaf's paths, and none need carry more. */
static void test_a_full_tree_is_spread_perfectly(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("fattree:k=6,n=3");
    g_autoptr(WeftRouting) routing = route(fabric, "updn");
    Spread spread = measure(routing);
    assert_int_equal(spread.busiest_paths, 216 - 6);
    assert_int_equal(spread.idle_links, 0);
}

static uint64_t rank_named(const WeftFabric *fabric, const uint64_t *ranks, const char *name)
{
    uint32_t at;
    assert_true(weft_find_switch(fabric, name, &at, NULL));
    return ranks[at];
}

/* Hung from leaf1, core y would lie below both of its spines. */
static void test_a_core_that_lacks_a_cable_is_not_left_idle(void **state)
{
    const char *path = scratch_file("lacking.edges", "hosts=0\nhosts=2 leaf[1-3]\n"
                                                     "leaf1 s1\nleaf2 s2\nleaf3 s3\n"
                                                     "s1 x\ns2 x\ns3 x\ns2 y\ns3 y\n");
    g_autoptr(WeftText) text = weft_text_read(path, NULL);
    g_autoptr(WeftFabric) fabric = weft_fabric_read(text, NULL);
    g_autofree uint64_t *ranks = weft_ranks_idling_fewest(fabric);
    assert_true(rank_named(fabric, ranks, "y") <
                MAX(rank_named(fabric, ranks, "s2"), rank_named(fabric, ranks, "s3")));
}

static WeftRouting *route_from(const WeftFabric *fabric, const char *roots_text, GError **error)
{
    return try_route(fabric, "updn", scratch_file("roots.txt", roots_text), error);
}

static void test_roots_as_users_save_them(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("torus:5");
    g_autofree char *name = weft_device_name(fabric, 2);
    g_autofree char *text = g_strdup_printf("\xef\xbb\xbf# top\r\n\r\n\t%s \r\n%s", name, name);
    g_autoptr(WeftRouting) routing = route_from(fabric, text, NULL);
    assert_non_null(routing);
    /* From root 2, switch 4 ranks lowest, so no path may pass through it. */
    g_autofree uint32_t *paths = g_new0(uint32_t, fabric->port_count);
    assert_int_equal(follow(routing, 3, 0, 1, paths), 3);
}

static void test_bad_roots(void **state)
{
    const char *cases[][2] = {
        { "# none\n", "roots.txt names no switch" },
        { "\nnowhere\n", "roots.txt:2: " },
    };
    g_autoptr(WeftFabric) fabric = generate("torus:5");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(route_from(fabric, cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void test_ftree_keeps_shifts_apart_however_a_full_tree_is_plugged(void **state)
{
    const char *trees[] = { "fattree:k=3,n=4",           "fattree:k=4,n=3",
                            "fattree:ports=8,hosts=128", "fattree:ports=8,hosts=64",
                            "fattree:ports=8,hosts=16",  "fattree:ports=12,hosts=24" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        g_autoptr(WeftFabric) plan = generate(trees[i]);
        g_autoptr(WeftFabric) fabric = scramble(plan, random);
        g_autoptr(WeftRouting) routing = route(fabric, "ftree");
        for (uint32_t shift = 1; shift < fabric->host_count; shift++) {
            g_autofree uint32_t *paths = g_new0(uint32_t, fabric->port_count);
            for (uint32_t host = 0; host < fabric->host_count; host++)
                follow(routing, host, (host + shift) % fabric->host_count, 1, paths);
            if (busiest(fabric, paths) > 1)
                fail_msg("%s: a shift of %u shares a link", trees[i], shift);
        }
    }
}

static void test_ftree_finds_the_tree_in_real_clusters(void **state)
{
    const char *dumps[] = { "data/fabrics/real/ndr-dgx.ibnetdiscover",
                            "data/fabrics/real/psmn-x5.ibnetdiscover",
                            "data/fabrics/real/avakas.ports", "data/fabrics/real/plafrim2.ports" };
    for (size_t i = 0; i < G_N_ELEMENTS(dumps); i++) {
        Spread spread = measure_dump(dumps[i], "ftree", NULL);
        assert_near(spread.stretch, 1, 1e-3);
        assert_true(spread.busiest_paths <=
                    1.05 * measure_dump(dumps[i], "minhop", NULL).busiest_paths);
    }
}

static WeftFabric *without_cables(const WeftFabric *whole, GRand *random, uint32_t cuts)
{
    g_autofree bool *is_dead = g_new0(bool, whole->port_count);
    while (cuts-- > 0)
        is_dead[draw_below(random, whole->first_port[whole->switch_count])] = true;
    return weft_remnant_new(whole, is_dead);
}

/* Part-filled, tapered, with parallel cables or spare ones, and short of a few cables or hosts. */
static void test_a_leafs_hosts_are_reached_over_different_links(void **state)
{
    const char *trees[] = { "fattree:k=6,n=3", "fattree:ports=16,hosts=300",
                            "fattree:ports=24,hosts=89",
                            "fattree:ports=16,hosts=200,oversubscription=3:1",
                            "fattree:hosts=230,down=7x6x6,up=4x6,cables=2x1,ports=18" };
    const char *engines[] = { "updn", "minhop", "ftree", "dfsssp" };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(trees); i++) {
        g_autoptr(WeftFabric) plan = generate(trees[i / 2]);
        g_autoptr(WeftFabric) whole = scramble(plan, random);
        g_autoptr(WeftRemnant) fabric = without_cables(whole, random, i % 2 * 4);
        for (size_t j = 0; j < G_N_ELEMENTS(engines); j++) {
            g_autoptr(WeftRouting) routing = route(fabric, engines[j]);
            WeftLeafSharing sharing = weft_measure_leaf_sharing(routing);
            assert_true(sharing.leaf_pairs > 0);
            if (sharing.mean > 1.05 * sharing.mean_if_even)
                fail_msg("%s on %s: %g hosts share a link, not %g", engines[j], trees[i / 2],
                         sharing.mean, sharing.mean_if_even);
        }
    }
}

/* Of four leaves with four hosts and four spines, the first two reach all the hosts of a leaf
 * through one spine. */
static size_t by_leaf(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    uint32_t leaf = query->destination_switch;
    uint32_t spine = query->at < 2 ? (query->at + leaf) % 4 : query->destination % 4;
    hops[0] = (WeftHop){ .port = (uint16_t)(query->at < 4 ? 4 + spine : leaf) };
    return 1;
}

static void test_sharing_is_counted_for_each_pair_of_leaves(void **state)
{
    g_autoptr(WeftFabric) tree = generate("fattree:k=4,n=2");
    WeftRouting routing = { .fabric = tree, .candidates = by_leaf, .lane_count = 1 };
    WeftLeafSharing sharing = weft_measure_leaf_sharing(&routing);
    assert_int_equal(sharing.leaf_pairs, 12);
    assert_int_equal(sharing.most, 4);
    assert_int_equal(sharing.most_if_even, 1);
    assert_near(sharing.mean, (6 * 4 + 6 * 1) / 12.0, 1e-9);
    assert_near(sharing.mean_if_even, 1, 1e-9);
    assert_in_range(sharing.worst_from, 0, 1);
}

static void test_check_tells_the_sharing_of_fixed_routes_on_trees(void **state)
{
    /* Half of the pairs have the leaf with three uplinks for its four hosts. */
    g_autoptr(json_t) cut =
        run_json("check fattree:k=4,n=2 'faults.links=leaf0[5]' routing.algorithm=updn");
    assert_near(number_at(cut, "leaf_sharing.mean"), 1.5, 0);
    assert_near(number_at(cut, "leaf_sharing.mean_if_even"), 1.5, 0);
    assert_near(number_at(cut, "leaf_sharing.max"), 2, 0);
    assert_near(number_at(cut, "leaf_sharing.max_if_even"), 2, 0);
    g_auto(Finished) text = run_program("check fattree:ports=8,hosts=24,oversubscription=3:1");
    assert_contains(text.out, "a leaf's hosts on one link, most");
    const char *others[] = { "torus:4x4,hosts=2", "switch:4",
                             "fattree:k=4,n=2 routing.algorithm=ar_updn",
                             "fattree:k=4,n=2 routing.algorithm=random" };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(json_t) check = run_json("check %s", others[i]);
        assert_true(json_is_null(json_at(check, "leaf_sharing")));
    }
}

static void test_real_clusters_keep_a_leafs_hosts_apart(void **state)
{
    const char *clusters[] = { "selene-compute", "hdr-director-putty", "ndr-dgx" };
    const char *engines[] = { "ftree", "updn", "minhop" };
    const char *folder = shared_path_or_skip("data/fabrics/real");
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i += cases_a_step(3)) {
        /* The second has ports without a LID, and so the status 1. */
        g_auto(Finished) finished =
            run_program("check %s/%s.ibnetdiscover routing.algorithm=%s --json", folder,
                        clusters[i], engines[i]);
        g_autoptr(json_t) check = json_loads(finished.out, 0, NULL);
        assert_within_share(number_at(check, "leaf_sharing.mean"),
                            number_at(check, "leaf_sharing.mean_if_even"), 0.05);
    }
}

static void assert_sound(const WeftRouting *routing)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t plane_count;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    uint64_t apart = 0;
    for (uint32_t one = 0; one < fabric->host_count; one++)
        for (uint32_t other = 0; other < fabric->host_count; other++)
            apart +=
                planes[weft_host_switch(fabric, one)] != planes[weft_host_switch(fabric, other)];
    g_auto(WeftRouteCheck) check = weft_check_routes(routing, NULL);
    assert_true(check.is_complete);
    assert_null(check.cycle);
    assert_int_equal(check.unreachable_pairs, apart);
}

static void assert_shortest(const WeftRouting *routing)
{
    const WeftFabric *fabric = routing->fabric;
    g_autofree uint32_t *paths = g_new0(uint32_t, fabric->port_count);
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    for (uint32_t source = 0; source < fabric->host_count; source++) {
        uint32_t first = weft_host_switch(fabric, source);
        weft_switch_distances(fabric, &first, 1, distance, order);
        for (uint32_t host = 0; host < fabric->host_count; host++)
            if (distance[weft_host_switch(fabric, host)] != WEFT_NONE)
                assert_int_equal(follow(routing, source, host, 1, paths),
                                 distance[weft_host_switch(fabric, host)]);
    }
}

/* Returns whether ftree took it for a tree. */
static bool assert_engines_sound(const WeftFabric *fabric)
{
    g_autoptr(WeftRouting) adaptive = route(fabric, "ar_updn");
    assert_int_equal(adaptive->lane_count, 1);
    assert_sound(adaptive);
    g_autoptr(WeftRouting) layered = route(fabric, "dfsssp");
    assert_sound(layered);
    assert_shortest(layered);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftRouting) tree = try_route(fabric, "ftree", NULL, &error);
    if (tree)
        assert_sound(tree);
    else
        assert_contains(error->message, "ftree needs a fat tree, but ");
    return tree != NULL;
}

static void test_engines_on_random_graphs(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < 300; i += cases_a_step(4)) {
        g_autoptr(WeftFabric) fabric = random_graph(random);
        assert_engines_sound(fabric);
    }
}

/* Whether the cables that are left join every two leaves of a plane by the generator's own levels,
 * in which a higher switch has a higher number. */
static bool leaves_share_tops(const WeftFabric *fabric)
{
    g_autofree uint64_t *ranks = g_new0(uint64_t, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        ranks[at] = fabric->switch_count - at;
    g_autofree WeftTable *table = weft_table_new(&(WeftRouting){ .fabric = fabric }, NULL);
    return isfinite(weft_balance_table(table, fabric, ranks, NULL));
}

static void test_engines_on_damaged_trees(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < 200; i += cases_a_step(4)) {
        g_autoptr(WeftFabric) whole = random_tree(random);
        assert_true(assert_engines_sound(whole));
        g_autofree bool *is_dead = g_new0(bool, whole->port_count);
        for (uint32_t cuts = draw_between(random, 1, 8); cuts > 0; cuts--)
            is_dead[draw_between(random, 0, whole->port_count - 1)] = true;
        g_autoptr(WeftRemnant) remnant = weft_remnant_new(whole, is_dead);
        if (!assert_engines_sound(remnant))
            assert_false(leaves_share_tops(remnant));
    }
}

static void test_engines_say_why_they_do_not_fit(void **state)
{
    assert_refused("check torus:4x4 routing.algorithm=ftree", "joins two leaves");
    assert_refused("check dragonfly+:spines=2,leaves=2,p=2,h=1 routing.algorithm=ftree",
                   "joins two switches of one level");
    assert_refused("check torus:5 routing.algorithm=dfsssp switch.lanes=1", "needs 2 lanes");
    assert_refused("check torus:20x20,hosts=2 routing.algorithm=dfsssp", "a link has at most 16");
}

static void test_dfsssp_fits_a_torus_in_eight_lanes(void **state)
{
    const char *specs[] = { "torus:10x10", "torus:6x6x6" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i += cases_a_step(2)) {
        g_autoptr(WeftFabric) fabric = generate(specs[i]);
        g_autoptr(WeftRouting) routing = route(fabric, "dfsssp");
        assert_in_range(routing->lane_count, 2, 8);
        assert_sound(routing);
    }
}

static void test_a_walk_for_each_switch_finds_what_one_for_each_host_does(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 40; i++) {
        g_autoptr(WeftFabric) fabric = i % 2 ? random_tree(random) : random_graph(random);
        g_autoptr(WeftRouting) routing = route(fabric, "ar_updn");
        routing->selection = WEFT_SELECT_RANDOM; /* only the walk for each switch weighs ways */
        g_auto(WeftRouteCheck) quick = weft_check_routes(routing, NULL);
        routing->is_by_destination_switch = false;
        g_auto(WeftRouteCheck) slow = weft_check_routes(routing, NULL);
        for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++)
            assert_near(quick.paths[port], slow.paths[port], 1e-6);
        assert_int_equal(quick.pairs_by_length->len, slow.pairs_by_length->len);
        for (guint links = 0; links < slow.pairs_by_length->len; links++)
            assert_int_equal(g_array_index(quick.pairs_by_length, uint64_t, links),
                             g_array_index(slow.pairs_by_length, uint64_t, links));
    }
}

/* The same paths on one lane deadlock at this load. */
static void test_service_levels_keep_a_ring_moving(void **state)
{
    const char *traffic = "torus:8 traffic.pattern=shift traffic.shift=3 traffic.load=1 "
                          "traffic.size=4KiB traffic.messages=200";
    g_auto(Finished) stuck = run_program("run %s routing.algorithm=minhop", traffic);
    assert_int_not_equal(stuck.status, 0);
    const char *models[] = { "generic", "infiniband" }, *engines[] = { "dfsssp", "ar_updn" };
    for (size_t i = 0; i < 4; i++) {
        g_autoptr(json_t) result = run_json("run %s model=%s routing.algorithm=%s", traffic,
                                            models[i / 2], engines[i % 2]);
        assert_near(number_at(result, "messages.delivered"), 1600, 0);
        assert_near(number_at(result, "packets.dropped"), 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_link_is_busier_than_under_opensm),
        cmocka_unit_test(test_the_paths_of_a_missing_cable_are_spread),
        cmocka_unit_test(test_real_clusters_lose_nothing_to_deadlock_freedom),
        cmocka_unit_test(test_a_full_tree_is_spread_perfectly),
        cmocka_unit_test(test_a_core_that_lacks_a_cable_is_not_left_idle),
        cmocka_unit_test(test_dfsssp_fits_a_torus_in_eight_lanes),
        cmocka_unit_test(test_a_walk_for_each_switch_finds_what_one_for_each_host_does),
        cmocka_unit_test(test_roots_as_users_save_them),
        cmocka_unit_test(test_bad_roots),
        cmocka_unit_test(test_ftree_keeps_shifts_apart_however_a_full_tree_is_plugged),
        cmocka_unit_test(test_ftree_finds_the_tree_in_real_clusters),
        cmocka_unit_test(test_a_leafs_hosts_are_reached_over_different_links),
        cmocka_unit_test(test_sharing_is_counted_for_each_pair_of_leaves),
        cmocka_unit_test(test_check_tells_the_sharing_of_fixed_routes_on_trees),
        cmocka_unit_test(test_real_clusters_keep_a_leafs_hosts_apart),
        cmocka_unit_test(test_engines_on_random_graphs),
        cmocka_unit_test(test_engines_on_damaged_trees),
        cmocka_unit_test(test_engines_say_why_they_do_not_fit),
        cmocka_unit_test(test_service_levels_keep_a_ring_moving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
