#include "calibration/trials.h"

#include "run/run.h"
#include "workload/nccl/kernel.h"

#include <inttypes.h>

/* traffic.size is one rank's block where nccl-tests prints those of all. */
static uint64_t traffic_bytes(const WeftBenchmark *benchmark, uint64_t bytes)
{
    uint64_t ranks = (uint64_t)benchmark->nodes * benchmark->gpus_per_node;
    return weft_collective_has_blocks(benchmark->kind) ? MAX(bytes / ranks, 1) : bytes;
}

static WeftTestbed *testbed_for(const WeftTrials *trials, const WeftSettings *common,
                                const WeftTrial *trial, GError **error)
{
    const WeftBenchmark *benchmark = trial->benchmark;
    g_autoptr(WeftSettings) settings = weft_settings_copy(common);
    if (trials->first)
        weft_settings_set_steps(settings, (WeftSteps){ 0 });
    const WeftLabel assignments[] = {
        weft_label("traffic.pattern=%s", weft_collective_name(benchmark->kind)),
        weft_label("traffic.size=%" PRIu64, traffic_bytes(benchmark, trial->bytes)),
        weft_label("traffic.messages=1"),
        weft_label("run.fidelity=flow"),
        weft_label("node.gpus=%u", benchmark->gpus_per_node),
        weft_label("job.ranks=%u", benchmark->nodes * benchmark->gpus_per_node),
    };
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < G_N_ELEMENTS(assignments); i++)
        is_sound = weft_settings_assign(settings, assignments[i].text, error);
    WeftTestbed *testbed = !is_sound ? NULL
                           : trials->first
                               ? weft_testbed_with_routes_of(trials->first, settings, error)
                               : weft_testbed_for_seed(trials->fabric, settings, 0, NULL, error);
    if (!testbed)
        g_prefix_error(error, "%s: ", benchmark->source);
    return testbed;
}

static const WeftCollective *collective_of(const WeftTestbed *testbed)
{
    return weft_testbed_mix(testbed).classes[0].tasks->collectives[0];
}

static char *layout_name(const WeftBenchmark *benchmark)
{
    return g_strdup_printf("%d %u %u", benchmark->kind, benchmark->nodes, benchmark->gpus_per_node);
}

static char *trial_name(const WeftBenchmark *benchmark, uint64_t bytes)
{
    g_autofree char *layout = layout_name(benchmark);
    return g_strdup_printf("%s %" PRIu64, layout, bytes);
}

WeftTrial *weft_trial_of(const WeftTrials *trials, const WeftBenchmark *benchmark, uint64_t bytes)
{
    g_autofree char *name = trial_name(benchmark, bytes);
    return g_hash_table_lookup(trials->by_name, name);
}

const WeftTestbed *weft_trial_testbed(const WeftTrials *trials, const WeftTrial *trial)
{
    g_autofree char *layout = layout_name(trial->benchmark);
    return g_hash_table_lookup(trials->by_layout, layout);
}

static bool add_trial(WeftTrials *trials, const WeftSettings *settings, WeftTrial trial,
                      GError **error)
{
    g_autofree char *layout = layout_name(trial.benchmark);
    WeftTestbed *testbed = g_hash_table_lookup(trials->by_layout, layout);
    if (!testbed) {
        testbed = testbed_for(trials, settings, &trial, error);
        if (!testbed)
            return false;
        g_ptr_array_add(trials->testbeds, testbed);
        g_hash_table_insert(trials->by_layout, g_steal_pointer(&layout), testbed);
    }
    trial.model = collective_of(testbed);
    if (!trial.model->kernel)
        return weft_refuse(error,
                           "%s: NCCL's costs are what is fitted, and they do not apply to "
                           "this %s; leave it out, or set collective.library=nccl",
                           trial.benchmark->source, weft_collective_name(trial.benchmark->kind));
    if (!trials->first) {
        trials->first = testbed;
        trials->resolved = trial.model->settings;
    }
    WeftTrial *kept = g_memdup2(&trial, sizeof trial);
    g_ptr_array_add(trials->list, kept);
    g_hash_table_insert(trials->by_name, trial_name(trial.benchmark, trial.bytes), kept);
    return true;
}

WeftTrials *weft_trials_new(const WeftFabric *fabric, const WeftSettings *settings,
                            const WeftMeasured *measured, GError **error)
{
    g_autoptr(WeftTrials) trials = g_new0(WeftTrials, 1);
    trials->fabric = fabric;
    trials->list = g_ptr_array_new_with_free_func(g_free);
    trials->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    trials->by_layout = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    trials->testbeds = g_ptr_array_new();
    for (unsigned i = 0; i < measured->benchmarks->len; i++) {
        const WeftBenchmark *benchmark = measured->benchmarks->pdata[i];
        for (unsigned j = 0; j < benchmark->timings->len; j++) {
            WeftTrial trial = { .benchmark = benchmark,
                                .bytes = g_array_index(benchmark->timings, WeftTiming, j).bytes };
            if (!weft_trial_of(trials, benchmark, trial.bytes) &&
                !add_trial(trials, settings, trial, error))
                return NULL;
        }
    }
    return g_steal_pointer(&trials);
}

void weft_trials_free(WeftTrials *trials)
{
    g_ptr_array_unref(trials->list);
    g_hash_table_unref(trials->by_name);
    g_hash_table_unref(trials->by_layout);
    /* The lender goes last. */
    for (unsigned i = trials->testbeds->len; i > 0; i--)
        weft_testbed_free(trials->testbeds->pdata[i - 1]);
    g_ptr_array_unref(trials->testbeds);
    g_free(trials);
}

WeftCollective weft_trial_collective(const WeftTrial *trial)
{
    WeftCollective collective = *trial->model;
    collective.bytes = traffic_bytes(trial->benchmark, trial->bytes);
    return collective;
}

static bool simulate(const WeftTrials *trials, const WeftSettings *settings, const WeftTrial *trial,
                     WeftPrediction *prediction, GError **error)
{
    g_autoptr(WeftTestbed) testbed = testbed_for(trials, settings, trial, error);
    WeftRunOptions options = { .threads = 1 };
    g_autoptr(WeftOutcome) outcome =
        testbed ? weft_testbed_run(testbed, weft_testbed_load(testbed), &options, error) : NULL;
    if (!outcome)
        return false;
    const WeftCollective *collective = collective_of(testbed);
    prediction->time_ps = outcome->jobs[0].time_ps;
    prediction->method = weft_label("%s, %s", collective->algorithm->name,
                                    weft_protocol_name_at(collective->kernel->protocol));
    return prediction->time_ps > 0 ||
           weft_refuse(error, "%s: this %s does not finish on the fabric; 'weft check' finds why",
                       trial->benchmark->source, weft_collective_name(collective->kind));
}

WeftPrediction *weft_simulate_trials(const WeftTrials *trials, const WeftSettings *settings,
                                     const GPtrArray *list, WeftProgress progress, GError **error)
{
    g_autofree WeftPrediction *predictions = g_new0(WeftPrediction, list->len + 1);
    WeftSeries series = { progress, 0, list->len };
    for (; series.done < series.count; series.done++) {
        weft_report_series(&series, 0);
        if (!simulate(trials, settings, list->pdata[series.done], &predictions[series.done], error))
            return NULL;
    }
    return g_steal_pointer(&predictions);
}
