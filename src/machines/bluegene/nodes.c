#include "machines/bluegene/nodes.h"

#include "base/error.h"
#include "fabric/builder.h"
#include "machines/bluegene/state.h"
#include "machines/bluegene/tree/wiring.h"

static bool check_shape(const WeftFabric *outer, GError **error)
{
    const WeftGrid *grid = &outer->grid;
    if (outer->shape != WEFT_SHAPE_GRID)
        return weft_refuse(error, "model=bluegene needs a generated torus or mesh, such as "
                                  "torus:8x8x8 or mesh:4x4x2");
    if (grid->dimensions < 1 || grid->dimensions > WEFT_BG_MOST_DIMENSIONS)
        return weft_refuse(error,
                           "model=bluegene needs 1 to %d sides longer than 1, as in torus:8x8x8; "
                           "this fabric has %u",
                           WEFT_BG_MOST_DIMENSIONS, grid->dimensions);
    if (grid->hosts_per_switch != 1)
        return weft_refuse(error,
                           "model=bluegene has one host on each switch, not %u; leave out "
                           "hosts=",
                           grid->hosts_per_switch);
    return true;
}

WeftLinkType weft_bg_torus_link(const WeftSettings *settings)
{
    return weft_override_link_type((WeftLinkType){ 0 }, settings);
}

/* A host's link stands for the node's memory bus, which keeps up with every FIFO at once. */
static WeftLinkType memory_bus(WeftLinkType torus)
{
    return (WeftLinkType){ .bits_per_s = WEFT_BG_FIFOS * torus.bits_per_s,
                           .delay_ps = torus.delay_ps,
                           .is_built_in = true };
}

static void cable_node(WeftBuilder *builder, const WeftFabric *outer, uint32_t node, uint32_t bus)
{
    const uint32_t *first_port = builder->fabric->first_port;
    uint32_t torus_ports = 2 * outer->grid.dimensions;
    for (uint32_t up = 0; up < torus_ports; up += 2) {
        uint32_t next = weft_neighbour(outer, outer->first_port[node] + up);
        if (next != WEFT_NONE)
            weft_add_cable(builder, first_port[node] + up, first_port[next] + up + 1, 0);
    }
    weft_add_cable(builder, first_port[node] + torus_ports, weft_host_port(builder->fabric, node),
                   bus);
}

static WeftFabric *build(const WeftFabric *outer, WeftBgWiring wiring, const WeftSettings *settings,
                         GError **error)
{
    if (weft_settings_flag(settings, "rack.delays")) {
        weft_refuse(error,
                    "rack.delays: Blue Gene/L's nodes are joined by midplanes, which a floor "
                    "plan of switches and cables does not describe; set link.delay instead");
        return NULL;
    }
    WeftLinkType torus = weft_bg_torus_link(settings);
    if (torus.bits_per_s == 0 || torus.delay_ps == 0) {
        weft_refuse(error, "link.rate and link.delay cannot be auto under model=bluegene; give "
                           "values, or leave them to bluegene.preset");
        return NULL;
    }
    uint32_t radix = wiring.radix;
    WeftFabricSize size = { .switches = outer->switch_count,
                            .hosts = outer->host_count + wiring.io_count,
                            .switch_ports = (double)outer->switch_count * radix,
                            .widest_radix = radix };
    WeftBuilder builder;
    if (!weft_builder_start(&builder, size, error))
        return NULL;
    builder.fabric->shape = WEFT_SHAPE_GRID;
    builder.fabric->grid = outer->grid;
    for (uint32_t node = 0; node < outer->switch_count; node++)
        weft_add_switch(&builder, radix);
    uint32_t bus = weft_add_link_type(&builder, memory_bus(torus));
    for (uint32_t node = 0; node < outer->switch_count; node++)
        cable_node(&builder, outer, node, bus);
    weft_bg_cable_trees(&builder, &wiring, settings);
    return weft_builder_finish(&builder);
}

WeftFabric *weft_bg_build(const WeftFabric *outer, const WeftSettings *settings, GError **error)
{
    if (!check_shape(outer, error) || !weft_bg_check_wiring(outer, settings, error))
        return NULL;
    return build(outer, weft_bg_wiring(outer, settings), settings, error);
}

WeftFabric *weft_bg_build_torus(const WeftFabric *outer, const WeftSettings *settings,
                                GError **error)
{
    return check_shape(outer, error) ? build(outer, weft_bg_torus_wiring(outer), settings, error)
                                     : NULL;
}
