#include "network/links/sustained.h"

#include "network/links/link_retry.h"

#include <math.h>

static bool is_host_port(const WeftNetworkParameters *parameters, uint32_t port)
{
    return port >= weft_host_port(parameters->routing->fabric, 0);
}

static uint32_t peer_of(const WeftNetworkParameters *parameters, uint32_t port)
{
    return parameters->routing->fabric->ports[port].peer;
}

/* A host counts as of the first kind. */
static const WeftSwitchKind *receiver_of(const WeftNetworkParameters *parameters, uint32_t port)
{
    uint32_t peer = peer_of(parameters, port);
    return &parameters->kinds[is_host_port(parameters, peer) ? 0 : weft_kind_at(parameters, peer)];
}

WeftTime weft_link_hop_ps(const WeftNetworkParameters *parameters, uint32_t port)
{
    const WeftSwitchKind *receiver = receiver_of(parameters, port);
    return parameters->delay_ps[port] + (is_host_port(parameters, peer_of(parameters, port))
                                             ? parameters->host_delay_ps
                                             : receiver->delay_ps + receiver->service_ps);
}

/* Those whose credit one train may spend. An adaptive one has an escape lane besides its own. */
static uint32_t usable_lanes(const WeftNetworkParameters *parameters, uint32_t port)
{
    const WeftRouting *routing = parameters->routing;
    uint32_t copies =
        parameters->keeps_lane_groups ? 1 : parameters->routed_lane_count / routing->lane_count;
    if (is_host_port(parameters, port))
        return parameters->keeps_lane_groups ? routing->lane_count : parameters->lane_count;
    return routing->selection == WEFT_SELECT_LEAST_LOADED && routing->lane_count > 1 ? 2 * copies
                                                                                     : copies;
}

/* A packet's credit is back a flight after its tail has left the switch. */
static double credit_loop_ps(const WeftNetworkParameters *parameters, uint32_t port,
                             double sending_ps)
{
    return (double)(weft_link_hop_ps(parameters, port) + parameters->delay_ps[port]) +
           (parameters->forwarding == WEFT_FORWARDING_CUT_THROUGH ? 1 : 2) * sending_ps;
}

static uint32_t packets_in_lane(const WeftSwitchKind *receiver, uint32_t packet_bytes)
{
    return MAX(receiver->buffer_bytes / weft_charge_bytes(receiver, packet_bytes), 1);
}

/* Times between packets. */
typedef struct {
    double gap_ps;    /* with credit to spare */
    double credit_ps; /* that credit allows if each lane holds one; 0 for no limit */
} Pace;

static Pace pace_of(const WeftNetworkParameters *parameters, uint32_t port, double bits_per_s,
                    uint32_t packet_bytes)
{
    const WeftSwitchKind *receiver = receiver_of(parameters, port);
    bool is_to_host = is_host_port(parameters, peer_of(parameters, port));
    bool is_of_host = is_to_host || is_host_port(parameters, port);
    uint32_t wire_bytes = weft_link_is_framed(parameters, port)
                              ? weft_framed_bytes(&parameters->framing, packet_bytes)
                              : packet_bytes;
    double sending_ps = weft_sending_ps(wire_bytes, bits_per_s), gap_ps = sending_ps;
    if (parameters->links_resend && !(is_of_host && parameters->has_host_buses))
        gap_ps += weft_link_mean_resending_ps(parameters, parameters->delay_ps[port], receiver,
                                              wire_bytes, sending_ps);
    if (is_of_host)
        gap_ps = fmax(gap_ps, weft_sending_ps(packet_bytes, parameters->host_bits_per_s));
    if (!is_to_host && receiver->service_ps > 0)
        gap_ps = fmax(gap_ps, (double)receiver->service_ps / receiver->server_count);
    if (is_to_host || receiver->drops_when_full)
        return (Pace){ gap_ps, 0 };
    return (Pace){ gap_ps,
                   credit_loop_ps(parameters, port, sending_ps) / usable_lanes(parameters, port) };
}

double weft_link_sustained_bits_per_s(const WeftNetworkParameters *parameters, uint32_t port,
                                      double bits_per_s, uint32_t packet_bytes)
{
    const WeftSwitchKind *receiver = receiver_of(parameters, port);
    Pace pace = pace_of(parameters, port, bits_per_s, packet_bytes);
    double gap_ps = fmax(pace.gap_ps, pace.credit_ps / packets_in_lane(receiver, packet_bytes));
    return bits_per_s * (weft_sending_ps(packet_bytes, bits_per_s) / gap_ps);
}

WeftCreditLimit weft_link_credit_limit(const WeftNetworkParameters *parameters, uint32_t port,
                                       uint32_t packet_bytes)
{
    const WeftSwitchKind *receiver = receiver_of(parameters, port);
    Pace pace = pace_of(parameters, port, parameters->bits_per_s[port], packet_bytes);
    double needed_packets = pace.credit_ps / pace.gap_ps;
    return (WeftCreditLimit){
        .share = packets_in_lane(receiver, packet_bytes) / fmax(needed_packets, 1),
        .needed_bytes = ceil(needed_packets) * weft_charge_bytes(receiver, packet_bytes)
    };
}
