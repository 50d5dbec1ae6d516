#include "experiment/filling.h"

#include "base/findings.h"
#include "experiment/pooling.h"

#include <math.h>

#define CURE "raise run.budget, or set a longer run.warmup and run.duration"

/* A slight overload takes very long to show, and does the figures little harm. */
static bool is_clearly_above(double load, double bound)
{
    return load > 1.05 * bound;
}

/* The bound is for traffic that all arrives, on the first routes of each pair of hosts. */
static bool bound_applies(const WeftTestbed *testbed, const WeftPooled *pooled)
{
    return pooled->offered.bound.is_known && !pooled->deadlocked &&
           pooled->transport.lost_packets == 0 && !testbed->network.down_ps &&
           weft_settings_count(testbed->settings, "infiniband.lmc") == 0;
}

static bool buffers_gained(const WeftPooled *pooled)
{
    return (double)pooled->transport.sent_bytes > 1.01 * (double)pooled->transport.received_bytes;
}

static bool warn_of_hidden_overload(const WeftPooled *pooled, const char *name, json_t *warnings)
{
    double bound = pooled->offered.bound.load;
    double load = pooled->is_saturated ? pooled->accepted_bytes / pooled->sendable_bytes
                                       : pooled->offered.load;
    /* In a steady overload, senders that avoid the busiest link may carry more than the bound. */
    if (!is_clearly_above(load, bound) || (pooled->is_saturated && !buffers_gained(pooled)))
        return false;
    weft_add_finding(warnings, WEFT_MEASURED_TOO_EARLY,
                     "%s%sa load of %.3g %s, above the bound of %.3g: the run was too short to "
                     "fill the buffers; " CURE,
                     name ? name : "", name ? ": " : "", load,
                     pooled->is_saturated ? "was accepted" : "did not saturate", bound);
    return true;
}

/* A network that starts empty gains packets until the first have crossed it, at any load. One
 * that drops packets holds no host back, however overloaded. */
static bool warn_of_false_overload(const WeftPooled *pooled, double seed_count, const char *name,
                                   json_t *warnings)
{
    const WeftBound *bound = &pooled->offered.bound;
    double longest_ps =
        pooled->latencies.count > 0 ? (double)pooled->latencies.most_ps : (double)INFINITY;
    if (!pooled->is_saturated || pooled->hosts_fall_behind || pooled->deadlocked ||
        pooled->all_transport.lost_packets > 0 ||
        (bound->is_known && pooled->offered.load > bound->load) ||
        pooled->warmup_ps / seed_count >= longest_ps)
        return false;
    weft_add_finding(warnings, WEFT_MEASURED_TOO_EARLY,
                     "%s%sthe network may be filling, not saturated: its hosts kept up, and the "
                     "warm-up was shorter than the longest latency; set a longer run.warmup",
                     name ? name : "", name ? ": " : "");
    return true;
}

void weft_warn_of_filling(WeftOutcome *const *outcomes, size_t count, json_t *warnings)
{
    const WeftTestbed *testbed = outcomes[0]->testbed;
    if (weft_testbed_is_finite(testbed))
        return;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        g_autofree WeftPooled *pooled = weft_pool_outcomes(outcomes, count, i);
        const char *name = testbed->classes[i].name;
        if ((bound_applies(testbed, pooled) && warn_of_hidden_overload(pooled, name, warnings)) ||
            warn_of_false_overload(pooled, (double)count, name, warnings))
            return;
    }
}

json_t *weft_early_warning(json_t *run)
{
    json_t *warnings = json_object_get(run, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        const char *code = json_string_value(json_object_get(warning, "code"));
        if (g_strcmp0(code, WEFT_MEASURED_TOO_EARLY) == 0)
            return warning;
    }
    return NULL;
}

void weft_warn_of_high_saturation(double load, double bound, json_t *warnings)
{
    if (is_clearly_above(load, bound))
        weft_add_finding(warnings, WEFT_MEASURED_TOO_EARLY,
                         "the saturation load of %.3g is above the bound of %.3g: the runs were "
                         "too short to fill the buffers; " CURE,
                         load, bound);
}
