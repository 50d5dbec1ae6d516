/* The links that flows share. Where routes spread evenly over cables that cannot be told apart,
 * such as all those between two pods of a fat tree, one link stands for the whole *bundle*.
 *
 * A link has the number of its first port. Past the ports, each endpoint has two links in its node.
 */
#pragma once

#include "fabric/endpoint.h"
#include "scenario/flow_plan.h"

#include <math.h>

/* Of a bundle. */
typedef struct {
    double packets; /* that its streams bring, before they wait for them */
    double waste;   /* the share of it that stays idle, since they fall unevenly on its cables */
} WeftSpray;

typedef struct {
    const WeftFabric *fabric;
    const WeftFlowPlan *plan;
    uint32_t count;
    uint32_t *bundles, *widths; /* each port's link and each link's cables; NULL without bundles */
    bool adapts;                /* switches choose among a bundle's cables by their queues */
    bool reorders;              /* the packets of one connection */
    double *bytes_per_ps;       /* that each can carry now */
    WeftSpray *sprays;          /* of each link; NULL without bundles */
} WeftLinks;

void weft_links_init(WeftLinks *links, const WeftTestbed *testbed);
void weft_links_clear(WeftLinks *links);

static inline double weft_bytes_per_ps(double bits_per_s)
{
    return bits_per_s / (8 * (double)WEFT_PS_PER_S);
}

static inline uint32_t weft_link_of(const WeftLinks *links, uint32_t port)
{
    return links->bundles ? links->bundles[port] : port;
}

static inline uint32_t weft_link_width(const WeftLinks *links, uint32_t link)
{
    return links->widths && link < links->fabric->port_count ? links->widths[link] : 1;
}

static inline double weft_link_capacity(const WeftLinks *links, uint32_t link)
{
    return links->bytes_per_ps[link] * (links->sprays ? 1 - links->sprays[link].waste : 1);
}

/* A dead link takes all that comes, and loses it. */
static inline bool weft_link_is_dead(const WeftLinks *links, uint32_t link)
{
    return isinf(links->bytes_per_ps[link]);
}

static inline uint32_t weft_node_link(const WeftLinks *links, uint32_t endpoint, bool is_inward)
{
    return links->fabric->port_count + 2 * weft_endpoint_index(endpoint, links->plan->slot_count) +
           is_inward;
}

static inline bool weft_share_a_node(const WeftLinks *links, uint32_t endpoint, uint32_t other)
{
    return weft_are_linked_in_node(links->plan->nodes, endpoint, other);
}

static inline bool weft_joins_switches(const WeftLinks *links, uint32_t link)
{
    uint32_t first_host_port = weft_host_port(links->fabric, 0);
    return link < first_host_port && links->fabric->ports[link].peer < first_host_port;
}

/* Whether it leaves a host, for a switch or for the host's node. */
static inline bool weft_leaves_host(const WeftLinks *links, uint32_t link)
{
    uint32_t port_count = links->fabric->port_count;
    return link < port_count ? link >= weft_host_port(links->fabric, 0)
                             : (link - port_count) % 2 == 0;
}
