#include "results/queue_results.h"

#include "base/json_values.h"
#include "fabric/names.h"
#include "scenario/shared_buffers.h"

WeftQueueCounts weft_pool_queue(WeftOutcome *const *outcomes, size_t count, uint32_t port)
{
    WeftQueueCounts sum = { 0 };
    for (size_t seed = 0; seed < count; seed++)
        weft_queue_counts_add(&sum, &outcomes[seed]->window->queues[port], 1);
    return sum;
}

json_t *weft_queue_counts_to_json(WeftQueueCounts counts)
{
    return json_pack("{s:o, s:f, s:o, s:o, s:o}", "pauses", weft_json_count(counts.pauses),
                     "paused_ns", (double)counts.paused_ps / WEFT_PS_PER_NS, "marks",
                     weft_json_count(counts.marks), "trims", weft_json_count(counts.trims), "drops",
                     weft_json_count(counts.drops));
}

enum {
    KINDS_OF_COUNT = 4,
    PORTS_A_KIND = 3,
};

static uint64_t amount_of(WeftQueueCounts counts, size_t kind)
{
    return (uint64_t[KINDS_OF_COUNT]){ (uint64_t)counts.paused_ps, counts.marks, counts.trims,
                                       counts.drops }[kind];
}

/* Of those not yet listed; WEFT_NONE if none has any. */
static uint32_t worst_port(const WeftFabric *fabric, const WeftQueueCounts *ports, size_t kind)
{
    uint32_t worst = WEFT_NONE;
    uint64_t most = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        worst = amount_of(ports[port], kind) > most ? port : worst;
        most = MAX(most, amount_of(ports[port], kind));
    }
    return worst;
}

/* For each of the counts, the ports that have most. Their counts are taken out of `ports`. */
static json_t *take_worst_ports(const WeftFabric *fabric, WeftQueueCounts *ports)
{
    json_t *list = json_array();
    for (size_t i = 0; i < (size_t)KINDS_OF_COUNT * PORTS_A_KIND; i++) {
        uint32_t port = worst_port(fabric, ports, i / PORTS_A_KIND);
        if (port == WEFT_NONE)
            continue;
        g_autofree char *from = weft_port_name(fabric, port);
        g_autofree char *to = weft_port_name(fabric, fabric->ports[port].peer);
        json_t *entry = json_pack("{s[ss]}", "ports", from, to);
        json_object_update_new(entry, weft_queue_counts_to_json(ports[port]));
        json_array_append_new(list, entry);
        ports[port] = (WeftQueueCounts){ 0 };
    }
    return list;
}

/* With the `port_count` of those that have any. */
static json_t *sum_ports(const WeftFabric *fabric, const WeftQueueCounts *ports)
{
    WeftQueueCounts sum = { 0 };
    double paused_ps = 0; /* many ports' time may not fit a WeftTime */
    uint64_t count = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        WeftQueueCounts own = ports[port];
        count += own.pauses || own.paused_ps || own.marks || own.trims || own.drops;
        paused_ps += (double)own.paused_ps;
        own.paused_ps = 0;
        weft_queue_counts_add(&sum, &own, 1);
    }
    json_t *totals = weft_queue_counts_to_json(sum);
    json_object_set_new(totals, "paused_ns", json_real(paused_ps / WEFT_PS_PER_NS));
    json_object_set_new(totals, "port_count", weft_json_count(count));
    return totals;
}

void weft_add_queue_results(json_t *document, WeftOutcome *const *outcomes, size_t count)
{
    if (!outcomes[0]->window->queues)
        return;
    const WeftFabric *fabric = weft_testbed_routed(outcomes[0]->testbed).damage->whole;
    g_autofree WeftQueueCounts *ports = g_new(WeftQueueCounts, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        ports[port] = weft_pool_queue(outcomes, count, port);
    json_t *totals = sum_ports(fabric, ports);
    json_object_set_new(totals, "sizes", weft_shared_buffers_to_json(outcomes[0]->testbed));
    json_object_set_new(totals, "worst_ports", take_worst_ports(fabric, ports));
    json_object_set_new(totals, "other_ports", sum_ports(fabric, ports));
    json_object_set_new(document, "ethernet", totals);
}
