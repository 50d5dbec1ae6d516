/* Both Ethernet models under run.fidelity=flow. */
#pragma once

#include "machines/machine.h"

extern const WeftMachineFlows weft_ethernet_flows;
