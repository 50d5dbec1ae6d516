/* Packets fall on a bundle's cables as balls in bins, and flows wait for the fullest cable. */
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

static void find_waste(const WeftFluid *fluid, uint32_t link, double most_packets)
{
    WeftSpray *spray = &fluid->sprays[link];
    double width = weft_link_width(fluid->links, link);
    double packets = fmax(fmin(spray->packets / width, most_packets), least_packets);
    double excess =
        deviations * (fluid->links->adapts ? adaptive_share : 1) * sqrt((1 - 1 / width) / packets);
    spray->waste = excess / (1 + excess);
}

/* Balancing moves a leg's share, so each counts with what it brought. */
void weft_stream_spray(WeftFluid *fluid, const WeftStream *stream, double sign)
{
    if (!fluid->sprays)
        return;
    const WeftFlowPlan *plan = fluid->links->plan;
    double packet_bytes = weft_packet_bytes(&plan->classes[stream->terms.traffic_class]);
    double most_packets = buffers_evened_out * plan->buffer_bytes / packet_bytes;
    double packets = fmin(stream->terms.run_bytes / packet_bytes, most_packets);
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++) {
        WeftLeg *leg = &stream->footprint.legs[i];
        if (leg->kind == WEFT_LEG_ACK || weft_link_width(fluid->links, leg->link) == 1)
            continue;
        leg->packets = sign > 0 ? (float)(leg->share * packets) : leg->packets;
        fluid->sprays[leg->link].packets += sign * (double)leg->packets;
        find_waste(fluid, leg->link, most_packets);
    }
}
