#include "network/events/sieve.h"

#include "network/events/dispatch.h"
#include "network/events/lookahead.h"
#include "network/selection/selection.h"
#include "network/switch/departure.h"
#include "network/switch/switch.h"
#include "routing/mending/mending.h"

#include <string.h>

enum {
    MARKS_AN_EVENT = 16,
    PREFETCH_DISTANCE = 8,

    /* The families of events, each named for its commonest kinds. */
    CREDITS = WEFT_EVENT_CREDIT / WEFT_FAMILY_KINDS,
    ARRIVALS = WEFT_EVENT_ARRIVAL / WEFT_FAMILY_KINDS,
    FREE_OUTPUTS = WEFT_EVENT_OUTPUT_FREE / WEFT_FAMILY_KINDS,
    AT_HOSTS = WEFT_EVENT_DELIVERY / WEFT_FAMILY_KINDS,

    LONE = 1,
    SHARED = 3,
};

G_STATIC_ASSERT(CREDITS == 0 && ARRIVALS == 1 && FREE_OUTPUTS == 2 && AT_HOSTS == 3);

/* For each strand, hashed, a bit for each of its events. Unlike a count, it cannot wrap around. */
typedef struct {
    uint8_t *of;
    uint32_t mask;
} Marks;

/* The batch's events of one family. */
typedef struct {
    const WeftEvent *events;
    size_t count;
} Family;

void weft_sieve_clear(WeftSieve *sieve)
{
    g_free(sieve->marks);
    g_free(sieve->ports);
}

static Marks clear_marks(WeftZone *zone)
{
    WeftSieve *sieve = &zone->sieve;
    size_t count = weft_batch_count(&zone->partition->queue);
    if (count > sieve->capacity) {
        weft_sieve_clear(sieve);
        sieve->capacity = 2 * count;
        sieve->marks = g_malloc(sieve->capacity * 2 * MARKS_AN_EVENT);
        sieve->ports = g_new0(uint32_t, sieve->capacity + PREFETCH_DISTANCE);
    }
    size_t size =
        (size_t)1 << g_bit_storage(MIN(count * MARKS_AN_EVENT, zone->fabric->port_count - 1));
    return (Marks){ memset(sieve->marks, 0, size), (uint32_t)(size - 1) };
}

static inline uint8_t *mark_of(Marks marks, uint32_t strand)
{
    return &marks.of[strand & marks.mask];
}

static inline void mark(Marks marks, uint32_t strand)
{
    *mark_of(marks, strand) = (uint8_t)(*mark_of(marks, strand) << 1 | LONE);
}

static inline Family family_at(const WeftZone *zone, unsigned family)
{
    const WeftEventQueue *queue = &zone->partition->queue;
    const uint32_t *bounds = &queue->bounds[family];
    return (Family){ queue->due + bounds[0], bounds[1] - bounds[0] };
}

static inline bool is_unawaited_credit(const WeftOutput *output, WeftEvent event)
{
    return weft_event_kind(event) == WEFT_EVENT_CREDIT && !weft_link_awaits_credit(output);
}

/* Credit is only added up, if nothing else happens on its strand. By port, an awaited credit can be
 * marked as it is met, since all the credits of its strand are then awaited. */
static inline G_ALWAYS_INLINE void sift_credits(WeftZone *zone, Marks marks, bool is_by_port)
{
    Family family = family_at(zone, CREDITS);
    char *outputs = zone->outputs;
    size_t output_bytes = zone->output_bytes;
    for (const WeftEvent *event = family.events; event < family.events + family.count; event++) {
        uint32_t port = weft_event_subject(*event), strand = is_by_port ? port : event->node;
        WeftOutput *output = (WeftOutput *)(void *)(outputs + port * output_bytes);
        if (G_LIKELY(!*mark_of(marks, strand) && is_unawaited_credit(output, *event))) {
            weft_link_add_credit(output, event->data);
        } else {
            *mark_of(marks, strand) = SHARED;
            weft_lineup_add(&zone->partition->queue.lineup, *event, strand);
        }
    }
}

/* The routings that are so short that a call would cost half as much again. */
typedef enum {
    BY_CALL,
    ON_GRID,
    ON_MENDED_GRID,
    ON_TREE_IN_TURN,
    ON_TREE_AT_RANDOM,
} Shortcut;

