#include "analysis/congestion.h"

#include "analysis/scope.h"
#include "base/json_values.h"
#include "fabric/distance.h"
#include "fabric/metrics.h"
#include "fabric/names.h"
#include "results/link_results.h"
#include "routing/analysis/effective_bisection.h"
#include "routing/analysis/leaf_sharing.h"
#include "stats/batches.h"

enum {
    BOTTLENECK_COUNT = 5,
};

typedef struct {
    uint32_t port;
    double paths, bits_per_s;
    double load; /* asked of it, as a share of its rate, when all hosts send evenly to all */
} Link;

/* Equal parts of a path add up to whole numbers only within rounding. */
static double tidy(double value)
{
    return round(value * 1e6) / 1e6;
}

static json_t *paths_to_json(double paths)
{
    double nearest = round(paths);
    return fabs(paths - nearest) <= 1e-9 * MAX(paths, 1) ? json_integer((json_int_t)nearest)
                                                         : weft_json_measure(paths);
}

/* For each plane, what one path carries if its hosts all send at their mean rate. */
static double *find_path_rates(WeftRoutedGraph routed, const uint32_t *planes, uint32_t plane_count,
                               const bool *is_counted)
{
    double *bits_per_s = g_new0(double, plane_count);
    g_autofree double *hosts = g_new0(double, plane_count);
    for (uint32_t host = 0; host < routed.fabric->host_count; host++) {
        if (!weft_is_counted(is_counted, host))
            continue;
        uint32_t plane = planes[weft_host_switch(routed.fabric, host)];
        bits_per_s[plane] += routed.full_load_bits_per_s[host];
        hosts[plane]++;
    }
    for (uint32_t plane = 0; plane < plane_count; plane++)
        bits_per_s[plane] /= MAX(hosts[plane] * (hosts[plane] - 1), 1);
    return bits_per_s;
}

static GArray *list_links(WeftRoutedGraph routed, const WeftRouteCheck *check)
{
    const WeftFabric *fabric = routed.fabric;
    GArray *links = g_array_new(false, false, sizeof(Link));
    if (!check->is_complete)
        return links;
    uint32_t plane_count = 0;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree double *path_bits_per_s =
        find_path_rates(routed, planes, plane_count, check->is_counted);
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t at = fabric->ports[port].device, next = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, next) || next == at)
            continue;
        Link link = { port, check->paths[port], routed.bits_per_s[port], 0 };
        link.load = tidy(link.paths * path_bits_per_s[planes[at]] / link.bits_per_s);
        g_array_append_val(links, link);
    }
    return links;
}

double weft_highest_link_load(const WeftTestbed *testbed, const WeftRouteCheck *check)
{
    g_autoptr(GArray) links = list_links(weft_testbed_routed(testbed), check);
    double highest = 0;
    for (guint i = 0; i < links->len; i++)
        highest = MAX(highest, g_array_index(links, Link, i).load);
    return highest;
}

static json_t *link_measures(const Link *link)
{
    return json_pack("{s:f, s:o, s:f}", "rate_gbps", link->bits_per_s / 1e9, "paths",
                     paths_to_json(link->paths), "load", link->load);
}

static json_t *links_to_json(const WeftFabric *fabric, const GArray *links)
{
    json_t *rows = json_array();
    for (guint i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        json_t *row = weft_link_ends_to_json(fabric, link->port);
        json_object_update_new(row, link_measures(link));
        json_array_append_new(rows, row);
    }
    return rows;
}

static int busiest_first(const void *first, const void *second)
{
    const Link *a = first, *b = second;
    return (a->load < b->load) - (a->load > b->load);
}

static json_t *bottlenecks_to_json(const WeftFabric *fabric, GArray *links)
{
    json_t *bottlenecks = json_array();
    g_array_sort(links, busiest_first);
    for (guint i = 0; i < MIN(links->len, BOTTLENECK_COUNT); i++) {
        const Link *link = &g_array_index(links, Link, i);
        if (link->load == 0)
            break;
        json_t *ends = weft_cable_ends(fabric, link->port);
        json_t *message = json_sprintf(
            "%s -> %s carries %.6g path%s; uniform traffic at full rate asks %.1f%% of it",
            json_string_value(json_array_get(ends, 0)), json_string_value(json_array_get(ends, 1)),
            link->paths, link->paths == 1 ? "" : "s", 100 * link->load);
        json_t *bottleneck =
            json_pack("{s:s, s:o, s:o, s:O, s:O}", "code", "busy-link", "message", message, "ports",
                      ends, "from", json_array_get(ends, 0), "to", json_array_get(ends, 1));
        json_object_update_new(bottleneck, link_measures(link));
        json_array_append_new(bottlenecks, bottleneck);
    }
    return bottlenecks;
}

