/* Every single failure of a switch, or of a link between switches, judged without rerouting. */
#pragma once

#include "fabric/inspection/anatomy.h"
#include "routing/analysis/check.h"
#include "scenario/testbed.h"

typedef struct {
    WeftFault fault;
    uint32_t hosts_cut_off; /* that were not already; exact */
    double pairs_crossing;  /* ordered, by the present routes */
    double kept_share;      /* of the throughput; an estimate until it has been rerouted */
    double pressure;        /* the load expected beside it, over that of the busiest link now */
    bool is_rerouted;
    char *refusal; /* of the algorithm to route what is left */
} WeftPossibleFailure;

/* An array of WeftPossibleFailure, for the parts that have not failed already. Only the hosts that
 * the check counts matter. */
GArray *weft_screen_failures(const WeftTestbed *testbed, const WeftAnatomy *anatomy,
                             const WeftRouteCheck *check, bool of_links, unsigned threads);
