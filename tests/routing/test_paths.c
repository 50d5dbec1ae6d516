/* Every algorithm's promises, checked by walking all its candidates. The verdict on deadlock is
 * Dally and Seitz's: whether the graph of dependencies between channels has a cycle. */
#include "fabric/names.h"
#include "fabric/random_plan.h"
#include "routes.h"

enum {
    SEEDS = 60,
};

typedef enum {
    UNSEEN,
    OPEN,
    DONE,
} Visit;

/* A channel is one lane of one link. */
typedef struct {
    const WeftRouting *routing;
    GHashTable **awaited; /* by channel, the set of channels that a packet in it may need next */
    bool is_minimal;
    uint32_t destination;
    uint32_t *distance;
    Visit *visits;
} Walk;

static void walk_on(Walk *walk, uint32_t port, uint8_t lane)
{
    const WeftRouting *routing = walk->routing;
    const WeftFabric *fabric = routing->fabric;
    uint32_t channel = port * routing->lane_count + lane;
    WeftRouteQuery query = arrival(fabric, port, lane, walk->destination);
    assert_true(weft_is_switch(fabric, query.at));
    assert_int_not_equal(walk->visits[channel], OPEN); /* a packet could circle for ever */
    if (walk->visits[channel] == DONE || query.at == query.destination_switch)
        return;
    walk->visits[channel] = OPEN;

    g_autofree WeftHop *hops = g_new(WeftHop, WEFT_MAX_CANDIDATES);
    size_t count = routing->candidates(routing, &query, hops);
    assert_true(count > 0);
    bool has_escape = routing->selection == WEFT_SELECT_LEAST_LOADED && routing->lane_count > 1;
    assert_int_equal(hops[count - 1].is_escape, has_escape);
    for (size_t i = 0; i < count; i++) {
        assert_true(hops[i].port < weft_radix(fabric, query.at));
        assert_true(hops[i].lane < routing->lane_count);
        assert_int_equal(hops[i].is_escape, has_escape && hops[i].lane > 0);
        uint32_t out = fabric->first_port[query.at] + hops[i].port;
        walk_on(walk, out, hops[i].lane);
        if (!hops[i].is_escape)
            walk->is_minimal &=
                walk->distance[weft_neighbour(fabric, out)] + 1 == walk->distance[query.at];
        if (hops[i].is_escape == has_escape)
            g_hash_table_add(walk->awaited[channel],
                             GUINT_TO_POINTER(out * routing->lane_count + hops[i].lane));
    }
    walk->visits[channel] = DONE;
}

static bool leads_to_cycle(Walk *walk, uint32_t channel)
{
    if (walk->visits[channel] != UNSEEN)
        return walk->visits[channel] == OPEN;
    walk->visits[channel] = OPEN;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, walk->awaited[channel]);
    for (void *next; g_hash_table_iter_next(&iter, &next, NULL);)
        if (leads_to_cycle(walk, GPOINTER_TO_UINT(next)))
            return true;
    walk->visits[channel] = DONE;
    return false;
}

typedef struct {
    bool is_minimal, has_cycle;
} Verdict;

/* Fails unless every pair of hosts in one plane arrives, whichever candidates it takes. */
static Verdict judge(const WeftRouting *routing)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t channels = fabric->port_count * routing->lane_count;
    g_autofree GHashTable **awaited = g_new(GHashTable *, channels);
    g_autofree Visit *visits = g_new0(Visit, channels);
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    for (uint32_t channel = 0; channel < channels; channel++)
        awaited[channel] = g_hash_table_new(NULL, NULL);
    Walk walk = {
        .routing = routing,
        .awaited = awaited,
        .is_minimal = true,
        .distance = distance,
        .visits = visits,
    };
    for (; walk.destination < fabric->host_count; walk.destination++) {
        uint32_t target = weft_host_switch(fabric, walk.destination);
        weft_switch_distances(fabric, &target, 1, distance, order);
        for (uint32_t source = 0; source < fabric->host_count; source++)
            if (distance[weft_host_switch(fabric, source)] != WEFT_NONE)
                walk_on(&walk, weft_host_port(fabric, source), 0);
        memset(visits, 0, channels * sizeof *visits);
    }
    Verdict verdict = { .is_minimal = walk.is_minimal };
    for (uint32_t channel = 0; channel < channels && !verdict.has_cycle; channel++)
        verdict.has_cycle = leads_to_cycle(&walk, channel);
    for (uint32_t channel = 0; channel < channels; channel++)
        g_hash_table_unref(awaited[channel]);
    return verdict;
}

