/* A cluster's storage and management servers take no part in its jobs, unless they are asked for.
 */
#pragma once

#include "config/settings.h"
#include "fabric/inspection/anatomy.h"

/* Makes `compute` the default of traffic.hosts, if the fabric has other hosts too. */
void weft_suggest_compute_hosts(const WeftAnatomy *anatomy, WeftSettings *settings);

/* The same for a run on a fabric from a file, unless its traffic names hosts or counts ranks. */
void weft_keep_run_to_compute_hosts(const WeftFabric *fabric, WeftSettings *settings);

/* Says so, if it did. */
void weft_warn_of_idle_servers(json_t *warnings, const WeftFabric *fabric,
                               const WeftSettings *settings);
