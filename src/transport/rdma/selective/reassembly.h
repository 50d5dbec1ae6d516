/* The receiver of selective repeat: it places packets as they come, and says which it has. */
#pragma once

#include "transport/rdma/queue_pair.h"

/* A packet that lies beyond a missing one. */
typedef struct {
    bool has_arrived : 1, is_first : 1, is_last : 1, is_part : 1, is_stripe : 1;
    bool is_delivered : 1; /* its message, of which it is the last */
    uint16_t payload_bytes;
    /* At either end of a run of one message's packets: how far away the other end is. */
    uint16_t run_packets;
    WeftTime created_ps;
    WeftEnvelope envelope;
} WeftPlaced;

/* It exists from a connection's first packet until it owes the sender nothing. */
struct WeftReassembly {
    WeftPlaced *ring;  /* by PSN; NULL until a packet comes early */
    uint32_t capacity; /* a power of two */
    uint32_t early_count;
    uint32_t end_psn; /* past the highest that has arrived */
    /* The packets since the last ACK. */
    uint32_t unreported_count, lowest_psn, highest_psn;
    bool is_asked; /* for an ACK, by a packet that others have yet to catch up with */
};

static inline WeftPlaced *weft_placed_at(const WeftReassembly *reassembly, uint32_t psn)
{
    return &reassembly->ring[psn & (reassembly->capacity - 1)];
}

void weft_rdma_place(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);
