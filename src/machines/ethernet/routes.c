#include "machines/ethernet/routes.h"

static uint64_t priority_bit(const WeftSettings *settings)
{
    return 1u << weft_settings_count(settings, "ethernet.priority");
}

/* Each priority in use has lanes of its own, and so have control packets. */
static uint32_t lanes_on_offer(const WeftSettings *settings)
{
    uint64_t priorities = weft_settings_class_name(settings, 0) ? 0 : priority_bit(settings);
    for (size_t i = 0; weft_settings_class_name(settings, i); i++) {
        g_autoptr(WeftSettings) own = weft_settings_of_class(settings, i);
        priorities |= priority_bit(own);
    }
    uint32_t groups = (uint32_t)__builtin_popcountll(priorities) + 1;
    return MIN(weft_lanes_on_offer(settings), WEFT_MAX_LANES / groups);
}

static WeftRouting *route(const char *usual, const WeftFabric *fabric, const WeftSettings *settings,
                          GError **error)
{
    uint32_t most_lanes = lanes_on_offer(settings);
    if (weft_settings_is_auto(settings, "routing.algorithm")) {
        g_autoptr(WeftSettings) own = weft_settings_copy(settings);
        weft_settings_resolve(own, "routing.algorithm", usual);
        g_autoptr(WeftRouting) routing = weft_routing_new_within(fabric, own, most_lanes, NULL);
        if (routing && routing->lane_count <= most_lanes)
            return g_steal_pointer(&routing);
    }
    WeftRouting *routing = weft_routing_new_within(fabric, settings, most_lanes, error);
    if (routing)
        routing->is_second_choice = weft_settings_is_auto(settings, "routing.algorithm");
    return routing;
}

WeftRouting *weft_ethernet_route_flows(const WeftFabric *whole,
                                       const WeftFabric *outer G_GNUC_UNUSED,
                                       WeftSettings *settings, GError **error)
{
    return route("ecmp", whole, settings, error);
}

WeftRouting *weft_ethernet_route_packets(const WeftFabric *whole,
                                         const WeftFabric *outer G_GNUC_UNUSED,
                                         WeftSettings *settings, GError **error)
{
    return route("spray", whole, settings, error);
}

const char *weft_ethernet_explain_routing(const WeftRouting *routing,
                                          const WeftSettings *settings G_GNUC_UNUSED)
{
    return routing->is_second_choice
               ? "since every shortest way would need too many lanes or too large a table"
               : NULL;
}
