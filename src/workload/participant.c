#include "workload/participant.h"

#include "base/random.h"

static WeftEnvelope envelope_of(const WeftParticipant *participant)
{
    return (WeftEnvelope){ .tag = participant->step.tag % WEFT_TAG_COUNT,
                           .instance = participant->instance % WEFT_INSTANCE_COUNT,
                           .continues = participant->step.continues };
}

static WeftStepKind advance_stream(WeftParticipant *participant, WeftInbox *inbox)
{
    const WeftCollective *collective = participant->collective;
    const WeftAlgorithm *algorithm = collective->algorithm;
    WeftStep *step = &participant->step;
    while (
        step->kind == WEFT_STEP_NOTHING ||
        (step->kind == WEFT_STEP_RECEIVE &&
         weft_inbox_take(inbox, envelope_of(participant), step->count, &participant->clock_ps))) {
        *step = (WeftStep){ 0 };
        if (!(participant->is_abridged ? algorithm->abridged_step : algorithm->step)(
                collective, participant->rank, participant->next_index, step))
            return step->kind = WEFT_STEP_NOTHING;
        participant->next_index += 1 + algorithm->has_two_streams;
    }
    return step->kind;
}

static void change_streams(WeftParticipant *participant)
{
    WeftStep step = participant->step;
    uint64_t index = participant->next_index;
    participant->step = participant->other_step;
    participant->next_index = participant->other_index;
    participant->other_step = step;
    participant->other_index = index;
}

WeftStepKind weft_participant_advance(WeftParticipant *participant, WeftInbox *inbox)
{
    if (participant->next_index == 0) {
        if (weft_collective_is_idle(participant->collective))
            return WEFT_STEP_NOTHING;
        participant->other_index = 1;
    }
    WeftStepKind kind = advance_stream(participant, inbox);
    if (!participant->collective->algorithm->has_two_streams)
        return kind;
    /* The stream that has just moved goes second. */
    change_streams(participant);
    WeftStepKind other = advance_stream(participant, inbox);
    if (other == WEFT_STEP_SEND || kind == WEFT_STEP_NOTHING)
        return other;
    change_streams(participant);
    return kind;
}

void weft_participant_send(WeftParticipant *participant, WeftMessage *message)
{
    const WeftCollective *collective = participant->collective;
    WeftStep *step = &participant->step;
    uint32_t host = collective->hosts[participant->rank];
    WeftDraw draw = weft_draw(collective->seed, host, WEFT_DRAW_MESSAGE,
                              participant->instance << 32 ^ participant->next_index);
    step->kind = WEFT_STEP_NOTHING;
    *message = (WeftMessage){
        .created_ps = participant->clock_ps,
        .bytes = step->bytes,
        .source = host,
        .destination = collective->hosts[step->peer],
        .salt = draw.words[0],
        .envelope = envelope_of(participant),
        .more_receivers = step->more_receivers,
        .group = collective->communicator,
        .addressing = step->addressing,
        .route = step->route,
        .phase = step->phase,
        .source_slot = weft_endpoint_slot(weft_rank_endpoint(collective, participant->rank)),
        .destination_slot = weft_endpoint_slot(weft_rank_endpoint(collective, step->peer))
    };
}

uint64_t weft_participant_missing(const WeftParticipant *participant, const WeftInbox *inbox)
{
    return participant->step.count - weft_inbox_count(inbox, envelope_of(participant));
}
