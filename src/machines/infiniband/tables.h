/* Linear forwarding tables: one port for each switch and LID. */
#pragma once

#include "machines/infiniband/state.h"

enum {
    WEFT_IB_TABLE_BLOCK_LIDS = 64,
    WEFT_IB_MAX_PORTS = 254,
    WEFT_IB_NO_PORT = 255,
};

/* Entries are port numbers, where 0 is the switch itself. Release it with g_free. */
typedef struct WeftIbTables {
    size_t block_count; /* of each switch */
    uint8_t entries[];
} WeftIbTables;

static inline uint32_t weft_ib_top_lid(const WeftIbPlan *plan)
{
    return plan->lids ? plan->top_lid : weft_ib_switch_lid(plan, plan->fabric->switch_count - 1);
}

/* The first that a switch or a host owns. */
static inline uint16_t weft_ib_device_lid(const WeftIbPlan *plan, uint32_t device)
{
    return weft_is_switch(plan->fabric, device)
               ? weft_ib_switch_lid(plan, device)
               : weft_ib_host_lid(plan, device - plan->fabric->switch_count);
}

static inline uint8_t *weft_ib_table(const WeftIbTables *tables, uint32_t device)
{
    return (uint8_t *)&tables->entries[device * tables->block_count * WEFT_IB_TABLE_BLOCK_LIDS];
}

double weft_ib_tables_bytes(const WeftIbPlan *plan);

/* A copy of `tables`; for NULL, tables in which no LID has a port. */
WeftIbTables *weft_ib_tables_new(const WeftIbPlan *plan, const WeftIbTables *tables);

/* The routing may be for a part of the plan's fabric: `devices` then gives each of its devices'
 * number in the whole. Refuses a routing that no table can hold. */
WeftIbTables *weft_ib_tables_compute(const WeftIbPlan *plan, const WeftRouting *routing,
                                     const uint32_t *devices, GError **error);

/* For a fabric with the plan's numbers. The LIDs take a switch's shortest ways in turn. */
WeftIbTables *weft_ib_tables_of_shortest_paths(const WeftIbPlan *plan, const WeftFabric *fabric,
                                               GError **error);

/* A switch's output for a LID, numbered through the fabric, or WEFT_NONE. */
static inline uint32_t weft_ib_look_up(const WeftIbTables *tables, const WeftZone *zone,
                                       uint16_t dlid)
{
    uint32_t number = dlid < tables->block_count * WEFT_IB_TABLE_BLOCK_LIDS
                          ? weft_ib_table(tables, zone->device)[dlid]
                          : WEFT_IB_NO_PORT;
    return number == 0 || number == WEFT_IB_NO_PORT
               ? WEFT_NONE
               : zone->fabric->first_port[zone->device] + number - 1;
}
