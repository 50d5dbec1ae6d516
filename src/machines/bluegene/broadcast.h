/* Broadcast to a line, plane or box of nodes, by packets with the deposit bit. */
#pragma once

#include "workload/collective.h"

/* Its sends are WEFT_ALONG_LINE, and their `route` is the local port that they leave by. */
extern const WeftAlgorithm weft_bg_deposit_broadcast;
