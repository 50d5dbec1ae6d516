/* Finds the rates anew, in the part of the fabric that changes can have touched. Fillings take
 * turns with corrections of the weights and of adaptive routes. The last filling's rates hold, so
 * they never overload a link, however far the corrections got. */
#include "flow/filling.h"

#include <math.h>

enum {
    MOST_FILLINGS = 12,
};

/* Corrections below this are not worth another filling. */
static const double settled = 0.02;
static const double most_weight = 1e4;
/* Of a link that has queues, by which adaptive routing chooses. */
static const double queueing_use = 0.98;

typedef struct {
    WeftFluid *fluid;
    size_t leg_count;
    bool adapts, has_acks;
} Sharing;

static void add_link(WeftFluid *fluid, uint32_t link)
{
    WeftLinkState *state = &fluid->states[link];
    if (state->sharing == fluid->filling->sharing_count)
        return;
    state->sharing = fluid->filling->sharing_count;
    g_array_append_val(fluid->filling->links, link);
}

static void add_sender(Sharing *sharing, uint32_t index)
{
    WeftFluid *fluid = sharing->fluid;
    WeftSender *sender = weft_sender_at(fluid, index);
    if (sender->sharing == fluid->filling->sharing_count)
        return;
    sender->sharing = fluid->filling->sharing_count;
    g_array_append_val(fluid->filling->senders, index);
    /* A host's window is for all its streams together. */
    double slowness = 0;
    for (uint32_t next = sender->first_stream; next;) {
        const WeftStream *stream = weft_stream_at(fluid, next);
        const WeftLeg *legs = stream->footprint.legs;
        for (uint32_t i = 0; i < stream->footprint.leg_count; i++) {
            add_link(fluid, legs[i].link);
            sharing->has_acks |= legs[i].kind == WEFT_LEG_ACK;
        }
        sharing->leg_count += stream->footprint.leg_count;
        sharing->adapts |= stream->footprint.adapts;
        slowness += 1 / stream->terms.most_bytes_per_ps;
        next = stream->next;
    }
    sender->ceiling = slowness > 0 ? 1 / slowness : (double)INFINITY;
}

static void gather(Sharing *sharing)
{
    WeftFluid *fluid = sharing->fluid;
    WeftFilling *filling = fluid->filling;
    filling->sharing_count++;
    g_array_set_size(filling->links, 0);
    g_array_set_size(filling->senders, 0);
    for (guint i = 0; i < fluid->stale_links->len; i++) {
        uint32_t link = g_array_index(fluid->stale_links, uint32_t, i);
        fluid->states[link].is_stale = false;
        add_link(fluid, link);
    }
    g_array_set_size(fluid->stale_links, 0);
    for (guint i = 0; i < filling->links->len; i++) {
        uint32_t link = g_array_index(filling->links, uint32_t, i);
        for (uint32_t index = fluid->states[link].first_turn; index;) {
            const WeftTurn *turn = weft_turn_at(fluid, index);
            if (turn->input == WEFT_NONE)
                add_sender(sharing, turn->sender);
            else
                add_link(fluid, turn->input);
            index = turn->next;
        }
    }
}

static void add_terms(WeftFluid *fluid, WeftSender *sender, const WeftFootprint *footprint)
{
    WeftTerm *terms = fluid->filling->terms;
    uint32_t first = sender->first_term, end = sender->end_term;
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count;
         leg++) {
        if (leg->kind == WEFT_LEG_ACK || leg->share == 0)
            continue;
        uint32_t *term = &weft_turn_at(fluid, leg->turn)->term;
        if (*term - first < end - first && terms[*term].turn == leg->turn) {
            terms[*term].share += leg->share;
        } else {
            *term = end++;
            terms[*term] = (WeftTerm){ leg->share, leg->turn };
        }
    }
    sender->end_term = end;
}

static WeftSender *sender_at(const WeftFluid *fluid, guint place)
{
    return weft_sender_at(fluid, g_array_index(fluid->filling->senders, uint32_t, place));
}

static void list_terms(const Sharing *sharing)
{
    WeftFluid *fluid = sharing->fluid;
    WeftFilling *filling = fluid->filling;
    if (filling->term_limit < sharing->leg_count) {
        filling->term_limit = 2 * sharing->leg_count;
        filling->terms = g_renew(WeftTerm, filling->terms, filling->term_limit);
    }
    for (guint i = 0, count = 0; i < filling->senders->len; i++) {
        WeftSender *sender = sender_at(fluid, i);
        sender->first_term = sender->end_term = count;
        for (uint32_t next = sender->first_stream; next; next = weft_stream_at(fluid, next)->next)
            add_terms(fluid, sender, &weft_stream_at(fluid, next)->footprint);
        count = sender->end_term;
    }
}

