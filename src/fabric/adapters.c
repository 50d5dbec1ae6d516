#include "fabric/adapters.h"

#include "fabric/names.h"

#include <string.h>

static void free_node(void *node)
{
    if (node)
        g_array_unref(node);
}

static GPtrArray *gather_by_node(const WeftFabric *fabric)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(free_node);
    g_ptr_array_set_size(nodes, (int)fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t first = weft_first_host_of_node(fabric, host);
        if (!nodes->pdata[first])
            nodes->pdata[first] = g_array_new(false, false, sizeof(uint32_t));
        g_array_append_val(nodes->pdata[first], host);
    }
    return nodes;
}

/* The first node of the size that holds the most hosts, or NULL if none has `least` rails. */
static const GArray *commonest_node(const GPtrArray *nodes, uint32_t least)
{
    g_autofree uint64_t *hosts_by_size = g_new0(uint64_t, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++) {
        const GArray *node = nodes->pdata[i];
        if (node && node->len >= least)
            hosts_by_size[node->len] += node->len;
    }
    const GArray *best = NULL;
    for (guint i = 0; i < nodes->len; i++) {
        const GArray *node = nodes->pdata[i];
        if (node && hosts_by_size[node->len] > (best ? hosts_by_size[best->len] : 0))
            best = node;
    }
    return best;
}

/* What its name adds to its node's, such as " mlx5_2". */
static char *label_of(const WeftFabric *fabric, const GArray *node, uint32_t rail)
{
    uint32_t host = g_array_index(node, uint32_t, rail);
    g_autofree char *name = weft_device_name(fabric, fabric->switch_count + host);
    g_autofree char *prefix = weft_host_node(fabric, host);
    return g_strdup(g_str_has_prefix(name, prefix) ? name + strlen(prefix) : name);
}

/* Where the labels tell nothing, the gaps come first. */
static void mark_gaps(const WeftFabric *fabric, GArray *node, const GArray *usual)
{
    for (uint32_t rail = 0, none = WEFT_NONE; node->len < usual->len; rail++) {
        g_autofree char *wanted = label_of(fabric, usual, rail);
        g_autofree char *found = rail < node->len ? label_of(fabric, node, rail) : NULL;
        if (g_strcmp0(found, wanted) != 0)
            g_array_insert_val(node, rail, none);
    }
}

WeftAdapters weft_find_adapters(const WeftFabric *fabric)
{
    GPtrArray *nodes = gather_by_node(fabric);
    const GArray *usual = commonest_node(nodes, 2);
    for (guint i = 0; usual && i < nodes->len; i++) {
        GArray *node = nodes->pdata[i];
        if (node && 2 * node->len > usual->len)
            mark_gaps(fabric, node, usual);
    }
    const GArray *commonest = commonest_node(nodes, 1);
    return (WeftAdapters){ nodes, commonest ? commonest->len : 0 };
}

void weft_adapters_clear(WeftAdapters *adapters)
{
    g_clear_pointer(&adapters->rails, g_ptr_array_unref);
}
