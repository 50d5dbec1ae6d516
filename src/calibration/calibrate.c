#include "calibration/calibrate.h"

#include "base/findings.h"
#include "base/json_values.h"
#include "calibration/comparison.h"
#include "calibration/doubts.h"
#include "calibration/measured_file.h"
#include "calibration/tuning.h"
#include "config/classes.h"
#include "config/memo.h"
#include "config/scenario.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"
#include "scenario/warnings.h"
#include "workload/patterns.h"
#include "workload/traces/trace.h"

static bool check_scenario(const WeftSettings *settings, GError **error)
{
    return (!weft_settings_class_name(settings, 0) && !weft_has_trace(settings)) ||
           weft_refuse(error, "a calibration runs each measured collective alone; leave out "
                              "classes and traffic.file, and add them to the fitted scenario");
}

/* Those that traffic.hosts reaches; 0 if it is wrong. */
static uint32_t count_nodes(const WeftSubject *subject, GError **error)
{
    const WeftFabric *fabric = subject->fabric;
    g_autoptr(GArray) hosts =
        weft_select_hosts(fabric, weft_settings_text(subject->settings, "traffic.hosts"), error);
    if (!hosts) {
        g_prefix_error(error, "traffic.hosts: ");
        return 0;
    }
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < hosts->len; i++) {
        uint32_t node = weft_first_host_of_node(fabric, g_array_index(hosts, uint32_t, i));
        g_hash_table_add(nodes, GUINT_TO_POINTER(node));
    }
    if (hosts->len == 0)
        weft_refuse(error, "traffic.hosts selects no host of %s", subject->name);
    return g_hash_table_size(nodes);
}

static WeftMeasured *read_all(const WeftSettings *settings, const char *const *paths,
                              uint32_t nodes, GError **error)
{
    WeftLogHints hints = { weft_chosen_pattern(settings)->collective,
                           weft_settings_is_initial(settings, "traffic.hosts") ? 0 : nodes,
                           weft_node_gpus(settings) };
    g_autoptr(WeftMeasured) measured = weft_measured_new();
    for (; *paths; paths++)
        if (!weft_measured_read(measured, *paths, hints, error))
            return NULL;
    for (unsigned i = 0; i < measured->benchmarks->len; i++) {
        const WeftBenchmark *benchmark = measured->benchmarks->pdata[i];
        if (benchmark->nodes > nodes) {
            weft_refuse(error, "%s: this run is on %u nodes, but %s has %u", benchmark->source,
                        benchmark->nodes, hints.nodes ? "traffic.hosts" : "the fabric", nodes);
            return NULL;
        }
    }
    return g_steal_pointer(&measured);
}

static bool is_set(const WeftSettings *settings, const char *wanted)
{
    const char *key;
    bool is_firm;
    for (size_t i = 0; (key = weft_settings_key_at(settings, i, &is_firm)); i++)
        if (g_str_equal(key, wanted))
            return is_firm;
    return false;
}

/* So that the fitted scenario runs as it is, and as the trials did. */
static void complete(WeftSettings *settings, const WeftMeasured *measured)
{
    const WeftBenchmark *widest = measured->benchmarks->pdata[0];
    for (unsigned i = 1; i < measured->benchmarks->len; i++)
        if (((WeftBenchmark *)measured->benchmarks->pdata[i])->gpus_per_node >
            widest->gpus_per_node)
            widest = measured->benchmarks->pdata[i];
    if (weft_node_gpus(settings) == 0)
        weft_settings_set(settings, "node.gpus", weft_label("%u", widest->gpus_per_node).text,
                          NULL);
    if (!is_set(settings, "collective.library"))
        weft_settings_set(settings, "collective.library", "nccl", NULL);
    if (!is_set(settings, "run.fidelity"))
        weft_settings_set(settings, "run.fidelity", "flow", NULL);
}

/* The costs are fitted against an assumed rate, which must not follow a later link.rate. */
static void keep_node_rate(WeftSettings *settings, const WeftTrials *trials, json_t *warnings)
{
    if (weft_node_preset(settings) || !weft_settings_is_auto(settings, "node.rate") ||
        weft_settings_is_auto(trials->resolved, "node.rate"))
        return;
    WeftLabel rate =
        weft_label("%.10gGB/s", weft_settings_bits_per_s(trials->resolved, "node.rate") / 8e9);
    weft_settings_set(settings, "node.rate", rate.text, NULL);
    weft_add_finding(warnings, "node-rate-assumed",
                     "the costs are fitted to an assumed node.rate=%s. If you know NVLink's rate, "
                     "give it or node.preset here, and not to the fitted scenario",
                     rate.text);
}

