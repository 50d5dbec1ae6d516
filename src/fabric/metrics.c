#include "fabric/metrics.h"

#include "fabric/adapters.h"
#include "fabric/bisection.h"
#include "fabric/diameter.h"
#include "fabric/distance.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

#include <stdlib.h>

typedef struct {
    uint32_t switch_links, loopback_links, max_degree, most_hosts_on_a_switch;
} Cabling;

static Cabling count_cables(const WeftFabric *fabric)
{
    Cabling cabling = { 0 };
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t degree = 0, hosts = 0;
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
            uint32_t peer = fabric->ports[port].peer;
            if (peer == WEFT_NONE)
                continue;
            degree++;
            hosts += peer >= weft_host_port(fabric, 0);
            cabling.switch_links += peer < port;
            cabling.loopback_links += peer < port && peer >= fabric->first_port[at];
        }
        cabling.max_degree = MAX(cabling.max_degree, degree);
        cabling.most_hosts_on_a_switch = MAX(cabling.most_hosts_on_a_switch, hosts);
    }
    return cabling;
}

typedef struct {
    WeftLinkType type;
    uint32_t cables;
} RateCount;

static int fastest_first(const void *first, const void *second)
{
    WeftLinkType a = ((const RateCount *)first)->type, b = ((const RateCount *)second)->type;
    if (a.bits_per_s != b.bits_per_s)
        return a.bits_per_s > b.bits_per_s ? -1 : 1;
    return g_strcmp0(weft_rate_name(a).text, weft_rate_name(b).text);
}

static json_t *link_rates(const WeftFabric *fabric)
{
    uint32_t types = fabric->link_type_count;
    g_autofree RateCount *counts = g_new(RateCount, types);
    for (uint32_t i = 0; i < types; i++)
        counts[i] = (RateCount){ .type = fabric->link_types[i] };
    for (uint32_t port = 0; port < fabric->port_count; port++)
        counts[fabric->ports[port].link_type].cables += fabric->ports[port].peer < port;
    qsort(counts, types, sizeof *counts, fastest_first);
    json_t *rates = json_array();
    for (uint32_t i = 0; i < types; i++) {
        /* Types that differ only in their delays share a row. */
        if (i + 1 < types && fastest_first(&counts[i], &counts[i + 1]) == 0)
            counts[i + 1].cables += counts[i].cables;
        else if (counts[i].cables)
            json_array_append_new(rates,
                                  json_pack("{sssI}", "rate", weft_rate_name(counts[i].type).text,
                                            "cables", (json_int_t)counts[i].cables));
    }
    return rates;
}

static uint32_t count_rails(const WeftFabric *fabric)
{
    if (weft_node_count(fabric) == fabric->host_count)
        return 1;
    g_auto(WeftAdapters) adapters = weft_find_adapters(fabric);
    return adapters.commonest_rail_count;
}

static uint32_t count_planes(const WeftFabric *fabric)
{
    uint32_t planes = 1;
    if (fabric->shape == WEFT_SHAPE_IRREGULAR)
        g_free(weft_switch_planes(fabric, &planes));
    return planes;
}

static uint32_t host_diameter(uint32_t switch_diameter, Cabling cabling)
{
    if (switch_diameter == WEFT_NONE)
        return WEFT_NONE;
    return switch_diameter > 0 || cabling.most_hosts_on_a_switch > 1 ? switch_diameter + 2 : 0;
}

static void set_count(json_t *object, const char *key, uint32_t count)
{
    json_object_set_new(object, key, count == WEFT_NONE ? json_null() : json_integer(count));
}

json_t *weft_fabric_metrics(const WeftFabric *fabric)
{
    const WeftInventory *inventory = fabric->inventory;
    Cabling cabling = count_cables(fabric);
    uint32_t diameter = weft_switch_diameter(fabric);
    WeftBisection bisection = weft_bisection(fabric);
    json_t *metrics = json_object();
    set_count(metrics, "hosts", fabric->host_count);
    set_count(metrics, "nodes", weft_node_count(fabric));
    set_count(metrics, "rails", count_rails(fabric));
    set_count(metrics, "aggregation_nodes", inventory ? inventory->aggregation_node_count : 0);
    set_count(metrics, "routers", inventory ? inventory->router_count : 0);
    set_count(metrics, "switches", fabric->switch_count);
    set_count(metrics, "planes", count_planes(fabric));
    set_count(metrics, "host_links", fabric->host_count);
    set_count(metrics, "switch_links", cabling.switch_links);
    set_count(metrics, "loopback_links", cabling.loopback_links);
    set_count(metrics, "max_switch_degree", cabling.max_degree);
    set_count(metrics, "switch_diameter", diameter);
    set_count(metrics, "host_diameter", host_diameter(diameter, cabling));
    set_count(metrics, "bisection_links", bisection.links);
    json_object_set_new(metrics, "bisection_exact", json_boolean(bisection.exact));
    json_object_set_new(metrics, "link_rates", link_rates(fabric));
    json_object_set_new(metrics, "warnings", weft_fabric_warnings(fabric));
    return metrics;
}

json_t *weft_cable_ends(const WeftFabric *fabric, uint32_t port)
{
    if (port == WEFT_NONE)
        return json_array();
    g_autofree char *near = weft_port_name(fabric, port);
    g_autofree char *far = weft_port_name(fabric, fabric->ports[port].peer);
    return json_pack("[ss]", near, far);
}

json_t *weft_fabric_warnings(const WeftFabric *fabric)
{
    json_t *warnings = json_array();
    for (guint i = 0; i < fabric->warnings->len; i++) {
        const WeftWarning *warning = fabric->warnings->pdata[i];
        json_array_append_new(warnings, json_pack("{ssssso}", "code", warning->code, "message",
                                                  warning->message, "ports",
                                                  weft_cable_ends(fabric, warning->port)));
    }
    return warnings;
}
