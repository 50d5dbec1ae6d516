#include "fabric/formats/spellings.h"

#include "fabric/builder.h"
#include "fabric/inventory.h"

#include <string.h>

void weft_warn_of_like_names(WeftFabric *fabric)
{
    const WeftInventory *inventory = fabric->inventory;
    g_autoptr(GHashTable) capitalised =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        const WeftIdentity *identity = &inventory->devices[device];
        const char *name = identity->node ? identity->node : identity->name;
        if (identity->guid || identity->port_guid || !strpbrk(name, G_CSET_A_2_Z))
            continue;
        char *lower = g_ascii_strdown(name, -1);
        const char *other = g_hash_table_lookup(capitalised, lower);
        if (g_hash_table_contains(
                identity->node ? inventory->hosts_by_node : inventory->switches_by_name, lower))
            other = lower;
        bool is_alike = other && !g_str_equal(other, name);
        if (is_alike)
            weft_add_warning(fabric, "like-names", WEFT_NONE,
                             "'%s' and '%s' count as two %s; if they are one, spell them alike",
                             name, other, identity->node ? "nodes" : "switches");
        g_hash_table_insert(capitalised, lower, (char *)name);
        if (is_alike)
            return;
    }
}
