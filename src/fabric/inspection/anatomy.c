#include "fabric/inspection/anatomy.h"

#include "fabric/formats/subnet.h"
#include "fabric/names.h"

const char *weft_role_name(WeftRole role)
{
    return weft_host_class_at(role);
}

static WeftRole stated_role(const WeftFabric *fabric, uint32_t host)
{
    WeftRole role = WEFT_ROLE_MANAGEMENT;
    while (role > WEFT_ROLE_COMPUTE &&
           g_strcmp0(weft_host_class(fabric, host), weft_role_name(role)) != 0)
        role--;
    return role;
}

static void clear_node(void *item)
{
    WeftNode *node = item;
    g_free(node->name);
    g_array_unref(node->hosts);
}

static void gather_nodes(WeftAnatomy *anatomy)
{
    const WeftFabric *fabric = anatomy->fabric;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t first = weft_first_host_of_node(fabric, host);
        if (first == host) {
            WeftNode node = { weft_host_node(fabric, host), weft_numbers_new(),
                              stated_role(fabric, host), WEFT_NONE, true };
            anatomy->host_nodes[host] = anatomy->nodes->len;
            g_array_append_val(anatomy->nodes, node);
        }
        anatomy->host_nodes[host] = anatomy->host_nodes[first];
        GArray *hosts = weft_anatomy_node(anatomy, anatomy->host_nodes[host])->hosts;
        anatomy->host_rails[host] = hosts->len;
        weft_numbers_add(hosts, host);
        anatomy->rail_count = MAX(anatomy->rail_count, hosts->len);
    }
}

static uint32_t *nones(uint32_t count)
{
    uint32_t *numbers = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = WEFT_NONE;
    return numbers;
}

WeftAnatomy *weft_anatomy_new(const WeftFabric *fabric)
{
    WeftAnatomy *anatomy = g_new(WeftAnatomy, 1);
    *anatomy = (WeftAnatomy){ .fabric = fabric,
                              .tiers = weft_find_tiers(fabric),
                              .nodes = g_array_new(false, false, sizeof(WeftNode)),
                              .host_nodes = nones(fabric->host_count),
                              .host_rails = nones(fabric->host_count),
                              .switch_units = nones(fabric->switch_count),
                              .switch_chassis = nones(fabric->switch_count),
                              .chassis_names = g_ptr_array_new_with_free_func(g_free) };
    g_array_set_clear_func(anatomy->nodes, clear_node);
    gather_nodes(anatomy);
    for (uint32_t i = 0; fabric->inventory && i < anatomy->nodes->len; i++) {
        WeftNode *node = weft_anatomy_node(anatomy, i);
        if (node->role == WEFT_ROLE_COMPUTE && 2 * node->hosts->len <= anatomy->rail_count &&
            2 * fabric->host_count > anatomy->rail_count * anatomy->nodes->len)
            node->role = WEFT_ROLE_MANAGEMENT;
    }
    return anatomy;
}

void weft_anatomy_free(WeftAnatomy *anatomy)
{
    weft_tiers_clear(&anatomy->tiers);
    g_array_unref(anatomy->nodes);
    g_free(anatomy->host_nodes);
    g_free(anatomy->host_rails);
    g_free(anatomy->switch_units);
    g_free(anatomy->switch_chassis);
    g_ptr_array_unref(anatomy->chassis_names);
    g_free(anatomy);
}

GArray *weft_hosts_in_role(const WeftAnatomy *anatomy, WeftRole role)
{
    GArray *hosts = weft_numbers_new();
    for (uint32_t host = 0; host < anatomy->fabric->host_count; host++)
        if (weft_host_role(anatomy, host) == role)
            weft_numbers_add(hosts, host);
    return hosts;
}
