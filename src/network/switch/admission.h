/* What may befall a packet between its arrival and its routing: bit errors, a full buffer, servers,
 * and checks. Only runs with shard->has_extras come here. Each function acts at shard->device. */
#pragma once

#include "network/state.h"

/* An item of the packets' pool, for the copies that share an input buffer. */
typedef struct {
    uint32_t copies;
    WeftTime read_until_ps; /* by those that have begun to leave */
} WeftBufferShare;

static inline WeftBufferShare *weft_buffer_share(const WeftShard *shard, uint32_t share)
{
    return weft_pool_at(&shard->partition->cargo, share);
}

/* Sets has_extras, and makes the arrays that the parameters call for. */
void weft_admission_init(WeftShard *shard);

/* False if the packet was dropped, or must be served first. */
bool weft_admit(WeftShard *shard, uint32_t index);

/* Returns the packet that the server has done, and gives it the next. */
uint32_t weft_finish_service(WeftShard *shard, uint32_t station, uint32_t server);

/* Drops a corrupt or expired packet, if this switch looks for those. */
bool weft_passes_checks(WeftShard *shard, uint32_t index);

void weft_drop_admitted(WeftShard *shard, uint32_t index, WeftDropCause cause);
/* The same, and tells the policy. */
void weft_drop_at_output(WeftShard *shard, uint32_t port, uint32_t index, WeftDropCause cause);
void weft_free_buffer_at(WeftShard *shard, const WeftPacket *packet, WeftTime gone_ps);
void weft_free_buffer_now(WeftShard *shard, const WeftPacket *packet);

/* Returns whether credit is due for the packet. */
bool weft_note_departure(WeftShard *shard, uint32_t port, WeftPacket *packet);

/* If not, the packet has been counted as dropped. */
bool weft_host_accepts(WeftShard *shard, uint32_t port, WeftPacket *packet);
