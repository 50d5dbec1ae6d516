#include "study/size_simulation.h"

#include "machines/machine.h"
#include "results/summary.h"
#include "results/verdict.h"
#include "scenario/subject.h"

typedef struct {
    uint32_t threads;
    WeftSeries series;
} Runs;

static json_t *run_once(Runs *runs, const WeftSubject *subject, json_t *document, GError **error)
{
    WeftRunOptions options = { .threads = runs->threads,
                               .progress = { weft_report_series, &runs->series } };
    json_t *run = weft_run(subject->fabric, subject->settings, &options, error);
    runs->series.done++;
    json_t *deadlock = run ? weft_document_deadlock(run) : NULL;
    if (deadlock && !weft_document_deadlock(document))
        json_object_set_new(document, "deadlock", weft_finding_located(deadlock, subject->name));
    return run;
}

static void copy_measures(json_t *row, json_t *run)
{
    static const char *const measures[] = {
        "offered_load", "accepted_load", "saturated",     "throughput_gbps",
        "latency_ns",   "hops_mean",     "completion_ns", "verdict",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        json_object_set(row, measures[i], weft_json_at(run, measures[i]));
}

static void pass_on(json_t *document, json_t *warning, const WeftSubject *subject)
{
    json_array_append_new(json_object_get(document, "warnings"),
                          weft_finding_located(warning, subject->name));
}

static bool simulate_design(Runs *runs, json_t *document, json_t *row, WeftSubject *subject,
                            GError **error)
{
    g_autoptr(json_t) run = run_once(runs, subject, document, error);
    if (!run)
        return false;
    copy_measures(row, run);
    size_t chosen = (size_t)MAX(json_integer_value(json_object_get(document, "chosen")), 1);
    if (row == json_array_get(json_object_get(document, "designs"), chosen - 1))
        json_object_set(row, "drawing", json_object_get(run, "drawing"));
    json_t *warnings = json_object_get(run, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        pass_on(document, json_array_get(warnings, i), subject);
    /* A finite workload has no load to raise. */
    if (!json_is_number(weft_json_at(run, "offered_load")) ||
        json_is_number(weft_json_at(run, "completion_ns"))) {
        runs->series.done++;
        return true;
    }
    g_autoptr(json_t) full = weft_settings_set(subject->settings, "traffic.load", "1", error)
                                 ? run_once(runs, subject, document, error)
                                 : NULL;
    if (full)
        json_object_set_new(row, "full_load",
                            json_pack("{sO sO}", "accepted_load",
                                      weft_json_at(full, "accepted_load"), "throughput_gbps",
                                      weft_json_at(full, "throughput_gbps")));
    if (weft_early_warning(full) && !weft_early_warning(run))
        pass_on(document, weft_early_warning(full), subject);
    return full != NULL;
}

bool weft_simulate_designs(json_t *document, const WeftRegistry *registry,
                           const char *const *assignments, const WeftRunOptions *options,
                           GError **error)
{
    json_t *rows = json_object_get(document, "designs");
    Runs runs = { options->threads, { options->progress, .count = 2 * json_array_size(rows) } };
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *spec = json_string_value(json_object_get(row, "fabric"));
        if (!spec)
            return weft_refuse(error, "the design is too large to simulate; leave out --simulate");
        WeftSubject *subject = weft_subject_open(registry, spec, assignments, error);
        bool is_done = subject && weft_machine_check_writes_nothing(subject->settings, error) &&
                       simulate_design(&runs, document, row, subject, error);
        g_clear_pointer(&subject, weft_subject_free);
        if (!is_done) {
            g_prefix_error(error, "simulating design %zu: ", i + 1);
            return false;
        }
    }
    return true;
}
