/* Patterns that a program has added through libweft. */
#pragma once

#include "workload/patterns.h"

#include <weft/weft.h>

/* What an added value of traffic.pattern means. */
typedef struct {
    WeftPattern pattern; /* whose pair_up is weft_pair_up_added */
    WeftPatternFunction *function;
    void *data;
} WeftAddedPattern;

bool weft_pair_up_added(const WeftPatternInput *input, GError **error);
