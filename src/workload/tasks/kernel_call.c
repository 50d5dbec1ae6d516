/* One rank's part in a collective that NCCL runs, as messages. */
#include "base/random.h"
#include "workload/inbox.h"
#include "workload/nccl/kernel.h"
#include "workload/tasks/state.h"

#include <math.h>

typedef struct {
    uint32_t turn; /* WEFT_NONE once it has had its last */
    WeftTime free_ps;
} Stream;

/* It exists from the first message or the task's beginning, whichever comes first. */
typedef struct {
    const WeftCollective *collective;
    uint32_t call, task, rank; /* in the collective */
    uint32_t instance;
    uint32_t busy_streams;
    WeftTime end_ps;
    WeftInbox inbox;
    Stream streams[];
} KernelCall;

static void free_call(void *call)
{
    weft_inbox_clear(&((KernelCall *)call)->inbox);
    g_free(call);
}

static KernelCall *call_of(WeftTaskHost *host, uint32_t rank, uint32_t call)
{
    GHashTable *table = weft_table(&host->kernel_calls, free_call);
    KernelCall *own = g_hash_table_lookup(table, weft_pair_key(rank, call));
    if (own)
        return own;
    const WeftCollective *collective = host->execution->plan->collectives[call];
    own = g_malloc0(sizeof *own + collective->kernel->stream_count * sizeof(Stream));
    *own = (KernelCall){ collective, call, .rank = rank };
    g_hash_table_insert(table, weft_pair_key(rank, call), own);
    return own;
}

static WeftEnvelope envelope_of(const KernelCall *own, uint32_t stream, uint32_t turn)
{
    uint32_t streams = own->collective->kernel->stream_count;
    uint32_t tag = turn % (WEFT_TAG_COUNT / streams) * streams + stream;
    return (WeftEnvelope){ .tag = tag % WEFT_TAG_COUNT,
                           .instance = own->instance % WEFT_INSTANCE_COUNT,
                           .kind = WEFT_MAIL_KERNEL,
                           .subject = own->call };
}

static bool is_by_nvlink(const WeftTaskHost *host, const WeftMessage *message)
{
    return weft_stays_in_node(host->execution->carriage.nodes, message) ||
           (message->addressing == WEFT_TO_HOST && message->source == message->destination);
}

/* A piece for the network leaves so that, on an idle link, it is gone as the GPU's work ends. One
 * for NVLink leaves at once, and its receiver waits for that work. */
static void send(WeftTaskHost *host, const KernelCall *own, const WeftOutlet *outlet,
                 WeftTime start_ps)
{
    const WeftExecution *execution = host->execution;
    const WeftCollective *collective = own->collective;
    bool is_plain = outlet->kind != WEFT_OUT_TO_SWITCHES;
    bool is_cut = is_plain && execution->plan->is_application;
    WeftParcel *parcel = weft_parcel_new(is_cut ? execution->carriage.piece_bytes : UINT64_MAX,
                                         WEFT_GO_IN_TURNS, NULL);
    WeftMessage *message = &parcel->message;
    *message = is_plain ? (WeftMessage){ .bytes = outlet->bytes,
                                         .source = host->number,
                                         .destination = collective->hosts[outlet->rank],
                                         .is_registered = true }
                        : weft_rail_message(collective, own->rank, outlet->bytes);
    message->source_slot = weft_endpoint_slot(weft_rank_endpoint(collective, own->rank));
    message->destination_slot = weft_endpoint_slot(weft_rank_endpoint(collective, outlet->rank));
    message->salt =
        weft_draw(collective->seed, host->number, WEFT_DRAW_MESSAGE, host->parcel_count).words[0];
    message->envelope = envelope_of(own, outlet->stream, outlet->turn);
    message->envelope.object = outlet->rank;
    message->created_ps = start_ps;
    if (!is_by_nvlink(host, message)) {
        double wire_ps = weft_sending_ps((double)(outlet->bytes * (outlet->lead + 1)),
                                         collective->links.bits_per_s);
        message->created_ps += llround(collective->kernel->network_ps +
                                       fmax(collective->kernel->turn_ps - wire_ps, 0));
    }
    weft_mail_post_when_made(host, parcel);
}

