#include "results/verdict.h"

#include "base/findings.h"
#include "scenario/budget.h"
#include "scenario/estimates.h"

#include <math.h>

/* A queue of messages remembers for several times as long as one takes to send. */
static const double fewest_sending_times = 20, fewest_memories = 20;
static const double fewest_messages = 10;
/* A window this many times as long as the network takes to fill hardly shows that. */
static const double fillings_to_forget = 10;
/* Among 30 independent batches, this correlation is four standard errors. */
static const double drifting_correlation = 0.7, drifting_interval = 0.05;

/* The bound is for traffic that all arrives, on the first routes of each pair of hosts. */
static bool bound_applies(const WeftTestbed *testbed, WeftBound bound, uint64_t lost_packets)
{
    return bound.is_known && lost_packets == 0 &&
           !weft_has_later_faults(weft_testbed_routed(testbed).damage) &&
           !weft_testbed_machine(testbed).adds_routes;
}

/* How long a network that starts empty gains packets, at any load. A fault may delay a few messages
 * for far longer. */
static double filling_ps(const WeftTally *latencies)
{
    return latencies->count > 0
               ? fmin((double)latencies->most_ps, 4 * weft_tally_mean_ps(latencies))
               : (double)INFINITY;
}

/* One that drops packets holds no host back, however overloaded. Hosts that start idle fall behind
 * until each has its usual queue of messages. */
static bool may_be_filling(const WeftWindow *window, const WeftTrafficWindow *own,
                           double sending_ps)
{
    double start_ps = (double)window->warmup_ps, end_ps = start_ps + (double)window->length_ps;
    if (own->transport.lost_packets > 0)
        return false;
    return end_ps < fewest_sending_times * sending_ps ||
           (!own->hosts_fall_behind && start_ps < filling_ps(&own->latencies));
}

static bool is_brief(const WeftWindow *window, const WeftTrafficWindow *own, double memory_ps)
{
    if (own->transport.lost_packets > 0 && own->latencies.count == 0)
        return false;
    double length_ps = (double)window->length_ps, filled_ps = filling_ps(&own->latencies);
    return (double)own->latencies.count < fewest_messages ||
           length_ps < fmax(fewest_memories * memory_ps, filled_ps / 2) ||
           ((double)window->warmup_ps < filled_ps && length_ps < fillings_to_forget * filled_ps);
}

static bool drifts(const WeftTestbed *testbed, const WeftWindow *window, WeftEstimate latency)
{
    return latency.correlation > drifting_correlation &&
           latency.ci95 > drifting_interval * latency.mean &&
           weft_fault_span(testbed, window->start_ps).first_ps >=
               window->start_ps + window->length_ps;
}

static WeftDoubt find_doubt(const WeftTestbed *testbed, double load, const WeftWindow *window,
                            uint32_t traffic_class)
{
    const WeftTrafficClass *class = &weft_testbed_mix(testbed).classes[traffic_class];
    const WeftTrafficWindow *own = &window->classes[traffic_class];
    /* Flows that never end have no latency to settle. */
    if (class->traffic.graph)
        return WEFT_DOUBT_NONE;
    bool is_overloaded =
        class->bound.is_known && weft_is_past(weft_class_load(class, load), class->bound.load);
    if (own->backlog_grows)
        return !is_overloaded && may_be_filling(window, own, weft_class_sending_ps(class))
                   ? WEFT_DOUBT_FILLING
                   : WEFT_DOUBT_NONE;
    if (is_overloaded && bound_applies(testbed, class->bound, own->transport.lost_packets))
        return WEFT_DOUBT_HIDDEN_OVERLOAD;
    if (is_brief(window, own,
                 weft_class_memory_ps(testbed, class, weft_tally_mean_ps(&own->latencies))))
        return WEFT_DOUBT_BRIEF;
    return drifts(testbed, window, own->latency_ps) ? WEFT_DOUBT_DRIFTING : WEFT_DOUBT_NONE;
}

void weft_doubt_window(const WeftTestbed *testbed, double load, WeftWindow *window)
{
    window->all.backlog_grows = false;
    for (uint32_t i = 0; i < weft_testbed_mix(testbed).class_count; i++) {
        WeftTrafficWindow *own = &window->classes[i];
        own->doubt = find_doubt(testbed, load, window, i);
        own->backlog_grows &= !own->doubt;
        window->all.backlog_grows |= own->backlog_grows;
        window->all.doubt = MAX(window->all.doubt, own->doubt);
    }
}

static char *explain_doubt(const WeftPooled *pooled, const WeftTrafficClass *class)
{
    if (pooled->doubt == WEFT_DOUBT_HIDDEN_OVERLOAD)
        return g_strdup_printf("a load of %.3g did not saturate, above the bound of %.3g: the run "
                               "was too short to fill the buffers",
                               pooled->offered.load, pooled->offered.bound.load);
    if (pooled->doubt == WEFT_DOUBT_FILLING)
        return g_strdup("the backlog grew, but the network may be filling, not saturated");
    if (pooled->doubt == WEFT_DOUBT_DRIFTING)
        return g_strdup("latency was still drifting");
    bool has_latency = pooled->latencies.count > 0;
    return g_strdup_printf("the run was short for messages that take %s%s",
                           weft_show_time(has_latency ? weft_tally_mean_ps(&pooled->latencies)
                                                      : weft_class_sending_ps(class))
                               .text,
                           has_latency ? "" : " to send, and none arrived");
}

/* In a steady overload, senders that avoid the busiest link may carry more than the bound. */
static char *explain_excess(const WeftTestbed *testbed, const WeftPooled *pooled)
{
    const WeftTransportCounts *counts = &pooled->transport;
    double load = pooled->accepted_bytes / pooled->sendable_bytes;
    if (!bound_applies(testbed, pooled->offered.bound, counts->lost_packets) ||
        load <= 1.05 * pooled->offered.bound.load ||
        (double)counts->sent_bytes <= 1.01 * (double)counts->received_bytes)
        return NULL;
    return g_strdup_printf("a load of %.3g was accepted, above the bound of %.3g: the run was too "
                           "short to fill the buffers",
                           load, pooled->offered.bound.load);
}

/* To one significant figure. */
static double round_up(double value)
{
    double unit = pow(10, floor(log10(fmax(value, 1))));
    return ceil(value / unit) * unit;
}

void weft_warn_of_doubts(WeftOutcome *const *outcomes, size_t count, json_t *warnings)
{
    const WeftTestbed *testbed = outcomes[0]->testbed;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++) {
        const WeftTrafficClass *class = &mix.classes[i];
        g_autofree WeftPooled *pooled = weft_pool_outcomes(outcomes, count, i);
        g_autofree char *reason = pooled->is_saturated ? explain_excess(testbed, pooled)
                                  : pooled->doubt      ? explain_doubt(pooled, class)
                                                       : NULL;
        if (!reason || pooled->deadlocked || pooled->is_of_flows)
            continue;
        weft_add_finding(
            warnings, WEFT_MEASURED_TOO_EARLY,
            "%s%s%s; raise run.budget to about %.0f, or set a longer run.warmup and run.duration",
            class->name ? class->name : "", class->name ? ": " : "", reason,
            round_up(weft_useful_budget(testbed, outcomes[0]->load, (double)outcomes[0]->end_ps)));
        return;
    }
}
