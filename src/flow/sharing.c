/* Finds the rates anew, in the part of the fabric that changes can have touched. In each round
 * every sender moves towards what it is allowed, and adaptive routes away from the fullest links.
 * However far that gets, the rates are then cut to fit the links. */
#include "flow/arbitration.h"

enum {
    MOST_ROUNDS = 40,
    /* A large contest in which little has changed gets fewer. It starts from its last rates. */
    LEAST_ROUNDS = 6,
    FREE_LEGS = 1 << 16,
};

/* Changes below these are not worth another round: on average, and of any one rate or route. */
static const double settled_mean = 0.004, settled_most = 0.03;
/* Logarithms of the factors by which a rate may change in one round. */
static const double least_move = 0.001, most_move = 1.4;
/* How far past full a link may seem to a stream that it holds up. */
static const double most_pressure = 2;

static WeftRival *rival_at(const WeftFluid *fluid, guint place)
{
    return &g_array_index(fluid->contest->rivals, WeftRival, place);
}

/* Senders that all take the same room would swing for ever. So one that turns back may go only half
 * as far, and one that goes on may go further (Riedmiller and Braun's Rprop, 1993). Returns whether
 * all have settled. */
static bool move_rates(WeftFluid *fluid)
{
    double largest = 0, sum = 0;
    for (guint i = 0; i < fluid->contest->rivals->len; i++) {
        WeftRival *rival = rival_at(fluid, i);
        double wanted = rival->growth == 1 ? 0 : log(rival->growth);
        double limit =
            wanted * rival->last_move < 0 ? fabs(rival->last_move) / 2 : rival->most_move * 1.3;
        rival->most_move = CLAMP(limit, least_move, most_move);
        rival->last_move = CLAMP(wanted, -rival->most_move, rival->most_move);
        rival->rate *= rival->last_move == wanted ? rival->growth : exp(rival->last_move);
        largest = MAX(largest, fabs(rival->last_move));
        sum += fabs(rival->last_move);
    }
    return largest < settled_most && sum <= settled_mean * fluid->contest->rivals->len;
}

/* A full link has no queue if all that use it send as fast as they can. */
static bool meets_queues(const WeftFluid *fluid, const WeftFootprint *footprint, double pressure)
{
    double use = pressure * WEFT_QUEUEING_USE > 1 ? WEFT_QUEUEING_USE : 1 / WEFT_QUEUEING_USE;
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count; leg++)
        if (leg->share > 0 && leg->input != WEFT_NONE && leg->to != 0 &&
            fluid->loads[leg->link] > use * weft_link_room(fluid, leg->link))
            return true;
    return false;
}

/* Returns the largest share that moved. */
static double adapt_stream(WeftFluid *fluid, WeftStream *stream, double rate, double boldness)
{
    double pressure =
        stream->free_rate / rate / weft_sender_at(fluid, stream->sender)->stream_count;
    if (!stream->footprint.adapts || !meets_queues(fluid, &stream->footprint, pressure))
        return 0;
    weft_stream_count(fluid, stream);
    pressure = 1 + boldness * (CLAMP(pressure, 1, most_pressure) - 1);
    double moved = weft_footprint_split(&stream->footprint, fluid->links, fluid->loads, pressure);
    weft_footprint_follow_splits(&stream->footprint);
    return moved;
}

static double adapt_streams(WeftFluid *fluid, double boldness)
{
    double moved = 0;
    for (guint i = 0; i < fluid->contest->rivals->len; i++) {
        const WeftRival *rival = rival_at(fluid, i);
        for (uint32_t next = weft_sender_at(fluid, rival->sender)->first_stream; next;
             next = weft_stream_at(fluid, next)->next)
            moved = fmax(moved,
                         adapt_stream(fluid, weft_stream_at(fluid, next), rival->rate, boldness));
    }
    if (moved > 0) {
        weft_contest_list_terms(fluid);
        weft_contest_load(fluid);
    }
    return moved;
}

