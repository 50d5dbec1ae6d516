#include "flow/arbitration.h"

/* A queue that is only just full holds up no lane. */
static const double slack = 1.0005;
/* Rates within this factor of the highest are taken to want more. */
static const double near_top = 0.98;

void weft_contest_load(WeftFluid *fluid)
{
    const WeftContest *contest = fluid->contest;
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue);
    const WeftTerm *terms = WEFT_CONTEST_ITEMS(contest->terms, WeftTerm);
    for (guint i = 0; i < contest->queues->len; i++)
        queues[i].rate = 0;
    for (guint i = 0; i < contest->rivals->len; i++) {
        WeftRival rival = g_array_index(contest->rivals, WeftRival, i);
        for (uint32_t term = rival.first_term; term < rival.end_term; term++)
            queues[terms[term].queue].rate += terms[term].share * rival.rate;
    }
    for (guint i = 0; i < contest->links->len; i++)
        fluid->loads[g_array_index(contest->links, WeftContestLink, i).link] = 0;
    for (guint i = 0; i < contest->lanes->len; i++) {
        const WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane, i);
        for (uint32_t queue = lane->first_queue; queue < lane->end_queue; queue++)
            fluid->loads[lane->link] += queues[queue].rate;
    }
}

/* The rate for each unit of weight at which the queues fill the room, if those above it are cut
 * down to it. With room to spare, the highest divide that. */
static double fair_level(const WeftQueue *first, const WeftQueue *end, double room)
{
    if (end == first + 1)
        return room / first->weight;
    double all = 0, top = 0;
    for (const WeftQueue *queue = first; queue < end; queue++) {
        double own = queue->rate / queue->weight;
        all += queue->rate;
        top = own > top ? own : top;
    }
    double level = all <= room ? near_top * top : 0;
    for (;;) {
        double below = 0, weight = 0;
        for (const WeftQueue *queue = first; queue < end; queue++) {
            /* A branch here could not be predicted. */
            double is_below = queue->rate < level * queue->weight;
            below += is_below * queue->rate;
            weight += (1 - is_below) * queue->weight;
        }
        double next = weight > 0 ? (room - below) / weight : level;
        if (all <= room || next <= level * (1 + 1e-9))
            return next;
        level = next;
    }
}

static void allow(WeftQueue *first, WeftQueue *end, double room)
{
    double level = fair_level(first, end, room);
    for (WeftQueue *queue = first; queue < end; queue++) {
        queue->allowed = level * queue->weight;
        queue->is_held = false;
    }
}

/* Groups of lanes divide a link by their weights, and each group's queues divide its part. */
static void allow_groups(const WeftContest *contest, const WeftContestLane *first,
                         const WeftContestLane *last, double room)
{
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue), groups[WEFT_MAX_LANES];
    uint32_t bounds[WEFT_MAX_LANES + 1] = { first->first_queue }, count = 0;
    for (const WeftContestLane *lane = first; lane <= last; lane++) {
        unsigned group = lane->number / WEFT_MAX_LANES;
        if (lane == first || group != lane[-1].number / WEFT_MAX_LANES)
            groups[count++] = (WeftQueue){ .weight = contest->group_weights[group] };
        for (uint32_t queue = lane->first_queue; queue < lane->end_queue; queue++)
            groups[count - 1].rate += queues[queue].rate;
        bounds[count] = lane->end_queue;
    }
    allow(groups, groups + count, room);
    for (uint32_t i = 0; i < count; i++)
        allow(queues + bounds[i], queues + bounds[i + 1], groups[i].allowed);
}

static void allow_link(const WeftFluid *fluid, const WeftContestLink *link)
{
    const WeftContest *contest = fluid->contest;
    const WeftContestLane *lanes = WEFT_CONTEST_ITEMS(contest->lanes, WeftContestLane);
    const WeftContestLane *first = &lanes[link->first_lane], *last = &lanes[link->end_lane - 1];
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue);
    double room = weft_link_room(fluid, link->link);
    if (first->number / WEFT_MAX_LANES == last->number / WEFT_MAX_LANES)
        allow(queues + first->first_queue, queues + last->end_queue, room);
    else
        allow_groups(contest, first, last, room);
}

