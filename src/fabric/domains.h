/* The hosts that reach each other without the fabric: those of a node, or of node.domain nodes. */
#pragma once

#include "config/settings.h"
#include "fabric/fabric.h"

/* Whether any node or domain has several hosts or GPUs, for links of its own to join. */
bool weft_has_shared_nodes(const WeftFabric *fabric, const WeftSettings *settings);

/* For each host, the lowest of its domain. The caller frees the array. */
uint32_t *weft_host_domains(const WeftFabric *fabric, const WeftSettings *settings);
