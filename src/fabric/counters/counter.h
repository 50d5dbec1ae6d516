/* The counters of an InfiniBand port, as perfquery names them. */
#pragma once

#include <stdint.h>

enum {
    WEFT_IB_WORD_BYTES = 4,
    WEFT_IB_TICK_PS = 4000,
    /* The CapMask in the headings that a simulation writes. */
    WEFT_IB_SIMULATED_CAPABILITIES = 0x5200,
};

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
