/* Routes with service levels: each pair of hosts has one, and it picks the lane at every hop. It
 * never picks the port. A routing's `candidates` applies them with weft_service_lane. */
#pragma once

#include "routing/routing.h"

enum {
    WEFT_SERVICE_LEVELS = 16,
};

struct WeftServiceLevels {
    const WeftFabric *fabric;
    bool is_by_switch; /* the hosts of one switch send alike, and there are no maps */
    uint32_t *rows;    /* for each host, its place among the senders */
    size_t row_count;
    uint8_t *levels; /* by destination, then by row */
    /* Optional SL-to-VL maps: for each input port, where those of its switch's outputs begin. */
    size_t *first_map;
    uint8_t (*maps)[WEFT_SERVICE_LEVELS];
};

/* Gives the routing levels of 0, and each level the lane of its number. The caller raises
 * lane_count to cover the lanes that it uses. */
WeftServiceLevels *weft_service_levels_attach(WeftRouting *routing, bool is_by_switch,
                                              GError **error);
void weft_service_levels_free(WeftServiceLevels *levels);

static inline uint8_t *weft_service_level(const WeftServiceLevels *levels, uint32_t source,
                                          uint32_t destination)
{
    return &levels->levels[destination * levels->row_count + levels->rows[source]];
}

/* The lane of each level between two ports of a switch, to be filled in. The input is numbered
 * through the fabric, and the output is local. Not for levels by switch. */
uint8_t *weft_service_lane_map(WeftServiceLevels *levels, uint32_t in_port, uint32_t out_port);

/* The lane on which a packet leaves by a local port. */
static inline uint8_t weft_service_lane(const WeftServiceLevels *levels,
                                        const WeftRouteQuery *query, uint32_t out_port)
{
    uint8_t level = *weft_service_level(levels, query->source, query->destination);
    return levels->maps ? levels->maps[levels->first_map[query->in_port] + out_port][level] : level;
}
