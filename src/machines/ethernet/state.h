/* What the parts of the Ethernet models share. Each part keeps its own state behind a pointer. */
#pragma once

#include "machines/machine.h"
#include "transport/rdma/endpoints.h"

/* Fixed for a scenario. */
typedef struct {
    const WeftFabric *fabric;
    const WeftSettings *settings;
    const WeftNetworkParameters *network;

    WeftRdmaPlan *adapters;
    void *congestion_parameters; /* g_free frees them */
} WeftEthernetPlan;

typedef struct {
    const WeftEthernetPlan *plan;
    WeftRdma *adapters;
} WeftEthernetRun;
