/* A sliding window for each host, over all its destinations: every packet is acknowledged by
 * itself, and resent on a timer until it is. */
#pragma once

#include "transport/state.h"

WeftWindows *weft_windows_new(const WeftTransportParameters *parameters, uint32_t host_count,
                              uint32_t partition_count);
void weft_window_open(const WeftTransport *transport, uint32_t host);
void weft_windows_free(WeftWindows *windows);

double weft_window_bytes(uint32_t window_packets);

/* Their context is the WeftTransport. */
extern const WeftEndpoints weft_window_endpoints;
