#include "machines/infiniband/router_devices.h"

#include "fabric/builder.h"
#include "fabric/distance.h"
#include "fabric/host_list.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

static bool joins_planes(const WeftFabric *outer, const uint32_t *planes, const GPtrArray *cables)
{
    const WeftAttachment *const *cable = (const WeftAttachment *const *)cables->pdata;
    for (guint i = 1; i < cables->len; i++)
        if (planes[outer->ports[cable[i]->switch_port].device] !=
            planes[outer->ports[cable[0]->switch_port].device])
            return true;
    return false;
}

/* Each router is an array of its WeftAttachment. */
static GPtrArray *list_routers(const WeftFabric *outer)
{
    GPtrArray *routers = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_description = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; outer->inventory && i < outer->inventory->attachments->len; i++) {
        WeftAttachment *cable = &g_array_index(outer->inventory->attachments, WeftAttachment, i);
        if (cable->kind != WEFT_ROUTER || !(cable->identity.guid || cable->identity.description))
            continue;
        GHashTable *known = cable->identity.guid ? by_guid : by_description;
        void *key =
            cable->identity.guid ? &cable->identity.guid : (void *)cable->identity.description;
        if (!g_hash_table_contains(known, key)) {
            g_ptr_array_add(routers, g_ptr_array_new());
            g_hash_table_insert(known, key, routers->pdata[routers->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(known, key), cable);
    }
    g_autofree uint32_t *planes = routers->len ? weft_switch_planes(outer, NULL) : NULL;
    for (guint i = routers->len; i-- > 0;)
        if (!joins_planes(outer, planes, routers->pdata[i]))
            g_ptr_array_remove_index(routers, i);
    return routers;
}

bool weft_ib_has_router_records(const WeftFabric *outer)
{
    g_autoptr(GPtrArray) routers = list_routers(outer);
    return routers->len > 0;
}

static uint32_t radix_of(const GPtrArray *cables)
{
    uint32_t radix = 0;
    for (guint i = 0; i < cables->len; i++)
        radix = MAX(radix, ((WeftAttachment *)cables->pdata[i])->identity.port_number);
    return radix;
}

static void copy_outer(WeftBuilder *builder, const WeftFabric *outer)
{
    WeftFabric *whole = builder->fabric;
    uint32_t added_ports = whole->port_count - outer->port_count;
    uint32_t added_switches = whole->switch_count - outer->switch_count;
    for (uint32_t port = 0; port < weft_host_port(outer, 0); port++) {
        WeftPort end = outer->ports[port];
        if (end.peer != WEFT_NONE)
            weft_add_cable(builder, port,
                           end.peer + (end.peer < weft_host_port(outer, 0) ? 0 : added_ports),
                           weft_add_link_type(builder, outer->link_types[end.link_type]));
    }
    weft_inventory_start(whole);
    whole->inventory->format = outer->inventory->format;
    for (uint32_t device = 0; device < weft_device_count(outer); device++)
        weft_identify(whole, device + (weft_is_switch(outer, device) ? 0 : added_switches),
                      outer->inventory->devices[device]);
}

static void add_router(WeftBuilder *builder, const WeftFabric *outer, uint32_t device,
                       const GPtrArray *cables)
{
    WeftFabric *whole = builder->fabric;
    const WeftIdentity *first = &((WeftAttachment *)cables->pdata[0])->identity;
    /* A port's name is unique in the fabric; the router's description need not be. */
    bool is_taken = !first->description || !*first->description ||
                    g_hash_table_contains(whole->inventory->switches_by_name, first->description) ||
                    g_hash_table_contains(whole->inventory->hosts_by_name, first->description);
    weft_identify(whole, device,
                  (WeftIdentity){ .name = is_taken ? first->name : first->description,
                                  .description = first->description,
                                  .guid = first->guid });
    for (guint i = 0; i < cables->len; i++) {
        const WeftAttachment *cable = cables->pdata[i];
        weft_add_cable(builder, whole->first_port[device] + cable->identity.port_number - 1,
                       cable->switch_port,
                       weft_add_link_type(builder, outer->link_types[cable->link_type]));
    }
}

WeftFabric *weft_ib_add_routers(const WeftFabric *outer, const WeftSettings *settings G_GNUC_UNUSED,
                                GError **error)
{
    g_autoptr(GPtrArray) routers = list_routers(outer);
    WeftFabricSize size = { .switches = outer->switch_count + routers->len,
                            .hosts = outer->host_count,
                            .switch_ports = weft_host_port(outer, 0) };
    for (guint i = 0; i < routers->len; i++)
        size.switch_ports += radix_of(routers->pdata[i]);
    WeftBuilder builder;
    if (!weft_builder_start(&builder, size, error))
        return NULL;
    for (uint32_t at = 0; at < outer->switch_count; at++)
        weft_add_switch(&builder, weft_radix(outer, at));
    for (guint i = 0; i < routers->len; i++)
        weft_add_switch(&builder, radix_of(routers->pdata[i]));
    copy_outer(&builder, outer);
    for (guint i = 0; i < routers->len; i++)
        add_router(&builder, outer, outer->switch_count + i, routers->pdata[i]);
    return weft_builder_finish(&builder);
}

typedef struct {
    const WeftFabric *fabric;
    bool *is_router;
} Naming;

static bool name_router(const char *name, void *context, GError **error)
{
    const Naming *naming = context;
    uint32_t device = 0;
    if (!weft_find_switch(naming->fabric, name, &device, error))
        return false;
    naming->is_router[device] = true;
    return true;
}

static bool check_neighbours(const WeftFabric *fabric, const bool *is_router, GError **error)
{
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (!is_router[at] || next == WEFT_NONE ||
            (weft_is_switch(fabric, next) && !is_router[next]))
            continue;
        g_autofree char *router = weft_device_name(fabric, at);
        g_autofree char *other = weft_device_name(fabric, next);
        return weft_refuse(error,
                           "%s is cabled to the %s %s, but a router's cables must all lead "
                           "to switches",
                           router, weft_is_switch(fabric, next) ? "router" : "host", other);
    }
    return true;
}

bool *weft_ib_find_routers(const WeftFabric *whole, const WeftFabric *outer,
                           const WeftSettings *settings, GError **error)
{
    g_autofree bool *is_router = g_new0(bool, whole->switch_count);
    for (uint32_t at = outer->switch_count; at < whole->switch_count; at++)
        is_router[at] = true;
    const char *names = weft_settings_text(settings, "infiniband.routers");
    Naming naming = { whole, is_router };
    if ((!*names || weft_host_list_each(names, name_router, &naming, error)) &&
        check_neighbours(whole, is_router, error))
        return g_steal_pointer(&is_router);
    g_prefix_error(error, "infiniband.routers: ");
    return NULL;
}
