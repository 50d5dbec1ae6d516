#include "results/parts.h"

#include "base/json_values.h"

#include <math.h>

json_t *weft_collective_to_json(const WeftTrafficClass *class, double completion_ns)
{
    const WeftTraffic *traffic = &class->traffic;
    const WeftCollective *collective = &traffic->collective;
    if (!collective->kind || !weft_class_is_job(class))
        return json_null();
    double round_ns = (completion_ns - (double)traffic->start_ps / WEFT_PS_PER_NS) /
                      (double)traffic->message_count;
    double gbps_a_byte = collective->kind == WEFT_BARRIER ? (double)NAN : 8 / round_ns;
    double peak_ns =
        collective->kind == WEFT_ALLTOALL ? class->peak_ps / WEFT_PS_PER_NS : (double)NAN;
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name", traffic->pattern->name,
        "algorithm", collective->algorithm->name, "ranks", weft_json_count(collective->rank_count),
        "rounds", weft_json_count(traffic->message_count), "bytes",
        weft_json_count(collective->bytes), "round_ns", weft_json_measure(round_ns),
        "algorithm_bandwidth_gbps",
        weft_json_measure(gbps_a_byte * weft_collective_algorithm_bytes(collective)),
        "bus_bandwidth_gbps",
        weft_json_measure(gbps_a_byte * weft_collective_bus_bytes(collective)), "peak_round_ns",
        weft_json_measure(peak_ns), "share_of_peak", weft_json_measure(peak_ns / round_ns));
}
