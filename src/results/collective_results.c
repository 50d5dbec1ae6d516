#include "results/parts.h"

#include "base/json_values.h"
#include "workload/nccl/kernel.h"

#include <math.h>

static json_t *library_to_json(const WeftKernel *kernel)
{
    return json_pack("{s:s, s:s?, s:o}", "library", kernel ? "nccl" : "mpi", "protocol",
                     kernel ? weft_protocol_name_at(kernel->protocol) : NULL, "channels",
                     kernel ? weft_json_count(kernel->channel_count) : json_null());
}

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
    json_t *own = json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name", traffic->pattern->name,
        "algorithm", collective->algorithm->name, "ranks", weft_json_count(collective->rank_count),
        "rounds", weft_json_count(traffic->message_count), "bytes",
        weft_json_count(collective->bytes), "round_ns", weft_json_measure(round_ns),
        "algorithm_bandwidth_gbps",
        weft_json_measure(gbps_a_byte * weft_collective_algorithm_bytes(collective)),
        "bus_bandwidth_gbps",
        weft_json_measure(gbps_a_byte * weft_collective_bus_bytes(collective)), "peak_round_ns",
        weft_json_measure(peak_ns), "share_of_peak", weft_json_measure(peak_ns / round_ns));
    json_object_update_new(own, library_to_json(collective->kernel));
    json_object_set_new(own, "total_bytes",
                        weft_json_count((uint64_t)weft_collective_algorithm_bytes(collective)));
    return own;
}
