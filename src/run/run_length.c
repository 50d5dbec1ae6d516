#include "run/run_length.h"

#include "run/pauses.h"
#include "run/watch.h"
#include "scenario/budget.h"
#include "scenario/estimates.h"

#include <math.h>

/* What it allows for the recovery from a fault. */
static const double usual_budgets_to_recover = 4;
static const double warm_up_share = 0.75; /* of the budget, at most */
static const double first_window_messages = 20e3;
/* Enough for the tail of the latency, and to tell a busy link from a lucky one. */
static const double wanted_messages_a_sender = 500;
/* A queue that is filling to a steady length grows at most 0.71 as fast in a window twice as long.
 */
static const double sustained_growth = 0.85;
static const double independent_batches = 0.35;
/* A link that is hardly ever idle may be overloaded by a hair. An excess of 1% shows through the
 * noise only after some hundred thousand messages. */
static const double nearly_full = 0.95;
static const double messages_to_judge_a_full_link = 1e5;

static WeftBudget plan_for(const WeftRun *run)
{
    WeftBudget plan = weft_budget(run->testbed, run->workload.load, run->options.is_probe);
    plan.origin_ps = (double)run->origin_ps;
    return plan;
}

/* Many crossings of the fabric and many bursts, as far as the budget allows. */
static double first_window_ps(const WeftBudget *plan)
{
    double burst = 1;
    WeftTrafficMix mix = weft_testbed_mix(plan->testbed);
    for (uint32_t i = 0; i < mix.class_count; i++)
        if (mix.classes[i].traffic.arrivals == WEFT_ARRIVALS_BURSTY)
            burst = fmax(burst, mix.classes[i].traffic.burst_messages);
    double crossing_ps = weft_testbed_far_latency_ps(plan->testbed);
    double sampling_ps =
        fmax(10 * burst, first_window_messages / mix.sender_count) * plan->message_gap_ps;
    double wanted_ps = fmin(fmax(20 * crossing_ps, sampling_ps), plan->budget_ps / 8);
    return fmax(wanted_ps,
                fmin(fmax(4 * crossing_ps, 2 * plan->message_gap_ps), plan->budget_ps / 4));
}

/* Among this rank's links. */
static bool is_too_short_for_a_full_link(const WeftTestbed *testbed, const WeftWindow *window)
{
    double enough_bytes = messages_to_judge_a_full_link * weft_testbed_message_bytes(testbed);
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    for (uint32_t port = 0; port < routed.fabric->port_count; port++) {
        WeftLinkCounts link = window->links[port];
        double busy_ps = weft_link_busy_ps(link, routed.bits_per_s[port]);
        if (busy_ps + (double)link.stall_ps > nearly_full * (double)window->length_ps &&
            (double)link.bytes < enough_bytes)
            return true;
    }
    return false;
}

static bool is_steady(const WeftRun *run, const WeftWindow *window)
{
    return !window->all.backlog_grows && !window->all.network_fills && !window->all.doubt &&
           !isnan(window->all.latency_ps.ci95) &&
           window->all.latency_ps.correlation < independent_batches &&
           !weft_world_maximum(run->options.world,
                               is_too_short_for_a_full_link(run->testbed, window));
}

/* What the most demanding of the classes that have a steady latency needs. */
static double precise_duration_ps(const WeftBudget *plan, const WeftWindow *window)
{
    double precision = weft_settings_real(weft_testbed_settings(plan->testbed), "run.precision");
    double excess = 0;
    for (uint32_t i = 0; i < weft_testbed_mix(plan->testbed).class_count; i++) {
        const WeftTrafficWindow *own = &window->classes[i];
        if (!own->backlog_grows)
            excess = fmax(excess, own->latency_ps.ci95 / (precision * own->latency_ps.mean));
    }
    /* A short window tends to miss the rare long queues, and so to understate its interval. */
    return (double)window->length_ps * fmax(3, 4 * excess * excess);
}

/* To two figures, since users see it. */
static WeftTime round_time(double time_ps, double (*direction)(double))
{
    double unit_ps = 1;
    time_ps = CLAMP(time_ps, 1, (double)WEFT_END_OF_TIME);
    while (time_ps > 100 * unit_ps)
        unit_ps *= 10;
    return (WeftTime)direction(time_ps / unit_ps) * (WeftTime)unit_ps;
}

static double least_duration_ps(const WeftBudget *plan, WeftTime length_ps)
{
    return fmax(3.0 * (double)length_ps, wanted_messages_a_sender * plan->message_gap_ps);
}

/* For progress: the end of the run, should the next window be the last of its warm-up. */
static void expect_end(WeftRun *run, const WeftBudget *plan, WeftTime length_ps)
{
    double end_ps =
        (double)(run->now_ps + length_ps) +
        (run->options.is_probe ? 3.0 * (double)length_ps : least_duration_ps(plan, length_ps));
    end_ps = fmin(end_ps, weft_budget_end_ps(plan));
    if (!weft_settings_is_auto(run->settings, "run.duration"))
        end_ps = (double)(run->now_ps + length_ps +
                          weft_settings_time_ps(run->settings, "run.duration"));
    run->expected_end_ps = round_time(fmax(end_ps, weft_fault_horizon_ps(plan, 0, 0)), ceil);
}

