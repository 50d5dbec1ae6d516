#include "experiment/peak.h"

#include <math.h>

/* These give the time for each byte that every rank has for every other. */

static double halving_cut_ps(const WeftTestbed *testbed, const WeftCollective *collective,
                             uint32_t dimension, uint32_t stride)
{
    const WeftFabric *fabric = testbed->fabric;
    uint32_t side = collective->grid.sides[dimension], half = side / 2;
    double bits_per_s = 0;
    for (uint32_t at = 0; at < collective->rank_count / collective->grid.hosts_per_switch; at++) {
        uint32_t place = at / stride % side, up = fabric->first_port[at] + 2 * dimension;
        if (place == half - 1 && fabric->ports[up].peer != WEFT_NONE)
            bits_per_s += testbed->network.bits_per_s[up];
        if (place == 0 && fabric->ports[up + 1].peer != WEFT_NONE)
            bits_per_s += testbed->network.bits_per_s[up + 1];
    }
    double plane = (double)collective->rank_count / side;
    return weft_sending_ps(half * plane * (side - half) * plane, bits_per_s);
}

static double busiest_cut_ps(const WeftTestbed *testbed, const WeftCollective *collective)
{
    double time_ps = 0;
    for (uint32_t d = 0, stride = 1; d < collective->grid.dimensions;
         stride *= collective->grid.sides[d++])
        time_ps = fmax(time_ps, halving_cut_ps(testbed, collective, d, stride));
    return time_ps;
}

/* The bound is a share of each sender's own link, so it holds for an equal rate at the fastest. */
static double channel_load_ps(const WeftTestbed *testbed, const WeftDemand *demand,
                              double fastest_bits_per_s)
{
    WeftBound bound = weft_throughput_bound(testbed->routing, demand, testbed->network.bits_per_s);
    return bound.is_known
               ? weft_sending_ps(demand->member_count - 1, bound.load * fastest_bits_per_s)
               : (double)NAN;
}

double weft_alltoall_peak_ps(const WeftTestbed *testbed, const WeftTraffic *traffic)
{
    const WeftCollective *collective = &traffic->collective;
    double slowest_bits_per_s = INFINITY, fastest_bits_per_s = 0;
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        uint32_t port = weft_host_port(testbed->fabric, collective->hosts[rank]);
        slowest_bits_per_s = fmin(slowest_bits_per_s, testbed->network.bits_per_s[port]);
        fastest_bits_per_s = fmax(fastest_bits_per_s, testbed->network.bits_per_s[port]);
    }
    double host_ps = weft_sending_ps(collective->rank_count - 1, slowest_bits_per_s);
    double fabric_ps = collective->grid.dimensions > 0
                           ? busiest_cut_ps(testbed, collective)
                           : channel_load_ps(testbed, &traffic->demand, fastest_bits_per_s);
    double packets = ceil((double)collective->bytes / testbed->transport.mtu_bytes);
    double wire_bytes = (double)collective->bytes + packets * testbed->transport.overhead_bytes;
    return wire_bytes * (host_ps > fabric_ps ? host_ps : fabric_ps);
}
