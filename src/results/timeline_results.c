#include "results/parts.h"

#include <math.h>

/* The links of the hosts that a class can deliver to, together. */
static double receiving_bits_per_s(const WeftTestbed *testbed, const WeftTrafficClass *class)
{
    if (!weft_settings_is_auto(weft_testbed_settings(testbed), "node.rate"))
        return INFINITY;
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const WeftDemand *demand = &class->traffic.demand;
    bool only_partners = !class->tasks && !demand->is_multicast && demand->partner_share >= 1;
    g_autofree bool *is_partner = g_new0(bool, demand->member_count);
    for (uint32_t member = 0; only_partners && member < demand->member_count; member++)
        if (demand->partners[member] != WEFT_NONE)
            is_partner[demand->partners[member]] = true;
    double bits_per_s = 0;
    for (uint32_t member = 0; member < demand->member_count; member++)
        if (!only_partners || is_partner[member])
            bits_per_s += routed.bits_per_s[weft_host_port(routed.fabric, demand->members[member])];
    return bits_per_s;
}

/* A packet counts when its last bit arrives. What a step could not have carried came before it. */
static void find_rates(double *gbps, const WeftTimeline *bytes, size_t count, double most_gbps)
{
    double excess_gbps = 0;
    for (size_t step = count; step-- > 0;) {
        double booked_gbps = excess_gbps + 8 * (double)bytes->amounts[step] * WEFT_PS_PER_NS /
                                               (double)bytes->step_ps;
        gbps[step] = step > 0 ? fmin(booked_gbps, most_gbps) : booked_gbps;
        excess_gbps = booked_gbps - gbps[step];
    }
}

static json_t *timeline_to_json(const double *gbps, size_t count, WeftTime step_ps)
{
    json_t *rates = json_array();
    for (size_t step = 0; step < count; step++)
        json_array_append_new(rates, json_real(gbps[step]));
    return json_pack("{s:f, s:o}", "step_ns", (double)step_ps / WEFT_PS_PER_NS, "throughput_gbps",
                     rates);
}

void weft_add_timelines(json_t *document, const WeftOutcome *outcome)
{
    WeftTrafficMix mix = weft_testbed_mix(outcome->testbed);
    WeftTime end_ps = outcome->window->start_ps + outcome->window->length_ps;
    /* A step that the end cuts short would look like a dip, unless the traffic did end in it. */
    bool has_drained = end_ps < outcome->end_ps;
    WeftTime step_ps = weft_timeline_step_ps(end_ps + has_drained);
    for (uint32_t i = 0; i < mix.class_count; i++)
        step_ps = MAX(step_ps, outcome->delivered_bytes[i].step_ps);
    size_t count = (size_t)(end_ps / step_ps) + has_drained;
    double all_gbps[WEFT_TIMELINE_STEPS] = { 0 }, own_gbps[WEFT_TIMELINE_STEPS] = { 0 };
    for (uint32_t i = 0; i < mix.class_count; i++) {
        WeftTimeline own = outcome->delivered_bytes[i];
        weft_timeline_coarsen(&own, step_ps);
        find_rates(own_gbps, &own, count,
                   receiving_bits_per_s(outcome->testbed, &mix.classes[i]) / 1e9);
        for (size_t step = 0; step < count; step++)
            all_gbps[step] += own_gbps[step];
        json_t *entry = json_array_get(json_object_get(document, "classes"), i);
        if (entry)
            json_object_set_new(entry, "timeline", timeline_to_json(own_gbps, count, step_ps));
    }
    json_object_set_new(document, "timeline", timeline_to_json(all_gbps, count, step_ps));
}
