/* Partitions any graph of switches, with METIS. */
#pragma once

#include "fabric/fabric.h"

/* Gives each switch a partition, so that these have about as many ports each and few cables between
 * them. False, with nothing set, if the switches are too few for that. Not for several threads. */
bool weft_cut_fewest_cables(const WeftFabric *fabric, uint32_t partition_count, uint16_t *owners);
