/* Writes one rank's tasks in the order of its program. */
#pragma once

#include "workload/tasks/builder.h"

enum {
    WEFT_MOST_AWAITED = 16,
    WEFT_BARRIER_BYTES = 8,
};

typedef struct {
    WeftTaskBuilder *builder;
    uint32_t rank;
    uint32_t last; /* the task after which the next one begins, or WEFT_NONE */
    /* Receives that the next computation or collective waits for too. */
    uint32_t awaited[WEFT_MOST_AWAITED], awaited_count;
} WeftScript;

/* Refuses, before it is built, a graph of so many tasks. `keys` are those that would shrink it. */
bool weft_script_check_length(double task_count, const char *keys, GError **error);

static inline WeftScript weft_script(WeftTaskBuilder *builder, uint32_t rank)
{
    return (WeftScript){ .builder = builder, .rank = rank, .last = WEFT_NONE };
}

/* Neither blocks, and with a peer of WEFT_NONE neither does anything. */
void weft_script_send(WeftScript *script, uint32_t peer, uint64_t tag, uint64_t bytes);
void weft_script_receive(WeftScript *script, uint32_t peer, uint64_t tag, uint64_t bytes);

/* What follows begins when this task has finished. */
void weft_script_block(WeftScript *script, WeftTask task);
void weft_script_compute(WeftScript *script, WeftTime time_ps);
void weft_script_collective(WeftScript *script, WeftCollectiveKind kind, uint32_t communicator,
                            uint64_t bytes);

/* A share of some bytes, rounded up. */
static inline uint64_t weft_share_bytes(uint64_t bytes, uint32_t shares)
{
    g_assert(shares > 0);
    return (bytes + shares - 1) / shares;
}
