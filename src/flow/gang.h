/* A phase of a collective as one stream. Its transfers keep in step, so the slowest sets the pace
 * of all. */
#pragma once

#include "flow/clique.h"
#include "workload/phase.h"

typedef struct {
    WeftFootprint footprint;             /* of no legs if the phase uses no link */
    double bytes;                        /* of its busiest sender */
    double most_bytes_per_ps, run_bytes; /* as in WeftStreamTerms */
    WeftTime delay_ps;                   /* that it takes beyond the stream's time */
    uint64_t payload_bytes, message_count;
    double hops;
    uint64_t runs; /* so far */
    /* That its own senders lose at the legs that are limits, though it runs at its ceiling. */
    double wait_ps;
} WeftGang;

/* Makes the busiest sender's share 1, and returns what it was. */
double weft_scale_to_sender(WeftSurvey *survey, WeftFootprint *footprint);

/* `part` is a rank's message for the call. */
void weft_gang_init(WeftGang *gang, WeftSurvey *survey, const WeftFlowClass *class,
                    const WeftMessage *part, const WeftPhase *phase);
