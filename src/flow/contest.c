#include "flow/contest.h"

enum {
    UNSEEN,
    OPEN,
    DONE,
};

WeftContest *weft_contest_new(const WeftFlowPlan *plan, uint32_t class_count)
{
    WeftContest *contest = g_new0(WeftContest, 1);
    contest->links = g_array_new(false, false, sizeof(WeftContestLink));
    contest->lanes = g_array_new(false, false, sizeof(WeftContestLane));
    contest->queues = g_array_new(false, false, sizeof(WeftQueue));
    contest->rivals = g_array_new(false, false, sizeof(WeftRival));
    contest->terms = g_array_new(false, false, sizeof(WeftTerm));
    contest->order = g_array_new(false, false, sizeof(uint32_t));
    for (size_t group = 0; group < WEFT_MAX_LANES; group++)
        contest->group_weights[group] = 1;
    for (uint32_t i = 0; i < class_count; i++)
        contest->group_weights[plan->classes[i].lane_group] = plan->classes[i].lane_weight;
    return contest;
}

void weft_contest_free(WeftContest *contest)
{
    GArray *arrays[] = { contest->links,  contest->lanes, contest->queues,
                         contest->rivals, contest->terms, contest->order };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(contest);
}

static inline void add_link(WeftFluid *fluid, uint32_t link)
{
    WeftLinkState *state = &fluid->states[link];
    if (state->contest == fluid->contest->number)
        return;
    state->contest = fluid->contest->number;
    state->place = fluid->contest->links->len;
    g_array_append_vals(fluid->contest->links, &(WeftContestLink){ .link = link }, 1);
}

static void add_legs(WeftFluid *fluid, const WeftFootprint *footprint)
{
    WeftContest *contest = fluid->contest;
    for (uint32_t i = 0; i < footprint->leg_count; i++) {
        add_link(fluid, footprint->legs[i].link);
        contest->has_acks |= footprint->legs[i].kind == WEFT_LEG_ACK;
    }
    contest->leg_count += footprint->leg_count;
    contest->adapts |= footprint->adapts;
}

/* It starts from the rate at which it sends. */
static void add_rival(WeftFluid *fluid, uint32_t index)
{
    WeftSender *sender = weft_sender_at(fluid, index);
    if (sender->contest == fluid->contest->number)
        return;
    sender->contest = fluid->contest->number;
    sender->place = fluid->contest->rivals->len;
    double ceiling = INFINITY, window_ps = 0, free_slowness = 0;
    for (uint32_t next = sender->first_stream; next;) {
        const WeftStream *stream = weft_stream_at(fluid, next);
        add_legs(fluid, &stream->footprint);
        ceiling = MIN(ceiling, stream->terms.most_bytes_per_ps);
        window_ps += stream->terms.window_ps;
        free_slowness += 1 / stream->free_rate;
        next = stream->next;
    }
    WeftRival rival = { .rate = (sender->use > 0 ? sender->use : 1) / free_slowness,
                        .ceiling = window_ps > 0 ? fmin(ceiling, 1 / window_ps) : ceiling,
                        .most_move = INFINITY,
                        .sender = index };
    g_array_append_val(fluid->contest->rivals, rival);
}

/* Returns how many turns they have. */
static uint32_t find_links(WeftFluid *fluid)
{
    GArray *links = fluid->contest->links;
    for (guint i = 0; i < fluid->stale_links->len; i++) {
        uint32_t link = g_array_index(fluid->stale_links, uint32_t, i);
        fluid->states[link].is_stale = false;
        add_link(fluid, link);
    }
    g_array_set_size(fluid->stale_links, 0);
    uint32_t turn_count = 0;
    for (guint i = 0; i < links->len; i++) {
        uint32_t link = g_array_index(links, WeftContestLink, i).link;
        for (uint32_t index = fluid->states[link].first_turn; index; turn_count++) {
            const WeftTurn *turn = weft_turn_at(fluid, index);
            if (turn->input == WEFT_NONE)
                add_rival(fluid, turn->sender);
            else
                add_link(fluid, turn->input);
            index = turn->next;
        }
    }
    return turn_count;
}

