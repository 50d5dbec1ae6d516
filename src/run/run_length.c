#include "run/run_length.h"

#include "run/pauses.h"
#include "run/watch.h"
#include "scenario/estimates.h"

#include <math.h>

const WeftSetting weft_run_settings[] = {
    { "run.warmup", WEFT_SETTING_TIME, "auto", 0, 1e18,
      .help = "simulated time before measuring; auto: until steady or plainly saturated" },
    { "run.duration", WEFT_SETTING_TIME, "auto", 1, 1e18,
      .help = "simulated time measured; auto: enough for run.precision" },
    { "run.seed", WEFT_SETTING_COUNT, "1", 0, 9e15, .help = "the first random seed" },
    { "run.seeds", WEFT_SETTING_COUNT, "1", 1, 10000, .help = "how many seeds to run and pool" },
    { "run.batches", WEFT_SETTING_COUNT, "30", 10, 1000,
      .help = "equal parts of the duration, for the interval and the test of saturation" },
    { "run.precision", WEFT_SETTING_REAL, "0.01", 1e-6, 1,
      .help = "wanted half-width of the mean latency's 95% interval, as a share of it" },
    { "run.budget", WEFT_SETTING_COUNT, "auto", 1, 1e18,
      .help = "switch traversals after which an automatic length settles for what it has" },
    { 0 },
};

static const double usual_budget_traversals = 12e6;
static const double budget_packets_a_sender = 300;
/* In a small fabric the usual budget buys far more than the verdict on saturation needs. */
static const double probe_packet_times = 40e3;
/* What long messages and long links need, in times to send a message and to cross the fabric. The
 * automatic budget grows for them, unless even so many usual ones would buy too small a part. */
static const double wanted_sending_times = 200, wanted_crossings = 12;
static const double wanted_weighty_messages = 3000;
static const double most_usual_budgets = 10, least_useful_share = 0.6;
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

typedef struct {
    const WeftTestbed *testbed;
    double message_gap_ps; /* at one sender */
    double traversals_per_ps;
    double budget_ps; /* the simulated time that the budget buys */
    bool is_budget_set;
    double origin_ps,
        earlier_traversals; /* of bringing the network up, which is outside the budget */
} Plan;

/* Until enough of the messages that make the queues have been sent. */
static double sampled_ps(const WeftTestbed *testbed, double load)
{
    double wanted_ps = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        double gaps = wanted_weighty_messages / class->traffic.sender_count;
        wanted_ps =
            fmax(wanted_ps, gaps * weft_class_sending_ps(class) / weft_class_load(class, load));
    }
    return wanted_ps;
}

static double shortest_useful_run_ps(const WeftTestbed *testbed)
{
    double run_ps = wanted_crossings * weft_testbed_far_latency_ps(testbed);
    for (uint32_t i = 0; i < testbed->class_count; i++)
        run_ps = fmax(run_ps, wanted_sending_times * weft_class_sending_ps(&testbed->classes[i]));
    return run_ps;
}

double weft_useful_budget(const WeftTestbed *testbed, double load, double run_ps)
{
    return fmax(shortest_useful_run_ps(testbed), 4 * run_ps) *
           weft_testbed_carried_traversals_per_ps(testbed, load);
}

static double automatic_budget_ps(const Plan *plan, double load, bool is_probe)
{
    const WeftTestbed *testbed = plan->testbed;
    double packet_gap_ps = plan->message_gap_ps * weft_testbed_packet_bytes(testbed) /
                           weft_testbed_message_bytes(testbed);
    double least_ps = budget_packets_a_sender * packet_gap_ps;
    double usual_ps = fmax(usual_budget_traversals / plan->traversals_per_ps, least_ps);
    double most_ps = most_usual_budgets * usual_ps;
    if (is_probe)
        usual_ps = CLAMP(probe_packet_times * packet_gap_ps * load, least_ps, usual_ps);
    double needed_ps = shortest_useful_run_ps(testbed);
    if (least_useful_share * needed_ps > most_ps)
        return usual_ps;
    double wanted_ps = fmax(needed_ps, sampled_ps(testbed, load));
    return CLAMP(wanted_ps, usual_ps, most_ps);
}

static Plan make_plan(const WeftTestbed *testbed, double load, bool is_probe)
{
    Plan plan = { .testbed = testbed,
                  .message_gap_ps = weft_testbed_message_gap_ps(testbed, load),
                  .traversals_per_ps = weft_testbed_carried_traversals_per_ps(testbed, load),
                  .is_budget_set = !weft_settings_is_auto(testbed->settings, "run.budget") };
    plan.budget_ps =
        plan.is_budget_set
            ? (double)weft_settings_count(testbed->settings, "run.budget") / plan.traversals_per_ps
            : automatic_budget_ps(&plan, load, is_probe);
    return plan;
}

