/* Blue Gene/L under run.fidelity=flow. */
#pragma once

#include "machines/machine.h"

extern const WeftMachineFlows weft_bg_flows;
