/* Starts ranks on this machine alone. */
#pragma once

#include "support/program.h"

/* Call it before allocating anything. Open MPI leaks, so it also skips under the sanitisers. */
void skip_without_mpi(void);

/* The start of a command line. The string is interned. */
const char *mpirun(unsigned ranks);
