/* What the parts of the flow backend share. */
#pragma once

#include "backend/backend.h"
#include "base/pool.h"
#include "flow/clique.h"
#include "flow/fluid.h"
#include "flow/heap.h"

/* A message that a host has given up, until it is delivered. */
typedef struct {
    WeftMessage message;
    const WeftFlowTree *tree; /* or NULL */
    WeftTime ready_ps;        /* to leave, but for a handshake */
    uint32_t next;
    uint32_t trips;
    float hops;
} WeftParcel;

/* One class at one host. */
typedef struct {
    uint32_t held; /* a parcel that is not due, or has no room yet */
    uint32_t connection_count, parcel_count;
} WeftOutbox;

typedef struct {
    WeftTime wake_ps;       /* of its alarm, or 0 */
    WeftTime next_start_ps; /* of a message, by the gap after the last */
} WeftFlowHost;

typedef struct {
    WeftMessageSource source;   /* all NULL for steady or silent traffic */
    WeftTransportCounts counts; /* but for what streams hold */
    WeftTransportCounts told;   /* the latest that were asked for */
    WeftTally latencies;
    WeftTime latest_message_ps;
    bool is_silenced;
} WeftClassState;

/* Of messages that have arrived. */
typedef struct {
    double count, hops;
} WeftJourneys;

typedef struct {
    WeftWorkload *workload;
    const WeftFlowPlan *plan;
    WeftRoutedGraph routed;
    uint32_t class_count;
    WeftTime now_ps;

    WeftLinks links;
    WeftRouter *router;
    WeftSurvey survey;
    WeftFluid *fluid;
    WeftFootprint footprint; /* the latest that was asked for */

    WeftPool alarms;
    WeftHeap alarm_times;
    uint64_t events;

    WeftClassState *classes;
    WeftJourneys delivered; /* but for steady traffic */

    WeftFlowHost *hosts;
    WeftOutbox *outboxes; /* by host and class */
    WeftPool parcels;

    struct WeftConnections *connections;
    struct WeftCalls *calls;
    struct WeftCombinings *combinings;
    GArray *steady;
    guint changes_made, stage;
} WeftFlows;

static inline WeftParcel *weft_parcel_at(const WeftFlows *flows, uint32_t index)
{
    return weft_pool_at(&flows->parcels, index);
}

static inline WeftOutbox *weft_outbox_of(const WeftFlows *flows, const WeftMessage *message)
{
    return &flows->outboxes[(size_t)message->source * flows->class_count + message->traffic_class];
}

/* simulation.c */
typedef void WeftAlarm(WeftFlows *flows, uint32_t item);
void weft_set_alarm(WeftFlows *flows, WeftTime time_ps, WeftAlarm *ring, uint32_t item);
void *weft_flows_new(WeftWorkload *workload, const WeftWorld *world, uint32_t *threads);
void weft_flows_free(void *context);
void weft_flows_run(void *context, WeftTime from_ps, WeftTime until_ps);
WeftTime weft_flows_next_event_ps(const void *context);

/* hosts.c */
/* Takes all that the host has to send. */
void weft_visit_host(WeftFlows *flows, uint32_t host);
void weft_visit_all_hosts(WeftFlows *flows, uint32_t unused);
/* Tells its source that a parcel has left. */
void weft_report_sent(WeftFlows *flows, uint32_t parcel_index);
/* Gives it to its destination, and frees it. */
void weft_deliver(WeftFlows *flows, uint32_t parcel_index);
/* Counts a load of so much payload that has all left. Returns the share of it that was lost. */
double weft_count_load(WeftFlows *flows, uint32_t traffic_class, uint64_t bytes, WeftPayload moved);
/* Counts a parcel as lost for so many receivers, and frees it. */
void weft_lose(WeftFlows *flows, uint32_t parcel_index, uint32_t receivers);

/* connections.c: the messages from one host to another, which follow each other. */
struct WeftConnections *weft_connections_new(void);
void weft_connections_free(struct WeftConnections *connections);
void weft_send_by_connection(WeftFlows *flows, uint32_t parcel_index);
/* One of no bytes, which takes its time but no share of any link. */
void weft_send_signal(WeftFlows *flows, uint32_t parcel_index);

/* calls.c: collectives in phases. */
struct WeftCalls *weft_calls_new(void);
void weft_calls_free(struct WeftCalls *calls);
void weft_join_call(WeftFlows *flows, uint32_t parcel_index);
void weft_calls_forget_routes(struct WeftCalls *calls);

/* trees.c: messages that switches combine or copy. */
struct WeftCombinings *weft_combinings_new(void);
void weft_combinings_free(struct WeftCombinings *combinings);
void weft_join_combining(WeftFlows *flows, uint32_t parcel_index);
/* The hosts that a tree with a dead link still serves: none, if it combines. */
GArray *weft_tree_reach(const WeftFlows *flows, const WeftFlowTree *tree);
/* In flows->footprint. */
const WeftFootprint *weft_route_tree(WeftFlows *flows, uint32_t traffic_class,
                                     const WeftFlowTree *tree);
/* With the headers. */
double weft_tree_bytes_per_ps(const WeftFlowTree *tree);

/* steady.c: traffic that never ends. */
GArray *weft_steady_new(void);
void weft_start_steady(WeftFlows *flows, uint32_t traffic_class);
void weft_stop_steady(WeftFlows *flows, uint32_t traffic_class);
WeftHostBacklogs weft_steady_backlogs(const WeftFlows *flows, uint32_t traffic_class);
/* Adds the messages that its bytes amount to. */
void weft_count_steady(const WeftFlows *flows, uint32_t traffic_class, WeftTransportCounts *counts);
WeftJourneys weft_steady_journeys(const WeftFlows *flows);

/* faults.c */
void weft_await_faults(WeftFlows *flows);
