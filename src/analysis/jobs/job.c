#include "analysis/jobs/job.h"

#include "fabric/names.h"

#include <math.h>

static bool is_live(const WeftCluster *cluster, uint32_t host)
{
    return cluster->rates[weft_host_port(cluster->routed.fabric, host)] > 0;
}

static void borrow_adapters(uint32_t *hosts, uint32_t rails, uint32_t expected)
{
    g_autoptr(GArray) owned = weft_numbers_new();
    for (uint32_t rail = 0; rail < rails; rail++)
        if (hosts[rail] != WEFT_NONE)
            weft_numbers_add(owned, hosts[rail]);
    for (uint32_t rail = 0, next = 0; rail < expected && owned->len > 0; rail++)
        if (hosts[rail] == WEFT_NONE)
            hosts[rail] = g_array_index(owned, uint32_t, next++ % owned->len);
}

static void seat_node(const WeftCluster *cluster, uint32_t index, const bool *is_listed,
                      uint32_t *hosts, uint32_t rails)
{
    const WeftNode *node = weft_anatomy_node(cluster->anatomy, index);
    bool is_whole = true;
    for (guint i = 0; i < node->hosts->len; i++) {
        uint32_t host = g_array_index(node->hosts, uint32_t, i);
        is_whole &= !is_listed || is_listed[host];
        if ((is_listed && !is_listed[host]) || !is_live(cluster, host))
            continue;
        uint32_t rail = cluster->anatomy->host_rails[host];
        for (rail = rail < rails ? rail : i; hosts[rail] != WEFT_NONE;)
            rail = (rail + 1) % rails;
        hosts[rail] = host;
    }
    for (uint32_t rail = 0; is_whole && rail < cluster->anatomy->rail_count; rail++) {
        uint32_t host = weft_stand_in(cluster, index, rail);
        if (host != WEFT_NONE && hosts[rail] == WEFT_NONE && is_live(cluster, host))
            hosts[rail] = host;
    }
    bool is_usual = node->role == WEFT_ROLE_COMPUTE && node->is_named;
    if (is_whole)
        borrow_adapters(hosts, rails,
                        MAX(is_usual ? cluster->anatomy->rail_count : 0, node->hosts->len));
}

WeftJob weft_job_new(const WeftCluster *cluster, const GArray *nodes, const bool *is_listed)
{
    WeftJob job = { weft_numbers_new(), .rails = MAX(cluster->anatomy->rail_count, 1) };
    g_array_append_vals(job.nodes, nodes->data, nodes->len);
    g_array_sort(job.nodes, weft_compare_numbers);
    for (guint i = 0; i < nodes->len; i++)
        job.rails =
            MAX(job.rails,
                weft_anatomy_node(cluster->anatomy, g_array_index(nodes, uint32_t, i))->hosts->len);
    size_t slots = (size_t)nodes->len * job.rails;
    job.hosts = g_new0(uint32_t, slots);
    for (size_t i = 0; i < slots; i++)
        job.hosts[i] = WEFT_NONE;
    for (guint i = 0; i < nodes->len; i++)
        seat_node(cluster, g_array_index(job.nodes, uint32_t, i), is_listed,
                  weft_job_hosts(&job, i), job.rails);
    return job;
}

void weft_job_clear(WeftJob *job)
{
    g_clear_pointer(&job->nodes, g_array_unref);
    g_clear_pointer(&job->hosts, g_free);
}

/* Of the rails that a node's host serves: its own if that is known, or else the first. */
static uint32_t home_rail(const WeftCluster *cluster, const uint32_t *hosts, uint32_t rails,
                          uint32_t host)
{
    uint32_t rail = cluster->anatomy->host_rails[host];
    if (rail < rails && hosts[rail] == host)
        return rail;
    for (rail = 0; hosts[rail] != host;)
        rail++;
    return rail;
}

WeftJob weft_job_without_loans(const WeftCluster *cluster, const WeftJob *job)
{
    WeftJob bare = { g_array_ref(job->nodes), job->rails,
                     g_memdup2(job->hosts, sizeof *job->hosts * job->nodes->len * job->rails) };
    for (uint32_t place = 0; place < job->nodes->len; place++) {
        const uint32_t *hosts = weft_job_hosts(job, place);
        for (uint32_t rail = 0; rail < job->rails; rail++)
            if (hosts[rail] != WEFT_NONE &&
                home_rail(cluster, hosts, job->rails, hosts[rail]) != rail)
                weft_job_hosts(&bare, place)[rail] = WEFT_NONE;
    }
    return bare;
}

double weft_node_health(const WeftCluster *cluster, uint32_t node)
{
    g_autoptr(GArray) nodes = weft_numbers_new();
    weft_numbers_add(nodes, node);
    g_auto(WeftJob) job = weft_job_new(cluster, nodes, NULL);
    double health = INFINITY;
    for (uint32_t rail = 0; rail < job.rails; rail++) {
        if (job.hosts[rail] == WEFT_NONE)
            continue;
        uint32_t users = 0;
        for (uint32_t other = 0; other < job.rails; other++)
            users += job.hosts[other] == job.hosts[rail];
        health =
            fmin(health,
                 cluster->rates[weft_host_port(cluster->routed.fabric, job.hosts[rail])] / users);
    }
    return isinf(health) ? 0 : fmin(health, 1);
}

static uint32_t count_groups(const WeftCluster *cluster, const WeftJob *job,
                             const uint32_t *switch_groups)
{
    const WeftFabric *fabric = cluster->anatomy->fabric;
    g_autofree bool *is_used = g_new0(bool, fabric->switch_count);
    uint32_t count = 0;
    for (size_t i = 0; i < (size_t)job->nodes->len * job->rails; i++) {
        uint32_t group = job->hosts[i] == WEFT_NONE
                             ? WEFT_NONE
                             : switch_groups[weft_host_switch(fabric, job->hosts[i])];
        if (group != WEFT_NONE && !is_used[group]) {
            is_used[group] = true;
            count++;
        }
    }
    return count;
}

uint32_t weft_job_spread(const WeftCluster *cluster, const WeftJob *job, uint32_t level)
{
    return count_groups(cluster, job,
                        cluster->subtrees->pdata[MIN(level, cluster->subtrees->len - 1)]);
}

uint32_t weft_job_units(const WeftCluster *cluster, const WeftJob *job)
{
    return count_groups(cluster, job, cluster->anatomy->switch_units);
}