/* Numbers the turns of the lowest lane from `least` up. Returns the next lane, or UINT_MAX. */
static unsigned take_lane(WeftFluid *fluid, WeftContestLane *lane, unsigned least)
{
    unsigned next = UINT_MAX;
    for (uint32_t index = fluid->states[lane->link].first_turn; index;) {
        WeftTurn *turn = weft_turn_at(fluid, index);
        if (turn->lane == least)
            turn->queue = lane->end_queue++;
        else if (turn->lane > least)
            next = MIN(next, turn->lane);
        index = turn->next;
    }
    return next;
}

static void list_lanes(WeftFluid *fluid, uint32_t turn_count)
{
    WeftContest *contest = fluid->contest;
    g_array_set_size(contest->lanes, turn_count);
    WeftContestLane *lanes = WEFT_CONTEST_ITEMS(contest->lanes, WeftContestLane);
    uint32_t lane_count = 0, queue_count = 0;
    for (guint i = 0; i < contest->links->len; i++) {
        WeftContestLink *link = &g_array_index(contest->links, WeftContestLink, i);
        link->first_lane = lane_count;
        for (unsigned number = 0; number != UINT_MAX;) {
            WeftContestLane lane = { .first_queue = queue_count,
                                     .end_queue = queue_count,
                                     .link = link->link,
                                     .number = (uint8_t)number };
            number = take_lane(fluid, &lane, number);
            if (lane.end_queue > queue_count)
                lanes[lane_count++] = lane;
            queue_count = lane.end_queue;
        }
        link->end_lane = lane_count;
    }
    g_array_set_size(contest->lanes, lane_count);
}

static uint32_t find_lane(const WeftFluid *fluid, uint32_t link, uint8_t number)
{
    const WeftContest *contest = fluid->contest;
    uint32_t lane =
        g_array_index(contest->links, WeftContestLink, fluid->states[link].place).first_lane;
    while (g_array_index(contest->lanes, WeftContestLane, lane).number != number)
        lane++;
    return lane;
}

static void list_queues(WeftFluid *fluid, uint32_t turn_count)
{
    WeftContest *contest = fluid->contest;
    g_array_set_size(contest->queues, turn_count);
    for (guint i = 0; i < contest->links->len; i++) {
        uint32_t link = g_array_index(contest->links, WeftContestLink, i).link;
        for (uint32_t index = fluid->states[link].first_turn; index;) {
            const WeftTurn *turn = weft_turn_at(fluid, index);
            g_array_index(contest->queues, WeftQueue, turn->queue) = (WeftQueue){
                .count = turn->queues,
                .lane = find_lane(fluid, link, turn->lane),
                .input = turn->input == WEFT_NONE
                             ? contest->lanes->len + weft_sender_at(fluid, turn->sender)->place
                             : find_lane(fluid, turn->input, turn->input_lane),
            };
            index = turn->next;
        }
    }
}

/* Depth first, against the traffic. An open lane's `limit` is the next queue to look at. */
static void order_from(WeftContest *contest, uint32_t start, uint32_t *unplaced)
{
    WeftContestLane *lanes = WEFT_CONTEST_ITEMS(contest->lanes, WeftContestLane);
    uint32_t *order = WEFT_CONTEST_ITEMS(contest->order, uint32_t), depth = 0;
    for (uint32_t next = start; next != WEFT_NONE || depth > 0;) {
        if (next < contest->lanes->len) {
            contest->has_cycle |= lanes[next].visit == OPEN;
            if (lanes[next].visit == UNSEEN) {
                lanes[next].visit = OPEN;
                lanes[next].limit = lanes[next].first_queue;
                order[depth++] = next;
            }
        }
        WeftContestLane *lane = &lanes[order[depth - 1]];
        next = WEFT_NONE;
        if (lane->limit < lane->end_queue) {
            next = g_array_index(contest->queues, WeftQueue, lane->limit++).input;
        } else {
            lane->visit = DONE;
            order[--*unplaced] = order[--depth];
        }
    }
}

