#include "network/links/link_retry.h"

#include "base/random.h"
#include "network/links/link.h"

#include <inttypes.h>

static const double most_mean_tries = 100;

static double chance_of_error(double bit_error_rate, uint64_t bytes)
{
    return -expm1(8 * (double)bytes * log1p(-bit_error_rate));
}

/* Geometric: at least k with the k-th power of the chance of one. */
static uint32_t draw_failures(const WeftZone *zone, uint32_t port, const WeftPacket *packet,
                              uint32_t bytes)
{
    if (weft_link_is_bus(zone, port))
        return 0;
    double rate = zone->parameters.bit_error_rate;
    double luck = weft_random_fine_share(
        weft_draw(packet->salt, port, WEFT_DRAW_BIT_ERROR, (uint64_t)zone->now_ps));
    /* A cheap upper bound on that chance. */
    if (luck >= 8.0 * bytes * rate)
        return 0;
    return (uint32_t)(log(luck) / log(chance_of_error(rate, bytes)));
}

static WeftTime timeout_ps(const WeftNetworkParameters *parameters, WeftTime flight_ps,
                           const WeftSwitchKind *receiver)
{
    if (parameters->retry_timeout_ps != WEFT_NEVER)
        return parameters->retry_timeout_ps;
    return 2 * flight_ps + receiver->delay_ps;
}

double weft_link_mean_resending_ps(const WeftNetworkParameters *parameters, WeftTime flight_ps,
                                   const WeftSwitchKind *receiver, uint32_t wire_bytes,
                                   double sending_ps)
{
    double chance = chance_of_error(parameters->bit_error_rate, wire_bytes);
    return chance / (1 - chance) *
           (sending_ps + (double)timeout_ps(parameters, flight_ps, receiver));
}

WeftTime weft_link_send_until_sound(WeftZone *zone, uint32_t port, WeftOutput *output,
                                    uint32_t index, uint32_t charge_bytes)
{
    const WeftPacket *packet = weft_packet(zone, index);
    uint32_t bytes = weft_wire_bytes(zone, output, packet);
    uint32_t failures = draw_failures(zone, port, packet, bytes);
    WeftTime sending_ps = weft_serialisation_ps(output->byte_time, bytes);
    WeftTime lost_ps =
        failures * (sending_ps + timeout_ps(&zone->parameters, weft_link_delay_ps(output),
                                            weft_peer_kind(zone, output)));
    zone->counts.created += failures;
    zone->counts.dropped[WEFT_DROP_CORRUPT] += failures;
    zone->counts.link_resends += failures;
    output->sent += (uint64_t)failures * bytes;
    weft_link_send(zone, port, output, index, charge_bytes, lost_ps);
    return zone->now_ps + sending_ps;
}

bool weft_link_retry_check(const WeftNetworkParameters *parameters, uint64_t largest_packet_bytes,
                           GError **error)
{
    uint32_t wire_bytes = weft_framed_bytes(&parameters->framing, (uint32_t)largest_packet_bytes);
    if (!parameters->links_resend ||
        chance_of_error(parameters->bit_error_rate, wire_bytes) <= 1 - 1 / most_mean_tries)
        return true;
    return weft_refuse(error,
                       "link.error_rate: at %g a packet of %" PRIu64 " bytes needs over %g tries "
                       "to cross one link; lower the rate, or set link.retry=false",
                       parameters->bit_error_rate, largest_packet_bytes, most_mean_tries);
}
