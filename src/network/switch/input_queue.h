/* FIFO queueing: each lane of an input is one queue, and only its head may ask for an output. Each
 * function acts at zone->device. */
#pragma once

#include "network/state.h"

WeftFeature weft_start_input_queues;

void weft_input_enqueue(WeftZone *zone, uint32_t index);

/* A lane's head has gone, and is read out of the buffer until free_ps. */
void weft_input_release(WeftZone *zone, uint32_t in_port, uint32_t lane, WeftTime free_ps);
/* For a head that has gone without crossing the switch. */
void weft_input_release_at_once(WeftZone *zone, uint32_t in_port, uint32_t lane);

/* At a WEFT_EVENT_INPUT_FREE. */
void weft_input_free(WeftZone *zone, uint32_t subject);
