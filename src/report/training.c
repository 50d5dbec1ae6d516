/* A training step, in the report of a run. */
#include "report/sections.h"

static const WeftField parts[] = {
    { "computing", "computing_ns", WEFT_SHOW_NS },
    { "pipeline bubble", "bubble_ns", WEFT_SHOW_NS },
    { "straggler", "straggler_ns", WEFT_SHOW_NS },
    { 0 },
};

static const char *const kinds[] = { "tensor", "context", "expert", "pipeline", "data", NULL };

static WeftLabel share_of_step(json_t *training, const char *path)
{
    return weft_label("%.1f%%",
                      100 * weft_number_at(training, path) / weft_number_at(training, "step_ns"));
}

static bool has_a_step(json_t *part)
{
    return json_is_number(weft_json_at(part, "training.step_ns"));
}

static void write_losses(GString *out, json_t *training)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *const *kind = kinds; *kind; kind++) {
        WeftLabel path = weft_label("exposed_ns.%s", *kind);
        if (weft_number_at(training, path.text) >= 0.0005 * weft_number_at(training, "step_ns"))
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : " (", *kind,
                                   share_of_step(training, path.text).text);
    }
    g_string_append(text, text->len ? ")" : "");
    for (const WeftField *part = parts + 1; part->label; part++)
        if (weft_number_at(training, part->path) > 0)
            g_string_append_printf(text, ", the %s %s", part->label,
                                   share_of_step(training, part->path).text);
    weft_write_line(out, "Exposed communication takes %s of it%s.",
                    share_of_step(training, "exposed_ns.total").text, text->str);
}

bool weft_write_training_finding(GString *out, json_t *run)
{
    if (!has_a_step(run))
        return false;
    json_t *training = json_object_get(run, "training");
    weft_write_line(out, "A step takes %s: %s tokens a second, at a utilisation (MFU) of %s.",
                    weft_show_at(training, "step_ns", WEFT_SHOW_NS).text,
                    weft_show_at(training, "tokens_per_s", WEFT_SHOW_LARGE).text,
                    weft_show_at(training, "mfu", WEFT_SHOW_PERCENT).text);
    write_losses(out, training);
    if (json_is_true(weft_json_at(training, "gpu.assumed")))
        weft_write_line(
            out, "The GPUs compute as %ss (assumed; set motif.peak_tflops and motif.memory).",
            weft_text_at(training, "gpu.kind"));
    weft_write_worst_slowdown(out, run);
    return true;
}

static void write_setup(GString *out, json_t *training)
{
    const char *kind = json_string_value(weft_json_at(training, "gpu.kind"));
    weft_write_line(out, "%s, %s parameters; a step of %.0f sequences of %.0f tokens",
                    weft_text_at(training, "model"),
                    weft_show_at(training, "parameters", WEFT_SHOW_LARGE).text,
                    weft_number_at(training, "batch"), weft_number_at(training, "sequence"));
    weft_write_line(out, "%.0f %s%sGPUs as %s", weft_number_at(training, "gpus"), kind ? kind : "",
                    kind ? " " : "", weft_text_at(training, "split.summary"));
    weft_write_line(
        out, "microbatches %.0f, interleave %.0f, sharding %s%s; each GPU needs about %s of its %s",
        weft_number_at(training, "split.microbatches"),
        weft_number_at(training, "split.interleave"), weft_text_at(training, "split.sharding"),
        json_is_true(weft_json_at(training, "split.recompute")) ? ", recomputation" : "",
        weft_show_size(weft_number_at(training, "gpu.needed_bytes")).text,
        weft_show_size(weft_number_at(training, "gpu.memory_bytes")).text);
    weft_write_line(out, "computation at %s of %.4g TFLOP/s (%s)",
                    weft_show_at(training, "gpu.efficiency", WEFT_SHOW_PERCENT).text,
                    weft_number_at(training, "gpu.peak_tflops"),
                    json_is_true(weft_json_at(training, "gpu.calibrated"))
                        ? "calibrated on a published run; see motif.efficiency"
                        : "as set");
}

static void add_part(WeftColumns *table, json_t *training, const char *label, const char *path)
{
    weft_columns_start_row(table);
    weft_columns_add(table, "%s", label);
    weft_columns_add(table, "%s", weft_show_at(training, path, WEFT_SHOW_NS).text);
    weft_columns_add(table, "%s", share_of_step(training, path).text);
}

static void write_parts(GString *out, json_t *training)
{
    static const char *const heads[] = { "", "time", "of the step", "sent by a GPU" };
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_columns_start_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++)
        weft_columns_add(table, "%s", heads[i]);
    for (const WeftField *part = parts; part->label; part++)
        if (weft_number_at(training, part->path) > 0)
            add_part(table, training, part->label, part->path);
    for (const char *const *kind = kinds; *kind; kind++) {
        double bytes = weft_number_at(training, weft_label("sent_bytes.%s", *kind).text);
        if (bytes == 0)
            continue;
        add_part(table, training, weft_label("exposed, %s", *kind).text,
                 weft_label("exposed_ns.%s", *kind).text);
        weft_columns_add(table, "%s", weft_show_size(bytes).text);
    }
    add_part(table, training, "step", "step_ns");
    weft_columns_write_apart(table, out);
}

static void write_step(GString *out, json_t *part)
{
    if (!has_a_step(part))
        return;
    if (json_object_get(part, "name"))
        weft_write_line(out, "\nclass %s:", weft_text_at(part, "name"));
    write_setup(out, json_object_get(part, "training"));
    write_parts(out, json_object_get(part, "training"));
}

void weft_write_training(GString *out, json_t *run)
{
    json_t *classes = json_object_get(run, "classes");
    for (size_t i = 0; i < json_array_size(classes); i++)
        write_step(out, json_array_get(classes, i));
    if (json_array_size(classes) == 0)
        write_step(out, run);
}
