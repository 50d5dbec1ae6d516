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

/* For each of the counts, the port that has most. */
static json_t *list_worst_ports(const WeftFabric *fabric, WeftOutcome *const *outcomes,
                                size_t count)
{
    struct {
        uint64_t amount;
        uint32_t port;
    } worst[4] = { 0 };
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        WeftQueueCounts own = weft_pool_queue(outcomes, count, port);
        uint64_t amounts[] = { (uint64_t)own.paused_ps, own.marks, own.trims, own.drops };
        for (size_t i = 0; i < G_N_ELEMENTS(worst); i++) {
            worst[i].port = amounts[i] > worst[i].amount ? port : worst[i].port;
            worst[i].amount = MAX(amounts[i], worst[i].amount);
        }
    }
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(worst); i++) {
        uint32_t port = worst[i].port;
        bool is_new = worst[i].amount > 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_new &= worst[earlier].amount == 0 || worst[earlier].port != port;
        if (!is_new)
            continue;
        g_autofree char *from = weft_port_name(fabric, port);
        g_autofree char *to = weft_port_name(fabric, fabric->ports[port].peer);
        json_t *entry = json_pack("{s[ss]}", "ports", from, to);
        json_object_update_new(entry,
                               weft_queue_counts_to_json(weft_pool_queue(outcomes, count, port)));
        json_array_append_new(list, entry);
    }
    return list;
}

void weft_add_queue_results(json_t *document, WeftOutcome *const *outcomes, size_t count)
{
    if (!outcomes[0]->window->queues)
        return;
    const WeftFabric *fabric = weft_testbed_routed(outcomes[0]->testbed).damage->whole;
    WeftQueueCounts sum = { 0 };
    double paused_ps = 0; /* many ports' time may not fit a WeftTime */
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        WeftQueueCounts counts = weft_pool_queue(outcomes, count, port);
        paused_ps += (double)counts.paused_ps;
        counts.paused_ps = 0;
        weft_queue_counts_add(&sum, &counts, 1);
    }
    json_t *totals = weft_queue_counts_to_json(sum);
    json_object_set_new(totals, "paused_ns", json_real(paused_ps / WEFT_PS_PER_NS));
    json_object_set_new(totals, "sizes", weft_shared_buffers_to_json(outcomes[0]->testbed));
    json_object_set_new(totals, "worst_ports", list_worst_ports(fabric, outcomes, count));
    json_object_set_new(document, "ethernet", totals);
}
