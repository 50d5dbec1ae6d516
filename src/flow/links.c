#include "flow/links.h"

#include "flow/bundles.h"

void weft_links_init(WeftLinks *links, const WeftTestbed *testbed)
{
    const WeftFabric *fabric = weft_testbed_routed(testbed).fabric;
    const WeftFlowPlan *plan = weft_testbed_flow_plan(testbed);
    *links = (WeftLinks){
        .fabric = fabric,
        .plan = plan,
        .count = fabric->port_count + (plan->nodes ? 2 * fabric->host_count * plan->slot_count : 0),
        .bundles = weft_find_bundles(testbed),
        .adapts = weft_testbed_routed(testbed).routing->selection == WEFT_SELECT_LEAST_LOADED,
        .reorders = weft_routing_reorders(weft_testbed_routed(testbed).routing),
    };
    links->bytes_per_ps = g_new0(double, links->count);
    links->sprays = links->bundles ? g_new0(WeftSpray, links->count) : NULL;
    links->widths = links->bundles ? g_new0(uint32_t, fabric->port_count) : NULL;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t link = weft_link_of(links, port);
        links->bytes_per_ps[link] += weft_bytes_per_ps(plan->links[port].bits_per_s);
        if (links->widths)
            links->widths[link]++;
    }
    for (uint32_t link = fabric->port_count; link < links->count; link++)
        links->bytes_per_ps[link] = weft_bytes_per_ps(plan->node_bits_per_s);
}

void weft_links_clear(WeftLinks *links)
{
    g_free(links->bundles);
    g_free(links->widths);
    g_free(links->sprays);
    g_free(links->bytes_per_ps);
}
