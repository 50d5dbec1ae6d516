#include "scenario/budget.h"

#include "config/declaring.h"
#include "scenario/estimates.h"
#include "scenario/private.h"

#include <math.h>

static WEFT_CHOICES(fidelity_at, "packet", "flow");

const WeftSetting weft_run_settings[] = {
    { "run.fidelity", WEFT_SETTING_CHOICE, "packet", .choices = fidelity_at,
      .help = "follow every packet, or share links among flows: far faster for long messages" },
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
    { "run.slowdown", WEFT_SETTING_FLAG, "auto",
      .help = "whether to compare each message's time with its time alone; auto: where a "
              "pattern's or a matrix's sizes vary" },
    { "run.queues", WEFT_SETTING_TEXT, "auto",
      .help = "ports whose queues are sampled over time: a count of the deepest, or names, as in "
              "leaf0[3],host7; auto: 3, or 0 past 2,048 ports" },
    { 0 },
};

static const double usual_budget_traversals = 12e6;
static const double budget_packets_a_sender = 300;
/* In a small fabric the usual budget buys far more than the verdict on saturation needs. */
static const double probe_packet_times = 40e3;
/* What long messages and long links need, in times to send a message and to cross the fabric. The
 * automatic budget grows for them, unless even so many usual ones would buy too small a part. */
static const double wanted_sending_times = 200, wanted_crossings = 3;
static const double wanted_weighty_messages = 3000;
static const double most_usual_budgets = 10, least_useful_share = 0.6;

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

static double automatic_budget_ps(const WeftBudget *plan, double load, bool is_probe)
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

WeftBudget weft_budget(const WeftTestbed *testbed, double load, bool is_probe)
{
    WeftBudget plan = { .testbed = testbed,
                        .message_gap_ps = weft_testbed_message_gap_ps(testbed, load),
                        .traversals_per_ps = weft_testbed_carried_traversals_per_ps(testbed, load),
                        .is_budget_set = !weft_settings_is_auto(testbed->settings, "run.budget") };
    plan.budget_ps =
        plan.is_budget_set
            ? (double)weft_settings_count(testbed->settings, "run.budget") / plan.traversals_per_ps
            : automatic_budget_ps(&plan, load, is_probe);
    return plan;
}

double weft_budget_end_ps(const WeftBudget *plan)
{
    return plan->origin_ps + plan->budget_ps;
}

double weft_fault_horizon_ps(const WeftBudget *plan, WeftTime start_ps, double steady_ps)
{
    WeftTime last_ps = weft_fault_span(plan->testbed, start_ps).last_ps;
    if (last_ps == WEFT_NEVER)
        return 0;
    double end_ps = (double)last_ps + fmax(steady_ps, (double)(last_ps - start_ps) / 2);
    return plan->is_budget_set ? fmin(end_ps, weft_budget_end_ps(plan)) : end_ps;
}

double weft_planned_run_ps(const WeftTestbed *testbed, double load)
{
    static const char *const keys[] = { "run.warmup", "run.duration" };
    WeftBudget plan = weft_budget(testbed, load, false);
    double given_ps = 0, automatic_ps = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (weft_settings_is_auto(testbed->settings, keys[i]))
            automatic_ps = fmax(plan.budget_ps, weft_fault_horizon_ps(&plan, 0, 0));
        else
            given_ps += (double)weft_settings_time_ps(testbed->settings, keys[i]);
    }
    return given_ps + automatic_ps;
}