static void check(const WeftFabric *fabric, const char *algorithm, bool must_be_minimal)
{
    g_autoptr(WeftRouting) routing = route(fabric, algorithm);
    Verdict verdict = judge(routing);
    assert_int_equal(routing->is_deadlock_free, !g_str_equal(algorithm, "minhop"));
    assert_false(routing->is_deadlock_free && verdict.has_cycle);
    assert_true(verdict.is_minimal || !must_be_minimal);
}

static void test_random_grids(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SEEDS; i++) {
        g_autoptr(WeftFabric) fabric = random_grid(random);
        check(fabric, "dor", true);
        check(fabric, "adaptive", true);
        check(fabric, "minhop", true);
        check(fabric, "updn", !fabric->grid.wraps);
    }
}

static void test_random_trees(void **state)
{
    const char *algorithms[] = { "dmodk", "random", "adaptive", "minhop", "updn" };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < SEEDS; i++) {
        g_autoptr(WeftFabric) fabric = random_tree(random);
        for (size_t a = 0; a < G_N_ELEMENTS(algorithms); a++)
            check(fabric, algorithms[a], true);
    }
}

static void test_random_tree_plans(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < SEEDS; i++) {
        WeftTreePlan plan = random_plan(random, true);
        g_autoptr(WeftFabric) fabric = weft_tree_plan_build(&plan, NULL);
        check(fabric, "auto", true);
        check(fabric, "adaptive", true);
        if (fabric->shape == WEFT_SHAPE_TREE)
            check(fabric, "random", true);
    }
}

static void test_random_graphs(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 10 * SEEDS; i++) {
        g_autoptr(WeftFabric) fabric = random_graph(random);
        check(fabric, "auto", false);
        check(fabric, "adaptive", true);
        check(fabric, "minhop", true);
    }
}

static bool is_above(const uint32_t *depth, uint32_t a, uint32_t b)
{
    return depth[a] != depth[b] ? depth[a] < depth[b] : a < b;
}

/* By brute force: two switches have a legal path if both can climb to some one switch. */
static bool roots_join_every_pair(const WeftFabric *fabric, const uint32_t *roots, uint32_t count)
{
    uint32_t depth[32], order[32], plane_count;
    g_autofree uint32_t *summits = g_new0(uint32_t, fabric->switch_count); /* a bit for each */
    weft_switch_distances(fabric, roots, count, depth, order);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        summits[at] = 1U << at;
    for (uint32_t round = 0; round < fabric->switch_count; round++)
        for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
            uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
            if (weft_is_switch(fabric, next) && is_above(depth, next, at))
                summits[at] |= summits[next];
        }
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    for (uint32_t i = 0; i < fabric->host_count; i++)
        for (uint32_t j = 0; j < i; j++) {
            uint32_t a = weft_host_switch(fabric, i), b = weft_host_switch(fabric, j);
            if (planes[a] == planes[b] && !(summits[a] & summits[b]))
                return false;
        }
    return true;
}