/* Returns the duration that the last window asks for, or 0 if the simulation stops or overspends.
 * No window reaches latest_ps. */
static double watch_until_settled(WeftRun *run, const WeftBudget *plan, WeftTime length_ps,
                                  WeftTime latest_ps)
{
    for (double earlier_growth = INFINITY;; length_ps *= 2) {
        if (length_ps > latest_ps - run->now_ps) {
            weft_run_pass(run, latest_ps - run->now_ps);
            return least_duration_ps(plan, length_ps);
        }
        expect_end(run, plan, length_ps);
        g_autoptr(WeftWindow) window = weft_run_watch(run, length_ps, length_ps);
        if (weft_run_has_stopped(run) || weft_run_is_overspent(run))
            return 0;
        bool is_settled = is_steady(run, window);
        if (is_settled && !run->options.is_probe)
            return fmax(precise_duration_ps(plan, window), least_duration_ps(plan, length_ps));
        /* Until the buffers have filled, the throughput is not yet that of saturation. */
        if (is_settled || (window->all.backlog_grows && !window->all.network_fills &&
                           window->all.backlog_bytes_per_ps > sustained_growth * earlier_growth))
            return run->options.is_probe ? 3.0 * (double)length_ps
                                         : precise_duration_ps(plan, window);
        if (weft_budget_end_ps(plan) - (double)run->now_ps < 5.0 * (double)length_ps)
            return plan->budget_ps;
        earlier_growth =
            window->all.backlog_grows ? window->all.backlog_bytes_per_ps : (double)INFINITY;
    }
}

/* The plan counts each packet once, but a storm of resends can cost a hundred times that. */
static double affordable_ps(const WeftRun *run, const WeftBudget *plan)
{
    double budget = plan->budget_ps * plan->traversals_per_ps;
    double spent = weft_run_traversals(run) - plan->earlier_traversals;
    double left_ps =
        fmax(weft_budget_end_ps(plan) - (double)run->now_ps, (1 - warm_up_share) * plan->budget_ps);
    double spent_per_ps = spent / (double)MAX(run->now_ps - run->origin_ps, 1);
    if (spent_per_ps < 1.2 * plan->traversals_per_ps)
        return left_ps;
    return fmin(left_ps, fmax(budget - spent, (1 - warm_up_share) * budget) /
                             fmax(spent_per_ps, run->traversals_per_ps));
}

WeftTime weft_warm_up(WeftRun *run)
{
    WeftBudget plan = plan_for(run);
    WeftTime length_ps = round_time(first_window_ps(&plan), ceil);
    WeftTime fault_ps = weft_fault_span(plan.testbed, run->now_ps).first_ps;
    WeftTime latest_ps =
        fault_ps == WEFT_NEVER
            ? WEFT_NEVER
            : run->now_ps + round_time(0.9 * (double)(fault_ps - run->now_ps), floor);
    plan.earlier_traversals = weft_run_traversals(run);
    run->most_traversals =
        plan.earlier_traversals + warm_up_share * plan.budget_ps * plan.traversals_per_ps;
    expect_end(run, &plan, length_ps);
    weft_run_pass(run, MIN(length_ps / 2, latest_ps - run->now_ps));
    run->is_warming_up = true;
    double wanted_ps = watch_until_settled(run, &plan, length_ps, latest_ps);
    run->is_warming_up = false;
    run->most_traversals = 0;
    WeftTime most_ps = round_time(affordable_ps(run, &plan), floor);
    return wanted_ps > 0 ? MIN(round_time(wanted_ps, ceil), most_ps) : most_ps;
}

void weft_approach_fault(WeftRun *run, WeftTime duration_ps)
{
    WeftBudget plan = plan_for(run);
    WeftTime fault_ps = weft_fault_span(plan.testbed, run->now_ps).first_ps;
    if (fault_ps == WEFT_NEVER ||
        (plan.is_budget_set && (double)fault_ps > weft_budget_end_ps(&plan)))
        return;
    run->expected_end_ps = fault_ps + duration_ps;
    weft_run_pass(run, MAX(fault_ps - duration_ps / 3 - run->now_ps, 0));
}

WeftWindow *weft_measure_through_faults(WeftRun *run, WeftTime steady_ps)
{
    WeftBudget plan = plan_for(run);
    double start_ps = (double)run->now_ps;
    double end_ps = weft_fault_horizon_ps(&plan, run->now_ps, (double)steady_ps);
    WeftTime length_ps =
        MAX(steady_ps, round_time(end_ps - start_ps, plan.is_budget_set ? floor : ceil));
    double longest_ps = plan.is_budget_set
                            ? weft_budget_end_ps(&plan) - start_ps
                            : 2 * (double)length_ps + usual_budgets_to_recover * plan.budget_ps;
    run->expected_end_ps = run->now_ps + length_ps;
    return weft_run_watch(run, length_ps, end_ps > 0 ? round_time(longest_ps, floor) : length_ps);
}
