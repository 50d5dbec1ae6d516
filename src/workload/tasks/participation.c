#include "workload/in_switch/algorithm.h"
#include "workload/participant.h"
#include "workload/placement.h"
#include "workload/tasks/state.h"

enum {
    SERIAL_OF_ANY_SOURCE = WEFT_SERIAL_COUNT - 1,
};

/* It exists from the first message or the task's beginning, whichever comes first. */
struct WeftParticipation {
    uint32_t rank, call, task;
    bool is_receiving, joins_all_pairs;
    WeftInbox inbox;
    /* The balances of weft_count_piece, each NULL until it is needed. Where all pairs are joined,
     * no rank gets more than a repeat ahead: they are by odd or even instance, then by position. */
    GHashTable *arrived_pieces; /* by source host, serial and instance */
    uint32_t *pieces_of_pairs[2];
    WeftParticipant participant;
};

static void free_participation(void *pointer)
{
    WeftParticipation *own = pointer;
    weft_inbox_clear(&own->inbox);
    g_clear_pointer(&own->arrived_pieces, g_hash_table_unref);
    g_free(own->pieces_of_pairs[0]);
    g_free(own->pieces_of_pairs[1]);
    g_free(own);
}

static WeftParticipation *participation_of(WeftTaskHost *host, uint32_t rank, uint32_t call)
{
    WeftParticipation *own = host->latest_participation;
    if (own && own->rank == rank && own->call == call)
        return own;
    GHashTable *table = weft_table(&host->participations, free_participation);
    own = g_hash_table_lookup(table, weft_pair_key(rank, call));
    if (!own) {
        const WeftAlgorithm *algorithm = host->execution->plan->collectives[call]->algorithm;
        own = g_new(WeftParticipation, 1);
        *own = (WeftParticipation){ .rank = rank,
                                    .call = call,
                                    .joins_all_pairs = algorithm && algorithm->joins_all_pairs };
        g_hash_table_insert(table, weft_pair_key(rank, call), own);
    }
    return host->latest_participation = own;
}

/* The ranks of a host are consecutive, so the low bits of their numbers tell them apart. */
static uint32_t serial_of(const WeftParticipation *own)
{
    uint32_t series = own->participant.step.series;
    if (own->joins_all_pairs)
        return own->participant.rank;
    if (series == WEFT_NONE)
        return SERIAL_OF_ANY_SOURCE;
    return (series * WEFT_MOST_RANKS_A_HOST + own->rank % WEFT_MOST_RANKS_A_HOST) %
           SERIAL_OF_ANY_SOURCE;
}

static void mark_as_piece(WeftEnvelope *envelope, const WeftParticipation *own)
{
    const WeftStep *step = &own->participant.step;
    envelope->kind = WEFT_MAIL_PIECE;
    envelope->serial = serial_of(own) % WEFT_SERIAL_COUNT;
    envelope->more_pieces = step->continues ? 0 : step->earlier_pieces;
}

static void send(WeftTaskHost *host, WeftParticipation *own)
{
    const WeftExecution *execution = host->execution;
    const WeftStep *step = &own->participant.step;
    const WeftCollective *collective = own->participant.collective;
    bool is_plain = step->addressing == WEFT_TO_HOST;
    bool is_cut = is_plain && execution->plan->is_application;
    WeftParcel *parcel = weft_parcel_new(is_cut ? execution->carriage.piece_bytes : UINT64_MAX,
                                         WEFT_GO_IN_TURNS, own);
    weft_participant_send(&own->participant, &parcel->message);
    WeftEnvelope *envelope = &parcel->message.envelope;
    envelope->kind = WEFT_MAIL_COLLECTIVE;
    if (step->continues || step->earlier_pieces > 0)
        mark_as_piece(envelope, own);
    /* MPI starts all the sends of an all-to-all at once. Pieces take turns already. */
    parcel->message.is_blocking =
        envelope->kind == WEFT_MAIL_COLLECTIVE && collective->kind != WEFT_ALLTOALL;
    envelope->subject = own->call;
    envelope->object = is_plain
                           ? host->graph->communicators[host->graph->calls[own->call].communicator]
                                 .ranks[step->peer]
                           : WEFT_NONE;
    /* The switches' answer comes in the rank's own envelope. */
    if (weft_is_aggregation(collective->algorithm))
        envelope->object = own->rank;
    weft_mail_post(host, parcel);
}

