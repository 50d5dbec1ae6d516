/* Keeps the senders, and the turns at each link, that the streams need. */
#include "flow/fluid_state.h"

static uint32_t find_sender(WeftFluid *fluid, WeftStreamTerms terms)
{
    bool takes_turns = terms.host != WEFT_NONE && fluid->links->plan->has_back_pressure;
    uint32_t home = takes_turns ? terms.host * fluid->class_count + terms.traffic_class : WEFT_NONE;
    if (takes_turns && fluid->host_senders[home] != WEFT_NO_ITEM)
        return fluid->host_senders[home];
    uint32_t index = weft_pool_take(&fluid->senders);
    *weft_sender_at(fluid, index) = (WeftSender){ .home = home };
    if (takes_turns)
        fluid->host_senders[home] = index;
    return index;
}

static uint32_t add_turn(WeftFluid *fluid, uint32_t link, WeftTurn turn)
{
    uint32_t index = weft_pool_take(&fluid->turns);
    turn.next = fluid->states[link].first_turn;
    *weft_turn_at(fluid, index) = turn;
    weft_turn_at(fluid, turn.next)->previous = index;
    return fluid->states[link].first_turn = index;
}

static bool is_same_turn(const WeftTurn *turn, const WeftTurn *other)
{
    return turn->input == other->input && turn->sender == other->sender &&
           turn->lane == other->lane && turn->input_lane == other->input_lane;
}

/* Without back-pressure, it does not matter by which input a sender comes. */
static WeftTurn turn_for(const WeftFluid *fluid, const WeftLeg *leg, uint32_t sender)
{
    if (!fluid->links->plan->has_back_pressure || leg->input == WEFT_NONE)
        return (WeftTurn){
            .input = WEFT_NONE, .sender = sender, .queues = leg->queues, .lane = leg->lane
        };
    return (WeftTurn){ .input = leg->input,
                       .queues = (float)weft_link_width(fluid->links, leg->input),
                       .lane = leg->lane,
                       .input_lane = leg->input_lane };
}

/* The turn of a sender that has just come is the first at its link, if it is there at all. */
static uint32_t find_turn(WeftFluid *fluid, const WeftLeg *leg, uint32_t sender)
{
    WeftTurn wanted = turn_for(fluid, leg, sender);
    bool is_new = wanted.sender && weft_sender_at(fluid, sender)->stream_count == 1;
    for (uint32_t index = fluid->states[leg->link].first_turn; index;) {
        const WeftTurn *turn = weft_turn_at(fluid, index);
        if (is_same_turn(turn, &wanted))
            return index;
        index = is_new ? WEFT_NO_ITEM : turn->next;
    }
    return add_turn(fluid, leg->link, wanted);
}

void weft_stream_join(WeftFluid *fluid, uint32_t index)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    stream->sender = find_sender(fluid, stream->terms);
    WeftSender *sender = weft_sender_at(fluid, stream->sender);
    stream->previous = WEFT_NO_ITEM;
    stream->next = sender->first_stream;
    weft_stream_at(fluid, stream->next)->previous = sender->first_stream = index;
    sender->stream_count++;
    WeftLeg *legs = stream->footprint.legs;
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++) {
        if (legs[i].kind == WEFT_LEG_ACK)
            continue;
        legs[i].turn = find_turn(fluid, &legs[i], stream->sender);
        weft_turn_at(fluid, legs[i].turn)->legs++;
    }
}

static void drop_turn(WeftFluid *fluid, uint32_t link, uint32_t index)
{
    const WeftTurn *turn = weft_turn_at(fluid, index);
    weft_turn_at(fluid, turn->next)->previous = turn->previous;
    if (turn->previous)
        weft_turn_at(fluid, turn->previous)->next = turn->next;
    else
        fluid->states[link].first_turn = turn->next;
    weft_pool_give_back(&fluid->turns, index);
}

void weft_stream_leave(WeftFluid *fluid, uint32_t index)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    const WeftLeg *legs = stream->footprint.legs;
    for (uint32_t i = 0; i < stream->footprint.leg_count; i++)
        if (legs[i].kind != WEFT_LEG_ACK && --weft_turn_at(fluid, legs[i].turn)->legs == 0)
            drop_turn(fluid, legs[i].link, legs[i].turn);
    WeftSender *sender = weft_sender_at(fluid, stream->sender);
    weft_stream_at(fluid, stream->next)->previous = stream->previous;
    if (stream->previous)
        weft_stream_at(fluid, stream->previous)->next = stream->next;
    else
        sender->first_stream = stream->next;
    if (--sender->stream_count == 0) {
        if (sender->home != WEFT_NONE)
            fluid->host_senders[sender->home] = WEFT_NO_ITEM;
        weft_pool_give_back(&fluid->senders, stream->sender);
    }
    stream->sender = WEFT_NO_ITEM;
}