static void send_to_outlet(WeftTaskHost *host, const KernelCall *own, WeftOutlet outlet,
                           WeftTime start_ps)
{
    if (outlet.kind != WEFT_OUT_TO_TEAM) {
        send(host, own, &outlet, start_ps);
        return;
    }
    const WeftTeams *teams = &own->collective->kernel->teams;
    uint32_t team = teams->team_of[own->rank], place = weft_place_in_team(teams, own->rank);
    for (uint32_t distance = 1; distance < weft_team_size(teams, team); distance++) {
        outlet.rank = weft_team_member(teams, team, place + distance);
        send(host, own, &outlet, start_ps);
    }
}

static void finish(WeftTaskHost *host, KernelCall *own)
{
    const WeftTask *task = &host->graph->tasks[own->task];
    host->counts->collectives += own->rank == 0;
    weft_agenda_add(&host->agenda, (WeftAgendaItem){ MAX(own->end_ps, host->now_ps),
                                                     WEFT_AGENDA_FINISH, own->task, NULL });
    /* Messages of the next repeat may be here already. */
    if (host->execution->ranks[task->rank].repeat + 1 == host->graph->repeats)
        g_hash_table_remove(host->kernel_calls, weft_pair_key(own->rank, own->call));
}

/* Of a stream's last turn. A chunk that cuts through NVLink has had its time in the network. */
static WeftTime tail_ps(const WeftKernel *kernel)
{
    return llround(kernel->crossing_count ? fmin(kernel->turn_ps, kernel->nvlink_ps)
                                          : kernel->turn_ps);
}

/* Returns whether it has just had its last turn. */
static bool advance(WeftTaskHost *host, KernelCall *own, uint32_t number)
{
    const WeftKernel *kernel = own->collective->kernel;
    for (Stream *stream = &own->streams[number]; stream->turn != WEFT_NONE; stream->turn++) {
        WeftTurn turn = { 0 };
        if (!kernel->algorithm->turn(own->collective, own->rank, number, stream->turn, &turn)) {
            stream->turn = WEFT_NONE;
            return true;
        }
        if (!weft_inbox_take(&own->inbox, envelope_of(own, number, stream->turn), turn.input_count,
                             &stream->free_ps))
            break;
        for (uint32_t i = 0; i < turn.outlet_count; i++)
            send_to_outlet(host, own, turn.outlets[i], MAX(stream->free_ps, host->now_ps));
        own->end_ps = MAX(own->end_ps, stream->free_ps + (turn.outlet_count ? tail_ps(kernel) : 0));
        stream->free_ps += turn.outlet_count ? llround(kernel->turn_ps) : 0;
    }
    return false;
}

void weft_kernel_begin(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    KernelCall *own = call_of(host, host->graph->positions[index], task->call);
    const WeftKernel *kernel = own->collective->kernel;
    own->task = index;
    own->instance = host->execution->ranks[task->rank].repeat % WEFT_INSTANCE_COUNT;
    own->busy_streams = kernel->stream_count;
    for (uint32_t stream = 0; stream < kernel->stream_count; stream++) {
        own->streams[stream] = (Stream){ 0, host->now_ps + llround(kernel->launch_ps) };
        own->busy_streams -= advance(host, own, stream);
    }
    if (own->busy_streams == 0)
        finish(host, own);
}

void weft_kernel_receive(WeftTaskHost *host, const WeftMessage *message)
{
    KernelCall *own = call_of(host, message->envelope.object, message->envelope.subject);
    const WeftKernel *kernel = own->collective->kernel;
    WeftTime ready_ps =
        is_by_nvlink(host, message) ? message->created_ps + llround(kernel->nvlink_ps) : 0;
    weft_inbox_add(&own->inbox, message->envelope, MAX(ready_ps, host->now_ps));
    host->end_ps = host->now_ps;
    if (own->busy_streams > 0 && advance(host, own, message->envelope.tag % kernel->stream_count) &&
        --own->busy_streams == 0)
        finish(host, own);
}

uint64_t weft_kernel_missing(const WeftTaskHost *host, uint32_t index)
{
    const KernelCall *own =
        g_hash_table_lookup(host->kernel_calls, weft_pair_key(host->graph->positions[index],
                                                              host->graph->tasks[index].call));
    return own ? own->busy_streams : 0;
}
