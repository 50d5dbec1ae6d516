/* InfiniBand under run.fidelity=flow. */
#pragma once

#include "machines/machine.h"

extern const WeftMachineFlows weft_ib_flows;
