/* All that a workload and a backend know of each other. */
#pragma once

#include "engine/world.h"
#include "workload/message.h"

typedef bool WeftNextMessage(void *context, uint32_t host, WeftMessage *message);

/* A host that is about to be called on. */
typedef struct {
    uint32_t host;
    const WeftEnvelope *envelope; /* that it will receive from this source, or NULL */
} WeftVisit;

/* Where messages come from. Calls for a host come only from its own partition. */
typedef struct {
    /* A host's next message. False if it has none for now. It may lie in the future only if nothing
     * can bring about an earlier one, which would wait behind it. */
    WeftNextMessage *next;
    /* Optional. Returns whether the destination may now have a new message to send. */
    bool (*delivered)(void *context, const WeftMessage *message, WeftTime now_ps);
    void *context;
    uint32_t more_receivers; /* than one, of each message */
    bool has_envelopes;
    /* The longest message, if a host's messages to different hosts are to take turns; else 0. */
    uint64_t interleaved_bytes;
    /* With envelopes: notes the arrival of a piece, and says whether its message is now whole. */
    bool (*completes)(void *context, const WeftMessage *piece);
    /* Optional, for a source that keeps time. The first comes before other
     * calls at that time, and does all that is due. The second says when more will be. */
    void (*catch_up)(void *context, uint32_t partition, WeftTime now_ps, uint32_t host);
    WeftTime (*wake_ps)(void *context, uint32_t host);
    /* Optional, for the same: the messages that stay in the node, which wait for no others. */
    WeftNextMessage *next_in_node;
    /* Optional, under WeftCarriage.takes_flows: the last byte of a message, from `next` or
     * `next_in_node`, has left its source. */
    void (*sent)(void *context, const WeftMessage *message);
    /* Optional: `next` is about to be called. It may only warm the cache for it. */
    void (*foresee)(void *context, uint32_t host);
    /* Optional, and likewise, for any calls at hosts that have much state. */
    void (*foresee_visits)(void *context, const WeftVisit *visits, size_t count);
} WeftMessageSource;

/* How a backend carries one class of messages. */
typedef struct {
    uint32_t grain_bytes; /* the most that travels as one unit */
    uint64_t piece_bytes; /* of a long message, that it wants at a time */
    WeftTime host_delay_ps;
    const uint32_t *nodes; /* of each host; NULL if no hosts have links of their own between them */
    /* It takes all that a host has at once, sends those for one destination in their order, and
     * says when each is `sent`. A collective that has phases goes WEFT_IN_PHASES; in any other, a
     * rank sends one message after another. Only algorithms cut pieces, and a message whose
     * envelope is_endless has UINT64_MAX bytes. */
    bool takes_flows;
} WeftCarriage;

/* The hosts that this process simulates: all, when zeroed. The others' state must stay zero. */
typedef struct {
    const WeftWorld *world;
    bool (*holds)(const void *backend, uint32_t host);
    const void *backend;
} WeftHeldHosts;

static inline bool weft_is_held(const WeftHeldHosts *held, uint32_t host)
{
    return !held->holds || held->holds(held->backend, host);
}
