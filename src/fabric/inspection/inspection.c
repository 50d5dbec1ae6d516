#include "fabric/inspection/inspection.h"

#include "fabric/inspection/rules.h"
#include "fabric/inventory.h"
#include "fabric/metrics.h"
#include "fabric/names.h"

enum {
    CABLES_IN_A_MESSAGE = 3,
};

void weft_warn_of_cables(json_t *warnings, const WeftFabric *fabric, const GArray *ports,
                         const char *code, const char *format, ...)
{
    if (ports->len == 0)
        return;
    g_autoptr(GString) message = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(message, format, arguments);
    va_end(arguments);
    json_t *names = json_array();
    for (guint i = 0; i < ports->len; i++) {
        g_autoptr(json_t) ends = weft_cable_ends(fabric, g_array_index(ports, uint32_t, i));
        json_array_extend(names, ends);
        if (i < CABLES_IN_A_MESSAGE)
            g_string_append_printf(message, "%s %s to %s", i ? "," : ":",
                                   json_string_value(json_array_get(ends, 0)),
                                   json_string_value(json_array_get(ends, 1)));
    }
    if (ports->len > CABLES_IN_A_MESSAGE)
        g_string_append_printf(message, ", and %u more", ports->len - CABLES_IN_A_MESSAGE);
    weft_add_finding_at(warnings, code, names, message->str);
}

static void inspect_levels(const WeftTiers *tiers, json_t *warnings)
{
    const WeftFabric *fabric = tiers->fabric;
    g_autoptr(GArray) loopbacks = weft_numbers_new(), level = weft_numbers_new();
    g_autoptr(GArray) high = weft_numbers_new();
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (next == WEFT_NONE || fabric->ports[port].peer < port)
            continue;
        uint32_t height = tiers->levels[at];
        if (next == at)
            weft_numbers_add(loopbacks, port);
        else if (!tiers->is_tree || height == WEFT_NONE)
            continue;
        else if (!weft_is_switch(fabric, next) && height > 0)
            weft_numbers_add(high, port);
        else if (weft_is_switch(fabric, next) && tiers->levels[next] == height &&
                 !(height > 0 && tiers->top_is_meshed))
            weft_numbers_add(level, port);
    }
    weft_warn_of_cables(warnings, fabric, loopbacks, "loopback",
                        "%u cable%s from a switch to itself", loopbacks->len,
                        weft_plural(loopbacks->len));
    weft_warn_of_cables(warnings, fabric, level, "same-level-cable",
                        "%u cable%s between switches on one level of the tree", level->len,
                        weft_plural(level->len));
    weft_warn_of_cables(warnings, fabric, high, "host-on-spine",
                        "%u host%s on a switch above the leaves", high->len,
                        weft_plural(high->len));
}

static GArray *node_hosts(const WeftFabric *fabric, uint32_t host)
{
    return g_hash_table_lookup(fabric->inventory->hosts_by_node,
                               fabric->inventory->devices[fabric->switch_count + host].node);
}

static GArray *count_leaves(const WeftFabric *fabric, const GArray *hosts)
{
    g_autoptr(GArray) leaves = weft_numbers_new();
    for (guint i = 0; i < hosts->len; i++)
        weft_numbers_add(leaves, weft_host_switch(fabric, g_array_index(hosts, uint32_t, i)));
    return weft_count_each(leaves);
}

static void warn_of_shared_leaf(const WeftFabric *fabric, const GArray *hosts, json_t *warnings)
{
    g_autoptr(GArray) leaves = count_leaves(fabric, hosts), ports = weft_numbers_new();
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        if (weft_count_of(leaves, weft_host_switch(fabric, host)) > 1)
            weft_numbers_add(ports, weft_host_port(fabric, host));
    }
    g_autofree char *node = weft_host_node(fabric, g_array_index(hosts, uint32_t, 0));
    weft_warn_of_cables(warnings, fabric, ports, "rails-share-leaf",
                        "%s has rails that share a leaf, unlike most nodes with several", node);
}

static void inspect_rails(const WeftFabric *fabric, json_t *warnings)
{
    g_autoptr(GPtrArray) sharing = g_ptr_array_new();
    uint32_t apart = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        GArray *hosts = node_hosts(fabric, host);
        if (hosts->len < 2 || g_array_index(hosts, uint32_t, 0) != host)
            continue;
        g_autoptr(GArray) leaves = count_leaves(fabric, hosts);
        if (leaves->len < hosts->len)
            g_ptr_array_add(sharing, hosts);
        else
            apart++;
    }
    for (guint i = 0; i < sharing->len && sharing->len < apart; i++)
        warn_of_shared_leaf(fabric, sharing->pdata[i], warnings);
}

/* iblinkinfo remarks on a cable at both of its ends. */
static void inspect_remarks(const WeftFabric *fabric, json_t *warnings)
{
    const GArray *statuses = fabric->inventory->port_statuses;
    g_autoptr(GArray) ports = weft_numbers_new();
    const char *remark = NULL;
    for (guint i = 0; i < statuses->len; i++) {
        WeftPortStatus status = g_array_index(statuses, WeftPortStatus, i);
        uint32_t peer = fabric->ports[status.port].peer;
        if (status.could_be && peer != WEFT_NONE && status.port < peer) {
            remark = remark ? remark : status.could_be;
            weft_numbers_add(ports, status.port);
        }
    }
    weft_warn_of_cables(warnings, fabric, ports, "could-be-faster",
                        "%u link%s below what both ends support (of the first, '%s')", ports->len,
                        weft_plural(ports->len), remark);
}

/* A port with nothing in it is Polling. */
static void inspect_down_ports(const WeftFabric *fabric, json_t *warnings)
{
    const GArray *statuses = fabric->inventory->port_statuses;
    g_autoptr(json_t) names = json_array();
    const char *first_state = NULL;
    for (guint i = 0; i < statuses->len; i++) {
        WeftPortStatus status = g_array_index(statuses, WeftPortStatus, i);
        if (!g_str_equal(status.state, "Down") || g_str_equal(status.physical_state, "Polling"))
            continue;
        g_autofree char *name = weft_port_name(fabric, status.port);
        json_array_append_new(names, json_string(name));
        first_state = first_state ? first_state : status.physical_state;
    }
    if (!first_state)
        return;
    g_autofree char *message = g_strdup_printf(
        "ports that are down and not polling for a cable: %zu; the first, %s, is %s",
        json_array_size(names), json_string_value(json_array_get(names, 0)), first_state);
    weft_add_finding_at(warnings, "port-down", g_steal_pointer(&names), message);
}

void weft_inspect_cabling(const WeftFabric *fabric, json_t *warnings)
{
    if (!fabric->inventory)
        return;
    g_auto(WeftTiers) tiers = weft_find_tiers(fabric);
    weft_inspect_rates(&tiers, warnings);
    inspect_remarks(fabric, warnings);
    inspect_down_ports(fabric, warnings);
    inspect_levels(&tiers, warnings);
    inspect_rails(fabric, warnings);
    if (tiers.is_tree)
        weft_inspect_uplinks(&tiers, warnings);
}
