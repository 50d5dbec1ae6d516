#include "results/pooling.h"

#include <math.h>

static const WeftTrafficWindow *part_of(const WeftOutcome *outcome, uint32_t traffic_class)
{
    return traffic_class == WEFT_NONE ? &outcome->window->all
                                      : &outcome->window->classes[traffic_class];
}

static const WeftOffered *offer_of(const WeftOutcome *outcome, uint32_t traffic_class)
{
    return traffic_class == WEFT_NONE ? &outcome->all : &outcome->classes[traffic_class];
}

/* `job` is NULL for an endless class, or for all. A job's time counts from its start. */
static void add_window(WeftPooled *pooled, const WeftOutcome *outcome, uint32_t traffic_class,
                       const WeftTraffic *job)
{
    const WeftWindow *window = outcome->window;
    const WeftTrafficWindow *part = part_of(outcome, traffic_class);
    double length_ps = (double)window->length_ps;
    if (job && !outcome->deadlock)
        length_ps = (double)MAX(weft_traffic_end_ps(&part->transport) - job->start_ps, 0);
    if (job || traffic_class == WEFT_NONE) {
        const WeftTransportCounts *counts = job ? &part->transport : &window->jobs;
        weft_transport_counts_add(&pooled->jobs, counts, 1);
        pooled->completion_ps += (double)weft_traffic_end_ps(counts);
    }
    weft_tally_merge(&pooled->latencies, &part->latencies);
    pooled->is_saturated |= part->backlog_grows;
    pooled->doubt = MAX(pooled->doubt, part->doubt);
    pooled->warmup_ps += (double)window->start_ps;
    pooled->length_ps += length_ps;
    pooled->accepted_bytes += part->accepted_bytes;
    pooled->sendable_bytes +=
        length_ps / weft_sending_ps(1, offer_of(outcome, traffic_class)->sender_bits_per_s);
    weft_tally_merge(&pooled->responses, &part->responses);
    weft_network_counts_add(&pooled->network, &window->network, 1);
    weft_transport_counts_add(&pooled->transport, &part->transport, 1);
}

static void add_totals(WeftPooled *pooled, const WeftOutcome *outcome)
{
    if (outcome->deadlock && !pooled->deadlocked)
        pooled->deadlocked = outcome;
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        pooled->has_stuck_ranks |= outcome->stuck[i] != NULL;
    weft_network_counts_add(&pooled->all_network, &outcome->network, 1);
    weft_transport_counts_add(&pooled->all_transport, &outcome->transport, 1);
    pooled->in_flight += outcome->final.packets_in_flight;
    pooled->events += outcome->final.events;
    pooled->setup_s += outcome->setup_s;
    pooled->wall_s += outcome->wall_s;
    pooled->peak_rss_bytes = MAX(pooled->peak_rss_bytes, outcome->peak_rss_bytes);
}

static bool differs_by_seed(const WeftTestbed *testbed)
{
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++)
        if (mix.classes[i].traffic.pattern->is_drawn ||
            g_str_equal(weft_settings_text(mix.classes[i].settings, "job.placement"), "random"))
            return true;
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    return weft_has_drawn_fault(routed.damage->faults) ||
           weft_has_drawn_fault(routed.damage->degraded);
}

/* Seeds that sample one steady state each bring an interval. Where the seed changes the traffic
 * itself, or there is no steady state, only the spread between seeds tells the error. */
static double pool_intervals_ps(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class)
{
    const WeftTestbed *testbed = outcomes[0]->testbed;
    g_autofree WeftBatch *runs = g_new(WeftBatch, count);
    double squares = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftTrafficWindow *window = part_of(outcomes[i], traffic_class);
        runs[i] = (WeftBatch){ (double)window->latencies.sum_ps, (double)window->latencies.count };
        double error_of_sum = runs[i].count * window->latency_ps.ci95;
        squares += error_of_sum * error_of_sum;
        samples += runs[i].count;
    }
    if (weft_testbed_is_finite(testbed) || (count > 1 && differs_by_seed(testbed)))
        return weft_replication_means(runs, count).ci95;
    return sqrt(squares) / samples;
}

static double pool_jitter_ps(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class)
{
    double squares = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftTally *tally = &part_of(outcomes[i], traffic_class)->latencies;
        double deviation_ps = tally->count ? weft_tally_deviation_ps(tally) : 0;
        squares += (double)tally->count * deviation_ps * deviation_ps;
        samples += (double)tally->count;
    }
    return sqrt(squares / samples);
}

WeftPooled *weft_pool_outcomes(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class)
{
    WeftPooled *pooled = g_new0(WeftPooled, 1);
    pooled->offered = *offer_of(outcomes[0], traffic_class);
    WeftBound *bound = &pooled->offered.bound;
    bound->load = bound->hops_mean = 0;
    const WeftTestbed *testbed = outcomes[0]->testbed;
    pooled->is_judged = !weft_testbed_is_finite(testbed);
    pooled->is_of_flows = weft_asks_for_flows(weft_testbed_settings(testbed));
    bool is_of_all = traffic_class == WEFT_NONE;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    pooled->ends = is_of_all ? weft_testbed_is_finite(testbed)
                             : weft_class_is_job(&mix.classes[traffic_class]);
    for (size_t i = 0; i < count; i++) {
        add_window(pooled, outcomes[i], traffic_class,
                   pooled->ends && !is_of_all ? &mix.classes[traffic_class].traffic : NULL);
        add_totals(pooled, outcomes[i]);
        bound->is_known &= offer_of(outcomes[i], traffic_class)->bound.is_known;
        bound->load += offer_of(outcomes[i], traffic_class)->bound.load / (double)count;
        bound->hops_mean += offer_of(outcomes[i], traffic_class)->bound.hops_mean / (double)count;
    }
    pooled->jitter_ps = pool_jitter_ps(outcomes, count, traffic_class);
    pooled->ci95_ps =
        pooled->doubt ? (double)NAN : pool_intervals_ps(outcomes, count, traffic_class);
    return pooled;
}
