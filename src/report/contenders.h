/* The points of a sweep or a comparison, each with its curve and its runs. */
#pragma once

#include "report/fields.h"

typedef struct {
    json_t *curve, *row; /* the row is of the summary */
    json_t *runs; /* the study's, of which `run_count` from `first_run` are this row's seeds */
    size_t first_run, run_count;
    double hosts_cut_off; /* by faults, in the worst seed */
} WeftContender;

/* Of WeftContender, in the summary's order. They borrow from the document. */
GArray *weft_list_contenders(json_t *study);

json_t *weft_contender_run(const WeftContender *one, size_t seed);
/* Of a value in its runs. */
double weft_mean_over_seeds(const WeftContender *one, const char *dotted_path);
double weft_share_cut_off(const WeftContender *one);
/* "8 of 16 hosts" */
WeftLabel weft_show_cut_off(const WeftContender *one);
