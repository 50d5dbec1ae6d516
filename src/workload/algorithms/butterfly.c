/* Recursive halving and doubling, in which partners differ in one bit. After Thakur, Rabenseifner
 * and Gropp, "Optimization of collective communication operations in MPICH" (2005). */
#include "workload/algorithms/blocks.h"

enum {
    LONG_BLOCK_BYTES = 1024,
};

/* With ranks to spare beyond a power of two, the first ones pair up: the even one hands its data to
 * the odd one at the start, and gets its result back at the end. The others are the members. */
typedef struct {
    const WeftCollective *collective;
    uint32_t stages, spare, member;
    uint32_t steps_a_turn; /* a send and a receive, perhaps after the same for a signal */
} Butterfly;

/* A turn's send, or with `is_receive` the partner's send as this rank sees it. */
typedef WeftStep Exchange(const Butterfly *butterfly, uint32_t turn, bool is_receive);

static uint32_t first_rank_of(const Butterfly *butterfly, uint32_t member)
{
    return member + MIN(member, butterfly->spare);
}

static uint32_t partner_of(const Butterfly *butterfly, uint32_t distance)
{
    return first_rank_of(butterfly, (butterfly->member ^ distance) + 1) - 1;
}

static WeftStep swap_vectors(const Butterfly *butterfly, uint32_t turn, bool is_receive)
{
    (void)is_receive;
    WeftStep step =
        weft_send_step(partner_of(butterfly, 1u << turn), 0, 0, butterfly->collective->bytes);
    step.reduces = true;
    return step;
}

/* Where a member's share begins. Blocks stay with their ranks, but a vector can be cut evenly. */
static uint64_t share_offset(const Butterfly *butterfly, uint32_t member)
{
    uint64_t bytes = butterfly->collective->bytes, members = 1u << butterfly->stages;
    if (weft_collective_has_blocks(butterfly->collective->kind))
        return first_rank_of(butterfly, member) * bytes;
    return member * (bytes / members) + MIN(member, bytes % members);
}

/* The turns of a reduce-scatter by halving, and then those of an allgather by doubling. */
static WeftStep swap_shares(const Butterfly *butterfly, uint32_t turn, bool is_receive)
{
    bool reduces = turn < butterfly->stages;
    uint32_t distance = 1u << (reduces ? butterfly->stages - 1 - turn : turn - butterfly->stages);
    uint32_t first = (butterfly->member ^ (reduces == is_receive ? 0 : distance)) & -distance;
    uint64_t offset = share_offset(butterfly, first);
    uint64_t bytes = share_offset(butterfly, first + distance) - offset;
    WeftStep step = weft_send_step(partner_of(butterfly, distance), 0, offset, bytes);
    step.reduces = reduces;
    return step;
}

static WeftStep double_shares(const Butterfly *butterfly, uint32_t turn, bool is_receive)
{
    return swap_shares(butterfly, butterfly->stages + turn, is_receive);
}

static void take_turn(const Butterfly *butterfly, Exchange *exchange, uint32_t index,
                      WeftStep *step)
{
    uint32_t turn = index / butterfly->steps_a_turn;
    bool is_signal = index % butterfly->steps_a_turn + 2 < butterfly->steps_a_turn,
         is_receive = index % 2;
    WeftStep send = exchange(butterfly, turn, is_receive);
    if (send.bytes == 0)
        return;
    if (is_signal)
        send =
            (WeftStep){ .kind = WEFT_STEP_SEND, .peer = send.peer, .bytes = 1, .is_signal = true };
    send.tag = 1 + index / 2;
    *step = is_receive ? weft_receive_step(send.tag, 1) : send;
}

static void fold(const WeftCollective *collective, uint32_t rank, bool is_start, WeftStep *step)
{
    bool is_one_block = collective->kind == (is_start ? WEFT_ALLGATHER : WEFT_REDUCE_SCATTER);
    *step =
        weft_blocks_step(collective, rank % 2 == is_start, rank ^ 1, 0,
                         is_one_block ? rank & ~1u : 0, is_one_block ? 1 : collective->rank_count);
    step->reduces = is_start && !is_one_block;
}

/* Folding puts the members out of step, and long data from one that is ahead would slow
 * what its partner is still receiving. So, as under MPI's rendezvous, it waits to be asked. */
bool weft_butterfly_asks(const WeftCollective *collective)
{
    uint32_t count = collective->rank_count;
    return (count & (count - 1)) != 0 &&
           weft_collective_algorithm_bytes(collective) / count >= LONG_BLOCK_BYTES;
}

static bool fly(const WeftCollective *collective, Exchange *exchange, uint32_t passes,
                uint32_t rank, uint64_t index, WeftStep *step)
{
    uint32_t stages = g_bit_storage(collective->rank_count) - 1;
    uint32_t spare = collective->rank_count - (1u << stages);
    uint32_t steps_a_turn = weft_butterfly_asks(collective) ? 4 : 2,
             last = steps_a_turn * passes * stages + 1;
    bool is_paired = rank < 2 * spare;
    if (index > last)
        return false;
    if (index == 0 || index == last) {
        if (is_paired)
            fold(collective, rank, index == 0, step);
    } else if (!is_paired || rank % 2 == 1) {
        Butterfly butterfly = { collective, stages, spare, is_paired ? rank / 2 : rank - spare,
                                steps_a_turn };
        take_turn(&butterfly, exchange, (uint32_t)index - 1, step);
    }
    return true;
}

uint64_t weft_twin_step(const WeftAlgorithm *algorithm, const WeftCollective *collective,
                        uint64_t index)
{
    uint64_t stages = g_bit_storage(collective->rank_count) - 1;
    uint64_t steps_a_turn = weft_butterfly_asks(collective) ? 4 : 2;
    uint64_t turn = (index - 1) / steps_a_turn;
    if (algorithm != &weft_allreduce_halving_doubling || index == 0 || turn >= 2 * stages)
        return index;
    return 1 + (2 * stages - 1 - turn) * steps_a_turn + (index - 1) % steps_a_turn;
}

static bool allreduce_by_doubling(const WeftCollective *collective, uint32_t rank, uint64_t index,
                                  WeftStep *step)
{
    return fly(collective, swap_vectors, 1, rank, index, step);
}

static bool halve(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    return fly(collective, swap_shares, collective->kind == WEFT_ALLREDUCE ? 2 : 1, rank, index,
               step);
}

static bool allgather_by_doubling(const WeftCollective *collective, uint32_t rank, uint64_t index,
                                  WeftStep *step)
{
    return fly(collective, double_shares, 1, rank, index, step);
}

const WeftAlgorithm weft_allreduce_doubling = { "recursive-doubling", WEFT_ALLREDUCE,
                                                .step = allreduce_by_doubling };
const WeftAlgorithm weft_allreduce_halving_doubling = { "halving-doubling", WEFT_ALLREDUCE,
                                                        .step = halve, .phase = weft_phase_of_step,
                                                        .suits_phases = weft_has_many_ranks };
const WeftAlgorithm weft_allgather_doubling = { "recursive-doubling", WEFT_ALLGATHER,
                                                .step = allgather_by_doubling,
                                                .phase = weft_phase_of_step,
                                                .suits_phases = weft_has_many_ranks };
const WeftAlgorithm weft_reduce_scatter_halving = { "recursive-halving", WEFT_REDUCE_SCATTER,
                                                    .step = halve, .phase = weft_phase_of_step,
                                                    .suits_phases = weft_has_many_ranks };
