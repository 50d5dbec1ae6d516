/* A call of a collective begins when all its ranks have joined it, and runs its phases in turn. */
#include "base/pair_key.h"
#include "flow/gang.h"
#include "flow/simulation.h"
#include "workload/tasks/phased_call.h"

#include <math.h>

enum {
    /* About 200 MB. Past that, routes are found again as they are needed. */
    MOST_KEPT_LEGS = 1 << 22,
};

typedef struct {
    _Alignas(8) uint32_t first, last; /* parcels */
    uint32_t awaited;
    uint32_t phase, stream;
} Call;

typedef struct WeftCalls {
    WeftPool pool;
    GHashTable *gathering[WEFT_MAX_CLASSES]; /* by instance */
    GHashTable *gangs;                       /* by shape, then by phase; NULL past the last */
    size_t kept_legs;
    WeftPhase phase;
} WeftCalls;

static void free_gang(void *gang)
{
    if (gang)
        weft_footprint_clear(&((WeftGang *)gang)->footprint);
    g_free(gang);
}

WeftCalls *weft_calls_new(void)
{
    WeftCalls *calls = g_new0(WeftCalls, 1);
    weft_pool_init(&calls->pool, sizeof(Call));
    for (size_t i = 0; i < WEFT_MAX_CLASSES; i++)
        calls->gathering[i] = g_hash_table_new(NULL, NULL);
    calls->gangs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    weft_phase_init(&calls->phase);
    return calls;
}

void weft_calls_free(WeftCalls *calls)
{
    weft_pool_clear(&calls->pool);
    for (size_t i = 0; i < WEFT_MAX_CLASSES; i++)
        g_hash_table_unref(calls->gathering[i]);
    g_hash_table_unref(calls->gangs);
    weft_phase_clear(&calls->phase);
    g_free(calls);
}

void weft_calls_forget_routes(WeftCalls *calls)
{
    g_hash_table_remove_all(calls->gangs);
    calls->kept_legs = 0;
}

static Call *call_at(const WeftFlows *flows, uint32_t index)
{
    return weft_pool_at(&flows->calls->pool, index);
}

static const WeftMessage *part_of(const WeftFlows *flows, const Call *call)
{
    return &weft_parcel_at(flows, call->first)->message;
}

static WeftGang *make_gang(WeftFlows *flows, const WeftMessage *part, uint32_t phase)
{
    WeftCalls *calls = flows->calls;
    if (!weft_phased_fill(flows->workload->executions[part->traffic_class], part, phase,
                          &calls->phase))
        return NULL;
    WeftGang *gang = g_new(WeftGang, 1);
    weft_gang_init(gang, &flows->survey, &flows->plan->classes[part->traffic_class], part,
                   &calls->phase);
    calls->kept_legs += gang->footprint.leg_limit;
    return gang;
}

/* Of its present phase, or NULL past the last. It holds until the next is asked for. */
static WeftGang *gang_of(WeftFlows *flows, const Call *call)
{
    WeftCalls *calls = flows->calls;
    const WeftMessage *part = part_of(flows, call);
    void *shape = (void *)weft_phased_shape(flows->workload->executions[part->traffic_class], part);
    GHashTable *phases = g_hash_table_lookup(calls->gangs, shape);
    void *gang = NULL;
    if (phases && g_hash_table_lookup_extended(phases, GUINT_TO_POINTER(call->phase), NULL, &gang))
        return gang;
    if (calls->kept_legs > MOST_KEPT_LEGS) {
        weft_calls_forget_routes(calls);
        phases = NULL;
    }
    if (!phases) {
        phases = g_hash_table_new_full(NULL, NULL, NULL, free_gang);
        g_hash_table_insert(calls->gangs, shape, phases);
    }
    gang = make_gang(flows, part, call->phase);
    g_hash_table_insert(phases, GUINT_TO_POINTER(call->phase), gang);
    return gang;
}

static const WeftFootprint *route(void *context, uint32_t index)
{
    return &gang_of(context, call_at(context, index))->footprint;
}

static void finish(WeftFlows *flows, uint32_t index)
{
    uint32_t parcel = call_at(flows, index)->first;
    weft_pool_give_back(&flows->calls->pool, index);
    for (uint32_t next; parcel; parcel = next) {
        next = weft_parcel_at(flows, parcel)->next;
        weft_deliver(flows, parcel);
    }
}

