/* Where two hosts have several queue pairs, a message with a packet for each is dealt out to all of
 * them, in stripes. A shorter one takes any one. */
#pragma once

#include "transport/rdma/queue_pair.h"

static inline bool weft_rdma_is_striped(const WeftRdmaPlan *plan, const WeftRdmaProfile *profile,
                                        uint64_t message_bytes)
{
    return profile->more_pairs > 0 &&
           message_bytes > (uint64_t)profile->more_pairs * plan->mtu_bytes;
}

/* One queue pair's part of a request. */
uint32_t weft_rdma_stripe_bytes(const WeftAdapter *adapter, const WeftRdmaProfile *profile,
                                uint32_t bytes, uint32_t pair_index);

/* Takes a stripe that has arrived. True if it was the last, and `message` is now the whole. */
bool weft_rdma_join_stripe(WeftAdapter *adapter, const WeftQp *qp, WeftMessage *message);

/* Notes that a stripe was given up. False if another of its message was already. */
bool weft_rdma_lose_stripe(WeftAdapter *adapter, const WeftQp *qp, const WeftRdmaWork *work);

void weft_rdma_clear_stripes(WeftRdmaCommons *commons);
