/* Patterns on a fabric whose planes meet only at nodes. No message leaves its plane. */
#pragma once

#include "workload/patterns.h"

/* Pairs up the members of each plane among themselves. A pattern that is one affair, such as a
 * stream or a collective, keeps only the members of one plane. */
bool weft_pair_up_in_planes(const WeftPattern *pattern, const WeftPatternInput *input,
                            GError **error);
