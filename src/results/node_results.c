#include "results/parts.h"

#include "base/json_values.h"
#include "fabric/domains.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"
#include "scenario/node_links.h"

#include <math.h>

static json_t *node_to_json(const WeftTestbed *testbed)
{
    const WeftSettings *settings = weft_testbed_settings(testbed);
    if (weft_settings_is_auto(settings, "node.rate") ||
        !weft_has_shared_nodes(weft_testbed_routed(testbed).outer, settings))
        return json_null();
    double bits_per_s = weft_settings_bits_per_s(settings, "node.rate");
    bool is_assumed = !weft_node_preset(settings) &&
                      fabs(bits_per_s / weft_assumed_node_bits_per_s(testbed) - 1) < 1e-9;
    uint32_t gpus = weft_node_gpus(settings);
    return json_pack("{s:o, s:o, s:f, s:b}", "gpus", gpus ? weft_json_count(gpus) : json_null(),
                     "domain", weft_json_count(weft_settings_count(settings, "node.domain")),
                     "rate_gbps", bits_per_s / 1e9, "rate_is_assumed", is_assumed);
}

/* Marks a bottleneck if it is the link of a host that stands in for a missing one. */
static void blame_node(json_t *bottleneck, const WeftFabric *fabric, uint32_t host)
{
    g_autofree char *port = weft_port_name(fabric, weft_host_port(fabric, host));
    json_t *ports = json_object_get(bottleneck, "ports");
    if (json_object_get(bottleneck, "node") ||
        (!g_str_equal(json_string_value(json_array_get(ports, 0)), port) &&
         !g_str_equal(json_string_value(json_array_get(ports, 1)), port)))
        return;
    g_autofree char *node = weft_host_node(fabric, host);
    json_t *message = json_sprintf("%s; it stands in for an adapter that %s lacks",
                                   json_string_value(json_object_get(bottleneck, "message")), node);
    json_object_update_new(bottleneck, json_pack("{s:s, s:o, s:s}", "code", "shared-adapter",
                                                 "message", message, "node", node));
}

static void blame_nodes(json_t *bottlenecks, const WeftTestbed *testbed)
{
    const WeftFabric *fabric = weft_testbed_routed(testbed).damage->whole;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++) {
        const WeftPlacement *placement = &mix.classes[i].traffic.placement;
        for (uint32_t rank = 0; rank < placement->rank_count; rank++)
            for (size_t link = 0;
                 placement->seats[rank].borrows && link < json_array_size(bottlenecks); link++)
                blame_node(json_array_get(bottlenecks, link), fabric, placement->seats[rank].host);
    }
}

void weft_add_node_results(json_t *document, const WeftTestbed *testbed)
{
    json_object_set_new(document, "node", node_to_json(testbed));
    blame_nodes(json_object_get(document, "bottlenecks"), testbed);
    json_t *jobs = json_object_get(document, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        blame_nodes(json_object_get(json_array_get(jobs, i), "bottlenecks"), testbed);
}