static Plan plan_for(const WeftSimulation *simulation)
{
    Plan plan = make_plan(simulation->testbed, simulation->load, simulation->is_probe);
    plan.origin_ps = (double)simulation->origin_ps;
    return plan;
}

static double budget_end_ps(const Plan *plan)
{
    return plan->origin_ps + plan->budget_ps;
}

/* Until when a window that begins at some time should last for its faults' sake; 0 if it has none.
 * A third of it comes after the last, to show what that has done. */
static double fault_horizon_ps(const Plan *plan, WeftTime start_ps, double steady_ps)
{
    WeftTime last_ps = weft_fault_span(plan->testbed, start_ps).last_ps;
    if (last_ps == WEFT_NEVER)
        return 0;
    double end_ps = (double)last_ps + fmax(steady_ps, (double)(last_ps - start_ps) / 2);
    return plan->is_budget_set ? fmin(end_ps, budget_end_ps(plan)) : end_ps;
}

double weft_planned_run_ps(const WeftTestbed *testbed, double load)
{
    static const char *const keys[] = { "run.warmup", "run.duration" };
    Plan plan = make_plan(testbed, load, false);
    double given_ps = 0, automatic_ps = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (weft_settings_is_auto(testbed->settings, keys[i]))
            automatic_ps = fmax(plan.budget_ps, fault_horizon_ps(&plan, 0, 0));
        else
            given_ps += (double)weft_settings_time_ps(testbed->settings, keys[i]);
    }
    return given_ps + automatic_ps;
}

/* Many crossings of the fabric and many bursts, as far as the budget allows. */
static double first_window_ps(const Plan *plan)
{
    double burst = 1;
    for (uint32_t i = 0; i < plan->testbed->class_count; i++)
        if (plan->testbed->classes[i].traffic.arrivals == WEFT_ARRIVALS_BURSTY)
            burst = fmax(burst, plan->testbed->classes[i].traffic.burst_messages);
    double crossing_ps = weft_testbed_far_latency_ps(plan->testbed);
    double sampling_ps = fmax(10 * burst, first_window_messages / plan->testbed->sender_count) *
                         plan->message_gap_ps;
    double wanted_ps = fmin(fmax(20 * crossing_ps, sampling_ps), plan->budget_ps / 8);
    return fmax(wanted_ps,
                fmin(fmax(4 * crossing_ps, 2 * plan->message_gap_ps), plan->budget_ps / 4));
}

/* Among this rank's links. */
static bool is_too_short_for_a_full_link(const WeftTestbed *testbed, const WeftWindow *window)
{
    double enough_bytes = messages_to_judge_a_full_link * weft_testbed_message_bytes(testbed);
    for (uint32_t port = 0; port < testbed->fabric->port_count; port++) {
        WeftLinkCounts link = window->links[port];
        double busy_ps = weft_link_busy_ps(link, testbed->network.bits_per_s[port]);
        if (busy_ps + (double)link.stall_ps > nearly_full * (double)window->length_ps &&
            (double)link.bytes < enough_bytes)
            return true;
    }
    return false;
}

static bool is_steady(const WeftSimulation *simulation, const WeftWindow *window)
{
    return !window->all.backlog_grows && !window->all.network_fills && !window->all.doubt &&
           !isnan(window->all.latency_ps.ci95) &&
           window->all.latency_ps.correlation < independent_batches &&
           !weft_world_maximum(simulation->world,
                               is_too_short_for_a_full_link(simulation->testbed, window));
}

