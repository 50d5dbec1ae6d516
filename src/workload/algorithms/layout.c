#include "workload/algorithms/algorithms.h"

enum {
    MOST_UNPHASED_RANKS = 128,
};

WeftRankLayout weft_ranks_on_the_grid(const WeftCollective *collective)
{
    const WeftGrid *grid = &collective->grid;
    WeftRankLayout layout;
    layout.count = 0;
    uint32_t stride = grid->hosts_per_switch;
    if (stride > 1)
        layout.axes[layout.count++] = (WeftAxisOfRanks){ stride, 1 };
    for (uint32_t d = 0; d < grid->dimensions; stride *= grid->sides[d++])
        layout.axes[layout.count++] = (WeftAxisOfRanks){ grid->sides[d], stride };
    return layout;
}

WeftAxisOfRanks weft_longest_axis(const WeftCollective *collective)
{
    const WeftGrid *grid = &collective->grid;
    WeftAxisOfRanks longest = { 1, 1 };
    uint32_t stride = grid->hosts_per_switch;
    for (uint32_t d = 0; d < grid->dimensions; stride *= grid->sides[d++])
        if (grid->sides[d] > longest.side)
            longest = (WeftAxisOfRanks){ grid->sides[d], stride };
    return longest;
}

uint32_t weft_ranks_per_node(const WeftSeat *seats, uint32_t rank_count)
{
    uint32_t size = 1;
    while (size < rank_count && seats[size].node == seats->node)
        size++;
    if (size == 1 || rank_count % size != 0)
        return 1;
    for (uint32_t rank = size; rank < rank_count; rank++)
        if (seats[rank].node != seats[rank - rank % size].node ||
            seats[rank].place != seats[rank % size].place)
            return 1;
    return size;
}

void weft_phase_add_line(WeftPhase *phase, const WeftCollective *collective, WeftAxisOfRanks axis,
                         uint32_t first_rank, uint64_t bytes, uint64_t message_count)
{
    uint32_t first = phase->members->len;
    for (uint32_t place = 0; place < axis.side; place++)
        weft_phase_add_member(phase, collective, first_rank + place * axis.stride);
    weft_phase_add_clique(phase, first, bytes, message_count);
}

bool weft_needs_a_grid(const WeftCollective *collective, GError **error)
{
    return collective->grid.dimensions >= 2 ||
           weft_refuse(error, "it needs one rank on every host of a mesh or torus of two or more "
                              "dimensions");
}

static bool add_send(WeftSubset subset, uint32_t rank, uint64_t index, WeftStep *sum,
                     uint64_t *count)
{
    WeftStep step = { 0 };
    bool has_step = subset.algorithm->step(subset.own, rank, index, &step);
    if (step.kind == WEFT_STEP_SEND) {
        *sum = (WeftStep){ .peer = step.peer, .bytes = sum->bytes + step.bytes };
        ++*count;
    }
    return has_step;
}

bool weft_phase_add_step(WeftPhase *phase, WeftSubset subset, uint32_t rank, uint64_t index,
                         uint64_t twin)
{
    WeftStep sum = { 0 };
    uint64_t count = 0;
    bool has_step = add_send(subset, rank, index, &sum, &count);
    if (twin != index) {
        add_send(subset, rank, twin, &sum, &count);
        phase->pace = WEFT_PACE_RING;
        phase->hops = phase->turns = 2;
    }
    if (count > 0)
        weft_phase_add_pair(phase, subset.whole, subset.first + rank * subset.stride,
                            subset.first + sum.peer * subset.stride, sum.bytes, count);
    return has_step;
}

bool weft_phase_of_step(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftSubset all = { collective->algorithm, collective, collective, 0, 1 };
    uint64_t twin = weft_twin_step(collective->algorithm, collective, index);
    bool has_step = twin < index;
    for (uint32_t rank = 0; twin >= index && rank < collective->rank_count; rank++)
        has_step |= weft_phase_add_step(phase, all, rank, index, twin);
    return has_step;
}

bool weft_has_many_ranks(const WeftCollective *collective)
{
    return collective->rank_count > MOST_UNPHASED_RANKS;
}
