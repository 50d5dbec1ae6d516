#include "network/dispatch.h"

#include "network/deposit.h"
#include "network/host_port.h"
#include "network/input_queue.h"
#include "network/link_down.h"
#include "network/node_link.h"
#include "network/selection.h"
#include "network/switch.h"
#include "network/warming.h"

/* In events. */
enum {
    PREFETCH_DISTANCE = 16,
    PREPARE_DISTANCE = 8,
};

/* What is done for an arrival before its turn comes. */
typedef enum {
    SEES_NOTHING,
    SEES_OUTPUTS,
    SEES_ROUTE,
} Foresight;

static inline void receive_credit(WeftShard *shard, uint32_t port, uint32_t data)
{
    WeftOutput *output = weft_output(shard, port);
    uint32_t lane = data & ((1u << WEFT_LANE_BITS) - 1);
    output->lanes[lane].credit_bytes += data >> WEFT_LANE_BITS;
    if (G_LIKELY(!(output->flags & WEFT_PORT_STALLED) && !output->awaited_lanes))
        return;
    if (weft_is_switch(shard->fabric, shard->device))
        weft_switch_credit(shard, port, lane);
    else
        weft_host_send(shard, port);
}

static inline G_ALWAYS_INLINE void handle(WeftShard *shard, WeftEvent event, Foresight foresight)
{
    uint32_t port = weft_event_subject(event);
    WeftEventKind kind = (WeftEventKind)weft_event_kind(event);
    /* The commonest first: these branches are predicted better than a jump through a table. */
    if (kind == WEFT_EVENT_CREDIT)
        receive_credit(shard, port, event.data);
    else if (kind == WEFT_EVENT_ARRIVAL && foresight == SEES_ROUTE)
        weft_switch_routed_arrival(shard, event.data);
    else if (kind == WEFT_EVENT_ARRIVAL)
        weft_switch_arrival(shard, port, event.data);
    else if (kind == WEFT_EVENT_OUTPUT_FREE)
        weft_switch_output_free(shard, port);
    else if (kind == WEFT_EVENT_DELIVERY)
        weft_host_delivery(shard, port, event.data);
    else if (kind == WEFT_EVENT_HOST_READY)
        weft_host_ready(shard, port);
    else if (kind == WEFT_EVENT_INPUT_FREE)
        weft_input_free(shard, port);
    else if (kind == WEFT_EVENT_CAUGHT_UP)
        weft_switch_caught_up(shard, event.data);
    else if (kind == WEFT_EVENT_DEPOSIT)
        weft_deposit_deliver(shard, event.data);
    else if (kind == WEFT_EVENT_AGGREGATE)
        shard->policy.aggregator.resume(shard->policy.aggregator.context, shard, event.data);
    else if (kind == WEFT_EVENT_NODE_LINK)
        weft_node_link_handle(shard, event);
    else if (kind == WEFT_EVENT_POLICY)
        shard->policy.wake(shard->policy.context, shard);
    else if (kind == WEFT_EVENT_QUEUE_TIMER)
        weft_switch_queue_timer(shard, port);
    else if (kind == WEFT_EVENT_SERVED)
        weft_switch_served(shard, port, event.data);
    else if (kind == WEFT_EVENT_LINK_DOWN)
        weft_link_goes_down(shard, port);
    else if (kind == WEFT_EVENT_REROUTED)
        weft_switch_reconsider(shard);
    else
        weft_host_loss(shard, event.data);
}

/* GCC drops a call that only prefetches, unless it is inlined. */
static inline G_ALWAYS_INLINE void prefetch(const WeftShard *shard, WeftEvent event)
{
    __builtin_prefetch(weft_output(shard, weft_event_subject(event)));
    bool has_packet = weft_event_kind(event) > WEFT_EVENT_SERVED;
    __builtin_prefetch(weft_packet(shard, has_packet ? event.data : 0));
    if (shard->endpoints.foresee && weft_event_kind(event) == WEFT_EVENT_HOST_READY)
        shard->endpoints.foresee(shard->endpoints.context,
                                 event.node - shard->fabric->switch_count);
}

/* An adaptive choice reads several outputs, which in a large machine are all out of the cache. */
static inline G_ALWAYS_INLINE void prefetch_outputs(const WeftShard *shard, uint32_t device)
{
    const uint32_t *first_port = &shard->fabric->first_port[device];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++)
        __builtin_prefetch(weft_output(shard, port));
}

static inline G_ALWAYS_INLINE void prepare(WeftShard *shard, WeftEvent event, Foresight foresight)
{
    if (foresight == SEES_NOTHING || weft_event_kind(event) != WEFT_EVENT_ARRIVAL)
        return;
    if (foresight == SEES_ROUTE)
        weft_route_ahead(shard, event);
    else
        prefetch_outputs(shard, event.node);
}

/* A pipeline: an event is prefetched, later prepared, and later still handled. Those posted to the
 * slot meanwhile are never arrivals, and only push others back, so no arrival goes unprepared. */
static inline G_ALWAYS_INLINE void handle_due(WeftShard *shard, Foresight foresight)
{
    WeftEventQueue *queue = &shard->partition->queue;
    for (uint32_t i = 0; i < MIN(queue->due_count, PREFETCH_DISTANCE); i++)
        prefetch(shard, queue->due[i]);
    for (uint32_t i = 0; i < MIN(queue->due_count, PREPARE_DISTANCE); i++)
        prepare(shard, queue->due[i], foresight);
    while (queue->cursor < queue->due_count) {
        const WeftEvent *event = &queue->due[queue->cursor];
        uint32_t left = queue->due_count - queue->cursor++;
        if (left > PREFETCH_DISTANCE)
            prefetch(shard, event[PREFETCH_DISTANCE]);
        if (left > PREPARE_DISTANCE)
            prepare(shard, event[PREPARE_DISTANCE], foresight);
        shard->now_ps = weft_event_time_ps(queue, *event);
        shard->device = event->node;
        handle(shard, *event, foresight);
    }
}

/* A new event may push an arrival into the next batch, but never pulls one into this. */
static void handle_due_in_batches(WeftShard *shard)
{
    WeftEventQueue *queue = &shard->partition->queue;
    while (queue->cursor < queue->due_count) {
        uint32_t count = MIN(queue->due_count - queue->cursor, WEFT_BATCH_EVENTS);
        weft_warm_batch(shard, &queue->due[queue->cursor], count);
        while (count--) {
            WeftEvent event = queue->due[queue->cursor++];
            shard->now_ps = weft_event_time_ps(queue, event);
            shard->device = event.node;
            handle(shard, event, SEES_ROUTE);
        }
    }
}

void weft_network_dispatch(void *context, WeftPartition *partition)
{
    WeftShard *shard = &((WeftNetwork *)context)->shards[partition->index - partition->first_index];
    if (weft_routes_ahead(shard) && shard->endpoints.foresee_batch)
        handle_due_in_batches(shard);
    else if (weft_routes_ahead(shard))
        handle_due(shard, SEES_ROUTE);
    else if (shard->parameters.takes_free_links)
        handle_due(shard, SEES_OUTPUTS);
    else
        handle_due(shard, SEES_NOTHING);
}
