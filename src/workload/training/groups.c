#include "workload/training/groups.h"

#include "workload/algorithms/algorithms.h"

typedef struct {
    const WeftTraining *training;
    const WeftSeat *seats;
    const uint32_t *stand_ins;
    WeftTaskBuilder *builder;
} Maker;

/* The groups whose ranks have the same stand-ins. */
typedef struct {
    uint32_t members[2], member_count; /* a stage has no more stand-ins, and a pair no more ranks */
    GArray *groups;
} Crew;

/* The fewest consecutive ranks that make whole copies of a stage and whole expert groups. */
static uint32_t unit_ranks(const WeftSplit *split)
{
    uint32_t copy = split->tensor * split->context, ranks = copy;
    while (ranks % split->expert != 0)
        ranks += copy;
    return ranks;
}

static uint32_t *choose_stand_ins(const WeftTraining *training)
{
    uint32_t stage = weft_stage_ranks(&training->split), unit = unit_ranks(&training->split);
    uint32_t slow_place = training->straggler_rank % stage;
    uint32_t slow_unit = training->straggler_factor > 1 ? slow_place / unit : WEFT_NONE;
    uint32_t *stand_ins = g_new(uint32_t, training->rank_count);
    for (uint32_t rank = 0; rank < training->rank_count; rank++) {
        uint32_t place = rank % stage;
        uint32_t leader = place / unit == slow_unit ? slow_place : slow_unit == 0 ? unit : 0;
        stand_ins[rank] = training->is_in_lockstep ? rank - place + leader : rank;
    }
    return stand_ins;
}

uint32_t weft_stage_neighbour(const WeftTraining *training, uint32_t rank, bool is_next)
{
    uint32_t stage = weft_stage_ranks(&training->split);
    return (rank + (is_next ? stage : training->rank_count - stage)) % training->rank_count;
}

/* Nothing outside a domain can slow what stays inside it, so the stand-in's own group tells how
 * long all such groups take. */
static bool needs_simulating(const Maker *maker, const uint32_t *ranks, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        if (maker->stand_ins[ranks[i]] == ranks[i] ||
            maker->seats[ranks[i]].domain != maker->seats[ranks[0]].domain)
            return true;
    return false;
}

static void join_crew(const Maker *maker, Crew *crew, const uint32_t *ranks, uint32_t size,
                      uint32_t group)
{
    if (!crew->groups) {
        crew->groups = g_array_new(false, false, sizeof(uint32_t));
        crew->members[crew->member_count++] = maker->stand_ins[ranks[0]];
        for (uint32_t i = 1; i < size && crew->member_count == 1; i++)
            if (maker->stand_ins[ranks[i]] != crew->members[0])
                crew->members[crew->member_count++] = maker->stand_ins[ranks[i]];
    }
    g_array_append_val(crew->groups, group);
}

/* `ranks` holds one group after another. Returns the communicator of each stand-in. */
static uint32_t *make_communicators(const Maker *maker, const GArray *all_ranks, uint32_t size,
                                    bool are_pairs)
{
    uint32_t rank_count = maker->training->rank_count;
    uint32_t *of_rank = g_new0(uint32_t, rank_count);
    g_autofree Crew *crews = g_new0(Crew, rank_count);
    for (guint first = 0; first < all_ranks->len; first += size) {
        const uint32_t *ranks = &g_array_index(all_ranks, uint32_t, first);
        if (!needs_simulating(maker, ranks, size))
            continue;
        uint32_t group = are_pairs ? weft_task_builder_pair(maker->builder, ranks[0], ranks[1])
                                   : weft_task_builder_communicator(maker->builder, ranks, size);
        if (maker->training->is_in_lockstep)
            join_crew(maker, &crews[maker->stand_ins[ranks[0]]], ranks, size, group);
        for (uint32_t i = 0; i < (are_pairs ? 1 : size); i++)
            of_rank[ranks[i]] = group;
    }
    for (Crew *crew = crews; crew < crews + rank_count; crew++) {
        if (!crew->groups)
            continue;
        uint32_t number =
            weft_task_builder_crew(maker->builder, crew->members, crew->member_count,
                                   (uint32_t *)(void *)crew->groups->data, crew->groups->len);
        for (uint32_t i = 0; i < (are_pairs ? 1 : crew->member_count); i++)
            of_rank[crew->members[i]] = number;
        g_array_unref(crew->groups);
    }
    return of_rank;
}

static uint32_t *make_lines(const Maker *maker, WeftAxisOfRanks axis)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t first = 0; first < maker->training->rank_count; first++)
        for (uint32_t place = 0; weft_place_on(axis, first) == 0 && place < axis.side; place++)
            g_array_append_vals(ranks, &(uint32_t){ weft_rank_at(axis, first, place) }, 1);
    return make_communicators(maker, ranks, axis.side, false);
}

static uint32_t *make_pairs(const Maker *maker, bool is_next)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t rank = 0; rank < maker->training->rank_count; rank++) {
        uint32_t pair[] = { rank, weft_stage_neighbour(maker->training, rank, is_next) };
        g_array_append_vals(ranks, pair, 2);
    }
    return make_communicators(maker, ranks, 2, true);
}

void weft_training_groups_init(WeftTrainingGroups *groups, const WeftTraining *training,
                               const WeftSeat *seats, WeftTaskBuilder *builder)
{
    const WeftSplit *split = &training->split;
    uint32_t stage = weft_stage_ranks(split);
    const WeftAxisOfRanks axes[] = {
        [WEFT_TENSOR_GROUP] = { split->tensor, 1 },
        [WEFT_CONTEXT_GROUP] = { split->context, split->tensor },
        [WEFT_EXPERT_GROUP] = { split->expert, 1 },
        [WEFT_DATA_GROUP] = { stage / split->tensor, split->tensor },
        [WEFT_EXPERT_DATA_GROUP] = { split->expert > 1 ? stage / split->expert : 1, split->expert },
    };
    *groups = (WeftTrainingGroups){ .stand_ins = choose_stand_ins(training) };
    Maker maker = { training, seats, groups->stand_ins, builder };
    for (size_t kind = 0; kind < WEFT_GROUP_KINDS; kind++) {
        bool is_line = kind < G_N_ELEMENTS(axes);
        groups->sizes[kind] = is_line ? axes[kind].side : MIN(split->pipeline, 2);
        if (groups->sizes[kind] > 1)
            groups->communicators[kind] = is_line ? make_lines(&maker, axes[kind])
                                                  : make_pairs(&maker, kind == WEFT_TO_NEXT_STAGE);
    }
    if (training->is_in_lockstep)
        weft_task_builder_stand_ins(builder, groups->stand_ins);
}

void weft_training_groups_clear(WeftTrainingGroups *groups)
{
    g_free(groups->stand_ins);
    for (size_t kind = 0; kind < WEFT_GROUP_KINDS; kind++)
        g_free(groups->communicators[kind]);
}
