/* A source of messages whose hosts are the ranks of a collective, and run it round after round. */
#pragma once

#include "workload/collective.h"

typedef struct WeftRanks WeftRanks;

/* The collective must outlive them. */
WeftRanks *weft_ranks_new(const WeftCollective *collective, uint64_t rounds, WeftTime start_ps,
                          uint32_t host_count);
void weft_ranks_free(WeftRanks *ranks);

WeftMessageSource weft_ranks_source(WeftRanks *ranks);

typedef struct {
    uint64_t round;   /* from 1 */
    uint64_t missing; /* messages that it waits for; 0 if it waits to send */
} WeftRankWait;

/* False if the rank has finished its last round. */
bool weft_rank_is_waiting(const WeftRanks *ranks, uint32_t rank, WeftRankWait *wait);
