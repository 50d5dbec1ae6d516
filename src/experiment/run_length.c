#include "experiment/run_length.h"

#include "experiment/estimates.h"
#include "experiment/watch.h"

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
static const double most_budgets_a_window = 20;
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
    double usual_budget_ps;
    double budget_ps; /* the simulated time that the budget buys */
} Plan;

static Plan make_plan(const WeftTestbed *testbed, double load, bool is_probe)
{
    Plan plan = { testbed, weft_testbed_message_gap_ps(testbed, load), 0, 0 };
    double traversals_per_ps = weft_testbed_traversals_per_ps(testbed, load);
    double packet_gap_ps = plan.message_gap_ps * weft_testbed_packet_bytes(testbed) /
                           weft_testbed_message_bytes(testbed);
    double least_ps = budget_packets_a_sender * packet_gap_ps;
    plan.budget_ps = plan.usual_budget_ps =
        fmax(usual_budget_traversals / traversals_per_ps, least_ps);
    if (!weft_settings_is_auto(testbed->settings, "run.budget"))
        plan.budget_ps =
            (double)weft_settings_count(testbed->settings, "run.budget") / traversals_per_ps;
    else if (is_probe)
        plan.budget_ps = CLAMP(probe_packet_times * packet_gap_ps * load, least_ps, plan.budget_ps);
    return plan;
}

double weft_planned_run_ps(const WeftTestbed *testbed, double load)
{
    static const char *const keys[] = { "run.warmup", "run.duration" };
    double given_ps = 0, automatic_ps = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (weft_settings_is_auto(testbed->settings, keys[i]))
            automatic_ps = make_plan(testbed, load, false).budget_ps;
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
    return fmax(wanted_ps, fmax(4 * crossing_ps, 2 * plan->message_gap_ps));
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
    return !window->all.backlog_grows && !window->all.network_fills &&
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

/* Rounded up to two figures, since users see it. */
static WeftTime round_time(double time_ps)
{
    double unit_ps = 1;
    time_ps = fmin(time_ps, (double)WEFT_END_OF_TIME);
    while (time_ps > 100 * unit_ps)
        unit_ps *= 10;
    return (WeftTime)ceil(time_ps / unit_ps) * (WeftTime)unit_ps;
}

/* Returns 0 if the simulation stops, or overspends. */
static double watch_until_settled(WeftSimulation *simulation, const Plan *plan, WeftTime length_ps)
{
    simulation->expected_end_ps = round_time(5.0 * (double)length_ps);
    weft_simulation_pass(simulation, length_ps / 2);
    for (double earlier_growth = INFINITY;; length_ps *= 2) {
        simulation->expected_end_ps = simulation->now_ps + round_time(4.0 * (double)length_ps);
        g_autoptr(WeftWindow) window = weft_simulation_watch(simulation, length_ps);
        if (weft_simulation_has_stopped(simulation) || weft_simulation_is_overspent(simulation))
            return 0;
        double left_ps = fmax(plan->budget_ps - (double)simulation->now_ps, (double)length_ps);
        bool is_settled = is_steady(simulation, window);
        if (is_settled && !simulation->is_probe)
            return fmin(fmax(precise_duration_ps(plan, window),
                             wanted_messages_a_sender * plan->message_gap_ps),
                        left_ps);
        /* Until the buffers have filled, the throughput is not yet that of saturation. */
        if (is_settled || (window->all.backlog_grows && !window->all.network_fills &&
                           window->all.backlog_bytes_per_ps > sustained_growth * earlier_growth))
            return fmin(simulation->is_probe ? 3.0 * (double)length_ps
                                             : precise_duration_ps(plan, window),
                        left_ps);
        if (left_ps < 5.0 * (double)length_ps)
            return left_ps;
        earlier_growth =
            window->all.backlog_grows ? window->all.backlog_bytes_per_ps : (double)INFINITY;
    }
}

WeftTime weft_warm_up(WeftSimulation *simulation)
{
    Plan plan = make_plan(simulation->testbed, simulation->load, simulation->is_probe);
    WeftTime length_ps = round_time(first_window_ps(&plan));
    if ((double)length_ps > most_budgets_a_window * fmax(plan.budget_ps, plan.usual_budget_ps)) {
        weft_refuse(&simulation->error,
                    "the delays or the messages are so long beside a packet that an automatic run "
                    "would be very slow; set run.warmup and run.duration, or raise run.budget");
        return 0;
    }
    /* The plan counts each packet once, but a storm of resends can cost a hundred times that. */
    double planned_traversals = fmax(plan.budget_ps, 4.0 * (double)length_ps) *
                                weft_testbed_traversals_per_ps(plan.testbed, simulation->load);
    simulation->most_traversals = planned_traversals;
    double duration_ps = watch_until_settled(simulation, &plan, length_ps);
    simulation->most_traversals = 0;
    double affordable_ps = planned_traversals / simulation->traversals_per_ps;
    return round_time(duration_ps > 0 ? fmin(duration_ps, 2 * affordable_ps)
                                      : fmin(affordable_ps, plan.budget_ps) / 2);
}
