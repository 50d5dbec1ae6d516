/* Blue Gene/L: each switch of the user's mesh or torus, with its host, becomes a node. */
#pragma once

#include "machines/machine.h"

extern const WeftMachine weft_bluegene;