static inline G_ALWAYS_INLINE uint32_t route(WeftZone *zone, WeftEvent arrival, Shortcut shortcut,
                                             const void *steps)
{
    if (shortcut == ON_TREE_IN_TURN || shortcut == ON_TREE_AT_RANDOM)
        return weft_route_ahead_on_tree(zone, arrival, steps, shortcut == ON_TREE_IN_TURN);
    return weft_route_ahead(zone, arrival, steps, shortcut == ON_MENDED_GRID);
}

/* Routing takes long and touches little, so the outputs that get credit are fetched meanwhile. */
static inline G_ALWAYS_INLINE void route_arrivals(WeftZone *zone, Shortcut shortcut,
                                                  const void *steps)
{
    Family family = family_at(zone, ARRIVALS);
    const WeftEvent *credit = family_at(zone, CREDITS).events;
    size_t credits_a_hop = zone->shared_ports ? 0 : 1;
    uint32_t *ports = zone->sieve.ports;
    for (size_t i = 0; i < family.count; i++, credit += credits_a_hop) {
        WeftEvent event = family.events[i];
        __builtin_prefetch(weft_packet(zone, family.events[i + WEFT_READ_AHEAD].data));
        __builtin_prefetch(weft_output(zone, weft_event_subject(*credit)), 0, 2);
        if (G_LIKELY(weft_event_kind(event) == WEFT_EVENT_ARRIVAL))
            ports[i] = route(zone, event, shortcut, steps);
        else if (weft_event_kind(event) == WEFT_EVENT_CAUGHT_UP)
            ports[i] = weft_packet(zone, event.data)->next;
        else
            ports[i] = weft_event_subject(event);
    }
}

G_NO_INLINE static void route_batch(WeftZone *zone)
{
    const WeftRouting *routing = zone->parameters.routing;
    const WeftGridSteps *steps = weft_dor_grid_steps(weft_usual_routing(routing));
    bool is_on_grid = steps && !weft_has_lanes_to_spare(zone);
    if (is_on_grid && routing->mending_lanes > 0)
        route_arrivals(zone, ON_MENDED_GRID, steps);
    else if (is_on_grid)
        route_arrivals(zone, ON_GRID, steps);
    else if (weft_is_dmodk(routing))
        route_arrivals(zone, ON_TREE_IN_TURN, routing->state);
    else if (weft_is_any_tree_step(routing))
        route_arrivals(zone, ON_TREE_AT_RANDOM, routing->state);
    else
        route_arrivals(zone, BY_CALL, NULL);
}

void weft_sift_by_node(WeftZone *zone, bool routes_ahead)
{
    Marks marks = clear_marks(zone);
    if (routes_ahead) {
        /* Queues scatter the packets, and with many sizes of them the batches are short. */
        Family arrivals = family_at(zone, ARRIVALS);
        for (size_t i = 0; i < MIN(arrivals.count, WEFT_READ_AHEAD); i++)
            __builtin_prefetch(weft_packet(zone, arrivals.events[i].data));
        route_batch(zone);
    }
    Family credits = family_at(zone, CREDITS);
    for (const WeftEvent *event = credits.events; event < credits.events + credits.count; event++) {
        __builtin_prefetch(weft_output(zone, weft_event_subject(event[WEFT_READ_AHEAD])));
        if (!is_unawaited_credit(weft_output(zone, weft_event_subject(*event)), *event))
            *mark_of(marks, event->node) = SHARED;
    }
    WeftLineup lineup = zone->partition->queue.lineup;
    for (unsigned i = ARRIVALS; i < WEFT_FAMILY_COUNT; i++) {
        Family family = family_at(zone, i);
        for (const WeftEvent *event = family.events; event < family.events + family.count;
             event++) {
            *mark_of(marks, event->node) = SHARED;
            weft_lineup_add(&lineup, *event, event->node);
        }
    }
    zone->partition->queue.lineup = lineup;
    sift_credits(zone, marks, false);
}

static inline G_ALWAYS_INLINE uint32_t port_of(const WeftZone *zone, const WeftEvent *event,
                                               size_t place, unsigned family)
{
    if (family == ARRIVALS)
        return zone->sieve.ports[place];
    if (family == AT_HOSTS)
        return weft_host_port(zone->fabric, event->node - zone->fabric->switch_count);
    return weft_event_subject(*event);
}

