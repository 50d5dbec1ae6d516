/* Packets that could take none of their candidates wait in one list for each switch, longest
 * waiting first, until one of those can be had. Each function acts at zone->device. */
#pragma once

#include "network/state.h"

/* After a lane has gained room. */
void weft_offer_room(WeftZone *zone, uint32_t port, uint32_t lane);

/* Where packets take only free links: after the link has fallen free, or any lane has gained room.
 */
void weft_offer_link(WeftZone *zone, uint32_t port);

/* A link of zone->device is stalled no longer if all that waited for it have gone another way. */
void weft_end_forsaken_stalls(WeftZone *zone);