static void load_links(WeftFluid *fluid)
{
    weft_contest_load(fluid);
    for (guint i = 0; fluid->contest->has_acks && i < fluid->contest->rivals->len; i++) {
        const WeftRival *rival = rival_at(fluid, i);
        for (uint32_t next = weft_sender_at(fluid, rival->sender)->first_stream; next;
             next = weft_stream_at(fluid, next)->next)
            weft_stream_book_acks(fluid, weft_stream_at(fluid, next), rival->rate);
    }
}

static void find_rates(WeftFluid *fluid)
{
    load_links(fluid);
    size_t paid_legs = MOST_ROUNDS * fluid->changed_legs + FREE_LEGS;
    size_t rounds = MIN(LEAST_ROUNDS + paid_legs / (fluid->contest->leg_count + 1), MOST_ROUNDS);
    for (size_t round = 0; round < rounds; round++) {
        /* Routes move ever more gently, and then not at all, so that the rates can settle. */
        double progress = (double)round / (double)rounds;
        double moved = fluid->contest->adapts && progress < 0.5
                           ? adapt_streams(fluid, fmax(1 - 4 * progress, 0))
                           : 0;
        weft_contest_arbitrate(fluid);
        bool has_settled = move_rates(fluid);
        load_links(fluid);
        if (has_settled && moved < settled_mean)
            break;
    }
    weft_contest_fit(fluid);
    load_links(fluid);
}

/* Marks the lanes that wait for credit on the way to the link that limits the rival, and returns
 * that link. On a cycle there may be none. */
static uint32_t follow_limit(WeftFluid *fluid, const WeftRival *rival)
{
    const WeftContest *contest = fluid->contest;
    uint32_t index = rival->limit;
    for (guint steps = 0; index != WEFT_NONE && steps < contest->lanes->len; steps++) {
        const WeftQueue *queue = &g_array_index(contest->queues, WeftQueue, index);
        const WeftContestLane *lane = &g_array_index(contest->lanes, WeftContestLane, queue->lane);
        if (!queue->is_held)
            return lane->link;
        fluid->states[lane->link].is_held = true;
        index = lane->limit;
    }
    return WEFT_NONE;
}

static void take_rate(WeftFluid *fluid, const WeftRival *rival)
{
    WeftSender *sender = weft_sender_at(fluid, rival->sender);
    uint32_t root = follow_limit(fluid, rival);
    sender->use = 0;
    for (uint32_t next = sender->first_stream; next;) {
        WeftStream *stream = weft_stream_at(fluid, next);
        weft_stream_set_rate(fluid, next, rival->rate);
        double use = rival->rate / stream->free_rate;
        bool waits = root != WEFT_NONE && use * sender->stream_count < WEFT_QUEUEING_USE;
        weft_stream_blame(fluid, stream, root, waits ? 1.0 / sender->stream_count - use : 0);
        sender->use += use;
        next = stream->next;
    }
}

static void take_rates(WeftFluid *fluid)
{
    const WeftContest *contest = fluid->contest;
    const WeftContestLink *links = WEFT_CONTEST_ITEMS(contest->links, WeftContestLink);
    for (guint i = 0; i < contest->links->len; i++) {
        fluid->states[links[i].link].is_held = false;
        fluid->states[links[i].link].is_tight = links[i].end_lane > links[i].first_lane;
    }
    for (guint i = 0; i < contest->rivals->len; i++)
        take_rate(fluid, rival_at(fluid, i));
    for (guint i = 0; i < contest->links->len; i++) {
        uint32_t link = links[i].link;
        double idle = fluid->states[link].is_held
                          ? fmax(1 - fluid->loads[link] / weft_link_room(fluid, link), 0)
                          : 0;
        if (idle != fluid->stalls_ps[link].rate)
            weft_meter_set(&fluid->stalls_ps[link], idle, fluid->now_ps);
    }
}

void weft_fluid_share(WeftFluid *fluid)
{
    weft_contest_gather(fluid);
    find_rates(fluid);
    take_rates(fluid);
    fluid->changed_legs = 0;
    fluid->batch = weft_batch_after(fluid->contest->leg_count);
}