static inline G_ALWAYS_INLINE void mark_ports(const WeftZone *zone, Marks marks, unsigned which)
{
    Family family = family_at(zone, which);
    for (size_t i = 0; i < family.count; i++)
        mark(marks, port_of(zone, &family.events[i], i, which));
}

static inline G_ALWAYS_INLINE void begin(WeftZone *zone, const WeftEvent *event, uint32_t port)
{
    zone->partition->queue.lineup.strand = port;
    weft_begin_event(zone, *event);
}

G_NO_INLINE static void sift_arrivals(WeftZone *zone, Marks marks)
{
    Family family = family_at(zone, ARRIVALS);
    const uint32_t *ports = zone->sieve.ports;
    bool is_bare = zone->path == WEFT_PATH_PLAIN && !zone->waits_for_tails && !zone->link_uses;
    bool is_cold = weft_queues_are_cold(zone);
    for (const WeftEvent *event = family.events; event < family.events + family.count;
         event++, ports++) {
        if (G_UNLIKELY(is_cold) && (event - family.events) % WEFT_LOOKAHEAD_EVENTS == 0)
            weft_look_ahead_at_queues(zone, event, (size_t)(family.events + family.count - event));
        __builtin_prefetch(weft_output(zone, weft_event_subject(event[PREFETCH_DISTANCE])));
        __builtin_prefetch(weft_output(zone, ports[PREFETCH_DISTANCE]));
        __builtin_prefetch(weft_packet(zone, event[PREFETCH_DISTANCE].data));
        uint32_t port = *ports;
        if (G_UNLIKELY(*mark_of(marks, port) != LONE ||
                       weft_event_kind(*event) != WEFT_EVENT_ARRIVAL)) {
            weft_lineup_append(&zone->partition->queue.lineup, event, port);
            continue;
        }
        zone->now_ps = weft_event_time_ps(&zone->partition->queue, *event);
        WeftOutput *output = weft_output(zone, port);
        if (is_bare && !(output->flags & WEFT_PORT_HAS_DROPPED) &&
            weft_can_leave_at_once(zone, output, weft_packet(zone, event->data))) {
            weft_depart(zone, port, output, event->data, WEFT_PATH_PLAIN);
        } else {
            begin(zone, event, port);
            weft_switch_routed_arrival(zone, event->data);
        }
    }
}

static inline G_ALWAYS_INLINE void sift_others(WeftZone *zone, Marks marks, unsigned which)
{
    Family family = family_at(zone, which);
    bool is_cold =
        which == AT_HOSTS ? zone->endpoints.foresee_visits != NULL : weft_queues_are_cold(zone);
    for (const WeftEvent *event = family.events; event < family.events + family.count; event++) {
        if (is_cold && (event - family.events) % WEFT_LOOKAHEAD_EVENTS == 0)
            (which == AT_HOSTS ? weft_look_ahead_at_hosts : weft_look_ahead_at_queues)(
                zone, event, (size_t)(family.events + family.count - event));
        weft_prefetch_event(zone, event[PREFETCH_DISTANCE]);
        uint32_t port = port_of(zone, event, 0, which);
        if (G_UNLIKELY(*mark_of(marks, port) != LONE)) {
            weft_lineup_append(&zone->partition->queue.lineup, event, port);
            continue;
        }
        begin(zone, event, port);
        if (which == FREE_OUTPUTS && weft_event_kind(*event) == WEFT_EVENT_OUTPUT_FREE)
            weft_switch_output_free(zone, port);
        else
            weft_handle_event(zone, event);
    }
}

void weft_sift_by_port(WeftZone *zone)
{
    Marks marks = clear_marks(zone);
    route_batch(zone);
    mark_ports(zone, marks, ARRIVALS);
    mark_ports(zone, marks, FREE_OUTPUTS);
    mark_ports(zone, marks, AT_HOSTS);
    sift_credits(zone, marks, true);
    sift_arrivals(zone, marks);
    sift_others(zone, marks, FREE_OUTPUTS);
    sift_others(zone, marks, AT_HOSTS);
}
