#include "workload/training/streams.h"

#include <math.h>
#include <string.h>

static const WeftTaskPurpose group_purposes[WEFT_GROUP_KINDS] = {
    [WEFT_TENSOR_GROUP] = WEFT_FOR_TENSOR,        [WEFT_CONTEXT_GROUP] = WEFT_FOR_CONTEXT,
    [WEFT_EXPERT_GROUP] = WEFT_FOR_EXPERT,        [WEFT_DATA_GROUP] = WEFT_FOR_DATA,
    [WEFT_EXPERT_DATA_GROUP] = WEFT_FOR_DATA,     [WEFT_TO_NEXT_STAGE] = WEFT_FOR_PIPELINE,
    [WEFT_TO_PREVIOUS_STAGE] = WEFT_FOR_PIPELINE,
};

void weft_streams_init(WeftStreams *streams, WeftTraining *training,
                       const WeftTrainingGroups *groups, WeftTaskBuilder *builder, uint32_t rank)
{
    *streams = (WeftStreams){ training,
                              groups,
                              builder,
                              rank,
                              .latest = WEFT_NONE,
                              .awaited = g_array_new(false, false, sizeof(uint32_t)) };
    memset(streams->tails, 0xff, sizeof streams->tails);
    uint32_t stage = training->is_in_lockstep ? weft_stage_ranks(&training->split) : 1;
    for (uint32_t place = 0; place < stage; place++)
        if (groups->stand_ins[rank - rank % stage + place] == rank)
            streams->share += 1.0 / training->rank_count;
}

void weft_streams_clear(WeftStreams *streams)
{
    g_array_unref(streams->awaited);
}

static uint32_t add(WeftStreams *streams, WeftTaskPurpose purpose, WeftTask task)
{
    task.rank = streams->rank;
    g_byte_array_append(streams->training->purposes, &(guint8){ (guint8)purpose }, 1);
    return weft_task_builder_add(streams->builder, &task);
}

static void require(const WeftStreams *streams, uint32_t task, uint32_t prerequisite)
{
    if (prerequisite != WEFT_NONE)
        weft_task_builder_require(streams->builder, task, WEFT_AFTER_FINISH, prerequisite);
}

static void require_awaited(const WeftStreams *streams, uint32_t task)
{
    for (guint i = 0; i < streams->awaited->len; i++)
        require(streams, task, g_array_index(streams->awaited, uint32_t, i));
}

void weft_streams_compute(WeftStreams *streams, WeftTaskPurpose purpose, double flop)
{
    WeftTraining *training = streams->training;
    double time_ps = flop * 1e12 / (training->gpu.peak_flop_per_s * training->gpu.efficiency);
    training->computing_ps += streams->share * time_ps;
    if (weft_is_straggler(training, streams->rank))
        time_ps *= training->straggler_factor;
    WeftTime whole_ps = llround(fmin(time_ps, 2 * (double)WEFT_MAX_TASK_PS));
    uint32_t task = add(streams, purpose, (WeftTask){ WEFT_TASK_COMPUTE, .time_ps = whole_ps });
    require(streams, task, streams->latest);
    require_awaited(streams, task);
    g_array_set_size(streams->awaited, 0);
    streams->latest = task;
}

/* `owner` is the rank under which the communicator is listed. */
static uint32_t add_call(WeftStreams *streams, WeftExchange exchange, uint32_t owner)
{
    uint32_t blocks =
        weft_collective_has_blocks(exchange.kind) ? streams->groups->sizes[exchange.group] : 1;
    double bytes = fmin(ceil(exchange.bytes / blocks), 2 * (double)WEFT_MAX_TASK_BYTES);
    return add(streams, group_purposes[exchange.group],
               (WeftTask){ WEFT_TASK_COLLECTIVE, exchange.kind,
                           .communicator = streams->groups->communicators[exchange.group][owner],
                           .bytes = (uint64_t)bytes });
}

uint32_t weft_streams_prefetch(WeftStreams *streams, WeftExchange exchange, uint32_t computation)
{
    uint32_t size = streams->groups->sizes[exchange.group];
    if (size == 1 || exchange.bytes == 0)
        return WEFT_NONE;
    WeftCollective call = { exchange.kind, size, .bytes = 1 };
    streams->training->sent_bytes[group_purposes[exchange.group]] +=
        streams->share * exchange.bytes * weft_collective_bus_bytes(&call) /
        weft_collective_algorithm_bytes(&call);
    uint32_t task = add_call(streams, exchange, streams->rank);
    uint32_t *tail = &streams->tails[exchange.group][exchange.kind];
    require(streams, task, computation);
    require(streams, task, *tail);
    return *tail = task;
}

uint32_t weft_streams_start(WeftStreams *streams, WeftExchange exchange)
{
    uint32_t task = weft_streams_prefetch(streams, exchange, streams->latest);
    if (task != WEFT_NONE)
        require_awaited(streams, task);
    return task;
}

uint32_t weft_streams_receive(WeftStreams *streams, WeftExchange exchange)
{
    return add_call(streams, exchange,
                    weft_stage_neighbour(streams->training, streams->rank,
                                         exchange.group != WEFT_TO_NEXT_STAGE));
}

void weft_streams_await(WeftStreams *streams, uint32_t task)
{
    if (task != WEFT_NONE)
        g_array_append_val(streams->awaited, task);
}

void weft_streams_drain(WeftStreams *streams)
{
    for (size_t group = 0; group < WEFT_GROUP_KINDS; group++)
        for (size_t kind = 0; kind < WEFT_COLLECTIVE_KIND_COUNT; kind++)
            weft_streams_await(streams, streams->tails[group][kind]);
}
