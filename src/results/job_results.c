#include "results/parts.h"

#include "base/findings.h"
#include "base/json_values.h"
#include "fabric/names.h"

/* Also puts them in words. */
static json_t *list_other_users(const WeftTestbed *testbed, const uint64_t *bytes, uint32_t job,
                                GString *words)
{
    double all_bytes = 0;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++)
        all_bytes += (double)bytes[i];
    json_t *others = json_array();
    for (uint32_t i = 0; i < mix.class_count; i++) {
        if (i == job || bytes[i] == 0)
            continue;
        const char *name = mix.classes[i].name;
        g_string_append_printf(words, "%s%s (%.0f%% of its bytes)",
                               words->len ? ", " : "shared with ", name,
                               100 * (double)bytes[i] / all_bytes);
        json_array_append_new(
            others, json_pack("{s:s, s:o}", "name", name, "bytes", weft_json_count(bytes[i])));
    }
    if (words->len == 0)
        g_string_append(words, "which carried only this job's traffic");
    return others;
}

static json_t *wait_to_json(const WeftTestbed *testbed, uint32_t job, WeftLinkWait wait,
                            double all_ps)
{
    const WeftFabric *fabric = weft_testbed_routed(testbed).fabric;
    g_autofree char *from = weft_port_name(fabric, wait.port);
    g_autofree char *to = weft_port_name(fabric, fabric->ports[wait.port].peer);
    g_autoptr(GString) words = g_string_new(NULL);
    json_t *others = list_other_users(testbed, wait.bytes, job, words);
    json_t *message = json_sprintf("%.1f%% of the job's waiting was for %s -> %s, %s",
                                   100 * wait.wait_ps / all_ps, from, to, words->str);
    return json_pack("{s:s, s:o, s:[s,s], s:f, s:f, s:o, s:o}", "code",
                     json_array_size(others) ? "shared-link" : "own-link", "message", message,
                     "ports", from, to, "wait_ns", wait.wait_ps / WEFT_PS_PER_NS, "wait_share",
                     wait.wait_ps / all_ps, "bytes", weft_json_count(wait.bytes[job]),
                     "shared_with", others);
}

static json_t *bottlenecks_to_json(const WeftTestbed *testbed, uint32_t job,
                                   const WeftJobWaits *waits)
{
    json_t *list = json_array();
    for (size_t i = 0; i < WEFT_LINKS_A_JOB && waits->longest[i].wait_ps > 0; i++)
        json_array_append_new(list, wait_to_json(testbed, job, waits->longest[i], waits->all_ps));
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

static json_t *describe_job(const WeftTestbed *testbed, uint32_t job, const WeftJobWaits *waits)
{
    const WeftFabric *fabric = weft_testbed_routed(testbed).fabric;
    const WeftTrafficClass *class = &weft_testbed_mix(testbed).classes[job];
    const WeftTraffic *traffic = &class->traffic;
    WeftPlacement ranks = traffic->placement;
    if (!ranks.hosts)
        ranks = (WeftPlacement){ traffic->demand.member_count, traffic->demand.member_count, 1,
                                 .hosts = traffic->demand.members };
    g_autofree bool *is_used = g_new0(bool, fabric->switch_count);
    uint32_t leaves = 0;
    for (uint32_t rank = 0; rank < ranks.rank_count; rank++) {
        uint32_t leaf = weft_host_switch(fabric, ranks.hosts[rank]);
        leaves += !is_used[leaf];
        is_used[leaf] = true;
    }
    return json_pack("{s:s?, s:o, s:o, s:o, s:o, s:f, s:n, s:n, s:n, s:o}", "name", class->name,
                     "ranks", weft_json_count(ranks.rank_count), "hosts",
                     weft_json_count(ranks.host_count), "leaves", weft_json_count(leaves),
                     "host_list", host_list_to_json(ranks.hosts, ranks.rank_count), "start_ns",
                     (double)traffic->start_ps / WEFT_PS_PER_NS, "time_ns", "alone_ns", "slowdown",
                     "bottlenecks", bottlenecks_to_json(testbed, job, waits));
}

json_t *weft_jobs_to_json(WeftOutcome *const *outcomes, size_t count)
{
    json_t *list = json_array();
    const WeftTestbed *testbed = outcomes[0]->testbed;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++) {
        if (!weft_class_is_job(&mix.classes[i]))
            continue;
        double time_ps = 0, alone_ps = 0, divisor = (double)count * WEFT_PS_PER_NS;
        for (size_t seed = 0; seed < count; seed++) {
            time_ps += outcomes[seed]->jobs[i].time_ps;
            alone_ps += outcomes[seed]->jobs[i].alone_ps;
        }
        json_t *job = describe_job(testbed, i, &outcomes[0]->jobs[i].waits);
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
