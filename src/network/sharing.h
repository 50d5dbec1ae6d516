/* Switches whose ports share one buffer, as Ethernet's do. There is no credit: a queue that passes
 * its threshold pauses its sender, or else trims or drops what reaches it.
 *
 * The lanes fall into groups of as many as the routing needs: one for each priority, then one for
 * control. A packet keeps to the group on which its host sent it, unless it is urgent or trimmed.
 * Outputs serve the control group first. It is never paused, marked or trimmed. */
#pragma once

#include "base/units.h"

enum {
    /* Preamble, start delimiter and the gap between frames. WeftPacket.bytes must include them. */
    WEFT_FRAME_GAP_BYTES = 20,
    WEFT_SHORTEST_FRAME_BYTES = 64 + WEFT_FRAME_GAP_BYTES, /* a pause is one */
    WEFT_LONGEST_QUEUE_BYTES = 1 << 30,
};

/* So many bytes, plus what the port sends in so long. */
typedef struct {
    uint32_t bytes;
    WeftTime drain_ps;
} WeftThreshold;

static inline uint32_t weft_threshold_bytes(WeftThreshold threshold, double bits_per_s)
{
    double bytes = threshold.bytes + (double)threshold.drain_ps / weft_sending_ps(1, bits_per_s);
    return (uint32_t)MIN(bytes + 0.5, WEFT_LONGEST_QUEUE_BYTES);
}

/* Random early detection, on the queue that a packet leaves behind it. */
typedef struct {
    WeftThreshold least, most; /* none is marked up to the first, and all beyond the second */
    double probability;        /* at the second; 0 if nothing is ever marked */
} WeftMarking;

typedef struct {
    uint64_t *pool_bytes; /* of each switch, without headroom and reserves; NULL if none shares */
    uint32_t priority_count;
    uint32_t frame_bytes;   /* the longest */
    uint32_t reserve_bytes; /* that a queue may hold however full the pool is */
    /* A queue may hold this times the pool's free bytes (Choudhury and Hahne 1998). */
    double alpha;

    /* Priority flow control. The queue is then all that came in by one lane of one port. */
    bool pauses;
    uint32_t pause_bytes;    /* in place of the dynamic threshold, if not 0 */
    uint32_t resume_bytes;   /* how far below the threshold the queue must fall */
    uint32_t headroom_bytes; /* of each such queue; WEFT_NONE for as much as its cable needs */

    /* Without that, the queue is all that waits for one lane of one port. */
    WeftThreshold queue;    /* in place of the dynamic threshold, if not 0 */
    uint32_t trimmed_bytes; /* what is left of a packet that finds it full; 0 to drop it */

    WeftMarking marking;
} WeftSharing;
