#include "fabric/diff/colours.h"

static uint64_t first_colour(const WeftMatch *match, int side, uint32_t device)
{
    if (!weft_is_matched(match, side, device))
        return match->sides[side]->marks[device].kind;
    return WEFT_KIND_COUNT + (side == WEFT_PLANNED ? device : match->partner[side][device]);
}

WeftColours *weft_refine_colours(const WeftMatch *match, int side, bool with_ports)
{
    const WeftWiring *wiring = match->sides[side];
    WeftColours *colours = g_new0(WeftColours, wiring->switch_count);
    for (uint32_t device = 0; device < wiring->switch_count; device++)
        colours[device].in_round[0] = first_colour(match, side, device);
    for (int round = 1; round < WEFT_COLOUR_ROUNDS; round++) {
        for (uint32_t port = 0; port < wiring->first_port[wiring->switch_count]; port++) {
            WeftPort at = wiring->ports[port];
            if (at.peer == WEFT_NONE ||
                (wiring->is_parallel[port] && !match->compares_cable_counts))
                continue;
            uint32_t far = wiring->ports[at.peer].device;
            uint64_t seen = far < wiring->switch_count ? colours[far].in_round[round - 1]
                                                       : first_colour(match, side, far);
            uint64_t numbers = with_ports ? weft_wiring_local_port(wiring, port) * WEFT_MAX_RADIX +
                                                weft_wiring_local_port(wiring, at.peer)
                                          : 0;
            colours[at.device].in_round[round] += weft_blend(seen, numbers);
        }
    }
    return colours;
}
