/* From a subnet's records to the graph and its inventory. */
#include "fabric/builder.h"
#include "fabric/formats/natural_order.h"
#include "fabric/formats/subnet.h"
#include "fabric/names.h"

static int compare_switches(const void *a, const void *b)
{
    return weft_compare_naturally((*(WeftRecord *const *)a)->identity.name,
                                  (*(WeftRecord *const *)b)->identity.name);
}

const char *weft_host_class_at(size_t index)
{
    static const char *const names[] = { WEFT_CLASS_COMPUTE, WEFT_CLASS_STORAGE,
                                         WEFT_CLASS_MANAGEMENT };
    return index < G_N_ELEMENTS(names) ? names[index] : NULL;
}

static size_t class_index(const WeftCableEnd *end)
{
    size_t index = 0;
    while (end->stated.host_class &&
           !g_str_equal(end->stated.host_class, weft_host_class_at(index)))
        index++;
    return index;
}

static int compare_hosts(const void *first, const void *second)
{
    const WeftCableEnd *a = *(WeftCableEnd *const *)first, *b = *(WeftCableEnd *const *)second;
    if (class_index(a) != class_index(b))
        return class_index(a) < class_index(b) ? -1 : 1;
    return weft_compare_naturally(a->identity.name, b->identity.name);
}

static bool apply_stated(const WeftSubnet *subnet, GHashTable *taken, WeftIdentity *identity,
                         const WeftIdentity *stated, size_t line, GError **error)
{
    identity->name = stated->name ? stated->name : identity->name;
    identity->node = stated->node ? stated->node : identity->node;
    return g_hash_table_add(taken, (char *)identity->name) ||
           weft_refuse_line(error, subnet->text, line,
                            "two devices are called '%s'; correct the '" WEFT_NOTE_MARK
                            "' comment that names one of them",
                            identity->name);
}

static bool name_devices(WeftSubnet *subnet, GError **error)
{
    weft_subnet_name(subnet);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < subnet->records->len; i++) {
        WeftRecord *record = subnet->records->pdata[i];
        if (record->kind == WEFT_RECORD_SWITCH &&
            !apply_stated(subnet, taken, &record->identity, &record->stated, record->line, error))
            return false;
    }
    for (guint i = 0; i < subnet->ends->len; i++) {
        WeftCableEnd *end = subnet->ends->pdata[i];
        if (end->record->kind != WEFT_RECORD_SWITCH &&
            !apply_stated(subnet, taken, &end->identity, &end->stated, end->line, error))
            return false;
    }
    return true;
}

static WeftIdentity port_identity(const WeftCableEnd *end)
{
    WeftIdentity identity = end->identity;
    identity.description = end->record->identity.description;
    identity.guid = end->record->identity.guid;
    return identity;
}

static void add_devices(WeftBuilder *builder, GPtrArray *switches, GPtrArray *hosts)
{
    WeftFabric *fabric = builder->fabric;
    weft_inventory_start(fabric);
    g_ptr_array_sort(switches, compare_switches);
    g_ptr_array_sort(hosts, compare_hosts);
    for (uint32_t device = 0; device < switches->len; device++) {
        WeftRecord *record = switches->pdata[device];
        record->device = device;
        weft_add_switch(builder, record->port_count);
        weft_identify(fabric, device, record->identity);
    }
    for (uint32_t host = 0; host < hosts->len; host++) {
        WeftCableEnd *end = hosts->pdata[host];
        end->port = weft_host_port(fabric, host);
        WeftIdentity identity = port_identity(end);
        identity.host_class = weft_host_class_at(class_index(end));
        weft_identify(fabric, fabric->switch_count + host, identity);
    }
}

static WeftLinkType link_type_of(WeftLinkSpeed speed)
{
    return (WeftLinkType){ .bits_per_s = speed.width ? weft_link_speed_bits_per_s(speed) : 0,
                           .named = speed };
}

/* The slower of what the two ends state. */
static WeftLinkType cable_type(const WeftCableEnd *end)
{
    if (end->type.bits_per_s > 0 || end->type.delay_ps > 0)
        return end->type;
    WeftLinkType near = link_type_of(end->speed), far = link_type_of(end->far->speed);
    return !near.named.width || (far.named.width && far.bits_per_s < near.bits_per_s) ? far : near;
}

static void warn_if_ends_disagree(WeftFabric *fabric, const WeftCableEnd *end)
{
    WeftLinkSpeed near = end->speed, far = end->far->speed;
    if (!near.width || !far.width || (near.width == far.width && near.speed == far.speed))
        return;
    g_autofree char *near_name = weft_port_name(fabric, end->port);
    g_autofree char *far_name = weft_port_name(fabric, end->far->port);
    weft_add_warning(fabric, "rate-mismatch", end->port,
                     "%s states %s and %s, at the cable's other end, %s; the slower is used",
                     near_name, weft_format_link_speed(near).text, far_name,
                     weft_format_link_speed(far).text);
}

static void add_cable(WeftBuilder *builder, const WeftCableEnd *end)
{
    uint32_t link_type = weft_add_link_type(builder, cable_type(end));
    if (end->far->port != WEFT_NONE) {
        weft_add_cable(builder, end->port, end->far->port, link_type);
        warn_if_ends_disagree(builder->fabric, end);
        return;
    }
    bool is_router = end->far->record->kind == WEFT_RECORD_ROUTER;
    weft_attach(builder->fabric,
                (WeftAttachment){ .kind = is_router ? WEFT_ROUTER : WEFT_AGGREGATION_NODE,
                                  .identity = port_identity(end->far),
                                  .switch_port = end->port,
                                  .link_type = link_type });
}

