/* A stage's step: its schedule of passes, and the traffic of its weights and gradients. The
 * schedules are those of Narayanan and others, "Efficient large-scale language model training on
 * GPU clusters using Megatron-LM" (2021). */
#pragma once

#include "workload/training/training.h"

/* Fills in the graph and all that follows it. */
bool weft_write_programs(WeftTraining *training, const WeftMotifInput *input, GError **error);
