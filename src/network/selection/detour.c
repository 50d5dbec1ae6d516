#include "network/selection/detour.h"

#include "network/selection/selection.h"

enum {
    /* Added to a detour's backlog, so that a passing queue causes none. */
    BIAS_PACKETS = 2,
};

/* How a packet would leave this switch, and how many links it would cross in all. */
typedef struct {
    uint32_t port, lane, links;
} Way;

/* Makes the very choices that the packet would. */
static Way try_way(const WeftShard *shard, const WeftPacket *packet, const WeftWaypoint *waypoint)
{
    const WeftRouting *routing = shard->parameters.routing;
    const WeftFabric *fabric = shard->fabric;
    WeftRouteQuery query = weft_route_query(shard, packet);
    Way way = { 0 };
    for (;; way.links++) {
        if (waypoint && weft_is_at_waypoint(waypoint, query.at))
            waypoint = NULL;
        if (!waypoint && query.at == query.destination_switch)
            return way;
        WeftRouteQuery asked = waypoint ? weft_aim_at_waypoint(query, waypoint) : query;
        size_t count = routing->candidates(routing, &asked, shard->hops);
        WeftHop hop = weft_random_hop(shard, packet, query.at, count);
        uint32_t port = fabric->first_port[query.at] + hop.port;
        if (way.links == 0)
            way = (Way){ .port = port, .lane = hop.lane };
        query.at = weft_neighbour(fabric, port);
        query.in_port = fabric->ports[port].peer;
        query.in_lane = hop.lane;
    }
}

/* What waits for a way's first link, and what has crossed it but not yet left the next switch. */
static int64_t backlog_bytes(const WeftShard *shard, Way way, bool in_own_lane)
{
    const WeftOutput *output = weft_output(shard, way.port);
    int64_t bytes = 0;
    for (uint32_t lane = 0; lane < shard->parameters.lane_count; lane++)
        if (!in_own_lane || shard->routing_lane[lane] == way.lane)
            bytes +=
                weft_full_credit_bytes(shard, output, lane) - weft_lane_room_bytes(output, lane);
    return bytes;
}

/* Two ways that leave by one port differ only in their lanes' backlogs (Kim et al. 2008). */
static bool is_worth_a_detour(const WeftShard *shard, const WeftPacket *packet,
                              const WeftWaypoint *waypoint)
{
    Way direct = try_way(shard, packet, NULL), detour = try_way(shard, packet, waypoint);
    bool share_a_port = direct.port == detour.port;
    return backlog_bytes(shard, direct, share_a_port) * direct.links >
           (backlog_bytes(shard, detour, share_a_port) + (int64_t)BIAS_PACKETS * packet->bytes) *
               detour.links;
}

/* As WeftPacketExtra.waypoint. */
static uint32_t choose_waypoint(const WeftShard *shard, const WeftPacket *packet)
{
    const WeftRouting *routing = shard->parameters.routing;
    if (shard->device == packet->destination_switch)
        return 0;
    uint32_t drawn = weft_drawn_waypoint(routing, packet->salt);
    const WeftWaypoint *waypoint = &routing->waypoints[drawn];
    if (!weft_can_detour(routing, shard->device))
        return 0;
    bool is_taken = !routing->detours_are_optional || is_worth_a_detour(shard, packet, waypoint);
    return is_taken ? drawn + 1 : 0;
}

uint32_t weft_select_with_detour(WeftShard *shard, WeftPacket *packet)
{
    const WeftRouting *routing = shard->parameters.routing;
    if (routing->waypoint_count == 0)
        return weft_select(shard, packet);
    WeftPacketExtra *extra = weft_packet_extra(packet);
    if (packet->hops == 0)
        extra->waypoint = choose_waypoint(shard, packet);
    if (extra->waypoint &&
        weft_is_at_waypoint(&routing->waypoints[extra->waypoint - 1], shard->device))
        extra->waypoint = 0;
    if (!extra->waypoint)
        return weft_select(shard, packet);
    WeftRouteQuery query = weft_aim_at_waypoint(weft_route_query(shard, packet),
                                                &routing->waypoints[extra->waypoint - 1]);
    return weft_select_hop(shard, packet, &query);
}
