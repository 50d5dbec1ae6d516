/* docs/results.md defines the fields. */
#include "results/directory.h"

#include "base/json_values.h"
#include "fabric/inventory.h"
#include "fabric/names.h"
#include "results/column.h"

#include <inttypes.h>

enum {
    MOST_PORTS = 1 << 17,
};

static json_t *devices_to_json(const WeftBundles *bundles)
{
    const WeftFabric *fabric = bundles->whole;
    g_autoptr(GString) ports = g_string_new(NULL), marks = g_string_new(NULL);
    json_t *names = json_array();
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        g_autofree char *name = weft_device_name(fabric, device);
        json_array_append_new(names, weft_json_text(name));
        weft_column_put(ports, weft_radix(fabric, device));
        if (weft_is_switch(fabric, device))
            weft_column_put(marks, bundles->layout.mark_of[device]);
    }
    return json_pack("{so ss ss}", "names", names, "ports", ports->str, "marks", marks->str);
}

/* A node that is only its host under the same name is not listed. */
static json_t *hosts_to_json(const WeftFabric *fabric, json_t *device_names)
{
    g_autoptr(GString) nodes = g_string_new(NULL), numbers = g_string_new(NULL);
    g_autoptr(json_t) places = json_object();
    json_t *names = json_array();
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        g_autofree char *node = weft_host_node(fabric, host);
        g_autoptr(json_t) name = weft_json_text(node);
        const char *key = json_string_value(name);
        if (!json_object_get(places, key) &&
            !json_equal(name, json_array_get(device_names, fabric->switch_count + host))) {
            json_object_set_new(places, key, weft_json_count(json_array_size(names)));
            json_array_append(names, name);
        }
        json_t *place = json_object_get(places, key);
        weft_column_put(nodes, place ? json_number_value(place) : -1);
        weft_column_put(numbers, weft_port_number(fabric, weft_host_port(fabric, host)));
    }
    return json_pack("{so ss ss}", "node_names", names, "nodes", nodes->str, "port_numbers",
                     numbers->str);
}

static json_t *rates_to_json(const WeftFabric *fabric)
{
    json_t *names = json_array();
    for (uint32_t type = 0; type < fabric->link_type_count; type++) {
        WeftLinkType stated = fabric->link_types[type];
        json_array_append_new(
            names, json_string(stated.bits_per_s > 0 ? weft_rate_name(stated).text : ""));
    }
    return names;
}

static json_t *ports_to_json(const WeftDamage *damage, WeftTime time_ps,
                             const WeftLinkMeasures *measures)
{
    const WeftFabric *fabric = damage->whole;
    g_autoptr(GString) peers = g_string_new(NULL), rates = g_string_new(NULL);
    g_autoptr(GString) failed = g_string_new(NULL), measure = g_string_new(NULL);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        bool is_cabled = fabric->ports[port].peer != WEFT_NONE;
        weft_column_put(peers, is_cabled ? (double)fabric->ports[port].peer : -1);
        if (fabric->link_type_count > 1)
            weft_column_put(rates, is_cabled ? fabric->ports[port].link_type : 0);
        if (is_cabled && damage->faults->len > 0 && damage->down_ps[port] <= time_ps)
            weft_column_put(failed, port);
        if (!measures->names[0])
            continue;
        double values[WEFT_MOST_LINK_MEASURES] = { 0 };
        if (is_cabled)
            measures->read(measures->context, port, values);
        weft_column_put_measure(measure, values[0]);
    }
    return json_pack("{ss ss so ss ss}", "peers", peers->str, "rates", rates->str, "rate_names",
                     rates_to_json(fabric), "failed", failed->str, "measure", measure->str);
}

static json_t *remarks_to_json(const WeftInventory *inventory)
{
    json_t *remarks = json_object();
    for (guint i = 0; i < inventory->port_statuses->len; i++) {
        const WeftPortStatus *status = &g_array_index(inventory->port_statuses, WeftPortStatus, i);
        g_autofree char *text =
            g_strjoin(", ", status->state, status->physical_state, status->could_be, NULL);
        json_object_set_new(remarks, weft_label("%u", status->port).text, weft_json_text(text));
    }
    for (guint i = 0; i < inventory->attachments->len; i++) {
        const WeftAttachment *attached = &g_array_index(inventory->attachments, WeftAttachment, i);
        json_object_set_new(
            remarks, weft_label("%u", attached->switch_port).text,
            json_string(attached->kind == WEFT_ROUTER ? "router" : "aggregation node"));
    }
    return remarks;
}

static json_t *inventory_to_json(const WeftFabric *fabric)
{
    g_autoptr(GString) guids = g_string_new(NULL), port_guids = g_string_new(NULL);
    g_autoptr(GString) lids = g_string_new(NULL);
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        const WeftIdentity *identity = &fabric->inventory->devices[device];
        const char *space = device ? " " : "";
        g_string_append_printf(guids, "%s%" PRIx64, space, identity->guid);
        g_string_append_printf(port_guids, "%s%" PRIx64, space,
                               identity->port_guid == identity->guid ? 0 : identity->port_guid);
        weft_column_put(lids, identity->lid);
    }
    return json_pack("{ss ss ss so}", "guids", guids->str, "port_guids", port_guids->str, "lids",
                     lids->str, "remarks", remarks_to_json(fabric->inventory));
}

json_t *weft_directory_to_json(const WeftBundles *bundles, const WeftDamage *damage,
                               WeftTime time_ps, const WeftLinkMeasures *measures)
{
    const WeftFabric *fabric = bundles->whole;
    if (fabric->port_count > MOST_PORTS)
        return json_null();
    json_t *directory = devices_to_json(bundles);
    json_object_update_new(directory, hosts_to_json(fabric, json_object_get(directory, "names")));
    json_object_update_new(directory, ports_to_json(damage, time_ps, measures));
    if (fabric->inventory)
        json_object_update_new(directory, inventory_to_json(fabric));
    return directory;
}
