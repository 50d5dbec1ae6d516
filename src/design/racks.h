/* A simple placement of a fabric in rows of racks, and the cables that follow from it. */
#pragma once

#include "config/settings.h"
#include "fabric/fabric.h"

typedef struct {
    double length_m; /* rounded up to one that can be ordered */
    bool is_optical;
    WeftTime delay_ps;
} WeftCableRun;

typedef struct WeftFloorPlan WeftFloorPlan;

extern const WeftSetting weft_rack_settings[];

/* Takes time and memory in proportion to the devices. The fabric must outlive the plan. */
WeftFloorPlan *weft_floor_plan_new(const WeftFabric *fabric, const WeftSettings *settings,
                                   GError **error);
void weft_floor_plan_free(WeftFloorPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFloorPlan, weft_floor_plan_free)

/* Such as "row2-rack07". */
WeftLabel weft_floor_plan_rack(const WeftFloorPlan *plan, uint32_t device);
/* The lowest rack unit that a device takes, from 1. */
uint32_t weft_floor_plan_unit(const WeftFloorPlan *plan, uint32_t device);
/* The cable in a port, which must have one. */
WeftCableRun weft_floor_plan_cable(const WeftFloorPlan *plan, uint32_t port);
