/* The life of a stream. */
#include "flow/fluid_state.h"

#include "base/memory.h"

#include <math.h>

WeftFluid *weft_fluid_new(WeftLinks *links, uint32_t class_count, void *context)
{
    WeftFluid *fluid = g_new(WeftFluid, 1);
    *fluid = (WeftFluid){
        .links = links,
        .class_count = class_count,
        .context = context,
        .routes_ps = WEFT_NEVER,
        .host_senders = g_new0(uint32_t, (size_t)links->fabric->host_count * class_count),
        .states = weft_array_new(links->count, sizeof(WeftLinkState)),
        .loads = weft_array_new(links->count, sizeof(double)),
        .ack_loads = weft_array_new(links->count, sizeof(double)),
        .shares = weft_array_new(links->count, sizeof(double)),
        .stale_links = g_array_new(false, false, sizeof(uint32_t)),
        .batch = weft_batch_after(0),
        .contest = weft_contest_new(links->plan, class_count),
    };
    weft_pool_init(&fluid->streams, sizeof(WeftStream));
    weft_pool_init(&fluid->senders, sizeof(WeftSender));
    weft_pool_init(&fluid->turns, sizeof(WeftTurn));
    weft_ledger_open(fluid);
    return fluid;
}

void weft_fluid_free(WeftFluid *fluid)
{
    for (uint32_t i = 1; i < fluid->streams.used; i++)
        if (weft_stream_at(fluid, i)->is_used)
            weft_footprint_clear(&weft_stream_at(fluid, i)->footprint);
    weft_ledger_close(fluid);
    weft_pool_clear(&fluid->streams);
    weft_pool_clear(&fluid->senders);
    weft_pool_clear(&fluid->turns);
    weft_heap_clear(&fluid->ends);
    weft_contest_free(fluid->contest);
    g_array_unref(fluid->stale_links);
    g_free(fluid->host_senders);
    g_aligned_free(fluid->states);
    g_aligned_free(fluid->loads);
    g_aligned_free(fluid->ack_loads);
    g_aligned_free(fluid->shares);
    g_free(fluid);
}

double weft_fluid_memory_bytes(const WeftFluid *fluid)
{
    return (double)(fluid->leg_count * sizeof(WeftLeg) +
                    fluid->streams.capacity * sizeof(WeftStream) +
                    fluid->turns.capacity * sizeof(WeftTurn));
}

void weft_fluid_advance(WeftFluid *fluid, WeftTime now_ps)
{
    fluid->now_ps = now_ps;
}

WeftTime weft_fluid_next_end_ps(const WeftFluid *fluid)
{
    return weft_heap_least(&fluid->ends);
}

WeftTime weft_fluid_next_sharing_ps(const WeftFluid *fluid)
{
    return fluid->batch.due_ps;
}

static WeftTime after(const WeftFluid *fluid, double length_ps)
{
    return fluid->now_ps + (WeftTime)(fmin(length_ps, (double)WEFT_END_OF_TIME) + 0.5);
}

static void mark_stale(WeftFluid *fluid, uint32_t link)
{
    if (!fluid->states[link].is_stale)
        g_array_append_val(fluid->stale_links, link);
    fluid->states[link].is_stale = true;
}

static void schedule_end(WeftFluid *fluid, uint32_t index)
{
    const WeftStream *stream = weft_stream_at(fluid, index);
    bool ends = stream->rate > 0 && isfinite(stream->left.bytes);
    weft_heap_set(&fluid->ends, index,
                  ends ? after(fluid, fmax(stream->left.bytes / stream->rate, 1)) : WEFT_NEVER);
}

void weft_stream_set_rate(WeftFluid *fluid, uint32_t index, double rate)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    weft_stream_settle(fluid, stream);
    weft_stream_meter(fluid, stream, -1);
    stream->rate = rate;
    weft_stream_meter(fluid, stream, 1);
    schedule_end(fluid, index);
}

void weft_stream_book_acks(WeftFluid *fluid, WeftStream *stream, double rate)
{
    const WeftLeg *legs = stream->footprint.legs;
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++)
        if (legs[i].kind == WEFT_LEG_ACK)
            fluid->ack_loads[legs[i].link] += legs[i].share * (rate - stream->ack_rate);
    stream->ack_rate = rate;
}

static void load_links(WeftFluid *fluid, WeftStream *stream, double rate)
{
    const WeftLeg *legs = stream->footprint.legs;
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++)
        if (legs[i].kind != WEFT_LEG_ACK)
            fluid->loads[legs[i].link] += legs[i].share * (rate - stream->rate);
    weft_stream_book_acks(fluid, stream, rate);
}

/* What a new stream can have without a thought for the others. */
typedef struct {
    double free_rate, spare_rate;
    bool meets_queues;
} Prospect;

