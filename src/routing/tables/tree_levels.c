#include "routing/tables/tree_levels.h"

#include "fabric/distance.h"
#include "fabric/inspection/tiers.h"

uint32_t *weft_tree_levels(const WeftFabric *fabric)
{
    while (fabric->intact)
        fabric = fabric->intact;
    if (fabric->tree.level_count > 1)
        return weft_switch_levels(fabric);
    if (fabric->shape != WEFT_SHAPE_IRREGULAR)
        return NULL;
    g_auto(WeftTiers) tiers = weft_find_tiers(fabric);
    return tiers.is_tree && !tiers.top_is_meshed ? g_steal_pointer(&tiers.levels) : NULL;
}
