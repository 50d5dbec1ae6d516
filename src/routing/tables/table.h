/* Forwarding tables: one port for each switch and destination host. */
#pragma once

#include "routing/routing.h"

/* A switch's entries lie together, since the simulator works on one switch at a time. They are
 * single bytes unless some switch has too many ports. Release it with g_free. */
typedef struct {
    size_t host_count;
    bool is_wide;
    uint64_t *ranks; /* that an attached table's paths keep to (see ranks.h), or NULL */
    WeftSteps steps; /* told of its filling */
    uint16_t entries[];
} WeftTable;

/* Refuses a fabric whose tables would take too long or not fit in memory. */
WeftTable *weft_table_new(const WeftRouting *routing, GError **error);

size_t weft_table_bytes(const WeftTable *table, const WeftFabric *fabric);

/* A local port. */
static inline uint16_t weft_table_port(const WeftTable *table, uint32_t at, uint32_t destination)
{
    size_t index = at * table->host_count + destination;
    return table->is_wide ? table->entries[index] : ((const uint8_t *)table->entries)[index];
}

static inline void weft_table_set(WeftTable *table, uint32_t at, uint32_t destination,
                                  uint32_t port)
{
    size_t index = at * table->host_count + destination;
    if (table->is_wide)
        table->entries[index] = (uint16_t)port;
    else
        ((uint8_t *)table->entries)[index] = (uint8_t)port;
}

/* Makes a new table the routing's state and the source of its candidates. */
WeftTable *weft_table_attach(WeftRouting *routing, GError **error);
