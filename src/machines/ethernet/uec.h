/* A transport in the manner of Ultra Ethernet. */
#pragma once

#include "machines/machine.h"

extern const WeftMachine weft_uec;
