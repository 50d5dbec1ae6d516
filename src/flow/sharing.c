/* Finds the rates anew, in the part of the fabric that changes can have touched. In each round every
 * sender moves towards what it is allowed, and adaptive routes away from the fullest links. However
 * far that gets, the rates are then cut to fit the links. */
#include "flow/arbitration.h"
#include <stdlib.h>
#include <stdio.h>
static double P(const char *name, double value) { const char *text = getenv(name); return text ? atof(text) : value; }

enum {
    MOST_ROUNDS = 40,
    /* A sharing of so many is never put off. */
    FREE_LEGS = 512,
    /* Later ones go only half way, since senders that all take the same room would swing. */
    BOLD_ROUNDS = 3,
};

/* Changes below this are not worth another round. */
static const double settled = 0.004;
/* Of a link that has queues, by which adaptive routing chooses. */
static const double queueing_use = 0.98;

static WeftRival *rival_at(const WeftFluid *fluid, guint place)
{
    return &g_array_index(fluid->contest->rivals, WeftRival, place);
}

/* Each of these returns the largest change that it made, as a share. */
static double move_rates(WeftFluid *fluid, bool is_first)
{
    double change = 0, up = P("UP",1.3), down = P("DOWN",0.5), first = P("FIRST",1.4);
    for (guint i = 0; i < fluid->contest->rivals->len; i++) {
        WeftRival *rival = rival_at(fluid, i);
        double wanted = log(rival->growth);
        if (is_first)
            rival->most_move = first;
        else if (wanted * rival->last_move < 0)
            rival->most_move = fmax(fabs(rival->last_move) * down, P("MINM",0.001));
        else
            rival->most_move = fmin(rival->most_move * up, first);
        rival->last_move = CLAMP(wanted, -rival->most_move, rival->most_move);
        change = fmax(change, fabs(rival->last_move));
        rival->rate *= rival->last_move == wanted ? rival->growth : exp(rival->last_move);
    }
    return change;
}

/* A full link has no queue if all that use it send as fast as they can. */
static bool meets_queues(const WeftFluid *fluid, const WeftStream *stream, double rate)
{
    uint32_t turns = weft_sender_at(fluid, stream->sender)->stream_count;
    double use = rate * turns < queueing_use * stream->free_rate ? queueing_use : 1 / queueing_use;
    const WeftLeg *legs = stream->footprint.legs;
    for (const WeftLeg *leg = legs; leg < legs + stream->footprint.leg_count; leg++)
        if (leg->share > 0 && leg->input != WEFT_NONE && leg->to != 0 &&
            fluid->loads[leg->link] > use * weft_link_room(fluid, leg->link))
            return true;
    return false;
}

static double adapt_stream(WeftFluid *fluid, WeftStream *stream, double rate)
{
    if (fluid->contest->has_acks)
        weft_stream_book_acks(fluid, stream, rate);
    if (!stream->footprint.adapts || !meets_queues(fluid, stream, rate))
        return 0;
    weft_stream_count(fluid, stream);
    return weft_footprint_balance(&stream->footprint, rate, fmin(stream->free_rate / rate / weft_sender_at(fluid, stream->sender)->stream_count, P("PRESS",2)), fluid->links, fluid->loads);
}

static double adapt_streams(WeftFluid *fluid, bool may_move)
{
    const WeftContest *contest = fluid->contest;
    double change = 0;
    for (guint i = 0; ((contest->adapts && may_move) || contest->has_acks) && i < contest->rivals->len; i++) {
        const WeftRival *rival = rival_at(fluid, i);
        for (uint32_t next = weft_sender_at(fluid, rival->sender)->first_stream; next;
             next = weft_stream_at(fluid, next)->next)
            change = fmax(change, adapt_stream(fluid, weft_stream_at(fluid, next), rival->rate));
    }
    if (change > 0) {
        weft_contest_list_terms(fluid);
        weft_contest_load(fluid);
    }
    return change;
}

static void find_rates(WeftFluid *fluid)
{
    weft_contest_load(fluid);
    int rounds = (int)P("ROUNDS", MOST_ROUNDS), round;
    for (round = 0; round < rounds; round++) {
        double of_routes = adapt_streams(fluid, round < P("ADAPT",12));
        weft_contest_arbitrate(fluid);
        double of_rates = move_rates(fluid, round == 0);
        weft_contest_load(fluid);
        if (of_rates < settled && of_routes < 4 * settled)
            break;
    }
    if (getenv("TRACE")) fprintf(stderr, "%ld rivals %u legs %zu rounds %d\n", fluid->now_ps, fluid->contest->rivals->len, fluid->contest->leg_count, round);
    weft_contest_fit(fluid);
    weft_contest_load(fluid);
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
        if (fluid->contest->has_acks)
            weft_stream_book_acks(fluid, stream, rival->rate);
        double use = rival->rate / stream->free_rate;
        stream->root = root;
        stream->wait_share = root == WEFT_NONE ? 0 : 1.0 / sender->stream_count - use;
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
    fluid->sharing_ps = WEFT_NEVER;
    fluid->credit_legs = FREE_LEGS - (double)fluid->contest->leg_count;
}
