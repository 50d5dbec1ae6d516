#include "results/parts.h"

#include "base/json_values.h"

static const char *const purpose_names[WEFT_PURPOSE_COUNT] = {
    [WEFT_FOR_TENSOR] = "tensor",     [WEFT_FOR_CONTEXT] = "context",
    [WEFT_FOR_EXPERT] = "expert",     [WEFT_FOR_PIPELINE] = "pipeline",
    [WEFT_FOR_DATA] = "data",         [WEFT_FOR_FORWARD] = "forward",
    [WEFT_FOR_BACKWARD] = "backward",
};

/* Over the seeds. Nothing is known unless all have finished. */
static WeftStepTimes mean_times(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class)
{
    WeftStepTimes mean = { 0 };
    for (size_t seed = 0; seed < count; seed++) {
        const WeftStepTimes *known = outcomes[seed]->steps[traffic_class];
        WeftStepTimes own = known ? *known : (WeftStepTimes){ 0 };
        double share = known ? 1 / (double)count : (double)NAN;
        mean.step_ps += share * own.step_ps;
        mean.computing_ps += share * own.computing_ps;
        mean.bubble_ps += share * own.bubble_ps;
        mean.straggler_ps += share * own.straggler_ps;
        for (size_t kind = 0; kind < WEFT_COMMUNICATION_KINDS; kind++)
            mean.exposed_ps[kind] += share * own.exposed_ps[kind];
    }
    return mean;
}

static json_t *by_kind(const double *values, double unit)
{
    json_t *object = json_object();
    double total = 0;
    for (size_t kind = 0; kind < WEFT_COMMUNICATION_KINDS; kind++) {
        json_object_set_new(object, purpose_names[kind], weft_json_measure(values[kind] / unit));
        total += values[kind];
    }
    json_object_set_new(object, "total", weft_json_measure(total / unit));
    return object;
}

static json_t *summarize_split(const WeftSplit *split)
{
    const struct {
        const char *name;
        uint32_t ways;
    } parts[] = { { "tensor", split->tensor },
                  { "context", split->context },
                  { "pipeline", split->pipeline } };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].ways > 1)
            g_string_append_printf(text, "%s %u x ", parts[i].name, parts[i].ways);
    g_string_append_printf(text, "data %u", split->data);
    if (split->expert > 1)
        g_string_append_printf(text, ", expert %u", split->expert);
    return json_string(text->str);
}

static json_t *split_to_json(const WeftSplit *split)
{
    return json_pack("{s:o, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:s, s:b}", "summary",
                     summarize_split(split), "tensor", (int)split->tensor, "context",
                     (int)split->context, "pipeline", (int)split->pipeline, "data",
                     (int)split->data, "expert", (int)split->expert, "interleave",
                     (int)split->interleave, "microbatches", (int)split->microbatches, "sharding",
                     weft_sharding_name_at(split->sharding), "recompute", split->recomputes);
}

static json_t *gpu_to_json(const WeftTraining *training)
{
    const WeftGpu *gpu = &training->gpu;
    return json_pack("{s:s?, s:b, s:f, s:f, s:b, s:f, s:f}", "kind", gpu->name, "assumed",
                     gpu->is_assumed, "peak_tflops", gpu->peak_flop_per_s / 1e12, "efficiency",
                     gpu->efficiency, "calibrated", gpu->is_calibrated, "memory_bytes",
                     gpu->memory_bytes, "needed_bytes",
                     round(weft_split_memory_bytes(&training->model, &training->split)));
}

static json_t *spans_to_json(const GArray *spans)
{
    json_t *list = json_array();
    for (guint i = 0; i < spans->len; i++) {
        WeftTaskSpan span = g_array_index(spans, WeftTaskSpan, i);
        json_array_append_new(list, json_integer(span.begin_ps / WEFT_PS_PER_NS));
        json_array_append_new(list, json_integer(span.end_ps / WEFT_PS_PER_NS));
    }
    return list;
}

/* The other kinds go on throughout a pass. */
static json_t *timelines_to_json(const WeftTraining *training, const WeftStepTimes *times)
{
    json_t *list = json_array();
    for (guint i = 0; times && i < times->timelines->len; i++) {
        const WeftRankTimeline *own = &g_array_index(times->timelines, WeftRankTimeline, i);
        json_t *spans = json_object();
        for (size_t purpose = WEFT_FOR_PIPELINE; purpose < WEFT_PURPOSE_COUNT; purpose++)
            json_object_set_new(spans, purpose_names[purpose], spans_to_json(own->spans[purpose]));
        json_array_append_new(list, json_pack("{s:i, s:i, s:o}", "rank", (int)own->rank, "stage",
                                              (int)(own->rank / weft_stage_ranks(&training->split)),
                                              "spans_ns", spans));
    }
    return list;
}

static json_t *training_to_json(const WeftTrafficClass *class, const WeftStepTimes *mean)
{
    const WeftTraining *training = class->traffic.training;
    const WeftTransformer *model = &training->model;
    g_autofree char *name = g_path_get_basename(weft_settings_text(class->settings, "motif.model"));
    double tokens = (double)training->split.batch * model->sequence, step_s = mean->step_ps / 1e12;
    double flop = tokens * weft_transformer_flop(model);
    double peak = training->rank_count * training->gpu.peak_flop_per_s;
    json_t *object = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "step_ns", weft_json_ns(mean->step_ps),
        "tokens_per_s", weft_json_measure(tokens / step_s), "mfu",
        weft_json_measure(flop / step_s / peak), "computing_ns", weft_json_ns(mean->computing_ps),
        "bubble_ns", weft_json_ns(mean->bubble_ps), "straggler_ns",
        weft_json_ns(mean->straggler_ps), "exposed_ns", by_kind(mean->exposed_ps, WEFT_PS_PER_NS),
        "sent_bytes", by_kind(training->sent_bytes, 1));
    json_object_update_new(
        object,
        json_pack("{s:o, s:f, s:f, s:f, s:i, s:o, s:i, s:o, s:o, s:b}", "model",
                  weft_json_text(name), "parameters", weft_transformer_parameters(model),
                  "active_parameters", weft_transformer_active_parameters(model), "step_flop", flop,
                  "sequence", (int)model->sequence, "batch", weft_json_count(training->split.batch),
                  "gpus", (int)training->rank_count, "gpu", gpu_to_json(training), "split",
                  split_to_json(&training->split), "lockstep", training->is_in_lockstep));
    return object;
}

void weft_add_training(json_t *document, WeftOutcome *const *outcomes, size_t count,
                       uint32_t traffic_class)
{
    WeftTrafficMix mix = weft_testbed_mix(outcomes[0]->testbed);
    uint32_t found = 0, last = 0;
    for (uint32_t i = 0; i < mix.class_count; i++)
        if (mix.classes[i].traffic.training && (traffic_class == WEFT_NONE || traffic_class == i)) {
            found++;
            last = i;
        }
    if (found != 1)
        return;
    WeftStepTimes mean = mean_times(outcomes, count, last);
    json_t *object = training_to_json(&mix.classes[last], &mean);
    json_object_set_new(
        object, "timeline",
        timelines_to_json(mix.classes[last].traffic.training, outcomes[0]->steps[last]));
    json_object_set_new(document, "training", object);
}
