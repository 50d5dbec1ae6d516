/* The waypoints of packets, under a routing that has any. */
#pragma once

#include "network/state.h"

/* As weft_select. At a packet's first switch, it also settles whether and where to detour. */
uint32_t weft_select_with_detour(WeftZone *zone, WeftPacket *packet);
