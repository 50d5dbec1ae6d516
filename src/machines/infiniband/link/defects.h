/* What a port checks in each packet that it receives, and faults injected for it to find. */
#pragma once

#include "machines/infiniband/counters.h"

/* The values of WeftIbHeader.defect, in the order of the checks. */
typedef enum {
    WEFT_IB_SOUND,
    WEFT_IB_BAD_DISPARITY,
    WEFT_IB_BAD_CODING,
    WEFT_IB_BAD_FRAMING,
    WEFT_IB_BAD_CRC,
    WEFT_IB_BAD_LENGTH,
    WEFT_IB_BAD_VERSION,
    WEFT_IB_BAD_SERVICE_LEVEL,
    WEFT_IB_BAD_FLOW_CONTROL,
    WEFT_IB_BAD_MTU,
    WEFT_IB_DEFECT_COUNT,
} WeftIbDefect;

typedef struct {
    const char *name; /* in keys and results */
    WeftIbCounter at_switch, at_host;
    WeftDropCause cause;
} WeftIbCheck;

extern const WeftIbCheck weft_ib_checks[WEFT_IB_DEFECT_COUNT];

typedef struct {
    bool *spoils; /* for each port, whether what it sends may be spoilt; NULL if none is */
    double chance_up_to[WEFT_IB_DEFECT_COUNT]; /* of this defect or an earlier one */
} WeftIbInjection;

bool weft_ib_injects_defects(const WeftSettings *settings);

bool weft_ib_plan_injection(WeftIbInjection *injection, const WeftIbPlan *plan, GError **error);

WeftIbDefect weft_ib_draw_defect(const WeftIbInjection *injection, uint32_t port,
                                 const WeftPacket *packet, WeftTime now_ps);
