/* ecmp and spray: their ways and lanes, and the hash against balls in bins. */
#include "fabric/remnant.h"
#include "routing/analysis/check.h"
#include "routing/analysis/trip.h"
#include "routing/draws.h"
#include "routing/routes.h"

static WeftRouting *route_within(const WeftFabric *fabric, uint32_t most_lanes)
{
    g_autoptr(WeftSettings) settings = weft_settings_new();
    weft_settings_declare(settings, weft_routing_settings);
    assert_true(weft_settings_set(settings, "routing.algorithm", "ecmp", NULL));
    return weft_routing_new_within(fabric, settings, most_lanes, NULL);
}

static WeftRemnant *cut_some_cables(const WeftFabric *fabric, GRand *random)
{
    g_autofree bool *is_dead = g_new0(bool, fabric->port_count);
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++)
        if (weft_is_switch(fabric, weft_neighbour(fabric, port)) && draw_below(random, 16) == 0)
            is_dead[port] = is_dead[fabric->ports[port].peer] = true;
    return weft_remnant_new(fabric, is_dead);
}

static void assert_sound(const WeftRouting *routing)
{
    g_auto(WeftRouteCheck) check = weft_check_routes(routing, NULL);
    assert_true(check.is_complete);
    assert_null(check.cycle);
    assert_int_equal(check.unreachable_pairs, check.pairs_across_planes);
}

static void no_fabric_or_fault_leaves_a_cycle_or_a_lost_pair(void **state)
{
    WeftFabric *(*const kinds[])(GRand *) = { random_grid, random_tree, random_hyperx,
                                              random_dragonfly, random_graph };
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (size_t i = 0; i < 150; i += cases_a_step(7)) {
        g_autoptr(WeftFabric) fabric = kinds[i % G_N_ELEMENTS(kinds)](random);
        g_autoptr(WeftFabric) scrambled = scramble(fabric, random);
        WeftRemnant *remnant = cut_some_cables(fabric, random);
        const WeftFabric *const forms[] = { fabric, scrambled, remnant };
        for (size_t form = 0; form < G_N_ELEMENTS(forms); form++) {
            g_autoptr(WeftRouting) routing = route_within(forms[form], draw_between(random, 1, 8));
            assert_sound(routing);
        }
        weft_remnant_free(remnant);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static uint32_t count_ways(WeftTrip trip)
{
    WeftHop hops[WEFT_MAX_CANDIDATES];
    size_t count = weft_trip_hops(&trip, hops);
    uint32_t ways = trip.has_arrived;
    for (size_t i = 0; i < count; i++) {
        WeftTrip next = trip;
        weft_trip_take(&next, hops[i]);
        ways += count_ways(next);
    }
    return ways;
}

/* Across a mesh, x steps one way and y the other can be ordered in (x + y)! / x! y! ways. */
static void every_shortest_way_is_offered_if_the_lanes_allow(void **state)
{
    g_autoptr(WeftFabric) mesh = generate("mesh:5x4");
    g_autoptr(WeftRouting) all = route_within(mesh, WEFT_MAX_LANES), few = route_within(mesh, 1);
    assert_int_equal(few->lane_count, 1);
    static const uint32_t corners[][2] = { { 0, 19 }, { 19, 0 }, { 4, 15 }, { 15, 4 } };
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++) {
        WeftRouteQuery query = weft_first_query(mesh, corners[i][0], corners[i][1]);
        assert_int_equal(count_ways((WeftTrip){ all, .query = query }), 35);
        assert_in_range(count_ways((WeftTrip){ few, .query = query }), 1, 34);
    }
    g_autoptr(WeftFabric) ring = generate("torus:6");
    g_autoptr(WeftRouting) around = route_within(ring, 1);
    assert_int_equal(around->lane_count, 2);
}

/* Returns the port by which the flow leaves its `turn`th switch. */
static uint32_t hashed_port(const WeftRouting *routing, uint32_t source, uint32_t destination,
                            uint32_t salt, uint32_t turn)
{
    WeftTrip trip = { routing, .query = weft_first_query(routing->fabric, source, destination) };
    WeftHop hops[WEFT_MAX_CANDIDATES];
    for (;;) {
        size_t count = weft_trip_hops(&trip, hops);
        uint32_t port = weft_trip_take(&trip, hops[weft_drawn_place(salt, trip.query.at, count)]);
        if (turn-- == 0)
            return port;
    }
}

static double binomial(uint32_t balls, double chance, uint32_t hits)
{
    return exp(lgamma(balls + 1) - lgamma(hits + 1) - lgamma(balls - hits + 1)) *
           pow(chance, hits) * pow(1 - chance, balls - hits);
}

/* A pod's 16 hosts send over its 16 links to the top, by two hashes in a row. Were those not
 * independent, most links would stay idle. A host's queue pairs have consecutive salts. */
static void flows_and_queue_pairs_fall_as_balls_in_bins(void **state)
{
    const uint32_t bins = 16, seeds = 2000;
    g_autoptr(WeftFabric) tree = generate("fattree:k=4,n=3");
    g_autoptr(WeftRouting) routing = route(tree, "ecmp");
    for (uint32_t pairs = 1; pairs <= 4; pairs *= 2) {
        uint32_t links_with[65] = { 0 };
        for (uint32_t seed = 1; seed <= seeds; seed++) {
            g_autofree uint32_t *flows = g_new0(uint32_t, tree->port_count);
            for (uint32_t host = 0; host < bins; host++)
                for (uint32_t pair = 0; pair < pairs; pair++)
                    flows[hashed_port(routing, host, host + bins,
                                      weft_flow_salt(seed, host, host + bins) + pair, 1)]++;
            links_with[0] += bins;
            for (uint32_t port = 0; port < tree->port_count; port++) {
                links_with[flows[port]] += flows[port] > 0;
                links_with[0] -= flows[port] > 0;
            }
        }
        for (uint32_t hits = 0; hits <= bins * pairs; hits++) {
            double expected = bins * seeds * binomial(bins * pairs, 1.0 / bins, hits);
            assert_near(links_with[hits], expected, 4 * sqrt(expected) + 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fabric_or_fault_leaves_a_cycle_or_a_lost_pair),
        cmocka_unit_test(every_shortest_way_is_offered_if_the_lanes_allow),
        cmocka_unit_test(flows_and_queue_pairs_fall_as_balls_in_bins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
