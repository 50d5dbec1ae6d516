/* What measured counters say is wrong. */
#pragma once

#include "fabric/counters/measured.h"

/* What a port counts of its own cable. The other errors are the traffic's, or another cable's. */
#define WEFT_LINK_FAULT_COUNTERS                                                                   \
    (1u << WEFT_IB_SYMBOL_ERROR_COUNTER | 1u << WEFT_IB_LINK_ERROR_RECOVERY_COUNTER |              \
     1u << WEFT_IB_PORT_RCV_ERRORS | 1u << WEFT_IB_LOCAL_LINK_INTEGRITY_ERRORS |                   \
     1u << WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS)

#define WEFT_CABLE_COUNTERS (WEFT_LINK_FAULT_COUNTERS | 1u << WEFT_IB_LINK_DOWNED_COUNTER)

/* Adds `link-errors` and `link-flapping`. */
void weft_find_bad_links(const WeftMeasuredCounters *measured, json_t *findings);

/* Adds one `packets-discarded` for all ports. */
void weft_find_discards(const WeftMeasuredCounters *measured, json_t *findings);

/* Adds `congested-port`. `bits_per_s` is the rate of the link that leaves each port. */
void weft_find_congestion_trees(const WeftMeasuredCounters *measured, const double *bits_per_s,
                                json_t *findings);
