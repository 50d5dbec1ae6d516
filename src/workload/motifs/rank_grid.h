/* The grid over which a motif divides its problem. The first side varies fastest. */
#pragma once

#include "workload/algorithms/algorithms.h"
#include "workload/motifs/motifs.h"

enum {
    WEFT_MOST_MOTIF_SIDES = 3,
};

bool weft_check_rank_grid(const char *text, GError **error);

/* The product of the sides of motif.grid; 0 if it is auto. */
double weft_rank_grid_size(const WeftSettings *settings);

/* Follows motif.grid, and resolves it. With 0 `dimensions` it has its own, or else the most. */
bool weft_rank_grid(const WeftMotifInput *input, uint32_t dimensions, WeftRankLayout *grid,
                    GError **error);

/* The next rank up or down an axis, or WEFT_NONE. */
uint32_t weft_rank_beside(WeftAxisOfRanks axis, uint32_t rank, bool is_up, bool wraps);

/* Makes a communicator of each line along the axis, and returns that of each rank. The caller frees
 * it. */
uint32_t *weft_line_communicators(WeftTaskBuilder *builder, WeftAxisOfRanks axis,
                                  uint32_t rank_count);
