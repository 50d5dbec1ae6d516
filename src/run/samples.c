#include "run/samples.h"

#include "scenario/estimates.h"

#include <math.h>

enum {
    FEWEST_JUDGED_BATCHES = 8,
};

/* Calibrated on the coverage of intervals, for long messages at loads up to 0.5. */
static const double memories_to_forget = 20;

static WeftSample sample_class(const WeftRun *run, uint32_t traffic_class)
{
    WeftTransportCounts counts = run->backend->class_counts(run->simulation, traffic_class);
    double network_bytes =
        (double)(int64_t)(counts.sent_bytes - counts.received_bytes - counts.forsaken_bytes) /
        weft_class_receivers(&run->mix.classes[traffic_class]);
    WeftHostBacklogs backlogs = run->backend->backlogs(run->simulation, traffic_class, run->now_ps);
    return (WeftSample){ .counts = counts,
                         .total_bytes = network_bytes + backlogs.total_bytes,
                         .worst_host_bytes = backlogs.worst_host_bytes,
                         .network_bytes = network_bytes };
}

void weft_samples_take(const WeftRun *run, WeftSample *samples, size_t count, size_t index)
{
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        samples[i * (count + 1) + index] = sample_class(run, i);
}

static void judge_backlog(const WeftSample *samples, size_t count, double noise_bytes,
                          WeftTime length_ps, WeftTrafficWindow *own)
{
    g_autofree double *total = g_new(double, 4 * count);
    double *worst_host = total + count, *in_network = total + 2 * count;
    double *in_hosts = total + 3 * count;
    for (size_t i = 0; i < count; i++) {
        total[i] = samples[i].total_bytes;
        worst_host[i] = samples[i].worst_host_bytes;
        in_network[i] = samples[i].network_bytes;
        in_hosts[i] = total[i] - in_network[i];
    }
    bool worst_grows = weft_keeps_growing(worst_host, count, noise_bytes);
    own->backlog_grows = worst_grows || weft_keeps_growing(total, count, noise_bytes);
    own->hosts_fall_behind = worst_grows || weft_keeps_growing(in_hosts, count, noise_bytes);
    own->network_fills = weft_keeps_growing(in_network, count, noise_bytes);
    own->backlog_bytes_per_ps =
        (samples[count - 1].total_bytes - samples[0].total_bytes) / (double)length_ps;
}

/* An overload that a fault brings shows only in the samples from this one on. 0 without a fault. */
static size_t first_damaged_sample(const WeftTestbed *testbed, const WeftWindow *window,
                                   size_t count)
{
    WeftTime after_ps = weft_fault_span(testbed, window->start_ps).last_ps - window->start_ps;
    return after_ps < window->length_ps
               ? (size_t)((WeftWideSum)after_ps * count / (WeftWideSum)window->length_ps) + 1
               : 0;
}

void weft_samples_judge(const WeftTestbed *testbed, const WeftSample *samples, size_t count,
                        WeftWindow *window)
{
    size_t damaged = first_damaged_sample(testbed, window, count);
    double longest_span = 0;
    g_autofree WeftBatch *all = g_new0(WeftBatch, count);
    g_autofree WeftBatch *batches = g_new0(WeftBatch, count);
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++, samples += count + 1) {
        WeftTrafficWindow *own = &window->classes[i];
        for (size_t batch = 0; batch < count; batch++) {
            WeftTransportCounts counts = samples[batch + 1].counts;
            weft_transport_counts_add(&counts, &samples[batch].counts, -1);
            batches[batch] = (WeftBatch){ (double)counts.latency_sum_ps, (double)counts.messages };
            all[batch].sum += batches[batch].sum;
            all[batch].count += batches[batch].count;
        }
        double memory_ps =
            weft_class_memory_ps(testbed, &mix.classes[i], weft_tally_mean_ps(&own->latencies));
        double span = memories_to_forget * memory_ps * (double)count / (double)window->length_ps;
        longest_span = fmax(longest_span, span);
        own->latency_ps = weft_spanned_batch_means(batches, count, span);
        double noise_bytes = 4 * weft_weighty_bytes(&mix.classes[i].traffic.sizes);
        judge_backlog(samples, count + 1, noise_bytes, window->length_ps, own);
        if (!own->backlog_grows && damaged > 0 && count - damaged >= FEWEST_JUDGED_BATCHES)
            judge_backlog(samples + damaged, count + 1 - damaged, noise_bytes,
                          window->length_ps / (WeftTime)count * (WeftTime)(count - damaged), own);
        window->all.network_fills |= own->network_fills;
        window->all.backlog_bytes_per_ps += own->backlog_bytes_per_ps;
    }
    window->all.latency_ps = weft_spanned_batch_means(all, count, longest_span);
}
