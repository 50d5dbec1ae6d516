#include "scenario/estimates.h"

#include "scenario/private.h"

#include <math.h>

/* Latency that wires could explain counts as queueing for at most so many messages. */
static const double longest_queue_messages = 10;

/* Of all classes together, in a picosecond. */
typedef struct {
    double bytes, messages, packets, traversals;
} Rates;

double weft_class_packet_bytes(const WeftTestbed *testbed, const WeftTrafficClass *class)
{
    double message_bytes = class->traffic.sizes.mean_bytes;
    return message_bytes / ceil(message_bytes / testbed->transport.mtu_bytes);
}

double weft_class_message_count(const WeftTrafficClass *class)
{
    const WeftCollective *collective = &class->traffic.collective;
    double a_round =
        collective->kind ? weft_collective_bus_bytes(collective) / (double)collective->bytes : 1;
    return a_round * (double)class->traffic.message_count;
}

double weft_class_message_gap_ps(const WeftTrafficClass *class, double load)
{
    return weft_sending_ps(class->traffic.sizes.mean_bytes,
                           load * class->sender_bits_per_s / class->traffic.sender_count);
}

static double acks_a_packet(const WeftTestbed *testbed, uint32_t traffic_class)
{
    uint32_t packets_to_an_ack = testbed->transport.costs[traffic_class].packets_to_an_ack;
    double message_bytes = testbed->classes[traffic_class].traffic.sizes.mean_bytes;
    double packets = ceil(message_bytes / testbed->transport.mtu_bytes);
    return packets_to_an_ack ? ceil(packets / packets_to_an_ack) / packets : 0;
}

static Rates offered_rates(const WeftTestbed *testbed, double load)
{
    Rates rates = { 0 };
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        double bytes =
            1 / weft_sending_ps(1, weft_class_load(class, load) * class->sender_bits_per_s);
        double packets = bytes / weft_class_packet_bytes(testbed, class);
        double links = class->bound.is_known ? class->bound.hops_mean : testbed->far_links / 2.0;
        rates.bytes += bytes;
        rates.messages += bytes / class->traffic.sizes.mean_bytes;
        rates.packets += packets;
        rates.traversals +=
            packets * (1 + acks_a_packet(testbed, i)) * (links + weft_class_receivers(class));
    }
    return rates;
}

double weft_testbed_message_gap_ps(const WeftTestbed *testbed, double load)
{
    return testbed->sender_count / offered_rates(testbed, load).messages;
}

double weft_testbed_message_bytes(const WeftTestbed *testbed)
{
    Rates rates = offered_rates(testbed, 1);
    return rates.bytes / rates.messages;
}

double weft_testbed_packet_bytes(const WeftTestbed *testbed)
{
    Rates rates = offered_rates(testbed, 1);
    return rates.bytes / rates.packets;
}

double weft_testbed_traversals_per_ps(const WeftTestbed *testbed, double load)
{
    return offered_rates(testbed, load).traversals;
}

double weft_testbed_far_latency_ps(const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    WeftTime switch_ps = 0;
    for (uint32_t i = 0; i < network->kind_count; i++)
        switch_ps = MAX(switch_ps, network->kinds[i].delay_ps + network->kinds[i].service_ps);
    double hop_ps = (double)(switch_ps + network->longest_delay_ps);
    double bits_per_s = fmin(network->slowest_bits_per_s, network->host_bits_per_s);
    if (network->forwarding == WEFT_FORWARDING_STORE_AND_FORWARD)
        hop_ps += weft_sending_ps(weft_testbed_packet_bytes(testbed), bits_per_s);
    double message_bytes = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++)
        message_bytes = fmax(message_bytes, testbed->classes[i].traffic.sizes.mean_bytes);
    return (testbed->far_links + 2) * hop_ps + 2 * (double)network->host_delay_ps +
           weft_sending_ps(message_bytes, bits_per_s);
}

