/* The builder's last steps, which may refuse a graph. */
#pragma once

#include "workload/tasks/graph.h"

/* Before the tasks are sorted by rank. */
bool weft_tasks_check_ranges(const WeftTaskGraph *graph, const WeftTask *tasks, GError **error);
/* Sets the calls and positions. */
bool weft_tasks_match_collectives(WeftTaskGraph *graph, GError **error);
bool weft_tasks_check_cycles(const WeftTaskGraph *graph, GError **error);
