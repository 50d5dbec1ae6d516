/* A cluster's own forwarding tables, matched to its fabric. */
#pragma once

#include "fabric/port_addresses.h"
#include "routing/given/dump.h"
#include "routing/routing.h"

typedef struct WeftGivenTables {
    char *file;
    WeftPortAddresses *addresses;
    /* The first LID of each device. One that neither the file nor the fabric gives a LID has a
     * spare one, for which there are no entries. */
    uint16_t *lids;
    uint32_t first_spare_lid, top_lid;
    uint32_t lmc;     /* the least of any host */
    uint8_t *entries; /* port numbers: for each switch, those of LIDs 0 to top_lid */
    json_t *warnings;
} WeftGivenTables;

/* Refuses tables that are another fabric's. Damaged ones are taken, with a warning. */
WeftGivenTables *weft_given_tables_read(const WeftFabric *fabric, const char *path, GError **error);
void weft_given_tables_free(WeftGivenTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftGivenTables, weft_given_tables_free)

static inline uint8_t *weft_given_row(const WeftGivenTables *tables, uint32_t at)
{
    return &tables->entries[(size_t)at * (tables->top_lid + 1)];
}

/* The port, numbered through the fabric, by which a switch sends one of a device's LIDs on to
 * another switch or to that device. WEFT_NONE if it does neither. */
static inline uint32_t weft_given_port(const WeftGivenTables *tables, const WeftFabric *fabric,
                                       uint32_t at, uint32_t device, uint32_t lid_offset)
{
    uint32_t number = weft_given_row(tables, at)[tables->lids[device] + lid_offset];
    if (number == 0 || number > weft_radix(fabric, at))
        return WEFT_NONE;
    uint32_t port = fabric->first_port[at] + number - 1, next = weft_neighbour(fabric, port);
    return next == device || weft_is_switch(fabric, next) ? port : WEFT_NONE;
}
