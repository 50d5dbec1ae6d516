#include "workload/tasks/crews.h"

#include <string.h>

typedef struct {
    WeftCollective whole; /* the first part, but for its algorithm and kernel */
    uint32_t count;
    const WeftCollective *parts[];
} SideBySide;

static bool hand_over(const WeftCollective *collective, uint32_t rank, uint64_t index,
                      WeftStep *step)
{
    *step = rank == 0 ? (WeftStep){ WEFT_STEP_SEND, .peer = 1, .bytes = collective->bytes }
                      : (WeftStep){ WEFT_STEP_RECEIVE, .count = 1 };
    return index == 0;
}

const WeftAlgorithm weft_handover = { "direct", WEFT_BROADCAST, .step = hand_over };

/* For an algorithm without phases: all its messages as one, with a hop for each wait. */
static void sum_steps(const WeftCollective *collective, WeftPhase *phase)
{
    phase->pace = WEFT_PACE_RING;
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        uint64_t waits = 0;
        WeftStep step = { 0 };
        for (uint64_t i = 0; collective->algorithm->step(collective, rank, i, &step); i++) {
            waits += step.kind == WEFT_STEP_RECEIVE;
            if (step.kind == WEFT_STEP_SEND)
                weft_phase_add_transfer(
                    phase,
                    (WeftTransfer){ .source = weft_rank_endpoint(collective, rank),
                                    .destination = weft_rank_endpoint(collective, step.peer),
                                    .bytes = step.bytes },
                    !step.continues);
            step = (WeftStep){ 0 };
        }
        phase->hops = MAX(phase->hops, waits);
    }
}

static bool fill_part(const WeftCollective *part, uint32_t index, WeftPhase *phase)
{
    weft_phase_empty(phase);
    if (weft_collective_has_phases(part))
        return part->algorithm->phase(part, index, phase);
    if (index == 0)
        sum_steps(part, phase);
    return index == 0;
}

static double count_crossings(const WeftPhase *phase)
{
    double count = 0;
    for (guint i = 0; i < phase->crossings->len; i++)
        count += g_array_index(phase->crossings, WeftCrossing, i).count;
    return count;
}

/* The longest chain is that which crosses the fabric most often. */
static void merge_pace(WeftPhase *sum, const WeftPhase *phase)
{
    if (count_crossings(phase) > count_crossings(sum)) {
        g_array_set_size(sum->crossings, 0);
        g_array_append_vals(sum->crossings, phase->crossings->data, phase->crossings->len);
        sum->pace = phase->pace;
    }
    sum->hops = MAX(sum->hops, phase->hops);
    sum->least_ps = MAX(sum->least_ps, phase->least_ps);
    sum->delay_ps = MAX(sum->delay_ps, phase->delay_ps);
}

static void merge(WeftPhase *sum, const WeftPhase *phase)
{
    for (guint i = 0; i < phase->cliques->len; i++) {
        WeftClique clique = g_array_index(phase->cliques, WeftClique, i);
        clique.first += sum->members->len;
        g_array_append_val(sum->cliques, clique);
    }
    g_array_append_vals(sum->members, phase->members->data, phase->members->len);
    g_array_append_vals(sum->transfers, phase->transfers->data, phase->transfers->len);
    merge_pace(sum, phase);
    sum->message_count += phase->message_count;
}

static bool fill_all(const WeftCollective *whole, uint32_t index, WeftPhase *phase)
{
    const SideBySide *all = (const SideBySide *)whole;
    g_auto(WeftPhase) other;
    weft_phase_init(&other);
    bool is_filled = false;
    for (uint32_t i = 0; i < all->count; i++)
        if (!is_filled)
            is_filled = fill_part(all->parts[i], index, phase);
        else if (fill_part(all->parts[i], index, &other))
            merge(phase, &other);
    return is_filled;
}

WeftCollective *weft_side_by_side_new(const WeftCollective *const *parts, uint32_t count)
{
    static const WeftAlgorithm side_by_side = { .name = "side-by-side", .phase = fill_all };
    size_t list_bytes = count * sizeof(const WeftCollective *);
    SideBySide *all = g_malloc(sizeof *all + list_bytes);
    all->whole = *parts[0];
    all->whole.algorithm = &side_by_side;
    all->whole.kernel = NULL;
    all->count = count;
    memcpy(all->parts, parts, list_bytes);
    return &all->whole;
}
