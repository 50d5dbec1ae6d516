/* Makes a task graph. Ranks may come in any order, or mixed. Tasks that become ready together
 * begin in the order of their adding. */
#pragma once

#include "workload/tasks/graph.h"

typedef struct WeftTaskBuilder WeftTaskBuilder;

/* There are from 1 to WEFT_MAX_RANKS ranks. Errors begin with `origin`. Every string and array
 * given to a builder is copied. */
WeftTaskBuilder *weft_task_builder_new(const char *origin, uint32_t rank_count);
void weft_task_builder_free(WeftTaskBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTaskBuilder, weft_task_builder_free)

/* Returns its number, counting from 0; the caller stops short of WEFT_MAX_TASKS. A rank's k-th
 * collective on a communicator, in the order of adding, matches the k-th of each other member. */
uint32_t weft_task_builder_add(WeftTaskBuilder *builder, const WeftTask *task);
/* Both are of one rank. A repeated edge is harmless. */
void weft_task_builder_require(WeftTaskBuilder *builder, uint32_t task, WeftEdgeKind kind,
                               uint32_t prerequisite);

/* Of at least one rank, all different and in range. Returns its number, from 1. */
uint32_t weft_task_builder_communicator(WeftTaskBuilder *builder, const uint32_t *ranks,
                                        uint32_t size);
/* Special communicators: see WeftCommunicator. A crew's groups have two ranks or more. */
uint32_t weft_task_builder_pair(WeftTaskBuilder *builder, uint32_t sender, uint32_t receiver);
uint32_t weft_task_builder_crew(WeftTaskBuilder *builder, const uint32_t *ranks, uint32_t size,
                                const uint32_t *groups, uint32_t group_count);
/* Each is called at most once: see WeftTaskGraph. */
void weft_task_builder_stand_ins(WeftTaskBuilder *builder, const uint32_t *stand_ins);
void weft_task_builder_time(WeftTaskBuilder *builder);

/* Returns its number, from 0. Tasks of any rank may wait for it and activate it. */
uint32_t weft_task_builder_trigger(WeftTaskBuilder *builder, WeftTrigger trigger);
void weft_task_builder_await(WeftTaskBuilder *builder, uint32_t task, uint32_t trigger);
/* `when` is WEFT_FINISH_ACTIVATES or, for a flow, WEFT_ARRIVAL_ACTIVATES. */
void weft_task_builder_activate(WeftTaskBuilder *builder, uint32_t task, WeftEffect when,
                                uint32_t trigger);

/* Counts things not replayed, under a plural such as "one-sided operations". */
void weft_task_builder_omit(WeftTaskBuilder *builder, const char *what, uint64_t count);
/* 1 unless set. Not for a graph with triggers. */
void weft_task_builder_repeat(WeftTaskBuilder *builder, uint64_t repeats);

/* Refuses ranks, sizes and times out of range, collectives that disagree, and cycles of edges. The
 * builder is then good only for freeing. */
WeftTaskGraph *weft_task_builder_finish(WeftTaskBuilder *builder, GError **error);
