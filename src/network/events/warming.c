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

static inline G_ALWAYS_INLINE void warm_counts(const WeftZone *zone, uint32_t port)
{
    if (zone->traffic)
        __builtin_prefetch(&zone->traffic[port]);
}

static inline G_ALWAYS_INLINE void warm_departure(const WeftZone *zone, uint32_t port)
{
    warm_counts(zone, port);
    __builtin_prefetch(&zone->stall_ps[port]);
    if (zone->link_uses)
        __builtin_prefetch(&zone->link_uses[(size_t)port * zone->traffic_class_count]);
}

static inline const WeftPacket *first_queue(const WeftZone *zone, uint32_t port)
{
    return weft_packet(zone, weft_output(zone, port)->first_queue);
}

static inline G_ALWAYS_INLINE void warm_arrivals(const WeftZone *zone, const EventList *arrivals)
{
    uint32_t ports[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < arrivals->count; i++) {
        WeftEvent arrival = *arrivals->events[i];
        ports[i] = weft_packet(zone, arrival.data)->next;
        __builtin_prefetch(weft_output(zone, ports[i]));
        warm_counts(zone, weft_event_subject(arrival));
        warm_departure(zone, ports[i]);
    }
    for (uint32_t i = 0; i < arrivals->count; i++)
        __builtin_prefetch(first_queue(zone, ports[i]));
}

static void warm_hosts(const WeftZone *zone, const EventList *at_hosts)
{
    WeftHostCall calls[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < at_hosts->count; i++) {
        WeftEvent event = *at_hosts->events[i];
        bool has_packet = weft_event_kind(event) == WEFT_EVENT_DELIVERY;
        calls[i] = (WeftHostCall){ event.node - zone->fabric->switch_count,
                                   has_packet ? weft_packet(zone, event.data) : NULL };
        warm_counts(zone, weft_event_subject(event));
    }
    if (at_hosts->count)
        zone->endpoints.foresee_batch(zone->endpoints.context, calls, at_hosts->count);
}

void weft_warm_events(const WeftZone *zone, const WeftEvent *events, uint32_t count)
{
    const uint32_t sending_kinds = 1u << WEFT_EVENT_CREDIT | 1u << WEFT_EVENT_OUTPUT_FREE |
                                   1u << WEFT_EVENT_DELIVERY | 1u << WEFT_EVENT_HOST_READY;
    EventList arrivals, others, servings, at_hosts;
    arrivals.count = others.count = servings.count = at_hosts.count = 0;
    for (const WeftEvent *event = events; event < events + count; event++) {
        __builtin_prefetch(weft_output(zone, weft_event_subject(*event)));
        add_if(&arrivals, event, weft_event_kind(*event) == WEFT_EVENT_ARRIVAL);
        add_if(&others, event, sending_kinds >> weft_event_kind(*event) & 1);
    }
    for (uint32_t i = 0; i < arrivals.count; i++)
        __builtin_prefetch(weft_packet(zone, arrivals.events[i]->data));
    for (uint32_t i = 0; i < others.count; i++) {
        const WeftEvent *event = others.events[i];
        bool is_stalled = weft_output(zone, weft_event_subject(*event))->flags & WEFT_PORT_STALLED;
        bool may_send = is_stalled | (weft_event_kind(*event) != WEFT_EVENT_CREDIT);
        bool is_at_host = event->node >= zone->fabric->switch_count;
        add_if(&at_hosts, event, may_send & is_at_host);
        add_if(&servings, event, may_send > is_at_host);
    }
    const WeftPacket *queues[WEFT_WARMED_EVENTS];
    for (uint32_t i = 0; i < servings.count; i++) {
        queues[i] = first_queue(zone, weft_event_subject(*servings.events[i]));
        __builtin_prefetch(queues[i]);
        warm_departure(zone, weft_event_subject(*servings.events[i]));
    }
    warm_arrivals(zone, &arrivals);
    for (uint32_t i = 0; i < servings.count; i++) {
        queues[i] = weft_packet(zone, queues[i]->next);
        __builtin_prefetch(queues[i]);
    }
    warm_hosts(zone, &at_hosts);
    /* Credit goes back by the port at which the head of the queue came in. */
    for (uint32_t i = 0; i < servings.count; i++)
        __builtin_prefetch(weft_output(zone, queues[i]->in_port));
}
