/* RoCEv2: InfiniBand's transport in UDP, on Ethernet. */
#pragma once

#include "machines/machine.h"

extern const WeftMachine weft_roce;
