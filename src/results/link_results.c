#include "results/link_results.h"

#include "fabric/metrics.h"
#include "fabric/names.h"
#include "results/drawing.h"
#include "results/queue_results.h"
#include "scenario/deadlock_risk.h"

#include <math.h>

enum {
    BOTTLENECK_COUNT = 5,
};

typedef struct {
    uint32_t port;
    bool is_alive;
    WeftLinkCounts counts;
    double length_ps, utilization, stalled;
} LinkResult;

/* In one seed's run; 0 if the link had failed before it. */
static double rate_of(WeftOutcome *const *outcomes, size_t seed, uint32_t port)
{
    if (outcomes[seed]->bits_per_s)
        return outcomes[seed]->bits_per_s[port];
    WeftRoutedGraph routed = weft_testbed_routed(outcomes[0]->testbed);
    return routed.fabric->ports[port].peer == WEFT_NONE ? 0 : routed.bits_per_s[port];
}

/* Over the seeds from `first` to before `end` in which it was alive. */
static LinkResult pool_link(WeftOutcome *const *outcomes, size_t first, size_t end, uint32_t port)
{
    LinkResult link = { .port = port };
    double length_ps = 0, busy_ps = 0;
    for (size_t seed = first; seed < end; seed++) {
        double bits_per_s = rate_of(outcomes, seed, port);
        if (bits_per_s == 0)
            continue;
        const WeftWindow *window = outcomes[seed]->window;
        link.is_alive = true;
        link.counts.bytes += window->links[port].bytes;
        link.counts.stall_ps += window->links[port].stall_ps;
        length_ps += (double)window->length_ps;
        /* A packet counts when it starts, so the last one may reach beyond the window. */
        busy_ps +=
            fmin(weft_link_busy_ps(window->links[port], bits_per_s), (double)window->length_ps);
    }
    if (length_ps > 0) {
        link.length_ps = length_ps;
        link.utilization = busy_ps / length_ps;
        link.stalled = (double)link.counts.stall_ps / length_ps;
    }
    return link;
}

static void rank_link(LinkResult busiest[BOTTLENECK_COUNT], LinkResult link)
{
    for (size_t i = 0; i < BOTTLENECK_COUNT; i++) {
        if (link.utilization > busiest[i].utilization) {
            memmove(&busiest[i + 1], &busiest[i], (BOTTLENECK_COUNT - 1 - i) * sizeof link);
            busiest[i] = link;
            return;
        }
    }
}

static json_t *bottleneck_to_json(const WeftFabric *fabric, LinkResult link)
{
    g_autofree char *from = weft_port_name(fabric, link.port);
    g_autofree char *to = weft_port_name(fabric, fabric->ports[link.port].peer);
    json_t *message = json_sprintf("%s -> %s is %.1f%% busy, and stalled %.1f%% of the time", from,
                                   to, 100 * link.utilization, 100 * link.stalled);
    return json_pack("{s:s, s:o, s:[s,s], s:f, s:f}", "code", "busy-link", "message", message,
                     "ports", from, to, "utilization", link.utilization, "stalled", link.stalled);
}

json_t *weft_link_ends_to_json(const WeftFabric *fabric, uint32_t port)
{
    uint32_t peer = fabric->ports[port].peer;
    g_autofree char *from = weft_device_name(fabric, fabric->ports[port].device);
    g_autofree char *to = weft_device_name(fabric, fabric->ports[peer].device);
    return json_pack("{s:s, s:i, s:s, s:i}", "from", from, "from_port",
                     (int)weft_port_number(fabric, port), "to", to, "to_port",
                     (int)weft_port_number(fabric, peer));
}

static json_t *link_to_json(const WeftFabric *fabric, LinkResult link)
{
    json_t *row = weft_link_ends_to_json(fabric, link.port);
    json_object_update_new(row, json_pack("{s:I, s:f, s:f}", "bytes", (json_int_t)link.counts.bytes,
                                          "utilization", link.utilization, "stall_ns",
                                          (double)link.counts.stall_ps / WEFT_PS_PER_NS));
    return row;
}

/* A host's link that is not what its load is a share of. */
static bool is_memory_bus(const WeftTestbed *testbed, uint32_t port)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const WeftFabric *fabric = routed.damage->whole;
    uint32_t last = MAX(port, fabric->ports[port].peer),
             first_host_port = weft_host_port(fabric, 0);
    return last >= first_host_port &&
           routed.bits_per_s[last] != routed.full_load_bits_per_s[last - first_host_port];
}

/* Of one seed. */
typedef struct {
    double mean;
    LinkResult busiest[BOTTLENECK_COUNT];
} LinkSummary;

static LinkSummary summarise_links(WeftOutcome *const *outcomes, size_t seed)
{
    const WeftTestbed *testbed = outcomes[0]->testbed;
    LinkSummary summary = { 0 };
    double link_count = 0;
    for (uint32_t port = 0; port < weft_testbed_routed(testbed).fabric->port_count; port++) {
        LinkResult link = pool_link(outcomes, seed, seed + 1, port);
        if (!link.is_alive)
            continue;
        rank_link(summary.busiest, link);
        if (!is_memory_bus(testbed, port)) {
            summary.mean += link.utilization;
            link_count++;
        }
    }
    summary.mean /= link_count;
    return summary;
}

