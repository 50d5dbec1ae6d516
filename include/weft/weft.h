/* libweft: design, check and simulate supercomputer networks. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>

#pragma GCC visibility push(default)

typedef struct WeftRegistry WeftRegistry;

/* weft's whole command line. Returns the exit status. */
int weft_main(const WeftRegistry *registry, char **argv);

#pragma GCC visibility pop

#endif
