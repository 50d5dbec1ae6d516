/* The tables that nccl-tests prints, picked out of whatever else a job's log holds. */
#pragma once

#include "calibration/measured.h"

typedef struct {
    WeftTiming timing;   /* out of place */
    double block_count;  /* its size over its count of elements */
    double least_factor; /* of bus bandwidth over size a time, given how they were rounded */
    double most_factor;
} WeftNcclRow;

/* A run, with all that the lines about it say. */
typedef struct {
    size_t line;  /* of its first row */
    GArray *rows; /* of WeftNcclRow, without those of size 0 */

    char *program;                /* as "Collective test starting" names it, or NULL */
    WeftCollectiveKind mentioned; /* by the last command line above it */

    /* From its Rank lines. */
    GHashTable *hosts; /* from a name to its count of ranks */
    char *first_host;
    uint32_t listed_ranks, highest_rank;
    uint32_t first_ranks; /* above 1 if several programs wrote at once */
    bool is_split;        /* into groups, by NCCL_TESTS_SPLIT */

    /* From its columns. */
    bool heads_operation, has_operation, has_root_column, has_root;
    bool checks_out_of_place, checks_in_place;
} WeftNcclTable;

/* A list of WeftNcclTable, which is empty if the text has no row. Adds to `warnings`. */
GPtrArray *weft_read_nccl_log(const WeftText *text, json_t *warnings, GError **error);
