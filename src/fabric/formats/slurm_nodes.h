/* An adapter whose description names no machine is no node that Slurm could know. */
#pragma once

#include "fabric/fabric.h"

/* For each host, whether it is such an adapter among named compute nodes. Where none is named,
 * GUIDs stand in for all, and none is left out. The caller frees it. */
bool *weft_slurm_hosts_left_out(const WeftFabric *fabric);

/* What to tell whoever writes the fabric for Slurm, or NULL. The caller frees it. */
char *weft_slurm_warning(const WeftFabric *fabric);
