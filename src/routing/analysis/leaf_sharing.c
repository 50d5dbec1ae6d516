#include "routing/analysis/leaf_sharing.h"

#include "fabric/distance.h"
#include "fabric/switch_graph.h"
#include "routing/analysis/trip.h"
#include "routing/tables/tree_levels.h"
#include "routing/tables/ways.h"

typedef struct {
    uint32_t at, plane, uplinks, host_count;
    uint32_t *hosts;
} Leaf;

typedef struct {
    const WeftRouting *routing;
    GArray *crossed;   /* the ports of the paths between the two leaves at hand */
    uint32_t *sharers; /* by port; 0 between pairs */
    bool has_choice;
} Survey;

static void clear_leaf(void *leaf)
{
    g_free(((Leaf *)leaf)->hosts);
}

static GArray *list_leaves(const WeftFabric *fabric)
{
    GArray *leaves = g_array_new(false, false, sizeof(Leaf));
    g_array_set_clear_func(leaves, clear_leaf);
    g_autofree uint32_t *levels = weft_tree_levels(fabric);
    if (!levels)
        return leaves;
    g_autoptr(WeftSwitchGraph) graph = weft_switch_graph_new(fabric);
    g_autofree uint32_t *planes = weft_switch_planes(fabric, NULL);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        if (levels[at] != 0 || graph->hosts[at] == 0)
            continue;
        Leaf leaf = { at, planes[at], graph->first_link[at + 1] - graph->first_link[at],
                      .hosts = g_new(uint32_t, weft_radix(fabric, at)) };
        leaf.host_count = weft_hosts_on_switch(fabric, at, leaf.hosts);
        g_array_append_val(leaves, leaf);
    }
    return leaves;
}

/* Adds the path's ports to those crossed. False if it is lost, or not the only one. */
static bool follow(Survey *survey, uint32_t source, uint32_t destination)
{
    const WeftRouting *routing = survey->routing;
    WeftTrip trip = { routing, .query = weft_first_query(routing->fabric, source, destination) };
    WeftHop hops[WEFT_MAX_CANDIDATES];
    size_t count;
    while ((count = weft_trip_hops(&trip, hops)) == 1) {
        uint32_t port = weft_trip_take(&trip, hops[0]);
        g_array_append_val(survey->crossed, port);
    }
    survey->has_choice |= count > 1;
    return trip.has_arrived;
}

/* Empties the list of those crossed. */
static uint32_t most_on_a_link(Survey *survey)
{
    const uint32_t *ports = (const uint32_t *)(void *)survey->crossed->data;
    uint32_t most = 0;
    for (guint i = 0; i < survey->crossed->len; i++) {
        survey->sharers[ports[i]]++;
        most = MAX(most, survey->sharers[ports[i]]);
    }
    for (guint i = 0; i < survey->crossed->len; i++)
        survey->sharers[ports[i]] = 0;
    g_array_set_size(survey->crossed, 0);
    return most;
}

/* The means are left as sums. */
static void add_pair(Survey *survey, const Leaf *from, const Leaf *to, WeftLeafSharing *sharing)
{
    uint32_t reached = 0;
    for (uint32_t i = 0; i < to->host_count; i++) {
        guint before = survey->crossed->len;
        if (follow(survey, from->hosts[0], to->hosts[i]))
            reached++;
        else
            g_array_set_size(survey->crossed, before);
    }
    if (reached == 0)
        return;
    uint32_t most = most_on_a_link(survey), uplinks = MIN(from->uplinks, to->uplinks);
    uint32_t if_even = (reached + uplinks - 1) / uplinks;
    if (most > sharing->most) {
        sharing->most = most;
        sharing->worst_from = from->at;
        sharing->worst_to = to->at;
    }
    sharing->most_if_even = MAX(sharing->most_if_even, if_even);
    sharing->mean += most;
    sharing->mean_if_even += if_even;
    sharing->leaf_pairs++;
}

WeftLeafSharing weft_measure_leaf_sharing(const WeftRouting *routing)
{
    g_autoptr(GArray) leaves = list_leaves(routing->fabric);
    g_autoptr(GArray) crossed = g_array_new(false, false, sizeof(uint32_t));
    g_autofree uint32_t *sharers = g_new0(uint32_t, routing->fabric->port_count);
    Survey survey = { routing, crossed, sharers, .has_choice = routing->waypoint_count > 0 };
    WeftLeafSharing sharing = { 0 };
    for (guint i = 0; i < leaves->len; i++)
        for (guint j = 0; j < leaves->len && !survey.has_choice; j++) {
            const Leaf *from = &g_array_index(leaves, Leaf, i),
                       *to = &g_array_index(leaves, Leaf, j);
            if (from != to && from->plane == to->plane)
                add_pair(&survey, from, to, &sharing);
        }
    if (survey.has_choice || sharing.leaf_pairs == 0)
        return (WeftLeafSharing){ 0 };
    sharing.mean /= (double)sharing.leaf_pairs;
    sharing.mean_if_even /= (double)sharing.leaf_pairs;
    return sharing;
}
