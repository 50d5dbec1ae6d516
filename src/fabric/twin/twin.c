#include "fabric/twin/twin.h"

#include "fabric/open.h"
#include "fabric/twin/isomorphism.h"
#include "fabric/twin/likely_specs.h"

#include <string.h>

/* The first port of the twin's switch that is not yet taken and leads to the twin of a device. Any
 * host will do for a host. */
static uint32_t find_free_port(const WeftTwin *twin, const bool *is_taken, uint32_t at,
                               uint32_t device)
{
    const WeftFabric *fabric = twin->fabric;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t next = weft_neighbour(fabric, port);
        if (is_taken[port] || next == WEFT_NONE)
            continue;
        if (weft_is_switch(fabric, device) ? next == twin->devices[device]
                                           : !weft_is_switch(fabric, next))
            return port;
    }
    return WEFT_NONE;
}

/* The switches are paired. Both fabrics have as many cables, so this also proves them alike. */
static bool pair_cables(WeftTwin *twin, const WeftFabric *fabric)
{
    g_autofree bool *is_taken = g_new0(bool, twin->fabric->port_count);
    memset(twin->ports, 0xff, fabric->port_count * sizeof *twin->ports);
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t peer = fabric->ports[port].peer;
        if (peer == WEFT_NONE || peer < port)
            continue;
        uint32_t next = fabric->ports[peer].device;
        uint32_t own =
            find_free_port(twin, is_taken, twin->devices[fabric->ports[port].device], next);
        if (own == WEFT_NONE)
            return false;
        twin->ports[port] = own;
        twin->ports[peer] = twin->fabric->ports[own].peer;
        twin->devices[next] = weft_neighbour(twin->fabric, own);
        is_taken[own] = is_taken[twin->ports[peer]] = true;
    }
    return true;
}

static WeftTwin *try_spec(const WeftFabric *fabric, const WeftSwitchGraph *graph, const char *spec)
{
    g_autoptr(WeftTwin) twin = g_new0(WeftTwin, 1);
    twin->fabric = weft_fabric_generate(spec, NULL);
    if (!twin->fabric)
        return NULL;
    g_autoptr(WeftSwitchGraph) other = weft_switch_graph_new(twin->fabric);
    twin->devices = g_new(uint32_t, weft_device_count(fabric));
    twin->ports = g_new(uint32_t, fabric->port_count);
    return weft_find_isomorphism(graph, other, twin->devices) && pair_cables(twin, fabric)
               ? g_steal_pointer(&twin)
               : NULL;
}

WeftTwin *weft_twin_find(const WeftFabric *fabric)
{
    /* Any two switches with cables between them would pass for a torus or a dragonfly. */
    if (fabric->switch_count <= 2)
        return NULL;
    g_autoptr(WeftSwitchGraph) graph = weft_switch_graph_new(fabric);
    g_autoptr(GPtrArray) specs = weft_likely_specs(graph);
    WeftTwin *twin = NULL;
    for (guint i = 0; i < specs->len && !twin; i++)
        twin = try_spec(fabric, graph, specs->pdata[i]);
    return twin;
}

void weft_twin_free(WeftTwin *twin)
{
    if (!twin)
        return;
    g_clear_pointer(&twin->fabric, weft_fabric_free);
    g_free(twin->devices);
    g_free(twin->ports);
    g_free(twin);
}
