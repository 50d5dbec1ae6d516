/* Colour refinement: each switch with hosts has a colour of its own, and others keep the same one
 * for as long as their neighbours' colours agree. A bundle is the like cables between two colours.
 */
#include "flow/bundles.h"

#include "base/random.h"
#include "fabric/distance.h"
#include "routing/analysis/trip.h"

enum {
    PROBES = 256,
};

typedef uint64_t Colour;

static Colour blend(Colour colour, uint64_t more)
{
    uint64_t bits = (colour ^ colour >> 31) * UINT64_C(0x9e3779b97f4a7c15) + more;
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 29;
}

/* Cables are alike only if they stay so. */
static Colour *colour_cables(const WeftFabric *fabric, const WeftFlowPlan *plan)
{
    Colour *cables = g_new(Colour, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        cables[port] = blend(1, (uint64_t)plan->links[port].bits_per_s);
    for (guint i = 0; i < plan->changes->len; i++) {
        WeftLinkChange change = g_array_index(plan->changes, WeftLinkChange, i);
        uint32_t ends[] = { change.port, fabric->ports[change.port].peer };
        for (size_t end = 0; end < G_N_ELEMENTS(ends) && ends[1] != WEFT_NONE; end++)
            cables[ends[end]] = blend(blend(cables[ends[end]], (uint64_t)change.time_ps),
                                      (uint64_t)change.bits_per_s);
    }
    return cables;
}

static guint count_colours(Colour *colours, uint32_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++)
        g_hash_table_add(seen, GSIZE_TO_POINTER(colours[i]));
    return g_hash_table_size(seen);
}

static Colour *colour_devices(const WeftFabric *fabric, const Colour *cables)
{
    Colour *colours = g_new0(Colour, weft_device_count(fabric));
    for (uint32_t device = fabric->switch_count; device < weft_device_count(fabric); device++)
        colours[device] = blend(2, device);
    g_autofree Colour *next = g_new(Colour, fabric->switch_count);
    for (guint count = 1, earlier = 0; count > earlier;) {
        for (uint32_t at = 0; at < fabric->switch_count; at++) {
            Colour around = 0;
            for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
                if (fabric->ports[port].peer != WEFT_NONE)
                    around += blend(colours[weft_neighbour(fabric, port)], cables[port]);
            next[at] = blend(colours[at], around);
        }
        memcpy(colours, next, fabric->switch_count * sizeof *next);
        earlier = count;
        count = count_colours(next, fabric->switch_count);
    }
    return colours;
}

static uint32_t *group_ports(const WeftFabric *fabric, const WeftFlowPlan *plan)
{
    g_autofree Colour *cables = colour_cables(fabric, plan);
    g_autofree Colour *colours = colour_devices(fabric, cables);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    uint32_t *bundles = g_new(uint32_t, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        bundles[port] = port;
        if (!weft_is_switch(fabric, at) || !weft_is_switch(fabric, next))
            continue;
        void *key = GSIZE_TO_POINTER(blend(blend(colours[at], cables[port]), colours[next]));
        const uint32_t *first = g_hash_table_lookup(firsts, key);
        if (first)
            bundles[port] = *first;
        else
            g_hash_table_insert(firsts, key, &bundles[port]);
    }
    return bundles;
}

/* Whether the candidates are all of this switch's ports in some bundles. */
static bool takes_whole_bundles(const WeftFabric *fabric, const uint32_t *bundles, uint32_t at,
                                const WeftHop *hops, size_t count)
{
    const uint32_t *own = bundles + fabric->first_port[at];
    size_t bundled = 0;
    for (uint32_t port = 0; port < weft_radix(fabric, at); port++) {
        size_t i = 0;
        while (i < count && own[hops[i].port] != own[port])
            i++;
        bundled += i < count;
    }
    return bundled == count;
}

typedef struct {
    bool has_choice, splits_a_bundle;
} Probing;

/* `bundles` may be NULL. */
static Probing probe(const WeftRoutedGraph *routed, const uint32_t *bundles)
{
    const WeftFabric *fabric = routed->fabric;
    const WeftStage *stage = weft_damage_stage(routed->damage, 0);
    g_autofree uint32_t *own_planes = stage ? NULL : weft_switch_planes(fabric, NULL);
    const uint32_t *planes = stage ? stage->planes : own_planes;
    Probing found = { 0 };
    for (uint32_t i = 0; i < PROBES; i++) {
        uint32_t source = weft_random_below(weft_random_vary(i, 1), fabric->host_count);
        uint32_t destination = weft_random_below(weft_random_vary(i, 2), fabric->host_count);
        WeftTrip trip = { routed->routing, .query = weft_first_query(fabric, source, destination) };
        if (trip.query.at == WEFT_NONE || trip.query.destination_switch == WEFT_NONE ||
            planes[trip.query.at] != planes[trip.query.destination_switch])
            continue;
        WeftHop hops[WEFT_MAX_CANDIDATES];
        for (size_t count; (count = weft_trip_hops(&trip, hops)) > 0;) {
            found.has_choice |= count > 1;
            found.splits_a_bundle |=
                bundles && !takes_whole_bundles(fabric, bundles, trip.query.at, hops, count);
            weft_trip_take(&trip, hops[i % count]);
        }
    }
    return found;
}

static bool any_class_draws(const WeftTestbed *testbed)
{
    const WeftFlowClass *classes = weft_testbed_flow_plan(testbed)->classes;
    bool adapts = weft_testbed_routed(testbed).routing->selection == WEFT_SELECT_LEAST_LOADED;
    for (uint32_t i = 0; i < weft_testbed_mix(testbed).class_count; i++)
        if (weft_keeps_to_paths(&classes[i], adapts))
            return true;
    return false;
}

uint32_t *weft_find_bundles(const WeftTestbed *testbed)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    if (routed.routing->waypoint_count > 0 || any_class_draws(testbed) ||
        !probe(&routed, NULL).has_choice)
        return NULL;
    g_autofree uint32_t *bundles = group_ports(routed.fabric, weft_testbed_flow_plan(testbed));
    bool joins_any = false;
    for (uint32_t port = 0; port < routed.fabric->port_count; port++)
        joins_any |= bundles[port] != port;
    return joins_any && !probe(&routed, bundles).splits_a_bundle ? g_steal_pointer(&bundles) : NULL;
}
