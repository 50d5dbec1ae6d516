/* A routing as the forwarding tables of a real subnet, for OpenSM's `file` engine. */
#pragma once

#include "fabric/port_addresses.h"
#include "machines/infiniband/tables.h"

#include <stdio.h>

typedef struct {
    const WeftRouting *routing;
    WeftPortAddresses *addresses;
    /* Of each address: the fabric's own if they are all sound, and otherwise weft's. */
    uint16_t *lids;
    uint32_t lmc, top_lid;
    uint32_t *owners; /* the address that has each LID, or WEFT_NONE */
    WeftIbTables *tables;
} WeftTableDump;

/* Refuses a routing that no table can hold. An `lmc` of 0 leaves the fabric its own. */
WeftTableDump *weft_table_dump_new(const WeftRouting *routing, uint32_t lmc, GError **error);
void weft_table_dump_free(WeftTableDump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTableDump, weft_table_dump_free)

/* In the layout of opensm-lfts.dump. It stops at the stream's first error. */
void weft_write_tables(FILE *out, const WeftTableDump *dump);

/* A line for each pair of hosts, as routing.service_levels and ibdmchk read them. */
void weft_write_service_levels(FILE *out, const WeftTableDump *dump);