/* In the order of the graph's ports, so that nothing depends on where discovery began. */
static void add_cables(WeftBuilder *builder, const WeftSubnet *subnet)
{
    const WeftFabric *fabric = builder->fabric;
    g_autofree WeftCableEnd **by_port = g_new0(WeftCableEnd *, fabric->port_count);
    for (guint i = 0; i < subnet->ends->len; i++) {
        WeftCableEnd *end = subnet->ends->pdata[i];
        if (end->record->kind != WEFT_RECORD_SWITCH)
            continue;
        end->port = fabric->first_port[end->record->device] + end->identity.port_number - 1;
        by_port[end->port] = end;
    }
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (by_port[port] && port < by_port[port]->far->port)
            add_cable(builder, by_port[port]);
}

static void warn_of_odd_lines(WeftFabric *fabric, const WeftSubnet *subnet)
{
    if (subnet->errors.count)
        weft_add_warning(fabric, "discovery-errors", WEFT_NONE,
                         "discovery reported errors (%zu, from line %zu), so it may have missed "
                         "nodes",
                         subnet->errors.count, subnet->errors.first_line);
    if (subnet->rates_unknown.count)
        weft_add_warning(fabric, "unknown-rate", WEFT_NONE,
                         "rates that are not of the form 4xEDR count as unstated (%zu, from line "
                         "%zu)",
                         subnet->rates_unknown.count, subnet->rates_unknown.first_line);
}

static void warn_of_namesakes(WeftFabric *fabric, const GPtrArray *hosts)
{
    const WeftRecord *first = NULL;
    uint32_t count = 0;
    for (guint i = 0; i < hosts->len; i++) {
        const WeftCableEnd *end = hosts->pdata[i];
        if (end->record->is_alone && !end->stated.node && count++ == 0)
            first = end->record;
    }
    if (first)
        weft_add_warning(fabric, "same-description", WEFT_NONE,
                         "%u hosts share descriptions such as \"%s\", so each adapter counts as a "
                         "node of its own, named by its GUID; give their names with fabric.names",
                         count, first->identity.description);
}

static void note_status(WeftFabric *fabric, const WeftPortReport *report)
{
    const WeftCableEnd *end = weft_record_end(report->record, report->port_number);
    WeftPortStatus status = report->status;
    status.port = end ? end->port : WEFT_NONE;
    if (report->record->kind == WEFT_RECORD_SWITCH)
        status.port = fabric->first_port[report->record->device] + report->port_number - 1;
    bool is_active = end && g_ascii_strcasecmp(status.state, "Active") == 0;
    if (status.port == WEFT_NONE || (is_active && !status.could_be))
        return;
    weft_note_port_status(fabric, status);
    if (is_active || (!end && g_ascii_strcasecmp(status.state, "Down") == 0))
        return;
    g_autofree char *name = weft_port_name(fabric, status.port);
    weft_add_warning(fabric, "port-not-active", end ? status.port : WEFT_NONE,
                     "%s is in the state %s/%s%s", name, status.state, status.physical_state,
                     end ? " and carries no data, though weft counts its cable"
                         : ", but its far end did not answer, so it counts as uncabled");
}

WeftFabric *weft_subnet_build(WeftSubnet *subnet, GError **error)
{
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    WeftFabricSize size = { 0 };
    uint32_t routers = 0, aggregation_nodes = 0;
    for (guint i = 0; i < subnet->records->len; i++) {
        WeftRecord *record = subnet->records->pdata[i];
        routers += record->kind == WEFT_RECORD_ROUTER;
        aggregation_nodes += record->kind == WEFT_RECORD_AGGREGATION_NODE;
        if (record->kind == WEFT_RECORD_SWITCH) {
            g_ptr_array_add(switches, record);
            size.switch_ports += record->port_count;
        }
    }
    for (guint i = 0; i < subnet->ends->len; i++) {
        WeftCableEnd *end = subnet->ends->pdata[i];
        if (end->record->kind == WEFT_RECORD_ADAPTER)
            g_ptr_array_add(hosts, end);
    }
    if (hosts->len == 0 && !subnet->may_lack_hosts) {
        weft_refuse(error, "%s has no host: no adapter is cabled to a switch", subnet->text->name);
        return NULL;
    }
    size.switches = switches->len;
    size.hosts = hosts->len;
    WeftBuilder builder;
    if (!name_devices(subnet, error) || !weft_builder_start(&builder, size, error))
        return NULL;
    add_devices(&builder, switches, hosts);
    add_cables(&builder, subnet);
    builder.fabric->inventory->router_count = routers;
    builder.fabric->inventory->aggregation_node_count = aggregation_nodes;
    warn_of_odd_lines(builder.fabric, subnet);
    warn_of_namesakes(builder.fabric, hosts);
    for (guint i = 0; i < subnet->reports->len; i++)
        note_status(builder.fabric, &g_array_index(subnet->reports, WeftPortReport, i));
    return weft_builder_finish(&builder);
}
