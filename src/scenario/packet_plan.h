/* What the packet backend needs of a testbed, beyond its description. */
#pragma once

#include "machines/machine.h"
#include "scenario/degraded.h"
#include "scenario/description.h"

typedef struct {
    const WeftNetworkParameters *network;
    const WeftTransportParameters *transport;
    const WeftMachineBehaviour *behaviour; /* NULL if the machine has none */
    const void *machine_plan;
    const WeftGroups *groups; /* that combine in switches; NULL if none do */
    const GArray *slowdowns;  /* of WeftSlowdown */
} WeftPacketPlan;

WeftPacketPlan weft_testbed_packet_plan(const WeftTestbed *testbed);
