#include "scenario/expected_links.h"

#include "fabric/node_kind.h"
#include "scenario/private.h"

#include <math.h>

enum {
    USUAL_SWITCHES = 3, /* on a message's way: a leaf, a spine and a leaf */
};

/* Calibrated: how much longer than on even routes halving-doubling takes under model=uec, where
 * sprayed packets fill every uplink of a full tree and so queue by chance. */
static const double spraying_cost = 1.45;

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

/* The first member's switch: its members, and its links to other switches. */
typedef struct {
    uint32_t down, up;
} Leaf;

static Leaf first_leaf(const WeftFabric *fabric, const WeftDemand *demand)
{
    uint32_t at = weft_host_switch(fabric, demand->members[0]);
    Leaf leaf = { 0 };
    for (uint32_t i = 0; i < demand->member_count; i++)
        leaf.down += weft_host_switch(fabric, demand->members[i]) == at;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
        leaf.up += fabric->ports[port].peer < weft_host_port(fabric, 0);
    return leaf;
}

/* Where switches have hosts all round, as in a dragonfly, a link also carries others' traffic. */
static double taper_of(const WeftFabric *fabric, const WeftDemand *demand, Leaf leaf)
{
    if (leaf.up == 0 || leaf.down == demand->member_count)
        return 1;
    bool is_direct = fabric->shape != WEFT_SHAPE_TREE && fabric->shape != WEFT_SHAPE_IRREGULAR;
    return MAX((double)leaf.down / leaf.up, is_direct ? 2 : 1);
}

/* Balls in bins: the mean of the most flows on any of `links`, each of which draws every one of its
 * leaf's `flows` with the given chance. */
static double fullest_link(uint32_t flows, double chance, double links)
{
    double mean = 0, at_most = 0, log_exactly = flows * log1p(-chance);
    for (uint32_t count = 0; count < flows; count++) {
        at_most += exp(log_exactly);
        mean += 1 - pow(fmin(at_most, 1), links);
        log_exactly += log((flows - count) / (count + 1.0) * chance / (1 - chance));
    }
    return mean;
}

static uint32_t flows_a_pair(const WeftTestbed *testbed, const WeftSettings *settings)
{
    return weft_machine_has_key(testbed->machine, "roce.queue_pairs") &&
                   !weft_settings_is_auto(settings, "roce.queue_pairs")
               ? (uint32_t)weft_settings_count(settings, "roce.queue_pairs")
               : 1;
}

/* The routes are made only once the algorithms have been chosen. */
static WeftSpreading expected_spreading(const WeftTestbed *testbed)
{
    const char *routing = weft_settings_text(testbed->settings, "routing.algorithm");
    if (g_str_equal(routing, "auto"))
        return testbed->machine->usual_spreading;
    if (g_str_equal(routing, "ecmp"))
        return WEFT_SPREAD_FLOWS;
    return g_str_equal(routing, "spray") ? WEFT_SPREAD_PACKETS : WEFT_SPREAD_AS_SENT;
}

/* An exchange ends when its slowest flow does, on a link up from a leaf or down to one. */
static double collisions_of(const WeftTestbed *testbed, const WeftTrafficClass *class, Leaf leaf)
{
    WeftSpreading spreading = expected_spreading(testbed);
    uint32_t members = class->traffic.demand.member_count;
    if (spreading == WEFT_SPREAD_AS_SENT || leaf.up < 2 || leaf.down == members)
        return 1;
    double even = (double)leaf.down / leaf.up;
    if (spreading == WEFT_SPREAD_PACKETS)
        return fmax(spraying_cost * fmin(even, 1) / fmax(even, 1), 1);
    uint32_t flows = flows_a_pair(testbed, class->settings);
    double fullest = fullest_link(leaf.down * flows, 1.0 / leaf.up, 2 * members / even) / flows;
    return fmax(fullest / fmax(even, 1), 1);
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

WeftLinkCosts weft_expected_links(const WeftTestbed *testbed, const WeftTrafficClass *class)
{
    const WeftSettings *settings = testbed->settings;
    const WeftDemand *demand = &class->traffic.demand;
    Leaf leaf = first_leaf(testbed->damage->whole, demand);
    WeftLinkType link = fastest_link(testbed, demand);
    WeftTime switch_ps = weft_settings_time_ps(settings, "switch.delay");
    WeftTime hosts_ps = 2 * weft_settings_time_ps(settings, "host.delay");
    WeftTime switches = testbed->outer->switch_count > 1 ? USUAL_SWITCHES : 1;
    WeftLinkCosts links = { link.bits_per_s,
                            .latency_ps =
                                hosts_ps + switches * switch_ps + (switches + 1) * link.delay_ps,
                            .taper = taper_of(testbed->damage->whole, demand, leaf),
                            .collisions = collisions_of(testbed, class, leaf) };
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
