#include "run/fluid.h"

#include "run/pauses.h"
#include "run/window.h"
#include "scenario/estimates.h"
#include "scenario/flow_plan.h"

#include <math.h>

/* Enough that whole messages and bytes count as finely as the rates. */
static const double wanted_messages_a_sender = 1000;
/* Of the window, in which backlogs are watched. */
static const double judged_share = 0.125;
/* Of what a sender offers. Less is rounding. */
static const double least_shortfall = 1e-5;

/* From a failure until senders have new routes, and have tried them. */
static double outage_ps(const WeftRun *run)
{
    const WeftFlowPlan *plan = weft_testbed_flow_plan(run->testbed);
    if (!weft_has_later_faults(weft_testbed_routed(run->testbed).damage))
        return 0;
    WeftTime resend_ps = 0;
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        if (plan->classes[i].resend_ps != WEFT_NEVER)
            resend_ps = MAX(resend_ps, plan->classes[i].resend_ps);
    return (double)(plan->reroute_ps + resend_ps);
}

static WeftTime automatic_duration_ps(const WeftRun *run)
{
    double length_ps =
        wanted_messages_a_sender * weft_testbed_message_gap_ps(run->testbed, run->workload.load);
    length_ps = pow(10, ceil(log10(length_ps)));
    WeftTime last_ps = weft_fault_span(run->testbed, run->now_ps).last_ps;
    if (last_ps != WEFT_NEVER)
        length_ps = fmax(length_ps, 1.5 * ((double)(last_ps - run->now_ps) + outage_ps(run)));
    return (WeftTime)CLAMP(length_ps, 1, (double)WEFT_END_OF_TIME / 2);
}

static double offered_bytes(const WeftRun *run, uint32_t traffic_class, WeftTime length_ps)
{
    const WeftTrafficClass *class = &run->mix.classes[traffic_class];
    return (double)length_ps * class->traffic.sizes.mean_bytes /
           weft_class_message_gap_ps(class, weft_class_load(class, run->workload.load));
}

static void judge_backlogs(WeftRun *run, WeftTime length_ps, WeftWindow *window)
{
    WeftHostBacklogs before[WEFT_MAX_CLASSES] = { 0 };
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        before[i] = run->backend->backlogs(run->simulation, i, run->now_ps);
    weft_run_advance(run, run->now_ps + length_ps, NULL);
    for (uint32_t i = 0; i < run->mix.class_count; i++) {
        double growth_bytes = run->backend->backlogs(run->simulation, i, run->now_ps).total_bytes -
                              before[i].total_bytes;
        window->classes[i].backlog_grows =
            growth_bytes > least_shortfall * offered_bytes(run, i, length_ps);
        window->all.backlog_grows |= window->classes[i].backlog_grows;
    }
}

WeftWindow *weft_measure_fluid(WeftRun *run)
{
    if (!weft_settings_is_auto(run->settings, "run.warmup"))
        weft_run_advance(run, weft_settings_time_ps(run->settings, "run.warmup"), NULL);
    WeftTime length_ps = weft_settings_is_auto(run->settings, "run.duration")
                             ? automatic_duration_ps(run)
                             : weft_settings_time_ps(run->settings, "run.duration");
    WeftTime judged_ps = (WeftTime)ceil(judged_share * (double)length_ps);
    run->expected_end_ps = run->now_ps + length_ps;
    WeftWindow *window = weft_window_begin(run);
    weft_run_advance(run, run->expected_end_ps - judged_ps, NULL);
    judge_backlogs(run, judged_ps, window);
    return weft_window_end(run, window);
}
