/* The best nodes for a new job. */
#pragma once

#include "analysis/jobs/crowd.h"

/* Of `count` among the `free` nodes, which must be enough. It wants, in this order: sound nodes,
 * the highest mean share beside the crowds, few leaves, few pods, little left on those leaves, and
 * short routes. It is a local search within a fixed amount of work. */
GArray *weft_choose_nodes(const WeftCrowd *crowds, size_t crowd_count, const GArray *free,
                          uint32_t count);
