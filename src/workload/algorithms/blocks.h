/* Schedules that move a collective's data as one block for each rank. Several kinds are built from
 * them. Each has the form of an algorithm's `step`. */
#pragma once

#include "workload/algorithms/algorithms.h"

typedef bool WeftSchedule(const WeftCollective *collective, uint32_t rank, uint64_t index,
                          WeftStep *step);

/* These take 1 + weft_doublings() steps, with tags below that. */
WeftSchedule weft_binomial_scatter, weft_binomial_gather;
/* Turn t is a send and a receive with tag t. */
WeftSchedule weft_ring_allgather, weft_bruck_reduce_scatter;

/* Of a pipeline that has `steps_a_piece` steps for each piece, with one receive at most. */
bool weft_abridge(WeftSchedule *pipeline, uint32_t steps_a_piece, const WeftCollective *collective,
                  uint32_t rank, uint64_t index, WeftStep *step);

/* Where a block begins. A vector is cut as evenly as bytes allow. Past the last block the count
 * goes on, round the buffer again. */
static inline uint64_t weft_block_offset(const WeftCollective *collective, uint64_t block)
{
    if (weft_collective_has_blocks(collective->kind))
        return block * collective->bytes;
    uint64_t count = collective->rank_count, rest = block % count;
    return block / count * collective->bytes + rest * (collective->bytes / count) +
           MIN(rest, collective->bytes % count);
}

/* Sends or awaits `count` blocks from `first` on. Neither end does anything if they are empty. */
static inline WeftStep weft_blocks_step(const WeftCollective *collective, bool is_receive,
                                        uint32_t peer, uint64_t tag, uint64_t first, uint64_t count)
{
    uint64_t offset = weft_block_offset(collective, first);
    uint64_t bytes = weft_block_offset(collective, first + count) - offset;
    if (bytes == 0)
        return (WeftStep){ 0 };
    return is_receive ? weft_receive_step(tag, 1)
                      : weft_send_step(peer % collective->rank_count, tag, offset, bytes);
}

/* One schedule and then another. The first has `steps` steps and tags below that. */
static inline bool weft_in_sequence(WeftSchedule *first, uint64_t steps, WeftSchedule *second,
                                    const WeftCollective *collective, uint32_t rank, uint64_t index,
                                    WeftStep *step)
{
    if (index < steps)
        return first(collective, rank, index, step);
    bool has_step = second(collective, rank, index - steps, step);
    step->tag = (uint32_t)((step->tag + steps) % WEFT_TAG_COUNT);
    return has_step;
}
