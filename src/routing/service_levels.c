#include "routing/service_levels.h"

#include "base/memory.h"

static void number_rows(WeftServiceLevels *levels)
{
    const WeftFabric *fabric = levels->fabric;
    g_autofree uint32_t *row_from_1 = g_new0(uint32_t, weft_device_count(fabric));
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t sender =
            levels->is_by_switch ? weft_host_switch(fabric, host) : fabric->switch_count + host;
        if (row_from_1[sender] == 0)
            row_from_1[sender] = (uint32_t)++levels->row_count;
        levels->rows[host] = row_from_1[sender] - 1;
    }
}

WeftServiceLevels *weft_service_levels_attach(WeftRouting *routing, bool is_by_switch,
                                              GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    WeftServiceLevels *levels = routing->service_levels = g_new(WeftServiceLevels, 1);
    *levels = (WeftServiceLevels){ .fabric = fabric,
                                   .is_by_switch = is_by_switch,
                                   .rows = g_new(uint32_t, fabric->host_count) };
    number_rows(levels);
    size_t bytes = levels->row_count * fabric->host_count;
    if (!weft_memory_check((double)bytes, "the service levels", error))
        return NULL;
    levels->levels = g_malloc0(bytes);
    return levels;
}

void weft_service_levels_free(WeftServiceLevels *levels)
{
    g_free(levels->rows);
    g_free(levels->levels);
    g_free(levels->first_map);
    g_free(levels->maps);
    g_free(levels);
}

static void start_maps(WeftServiceLevels *levels)
{
    const WeftFabric *fabric = levels->fabric;
    uint32_t port_count = fabric->first_port[fabric->switch_count];
    size_t count = 0;
    levels->first_map = g_new(size_t, port_count);
    for (uint32_t port = 0; port < port_count; port++) {
        levels->first_map[port] = count;
        count += weft_radix(fabric, fabric->ports[port].device);
    }
    levels->maps = g_malloc_n(count, sizeof *levels->maps);
    for (size_t map = 0; map < count; map++)
        for (uint32_t level = 0; level < WEFT_SERVICE_LEVELS; level++)
            levels->maps[map][level] = (uint8_t)level;
}

uint8_t *weft_service_lane_map(WeftServiceLevels *levels, uint32_t in_port, uint32_t out_port)
{
    if (!levels->maps)
        start_maps(levels);
    return levels->maps[levels->first_map[in_port] + out_port];
}
