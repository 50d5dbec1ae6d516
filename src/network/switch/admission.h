/* What may befall a packet between its arrival and its routing: bit errors, a full buffer, servers,
 * and checks. Only runs with zone->has_extras come here. Each function acts at zone->device. */
#pragma once

#include "network/state.h"

/* An item of the packets' pool, for the copies that share an input buffer. */
typedef struct {
    uint32_t copies;
    WeftTime read_until_ps; /* by those that have begun to leave */
} WeftBufferShare;

static inline WeftBufferShare *weft_buffer_share(const WeftZone *zone, uint32_t share)
{
    return weft_pool_at(&zone->partition->cargo, share);
}

WeftFeature weft_start_checks, weft_start_servers;

/* False if the packet was dropped, or must be served first. */
bool weft_admit(WeftZone *zone, uint32_t index);

/* Returns the packet that the server has done, and gives it the next. */
uint32_t weft_finish_service(WeftZone *zone, uint32_t station, uint32_t server);

/* Drops a corrupt or expired packet, if this switch looks for those. */
bool weft_passes_checks(WeftZone *zone, uint32_t index);

void weft_drop_admitted(WeftZone *zone, uint32_t index, WeftDropCause cause);
/* The same, and tells the policy. */
void weft_drop_at_output(WeftZone *zone, uint32_t port, uint32_t index, WeftDropCause cause);
void weft_free_buffer_at(WeftZone *zone, const WeftPacket *packet, WeftTime gone_ps);

/* Returns whether credit is due for the packet. */
bool weft_note_departure(WeftZone *zone, uint32_t port, WeftPacket *packet);

/* If not, the packet has been counted as dropped. */
bool weft_host_accepts(WeftZone *zone, uint32_t port, WeftPacket *packet);