static void add_path_counts(json_t *document, const WeftRouteCheck *check, const GArray *links)
{
    double least = check->most_paths, sum = 0;
    for (guint i = 0; i < links->len; i++) {
        least = MIN(least, g_array_index(links, Link, i).paths);
        sum += g_array_index(links, Link, i).paths;
    }
    const struct {
        const char *key;
        double value;
    } counts[] = {
        { "longest_path_links", check->longest_path_links },
        { "min_paths_per_link", least },
        { "mean_paths_per_link", sum / MAX(links->len, 1) },
        { "max_paths_per_link", check->most_paths },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(document, counts[i].key,
                            check->is_complete ? paths_to_json(counts[i].value) : json_null());
}

static json_t *lengths_to_json(const WeftRouteCheck *check)
{
    json_t *lengths = json_array();
    for (guint links = 0; check->is_complete && links < check->pairs_by_length->len; links++) {
        uint64_t pairs = g_array_index(check->pairs_by_length, uint64_t, links);
        if (pairs > 0)
            json_array_append_new(lengths, json_pack("{s:i, s:o}", "links", (int)links, "pairs",
                                                     weft_json_count(pairs)));
    }
    return lengths;
}

static json_t *effective_bisection(const WeftTestbed *testbed, const WeftRouteCheck *check)
{
    if (!check->is_complete)
        return json_null();
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    g_autofree bool *is_idle = weft_idle_hosts(routed.damage, check->is_counted);
    WeftBisectionTrial trial = { routed.bits_per_s, routed.full_load_bits_per_s, is_idle,
                                 weft_settings_count(weft_testbed_settings(testbed), "run.seed"),
                                 routed.hashes.count };
    g_autoptr(GArray) shares = weft_sample_bisections(routed.routing, &trial);
    if (shares->len == 0)
        return json_null();
    g_autofree WeftBatch *matchings = g_new(WeftBatch, shares->len);
    for (guint i = 0; i < shares->len; i++)
        matchings[i] = (WeftBatch){ g_array_index(shares, double, i), 1 };
    WeftEstimate estimate = weft_replication_means(matchings, shares->len);
    return json_pack("{s:f, s:f, s:i}", "mean", tidy(estimate.mean), "ci95", tidy(estimate.ci95),
                     "matchings", (int)shares->len);
}

static json_t *leaf_sharing(const WeftRouting *routing)
{
    WeftLeafSharing sharing = weft_measure_leaf_sharing(routing);
    if (sharing.leaf_pairs == 0)
        return json_null();
    g_autofree char *from = weft_device_name(routing->fabric, sharing.worst_from);
    g_autofree char *to = weft_device_name(routing->fabric, sharing.worst_to);
    return json_pack("{s:f, s:f, s:i, s:i, s:s, s:s}", "mean", tidy(sharing.mean), "mean_if_even",
                     tidy(sharing.mean_if_even), "max", (int)sharing.most, "max_if_even",
                     (int)sharing.most_if_even, "from", from, "to", to);
}

void weft_add_congestion(json_t *document, const WeftTestbed *testbed, const WeftRouteCheck *check,
                         bool lists_links)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    g_autoptr(GArray) links = list_links(routed, check);
    add_path_counts(document, check, links);
    json_object_set_new(document, "busiest_link",
                        weft_cable_ends(routed.fabric, check->busiest_port));
    json_object_set_new(document, "path_lengths", lengths_to_json(check));
    if (lists_links)
        json_object_set_new(document, "links", links_to_json(routed.fabric, links));
    json_object_set_new(document, "bottlenecks", bottlenecks_to_json(routed.fabric, links));
    json_object_set_new(document, "effective_bisection", effective_bisection(testbed, check));
    json_object_set_new(document, "leaf_sharing",
                        check->is_complete ? leaf_sharing(routed.routing) : json_null());
}