double weft_testbed_carried_traversals_per_ps(const WeftTestbed *testbed, double load)
{
    const WeftNetworkParameters *network = &testbed->network;
    double credit_bytes = 0;
    for (uint32_t i = 0; i < network->kind_count; i++)
        credit_bytes =
            fmax(credit_bytes, network->kinds[i].drops_when_full ? (double)INFINITY
                                                                 : network->kinds[i].buffer_bytes);
    double most_bytes_per_ps = credit_bytes * network->lane_count * testbed->sender_count /
                               (2 * (double)network->shortest_delay_ps);
    Rates rates = offered_rates(testbed, load);
    return rates.traversals * fmin(most_bytes_per_ps / rates.bytes, 1);
}

double weft_class_sending_ps(const WeftTrafficClass *class)
{
    return weft_sending_ps(weft_weighty_bytes(&class->traffic.sizes),
                           class->sender_bits_per_s / class->traffic.sender_count);
}

double weft_class_memory_ps(const WeftTestbed *testbed, const WeftTrafficClass *class,
                            double mean_latency_ps)
{
    double sending_ps = weft_class_sending_ps(class);
    double most_ps = fmax(longest_queue_messages * sending_ps,
                          mean_latency_ps - weft_testbed_far_latency_ps(testbed));
    return fmax(sending_ps, fmin(mean_latency_ps, most_ps));
}

double weft_job_bytes(const WeftTrafficClass *class)
{
    const WeftTaskGraph *graph = class->traffic.graph;
    if (!graph || !weft_class_is_job(class))
        return weft_class_message_count(class) * class->traffic.sender_count *
               class->traffic.sizes.mean_bytes * weft_class_receivers(class);
    double bytes = 0;
    for (const WeftTask *task = graph->tasks; task < graph->tasks + graph->task_count; task++)
        if (task->kind == WEFT_TASK_COLLECTIVE)
            bytes += weft_collective_bus_bytes(class->tasks->collectives[task->call]);
        else if (task->kind != WEFT_TASK_RECEIVE)
            bytes += (double)task->bytes;
    return bytes * (double)graph->repeats;
}

/* Of its first cpu, or until its last flow may start. */
static double rank_busy_ps(const WeftTaskGraph *graph, uint32_t rank)
{
    double computing_ps = 0, start_ps = 0;
    for (uint32_t i = graph->first_task[rank]; i < graph->first_task[rank + 1]; i++) {
        const WeftTask *task = &graph->tasks[i];
        if (task->kind == WEFT_TASK_FLOW)
            start_ps = fmax(start_ps, (double)task->time_ps);
        else if (task->cpu == 0)
            computing_ps += (double)task->time_ps;
    }
    return fmax(computing_ps * (double)graph->repeats, start_ps);
}

WeftTime weft_job_least_end_ps(const WeftTrafficClass *class)
{
    if (!weft_class_is_job(class))
        return 0;
    const WeftTaskGraph *graph = class->traffic.graph;
    double busy_ps = 0;
    for (uint32_t rank = 0; graph && rank < graph->rank_count; rank++)
        busy_ps = fmax(busy_ps, rank_busy_ps(graph, rank));
    return class->traffic.start_ps + (WeftTime)fmin(busy_ps, (double)WEFT_END_OF_TIME);
}

static void widen_span(WeftFaultSpan *span, const GArray *faults, WeftTime from_ps)
{
    for (guint i = 0; i < faults->len; i++) {
        WeftTime time_ps = g_array_index(faults, WeftFault, i).time_ps;
        if (time_ps < MAX(from_ps, 1))
            continue;
        span->last_ps = span->first_ps == WEFT_NEVER ? time_ps : MAX(span->last_ps, time_ps);
        span->first_ps = MIN(span->first_ps, time_ps);
    }
}

WeftFaultSpan weft_fault_span(const WeftTestbed *testbed, WeftTime from_ps)
{
    WeftFaultSpan span = { WEFT_NEVER, WEFT_NEVER };
    widen_span(&span, testbed->damage->faults, from_ps);
    widen_span(&span, testbed->damage->degraded, from_ps);
    return span;
}
