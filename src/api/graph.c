/* The graph, with every number from the caller checked. */
#include "fabric/names.h"

#include <weft/weft.h>

uint32_t weft_fabric_switch_count(const WeftFabric *fabric)
{
    return fabric->switch_count;
}

uint32_t weft_fabric_host_count(const WeftFabric *fabric)
{
    return fabric->host_count;
}

uint32_t weft_fabric_port_count(const WeftFabric *fabric, uint32_t device)
{
    return device < weft_device_count(fabric) ? weft_radix(fabric, device) : 0;
}

uint32_t weft_fabric_peer(const WeftFabric *fabric, uint32_t device, uint32_t port,
                          uint32_t *peer_port)
{
    uint32_t peer = port < weft_fabric_port_count(fabric, device)
                        ? fabric->ports[fabric->first_port[device] + port].peer
                        : WEFT_NONE;
    if (peer_port)
        *peer_port = peer == WEFT_NONE ? WEFT_NONE : weft_local_port(fabric, peer);
    return peer == WEFT_NONE ? WEFT_NONE : fabric->ports[peer].device;
}

uint32_t weft_fabric_host_switch(const WeftFabric *fabric, uint32_t host)
{
    return host < fabric->host_count ? weft_host_switch(fabric, host) : WEFT_NONE;
}

size_t weft_fabric_device_name(const WeftFabric *fabric, uint32_t device, char *name, size_t size)
{
    g_autofree char *whole =
        device < weft_device_count(fabric) ? weft_device_name(fabric, device) : g_strdup("");
    return (size_t)g_snprintf(name, size, "%s", whole);
}

const char *weft_fabric_shape(const WeftFabric *fabric)
{
    switch (fabric->shape) {
    case WEFT_SHAPE_GRID:
        return fabric->grid.wraps ? "torus" : "mesh";
    case WEFT_SHAPE_HYPERX:
        return "hyperx";
    case WEFT_SHAPE_TREE:
        return "fattree";
    case WEFT_SHAPE_DRAGONFLY:
        return "dragonfly";
    case WEFT_SHAPE_IRREGULAR:
        break;
    }
    return "irregular";
}

uint32_t weft_fabric_side(const WeftFabric *fabric, uint32_t dimension)
{
    bool has_sides = fabric->shape == WEFT_SHAPE_GRID || fabric->shape == WEFT_SHAPE_HYPERX;
    return has_sides && dimension < fabric->grid.dimensions ? fabric->grid.sides[dimension] : 0;
}
