/* A design with its parts, and its row of `designs`. */
#pragma once

#include "design/parts.h"
#include "study/size_request.h"

typedef struct {
    const WeftDesign *design;
    GArray *parts;                    /* of WeftPart */
    double cost, power_w, rack_units; /* of those that have a product */
    json_t *row;
} WeftProposal;

/* Without `racks`, the cables' lengths are guessed. Without a catalogue, nothing is priced. */
bool weft_proposal_fill(WeftProposal *proposal, const WeftSizeRequest *request,
                        const GArray *catalogue, const WeftSettings *racks, GError **error);
void weft_proposal_clear(void *proposal);
