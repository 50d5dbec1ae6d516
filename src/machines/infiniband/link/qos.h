/* The tables that OpenSM's QoS options describe, and the lanes that they call for. */
#pragma once

#include "machines/infiniband/link/arbiter.h"
#include "machines/infiniband/state.h"

typedef enum {
    WEFT_IB_SWITCH_PORT,
    WEFT_IB_ADAPTER_PORT,
    WEFT_IB_PORT_TYPE_COUNT,
} WeftIbPortType;

/* Of one type of port. */
typedef struct {
    uint8_t vl_of[WEFT_IB_SERVICE_LEVELS];
    WeftIbArbitration arbitration;
} WeftIbQos;

bool weft_ib_check_sl2vl(const char *text, GError **error);
bool weft_ib_check_vlarb(const char *text, GError **error);

/* Up to the highest that some service levels, given as bits, map to. */
uint32_t weft_ib_count_data_vls(const WeftSettings *settings, uint32_t used_sls);

/* Fills in the tables, the plan's VLs, and the network's lanes. */
bool weft_ib_plan_qos(WeftIbPlan *plan, const WeftMachineSetup *setup,
                      WeftIbQos qos[WEFT_IB_PORT_TYPE_COUNT], GError **error);
