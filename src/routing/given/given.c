/* Routing by a file of forwarding tables. */
#include "fabric/names.h"
#include "routing/algorithms/algorithms.h"
#include "routing/given/levels.h"
#include "routing/service_levels.h"

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t port = weft_given_port(routing->given, fabric, query->at,
                                    fabric->switch_count + query->destination, query->lid_offset);
    /* The last hop is never routed, so a packet cannot leave its destination's switch. */
    bool is_last = query->at == weft_host_switch(fabric, query->destination);
    if (port == WEFT_NONE || (is_last && weft_is_switch(fabric, weft_neighbour(fabric, port))))
        return 0;
    hops[0] = (WeftHop){ .port = (uint16_t)(port - fabric->first_port[query->at]) };
    if (routing->service_levels && !is_last)
        hops[0].lane = weft_service_lane(routing->service_levels, query, hops[0].port);
    return 1;
}

static char *describe_entry(const WeftRouting *routing, uint32_t at, uint32_t destination)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t lid = routing->given->lids[fabric->switch_count + destination];
    uint32_t number = weft_given_row(routing->given, at)[lid];
    g_autofree char *name = weft_device_name(fabric, at);
    if (lid >= routing->given->first_spare_lid)
        return g_strdup_printf("%s has no entry for that host, which no table lists", name);
    if (number == WEFT_NO_ENTRY)
        return g_strdup_printf("%s has no entry for LID %u", name, lid);
    if (number == 0)
        return g_strdup_printf("%s takes LID %u for its own", name, lid);
    uint32_t next = number > weft_radix(fabric, at)
                        ? WEFT_NONE
                        : weft_neighbour(fabric, fabric->first_port[at] + number - 1);
    g_autofree char *far = next == WEFT_NONE ? NULL : weft_device_name(fabric, next);
    return g_strdup_printf("%s sends LID %u to port %u, which %s%s", name, lid, number,
                           far ? "leads to " : "is uncabled or down", far ? far : "");
}

bool weft_given_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    routing->given = routing->state = weft_given_tables_read(
        routing->fabric, weft_settings_text(settings, "routing.tables"), error);
    routing->free_state = (GDestroyNotify)weft_given_tables_free;
    routing->candidates = candidates;
    routing->describe_entry = describe_entry;
    routing->may_lack_routes = true;
    if (!routing->given || !weft_read_service_levels(routing, settings, error))
        return false;
    /* Service levels are kept only for first LIDs. */
    routing->other_lids = routing->service_levels ? 0 : (1u << routing->given->lmc) - 1;
    return true;
}
