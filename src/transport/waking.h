/* Lets sources act at times of their own, behind any endpoints. */
#pragma once

#include "transport/transport.h"

/* Returns `endpoints` themselves unless some source keeps time. Once for a transport. */
WeftEndpoints weft_transport_wake_sources(WeftTransport *transport, WeftEndpoints endpoints);