/* Each of these returns the largest change that it made, as a share. */
static double correct_weights(WeftFluid *fluid)
{
    double change = 0;
    for (guint i = 0; i < fluid->filling->senders->len; i++) {
        WeftSender *sender = sender_at(fluid, i);
        sender->weight = CLAMP(sender->weight * sender->correction, 1 / most_weight, most_weight);
        change = fmax(change, fabs(sender->correction - 1));
    }
    return change;
}

static bool meets_queues(const WeftFluid *fluid, const WeftFootprint *footprint)
{
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count; leg++)
        if (leg->share > 0 && leg->input != WEFT_NONE && leg->to != 0 &&
            fluid->loads[leg->link] > queueing_use * weft_link_room(fluid, leg->link))
            return true;
    return false;
}

static double correct_stream(const Sharing *sharing, WeftStream *stream, double rate)
{
    WeftFluid *fluid = sharing->fluid;
    double change = 0;
    if (sharing->has_acks) {
        double ack_share = fluid->links->plan->classes[stream->terms.traffic_class].ack_share;
        change = 4 * ack_share * fabs(rate - stream->ack_rate) / stream->free_rate;
        weft_stream_book_acks(fluid, stream, rate);
    }
    if (!stream->footprint.adapts || !meets_queues(fluid, &stream->footprint))
        return change;
    weft_stream_count(fluid, stream);
    return fmax(change,
                weft_footprint_balance(&stream->footprint, rate, fluid->links, fluid->loads));
}

static double correct_streams(const Sharing *sharing)
{
    WeftFluid *fluid = sharing->fluid;
    double change = 0;
    for (guint i = 0; (sharing->adapts || sharing->has_acks) && i < fluid->filling->senders->len;
         i++) {
        const WeftSender *sender = sender_at(fluid, i);
        for (uint32_t next = sender->first_stream; next; next = weft_stream_at(fluid, next)->next)
            change =
                fmax(change, correct_stream(sharing, weft_stream_at(fluid, next), sender->rate));
    }
    if (sharing->adapts && change > 0)
        list_terms(sharing);
    return change;
}

static void take_rate(const Sharing *sharing, const WeftSender *sender, uint32_t index)
{
    WeftFluid *fluid = sharing->fluid;
    WeftStream *stream = weft_stream_at(fluid, index);
    weft_stream_set_rate(fluid, index, sender->rate);
    if (sharing->has_acks)
        weft_stream_book_acks(fluid, stream, sender->rate);
    stream->root = sender->root;
    stream->wait_share = sender->root == WEFT_NONE
                             ? 0
                             : 1.0 / sender->stream_count - sender->rate / stream->free_rate;
}

static void take_rates(const Sharing *sharing)
{
    WeftFluid *fluid = sharing->fluid;
    for (guint i = 0; i < fluid->filling->senders->len; i++) {
        const WeftSender *sender = sender_at(fluid, i);
        for (uint32_t next = sender->first_stream; next; next = weft_stream_at(fluid, next)->next)
            take_rate(sharing, sender, next);
    }
    for (guint i = 0; i < fluid->filling->links->len; i++) {
        uint32_t link = g_array_index(fluid->filling->links, uint32_t, i);
        double idle = fluid->states[link].is_held
                          ? fmax(1 - fluid->loads[link] / weft_link_room(fluid, link), 0)
                          : 0;
        if (idle != fluid->stalls_ps[link].rate)
            weft_meter_set(&fluid->stalls_ps[link], idle, fluid->now_ps);
    }
}

void weft_fluid_share(WeftFluid *fluid)
{
    Sharing sharing = { .fluid = fluid };
    gather(&sharing);
    list_terms(&sharing);
    weft_fill(fluid);
    for (int fillings = 1; fillings < MOST_FILLINGS; fillings++) {
        double of_weights = correct_weights(fluid), of_streams = correct_streams(&sharing);
        if (of_weights >= settled || of_streams > 0)
            weft_fill(fluid);
        if (fmax(of_weights, of_streams) < settled)
            break;
    }
    take_rates(&sharing);
    fluid->sharing_ps = WEFT_NEVER;
    fluid->credit_legs = -(double)sharing.leg_count;
}
