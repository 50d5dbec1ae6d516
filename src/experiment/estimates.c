#include "experiment/estimates.h"

#include "experiment/testbed.h"

#include <math.h>

/* Of all classes together, in a picosecond. */
typedef struct {
    double bytes, messages, packets, traversals;
} Rates;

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
    for (uint32_t i = 0; i < network->class_count; i++)
        switch_ps = MAX(switch_ps, network->classes[i].delay_ps + network->classes[i].service_ps);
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