static void finish(WeftTaskHost *host, WeftParticipation *own)
{
    uint32_t index = own->task;
    const WeftTask *task = &host->graph->tasks[index];
    WeftRankState *rank = &host->execution->ranks[task->rank];
    rank->round_clock_ps = own->participant.clock_ps;
    host->counts->collectives += own->participant.rank == 0;
    /* Messages of the next repeat may be here already. */
    if (rank->repeat + 1 == host->graph->repeats) {
        host->latest_participation = NULL;
        g_hash_table_remove(host->participations, weft_pair_key(task->rank, task->call));
    }
    weft_task_finish(host, index);
}

void weft_participation_advance(WeftTaskHost *host, WeftParticipation *own)
{
    WeftStepKind step = weft_participant_advance(&own->participant, &own->inbox);
    own->is_receiving = step == WEFT_STEP_RECEIVE;
    if (step == WEFT_STEP_SEND)
        send(host, own);
    else if (step == WEFT_STEP_NOTHING)
        finish(host, own);
}

void weft_participation_begin(WeftTaskHost *host, uint32_t index)
{
    const WeftTaskPlan *plan = host->execution->plan;
    const WeftTask *task = &host->graph->tasks[index];
    const WeftRankState *rank = &host->execution->ranks[task->rank];
    WeftParticipation *own = participation_of(host, task->rank, task->call);
    own->task = index;
    own->participant =
        (WeftParticipant){ .collective = plan->collectives[task->call],
                           .rank = host->graph->positions[index],
                           .is_abridged = host->execution->carriage.takes_flows &&
                                          plan->collectives[task->call]->algorithm->abridged_step,
                           .instance = rank->repeat + (uint64_t)task->call * WEFT_INSTANCE_COUNT,
                           .clock_ps = plan->is_application ? host->now_ps : rank->round_clock_ps };
    weft_participation_advance(host, own);
}

static WeftParticipation *addressee_of(WeftTaskHost *host, WeftEnvelope envelope)
{
    uint32_t rank = envelope.object == WEFT_NONE ? host->first_rank : envelope.object;
    return participation_of(host, rank, envelope.subject);
}

bool weft_participation_completes(WeftTaskHost *host, const WeftMessage *piece)
{
    WeftEnvelope envelope = piece->envelope;
    WeftParticipation *own = addressee_of(host, envelope);
    if (own->joins_all_pairs) {
        uint32_t **balances = &own->pieces_of_pairs[envelope.instance % 2];
        if (!*balances)
            *balances = g_new0(uint32_t, host->execution->plan->collectives[own->call]->rank_count);
        return ((*balances)[envelope.serial] += weft_piece_weight(envelope)) == 0;
    }
    uint32_t source = envelope.serial == SERIAL_OF_ANY_SOURCE ? 0 : piece->source;
    void *key = weft_pair_key(source * WEFT_INSTANCE_COUNT + envelope.instance, envelope.serial);
    return weft_count_piece(&own->arrived_pieces, key, envelope);
}

void weft_participation_warm(const WeftTaskHost *host, const WeftEnvelope *arriving)
{
    const WeftParticipation *own = host->latest_participation;
    if (arriving) {
        weft_prefetch_all(own, offsetof(WeftParticipation, participant.step.addressing));
        return;
    }
    weft_prefetch_all(own, offsetof(WeftParticipation, participant.other_index));
    if (host->outbox.fresh.head)
        weft_prefetch_all(host->outbox.fresh.head, sizeof(WeftParcel));
}

void weft_participation_warm_balance(const WeftParticipation *own, const WeftEnvelope *arriving)
{
    const uint32_t *balances = own->pieces_of_pairs[arriving->instance % 2];
    if (balances && arriving->kind == WEFT_MAIL_PIECE && arriving->subject == own->call)
        __builtin_prefetch(&balances[arriving->serial]);
}

void weft_participation_receive(WeftTaskHost *host, WeftEnvelope envelope)
{
    WeftParticipation *own = addressee_of(host, envelope);
    weft_inbox_add(&own->inbox, envelope, host->now_ps);
    host->end_ps = host->now_ps;
    if (own->is_receiving)
        weft_participation_advance(host, own);
}

uint64_t weft_participation_missing(const WeftTaskHost *host, uint32_t index)
{
    if (weft_is_phased(host, index))
        return 1;
    const WeftTask *task = &host->graph->tasks[index];
    if (host->execution->plan->collectives[task->call]->kernel)
        return weft_kernel_missing(host, index);
    const WeftParticipation *own =
        g_hash_table_lookup(host->participations, weft_pair_key(task->rank, task->call));
    return own->is_receiving ? weft_participant_missing(&own->participant, &own->inbox) : 0;
}
