/* Link-level resend, by go-back-N. A receiver ignores all that follows a packet with a bad CRC, so
 * each failure costs the link that packet's time and a timeout, whatever is sent meanwhile. The
 * sender can therefore draw a packet's failures as it first starts, and no event is needed. */
#pragma once

#include "network/state.h"

/* weft_link_send for a link that resends. Returns when the first copy's tail leaves: the others
 * come from the link's own store, and hold no input buffer. */
WeftTime weft_link_send_until_sound(WeftZone *zone, uint32_t port, WeftOutput *output,
                                    uint32_t index, uint32_t charge_bytes);

/* Refuses an error rate at which links would do little but resend. */
bool weft_link_retry_check(const WeftNetworkParameters *parameters, uint64_t largest_packet_bytes,
                           GError **error);

/* What the resends of one packet cost its link on average. */
double weft_link_mean_resending_ps(const WeftNetworkParameters *parameters, WeftTime flight_ps,
                                   const WeftSwitchKind *receiver, uint32_t wire_bytes,
                                   double sending_ps);
