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

/* Of the first member's switch. Where switches have hosts all round, as in a dragonfly, a link also
 * carries others' traffic. */
static double taper_of(const WeftFabric *fabric, const WeftDemand *demand)
{
    uint32_t at = weft_host_switch(fabric, demand->members[0]), down = 0, up = 0;
    for (uint32_t i = 0; i < demand->member_count; i++)
        down += weft_host_switch(fabric, demand->members[i]) == at;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
        up += fabric->ports[port].peer < weft_host_port(fabric, 0);
    if (up == 0 || down == demand->member_count)
        return 1;
    bool is_direct = fabric->shape != WEFT_SHAPE_TREE && fabric->shape != WEFT_SHAPE_IRREGULAR;
    return MAX((double)down / up, is_direct ? 2 : 1);
}

static void add_adapter_costs(const WeftSettings *settings, WeftLinkCosts *links)
{
    links->gap_ps = weft_settings_time_ps(settings, "infiniband.host.gap");
    links->latency_ps += weft_settings_time_ps(settings, "infiniband.host.fetch_delay");
    links->eager_bytes = weft_settings_bytes(settings, "infiniband.host.eager_size");
    links->rendezvous_ps = weft_settings_time_ps(settings, "infiniband.host.rendezvous_delay");
    if (!weft_settings_is_auto(settings, "infiniband.host.copy_rate"))
        links->copy_ps_a_byte =
            weft_sending_ps(1, weft_settings_bits_per_s(settings, "infiniband.host.copy_rate"));
}

WeftLinkCosts weft_expected_links(const WeftTestbed *testbed, const WeftDemand *demand)
{
    const WeftSettings *settings = testbed->settings;
    WeftLinkType link = fastest_link(testbed, demand);
    WeftTime switch_ps = weft_settings_time_ps(settings, "switch.delay");
    WeftTime hosts_ps = 2 * weft_settings_time_ps(settings, "host.delay");
    WeftTime switches = testbed->outer->switch_count > 1 ? USUAL_SWITCHES : 1;
    WeftLinkCosts links = { link.bits_per_s,
                            .latency_ps =
                                hosts_ps + switches * switch_ps + (switches + 1) * link.delay_ps,
                            .taper = taper_of(testbed->damage->whole, demand) };
    if (weft_machine_has_key(testbed->machine, "infiniband.host.gap"))
        add_adapter_costs(settings, &links);
    if (weft_settings_is_auto(settings, "node.rate"))
        return links;
    links.node_bits_per_s = weft_settings_bits_per_s(settings, "node.rate");
    links.node_delay_ps = (weft_node_gpus(settings) ? 0 : hosts_ps) +
                          (weft_settings_is_auto(settings, "node.delay")
                               ? 2 * link.delay_ps + switch_ps
                               : weft_settings_time_ps(settings, "node.delay"));
    return links;
}
