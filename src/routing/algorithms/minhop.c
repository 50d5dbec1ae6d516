/* Balanced shortest paths on any fabric. Where cables form a ring, they can deadlock. */
#include "routing/algorithms/algorithms.h"
#include "routing/tables/balance.h"

bool weft_minhop_prepare(WeftRouting *routing, const WeftSettings *settings G_GNUC_UNUSED,
                         GError **error)
{
    WeftTable *table = weft_table_attach(routing, error);
    if (table)
        weft_balance_table(table, routing->fabric, NULL, NULL);
    return table != NULL;
}
