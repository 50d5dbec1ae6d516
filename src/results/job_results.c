#include "results/job_results.h"

#include "base/findings.h"
#include "base/json_values.h"
#include "fabric/names.h"

#include <math.h>

enum {
    LINKS_A_JOB = 5,
    PORTS_AT_ONCE = 1 << 12,
};

double weft_job_time_ps(const WeftSimulation *simulation, const WeftWindow *window, uint32_t job)
{
    const WeftTransportCounts *counts = &window->classes[job].transport;
    const WeftExecution *execution = simulation->executions[job];
    if (weft_simulation_has_stopped(simulation) ||
        (execution && !weft_execution_has_finished(execution)) ||
        counts->messages < counts->begun_messages)
        return NAN;
    WeftTime start_ps = simulation->testbed->classes[job].traffic.start_ps;
    return (double)MAX(weft_traffic_end_ps(counts) - start_ps, 0);
}

typedef struct {
    uint32_t port;
    double wait_ps;
} Wait;

static void rank_wait(Wait longest[LINKS_A_JOB], Wait wait)
{
    for (size_t i = 0; i < LINKS_A_JOB; i++) {
        if (wait.wait_ps > longest[i].wait_ps) {
            memmove(&longest[i + 1], &longest[i], (LINKS_A_JOB - 1 - i) * sizeof wait);
            longest[i] = wait;
            return;
        }
    }
}

/* Also puts them in words. */
static json_t *list_other_users(const WeftTestbed *testbed, const WeftLinkUse *uses, uint32_t job,
                                GString *words)
{
    double all_bytes = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++)
        all_bytes += (double)uses[i].bytes;
    json_t *others = json_array();
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        if (i == job || uses[i].bytes == 0)
            continue;
        const char *name = testbed->classes[i].name;
        g_string_append_printf(words, "%s%s (%.0f%% of its bytes)",
                               words->len ? ", " : "shared with ", name,
                               100 * (double)uses[i].bytes / all_bytes);
        json_array_append_new(
            others, json_pack("{s:s, s:o}", "name", name, "bytes", weft_json_count(uses[i].bytes)));
    }
    if (words->len == 0)
        g_string_append(words, "which carried nothing else");
    return others;
}

static json_t *wait_to_json(const WeftSimulation *simulation, uint32_t job, Wait wait,
                            double all_ps)
{
    const WeftFabric *fabric = simulation->testbed->fabric;
    size_t bytes = simulation->testbed->class_count * sizeof(WeftLinkUse);
    g_autofree WeftLinkUse *uses =
        g_memdup2(weft_network_link_uses(simulation->network, wait.port), bytes);
    weft_world_sum(simulation->world, uses, bytes);
    g_autofree char *from = weft_port_name(fabric, wait.port);
    g_autofree char *to = weft_port_name(fabric, fabric->ports[wait.port].peer);
    g_autoptr(GString) words = g_string_new(NULL);
    json_t *others = list_other_users(simulation->testbed, uses, job, words);
    json_t *message = json_sprintf("%.1f%% of the job's waiting was for %s -> %s, %s",
                                   100 * wait.wait_ps / all_ps, from, to, words->str);
    return json_pack("{s:s, s:o, s:[s,s], s:f, s:f, s:o, s:o}", "code",
                     json_array_size(others) ? "shared-link" : "own-link", "message", message,
                     "ports", from, to, "wait_ns", wait.wait_ps / WEFT_PS_PER_NS, "wait_share",
                     wait.wait_ps / all_ps, "bytes", weft_json_count(uses[job].bytes),
                     "shared_with", others);
}

/* Returns their sum. It is taken in the ports' order, so that its rounding does not depend on the
 * ranks, and a few at a time, so that no rank holds them all. */
static double rank_waits(const WeftSimulation *simulation, uint32_t job, Wait longest[LINKS_A_JOB])
{
    uint32_t port_count = weft_host_port(simulation->testbed->fabric, 0);
    double all_ps = 0, waits_ps[PORTS_AT_ONCE];
    for (uint32_t first = 0; first < port_count; first += PORTS_AT_ONCE) {
        uint32_t count = MIN(port_count - first, PORTS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++)
            waits_ps[i] = weft_network_link_uses(simulation->network, first + i)[job].wait_ps;
        weft_world_sum(simulation->world, waits_ps, count * sizeof *waits_ps);
        for (uint32_t i = 0; i < count; i++) {
            all_ps += waits_ps[i];
            rank_wait(longest, (Wait){ first + i, waits_ps[i] });
        }
    }
    return all_ps;
}

