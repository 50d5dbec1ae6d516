#include "workload/seats.h"

#include "fabric/domains.h"
#include "fabric/names.h"

WeftSeat *weft_seats_on_hosts(const WeftFabric *fabric, const WeftSettings *settings,
                              const uint32_t *hosts, uint32_t rank_count)
{
    g_autofree uint32_t *domains = weft_host_domains(fabric, settings);
    WeftSeat *seats = g_new(WeftSeat, rank_count);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        seats[rank] = (WeftSeat){ hosts[rank], weft_first_host_of_node(fabric, hosts[rank]),
                                  domains[hosts[rank]], weft_host_rail(fabric, hosts[rank]), 0 };
    return seats;
}

/* An array of each node's hosts, which rise. */
static GPtrArray *gather_by_node(const WeftFabric *fabric, const GArray *hosts)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree GArray **by_first_host = g_new0(GArray *, fabric->host_count);
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        GArray **node = &by_first_host[weft_first_host_of_node(fabric, host)];
        if (!*node)
            g_ptr_array_add(nodes, *node = g_array_new(false, false, sizeof(uint32_t)));
        g_array_append_val(*node, host);
    }
    for (guint i = 0; i < nodes->len; i++)
        g_array_sort(nodes->pdata[i], weft_compare_numbers);
    return nodes;
}

GArray *weft_seats_on_gpus(const WeftFabric *fabric, const WeftSettings *settings,
                           const GArray *hosts, uint32_t gpus)
{
    g_autofree uint32_t *domains = weft_host_domains(fabric, settings);
    g_autoptr(GPtrArray) nodes = gather_by_node(fabric, hosts);
    GArray *seats = g_array_new(false, false, sizeof(WeftSeat));
    for (guint i = 0; i < nodes->len; i++) {
        const GArray *adapters = nodes->pdata[i];
        for (uint32_t gpu = 0; gpu < gpus; gpu++) {
            uint32_t host = g_array_index(adapters, uint32_t, gpu * adapters->len / gpus);
            WeftSeat seat = { host, weft_first_host_of_node(fabric, host), domains[host], gpu, 0 };
            const WeftSeat *last = gpu ? &g_array_index(seats, WeftSeat, seats->len - 1) : NULL;
            if (last && last->host == host && !weft_settings_is_auto(settings, "node.rate"))
                seat.slot = last->slot + 1;
            g_array_append_val(seats, seat);
        }
    }
    return seats;
}
