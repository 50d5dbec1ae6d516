/* The one switch: it routes, selects, queues and arbitrates. Each function handles one kind of
 * event at zone->device. */
#pragma once

#include "network/state.h"

void weft_switch_arrival(WeftZone *zone, uint32_t in_port, uint32_t index);
/* Instead, for a packet that has been through weft_route_ahead. */
void weft_switch_routed_arrival(WeftZone *zone, uint32_t index);
void weft_switch_served(WeftZone *zone, uint32_t station, uint32_t server);
void weft_switch_caught_up(WeftZone *zone, uint32_t index);
void weft_switch_queue_timer(WeftZone *zone, uint32_t port);
void weft_switch_output_free(WeftZone *zone, uint32_t port);
/* After the lane's credit has grown. */
void weft_switch_credit(WeftZone *zone, uint32_t port, uint32_t lane);
/* After it has been paused. */
void weft_switch_paused(WeftZone *zone, uint32_t port, uint32_t lane);

/* For network/switch/input_queue.h: routes a new head, and has an output look again at those it
 * has. */
void weft_switch_forward(WeftZone *zone, uint32_t index);
void weft_switch_serve(WeftZone *zone, uint32_t port);

/* Drops all that waits for an output whose link has failed. */
void weft_switch_empty_output(WeftZone *zone, uint32_t port);
/* Routes the undecided packets afresh. */
void weft_switch_reconsider(WeftZone *zone);

/* Queues a packet that is in this switch on a channel, without routing it. */
void weft_switch_send(WeftZone *zone, uint32_t index, WeftChannel channel);
/* The same, for one that is read from the switch's memory, so that its wait starts now. */
void weft_switch_send_at_once(WeftZone *zone, uint32_t index, WeftChannel channel);