/* Paths are absolute, so that the scenario may be in any folder. */
static json_t *given_to_json(const WeftSettings *settings)
{
    json_t *given = json_object();
    const char *key;
    bool is_firm;
    for (size_t i = 0; (key = weft_settings_key_at(settings, i, &is_firm)); i++) {
        const char *text = weft_settings_text(settings, key);
        g_autofree char *path =
            weft_setting_absolute(weft_settings_find(settings, key, NULL), text);
        if (is_firm)
            json_object_set_new(given, key, weft_json_text(path ? path : text));
    }
    return given;
}

typedef struct {
    const WeftSettings *given;
    const WeftMeasured *measured;
    const WeftTrials *trials;
    WeftSeries stages;
} Calibration;

static WeftProgress stage(Calibration *calibration, uint64_t index)
{
    calibration->stages.done = index;
    return (WeftProgress){ weft_report_series, &calibration->stages };
}

static bool predict(Calibration *calibration, const WeftSettings *settings, bool is_calibrated,
                    GError **error)
{
    const GPtrArray *list = calibration->trials->list;
    g_autofree WeftPrediction *predictions = weft_simulate_trials(
        calibration->trials, settings, list, stage(calibration, is_calibrated ? 2 : 0), error);
    for (unsigned i = 0; predictions && i < list->len; i++) {
        WeftTrial *trial = list->pdata[i];
        *(is_calibrated ? &trial->calibrated : &trial->uncalibrated) = predictions[i];
    }
    return predictions != NULL;
}

/* Those of the widest allreduce, if there is one: only it could be in switches. */
static json_t *testbed_warnings(const WeftTrials *trials)
{
    const WeftTrial *best = trials->list->pdata[0];
    for (unsigned i = 1; i < trials->list->len; i++) {
        const WeftTrial *trial = trials->list->pdata[i];
        if (trial->benchmark->kind == WEFT_ALLREDUCE &&
            (best->benchmark->kind != WEFT_ALLREDUCE ||
             trial->benchmark->nodes > best->benchmark->nodes))
            best = trial;
    }
    return weft_testbed_warnings(weft_trial_testbed(trials, best));
}

static json_t *fit(Calibration *calibration, GError **error)
{
    const WeftSettings *given = calibration->given;
    const WeftMeasured *measured = calibration->measured;
    const WeftTrials *trials = calibration->trials;
    if (!predict(calibration, given, false, error))
        return NULL;
    g_autoptr(GPtrArray) fitted = g_ptr_array_new();
    for (unsigned i = 0; i < measured->benchmarks->len; i++)
        if (!weft_is_far_below_fabric(trials, measured->benchmarks->pdata[i], measured->warnings))
            g_ptr_array_add(fitted, measured->benchmarks->pdata[i]);

    WeftParameters parameters = weft_parameters_of(given, trials->resolved);
    WeftGuess guess;
    if (!weft_tune(given, trials, fitted, &parameters, stage(calibration, 1), &guess, error))
        return NULL;
    g_autoptr(WeftSettings) settings = weft_settings_copy(given);
    weft_parameters_apply(&parameters, guess.shifts, settings);
    if (!predict(calibration, settings, true, error))
        return NULL;

    json_t *document = weft_document_new(settings);
    json_object_set_new(document, "given", given_to_json(given));
    json_object_set_new(document, "parameters", weft_parameters_to_json(&parameters, &guess));
    weft_add_comparison(document, measured, fitted, trials);
    json_t *median_error = json_object_get(json_object_get(document, "fit"), "median_error");
    weft_doubt_fit(trials, fitted, json_number_value(median_error), measured->warnings);
    json_t *warnings = testbed_warnings(trials);
    json_array_extend(warnings, measured->warnings);
    json_object_set_new(document, "warnings", warnings);
    return document;
}

json_t *weft_calibrate(const WeftSubject *subject, const char *const *paths,
                       const WeftRunOptions *options, GError **error)
{
    uint32_t nodes = check_scenario(subject->settings, error) ? count_nodes(subject, error) : 0;
    g_autoptr(WeftMeasured) measured =
        nodes ? read_all(subject->settings, paths, nodes, error) : NULL;
    if (!measured)
        return NULL;
    g_autoptr(WeftSettings) settings = weft_settings_copy(subject->settings);
    complete(settings, measured);
    g_autoptr(WeftTrials) trials = weft_trials_new(subject->fabric, settings, measured, error);
    if (!trials)
        return NULL;
    keep_node_rate(settings, trials, measured->warnings);
    Calibration calibration = { settings, measured, trials, { options->progress, 0, 3 } };
    json_t *document = fit(&calibration, error);
    if (document)
        json_object_set_new(document, "gpus",
                            weft_json_count((uint64_t)nodes * weft_node_gpus(settings)));
    return document;
}
