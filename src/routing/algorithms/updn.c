/* Up/down routing (Schroeder et al. 1991) on any fabric. Every cycle of links has a lowest switch,
 * where it turns from down to up; no path takes such a turn, so none can deadlock. */
#include "routing/algorithms/algorithms.h"
#include "routing/tables/balance.h"
#include "routing/tables/ranks.h"

#include <math.h>

/* Neither order of the switches is always the better, so try both. */
static void fill_with_found_roots(WeftTable *table, const WeftFabric *fabric)
{
    table->ranks = weft_ranks_from_leaf(fabric);
    double strain = weft_balance_table(table, fabric, table->ranks, NULL);
    if (strain == 0)
        return;
    g_autofree WeftTable *first = g_memdup2(table, weft_table_bytes(table, fabric));
    table->ranks = weft_ranks_by_centrality(fabric);
    weft_keep_better_table(table, weft_balance_table(table, fabric, table->ranks, NULL), first,
                           strain, fabric);
}

static bool fill_with_given_roots(WeftTable *table, const WeftFabric *fabric, const char *path,
                                  GError **error)
{
    table->ranks = weft_ranks_read(fabric, path, error);
    if (table->ranks && isfinite(weft_balance_table(table, fabric, table->ranks, error)))
        return true;
    g_prefix_error(error, "routing.roots: ");
    return false;
}

bool weft_updn_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    WeftTable *table = weft_table_attach(routing, error);
    if (!table)
        return false;
    routing->is_deadlock_free = true;
    const char *path = weft_settings_text(settings, "routing.roots");
    if (*path)
        return fill_with_given_roots(table, routing->fabric, path, error);
    fill_with_found_roots(table, routing->fabric);
    return true;
}
