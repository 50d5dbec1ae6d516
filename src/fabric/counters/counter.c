#include "fabric/counters/counter.h"

static const struct {
    const char *name;
    unsigned bits;
} fields[WEFT_IB_COUNTER_COUNT] = {
    { "SymbolErrorCounter", 16 },
    { "LinkErrorRecoveryCounter", 8 },
    { "LinkDownedCounter", 8 },
    { "PortRcvErrors", 16 },
    { "PortRcvRemotePhysicalErrors", 16 },
    { "PortRcvSwitchRelayErrors", 16 },
    { "PortXmitDiscards", 16 },
    { "PortXmitConstraintErrors", 8 },
    { "PortRcvConstraintErrors", 8 },
    { "LocalLinkIntegrityErrors", 4 },
    { "ExcessiveBufferOverrunErrors", 4 },
    { "QP1Dropped", 16 },
    { "VL15Dropped", 16 },
    { "PortXmitData", 32 },
    { "PortRcvData", 32 },
    { "PortXmitPkts", 32 },
    { "PortRcvPkts", 32 },
    { "PortXmitWait", 32 },
    { "PortUnicastXmitPkts", 64 },
    { "PortUnicastRcvPkts", 64 },
    { "PortMulticastXmitPkts", 64 },
    { "PortMulticastRcvPkts", 64 },
};

const char *weft_ib_counter_name(WeftIbCounter counter)
{
    return fields[counter].name;
}

uint64_t weft_ib_counter_limit(WeftIbCounter counter)
{
    return UINT64_MAX >> (64 - fields[counter].bits);
}
