#include "machines/bluegene/tree/wiring.h"

#include "base/error.h"
#include "config/classes.h"
#include "fabric/distance.h"
#include "fabric/faults.h"
#include "machines/bluegene/tree/use.h"

/* NULL past the last. Without classes, the settings are the one class's. */
static WeftSettings *settings_of_class(const WeftSettings *settings, size_t index)
{
    if (weft_settings_class_name(settings, index))
        return weft_settings_of_class(settings, index);
    return index == 0 ? weft_settings_copy(settings) : NULL;
}

static uint32_t take_ports(WeftBgWiring *wiring, bool is_used)
{
    if (!is_used)
        return WEFT_NONE;
    wiring->radix += WEFT_BG_TREE_PORTS;
    return wiring->radix - WEFT_BG_TREE_PORTS;
}

WeftBgWiring weft_bg_torus_wiring(const WeftFabric *grid)
{
    return (WeftBgWiring){ .node_count = grid->switch_count,
                           .tree_port = WEFT_NONE,
                           .barrier_port = WEFT_NONE,
                           .radix = 2 * grid->grid.dimensions + 1 };
}

WeftBgWiring weft_bg_wiring(const WeftFabric *grid, const WeftSettings *settings)
{
    bool uses[WEFT_BG_USE_COUNT] = { false };
    WeftSettings *own;
    for (size_t i = 0; (own = settings_of_class(settings, i)); i++) {
        uses[weft_bg_use(own)] = true;
        weft_settings_free(own);
    }
    uint32_t ratio = (uint32_t)weft_settings_count(settings, "bluegene.io_ratio");
    WeftBgWiring wiring = weft_bg_torus_wiring(grid);
    wiring.io_count = uses[WEFT_BG_TRANSFER] ? (grid->switch_count + ratio - 1) / ratio : 0;
    wiring.tree_port = take_ports(&wiring, uses[WEFT_BG_COLLECTIVE] || uses[WEFT_BG_TRANSFER]);
    wiring.barrier_port = take_ports(&wiring, uses[WEFT_BG_BARRIER]);
    return wiring;
}

static bool is_split_at(const WeftFabric *grid, const GArray *faults, WeftTime time_ps,
                        uint32_t dead_nodes)
{
    WeftRemnant *remnant = weft_remnant_at(faults, grid, time_ps);
    uint32_t piece_count;
    g_free(weft_switch_planes(remnant, &piece_count));
    weft_remnant_free(remnant);
    return piece_count > dead_nodes + 1;
}

/* The tree would join the pieces, and hide from the torus's traffic who is cut off. */
static bool check_torus_is_whole(const WeftFabric *grid, const GArray *faults, GError **error)
{
    for (uint32_t i = 0, dead_nodes = 0; i < faults->len; i++) {
        const WeftFault *fault = &g_array_index(faults, WeftFault, i);
        dead_nodes += fault->local_port == WEFT_NONE;
        bool ends_stage = i + 1 == faults->len || fault[1].time_ps > fault->time_ps;
        if (ends_stage && is_split_at(grid, faults, fault->time_ps, dead_nodes))
            return weft_refuse(error, "the faults split the torus, so its traffic cannot run "
                                      "beside that of the tree or barrier network; run the classes "
                                      "apart, or set bluegene.network=torus");
    }
    return true;
}

bool weft_bg_check_wiring(const WeftFabric *grid, const WeftSettings *settings, GError **error)
{
    bool uses_torus = false, leaves_torus = false;
    for (size_t i = 0;; i++) {
        g_autoptr(WeftSettings) own = settings_of_class(settings, i);
        if (!own)
            break;
        if (!weft_bg_check_use(own, error))
            return false;
        *(weft_bg_use(own) == WEFT_BG_ON_TORUS ? &uses_torus : &leaves_torus) = true;
    }
    if (!leaves_torus)
        return true;
    /* Read on the grid, so that a fault cannot name a port of the tree. */
    g_autoptr(GArray) faults = weft_read_faults(grid, settings, error);
    return faults && (!uses_torus || check_torus_is_whole(grid, faults, error));
}

static uint32_t middle(uint32_t first, uint32_t end)
{
    return first + (end - first) / 2;
}

WeftBgTreePort weft_bg_tree_step(const WeftBgWiring *wiring, uint32_t at, uint32_t destination)
{
    uint32_t first = 0, end = wiring->node_count;
    for (uint32_t top; (top = middle(first, end)) != at;) {
        if (at < top)
            end = top;
        else
            first = top + 1;
    }
    if (destination < first || destination >= end)
        return WEFT_BG_TO_PARENT;
    return destination < at ? WEFT_BG_TO_LOWER : WEFT_BG_TO_HIGHER;
}

typedef struct {
    WeftBuilder *builder;
    uint32_t local_port, link_type;
} Cabler;

static uint32_t port_of(const Cabler *cabler, uint32_t node, WeftBgTreePort port)
{
    return cabler->builder->fabric->first_port[node] + cabler->local_port + port;
}

static void cable_subtree(const Cabler *cabler, uint32_t first, uint32_t end, uint32_t parent_port)
{
    if (first == end)
        return;
    uint32_t top = middle(first, end);
    if (parent_port != WEFT_NONE)
        weft_add_cable(cabler->builder, parent_port, port_of(cabler, top, WEFT_BG_TO_PARENT),
                       cabler->link_type);
    cable_subtree(cabler, first, top, port_of(cabler, top, WEFT_BG_TO_LOWER));
    cable_subtree(cabler, top + 1, end, port_of(cabler, top, WEFT_BG_TO_HIGHER));
}

static Cabler cable_network(WeftBuilder *builder, const WeftSettings *settings, uint32_t local_port,
                            const char *hop_key)
{
    WeftLinkType type = { .bits_per_s = weft_settings_bits_per_s(settings, "bluegene.tree_rate"),
                          .delay_ps = weft_settings_time_ps(settings, hop_key),
                          .is_built_in = true };
    Cabler cabler = { builder, local_port, weft_add_link_type(builder, type) };
    cable_subtree(&cabler, 0, builder->fabric->switch_count, WEFT_NONE);
    return cabler;
}

/* If a node has a higher child, the next node lies below that and has no lower one. */
static void cable_io_node(const Cabler *cabler, uint32_t host, uint32_t first_node)
{
    const WeftFabric *fabric = cabler->builder->fabric;
    uint32_t port = port_of(cabler, first_node, WEFT_BG_TO_HIGHER);
    if (fabric->ports[port].peer != WEFT_NONE)
        port = port_of(cabler, first_node + 1, WEFT_BG_TO_LOWER);
    weft_add_cable(cabler->builder, port, weft_host_port(fabric, host), cabler->link_type);
}

void weft_bg_cable_trees(WeftBuilder *builder, const WeftBgWiring *wiring,
                         const WeftSettings *settings)
{
    if (wiring->barrier_port != WEFT_NONE)
        cable_network(builder, settings, wiring->barrier_port, "bluegene.barrier_hop");
    if (wiring->tree_port == WEFT_NONE)
        return;
    Cabler tree = cable_network(builder, settings, wiring->tree_port, "bluegene.tree_hop");
    uint32_t ratio = (uint32_t)weft_settings_count(settings, "bluegene.io_ratio");
    for (uint32_t i = 0; i < wiring->io_count; i++)
        cable_io_node(&tree, wiring->node_count + i, i * ratio);
    builder->fabric->tree.storage_hosts = wiring->io_count;
}
