#include "report/handicaps.h"

/* Under these, a cause is too slight to name. */
static const double least_imbalance = 1.1, least_utilization = 0.5;
static const double least_paused_share = 0.05, least_trimmed_share = 0.01;

static json_t *seed_of(const WeftContender *one, size_t seed)
{
    return json_array_get(one->runs, one->first_run + seed);
}

static double mean_over_seeds(const WeftContender *one, const char *path)
{
    double sum = 0;
    for (size_t seed = 0; seed < one->run_count; seed++)
        sum += weft_number_at(seed_of(one, seed), path);
    return sum / (double)one->run_count;
}

bool weft_is_hashed(json_t *run)
{
    return g_str_equal(weft_text_at(run, "routing.algorithm"), "ecmp") &&
           weft_number_at(run, "hops_mean") > 0;
}

static void add_timeouts(GPtrArray *causes, const WeftContender *loser)
{
    WeftLabel path = weft_label("%s.transport.timeouts", weft_text_at(loser->row, "model"));
    double count = mean_over_seeds(loser, path.text);
    if (count > 0)
        g_ptr_array_add(causes, g_strdup_printf(count < 100 ? "it waited for %.3g ACK timeout%s%s"
                                                            : "it waited for %.0f ACK timeout%s%s",
                                                count, count == 1 ? "" : "s",
                                                loser->run_count > 1 ? " a run" : ""));
}

/* Headers, the load and the length of the run all cancel out of this. */
static double imbalance_of(const WeftContender *one)
{
    return weft_number_at(one->row, "link_utilization_max") /
           weft_number_at(one->row, "link_utilization_mean");
}

/* Only the same messages on paths that are not hashed show what the hash costs. */
static void add_collisions(GPtrArray *causes, const WeftContender *loser,
                           const WeftContender *winner, bool at_saturation)
{
    json_t *run = seed_of(loser, 0);
    double excess = imbalance_of(loser) / imbalance_of(winner);
    if (!weft_is_hashed(run) || weft_is_hashed(seed_of(winner, 0)) ||
        !(excess >= least_imbalance) ||
        !json_equal(weft_json_at(loser->row, "collective_algorithm"),
                    weft_json_at(winner->row, "collective_algorithm")) ||
        (!at_saturation && weft_number_at(loser->row, "link_utilization_max") < least_utilization))
        return;
    g_autofree char *link =
        loser->run_count > 1
            ? g_strdup("")
            : g_strdup_printf(", %s -> %s,", weft_text_at(run, "bottlenecks.0.ports.0"),
                              weft_text_at(run, "bottlenecks.0.ports.1"));
    g_ptr_array_add(
        causes,
        g_strdup_printf(
            "hash collisions give its busiest link%s %.1f times the share of traffic that %s's has",
            link, excess, weft_text_at(winner->row, "model")));
}

static void add_pauses(GPtrArray *causes, const WeftContender *loser)
{
    double share = mean_over_seeds(loser, "ethernet.worst_ports.0.paused_ns") /
                   mean_over_seeds(loser, "duration_ns");
    if (share >= least_paused_share)
        g_ptr_array_add(causes, g_strdup_printf("PFC paused a link for %.0f%% of the time",
                                                100 * MIN(share, 1)));
}

static void add_trims(GPtrArray *causes, const WeftContender *loser)
{
    double trims = mean_over_seeds(loser, "ethernet.trims");
    if (trims > 0 && trims >= least_trimmed_share * mean_over_seeds(loser, "packets.created"))
        g_ptr_array_add(causes, g_strdup_printf("full queues trimmed %.0f packets%s", trims,
                                                loser->run_count > 1 ? " a run" : ""));
}

void weft_write_handicaps(GString *out, const WeftContender *loser, const WeftContender *winner,
                          bool at_saturation)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    add_collisions(causes, loser, winner, at_saturation);
    /* The runs that found the saturation are not kept. */
    if (!at_saturation) {
        add_timeouts(causes, loser);
        add_pauses(causes, loser);
        add_trims(causes, loser);
    }
    if (causes->len == 0)
        return;
    g_ptr_array_add(causes, NULL);
    g_autofree char *joined = g_strjoinv("; ", (char **)causes->pdata);
    weft_write_line(out, "  Why %s loses: %s.", weft_text_at(loser->row, "model"), joined);
}
