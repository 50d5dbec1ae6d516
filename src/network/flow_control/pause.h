/* The frames of priority flow control (IEEE 802.1Qbb). A pause lasts until a frame ends it, so the
 * few that would renew it are not sent. Each function acts at zone->device. */
#pragma once

#include "network/state.h"

/* `kind` is WEFT_EVENT_PAUSE or WEFT_EVENT_RESUME. */
void weft_send_pause_frame(WeftZone *zone, uint32_t port, uint32_t lane, WeftEventKind kind);

/* These take away the lane's credit, and give it back. Each returns whether it did. */
bool weft_receive_pause(WeftZone *zone, uint32_t port, uint32_t lane);
bool weft_receive_resume(WeftZone *zone, uint32_t port, uint32_t lane);
