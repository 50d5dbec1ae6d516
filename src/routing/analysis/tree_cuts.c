#include "routing/analysis/tree_cuts.h"

#include "fabric/distance.h"
#include "routing/tables/tree_levels.h"

/* One way across the edge of a subtree. */
typedef struct {
    double asked_bits_per_s, bits_per_s;
    uint32_t first_port;
} Crossing;

typedef struct {
    Crossing out, in;
    double members, spread_bits_per_s; /* what they together send to any one member */
} Subtree;

/* Leaves each switch's subtree in `roots`, once those up to a level are joined by their cables. */
static void join_up_to(const WeftFabric *fabric, const uint32_t *levels, uint32_t level,
                       uint32_t *roots)
{
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, next) || MAX(levels[at], levels[next]) >= level)
            continue;
        uint32_t root = weft_find_root(roots, at);
        roots[root] = weft_find_root(roots, next);
    }
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        roots[at] = weft_find_root(roots, at);
}

static void add_link(Crossing *crossing, uint32_t port, const double *bits_per_s)
{
    if (crossing->bits_per_s == 0)
        crossing->first_port = port;
    crossing->bits_per_s += bits_per_s[port];
}

static void add_links(Subtree *subtrees, const uint32_t *roots, const WeftFabric *fabric,
                      const double *bits_per_s)
{
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, next) || roots[at] == roots[next])
            continue;
        add_link(&subtrees[roots[at]].out, port, bits_per_s);
        add_link(&subtrees[roots[next]].in, port, bits_per_s);
    }
}

static void add_traffic(Subtree *subtrees, const uint32_t *roots, const WeftFabric *fabric,
                        const WeftDemand *demand, const double *bits_per_s)
{
    double from_all = 0;
    for (uint32_t member = 0; member < demand->member_count; member++) {
        uint32_t host = demand->members[member];
        double rate = bits_per_s[weft_host_port(fabric, host)];
        double each = weft_demand_spread_share(demand, member) * rate;
        Subtree *own = &subtrees[roots[weft_host_switch(fabric, host)]];
        own->members++;
        own->spread_bits_per_s += each;
        from_all += each;
        if (!weft_demand_has_partner(demand, member))
            continue;
        uint32_t partner = demand->members[demand->partners[member]];
        Subtree *other = &subtrees[roots[weft_host_switch(fabric, partner)]];
        if (other != own) {
            own->out.asked_bits_per_s += demand->partner_share * rate;
            other->in.asked_bits_per_s += demand->partner_share * rate;
        }
    }
    for (Subtree *own = subtrees; own < subtrees + fabric->switch_count; own++) {
        own->out.asked_bits_per_s += own->spread_bits_per_s * (demand->member_count - own->members);
        own->in.asked_bits_per_s += (from_all - own->spread_bits_per_s) * own->members;
    }
}

static void tighten(WeftBound *bound, const Crossing *crossing)
{
    if (crossing->bits_per_s > 0)
        weft_bound_tighten(bound, crossing->bits_per_s, crossing->asked_bits_per_s,
                           crossing->first_port);
}

WeftBound weft_narrowest_tree_cut(const WeftFabric *fabric, const WeftDemand *demand,
                                  const double *bits_per_s)
{
    WeftBound bound = { .port = WEFT_NONE };
    g_autofree uint32_t *levels = weft_tree_levels(fabric);
    if (!levels)
        return bound;
    g_autofree uint32_t *roots = g_new0(uint32_t, fabric->switch_count);
    uint32_t top = 0;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        roots[at] = at;
        top = levels[at] == WEFT_NONE ? top : MAX(top, levels[at]);
    }
    for (uint32_t level = 0; level <= top; level++) {
        g_autofree Subtree *subtrees = g_new0(Subtree, fabric->switch_count);
        join_up_to(fabric, levels, level, roots);
        add_links(subtrees, roots, fabric, bits_per_s);
        add_traffic(subtrees, roots, fabric, demand, bits_per_s);
        for (uint32_t at = 0; at < fabric->switch_count; at++) {
            tighten(&bound, &subtrees[at].out);
            tighten(&bound, &subtrees[at].in);
        }
    }
    return bound;
}
