/* Each port's counters, as perfquery names them. */
#pragma once

#include "machines/infiniband/state.h"

typedef enum {
    WEFT_IB_SYMBOL_ERROR_COUNTER,
    WEFT_IB_LINK_ERROR_RECOVERY_COUNTER,
    WEFT_IB_LINK_DOWNED_COUNTER,
    WEFT_IB_PORT_RCV_ERRORS,
    WEFT_IB_PORT_RCV_REMOTE_PHYSICAL_ERRORS,
    WEFT_IB_PORT_RCV_SWITCH_RELAY_ERRORS,
    WEFT_IB_PORT_XMIT_DISCARDS,
    WEFT_IB_PORT_XMIT_CONSTRAINT_ERRORS,
    WEFT_IB_PORT_RCV_CONSTRAINT_ERRORS,
    WEFT_IB_LOCAL_LINK_INTEGRITY_ERRORS,
    WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
    WEFT_IB_QP1_DROPPED,
    WEFT_IB_VL15_DROPPED,
    WEFT_IB_ERROR_COUNTER_COUNT,

    WEFT_IB_PORT_XMIT_DATA = WEFT_IB_ERROR_COUNTER_COUNT, /* in words of 4 bytes */
    WEFT_IB_PORT_RCV_DATA,
    WEFT_IB_PORT_XMIT_PKTS,
    WEFT_IB_PORT_RCV_PKTS,
    WEFT_IB_PORT_XMIT_WAIT, /* in ticks of 4 ns */
    WEFT_IB_PORT_UNICAST_XMIT_PKTS,
    WEFT_IB_PORT_UNICAST_RCV_PKTS,
    WEFT_IB_PORT_MULTICAST_XMIT_PKTS,
    WEFT_IB_PORT_MULTICAST_RCV_PKTS,
    WEFT_IB_COUNTER_COUNT,
} WeftIbCounter;

typedef struct {
    uint64_t values[WEFT_IB_COUNTER_COUNT];
} WeftIbCounters;

const char *weft_ib_counter_name(WeftIbCounter counter);

/* Where the counter sticks in the PortCounters attribute. */
uint64_t weft_ib_counter_limit(WeftIbCounter counter);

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
