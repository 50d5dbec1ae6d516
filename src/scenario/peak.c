#include "scenario/peak.h"

#include "scenario/private.h"

#include <math.h>

/* For each byte that every rank has for every other. */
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

/* What one rank has for another: as packets, and with the framing of links between switches. */
typedef struct {
    double packets, bytes, framed_bytes;
} Block;

static Block measure_block(const WeftTestbed *testbed, const WeftCollective *collective)
{
    const WeftFraming *framing = &testbed->network.framing;
    uint64_t full_count = (collective->bytes - 1) / collective->grain_bytes;
    uint32_t full_bytes = collective->grain_bytes + testbed->transport.overhead_bytes;
    uint32_t last_bytes = (uint32_t)(collective->bytes - full_count * collective->grain_bytes) +
                          testbed->transport.overhead_bytes;
    double full = (double)full_count;
    return (Block){ full + 1, full * full_bytes + last_bytes,
                    full * weft_framed_bytes(framing, full_bytes) +
                        weft_framed_bytes(framing, last_bytes) };
}

/* The bound is a share of each sender's own link, so it holds for an equal rate at the fastest. */
static double channel_load_ps(const WeftTestbed *testbed, const WeftDemand *demand, Block block,
                              double fastest_bits_per_s)
{
    g_autofree double *capacities = g_new(double, testbed->fabric->port_count);
    for (uint32_t port = 0; port < testbed->fabric->port_count; port++)
        capacities[port] =
            testbed->network.bits_per_s[port] *
            (weft_link_is_framed(&testbed->network, port) ? block.bytes / block.framed_bytes : 1);
    /* A hash's collisions are a shortfall from the peak, and no part of it. */
    WeftDemand spread = *demand;
    if (testbed->routing->spreading == WEFT_SPREAD_FLOWS)
        spread.draws = (WeftFlowDraws){ 0 };
    WeftBound bound = weft_throughput_bound(testbed->routing, &spread, capacities);
    if (!bound.is_known)
        return NAN;
    return weft_sending_ps(block.bytes * (demand->member_count - 1),
                           bound.load * fastest_bits_per_s);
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
    Block block = measure_block(testbed, collective);
    double host_ps =
        weft_sending_ps(block.bytes * (collective->rank_count - 1), slowest_bits_per_s);
    /* As much crosses a cut the other way, and the links acknowledge that. */
    double cut_bytes = block.framed_bytes + block.packets * testbed->network.framing.ack_bytes;
    double fabric_ps = collective->grid.dimensions > 0
                           ? cut_bytes * busiest_cut_ps(testbed, collective)
                           : channel_load_ps(testbed, &traffic->demand, block, fastest_bits_per_s);
    return host_ps > fabric_ps ? host_ps : fabric_ps;
}
