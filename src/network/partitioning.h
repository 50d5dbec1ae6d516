/* Shares a fabric's devices among partitions. */
#pragma once

#include "fabric/fabric.h"

/* Each device's partition. A host goes with its switch. The caller frees it. */
uint16_t *weft_partition_fabric(const WeftFabric *fabric, uint32_t partition_count);