static Prospect find_prospect(WeftFluid *fluid, const WeftStream *stream)
{
    const WeftLeg *legs = stream->footprint.legs, *end = legs + stream->footprint.leg_count;
    double ceiling = stream->terms.most_bytes_per_ps;
    Prospect prospect = { ceiling, ceiling, false };
    for (const WeftLeg *leg = legs; leg < end; leg++) {
        if (leg->kind == WEFT_LEG_ACK)
            prospect.meets_queues |= fluid->states[leg->link].first_turn != WEFT_NO_ITEM;
        else
            fluid->shares[leg->link] += leg->share;
    }
    for (const WeftLeg *leg = legs; leg < end; leg++) {
        double share = fluid->shares[leg->link], room = weft_link_room(fluid, leg->link);
        fluid->shares[leg->link] = 0;
        if (share == 0)
            continue;
        if (weft_leaves_host(fluid->links, leg->link))
            prospect.free_rate = fmin(prospect.free_rate, room / share);
        prospect.spare_rate = fmin(prospect.spare_rate, (room - fluid->loads[leg->link]) / share);
        prospect.meets_queues |= fluid->states[leg->link].is_held;
    }
    return prospect;
}

/* A stream that meets nobody needs no sharing. Another takes what is spare until then. */
static void set_off(WeftFluid *fluid, uint32_t index)
{
    weft_stream_join(fluid, index);
    WeftStream *stream = weft_stream_at(fluid, index);
    weft_stream_spray(fluid, stream, 1);
    const WeftSender *sender = weft_sender_at(fluid, stream->sender);
    Prospect prospect = find_prospect(fluid, stream);
    /* Only a dead link can leave it without any limit. */
    if (isinf(prospect.free_rate))
        prospect.free_rate = stream->terms.most_bytes_per_ps =
            weft_bytes_per_ps(fluid->links->plan->links[stream->footprint.legs->link].bits_per_s);
    stream->free_rate = prospect.free_rate;
    bool has_room = prospect.spare_rate >= prospect.free_rate * (1 - WEFT_RATE_TOLERANCE);
    double rate = has_room ? prospect.free_rate : fmax(prospect.spare_rate, 0);
    load_links(fluid, stream, rate);
    weft_stream_set_rate(fluid, index, rate);
    if (has_room && !prospect.meets_queues && sender->stream_count == 1)
        return;
    mark_stale(fluid, stream->footprint.legs->link);
    weft_batch_add(&fluid->batch, fluid->now_ps,
                   stream->left.bytes / stream->free_rate * sender->stream_count);
}

/* When a stream that has met a dead link tries again. One that is still sending when the new routes
 * come may learn of its loss from them. */
static WeftTime retry_ps(const WeftFluid *fluid, const WeftStream *stream,
                         const WeftFootprint *footprint)
{
    const WeftFlowPlan *plan = fluid->links->plan;
    const WeftFlowClass *class = &plan->classes[stream->terms.traffic_class];
    WeftTime timeout_ps = after(fluid, (double)MAX(class->resend_ps, 1));
    if (!class->resends_by_pair || class->stalls_on_loss || fluid->links->reorders)
        return timeout_ps;
    const WeftStreamOwner *owner = stream->terms.owner;
    double bytes = stream->left.bytes;
    if (owner->backlog)
        bytes += owner->backlog(fluid->context, stream->terms.item);
    double rate = fmin(stream->terms.most_bytes_per_ps,
                       weft_bytes_per_ps(plan->links[footprint->legs->link].bits_per_s));
    bool still_sends = after(fluid, bytes / rate) > fluid->routes_ps;
    return still_sends ? MIN(fluid->routes_ps + 1, timeout_ps) : timeout_ps;
}

static void attach(WeftFluid *fluid, uint32_t index, const WeftFootprint *footprint)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    const WeftFlowClass *class = &fluid->links->plan->classes[stream->terms.traffic_class];
    bool meets_dead_link = weft_footprint_meets_dead_link(footprint, fluid->links);
    bool waits =
        meets_dead_link && fluid->routes_ps != WEFT_NEVER && class->resend_ps != WEFT_NEVER;
    fluid->outage.dead_link_drops += meets_dead_link;
    if (waits && !(stream->terms.has_free_pairs && class->resends_by_pair)) {
        fluid->outage.unanswered_losses++;
        weft_heap_set(&fluid->ends, index, retry_ps(fluid, stream, footprint));
        return;
    }
    stream->footprint = weft_footprint_copy(footprint);
    stream->footprint.adapts &= !meets_dead_link;
    /* What only waits is not lost, and the other pairs go on. */
    double stopped_share = fmin(footprint->lost_share / footprint->sent_share, 1);
    stream->lost_share = waits ? 0 : stopped_share;
    stream->left.payload = stream->load.payload * (waits ? 1 - stopped_share : 1);
    fluid->leg_count += footprint->leg_count;
    fluid->changed_legs += footprint->leg_count;
    set_off(fluid, index);
}

