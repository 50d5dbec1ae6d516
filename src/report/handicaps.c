#include "report/handicaps.h"

/* Under these, a cause is too slight to name. */
static const double least_ratio = 1.1, least_utilization = 0.5, least_share_of_gap = 0.2;
static const double least_paused_share = 0.05, least_trimmed_share = 0.01;

typedef struct {
    double loser, winner;
} Figures;

static Figures figures_at(const WeftDefeat *defeat, const char *path)
{
    return (Figures){ weft_mean_over_seeds(defeat->loser, path),
                      weft_mean_over_seeds(defeat->winner, path) };
}

static bool is_higher(Figures figures)
{
    return figures.loser > least_ratio * figures.winner;
}

static const char *text_of(const WeftContender *one, const char *path)
{
    return weft_text_at(weft_contender_run(one, 0), path);
}

static bool differ_in(const WeftDefeat *defeat, const char *path)
{
    return !g_str_equal(text_of(defeat->loser, path), text_of(defeat->winner, path));
}

G_GNUC_PRINTF(2, 3) static void add_cause(GString *causes, const char *format, ...)
{
    g_string_append(causes, causes->len ? "; " : "");
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(causes, format, values);
    va_end(values);
}

static void add_times(GString *causes, const char *words, Figures times_ns)
{
    add_cause(causes, "%s %s, against %s", words,
              weft_show_time(times_ns.loser * WEFT_PS_PER_NS).text,
              weft_show_time(times_ns.winner * WEFT_PS_PER_NS).text);
}

/* Each seed may have another, and then none is named. The caller frees it. */
static char *name_busiest_link(const WeftContender *one)
{
    if (weft_number_at(one->row, "seeds") > 1)
        return g_strdup("its busiest link");
    return g_strdup_printf("its busiest link, %s -> %s,", text_of(one, "bottlenecks.0.ports.0"),
                           text_of(one, "bottlenecks.0.ports.1"));
}

bool weft_is_hashed(json_t *run)
{
    return g_str_equal(weft_text_at(run, "routing.algorithm"), "ecmp") &&
           weft_number_at(run, "hops_mean") > 0;
}

static void add_timeouts(GString *causes, const WeftContender *loser)
{
    WeftLabel path = weft_label("%s.transport.timeouts", text_of(loser, "scenario.model"));
    double count = weft_mean_over_seeds(loser, path.text);
    if (count > 0)
        add_cause(causes,
                  count < 100 ? "it waited for %.3g ACK timeout%s%s"
                              : "it waited for %.0f ACK timeout%s%s",
                  count, count == 1 ? "" : "s", loser->run_count > 1 ? " a run" : "");
}

/* Headers, the load and the length of the run all cancel out of this. */
static double imbalance_of(const WeftContender *one)
{
    return weft_number_at(one->row, "link_utilization_max") /
           weft_number_at(one->row, "link_utilization_mean");
}

/* Only the same messages in the same fabric, on paths not hashed, show what the hash costs. */
static void add_collisions(GString *causes, const WeftDefeat *defeat)
{
    const WeftContender *loser = defeat->loser, *winner = defeat->winner;
    double excess = imbalance_of(loser) / imbalance_of(winner);
    if (!weft_is_hashed(weft_contender_run(loser, 0)) ||
        weft_is_hashed(weft_contender_run(winner, 0)) || !(excess >= least_ratio) ||
        differ_in(defeat, "scenario.fabric") || differ_in(defeat, "collective.algorithm") ||
        (!defeat->at_saturation &&
         weft_number_at(loser->row, "link_utilization_max") < least_utilization))
        return;
    g_autofree char *link = name_busiest_link(loser);
    add_cause(causes, "hash collisions give %s %.1f times the share of traffic that %s's has", link,
              excess, weft_text_at(winner->row, defeat->key));
}

static void add_pauses(GString *causes, const WeftContender *loser)
{
    double share = weft_mean_over_seeds(loser, "ethernet.worst_ports.0.paused_ns") /
                   weft_mean_over_seeds(loser, "duration_ns");
    if (share >= least_paused_share)
        add_cause(causes, "PFC paused a link for %.0f%% of the time", 100 * MIN(share, 1));
}

static void add_trims(GString *causes, const WeftContender *loser)
{
    double trims = weft_mean_over_seeds(loser, "ethernet.trims");
    if (trims > 0 && trims >= least_trimmed_share * weft_mean_over_seeds(loser, "packets.created"))
        add_cause(causes, "full queues trimmed %.0f packets%s", trims,
                  loser->run_count > 1 ? " a run" : "");
}