static void end_phase(WeftFlows *flows, uint32_t index);
static void end(void *context, uint32_t index);
static const WeftStreamOwner owner = { route, .end = end };

static void begin_phase(WeftFlows *flows, uint32_t index)
{
    Call *call = call_at(flows, index);
    WeftGang *gang;
    while ((gang = gang_of(flows, call)) && gang->footprint.leg_count == 0 && gang->delay_ps == 0)
        call->phase++;
    if (!gang) {
        finish(flows, index);
        return;
    }
    if (gang->footprint.leg_count == 0) {
        weft_set_alarm(flows, flows->now_ps + gang->delay_ps, end_phase, index);
        return;
    }
    /* Merging pays only if it runs often. */
    if (++gang->runs == 2)
        weft_footprint_merge(&gang->footprint, &flows->links);
    WeftStreamTerms terms = { &owner,
                              index,
                              part_of(flows, call)->traffic_class,
                              WEFT_NONE,
                              gang->most_bytes_per_ps,
                              .run_bytes = gang->run_bytes };
    flows->classes[terms.traffic_class].counts.begun_messages += gang->message_count;
    call->stream =
        weft_stream_start(flows->fluid, terms, &gang->footprint,
                          (WeftLoad){ gang->bytes, (double)gang->payload_bytes / gang->bytes });
}

static void count_messages(WeftFlows *flows, uint32_t traffic_class, const WeftGang *gang,
                           double share)
{
    WeftTransportCounts *counts = &flows->classes[traffic_class].counts;
    uint64_t lost = (uint64_t)ceil((1 - share) * (double)gang->message_count);
    counts->messages += gang->message_count - lost;
    counts->lost_messages += lost;
    counts->message_bytes +=
        lost ? (uint64_t)(share * (double)gang->payload_bytes) : gang->payload_bytes;
    counts->last_delivery_ps = counts->last_payload_ps = flows->now_ps;
    flows->delivered.count += (double)(gang->message_count - lost);
    flows->delivered.hops += (double)(gang->message_count - lost) * gang->hops;
}

static void end_phase(WeftFlows *flows, uint32_t index)
{
    Call *call = call_at(flows, index);
    count_messages(flows, part_of(flows, call)->traffic_class, gang_of(flows, call), 1);
    call->phase++;
    begin_phase(flows, index);
}

/* A call that loses a message never ends. */
static void end(void *context, uint32_t index)
{
    WeftFlows *flows = context;
    const Call *call = call_at(flows, index);
    const WeftGang *gang = gang_of(flows, call);
    uint32_t traffic_class = part_of(flows, call)->traffic_class;
    double lost_share = weft_count_load(flows, traffic_class, gang->payload_bytes,
                                        weft_stream_unload(flows->fluid, call->stream));
    weft_stream_stop(flows->fluid, call->stream);
    if (gang->wait_ps > 0)
        weft_fluid_add_wait(flows->fluid, traffic_class, &gang->footprint, gang->wait_ps);
    if (lost_share > 0)
        count_messages(flows, traffic_class, gang, 1 - lost_share);
    else
        weft_set_alarm(flows, flows->now_ps + gang->delay_ps, end_phase, index);
}

void weft_join_call(WeftFlows *flows, uint32_t parcel)
{
    const WeftMessage *part = &weft_parcel_at(flows, parcel)->message;
    GHashTable *gathering = flows->calls->gathering[part->traffic_class];
    uint64_t instance = weft_phased_instance(part);
    void *key = weft_pair_key((uint32_t)(instance >> 32), (uint32_t)instance);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(gathering, key));
    if (index == WEFT_NO_ITEM) {
        index = weft_pool_take(&flows->calls->pool);
        const WeftExecution *execution = flows->workload->executions[part->traffic_class];
        *call_at(flows, index) =
            (Call){ .first = parcel, .awaited = weft_phased_rank_count(execution, part) };
        g_hash_table_insert(gathering, key, GUINT_TO_POINTER(index));
    } else {
        weft_parcel_at(flows, call_at(flows, index)->last)->next = parcel;
    }
    call_at(flows, index)->last = parcel;
    if (--call_at(flows, index)->awaited > 0)
        return;
    g_hash_table_remove(gathering, key);
    begin_phase(flows, index);
}
