#include "routing/tables/fat_tree.h"

#include "fabric/distance.h"
#include "fabric/names.h"
#include "routing/tables/ranks.h"
#include "routing/tables/ways.h"

/* Upper switches may have a few hosts too, such as their own aggregation nodes. So a switch is
 * surely a leaf only with more than half as many as the switch of its plane's median host. */
static bool *find_sure_leaves(const WeftFabric *fabric, const uint32_t *hosts,
                              const uint32_t *planes, uint32_t plane_count)
{
    g_autofree int64_t *surplus = g_new0(int64_t, plane_count);
    g_autofree uint32_t *median = g_new0(uint32_t, plane_count);
    uint32_t most = 0;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        surplus[planes[at]] += hosts[at];
        most = MAX(most, hosts[at]);
    }
    for (uint32_t count = 1; count <= most; count++)
        for (uint32_t at = 0; at < fabric->switch_count; at++)
            if (hosts[at] == count && surplus[planes[at]] >= 0) {
                surplus[planes[at]] -= 2 * (int64_t)count;
                median[planes[at]] = count;
            }
    bool *is_leaf = g_new0(bool, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        is_leaf[at] = 2 * hosts[at] > median[planes[at]];
    return is_leaf;
}

static bool refuse_cable(const WeftFabric *fabric, uint32_t port, const char *ends, GError **error)
{
    g_autofree char *near = weft_port_name(fabric, port);
    g_autofree char *far = weft_port_name(fabric, fabric->ports[port].peer);
    return weft_refuse(error, "the cable from %s to %s joins two %s", near, far, ends);
}

static bool check_cables(const WeftFabric *fabric, const bool *is_leaf, const uint64_t *ranks,
                         GError **error)
{
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, next) || next == at)
            continue;
        uint64_t depth = weft_rank_depth(ranks[at]);
        if (is_leaf[at] && is_leaf[next])
            return refuse_cable(fabric, port, "leaves", error);
        if (depth == weft_rank_depth(ranks[next]) && depth != WEFT_NONE)
            return refuse_cable(fabric, port, "switches of one level", error);
    }
    return true;
}

static bool check_ancestors(const WeftFabric *fabric, const bool *is_leaf, const uint32_t *planes,
                            const uint64_t *ranks, GError **error)
{
    g_autoptr(WeftWays) ways = weft_ways_new(fabric, ranks);
    for (uint32_t leaf = 0; leaf < fabric->switch_count; leaf++) {
        if (!is_leaf[leaf])
            continue;
        weft_ways_find(ways, leaf);
        for (uint32_t at = 0; at < fabric->switch_count; at++) {
            if (!is_leaf[at] || planes[at] != planes[leaf] || ways->distance[at] != WEFT_NONE)
                continue;
            g_autofree char *one = weft_device_name(fabric, leaf);
            g_autofree char *other = weft_device_name(fabric, at);
            return weft_refuse(error, "no switch lies above both %s and %s", one, other);
        }
    }
    return true;
}

static bool check_roots(const WeftFabric *fabric, const uint32_t *hosts, const uint64_t *ranks,
                        GError **error)
{
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t at = fabric->ports[port].device;
        if (hosts[at] == 0 || weft_rank_depth(ranks[at]) != WEFT_NONE ||
            !weft_is_switch(fabric, weft_neighbour(fabric, port)))
            continue;
        g_autofree char *name = weft_device_name(fabric, at);
        return weft_refuse(error, "no root is connected to %s; name those of every plane", name);
    }
    return true;
}

/* A switch with few hosts may be a leaf too, an even number of links from the sure ones. */
static uint64_t *rank_with_small_leaves(const WeftFabric *fabric, const uint32_t *hosts,
                                        const bool *is_leaf, const uint64_t *ranks)
{
    g_autofree bool *is_lowest = g_new0(bool, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        is_lowest[at] =
            is_leaf[at] ||
            (hosts[at] > 0 && (fabric->switch_count - weft_rank_depth(ranks[at])) % 2 == 0);
    return weft_ranks_above(fabric, is_lowest);
}

uint64_t *weft_fat_tree_ranks(const WeftFabric *fabric, const char *roots_path, GError **error)
{
    uint32_t plane_count;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *hosts = weft_hosts_by_switch(fabric);
    g_autofree bool *is_leaf = find_sure_leaves(fabric, hosts, planes, plane_count);
    g_autofree uint64_t *ranks = *roots_path ? weft_ranks_read(fabric, roots_path, error)
                                             : weft_ranks_above(fabric, is_leaf);
    if (!ranks || !check_roots(fabric, hosts, ranks, error)) {
        g_prefix_error(error, "routing.roots: ");
        return NULL;
    }
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        is_leaf[at] &= weft_rank_depth(ranks[at]) > 0;
    g_autoptr(GError) cause = NULL;
    if (!check_cables(fabric, is_leaf, ranks, &cause) ||
        !check_ancestors(fabric, is_leaf, planes, ranks, &cause)) {
        weft_refuse(error,
                    "routing.algorithm: ftree needs a fat tree, but %s; choose updn or dfsssp, or "
                    "name %s top switches in routing.roots",
                    cause->message, *roots_path ? "other" : "the");
        return NULL;
    }
    return *roots_path ? g_steal_pointer(&ranks)
                       : rank_with_small_leaves(fabric, hosts, is_leaf, ranks);
}