/* The saturation load is the bound, times the share of it that is reached. */
static void add_bounds(GString *causes, const WeftDefeat *defeat)
{
    Figures bound = figures_at(defeat, "bound.load");
    if (bound.loser <= 0 || bound.winner <= 0)
        return;
    Figures load = { weft_number_at(defeat->loser->row, "saturation_load"),
                     weft_number_at(defeat->winner->row, "saturation_load") };
    double least_factor = 1 + least_share_of_gap * (load.winner / load.loser - 1);
    if (bound.winner > least_factor * bound.loser)
        add_cause(causes, "its routes fill their busiest link at a load of %.3g, against %.3g",
                  bound.loser, bound.winner);
    Figures reached = { load.loser / bound.loser, load.winner / bound.winner };
    if (reached.winner > least_factor * reached.loser)
        add_cause(causes, "it reaches only %.0f%% of its routes' bound, against %.0f%%",
                  100 * reached.loser, 100 * reached.winner);
}

static void add_hops(GString *causes, const WeftDefeat *defeat)
{
    Figures hops = figures_at(defeat, "hops_mean");
    if (is_higher(hops))
        add_cause(causes, "hops between switches average %.3g, against %.3g", hops.loser,
                  hops.winner);
}

/* Waits count if they make up a fair part of what a packet or a message is slower by. */
static void add_waits(GString *causes, const WeftDefeat *defeat)
{
    Figures wait = figures_at(defeat, "queue_delay_ns");
    Figures latency = figures_at(defeat, "latency_ns.mean");
    if (is_higher(wait) &&
        wait.loser - wait.winner > least_share_of_gap * ABS(latency.loser - latency.winner))
        add_times(causes, "a packet waits in queues for", wait);
}

static void add_steady_causes(GString *causes, const WeftDefeat *defeat)
{
    add_hops(causes, defeat);
    add_waits(causes, defeat);
    Figures busy = figures_at(defeat, "link_utilization.max");
    g_autofree char *link = name_busiest_link(defeat->loser);
    if (is_higher(busy) && busy.loser >= least_utilization)
        add_cause(causes, "%s is %.0f%% busy, against %.0f%%", link, 100 * busy.loser,
                  100 * busy.winner);
}

/* No job ends before its busiest link has sent all. False if that link is not what held it up. */
static bool add_sending_time(GString *causes, const WeftDefeat *defeat)
{
    Figures busy = figures_at(defeat, "link_utilization.max");
    Figures time = figures_at(defeat, "duration_ns");
    Figures sending = { busy.loser * time.loser, busy.winner * time.winner };
    if (sending.loser - sending.winner <= least_share_of_gap * ABS(time.loser - time.winner))
        return false;
    g_autofree char *link = name_busiest_link(defeat->loser);
    g_autofree char *words = g_strconcat(link, " has to send for", NULL);
    add_times(causes, words, sending);
    return busy.loser >= least_utilization;
}

static void add_job_causes(GString *causes, const WeftDefeat *defeat)
{
    Figures ranks = figures_at(defeat, "jobs.0.ranks");
    if (ranks.loser > ranks.winner)
        add_cause(causes, "its job has %.0f ranks, against %.0f", ranks.loser, ranks.winner);
    if (differ_in(defeat, "collective.algorithm") &&
        !g_str_equal(defeat->key, "collective.algorithm"))
        add_cause(causes, "its algorithm is %s, against %s",
                  text_of(defeat->loser, "collective.algorithm"),
                  text_of(defeat->winner, "collective.algorithm"));
    Figures exposed = figures_at(defeat, "training.exposed_ns.total");
    if (is_higher(exposed))
        add_times(causes, "exposed communication takes", exposed);
    if (add_sending_time(causes, defeat))
        return;
    Figures messages = figures_at(defeat, "messages.sent");
    if (is_higher(messages) && ranks.loser == ranks.winner)
        add_cause(causes, "it sends %.0f messages, against %.0f", messages.loser, messages.winner);
    add_hops(causes, defeat);
    add_waits(causes, defeat);
}

/* Those of the fabric, its routes and its collectives. */
static void add_network_causes(GString *causes, const WeftDefeat *defeat)
{
    if (defeat->at_saturation)
        add_bounds(causes, defeat);
    else if (weft_number_at(defeat->loser->row, "completion_ns") > 0)
        add_job_causes(causes, defeat);
    else
        add_steady_causes(causes, defeat);
    if (differ_in(defeat, "scenario.model"))
        add_cause(causes, "it runs with model=%s, against %s",
                  text_of(defeat->loser, "scenario.model"),
                  text_of(defeat->winner, "scenario.model"));
}

void weft_write_handicaps(GString *out, const WeftDefeat *defeat)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    add_collisions(causes, defeat);
    if (!g_str_equal(defeat->key, "model"))
        add_network_causes(causes, defeat);
    /* The runs that found the saturation are not kept. */
    if (!defeat->at_saturation) {
        add_timeouts(causes, defeat->loser);
        add_pauses(causes, defeat->loser);
        add_trims(causes, defeat->loser);
    }
    if (causes->len > 0)
        weft_write_line(out, "  Why %s loses: %s.", weft_text_at(defeat->loser->row, defeat->key),
                        causes->str);
}
