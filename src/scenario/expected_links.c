#include "scenario/expected_links.h"

#include "fabric/node_kind.h"
#include "scenario/private.h"

enum {
    USUAL_SWITCHES = 3, /* on a message's way: a leaf, a spine and a leaf */
};

/* A slower adapter is a fault, which the library does not allow for. */
static WeftLinkType fastest_link(const WeftTestbed *testbed, const WeftDemand *demand)
{
    const WeftFabric *fabric = testbed->damage->whole;
    g_autofree bool *is_used = g_new0(bool, fabric->link_type_count);
    for (uint32_t i = 0; i < demand->member_count; i++)
        is_used[fabric->ports[weft_host_port(fabric, demand->members[i])].link_type] = true;
    WeftLinkType fastest = { 0 };
    for (uint32_t i = 0; i < fabric->link_type_count; i++) {
        WeftLinkType type = weft_settle_link_type(fabric->link_types[i], testbed->settings);
        if (is_used[i] && type.bits_per_s > fastest.bits_per_s)
            fastest = type;
    }
    return fastest;
}

WeftLinkCosts weft_expected_links(const WeftTestbed *testbed, const WeftDemand *demand)
{
    const WeftSettings *settings = testbed->settings;
    WeftLinkType link = fastest_link(testbed, demand);
    WeftTime switch_ps = weft_settings_time_ps(settings, "switch.delay");
    WeftTime hosts_ps = 2 * weft_settings_time_ps(settings, "host.delay");
    WeftTime switches = testbed->outer->switch_count > 1 ? USUAL_SWITCHES : 1;
    WeftLinkCosts links = { link.bits_per_s, .latency_ps = hosts_ps + switches * switch_ps +
                                                           (switches + 1) * link.delay_ps };
    if (weft_settings_is_auto(settings, "node.rate"))
        return links;
    links.node_bits_per_s = weft_settings_bits_per_s(settings, "node.rate");
    links.node_delay_ps = (weft_node_gpus(settings) ? 0 : hosts_ps) +
                          (weft_settings_is_auto(settings, "node.delay")
                               ? 2 * link.delay_ps + switch_ps
                               : weft_settings_time_ps(settings, "node.delay"));
    return links;
}
