#include "experiment/collective_results.h"

#include "base/json_values.h"
#include "fabric/names.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_LISTED_RANKS = 1000,
    MOST_NAMED_RANKS = 4,
};

json_t *weft_collective_to_json(const WeftTrafficClass *class, json_t *completion_ns)
{
    const WeftTraffic *traffic = &class->traffic;
    const WeftCollective *collective = &traffic->collective;
    if (!collective->kind)
        return json_null();
    double round_ns =
        json_is_number(completion_ns)
            ? (json_number_value(completion_ns) - (double)traffic->start_ps / WEFT_PS_PER_NS) /
                  (double)traffic->message_count
            : (double)NAN;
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

static void name_rank(GString *names, uint32_t rank, const char *host, WeftRankWait wait)
{
    g_string_append_printf(names, "%srank %u (%s) ", names->len ? ", " : "", rank, host);
    if (wait.missing)
        g_string_append_printf(names, "lacks %" PRIu64, wait.missing);
    else
        g_string_append(names, "cannot send");
    g_string_append_printf(names, " in round %" PRIu64, wait.round);
}

json_t *weft_stuck_ranks_to_json(const WeftSimulation *simulation, uint32_t traffic_class)
{
    const WeftRanks *ranks = simulation->ranks[traffic_class];
    const WeftFabric *fabric = simulation->testbed->fabric;
    const WeftTraffic *traffic = &simulation->testbed->classes[traffic_class].traffic;
    const WeftCollective *collective = &traffic->collective;
    g_autoptr(json_t) listed = json_array();
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t count = 0;
    for (uint32_t rank = 0; ranks && rank < collective->rank_count; rank++) {
        WeftRankWait wait;
        if (!weft_rank_is_waiting(ranks, rank, &wait) || ++count > MOST_LISTED_RANKS)
            continue;
        g_autofree char *host =
            weft_device_name(fabric, fabric->switch_count + collective->hosts[rank]);
        json_array_append_new(listed,
                              json_pack("{s:o, s:s, s:o, s:o}", "rank", weft_json_count(rank),
                                        "host", host, "round", weft_json_count(wait.round),
                                        "missing", weft_json_count(wait.missing)));
        if (count <= MOST_NAMED_RANKS)
            name_rank(names, rank, host, wait);
    }
    if (count == 0)
        return NULL;
    json_t *message = json_sprintf(
        "the %s did not finish: %u of its %u ranks still wait for messages that were lost or never "
        "sent: %s%s",
        traffic->pattern->name, count, collective->rank_count, names->str,
        count > MOST_NAMED_RANKS ? ", and others" : "");
    return json_pack("{s:s, s:o, s:o, s:O}", "code", "ranks-waiting", "message", message, "count",
                     weft_json_count(count), "ranks", listed);
}
