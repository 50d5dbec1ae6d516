/* Being one of the ranks that mpirun has started. */
#pragma once

#include "engine/world.h"

/* Only Open MPI's own launcher counts, so the tasks of srun or of a job array each run alone. */
bool is_one_of_many_ranks(void);

/* Afterwards, call world->leave. */
bool join_ranks(WeftWorld *world, GError **error);
