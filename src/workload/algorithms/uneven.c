/* Collectives whose blocks differ in size. Each block goes straight to the rank that needs it. */
#include "workload/algorithms/algorithms.h"

#include <math.h>

static uint64_t block_bytes(const WeftCollective *collective, uint32_t from, uint32_t to)
{
    WeftRankBytes sender = collective->uneven[from], receiver = collective->uneven[to];
    if (collective->kind == WEFT_GATHER || collective->kind == WEFT_ALLGATHER)
        return sender.given;
    if (collective->kind != WEFT_ALLTOALL)
        return receiver.taken;
    /* This keeps each rank's totals, and assumes nothing more about pairs. */
    return (uint64_t)llround((double)sender.given * (double)receiver.taken /
                             (double)collective->bytes);
}

static uint64_t count_senders(const WeftCollective *collective, uint32_t rank)
{
    if (collective->kind == WEFT_SCATTER)
        return rank != collective->root && block_bytes(collective, collective->root, rank) > 0;
    if (collective->kind == WEFT_GATHER && rank != collective->root)
        return 0;
    uint64_t count = 0;
    for (uint32_t from = 0; from < collective->rank_count; from++)
        count += from != rank && block_bytes(collective, from, rank) > 0;
    return count;
}

static uint32_t count_peers(const WeftCollective *collective, uint32_t rank)
{
    if (collective->kind == WEFT_GATHER)
        return rank != collective->root;
    bool is_silent = collective->kind == WEFT_SCATTER && rank != collective->root;
    return is_silent ? 0 : collective->rank_count - 1;
}

static bool direct(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    uint32_t peers = count_peers(collective, rank);
    if (index > peers)
        return false;
    if (index == peers) {
        *step = weft_receive_step(0, count_senders(collective, rank));
        return true;
    }
    uint32_t peer = collective->kind == WEFT_GATHER
                        ? collective->root
                        : (rank + 1 + (uint32_t)index) % collective->rank_count;
    uint64_t bytes = block_bytes(collective, rank, peer);
    if (bytes > 0)
        *step = weft_send_step(peer, 0, 0, bytes);
    return true;
}

const WeftAlgorithm weft_uneven_direct = { .name = "direct", .step = direct };