static void test_given_roots_are_refused_only_if_a_pair_has_no_path(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int refusals = 0;
    for (int i = 0; i < 20 * SEEDS; i++) {
        g_autoptr(WeftFabric) fabric = random_graph(random);
        g_autoptr(GString) text = g_string_new(NULL);
        uint32_t first = draw_between(random, 0, fabric->switch_count - 1);
        uint32_t roots[] = { first, (first + 1) % fabric->switch_count };
        uint32_t count = MIN(2, fabric->switch_count);
        for (uint32_t r = 0; r < count; r++) {
            g_autofree char *name = weft_device_name(fabric, roots[r]);
            g_string_append_printf(text, "%s\n", name);
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(WeftRouting) routing =
            try_route(fabric, "updn", scratch_file("roots", text->str), &error);
        assert_int_equal(routing != NULL, roots_join_every_pair(fabric, roots, count));
        if (routing)
            assert_false(judge(routing).has_cycle);
        else
            assert_contains(error->message, "routing.roots: no path from ");
        refusals += !routing;
    }
    assert_in_range(refusals, SEEDS, 19 * SEEDS);
}

static void test_minhop_on_a_ring_has_a_cycle(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("torus:5");
    g_autoptr(WeftRouting) routing = route(fabric, "minhop");
    assert_true(judge(routing).has_cycle);
}

static void test_switches_too_wide_for_a_byte(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("fattree:ports=300,hosts=320");
    check(fabric, "updn", true);
}

static void test_names_and_lanes(void **state)
{
    const struct {
        const char *spec, *asked, *used;
        uint32_t lanes;
    } cases[] = {
        { "mesh:8x8", "auto", "dor", 1 },
        { "torus:3x2", "auto", "dor", 1 },
        { "torus:3x4", "auto", "dor", 2 },
        { "mesh:8x8", "adaptive", "adaptive", 2 },
        { "torus:4x4", "adaptive", "adaptive", 3 },
        { "switch:8", "auto", "dmodk", 1 },
        { "fattree:k=4,n=2", "adaptive", "adaptive", 1 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftFabric) fabric = generate(cases[i].spec);
        g_autoptr(WeftRouting) routing = route(fabric, cases[i].asked);
        assert_string_equal(routing->name, cases[i].used);
        assert_int_equal(routing->lane_count, cases[i].lanes);
    }
}

static void test_misfits_say_what_would_fit(void **state)
{
    const char *cases[][3] = {
        { "torus:4x4", "dmodk", "choose one of: auto, dor, updn, minhop, adaptive" },
        { "fattree:k=2,n=2", "dor", "dor needs a mesh, torus" },
        { "torus:256x256", "updn", "past their limit" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftFabric) fabric = generate(cases[i][0]);
        g_autoptr(GError) error = NULL;
        assert_null(try_route(fabric, cases[i][1], NULL, &error));
        assert_contains(error->message, cases[i][2]);
    }
}

static size_t count_first_hops(const char *spec, const char *algorithm, uint32_t destination)
{
    g_autoptr(WeftFabric) fabric = generate(spec);
    g_autoptr(WeftRouting) routing = route(fabric, algorithm);
    WeftRouteQuery query = arrival(fabric, weft_host_port(fabric, 0), 0, destination);
    WeftHop hops[WEFT_MAX_CANDIDATES];
    size_t count = routing->candidates(routing, &query, hops);
    assert_true(count == 1 || hops[0].port != hops[1].port);
    return count;
}

static void test_every_equal_choice_is_offered(void **state)
{
    assert_int_equal(count_first_hops("torus:8", "dor", 3), 1);
    assert_int_equal(count_first_hops("torus:8", "dor", 4), 2);
    assert_int_equal(count_first_hops("torus:2", "dor", 1), 2);
    assert_int_equal(count_first_hops("mesh:8", "dor", 4), 1);
    assert_int_equal(count_first_hops("torus:4x4", "adaptive", 10), 4 + 2);
    assert_int_equal(count_first_hops("fattree:ports=8,hosts=16", "random", 15), 4);
}

/* Zahavi 2010. */
static void test_shifts_on_a_full_tree_never_share_a_link(void **state)
{
    const char *specs[] = { "fattree:k=3,n=4", "fattree:ports=8,hosts=128",
                            "fattree:ports=12,hosts=24", "fattree:ports=8,hosts=64" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) fabric = generate(specs[i]);
        g_autoptr(WeftRouting) routing = route(fabric, "dmodk");
        for (uint32_t shift = 1; shift < fabric->host_count; shift++) {
            g_autofree uint32_t *paths = g_new0(uint32_t, fabric->port_count);
            for (uint32_t host = 0; host < fabric->host_count; host++)
                follow(routing, host, (host + shift) % fabric->host_count, 1, paths);
            assert_int_equal(busiest(fabric, paths), 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_grids),
        cmocka_unit_test(test_random_trees),
        cmocka_unit_test(test_random_tree_plans),
        cmocka_unit_test(test_random_graphs),
        cmocka_unit_test(test_given_roots_are_refused_only_if_a_pair_has_no_path),
        cmocka_unit_test(test_minhop_on_a_ring_has_a_cycle),
        cmocka_unit_test(test_switches_too_wide_for_a_byte),
        cmocka_unit_test(test_names_and_lanes),
        cmocka_unit_test(test_misfits_say_what_would_fit),
        cmocka_unit_test(test_every_equal_choice_is_offered),
        cmocka_unit_test(test_shifts_on_a_full_tree_never_share_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
