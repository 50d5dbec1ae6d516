#include "experiment/samples.h"

#include <math.h>

/* What each host has made and not yet sent. The caller frees it. */
static double *list_backlog_bytes(const WeftSimulation *simulation, uint32_t traffic_class)
{
    const WeftTestbed *testbed = simulation->testbed;
    const WeftFabric *fabric = testbed->fabric;
    double load = weft_class_load(&testbed->classes[traffic_class], simulation->load);
    double *bytes = g_new0(double, fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        if (!weft_network_holds(simulation->network, fabric->switch_count + host))
            continue;
        WeftBacklog backlog =
            weft_transport_backlog(simulation->transport, host, traffic_class, simulation->now_ps);
        /* The messages after the oldest are not drawn yet, so they count at their mean rate. */
        double bits_per_s = testbed->network.full_load_bits_per_s[host];
        bytes[host] = (double)backlog.unsent_bytes +
                      (double)backlog.age_ps / weft_sending_ps(1, load * bits_per_s);
    }
    weft_world_sum(simulation->world, bytes, fabric->host_count * sizeof *bytes);
    return bytes;
}

static WeftSample sample_class(const WeftSimulation *simulation, uint32_t traffic_class)
{
    WeftTransportCounts counts = weft_transport_counts_of(simulation->transport, traffic_class);
    WeftSample sample = { .counts = counts };
    sample.total_bytes = sample.network_bytes =
        (double)(int64_t)(counts.sent_bytes - counts.received_bytes - counts.forsaken_bytes) /
        weft_class_receivers(&simulation->testbed->classes[traffic_class]);
    /* Added in the hosts' order, so that the rounding does not depend on the ranks. */
    g_autofree double *bytes = list_backlog_bytes(simulation, traffic_class);
    for (uint32_t host = 0; host < simulation->testbed->fabric->host_count; host++) {
        sample.total_bytes += bytes[host];
        sample.worst_host_bytes = fmax(sample.worst_host_bytes, bytes[host]);
    }
    return sample;
}

void weft_samples_take(const WeftSimulation *simulation, WeftSample *samples, size_t count,
                       size_t index)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        samples[i * (count + 1) + index] = sample_class(simulation, i);
}

static void judge_backlog(const WeftSample *samples, size_t count, double noise_bytes,
                          WeftTime length_ps, WeftTrafficWindow *own)
{
    g_autofree double *total = g_new(double, 3 * count);
    double *worst_host = total + count, *in_network = total + 2 * count;
    for (size_t i = 0; i < count; i++) {
        total[i] = samples[i].total_bytes;
        worst_host[i] = samples[i].worst_host_bytes;
        in_network[i] = samples[i].network_bytes;
    }
    own->backlog_grows = weft_keeps_growing(total, count, noise_bytes) ||
                         weft_keeps_growing(worst_host, count, noise_bytes);
    own->network_fills = weft_keeps_growing(in_network, count, noise_bytes);
    own->backlog_bytes_per_ps =
        (samples[count - 1].total_bytes - samples[0].total_bytes) / (double)length_ps;
}

void weft_samples_judge(const WeftTestbed *testbed, const WeftSample *samples, size_t count,
                        WeftWindow *window)
{
    g_autofree WeftBatch *all = g_new0(WeftBatch, count);
    g_autofree WeftBatch *batches = g_new0(WeftBatch, count);
    for (uint32_t i = 0; i < testbed->class_count; i++, samples += count + 1) {
        WeftTrafficWindow *own = &window->classes[i];
        for (size_t batch = 0; batch < count; batch++) {
            WeftTransportCounts counts = samples[batch + 1].counts;
            weft_transport_counts_add(&counts, &samples[batch].counts, -1);
            batches[batch] = (WeftBatch){ (double)counts.latency_sum_ps, (double)counts.messages };
            all[batch].sum += batches[batch].sum;
            all[batch].count += batches[batch].count;
        }
        own->latency_ps = weft_batch_means(batches, count);
        judge_backlog(samples, count + 1, 4 * testbed->classes[i].traffic.sizes.mean_bytes,
                      window->length_ps, own);
        window->all.backlog_grows |= own->backlog_grows;
        window->all.network_fills |= own->network_fills;
        window->all.backlog_bytes_per_ps += own->backlog_bytes_per_ps;
    }
    window->all.latency_ps = weft_batch_means(all, count);
}