/* The search's stack grows up from the start of `order`, and the result down from its end. */
static void order_lanes(WeftContest *contest)
{
    uint32_t unplaced = contest->lanes->len;
    g_array_set_size(contest->order, unplaced);
    for (uint32_t lane = 0; lane < contest->lanes->len; lane++)
        if (g_array_index(contest->lanes, WeftContestLane, lane).visit == UNSEEN)
            order_from(contest, lane, &unplaced);
}

static void add_terms(WeftFluid *fluid, WeftRival *rival, const WeftFootprint *footprint)
{
    WeftTerm *terms = WEFT_CONTEST_ITEMS(fluid->contest->terms, WeftTerm);
    WeftQueue *queues = WEFT_CONTEST_ITEMS(fluid->contest->queues, WeftQueue);
    uint32_t first = rival->first_term, end = rival->end_term;
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count;
         leg++) {
        if (leg->kind == WEFT_LEG_ACK || leg->share == 0)
            continue;
        uint32_t queue = weft_turn_at(fluid, leg->turn)->queue, *term = &queues[queue].term;
        if (*term - first < end - first && terms[*term].queue == queue) {
            terms[*term].share += leg->share;
        } else {
            *term = end++;
            terms[*term] = (WeftTerm){ leg->share, queue };
        }
    }
    rival->end_term = end;
}

/* A queue that holds less than one whole flow is often empty, and so misses some of its turns. The
 * square root is calibrated against packets. Without back-pressure, senders get equal rates. */
static double weight_of(const WeftFluid *fluid, double queues, double flows)
{
    flows = MAX(flows, DBL_EPSILON);
    if (!fluid->links->plan->has_back_pressure)
        return flows;
    return flows < queues ? sqrt(flows * queues) : queues;
}

static void weigh_queues(const WeftFluid *fluid, uint32_t term_count)
{
    const WeftContest *contest = fluid->contest;
    WeftQueue *queues = WEFT_CONTEST_ITEMS(contest->queues, WeftQueue);
    for (guint i = 0; i < contest->queues->len; i++)
        queues[i].weight = 0;
    for (uint32_t i = 0; i < term_count; i++) {
        WeftTerm term = g_array_index(contest->terms, WeftTerm, i);
        queues[term.queue].weight += term.share;
    }
    for (guint i = 0; i < contest->queues->len; i++)
        queues[i].weight = weight_of(fluid, (double)queues[i].count, queues[i].weight);
}

void weft_contest_list_terms(WeftFluid *fluid)
{
    WeftContest *contest = fluid->contest;
    g_array_set_size(contest->terms, (guint)contest->leg_count);
    uint32_t count = 0;
    for (guint i = 0; i < contest->rivals->len; i++) {
        WeftRival *rival = &g_array_index(contest->rivals, WeftRival, i);
        rival->first_term = rival->end_term = count;
        for (uint32_t next = weft_sender_at(fluid, rival->sender)->first_stream; next;
             next = weft_stream_at(fluid, next)->next)
            add_terms(fluid, rival, &weft_stream_at(fluid, next)->footprint);
        count = rival->end_term;
    }
    weigh_queues(fluid, count);
}

void weft_contest_gather(WeftFluid *fluid)
{
    WeftContest *contest = fluid->contest;
    contest->number++;
    contest->has_cycle = contest->adapts = contest->has_acks = false;
    contest->leg_count = 0;
    g_array_set_size(contest->links, 0);
    g_array_set_size(contest->rivals, 0);
    uint32_t turn_count = find_links(fluid);
    list_lanes(fluid, turn_count);
    list_queues(fluid, turn_count);
    order_lanes(contest);
    weft_contest_list_terms(fluid);
}