static int by_busiest(const void *first, const void *second)
{
    const LinkResult *a = ((const LinkSummary *)first)->busiest;
    const LinkResult *b = ((const LinkSummary *)second)->busiest;
    return (a->utilization > b->utilization) - (a->utilization < b->utilization);
}

static json_t *list_links(WeftOutcome *const *outcomes, size_t count)
{
    const WeftFabric *fabric = weft_testbed_routed(outcomes[0]->testbed).damage->whole;
    json_t *links = json_array();
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        LinkResult link = pool_link(outcomes, 0, count, port);
        if (!link.is_alive)
            continue;
        json_t *row = link_to_json(fabric, link);
        if (outcomes[0]->window->queues)
            json_object_update_new(
                row, weft_queue_counts_to_json(weft_pool_queue(outcomes, count, port)));
        json_array_append_new(links, row);
    }
    return links;
}

/* Each seed has its own busiest links, which a mean for each link would hide. So those of the
 * median seed stand for all. */
void weft_add_link_results(json_t *document, WeftOutcome *const *outcomes, size_t count)
{
    g_autoptr(GArray) seeds = g_array_new(false, false, sizeof(LinkSummary));
    double mean = 0;
    for (size_t seed = 0; seed < count; seed++) {
        LinkSummary summary = summarise_links(outcomes, seed);
        mean += summary.mean / (double)count;
        g_array_append_val(seeds, summary);
    }
    g_array_sort(seeds, by_busiest);
    const LinkResult *busiest = g_array_index(seeds, LinkSummary, count / 2).busiest;
    json_object_set_new(document, "link_utilization",
                        json_pack("{s:f, s:f}", "mean", mean, "max", busiest[0].utilization));
    json_t *bottlenecks = json_array();
    for (size_t i = 0; i < BOTTLENECK_COUNT && busiest[i].utilization > 0; i++)
        json_array_append_new(
            bottlenecks, bottleneck_to_json(weft_testbed_routed(outcomes[0]->testbed).damage->whole,
                                            busiest[i]));
    json_object_set_new(document, "bottlenecks", bottlenecks);
    if (outcomes[0]->lists_links)
        json_object_set_new(document, "links", list_links(outcomes, count));
}

typedef struct {
    WeftOutcome *const *outcomes;
    size_t count;
} Seeds;

static void read_link(const void *context, uint32_t port, double *values)
{
    const Seeds *seeds = context;
    LinkResult link = pool_link(seeds->outcomes, 0, seeds->count, port);
    values[0] = 100 * link.utilization;
    values[1] = 100 * link.stalled;
    if (!seeds->outcomes[0]->window->queues || link.length_ps == 0)
        return;
    WeftQueueCounts queue = weft_pool_queue(seeds->outcomes, seeds->count, port);
    values[1] = 100 * (double)queue.paused_ps / link.length_ps;
    values[2] = (double)queue.pauses;
    values[3] = (double)queue.marks;
    values[4] = (double)queue.trims;
    values[5] = (double)queue.drops;
}

json_t *weft_draw_outcomes(WeftOutcome *const *outcomes, size_t count)
{
    const WeftOutcome *first = outcomes[0];
    const GArray *cycle = NULL;
    for (size_t i = 0; i < count && !cycle; i++)
        cycle = outcomes[i]->deadlock;
    Seeds seeds = { outcomes, count };
    WeftLinkMeasures measures = { { "busy_percent", "stalled_percent" }, read_link, &seeds };
    /* Without credit, a link stalls only while it is paused. */
    if (first->window->queues)
        measures = (WeftLinkMeasures){ { "busy_percent", "paused_percent", "pauses", "marks",
                                         "trims", "drops" },
                                       read_link,
                                       &seeds };
    return weft_drawing_to_json(weft_testbed_routed(first->testbed).damage,
                                first->window->start_ps + first->window->length_ps, &measures,
                                cycle);
}

json_t *weft_cycle_to_json(const WeftFabric *fabric, const GArray *cycle)
{
    json_t *channels = json_array();
    for (guint i = 0; i < cycle->len; i++) {
        WeftChannel channel = g_array_index(cycle, WeftChannel, i);
        g_autoptr(json_t) ends = weft_cable_ends(fabric, channel.port);
        json_array_append_new(channels,
                              json_pack("{s:O, s:O, s:i}", "from", json_array_get(ends, 0), "to",
                                        json_array_get(ends, 1), "lane", (int)channel.lane));
    }
    return channels;
}

json_t *weft_deadlock_to_json(const WeftFabric *fabric, const WeftOutcome *outcome)
{
    g_autofree char *cycle = weft_describe_cycle(fabric, outcome->deadlock);
    json_t *message =
        json_sprintf("%sdeadlock by %s: the buffers behind these %u links wait in a cycle: %s",
                     weft_testbed_machine(outcome->testbed).has_pfc ? "PFC " : "",
                     weft_show_time((double)outcome->end_ps).text, outcome->deadlock->len, cycle);
    return json_pack("{s:s, s:o, s:f, s:o}", "code", "deadlock", "message", message, "time_ns",
                     (double)outcome->end_ps / WEFT_PS_PER_NS, "cycle",
                     weft_cycle_to_json(fabric, outcome->deadlock));
}
