#include "network/events/lookahead.h"

#include "network/flow_control/shared_buffer.h"
#include "network/switch/output_queue.h"

/* For an input's queue at an output, as in weft_output_enqueue. */
typedef struct {
    uint32_t queue, in_port;
} Search;

/* Here and below, lists are filled without branches, since none could be predicted. */
static inline G_ALWAYS_INLINE void search_together(const WeftZone *zone, Search *searches,
                                                   size_t count)
{
    while (count > 0) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const WeftPacket *last = weft_packet(zone, searches[i].queue);
            Search next = { last->next_queue, searches[i].in_port };
            __builtin_prefetch(weft_packet(zone, next.queue));
            searches[left] = next;
            left += (next.queue != WEFT_NO_ITEM) & (last->in_port != next.in_port);
        }
        count = left;
    }
}

/* In a shared buffer all inputs join one queue on a lane, and an output seldom has more than two:
 * one of data and one of control. */
static inline G_ALWAYS_INLINE void warm_lanes(const WeftZone *zone, const uint32_t *packets,
                                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const WeftOutput *output = weft_output(zone, weft_packet(zone, packets[i])->next);
        __builtin_prefetch(weft_packet(zone, output->first_queue));
        __builtin_prefetch(weft_packet(zone, output->last_queue));
    }
}

static inline G_ALWAYS_INLINE void warm_arrivals(const WeftZone *zone, const uint32_t *packets,
                                                 size_t count)
{
    Search searches[WEFT_LOOKAHEAD_EVENTS];
    size_t search_count = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftPacket *packet = weft_packet(zone, packets[i]);
        uint32_t queue = weft_output(zone, packet->next)->first_queue;
        searches[search_count] = (Search){ queue, packet->in_port };
        search_count += queue != WEFT_NO_ITEM;
    }
    search_together(zone, searches, search_count);
}

static inline G_ALWAYS_INLINE void warm_outputs(const WeftZone *zone, const uint32_t *ports,
                                                size_t count)
{
    uint32_t queues[WEFT_LOOKAHEAD_EVENTS];
    size_t queue_count = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftOutput *output = weft_output(zone, ports[i]);
        __builtin_prefetch(weft_packet(zone, output->first_queue));
        __builtin_prefetch(&zone->stall_ps[ports[i]]);
        if (zone->link_uses)
            __builtin_prefetch(&zone->link_uses[(size_t)ports[i] * zone->traffic_class_count]);
        queues[queue_count] = output->first_queue;
        queue_count += output->first_queue != WEFT_NO_ITEM;
    }
    for (size_t i = 0; i < queue_count; i++) {
        const WeftPacket *last = weft_packet(zone, queues[i]);
        /* A load, since a processor may drop a prefetch when many are under way. */
        const WeftPacket *first = weft_packet(zone, last->next);
        (void)*(volatile const uint32_t *)&first->bytes;
        /* Credit goes back by the input, which is the same for all of a queue. */
        __builtin_prefetch(weft_output(zone, last->in_port));
    }
}

static inline G_ALWAYS_INLINE void warm_shared_outputs(const WeftZone *zone, const uint32_t *ports,
                                                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const WeftOutput *output = weft_output(zone, ports[i]);
        __builtin_prefetch(weft_packet(zone, output->first_queue));
        __builtin_prefetch(weft_packet(zone, output->last_queue));
    }
    for (size_t i = 0; i < count; i++) {
        const WeftOutput *output = weft_output(zone, ports[i]);
        __builtin_prefetch(weft_queue_head(zone, output->first_queue));
        __builtin_prefetch(weft_queue_head(zone, output->last_queue));
    }
    for (size_t i = 0; zone->shared_lanes && i < count; i++) {
        const WeftPacket *head = weft_queue_head(zone, weft_output(zone, ports[i])->first_queue);
        __builtin_prefetch(weft_shared_lane(zone, head->in_port, head->in_lane));
    }
}

/* What the events will need of a shared buffer's accounts. */
static inline G_ALWAYS_INLINE void warm_accounts(const WeftZone *zone, const uint32_t *packets,
                                                 size_t packet_count, const uint32_t *ports,
                                                 size_t port_count)
{
    for (size_t i = 0; i < packet_count; i++) {
        const WeftPacket *packet = weft_packet(zone, packets[i]);
        __builtin_prefetch(weft_output(zone, packet->next));
        if (zone->link_uses)
            __builtin_prefetch(&zone->link_uses[(size_t)packet->next * zone->traffic_class_count]);
        if (zone->shared_lanes)
            __builtin_prefetch(weft_shared_lane(zone, packet->in_port, packet->in_lane));
        else
            __builtin_prefetch(&zone->shared_ports[packet->next]);
    }
    for (size_t i = 0; i < port_count; i++) {
        __builtin_prefetch(weft_output(zone, ports[i]));
        __builtin_prefetch(&zone->shared_ports[ports[i]]);
        if (zone->link_uses)
            __builtin_prefetch(&zone->link_uses[(size_t)ports[i] * zone->traffic_class_count]);
    }
}

void weft_look_ahead_at_queues(const WeftZone *zone, const WeftEvent *events, size_t count)
{
    uint32_t packets[WEFT_LOOKAHEAD_EVENTS], ports[WEFT_LOOKAHEAD_EVENTS];
    size_t packet_count = 0, port_count = 0;
    for (size_t i = 0; i < MIN(count, WEFT_LOOKAHEAD_EVENTS); i++) {
        unsigned kind = weft_event_kind(events[i]);
        packets[packet_count] = events[i].data;
        packet_count += kind == WEFT_EVENT_ARRIVAL;
        ports[port_count] = weft_event_subject(events[i]);
        port_count += (kind == WEFT_EVENT_OUTPUT_FREE) |
                      ((kind == WEFT_EVENT_CREDIT) & weft_is_switch(zone->fabric, events[i].node));
    }
    if (zone->shared_ports) {
        warm_accounts(zone, packets, packet_count, ports, port_count);
        warm_shared_outputs(zone, ports, port_count);
        warm_lanes(zone, packets, packet_count);
    } else {
        warm_outputs(zone, ports, port_count);
        warm_arrivals(zone, packets, packet_count);
    }
}

void weft_look_ahead_at_hosts(const WeftZone *zone, const WeftEvent *events, size_t count)
{
    WeftHostCall calls[WEFT_LOOKAHEAD_EVENTS];
    size_t call_count = 0;
    for (size_t i = 0; i < MIN(count, WEFT_LOOKAHEAD_EVENTS); i++) {
        bool has_packet = weft_event_kind(events[i]) == WEFT_EVENT_DELIVERY;
        const WeftPacket *packet = weft_packet(zone, has_packet ? events[i].data : WEFT_NO_ITEM);
        __builtin_prefetch(packet);
        calls[call_count] = (WeftHostCall){ events[i].node - zone->fabric->switch_count,
                                            has_packet ? packet : NULL };
        call_count += !weft_is_switch(zone->fabric, events[i].node);
    }
    if (call_count > 0)
        zone->endpoints.foresee_visits(zone->endpoints.context, calls, call_count);
}
