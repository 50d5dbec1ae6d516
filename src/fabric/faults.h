/* The links and switches that the faults.* settings name or draw. */
#pragma once

#include "config/settings.h"
#include "fabric/remnant.h"

/* A link is named by a switch at one end, so a fault also fits a machine built around the fabric.
 */
typedef struct {
    WeftTime time_ps;
    uint32_t at;
    uint32_t local_port; /* WEFT_NONE for the whole switch */
    bool is_drawn;
    /* Of a degraded link: what is left of its rate, or else 0 and the new rate. */
    double share;
    WeftLinkType slower;
} WeftFault;

extern const WeftSetting weft_fault_settings[];

/* An array of WeftFault, earliest first. */
GArray *weft_read_faults(const WeftFabric *fabric, const WeftSettings *settings, GError **error);

/* Likewise the links of faults.degraded. None that is drawn is among the `failures`. */
GArray *weft_read_degraded(const WeftFabric *fabric, const WeftSettings *settings,
                           const GArray *failures, GError **error);

/* How many of such an array have happened by a time. */
guint weft_count_faults(const GArray *faults, WeftTime time_ps);

static inline uint32_t weft_fault_port(const WeftFabric *fabric, const WeftFault *fault)
{
    return fabric->first_port[fault->at] + fault->local_port;
}

/* Lowers the rate of a link's type as the fault says, and refuses to raise it. */
bool weft_degrade(const WeftFabric *fabric, const WeftFault *fault, WeftLinkType *type,
                  GError **error);

/* For each port, when its cable fails, or WEFT_NEVER. The caller frees it. */
WeftTime *weft_fault_times(const GArray *faults, const WeftFabric *fabric);

/* After the faults up to and including a time. */
WeftRemnant *weft_remnant_at(const GArray *faults, const WeftFabric *fabric, WeftTime time_ps);
