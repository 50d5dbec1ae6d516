#include "analysis/jobs/share.h"

#include <math.h>

static double met(double own, double others)
{
    return own > 0 ? own + others : 0;
}

static double others_at(WeftDemands demands, uint32_t port)
{
    return demands.others ? demands.others[port] : 0;
}

double weft_cable_load(const WeftCluster *cluster, uint32_t port, WeftDemands demands)
{
    uint32_t far = weft_far_port(cluster, port);
    return fmax(met(demands.own[port], others_at(demands, port)),
                met(demands.own[far], others_at(demands, far)));
}

double weft_bundle_load(const WeftCluster *cluster, const WeftBundle *bundle, WeftDemands demands)
{
    double up = 0, down = 0, others_up = 0, others_down = 0;
    for (guint i = 0; i < bundle->ports->len; i++) {
        uint32_t port = weft_bundle_port(bundle, i), far = weft_far_port(cluster, port);
        up += demands.own[port];
        down += demands.own[far];
        others_up += others_at(demands, port);
        others_down += others_at(demands, far);
    }
    return fmax(met(up, others_up), met(down, others_down));
}

double weft_bundle_rate(const WeftCluster *cluster, const WeftBundle *bundle, const double *rates)
{
    double rate = 0;
    for (guint i = 0; i < bundle->ports->len; i++)
        rate += cluster->rates[weft_bundle_port(bundle, i)] > 0 ? rates[weft_bundle_port(bundle, i)]
                                                                : 0;
    return rate;
}

double weft_bundle_limit(const WeftCluster *cluster, const WeftBundle *bundle, const double *rates,
                         WeftDemands demands)
{
    double limit = INFINITY, load = weft_bundle_load(cluster, bundle, demands);
    if (load > 0 && weft_cluster_adapts(cluster))
        return weft_bundle_rate(cluster, bundle, rates) / load;
    for (guint i = 0; i < bundle->ports->len && load > 0; i++) {
        uint32_t port = weft_bundle_port(bundle, i);
        double on_cable = weft_cable_load(cluster, port, demands);
        if (on_cable > 0)
            limit = fmin(limit, rates[port] / on_cable);
    }
    return limit;
}

bool weft_is_stranded(const WeftJob *job, uint32_t place)
{
    for (uint32_t rail = 0; rail < job->rails; rail++)
        if (weft_job_hosts(job, place)[rail] != WEFT_NONE)
            return false;
    return job->nodes->len > 1;
}

double weft_job_share(const WeftCluster *cluster, const WeftJob *job, const WeftLoads *loads,
                      const double *others)
{
    double share = loads->lost.source == WEFT_NONE;
    for (uint32_t place = 0; place < job->nodes->len; place++)
        share *= !weft_is_stranded(job, place);
    for (guint i = 0; i < cluster->bundles->len; i++)
        share = fmin(share, weft_bundle_limit(cluster, weft_bundle(cluster, i), cluster->rates,
                                              (WeftDemands){ loads->by_port, others }));
    return share;
}
