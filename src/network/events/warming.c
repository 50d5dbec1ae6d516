#include "network/events/warming.h"

typedef struct {
    uint32_t count;
    const WeftEvent *events[WEFT_WARMED_EVENTS];
} EventList;

/* Without a branch, since the kinds come in no order that could be predicted. */
static inline void add_if(EventList *list, const WeftEvent *event, bool belongs)
{
    list->events[list->count] = event;
    list->count += belongs;
}

static inline G_ALWAYS_INLINE void warm_counts(const WeftShard *shard, uint32_t port)
{
    if (shard->traffic)
        __builtin_prefetch(&shard->traffic[port]);
}

static inline G_ALWAYS_INLINE void warm_departure(const WeftShard *shard, uint32_t port)
{
    warm_counts(shard, port);
    __builtin_prefetch(&shard->stall_ps[port]);
    if (shard->link_uses)
        __builtin_prefetch(&shard->link_uses[(size_t)port * shard->traffic_class_count]);
}

static inline const WeftPacket *first_queue(const WeftShard *shard, uint32_t port)
{
    return weft_packet(shard, weft_output(shard, port)->first_queue);
}

static inline G_ALWAYS_INLINE void warm_arrivals(const WeftShard *shard, const EventList *arrivals)
{
    uint32_t ports[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < arrivals->count; i++) {
        WeftEvent arrival = *arrivals->events[i];
        ports[i] = weft_packet(shard, arrival.data)->next;
        __builtin_prefetch(weft_output(shard, ports[i]));
        warm_counts(shard, weft_event_subject(arrival));
        warm_departure(shard, ports[i]);
    }
    for (uint32_t i = 0; i < arrivals->count; i++)
        __builtin_prefetch(first_queue(shard, ports[i]));
}

static void warm_hosts(const WeftShard *shard, const EventList *at_hosts)
{
    WeftHostCall calls[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < at_hosts->count; i++) {
        WeftEvent event = *at_hosts->events[i];
        bool has_packet = weft_event_kind(event) == WEFT_EVENT_DELIVERY;
        calls[i] = (WeftHostCall){ event.node - shard->fabric->switch_count,
                                   has_packet ? weft_packet(shard, event.data) : NULL };
        warm_counts(shard, weft_event_subject(event));
    }
    if (at_hosts->count)
        shard->endpoints.foresee_batch(shard->endpoints.context, calls, at_hosts->count);
}

void weft_warm_events(const WeftShard *shard, const WeftEvent *events, uint32_t count)
{
    const uint32_t sending_kinds = 1u << WEFT_EVENT_CREDIT | 1u << WEFT_EVENT_OUTPUT_FREE |
                                   1u << WEFT_EVENT_DELIVERY | 1u << WEFT_EVENT_HOST_READY;
    EventList arrivals, others, servings, at_hosts;
    arrivals.count = others.count = servings.count = at_hosts.count = 0;
    for (const WeftEvent *event = events; event < events + count; event++) {
        __builtin_prefetch(weft_output(shard, weft_event_subject(*event)));
        add_if(&arrivals, event, weft_event_kind(*event) == WEFT_EVENT_ARRIVAL);
        add_if(&others, event, sending_kinds >> weft_event_kind(*event) & 1);
    }
    for (uint32_t i = 0; i < arrivals.count; i++)
        __builtin_prefetch(weft_packet(shard, arrivals.events[i]->data));
    for (uint32_t i = 0; i < others.count; i++) {
        const WeftEvent *event = others.events[i];
        bool is_stalled = weft_output(shard, weft_event_subject(*event))->flags & WEFT_PORT_STALLED;
        bool may_send = is_stalled | (weft_event_kind(*event) != WEFT_EVENT_CREDIT);
        bool is_at_host = event->node >= shard->fabric->switch_count;
        add_if(&at_hosts, event, may_send & is_at_host);
        add_if(&servings, event, may_send > is_at_host);
    }
    const WeftPacket *queues[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < servings.count; i++) {
        queues[i] = first_queue(shard, weft_event_subject(*servings.events[i]));
        __builtin_prefetch(queues[i]);
        warm_departure(shard, weft_event_subject(*servings.events[i]));
    }
    warm_arrivals(shard, &arrivals);
    for (uint32_t i = 0; i < servings.count; i++) {
        queues[i] = weft_packet(shard, queues[i]->next);
        __builtin_prefetch(queues[i]);
    }
    warm_hosts(shard, &at_hosts);
    /* Credit goes back by the port at which the head of the queue came in. */
    for (uint32_t i = 0; i < servings.count; i++)
        __builtin_prefetch(weft_output(shard, queues[i]->in_port));
}
