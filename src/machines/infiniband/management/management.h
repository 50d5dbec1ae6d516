/* Management: the subnet manager, each device's agents, and queries of them. */
#pragma once

#include "machines/infiniband/state.h"

/* Sets the plan's LMC, and refuses a fabric that has too many devices. It comes first. */
bool weft_ib_plan_lids(WeftIbPlan *plan, GError **error);

/* The host that infiniband.sm.host names. */
bool weft_ib_find_manager(const WeftFabric *fabric, const WeftSettings *settings, uint32_t *host,
                          GError **error);

/* Sets its tables and management, once it has its VLs and subnets. */
bool weft_ib_management_plan(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);
void weft_ib_management_plan_free(WeftIbPlan *plan);

/* Sets run->tables. If datagrams may be sent, it also sets run->management and adds to the parts,
 * which must be complete. */
void weft_ib_management_start(WeftIbRun *run, WeftMachineParts *parts);
void weft_ib_management_free(struct WeftIbManagement *management);

/* A WeftMachineBehaviour's `mended_until_ps` and `recovery_ps`. */
WeftTime weft_ib_mended_until_ps(const void *context);
WeftTime weft_ib_recovery_ps(const void *context);

/* Its `is_starting`. */
bool weft_ib_is_starting(const void *context);

enum {
    WEFT_IB_MAD_RETURN_PATH_AT = 192,
};

/* Fills in, from index 1, the return path that a directed datagram has recorded so far. The
 * device is any of its subnet. */
void weft_ib_return_path(const WeftIbPlan *plan, uint32_t device, const WeftIbMad *mad,
                         uint8_t *port_numbers);

/* Adds `management`. */
bool weft_ib_management_report(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps,
                               json_t *result, GError **error);
