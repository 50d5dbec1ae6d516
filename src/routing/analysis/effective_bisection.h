/* Effective bisection bandwidth (Hoefler, Schneider and Lumsdaine 2008): half of the hosts each
 * send to one of the other half, and the flows on a link share it equally. */
#pragma once

#include "routing/routing.h"

typedef struct {
    const double *bits_per_s;      /* of the link that leaves each port */
    const double *host_bits_per_s; /* what each host could send or receive */
    const bool *is_cut_off;        /* optional: hosts that take no part */
    uint64_t seed;
    uint32_t hashed_paths; /* that a flow keeps to; 0 if its packets each choose */
} WeftBisectionTrial;

/* For each random matching a double: the mean share of its hosts' rate that a flow gets. Hosts are
 * matched within their planes. Empty if no plane has two. */
GArray *weft_sample_bisections(const WeftRouting *routing, const WeftBisectionTrial *trial);
