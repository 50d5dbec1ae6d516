#include "flow/spray.h"

#include "flow/costs.h"
#include "flow/fluid_state.h"

/* By which the fullest of a hundred or so is above the mean. */
static const double deviations = 3;
/* Both are calibrated against packets: what choice by queues leaves of that, and how many times
 * their own size of packets buffers even out. */
static const double adaptive_share = 0.5;
static const double buffers_evened_out = 64;
/* With fewer, the normal approximation fails. */
static const double least_packets = 16;

static double most_packets(const WeftLinks *links, const WeftFlowClass *class)
{
    return buffers_evened_out * links->plan->buffer_bytes / weft_packet_bytes(class);
}

double weft_spray_excess(const WeftLinks *links, const WeftFlowClass *class, double packets)
{
    packets = fmax(fmin(packets, most_packets(links, class)), least_packets);
    return deviations * (links->adapts ? adaptive_share : 1) / sqrt(packets);
}

static void find_waste(const WeftLinks *links, const WeftFlowClass *class, uint32_t link)
{
    WeftSpray *spray = &links->sprays[link];
    double width = weft_link_width(links, link);
    double excess = weft_spray_excess(links, class, spray->packets / width) * sqrt(1 - 1 / width);
    spray->waste = spray->packets > 1e-3 ? excess / (1 + excess) : 0;
}

/* Balancing moves a leg's share, so each counts with what it brought. */
void weft_stream_spray(WeftFluid *fluid, const WeftStream *stream, double sign)
{
    if (!fluid->links->sprays)
        return;
    const WeftFlowClass *class = &fluid->links->plan->classes[stream->terms.traffic_class];
    double packets =
        fmin(stream->terms.run_bytes / weft_packet_bytes(class), most_packets(fluid->links, class));
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++) {
        WeftLeg *leg = &stream->footprint.legs[i];
        if (leg->kind == WEFT_LEG_ACK || weft_link_width(fluid->links, leg->link) == 1)
            continue;
        leg->packets = sign > 0 ? (float)(leg->share * packets) : leg->packets;
        fluid->links->sprays[leg->link].packets += sign * (double)leg->packets;
        find_waste(fluid->links, class, leg->link);
    }
}