/* Returns whether others may gain by it. */
static bool release_link(WeftFluid *fluid, uint32_t link)
{
    WeftLinkState *state = &fluid->states[link];
    if (state->first_turn != WEFT_NO_ITEM) {
        if (state->is_tight)
            mark_stale(fluid, link);
        return state->is_tight;
    }
    if (state->is_held)
        weft_meter_set(&fluid->stalls_ps[link], 0, fluid->now_ps);
    state->is_tight = state->is_held = false;
    fluid->loads[link] = 0;
    return false;
}

static void detach(WeftFluid *fluid, uint32_t index)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    if (stream->sender == WEFT_NO_ITEM) {
        fluid->outage.unanswered_losses--;
        weft_heap_set(&fluid->ends, index, WEFT_NEVER);
        return;
    }
    weft_stream_count(fluid, stream);
    double length_ps =
        fmin((double)(fluid->now_ps - stream->loaded_ps), stream->load.bytes / stream->rate);
    load_links(fluid, stream, 0);
    weft_stream_set_rate(fluid, index, 0);
    weft_stream_blame(fluid, stream, WEFT_NONE, 0);
    if (weft_sender_at(fluid, stream->sender)->stream_count > 1)
        fluid->states[stream->footprint.legs->link].is_tight = true;
    weft_stream_spray(fluid, stream, -1);
    weft_stream_leave(fluid, index);
    bool is_felt = false;
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++)
        is_felt |= release_link(fluid, stream->footprint.legs[i].link);
    if (is_felt)
        weft_batch_add(&fluid->batch, fluid->now_ps, length_ps);
    fluid->changed_legs += stream->footprint.leg_count;
    fluid->leg_count -= stream->footprint.leg_count;
    weft_footprint_clear(&stream->footprint);
    stream->footprint = (WeftFootprint){ 0 };
}

uint32_t weft_stream_start(WeftFluid *fluid, WeftStreamTerms terms, const WeftFootprint *footprint,
                           WeftLoad load)
{
    uint32_t index = weft_pool_take(&fluid->streams);
    *weft_stream_at(fluid, index) = (WeftStream){ .terms = terms,
                                                  .left = load,
                                                  .load = load,
                                                  .since_ps = fluid->now_ps,
                                                  .loaded_ps = fluid->now_ps,
                                                  .is_used = true };
    fluid->meters[terms.traffic_class].stream_count++;
    attach(fluid, index, footprint);
    return index;
}

void weft_stream_reload(WeftFluid *fluid, uint32_t index, WeftLoad load)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    weft_stream_meter(fluid, stream, -1);
    stream->left = stream->load = load;
    stream->loaded_ps = fluid->now_ps;
    weft_stream_meter(fluid, stream, 1);
    schedule_end(fluid, index);
}

void weft_stream_stop(WeftFluid *fluid, uint32_t index)
{
    detach(fluid, index);
    WeftStream *stream = weft_stream_at(fluid, index);
    WeftClassMeters *meters = &fluid->meters[stream->terms.traffic_class];
    /* Rounding must not pile up. */
    if (--meters->stream_count == 0)
        *meters = (WeftClassMeters){ 0 };
    stream->is_used = false;
    weft_pool_give_back(&fluid->streams, index);
}

static void route_again(WeftFluid *fluid, uint32_t index)
{
    WeftStreamTerms terms = weft_stream_at(fluid, index)->terms;
    detach(fluid, index);
    attach(fluid, index, terms.owner->route(fluid->context, terms.item));
}

void weft_fluid_end_next(WeftFluid *fluid)
{
    uint32_t index = weft_heap_pop(&fluid->ends);
    WeftStream *stream = weft_stream_at(fluid, index);
    if (stream->sender == WEFT_NO_ITEM) {
        route_again(fluid, index);
        return;
    }
    weft_stream_settle(fluid, stream);
    /* The time of its end was rounded. */
    stream->uncounted_bytes += stream->left.bytes;
    stream->left.bytes = 0;
    stream->terms.owner->end(fluid->context, stream->terms.item);
}

void weft_fluid_change_link(WeftFluid *fluid, uint32_t port, WeftLinkChange change)
{
    uint32_t link = weft_link_of(fluid->links, port);
    weft_ledger_note_rate(fluid, link, change.own_bits_per_s);
    fluid->links->bytes_per_ps[link] =
        change.bits_per_s > 0
            ? weft_bytes_per_ps(change.bits_per_s) * weft_link_width(fluid->links, link)
            : (double)INFINITY;
}

void weft_fluid_reroute(WeftFluid *fluid, WeftTime routes_ps)
{
    fluid->routes_ps = routes_ps;
    weft_batch_add(&fluid->batch, fluid->now_ps, 0);
    for (uint32_t i = 1; i < fluid->streams.used; i++) {
        const WeftStream *stream = weft_stream_at(fluid, i);
        if (stream->is_used && stream->sender != WEFT_NO_ITEM)
            route_again(fluid, i);
    }
}

WeftOutage weft_fluid_outage(const WeftFluid *fluid)
{
    WeftOutage outage = fluid->outage;
    outage.awaits_routes = fluid->routes_ps != WEFT_NEVER;
    return outage;
}
