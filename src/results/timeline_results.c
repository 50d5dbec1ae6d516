#include "results/parts.h"

static json_t *timeline_to_json(const WeftTimeline *bytes, size_t count)
{
    double step_ns = (double)bytes->step_ps / WEFT_PS_PER_NS;
    json_t *rates = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rates, json_real(8 * (double)bytes->amounts[i] / step_ns));
    return json_pack("{s:f, s:o}", "step_ns", step_ns, "throughput_gbps", rates);
}

void weft_add_timelines(json_t *document, const WeftOutcome *outcome)
{
    uint32_t class_count = weft_testbed_mix(outcome->testbed).class_count;
    WeftTime end_ps = outcome->window->start_ps + outcome->window->length_ps;
    /* A step that the end cuts short would look like a dip, unless the traffic did end in it. */
    bool has_drained = end_ps < outcome->end_ps;
    WeftTimeline all = { .step_ps = weft_timeline_step_ps(end_ps + has_drained) };
    for (uint32_t i = 0; i < class_count; i++)
        all.step_ps = MAX(all.step_ps, outcome->delivered_bytes[i].step_ps);
    size_t count = (size_t)(end_ps / all.step_ps) + has_drained;
    for (uint32_t i = 0; i < class_count; i++) {
        WeftTimeline own = outcome->delivered_bytes[i];
        weft_timeline_coarsen(&own, all.step_ps);
        for (size_t step = 0; step < count; step++)
            all.amounts[step] += own.amounts[step];
        json_t *entry = json_array_get(json_object_get(document, "classes"), i);
        if (entry)
            json_object_set_new(entry, "timeline", timeline_to_json(&own, count));
    }
    json_object_set_new(document, "timeline", timeline_to_json(&all, count));
}
