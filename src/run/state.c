#include "run/state.h"

#include "run/fidelity.h"

WeftRun *weft_run_new(const WeftTestbed *testbed, double load, const WeftRunOptions *options)
{
    gint64 start_us = g_get_monotonic_time();
    WeftRun *run = g_new0(WeftRun, 1);
    run->testbed = testbed;
    run->settings = weft_testbed_settings(testbed);
    run->mix = weft_testbed_mix(testbed);
    run->options = *options;
    run->workload = (WeftWorkload){ testbed, load, .silent_classes = options->silent_classes };
    run->workload.is_logged = weft_wants_messages(testbed, options);
    run->messages =
        run->workload.is_logged ? weft_message_watch_new(&run->workload, options) : NULL;
    run->stride_ps = weft_timeline_step_ps(1);
    run->backend = weft_backend_for(testbed);
    if (options->samples_queues && !options->is_probe && run->backend->queued_bytes)
        run->depths = weft_depth_watch_new(testbed);
    run->simulation = run->backend->start(&run->workload, options->world, &run->options.threads);
    run->setup_s = weft_testbed_setup_s(testbed) + weft_seconds_since(start_us);
    return run;
}

void weft_run_free(WeftRun *run)
{
    run->backend->free(run->simulation);
    weft_workload_clear(&run->workload);
    g_clear_pointer(&run->deadlock, g_array_unref);
    g_clear_pointer(&run->messages, weft_message_watch_free);
    g_clear_pointer(&run->depths, weft_depth_watch_free);
    g_clear_error(&run->error);
    g_free(run);
}
