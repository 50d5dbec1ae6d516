#include "analysis/jobs/crowd.h"

#include "fabric/metrics.h"

#include <math.h>

WeftCrowd weft_crowd_new(const WeftCluster *cluster, WeftCarrier *carrier,
                         const WeftJobPattern *pattern)
{
    WeftCrowd crowd = {
        cluster,           carrier,
        pattern,           g_new0(double, cluster->routed.fabric->port_count),
        g_ptr_array_new(), g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)
    };
    for (guint i = 0; i < cluster->bundles->len; i++)
        g_ptr_array_add(crowd.users, weft_numbers_new());
    return crowd;
}

void weft_crowd_clear(WeftCrowd *crowd)
{
    g_free(crowd->loads);
    g_ptr_array_unref(crowd->ids);
    g_ptr_array_unref(crowd->users);
}

void weft_crowd_join(WeftCrowd *crowd, const char *id, const WeftJob *job)
{
    const WeftCluster *cluster = crowd->cluster;
    g_ptr_array_add(crowd->ids, (char *)id);
    if (job->nodes->len < 2)
        return;
    g_auto(WeftLoads) loads = weft_job_loads(crowd->carrier, job, crowd->pattern);
    for (uint32_t port = 0; port < cluster->routed.fabric->port_count; port++)
        crowd->loads[port] += loads.by_port[port];
    for (guint i = 0; i < cluster->bundles->len; i++)
        if (weft_bundle_load(cluster, weft_bundle(cluster, i),
                             (WeftDemands){ loads.by_port, NULL }) > 0)
            weft_numbers_add(crowd->users->pdata[i], crowd->ids->len - 1);
}

json_t *weft_crowd_users(const WeftCrowd *crowd, uint32_t bundle, uint32_t but)
{
    const GArray *users = crowd->users->pdata[bundle];
    json_t *ids = json_array();
    for (guint i = 0; i < users->len; i++)
        if (g_array_index(users, uint32_t, i) != but)
            json_array_append_new(
                ids, json_string(crowd->ids->pdata[g_array_index(users, uint32_t, i)]));
    return ids;
}

typedef struct {
    const WeftCrowd *crowd;
    uint32_t bundle;
    double load;
} Shared;

static int busiest_first(const void *first, const void *second)
{
    const Shared *a = first, *b = second;
    return (a->load < b->load) - (a->load > b->load);
}

static uint32_t busiest_cable(const WeftCrowd *crowd, const WeftBundle *bundle)
{
    uint32_t busiest = WEFT_NONE;
    double most = 0;
    for (guint i = 0; i < bundle->ports->len; i++) {
        uint32_t port = weft_bundle_port(bundle, i);
        double load = weft_cable_load(crowd->cluster, port, (WeftDemands){ crowd->loads, NULL });
        if (load > 0 && weft_is_less(most, load / crowd->cluster->rates[port])) {
            most = load / crowd->cluster->rates[port];
            busiest = port;
        }
    }
    return busiest;
}

static json_t *shared_to_json(const Shared *shared)
{
    const WeftCrowd *crowd = shared->crowd;
    const WeftBundle *bundle = weft_bundle(crowd->cluster, shared->bundle);
    g_autofree char *name = weft_bundle_name(crowd->cluster, bundle);
    return json_pack("{ss ss sf so so}", "pattern", crowd->pattern->name, "links", name, "load",
                     shared->load, "busiest_cable",
                     weft_cable_ends(crowd->cluster->routed.fabric, busiest_cable(crowd, bundle)),
                     "jobs", weft_crowd_users(crowd, shared->bundle, WEFT_NONE));
}

json_t *weft_shared_links_to_json(const WeftCrowd *crowds, size_t count)
{
    const WeftCluster *cluster = crowds->cluster;
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(Shared));
    for (const WeftCrowd *crowd = crowds; crowd < crowds + count; crowd++) {
        for (guint i = 0; i < cluster->bundles->len; i++) {
            if (((const GArray *)crowd->users->pdata[i])->len < 2)
                continue;
            double limit = weft_bundle_limit(cluster, weft_bundle(cluster, i), cluster->rates,
                                             (WeftDemands){ crowd->loads, NULL });
            g_array_append_vals(shared, &(Shared){ crowd, i, round(1e6 / limit) / 1e6 }, 1);
        }
    }
    g_array_sort(shared, busiest_first);
    json_t *rows = json_array();
    for (guint i = 0; i < shared->len; i++)
        json_array_append_new(rows, shared_to_json(&g_array_index(shared, Shared, i)));
    return rows;
}
