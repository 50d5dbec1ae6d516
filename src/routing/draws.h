/* The random choices that a packet's salt makes on its way. */
#pragma once

#include "base/random.h"
#include "routing/routing.h"

/* Among a switch's candidates. */
static inline uint32_t weft_drawn_place(uint32_t salt, uint32_t at, size_t count)
{
    return weft_random_below(weft_random_vary(salt, at), (uint32_t)count);
}

/* No switch has this number, so the draw is independent of those among hops. */
static inline uint32_t weft_drawn_waypoint(const WeftRouting *routing, uint32_t salt)
{
    return weft_drawn_place(salt, WEFT_NONE, routing->waypoint_count);
}

/* What switches hash of a flow: its source, and a number that tells it from that host's others. */
static inline uint32_t weft_flow_salt(uint64_t seed, uint32_t source, uint32_t number)
{
    return weft_random_vary(weft_random_vary((uint32_t)seed, source), number);
}
