#include "scenario/shared_buffers.h"

#include "base/findings.h"
#include "base/json_values.h"
#include "scenario/private.h"

static uint32_t fastest_port(const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    uint32_t best = 0;
    double best_bits_per_s = 0;
    for (uint32_t port = 0; port < weft_host_port(testbed->fabric, 0); port++) {
        double bits_per_s = network->bits_per_s[port];
        if (testbed->fabric->ports[port].peer == WEFT_NONE || bits_per_s < best_bits_per_s)
            continue;
        if (bits_per_s > best_bits_per_s || network->delay_ps[port] > network->delay_ps[best])
            best = port;
        best_bits_per_s = bits_per_s;
    }
    return best;
}

static json_t *bytes_if(bool applies, uint64_t bytes)
{
    return applies ? weft_json_count(bytes) : json_null();
}

json_t *weft_shared_buffers_to_json(const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    const WeftSharing *sharing = &network->sharing;
    uint32_t port = fastest_port(testbed);
    double bits_per_s = network->bits_per_s[port];
    uint32_t queue_bytes = weft_threshold_bytes(sharing->queue, bits_per_s);
    bool marks = sharing->marking.probability > 0;
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:f}", "pool_bytes",
        weft_json_count(sharing->pool_bytes[testbed->fabric->ports[port].device]), "headroom_bytes",
        bytes_if(sharing->pauses, weft_headroom_bytes(network, port)), "queue_bytes",
        bytes_if(queue_bytes > 0, queue_bytes), "ecn_min_bytes",
        bytes_if(marks, weft_threshold_bytes(sharing->marking.least, bits_per_s)), "ecn_max_bytes",
        bytes_if(marks, weft_threshold_bytes(sharing->marking.most, bits_per_s)), "ecn_probability",
        sharing->marking.probability);
}

void weft_warn_of_short_headroom(json_t *warnings, const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    if (!network->sharing.pauses)
        return;
    uint32_t needed_bytes = 0;
    for (uint32_t port = 0; port < weft_host_port(testbed->fabric, 0); port++)
        if (testbed->fabric->ports[port].peer != WEFT_NONE)
            needed_bytes = MAX(needed_bytes, weft_needed_headroom_bytes(network, port));
    if (network->sharing.headroom_bytes < needed_bytes)
        weft_add_finding(warnings, "short-headroom",
                         "PFC may drop packets, since up to %uB can follow a pause; raise "
                         "ethernet.pfc.headroom to that, or leave it out",
                         needed_bytes);
}
