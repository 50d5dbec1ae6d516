#include "experiment/link_results.h"

#include "experiment/drawing.h"
#include "fabric/names.h"

#include <math.h>

enum {
    BOTTLENECK_COUNT = 5,
    CHANNELS_IN_A_MESSAGE = 64,
};

typedef struct {
    uint32_t port;
    WeftLinkCounts counts;
    double utilization, stalled;
} LinkResult;

static json_t *take_string(char *text)
{
    json_t *string = json_string(text);
    g_free(text);
    return string;
}

static LinkResult pool_link(WeftOutcome *const *outcomes, size_t count, uint32_t port)
{
    LinkResult link = { .port = port };
    double length_ps = 0, bits_per_s = outcomes[0]->testbed->network.bits_per_s[port];
    double other_rates_ps = 0; /* what seeds took beyond their time at the first one's rate */
    for (size_t i = 0; i < count; i++) {
        WeftLinkCounts own = outcomes[i]->window->links[port];
        link.counts.bytes += own.bytes;
        link.counts.stall_ps += own.stall_ps;
        link.counts.slowed_ps += own.slowed_ps;
        length_ps += (double)outcomes[i]->window->length_ps;
        if (outcomes[i]->bits_per_s)
            other_rates_ps += weft_link_busy_ps(own, outcomes[i]->bits_per_s[port]) -
                              weft_link_busy_ps(own, bits_per_s);
    }
    if (length_ps > 0) {
        double busy_ps = weft_link_busy_ps(link.counts, bits_per_s) + other_rates_ps;
        /* A packet counts when it starts, so the last one may reach beyond the window. */
        link.utilization = fmin(busy_ps / length_ps, 1);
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
    return json_pack("{s:o, s:i, s:o, s:i}", "from",
                     take_string(weft_device_name(fabric, fabric->ports[port].device)), "from_port",
                     (int)weft_port_number(fabric, port), "to",
                     take_string(weft_device_name(fabric, fabric->ports[peer].device)), "to_port",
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
static bool is_memory_bus(const WeftNetworkParameters *network, uint32_t port)
{
    const WeftFabric *fabric = network->routing->fabric;
    uint32_t last = MAX(port, fabric->ports[port].peer),
             first_host_port = weft_host_port(fabric, 0);
    return last >= first_host_port &&
           network->bits_per_s[last] != network->full_load_bits_per_s[last - first_host_port];
}

void weft_add_link_results(json_t *document, WeftOutcome *const *outcomes, size_t count)
{
    const WeftFabric *fabric = outcomes[0]->testbed->fabric;
    LinkResult busiest[BOTTLENECK_COUNT] = { { 0 } };
    json_t *links = outcomes[0]->lists_links ? json_array() : NULL;
    double sum = 0, link_count = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (fabric->ports[port].peer == WEFT_NONE)
            continue;
        LinkResult link = pool_link(outcomes, count, port);
        rank_link(busiest, link);
        if (!is_memory_bus(&outcomes[0]->testbed->network, port)) {
            sum += link.utilization;
            link_count++;
        }
        if (links)
            json_array_append_new(links, link_to_json(fabric, link));
    }
    json_object_set_new(
        document, "link_utilization",
        json_pack("{s:f, s:f}", "mean", sum / link_count, "max", busiest[0].utilization));
    json_t *bottlenecks = json_array();
    for (size_t i = 0; i < BOTTLENECK_COUNT && busiest[i].utilization > 0; i++)
        json_array_append_new(bottlenecks, bottleneck_to_json(fabric, busiest[i]));
    json_object_set_new(document, "bottlenecks", bottlenecks);
    if (links)
        json_object_set_new(document, "links", links);
}

typedef struct {
    WeftOutcome *const *outcomes;
    size_t count;
} Seeds;

static void read_link(const void *context, uint32_t port, double *values)
{
    const Seeds *seeds = context;
    LinkResult link = pool_link(seeds->outcomes, seeds->count, port);
    values[0] = 100 * link.utilization;
    values[1] = 100 * link.stalled;
}

json_t *weft_draw_outcomes(WeftOutcome *const *outcomes, size_t count)
{
    const WeftOutcome *first = outcomes[0];
    const GArray *cycle = NULL;
    for (size_t i = 0; i < count && !cycle; i++)
        cycle = outcomes[i]->deadlock;
    Seeds seeds = { outcomes, count };
    WeftLinkMeasures measures = { { "busy_percent", "stalled_percent" }, read_link, &seeds };
    return weft_drawing_to_json(first->testbed->damage,
                                first->window->start_ps + first->window->length_ps, &measures,
                                cycle);
}

json_t *weft_cycle_to_json(const WeftFabric *fabric, const GArray *cycle)
{
    json_t *channels = json_array();
    for (guint i = 0; i < cycle->len; i++) {
        WeftChannel channel = g_array_index(cycle, WeftChannel, i);
        json_array_append_new(
            channels,
            json_pack("{s:o, s:o, s:i}", "from", take_string(weft_port_name(fabric, channel.port)),
                      "to", take_string(weft_port_name(fabric, fabric->ports[channel.port].peer)),
                      "lane", (int)channel.lane));
    }
    return channels;
}

char *weft_describe_cycle(const WeftFabric *fabric, const GArray *cycle)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(cycle->len, CHANNELS_IN_A_MESSAGE); i++) {
        WeftChannel channel = g_array_index(cycle, WeftChannel, i);
        g_autofree char *from = weft_port_name(fabric, channel.port);
        g_string_append_printf(text, "%s%s lane %u", i ? " -> " : "", from, channel.lane);
    }
    if (cycle->len > CHANNELS_IN_A_MESSAGE)
        g_string_append(text, " -> ...");
    return g_string_free(text, false);
}

json_t *weft_deadlock_to_json(const WeftFabric *fabric, const WeftOutcome *outcome)
{
    g_autofree char *cycle = weft_describe_cycle(fabric, outcome->deadlock);
    json_t *message =
        json_sprintf("deadlock by %s: the buffers behind these %u links wait in a cycle: %s",
                     weft_show_time((double)outcome->end_ps).text, outcome->deadlock->len, cycle);
    return json_pack("{s:s, s:o, s:f, s:o}", "code", "deadlock", "message", message, "time_ns",
                     (double)outcome->end_ps / WEFT_PS_PER_NS, "cycle",
                     weft_cycle_to_json(fabric, outcome->deadlock));
}