/* What the most demanding of the classes that have a steady latency needs. */
static double precise_duration_ps(const Plan *plan, const WeftWindow *window)
{
    double precision = weft_settings_real(plan->testbed->settings, "run.precision"), excess = 0;
    for (uint32_t i = 0; i < plan->testbed->class_count; i++) {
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

static double least_duration_ps(const Plan *plan, WeftTime length_ps)
{
    return fmax(3.0 * (double)length_ps, wanted_messages_a_sender * plan->message_gap_ps);
}

/* For progress: the end of the run, should the next window be the last of its warm-up. */
static void expect_end(WeftSimulation *simulation, const Plan *plan, WeftTime length_ps)
{
    double end_ps =
        (double)(simulation->now_ps + length_ps) +
        (simulation->is_probe ? 3.0 * (double)length_ps : least_duration_ps(plan, length_ps));
    end_ps = fmin(end_ps, budget_end_ps(plan));
    if (!weft_settings_is_auto(plan->testbed->settings, "run.duration"))
        end_ps = (double)(simulation->now_ps + length_ps +
                          weft_settings_time_ps(plan->testbed->settings, "run.duration"));
    simulation->expected_end_ps = round_time(fmax(end_ps, fault_horizon_ps(plan, 0, 0)), ceil);
}

/* Returns the duration that the last window asks for, or 0 if the simulation stops or overspends.
 * No window reaches latest_ps. */
static double watch_until_settled(WeftSimulation *simulation, const Plan *plan, WeftTime length_ps,
                                  WeftTime latest_ps)
{
    for (double earlier_growth = INFINITY;; length_ps *= 2) {
        if (length_ps > latest_ps - simulation->now_ps) {
            weft_simulation_pass(simulation, latest_ps - simulation->now_ps);
            return least_duration_ps(plan, length_ps);
        }
        expect_end(simulation, plan, length_ps);
        g_autoptr(WeftWindow) window = weft_simulation_watch(simulation, length_ps, length_ps);
        if (weft_simulation_has_stopped(simulation) || weft_simulation_is_overspent(simulation))
            return 0;
        bool is_settled = is_steady(simulation, window);
        if (is_settled && !simulation->is_probe)
            return fmax(precise_duration_ps(plan, window), least_duration_ps(plan, length_ps));
        /* Until the buffers have filled, the throughput is not yet that of saturation. */
        if (is_settled || (window->all.backlog_grows && !window->all.network_fills &&
                           window->all.backlog_bytes_per_ps > sustained_growth * earlier_growth))
            return simulation->is_probe ? 3.0 * (double)length_ps
                                        : precise_duration_ps(plan, window);
        if (budget_end_ps(plan) - (double)simulation->now_ps < 5.0 * (double)length_ps)
            return plan->budget_ps;
        earlier_growth =
            window->all.backlog_grows ? window->all.backlog_bytes_per_ps : (double)INFINITY;
    }
}

/* The plan counts each packet once, but a storm of resends can cost a hundred times that. */
static double affordable_ps(const WeftSimulation *simulation, const Plan *plan)
{
    double budget = plan->budget_ps * plan->traversals_per_ps;
    double spent = weft_simulation_traversals(simulation) - plan->earlier_traversals;
    double left_ps = fmax(budget_end_ps(plan) - (double)simulation->now_ps,
                          (1 - warm_up_share) * plan->budget_ps);
    double spent_per_ps = spent / (double)MAX(simulation->now_ps - simulation->origin_ps, 1);
    if (spent_per_ps < 1.2 * plan->traversals_per_ps)
        return left_ps;
    return fmin(left_ps, fmax(budget - spent, (1 - warm_up_share) * budget) /
                             fmax(spent_per_ps, simulation->traversals_per_ps));
}

WeftTime weft_warm_up(WeftSimulation *simulation)
{
    Plan plan = plan_for(simulation);
    WeftTime length_ps = round_time(first_window_ps(&plan), ceil);
    WeftTime fault_ps = weft_fault_span(plan.testbed, simulation->now_ps).first_ps;
    WeftTime latest_ps =
        fault_ps == WEFT_NEVER
            ? WEFT_NEVER
            : simulation->now_ps + round_time(0.9 * (double)(fault_ps - simulation->now_ps), floor);
    plan.earlier_traversals = weft_simulation_traversals(simulation);
    simulation->most_traversals =
        plan.earlier_traversals + warm_up_share * plan.budget_ps * plan.traversals_per_ps;
    expect_end(simulation, &plan, length_ps);
    weft_simulation_pass(simulation, MIN(length_ps / 2, latest_ps - simulation->now_ps));
    double wanted_ps = watch_until_settled(simulation, &plan, length_ps, latest_ps);
    simulation->most_traversals = 0;
    WeftTime most_ps = round_time(affordable_ps(simulation, &plan), floor);
    return wanted_ps > 0 ? MIN(round_time(wanted_ps, ceil), most_ps) : most_ps;
}

void weft_approach_fault(WeftSimulation *simulation, WeftTime duration_ps)
{
    Plan plan = plan_for(simulation);
    WeftTime fault_ps = weft_fault_span(plan.testbed, simulation->now_ps).first_ps;
    if (fault_ps == WEFT_NEVER || (plan.is_budget_set && (double)fault_ps > budget_end_ps(&plan)))
        return;
    simulation->expected_end_ps = fault_ps + duration_ps;
    weft_simulation_pass(simulation, MAX(fault_ps - duration_ps / 3 - simulation->now_ps, 0));
}

WeftWindow *weft_measure_through_faults(WeftSimulation *simulation, WeftTime steady_ps)
{
    Plan plan = plan_for(simulation);
    double start_ps = (double)simulation->now_ps;
    double end_ps = fault_horizon_ps(&plan, simulation->now_ps, (double)steady_ps);
    WeftTime length_ps =
        MAX(steady_ps, round_time(end_ps - start_ps, plan.is_budget_set ? floor : ceil));
    double longest_ps = plan.is_budget_set
                            ? budget_end_ps(&plan) - start_ps
                            : 2 * (double)length_ps + usual_budgets_to_recover * plan.budget_ps;
    simulation->expected_end_ps = simulation->now_ps + length_ps;
    return weft_simulation_watch(simulation, length_ps,
                                 end_ps > 0 ? round_time(longest_ps, floor) : length_ps);
}
