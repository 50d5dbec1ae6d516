#include "fabric/formats/slurm_nodes.h"

#include "fabric/inspection/anatomy.h"
#include "fabric/names.h"

bool *weft_slurm_hosts_left_out(const WeftFabric *fabric)
{
    bool *is_left_out = g_new0(bool, fabric->host_count);
    if (!fabric->inventory)
        return is_left_out;
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    bool has_names = false;
    for (guint i = 0; i < anatomy->nodes->len; i++) {
        const WeftNode *node = weft_anatomy_node(anatomy, i);
        has_names |= node->is_named && node->role == WEFT_ROLE_COMPUTE;
    }
    for (uint32_t host = 0; has_names && host < fabric->host_count; host++)
        is_left_out[host] = !weft_anatomy_node(anatomy, anatomy->host_nodes[host])->is_named;
    return is_left_out;
}

char *weft_slurm_warning(const WeftFabric *fabric)
{
    g_autofree bool *is_left_out = weft_slurm_hosts_left_out(fabric);
    g_autofree char *first = NULL;
    uint32_t count = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++)
        if (is_left_out[host] && count++ == 0)
            first = weft_device_name(fabric, fabric->switch_count + host);
    if (count == 0)
        return NULL;
    return g_strdup_printf("%u adapter%s left out for want of a node's name, such as '%s'; give "
                           "names with fabric.names",
                           count, count == 1 ? " is" : "s are", first);
}
