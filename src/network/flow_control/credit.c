#include "network/flow_control/flow_control.h"

unsigned weft_start_credit(WeftZone *zone)
{
    unsigned needs = 0;
    zone->block_mask = zone->parameters.kinds[0].block_mask;
    zone->flow_controls = g_new0(WeftFlowControl, (size_t)WEFT_MAX_LANES * WEFT_MAX_SWITCH_KINDS);
    for (uint32_t i = 0; i < zone->parameters.kind_count; i++) {
        const WeftSwitchKind *kind = &zone->parameters.kinds[i];
        for (uint32_t lane = 0; lane < zone->parameters.lane_count; lane++)
            *weft_flow_control(zone, i, lane) =
                (WeftFlowControl){ .buffer_bytes = kind->buffer_bytes,
                                   .block_mask = kind->block_mask,
                                   .credit_bytes = kind->buffer_bytes };
        needs |= kind->block_mask != zone->block_mask ? WEFT_NEEDS_LIGHT_PATH : 0;
    }
    return needs;
}
