#include "routing/trees/multicast_tree.h"

#include "fabric/distance.h"

enum {
    /* Each costs a search of the fabric, and more would hardly move the root. */
    MOST_VOTERS = 64,
};

/* The switch nearest to the members as a whole. */
static uint32_t find_root(const WeftFabric *fabric, const uint32_t *members, uint32_t member_count)
{
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    g_autofree uint64_t *remoteness = g_new0(uint64_t, fabric->switch_count);
    uint32_t voters = MIN(member_count, MOST_VOTERS), root = 0;
    for (uint64_t i = 0; i < voters; i++) {
        uint32_t from = weft_host_switch(fabric, members[i * member_count / voters]);
        weft_switch_distances(fabric, &from, 1, distance, order);
        for (uint32_t at = 0; at < fabric->switch_count; at++)
            remoteness[at] += distance[at];
    }
    for (uint32_t at = 1; at < fabric->switch_count; at++)
        if (remoteness[at] < remoteness[root])
            root = at;
    return root;
}

typedef struct {
    WeftMulticastTree *tree;
    const uint32_t *regions;
    bool *is_reached;  /* by switch */
    GArray *crossings; /* ports by which another region may be entered */
} Growth;

static void reach_through(Growth *growth, uint32_t port)
{
    WeftMulticastTree *tree = growth->tree;
    uint32_t next = tree->fabric->ports[port].device;
    growth->is_reached[next] = true;
    tree->parent_port[next] = port;
    tree->order[tree->reached++] = next;
}

/* Breadth first, from the switch that was reached last. */
static void fill_region(Growth *growth)
{
    const WeftFabric *fabric = growth->tree->fabric;
    for (uint32_t i = growth->tree->reached - 1; i < growth->tree->reached; i++) {
        uint32_t at = growth->tree->order[i];
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
            uint32_t next = weft_neighbour(fabric, port);
            if (!weft_is_switch(fabric, next) || growth->is_reached[next])
                continue;
            if (growth->regions && growth->regions[next] != growth->regions[at])
                g_array_append_val(growth->crossings, fabric->ports[port].peer);
            else
                reach_through(growth, fabric->ports[port].peer);
        }
    }
}

static void span_plane(WeftMulticastTree *tree, const uint32_t *regions, uint32_t root)
{
    g_autofree bool *is_reached = g_new0(bool, tree->fabric->switch_count);
    g_autoptr(GArray) crossings = g_array_new(false, false, sizeof(uint32_t));
    Growth growth = { tree, regions, is_reached, crossings };
    is_reached[root] = true;
    tree->order[tree->reached++] = root;
    fill_region(&growth);
    for (guint i = 0; i < crossings->len; i++) {
        uint32_t port = g_array_index(crossings, uint32_t, i);
        if (is_reached[tree->fabric->ports[port].device])
            continue;
        reach_through(&growth, port);
        fill_region(&growth);
    }
}

/* For each link of the spanning tree, the weight of the hosts on its sending side. */
static double *weigh_behind(const WeftMulticastTree *tree, const double *weights)
{
    const WeftFabric *fabric = tree->fabric;
    double *behind = g_new0(double, fabric->port_count), total = 0;
    g_autofree double *below = g_new0(double, fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        below[weft_host_switch(fabric, host)] += weights[host];
        total += weights[host];
    }
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t port = weft_host_port(fabric, host);
        behind[port] = weights[host];
        behind[fabric->ports[port].peer] = total - weights[host];
    }
    for (uint32_t i = tree->reached - 1; i > 0; i--) {
        uint32_t at = tree->order[i], port = tree->parent_port[at];
        below[weft_neighbour(fabric, port)] += below[at];
        behind[port] = below[at];
        behind[fabric->ports[port].peer] = total - below[at];
    }
    return behind;
}

/* Keeps the links that have members on both sides. */
static void prune(WeftMulticastTree *tree, const uint32_t *members, uint32_t member_count)
{
    const WeftFabric *fabric = tree->fabric;
    g_autofree double *is_member = g_new0(double, fabric->host_count);
    for (uint32_t i = 0; i < member_count; i++)
        is_member[members[i]] = 1;
    g_autofree double *behind = weigh_behind(tree, is_member);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (behind[port] > 0)
            tree->receivers[port] = member_count - (uint32_t)behind[port];
}

WeftMulticastTree *weft_multicast_tree_new(const WeftRouting *routing, const uint32_t *members,
                                           uint32_t member_count)
{
    const WeftFabric *fabric = routing->fabric;
    WeftMulticastTree *tree = g_new(WeftMulticastTree, 1);
    *tree = (WeftMulticastTree){ .fabric = fabric,
                                 .member_count = member_count,
                                 .receivers = g_new0(uint32_t, fabric->port_count),
                                 .order = g_new0(uint32_t, fabric->switch_count),
                                 .parent_port = g_new0(uint32_t, fabric->switch_count) };
    span_plane(tree, routing->regions, find_root(fabric, members, member_count));
    prune(tree, members, member_count);
    return tree;
}

void weft_multicast_tree_free(WeftMulticastTree *tree)
{
    if (!tree)
        return;
    g_free(tree->receivers);
    g_free(tree->order);
    g_free(tree->parent_port);
    g_free(tree);
}

void weft_multicast_tree_load(const WeftMulticastTree *tree, const double *sent, double *carried)
{
    g_autofree double *behind = weigh_behind(tree, sent);
    for (uint32_t port = 0; port < tree->fabric->port_count; port++)
        if (tree->receivers[port] > 0)
            carried[port] += behind[port];
}

bool weft_multicast_tree_joins_switches(const WeftMulticastTree *tree, uint32_t port)
{
    return tree->receivers[port] > 0 &&
           weft_is_switch(tree->fabric, tree->fabric->ports[port].device) &&
           weft_is_switch(tree->fabric, weft_neighbour(tree->fabric, port));
}

void weft_multicast_tree_add_dependencies(const WeftMulticastTree *tree, const bool *never_blocks,
                                          WeftDependencies *graph)
{
    const WeftFabric *fabric = tree->fabric;
    for (uint32_t held = 0; held < fabric->first_port[fabric->switch_count]; held++) {
        if (!weft_multicast_tree_joins_switches(tree, held))
            continue;
        const uint32_t *first = &fabric->first_port[weft_neighbour(fabric, held)];
        for (uint32_t port = first[0]; port < first[1]; port++)
            if (port != fabric->ports[held].peer &&
                weft_multicast_tree_joins_switches(tree, port) &&
                !(never_blocks && never_blocks[weft_neighbour(fabric, port)]))
                weft_dependencies_add(graph, (WeftChannel){ held, 0 },
                                      (WeftHop){ .port = (uint16_t)(port - first[0]) });
    }
}
