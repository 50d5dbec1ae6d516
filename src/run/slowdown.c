#include "run/slowdown.h"

#include "run/watch.h"
#include "scenario/footprint.h"

#include <math.h>

typedef struct {
    uint32_t job;
    double time_ps;
    GError *error;
} Trial;

static void run_trial(const WeftOutcome *outcome, Trial *trial, uint32_t threads)
{
    WeftSideRun side = { weft_settings_steps(weft_testbed_settings(outcome->testbed)),
                         "timing a job alone" };
    WeftRunOptions options = { .threads = threads,
                               .progress = { weft_report_as_step, &side },
                               .world = outcome->world,
                               .silent_classes = ~(1u << trial->job) };
    g_autoptr(WeftRun) run = weft_run_new(outcome->testbed, outcome->load, &options);
    g_autoptr(WeftWindow) window = weft_run_finish(run);
    trial->error = g_steal_pointer(&run->error);
    trial->time_ps = weft_job_time_ps(run, window, trial->job);
}

/* Whole runs side by side need no barriers, so they beat threads within each. */
static unsigned count_workers(const WeftOutcome *outcome, uint32_t threads, unsigned trial_count)
{
    if (outcome->world || trial_count < outcome->threads)
        return 1;
    return weft_runs_side_by_side(threads, trial_count, weft_testbed_run_bytes(outcome->testbed));
}

bool weft_time_jobs_alone(WeftOutcome *outcome, uint32_t threads, GError **error)
{
    const WeftTestbed *testbed = outcome->testbed;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    if (mix.class_count == 1 || !weft_settings_flag(weft_testbed_settings(testbed), "job.slowdown"))
        return true;
    Trial trials[WEFT_MAX_CLASSES];
    unsigned count = 0;
    for (uint32_t i = 0; i < mix.class_count; i++)
        if (weft_class_is_job(&mix.classes[i]) && !isnan(outcome->jobs[i].time_ps))
            trials[count++] = (Trial){ .job = i };
    unsigned workers = count_workers(outcome, threads, count);
    if (workers == 1) {
        for (unsigned i = 0; i < count; i++)
            run_trial(outcome, &trials[i], threads);
    } else {
#pragma omp parallel for schedule(dynamic) num_threads(workers)
        for (unsigned i = 0; i < count; i++)
            run_trial(outcome, &trials[i], 1);
    }
    bool is_sound = true;
    for (unsigned i = 0; i < count; i++) {
        outcome->jobs[trials[i].job].alone_ps = trials[i].time_ps;
        if (trials[i].error && is_sound) {
            g_propagate_error(error, g_steal_pointer(&trials[i].error));
            is_sound = false;
        }
        g_clear_error(&trials[i].error);
    }
    return is_sound;
}
