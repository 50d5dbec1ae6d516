/* The packets that each port has sent and received, where the parameters ask for counts. */
#pragma once

#include "network/state.h"

/* Off the full path links lose nothing, so arrivals are not counted one by one. This finds them
 * from what was sent and what is still on its way. At a pause of the engine; collective. */
void weft_network_count_arrivals(const WeftNetwork *network);

static inline WeftPortTraffic weft_port_traffic(const WeftZone *zone, uint32_t port)
{
    WeftPortTraffic traffic = zone->traffic[port];
    traffic.sent_packets += weft_output(zone, port)->sent >> WEFT_SENT_BYTES_BITS;
    return traffic;
}
