#include "network/events/dispatch.h"

#include "network/combining/combining.h"
#include "network/events/lookahead.h"
#include "network/events/sieve.h"
#include "network/flow_control/pause.h"
#include "network/links/host_port.h"
#include "network/links/link.h"
#include "network/links/link_down.h"
#include "network/links/node_link.h"
#include "network/switch/deposit.h"
#include "network/switch/input_queue.h"
#include "network/switch/switch.h"

/* In events. */
enum {
    FEWEST_TO_SIFT = 12,
    PREFETCH_DISTANCE = 16,
    OUTPUTS_DISTANCE = 8,
};

static inline void receive_credit(WeftZone *zone, uint32_t port, uint32_t credit)
{
    WeftOutput *output = weft_output(zone, port);
    weft_link_add_credit(output, credit);
    if (G_LIKELY(!weft_link_awaits_credit(output)))
        return;
    if (weft_is_switch(zone->fabric, zone->device))
        weft_switch_credit(zone, port, weft_credit_lane(credit));
    else
        weft_host_send(zone, port);
}

G_NO_INLINE static void receive_pause_frame(WeftZone *zone, WeftEventKind kind, uint32_t port,
                                            uint32_t lane)
{
    if (kind == WEFT_EVENT_RESUME) {
        if (weft_receive_resume(zone, port, lane))
            receive_credit(zone, port, lane);
    } else if (weft_receive_pause(zone, port, lane) && weft_is_switch(zone->fabric, zone->device)) {
        weft_switch_paused(zone, port, lane);
    }
}

void weft_handle_event(WeftZone *zone, const WeftEvent *event)
{
    uint32_t port = weft_event_subject(*event);
    WeftEventKind kind = (WeftEventKind)weft_event_kind(*event);
    if (kind == WEFT_EVENT_OUTPUT_FREE)
        weft_switch_output_free(zone, port);
    else if (kind == WEFT_EVENT_DELIVERY)
        weft_host_delivery(zone, port, event->data);
    else if (kind == WEFT_EVENT_HOST_READY)
        weft_host_ready(zone, port);
    else if (kind == WEFT_EVENT_CREDIT)
        receive_credit(zone, port, event->data);
    else if (kind == WEFT_EVENT_INPUT_FREE)
        weft_input_free(zone, port);
    else if (kind == WEFT_EVENT_CAUGHT_UP)
        weft_switch_caught_up(zone, event->data);
    else if (kind == WEFT_EVENT_DEPOSIT)
        weft_deposit_deliver(zone, event->data);
    else if (kind == WEFT_EVENT_COMBINE)
        weft_combine(zone, event->data);
    else if (kind == WEFT_EVENT_NODE_LINK)
        weft_node_link_handle(zone, *event);
    else if (kind == WEFT_EVENT_POLICY)
        zone->policy.wake(zone->policy.context, zone);
    else if (kind == WEFT_EVENT_QUEUE_TIMER)
        weft_switch_queue_timer(zone, port);
    else if (kind == WEFT_EVENT_SERVED)
        weft_switch_served(zone, port, event->data);
    else if (kind == WEFT_EVENT_LINK_DOWN)
        weft_link_goes_down(zone, port);
    else if (kind == WEFT_EVENT_REROUTED)
        weft_switch_reconsider(zone);
    else if (kind == WEFT_EVENT_PAUSE || kind == WEFT_EVENT_RESUME)
        receive_pause_frame(zone, kind, port, event->data);
    else
        weft_host_loss(zone, event->data);
}

static inline G_ALWAYS_INLINE void handle_next(WeftZone *zone, bool is_routed)
{
    WeftEvent event = weft_lineup_next(&zone->partition->queue.lineup);
    weft_begin_event(zone, event);
    if (weft_event_kind(event) == WEFT_EVENT_CREDIT)
        receive_credit(zone, weft_event_subject(event), event.data);
    else if (weft_event_kind(event) != WEFT_EVENT_ARRIVAL)
        weft_handle_event(zone, &event);
    else if (is_routed)
        weft_switch_routed_arrival(zone, event.data);
    else
        weft_switch_arrival(zone, weft_event_subject(event), event.data);
}

/* An adaptive choice reads several outputs, which in a large machine are all out of the cache. */
static inline G_ALWAYS_INLINE void prefetch_outputs(const WeftZone *zone, WeftEvent event)
{
    if (weft_event_kind(event) != WEFT_EVENT_ARRIVAL)
        return;
    const uint32_t *first_port = &zone->fabric->first_port[event.node];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++)
        __builtin_prefetch(weft_output(zone, port));
}

/* No credit goes back from a shared buffer, so an arrival needs its output and not its input. */
static inline G_ALWAYS_INLINE void prefetch_shared(const WeftZone *zone, WeftEvent event)
{
    if (weft_event_kind(event) == WEFT_EVENT_ARRIVAL)
        __builtin_prefetch(weft_output(zone, weft_packet(zone, event.data)->next));
    else
        weft_prefetch_event(zone, event);
}

static inline G_ALWAYS_INLINE void handle_lineup(WeftZone *zone, bool is_routed, bool is_shared)
{
    WeftLineup *lineup = &zone->partition->queue.lineup;
    weft_lineup_sort(lineup);
    bool has_cold_queues = is_routed && weft_queues_are_cold(zone);
    while (lineup->cursor < lineup->count) {
        const WeftEvent *next = &lineup->events[lineup->cursor];
        uint32_t left = lineup->count - lineup->cursor;
        if (has_cold_queues && lineup->cursor % WEFT_LOOKAHEAD_EVENTS == 0)
            weft_look_ahead_at_queues(zone, next, left);
        if (zone->endpoints.foresee_visits && lineup->cursor % WEFT_LOOKAHEAD_EVENTS == 0)
            weft_look_ahead_at_hosts(zone, next, left);
        if (left > PREFETCH_DISTANCE && is_shared)
            prefetch_shared(zone, next[PREFETCH_DISTANCE]);
        else if (left > PREFETCH_DISTANCE)
            weft_prefetch_event(zone, next[PREFETCH_DISTANCE]);
        if (!is_routed && left > OUTPUTS_DISTANCE && zone->selector.reads_all_outputs)
            prefetch_outputs(zone, next[OUTPUTS_DISTANCE]);
        handle_next(zone, is_routed);
    }
}

G_NO_INLINE static void sift_and_handle(WeftZone *zone)
{
    if (!zone->couples_ports) {
        weft_sift_by_port(zone);
        handle_lineup(zone, true, false);
        return;
    }
    /* A shared buffer couples ports, but an oblivious route is still known early, and with it the
     * output to fetch. */
    bool routes_ahead =
        zone->path == WEFT_PATH_SHARED && zone->parameters.routing->selection == WEFT_SELECT_RANDOM;
    weft_sift_by_node(zone, routes_ahead);
    if (routes_ahead)
        handle_lineup(zone, true, true);
    else
        handle_lineup(zone, false, false);
}

void weft_network_dispatch(void *context, WeftPartition *partition)
{
    WeftZone *zone = &((WeftNetwork *)context)->zones[partition->index - partition->first_index];
    if (weft_batch_count(&partition->queue) >= FEWEST_TO_SIFT) {
        sift_and_handle(zone);
        return;
    }
    WeftLineup *lineup = &partition->queue.lineup;
    weft_event_queue_line_up(&partition->queue);
    weft_lineup_sort(lineup);
    while (lineup->cursor < lineup->count)
        handle_next(zone, false);
}
