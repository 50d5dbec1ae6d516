/* Finds the events of a batch that no other can affect. Most are such, and they need no order.
 *
 * Under oblivious routing a switch's ports have nothing to do with one another. An event's strand
 * (engine/lineup.h) is then the port that it acts on, which for an arrival is the output that it
 * will take. Otherwise its strand is its node. */
#pragma once

#include "network/state.h"

/* Each handles some of the batch, and lines up the rest. The first needs that no feature couples
 * ports, and routes every arrival; the second may too, if the routing is oblivious. */
void weft_sift_by_port(WeftZone *zone);
void weft_sift_by_node(WeftZone *zone, bool routes_ahead);

void weft_sieve_clear(WeftSieve *sieve);