/* No queue is cut by more than its lane, or a cut would grow at each hop back. */
static void hold(WeftQueue *first, WeftQueue *end, double growth)
{
    double rate = 0;
    for (const WeftQueue *queue = first; queue < end; queue++)
        rate += queue->rate;
    double level = fair_level(first, end, rate * growth * slack);
    for (WeftQueue *queue = first; queue < end; queue++) {
        double allowed = MAX(level * queue->weight, MIN(growth, 1) * queue->rate);
        queue->is_held = allowed < queue->allowed;
        queue->allowed = MIN(queue->allowed, allowed);
    }
}

static inline void limit_input(const WeftContest *contest, uint32_t index)
{
    const WeftQueue *queue = &g_array_index(contest->queues, WeftQueue, index);
    if (queue->input < contest->lanes->len) {
        WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane, queue->input);
        if (queue->allowed < lane->growth * queue->rate) {
            lane->growth = queue->allowed / queue->rate;
            lane->limit = index;
        }
        return;
    }
    WeftRival *rival =
        &g_array_index(contest->rivals, WeftRival, queue->input - contest->lanes->len);
    if (queue->allowed < rival->growth * queue->rate) {
        rival->growth = queue->allowed / queue->rate;
        rival->limit = index;
    }
}

/* On a cycle, word of a full link may not get back to its senders by the lanes. */
static void limit_by_own_queues(const WeftContest *contest, WeftRival *rival)
{
    for (uint32_t term = rival->first_term; term < rival->end_term; term++) {
        uint32_t index = g_array_index(contest->terms, WeftTerm, term).queue;
        const WeftQueue *queue = &g_array_index(contest->queues, WeftQueue, index);
        if (!queue->is_held && queue->allowed * slack < rival->growth * queue->rate) {
            rival->growth = queue->allowed * slack / queue->rate;
            rival->limit = index;
        }
    }
}

static void lift_limits(const WeftContest *contest)
{
    for (guint i = 0; i < contest->lanes->len; i++) {
        WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane, i);
        lane->growth = DBL_MAX;
        lane->limit = WEFT_NONE;
    }
    for (guint i = 0; i < contest->rivals->len; i++) {
        WeftRival *rival = &g_array_index(contest->rivals, WeftRival, i);
        rival->growth = rival->ceiling / rival->rate;
        rival->limit = WEFT_NONE;
    }
}

void weft_contest_arbitrate(WeftFluid *fluid)
{
    const WeftContest *contest = fluid->contest;
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue);
    lift_limits(contest);
    for (guint i = 0; i < contest->links->len; i++) {
        const WeftContestLink *link = &g_array_index(contest->links, WeftContestLink, i);
        if (link->end_lane > link->first_lane)
            allow_link(fluid, link);
    }
    for (uint32_t i = 0; contest->has_cycle && i < contest->queues->len; i++)
        limit_input(contest, i);
    for (guint i = 0; i < contest->order->len; i++) {
        const WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane,
                                                     g_array_index(contest->order, uint32_t, i));
        if (lane->limit != WEFT_NONE)
            hold(queues + lane->first_queue, queues + lane->end_queue, lane->growth);
        for (uint32_t queue = lane->first_queue; queue < lane->end_queue; queue++)
            limit_input(contest, queue);
    }
    for (guint i = 0; contest->has_cycle && i < contest->rivals->len; i++)
        limit_by_own_queues(contest, &g_array_index(contest->rivals, WeftRival, i));
}

void weft_contest_fit(WeftFluid *fluid)
{
    const WeftContest *contest = fluid->contest;
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue);
    for (guint i = 0; i < contest->lanes->len; i++) {
        const WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane, i);
        double room = weft_link_room(fluid, lane->link), load = fluid->loads[lane->link];
        for (uint32_t queue = lane->first_queue; queue < lane->end_queue; queue++)
            queues[queue].allowed = load > room ? room / load : 1;
    }
    for (guint i = 0; i < contest->rivals->len; i++) {
        WeftRival *rival = &g_array_index(contest->rivals, WeftRival, i);
        double factor = 1;
        for (uint32_t term = rival->first_term; term < rival->end_term; term++)
            factor =
                MIN(factor, queues[g_array_index(contest->terms, WeftTerm, term).queue].allowed);
        rival->rate *= factor;
    }
}
