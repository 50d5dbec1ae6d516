/* What each port has counted in a run. */
#pragma once

#include "fabric/counters/counter.h"
#include "machines/infiniband/state.h"

/* Adds one to an error counter of a port of the device being handled. */
void weft_ib_count_error(const WeftIbRun *run, uint32_t port, WeftIbCounter counter);

/* Since the start of the run. While it runs, only for a port of the device being handled. Any zone
 * will do. */
WeftIbCounters weft_ib_read_counters(const WeftIbRun *run, const WeftZone *zone, uint32_t port,
                                     WeftTime now_ps);

/* After the run. Zero if another rank holds the port. */
WeftIbCounters weft_ib_final_counters(const WeftIbRun *run, const WeftNetwork *network,
                                      uint32_t port, WeftTime now_ps);

/* Adds `counters`, their totals, and `ports_with_errors`. */
void weft_ib_report_counters(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps,
                             json_t *result);
