#include "workload/motifs/script.h"

#include "base/memory.h"

/* In the builder, in the graph and while it runs. */
#define BYTES_A_TASK (3.0 * sizeof(WeftTask))

bool weft_script_check_length(double task_count, const char *keys, GError **error)
{
    if (task_count >= WEFT_MAX_TASKS)
        return weft_refuse(error,
                           "an iteration would have %.3g tasks, and %u is the most; lower %s",
                           task_count, WEFT_MAX_TASKS, keys);
    g_autofree char *what = g_strdup_printf("an iteration, which grows with %s,", keys);
    return weft_memory_check(task_count * BYTES_A_TASK, what, error);
}

static uint32_t begin(const WeftScript *script, WeftTask task)
{
    task.rank = script->rank;
    uint32_t number = weft_task_builder_add(script->builder, &task);
    if (script->last != WEFT_NONE)
        weft_task_builder_require(script->builder, number, WEFT_AFTER_FINISH, script->last);
    return number;
}

void weft_script_block(WeftScript *script, WeftTask task)
{
    script->last = begin(script, task);
    for (uint32_t i = 0; i < script->awaited_count; i++)
        weft_task_builder_require(script->builder, script->last, WEFT_AFTER_FINISH,
                                  script->awaited[i]);
    script->awaited_count = 0;
}

void weft_script_send(WeftScript *script, uint32_t peer, uint64_t tag, uint64_t bytes)
{
    if (peer != WEFT_NONE)
        begin(script, (WeftTask){ WEFT_TASK_SEND, .peer = peer, .tag = tag, .bytes = bytes });
}

void weft_script_receive(WeftScript *script, uint32_t peer, uint64_t tag, uint64_t bytes)
{
    if (peer != WEFT_NONE)
        script->awaited[script->awaited_count++] = begin(
            script, (WeftTask){ WEFT_TASK_RECEIVE, .peer = peer, .tag = tag, .bytes = bytes });
}

void weft_script_compute(WeftScript *script, WeftTime time_ps)
{
    weft_script_block(script, (WeftTask){ WEFT_TASK_COMPUTE, .time_ps = time_ps });
}

void weft_script_collective(WeftScript *script, WeftCollectiveKind kind, uint32_t communicator,
                            uint64_t bytes)
{
    weft_script_block(script, (WeftTask){ WEFT_TASK_COLLECTIVE, kind, .communicator = communicator,
                                          .bytes = bytes });
}
