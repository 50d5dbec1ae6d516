/* What the two ends of selective repeat tell each other.
 *
 * A request has the number of its copy in place of a syndrome. An ACK's PSN is the last of those
 * that have all arrived, as usual, and the rest of it lies in place of the packet's created_ps. */
#pragma once

#include "transport/rdma/queue_pair.h"

enum {
    WEFT_SACK_PACKETS = 32,
    WEFT_SACK_COPIES = 16,
    WEFT_SACK_PSNS = 1 << 20,
};

typedef enum {
    WEFT_SACK_FOR_NONE,
    WEFT_SACK_FOR_ARRIVAL,
    WEFT_SACK_FOR_MARK,
    WEFT_SACK_FOR_TRIM, /* a NACK */
} WeftSackCause;

typedef union {
    struct {
        uint32_t arrived;     /* bit n is for the packet n before the top one */
        unsigned top : 20;    /* the low bits of its PSN */
        unsigned subject : 5; /* the packet that caused it, counted back from the top */
        unsigned copy : 4;    /* of that packet */
        unsigned cause : 2;
        unsigned is_negative : 1; /* always, so that arbitration by age does not starve it */
    };
    WeftTime in_place_of_ps;
} WeftSack;

G_STATIC_ASSERT(sizeof(WeftSack) == sizeof(WeftTime));

static inline uint32_t weft_sack_top_psn(WeftSack sack, uint32_t near)
{
    return near + (sack.top - near + WEFT_SACK_PSNS / 2) % WEFT_SACK_PSNS - WEFT_SACK_PSNS / 2;
}

/* Whether a packet that has been overtaken is lost. */
static inline bool weft_rdma_gaps_are_losses(const WeftRdmaPlan *plan)
{
    return !plan->reorders && plan->paths->keeps_one_path;
}