static json_t *bottlenecks_to_json(const WeftSimulation *simulation, uint32_t job)
{
    Wait longest[LINKS_A_JOB] = { { 0 } };
    double all_ps = rank_waits(simulation, job, longest);
    json_t *list = json_array();
    for (size_t i = 0; i < LINKS_A_JOB && longest[i].wait_ps > 0; i++)
        json_array_append_new(list, wait_to_json(simulation, job, longest[i], all_ps));
    return list;
}

/* As traffic.hosts takes them: 4-7,0,2. */
static json_t *host_list_to_json(const uint32_t *hosts, uint32_t rank_count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t first = 0, last = 0; first < rank_count; first = ++last) {
        while (last + 1 < rank_count && hosts[last + 1] - hosts[last] <= 1)
            last++;
        g_string_append_printf(text, "%s%u", first ? "," : "", hosts[first]);
        if (hosts[last] != hosts[first])
            g_string_append_printf(text, "-%u", hosts[last]);
    }
    return json_string(text->str);
}

static json_t *describe_job(const WeftSimulation *simulation, uint32_t job)
{
    const WeftFabric *fabric = simulation->testbed->fabric;
    const WeftTrafficClass *class = &simulation->testbed->classes[job];
    const WeftTraffic *traffic = &class->traffic;
    WeftPlacement ranks = traffic->placement;
    if (!ranks.hosts)
        ranks = (WeftPlacement){ traffic->demand.member_count, 1, 1, traffic->demand.members };
    g_autofree bool *is_used = g_new0(bool, fabric->switch_count);
    uint32_t leaves = 0;
    for (uint32_t rank = 0; rank < ranks.rank_count; rank++) {
        uint32_t leaf = weft_host_switch(fabric, ranks.hosts[rank]);
        leaves += !is_used[leaf];
        is_used[leaf] = true;
    }
    return json_pack("{s:s?, s:o, s:o, s:o, s:o, s:f, s:n, s:n, s:n, s:o}", "name", class->name,
                     "ranks", weft_json_count(ranks.rank_count), "hosts",
                     weft_json_count(weft_placement_host_count(&ranks)), "leaves",
                     weft_json_count(leaves), "host_list",
                     host_list_to_json(ranks.hosts, ranks.rank_count), "start_ns",
                     (double)traffic->start_ps / WEFT_PS_PER_NS, "time_ns", "alone_ns", "slowdown",
                     "bottlenecks", bottlenecks_to_json(simulation, job));
}

void weft_note_jobs(WeftOutcome *outcome, const WeftSimulation *simulation)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (weft_class_is_job(&simulation->testbed->classes[i]))
            outcome->jobs[i] = (WeftJobOutcome){ weft_job_time_ps(simulation, outcome->window, i),
                                                 NAN, describe_job(simulation, i) };
}

json_t *weft_jobs_to_json(WeftOutcome *const *outcomes, size_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++) {
        if (!outcomes[0]->jobs[i].description)
            continue;
        double time_ps = 0, alone_ps = 0, divisor = (double)count * WEFT_PS_PER_NS;
        for (size_t seed = 0; seed < count; seed++) {
            time_ps += outcomes[seed]->jobs[i].time_ps;
            alone_ps += outcomes[seed]->jobs[i].alone_ps;
        }
        json_t *job = json_copy(outcomes[0]->jobs[i].description);
        json_object_set_new(job, "time_ns", weft_json_measure(time_ps / divisor));
        json_object_set_new(job, "alone_ns", weft_json_measure(alone_ps / divisor));
        json_object_set_new(job, "slowdown", weft_json_measure(time_ps / alone_ps));
        json_array_append_new(list, job);
    }
    return list;
}

void weft_warn_of_stopped_background(WeftOutcome *const *outcomes, size_t count, json_t *warnings)
{
    for (size_t seed = 0; seed < count; seed++) {
        WeftTime stopped_ps = outcomes[seed]->window->background_stopped_ps;
        if (stopped_ps == 0)
            continue;
        weft_add_finding(warnings, "background-stopped",
                         "no job had made progress for job.patience, so the background traffic was "
                         "stopped at %s; a job that finished later had the network to itself",
                         weft_show_time((double)stopped_ps).text);
        return;
    }
}
