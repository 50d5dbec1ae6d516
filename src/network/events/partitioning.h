/* Shares a fabric's devices among partitions. */
#pragma once

#include "engine/world.h"
#include "fabric/fabric.h"

/* Each device's partition. A host goes with its switch. The caller frees it. Collective. */
uint16_t *weft_partition_fabric(const WeftFabric *fabric, uint32_t partition_count,
                                const WeftWorld *world);
