#include "workload/traces/otf2_calls.h"

#include "workload/traces/readers.h"

/* Every callback begins with these. */
#define EVENT_PARAMETERS                                                                           \
    G_GNUC_UNUSED OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t event, void *context,   \
        G_GNUC_UNUSED OTF2_AttributeList *attributes

typedef struct {
    OTF2_TimeStamp time;
    uint32_t thread;
} Birth;

typedef struct {
    WeftOtf2Archive *archive;
    WeftOtf2Notes *notes;
    GArray *calls;          /* of this rank */
    uint32_t earlier_calls; /* of other ranks */
    GArray *births; /* for a main thread, those of the others still to come, the latest first */
    GHashTable *requests; /* those that are open, to their calls */
    GArray *blocking;     /* calls that the MPI function waits for before it returns */

    uint32_t rank, thread, mpi_depth;
    uint64_t event;
    bool has_begun, is_paused, is_among_neighbours, is_synchronous;
    OTF2_TimeStamp first_time, counted_until;
    uint64_t ticks; /* computed since the last call */
} Reader;

static WeftOtf2Call *call_at(const Reader *reader, uint32_t index)
{
    return &g_array_index(reader->calls, WeftOtf2Call, index);
}

static GError **failure(const Reader *reader)
{
    return &reader->archive->failure;
}

static OTF2_CallbackCode outcome(const Reader *reader)
{
    return *failure(reader) ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static uint32_t append(Reader *reader, WeftOtf2Call call)
{
    if (!*failure(reader))
        weft_trace_check_room((uint64_t)reader->earlier_calls + reader->calls->len,
                              failure(reader));
    call.rank = reader->rank;
    call.thread = reader->thread;
    call.place = reader->calls->len;
    call.time = reader->counted_until;
    call.event = reader->event;
    g_array_append_val(reader->calls, call);
    return reader->calls->len - 1;
}

static void end_computation(Reader *reader)
{
    if (reader->ticks > 0)
        append(reader, (WeftOtf2Call){ .kind = WEFT_CALL_COMPUTE, .ticks = reader->ticks });
    reader->ticks = 0;
}

/* Only differences of times are used, so the clock's origin does not matter. */
static void count_until(Reader *reader, OTF2_TimeStamp time)
{
    if (!reader->has_begun)
        reader->first_time = time;
    else if (!reader->is_paused && reader->mpi_depth == 0 && time > reader->counted_until)
        reader->ticks += time - reader->counted_until;
    reader->counted_until = MAX(reader->counted_until, time);
    reader->has_begun = true;
}

static Reader *advance(void *context, OTF2_TimeStamp time, uint64_t event)
{
    Reader *reader = context;
    for (GArray *births = reader->births; births && births->len > 0;) {
        Birth birth = g_array_index(births, Birth, births->len - 1);
        if (birth.time > time)
            break;
        count_until(reader, birth.time);
        end_computation(reader);
        append(reader, (WeftOtf2Call){ .kind = WEFT_CALL_FORK, .forked = birth.thread });
        g_array_set_size(births, births->len - 1);
    }
    count_until(reader, time);
    reader->event = event;
    return reader;
}

/* The call counts as dropped until it is described. */
static uint32_t begin_call(Reader *reader)
{
    end_computation(reader);
    return append(reader,
                  (WeftOtf2Call){ .collective.is_among_neighbours = reader->is_among_neighbours });
}

static void wait_for(Reader *reader, uint32_t call)
{
    end_computation(reader);
    append(reader, (WeftOtf2Call){ .kind = WEFT_CALL_WAIT, .awaited = call });
}

static void return_from_mpi(Reader *reader)
{
    for (uint32_t i = 0; i < reader->blocking->len; i++)
        wait_for(reader, g_array_index(reader->blocking, uint32_t, i));
    g_array_set_size(reader->blocking, 0);
    reader->mpi_depth = 0;
    reader->is_among_neighbours = reader->is_synchronous = false;
}

/* The wait is put off until the function returns, for MPI_Sendrecv begins two things at once. */
static void block_on(Reader *reader, uint32_t call)
{
    g_array_append_val(reader->blocking, call);
    if (reader->mpi_depth == 0)
        return_from_mpi(reader);
}

static void open_request(Reader *reader, uint64_t request, uint32_t call)
{
    reader->notes->unfinished += !g_hash_table_insert(
        reader->requests, g_memdup2(&request, sizeof request), GUINT_TO_POINTER(call + 1));
}

/* WEFT_NONE if it was opened while the measurement was off. */
static uint32_t close_request(Reader *reader, uint64_t request)
{
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->requests, &request));
    g_hash_table_remove(reader->requests, &request);
    return found ? found - 1 : WEFT_NONE;
}

static uint32_t resume_call(Reader *reader, uint64_t request)
{
    uint32_t call = close_request(reader, request);
    return call != WEFT_NONE && call_at(reader, call)->kind == WEFT_CALL_DROPPED
               ? call
               : begin_call(reader);
}

static const WeftOtf2Comm *find_comm(const Reader *reader, OTF2_CommRef reference)
{
    const WeftOtf2Comm *comm =
        g_hash_table_lookup(reader->archive->comms, GUINT_TO_POINTER(reference));
    if (*failure(reader))
        return NULL;
    if (!comm) {
        weft_refuse(failure(reader), "%u is not one of the MPI communicators defined", reference);
        return NULL;
    }
    if (weft_otf2_position(comm->group, reader->rank) != WEFT_NONE ||
        (comm->other_group && weft_otf2_position(comm->other_group, reader->rank) != WEFT_NONE))
        return comm;
    weft_refuse(failure(reader), "rank %u is not in communicator %u", reader->rank, reference);
    return NULL;
}

/* Of a peer or root as an event gives it. */
static uint32_t find_position(const Reader *reader, WeftOtf2Group *group, uint32_t given)
{
    uint32_t position = group->has_world_ranks ? weft_otf2_position(group, given) : given;
    if (position < (group->is_self ? 1 : group->size))
        return position;
    weft_refuse(failure(reader), "the communicator has no rank %u", given);
    return WEFT_NONE;
}

typedef struct {
    WeftOtf2CallKind kind;
    uint32_t peer;
    OTF2_CommRef comm;
    uint32_t tag;
    uint64_t bytes;
} Message;

static uint32_t describe_message(Reader *reader, uint32_t index, Message message)
{
    const WeftOtf2Comm *comm = find_comm(reader, message.comm);
    if (!comm)
        return index;
    bool is_across =
        comm->other_group && weft_otf2_position(comm->other_group, reader->rank) == WEFT_NONE;
    WeftOtf2Group *group = is_across ? comm->other_group : comm->group;
    uint32_t position = find_position(reader, group, message.peer);
    if (position == WEFT_NONE)
        return index;
    WeftOtf2Call *call = call_at(reader, index);
    call->kind = message.kind;
    call->comm = comm;
    call->message.peer = group->is_self ? reader->rank : group->ranks[position];
    call->message.tag = message.tag;
    call->message.bytes = message.bytes;
    call->message.is_synchronous = reader->is_synchronous && message.kind == WEFT_CALL_SEND;
    return index;
}

typedef struct {
    OTF2_CollectiveOp operation;
    OTF2_CommRef comm;
    uint32_t root;
    uint64_t sent_bytes, received_bytes;
} Collective;

static bool has_root(OTF2_CollectiveOp operation)
{
    return (operation >= OTF2_COLLECTIVE_OP_BCAST && operation <= OTF2_COLLECTIVE_OP_SCATTERV) ||
           operation == OTF2_COLLECTIVE_OP_REDUCE;
}

static uint32_t describe_collective(Reader *reader, uint32_t index, Collective collective)
{
    if (collective.operation > OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK) {
        reader->notes->handles++;
        return index;
    }
    const WeftOtf2Comm *comm = find_comm(reader, collective.comm);
    reader->notes->between_groups += comm && comm->other_group;
    if (!comm || comm->other_group || comm->group->is_self || comm->group->size == 1)
        return index;
    WeftOtf2Call *call = call_at(reader, index);
    call->kind = WEFT_CALL_COLLECTIVE;
    call->comm = comm;
    call->collective.operation = collective.operation;
    call->collective.root =
        has_root(collective.operation) ? find_position(reader, comm->group, collective.root) : 0;
    call->collective.sent_bytes = collective.sent_bytes;
    call->collective.received_bytes = collective.received_bytes;
    return index;
}

static WeftRegionKind region_kind(const Reader *reader, OTF2_RegionRef region)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(reader->archive->regions, GUINT_TO_POINTER(region)));
}

static void leave_mpi(Reader *reader)
{
    if (reader->mpi_depth > 1)
        reader->mpi_depth--;
    else
        return_from_mpi(reader);
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    Reader *reader = advance(context, time, event);
    WeftRegionKind kind = region_kind(reader, region);
    reader->mpi_depth += kind != WEFT_REGION_OUTSIDE_MPI;
    reader->is_among_neighbours |= kind == WEFT_REGION_NEIGHBOUR_CALL;
    reader->is_synchronous |= kind == WEFT_REGION_SYNCHRONOUS_SEND;
    return outcome(reader);
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    Reader *reader = advance(context, time, event);
    if (region_kind(reader, region) != WEFT_REGION_OUTSIDE_MPI)
        leave_mpi(reader);
    return outcome(reader);
}

static OTF2_CallbackCode on_send(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes)
{
    Reader *reader = advance(context, time, event);
    Message message = { WEFT_CALL_SEND, peer, comm, tag, bytes };
    block_on(reader, describe_message(reader, begin_call(reader), message));
    return outcome(reader);
}

static OTF2_CallbackCode on_receive(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                    uint32_t tag, uint64_t bytes)
{
    Reader *reader = advance(context, time, event);
    Message message = { WEFT_CALL_RECEIVE, peer, comm, tag, bytes };
    block_on(reader, describe_message(reader, begin_call(reader), message));
    return outcome(reader);
}

static OTF2_CallbackCode on_send_begun(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                       uint32_t tag, uint64_t bytes, uint64_t request)
{
    Reader *reader = advance(context, time, event);
    Message message = { WEFT_CALL_SEND, peer, comm, tag, bytes };
    open_request(reader, request, describe_message(reader, begin_call(reader), message));
    return outcome(reader);
}

static OTF2_CallbackCode on_send_complete(EVENT_PARAMETERS, uint64_t request)
{
    Reader *reader = advance(context, time, event);
    uint32_t call = close_request(reader, request);
    if (call != WEFT_NONE)
        wait_for(reader, call);
    return outcome(reader);
}

static OTF2_CallbackCode on_request(EVENT_PARAMETERS, uint64_t request)
{
    Reader *reader = advance(context, time, event);
    open_request(reader, request, begin_call(reader));
    return outcome(reader);
}

static OTF2_CallbackCode on_receive_complete(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef comm,
                                             uint32_t tag, uint64_t bytes, uint64_t request)
{
    Reader *reader = advance(context, time, event);
    Message message = { WEFT_CALL_RECEIVE, peer, comm, tag, bytes };
    wait_for(reader, describe_message(reader, resume_call(reader, request), message));
    return outcome(reader);
}

static OTF2_CallbackCode on_cancelled(EVENT_PARAMETERS, uint64_t request)
{
    Reader *reader = advance(context, time, event);
    uint32_t call = close_request(reader, request);
    if (call != WEFT_NONE)
        call_at(reader, call)->kind = WEFT_CALL_DROPPED;
    reader->notes->cancelled++;
    return outcome(reader);
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS)
{
    advance(context, time, event)->mpi_depth++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                           OTF2_CommRef comm, uint32_t root, uint64_t sent_bytes,
                                           uint64_t received_bytes)
{
    Reader *reader = advance(context, time, event);
    Collective collective = { operation, comm, root, sent_bytes, received_bytes };
    wait_for(reader, describe_collective(reader, begin_call(reader), collective));
    leave_mpi(reader);
    return outcome(reader);
}

static OTF2_CallbackCode on_collective_complete(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                                OTF2_CommRef comm, uint32_t root,
                                                uint64_t sent_bytes, uint64_t received_bytes,
                                                uint64_t request)
{
    Reader *reader = advance(context, time, event);
    Collective collective = { operation, comm, root, sent_bytes, received_bytes };
    wait_for(reader, describe_collective(reader, resume_call(reader, request), collective));
    return outcome(reader);
}

static OTF2_CallbackCode on_measurement(EVENT_PARAMETERS, OTF2_MeasurementMode mode)
{
    Reader *reader = advance(context, time, event);
    reader->notes->gaps += reader->is_paused && mode == OTF2_MEASUREMENT_ON;
    reader->is_paused = mode == OTF2_MEASUREMENT_OFF;
    return_from_mpi(reader);
    return outcome(reader);
}

static OTF2_CallbackCode on_flush(EVENT_PARAMETERS, OTF2_TimeStamp end)
{
    Reader *reader = advance(context, time, event);
    reader->counted_until = MAX(reader->counted_until, end);
    reader->notes->gaps++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_put_or_get(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_RmaWinRef window,
                                       G_GNUC_UNUSED uint32_t peer, G_GNUC_UNUSED uint64_t bytes,
                                       G_GNUC_UNUSED uint64_t id)
{
    advance(context, time, event)->notes->one_sided++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_atomic(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t peer,
                                   G_GNUC_UNUSED OTF2_RmaAtomicType type, uint64_t sent_bytes,
                                   G_GNUC_UNUSED uint64_t received_bytes, uint64_t id)
{
    return on_put_or_get(location, time, event, context, attributes, window, peer, sent_bytes, id);
}

static OTF2_EvtReaderCallbacks *new_callbacks(void)
{
    OTF2_EvtReaderCallbacks *set = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(set, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(set, on_leave);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(set, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(set, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(set, on_send_begun);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(set, on_send_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(set, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(set, on_receive_complete);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(set, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(set, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(set, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(set, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(set, on_collective_complete);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(set, on_measurement);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(set, on_flush);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(set, on_put_or_get);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(set, on_put_or_get);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(set, on_atomic);
    return set;
}

static bool read_thread(Reader *reader, const OTF2_EvtReaderCallbacks *callbacks, GError **error)
{
    g_autoptr(GHashTable) requests =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) blocking = g_array_new(false, false, sizeof(uint32_t));
    reader->requests = requests;
    reader->blocking = blocking;
    if (!weft_otf2_read_events(reader->archive, reader->thread, callbacks, reader, error))
        return false;
    reader->notes->unfinished += g_hash_table_size(requests);
    reader->notes->unleft_calls += reader->mpi_depth;
    return_from_mpi(reader);
    /* Another thread may only idle after its last call, until the main one ends. */
    if (reader->thread == reader->rank)
        end_computation(reader);
    if (!*failure(reader))
        return true;
    g_propagate_error(error, g_steal_pointer(failure(reader)));
    return false;
}

static bool communicates(const Reader *reader, uint32_t first_call)
{
    for (uint32_t i = first_call; i < reader->calls->len; i++)
        if (call_at(reader, i)->comm)
            return true;
    return false;
}

static int latest_first(const void *first, const void *second)
{
    const Birth *a = first, *b = second;
    return (a->time < b->time) - (a->time > b->time);
}

/* At one time the main thread comes first, since it may be forking the other. */
static int compare_calls(const void *first, const void *second)
{
    const WeftOtf2Call *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->thread > b->thread) - (a->thread < b->thread);
}

/* GLib's sort is stable. */
static void append_in_order(GArray *all, GArray *own)
{
    g_array_sort(own, compare_calls);
    WeftOtf2Call *calls = (WeftOtf2Call *)(void *)own->data;
    g_autofree uint32_t *indexes = g_new(uint32_t, own->len);
    for (uint32_t i = 0; i < own->len; i++)
        indexes[calls[i].place] = all->len + i;
    for (uint32_t i = 0; i < own->len; i++)
        if (calls[i].kind == WEFT_CALL_WAIT)
            calls[i].awaited = indexes[calls[i].awaited];
    g_array_append_vals(all, calls, own->len);
}

/* The main thread is read last, to know when the others began. `other` is the next of those. */
static bool read_rank(Reader fresh, uint32_t *other, const OTF2_EvtReaderCallbacks *callbacks,
                      GArray *all, GError **error)
{
    const GArray *threads = fresh.archive->threads;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(WeftOtf2Call));
    g_autoptr(GArray) births = g_array_new(false, false, sizeof(Birth));
    fresh.calls = calls;
    fresh.earlier_calls = all->len;
    while (*other < threads->len &&
           g_array_index(threads, WeftOtf2Location, *other).rank == fresh.rank) {
        Reader reader = fresh;
        reader.thread = (*other)++;
        uint32_t first_call = calls->len;
        if (!read_thread(&reader, callbacks, error))
            return false;
        if (communicates(&reader, first_call)) {
            g_array_append_vals(births, (&(Birth){ reader.first_time, reader.thread }), 1);
            fresh.notes->calling_threads++;
        } else {
            g_array_set_size(calls, first_call);
            fresh.notes->silent_threads++;
        }
    }
    g_array_sort(births, latest_first);
    fresh.births = births;
    fresh.thread = fresh.rank;
    if (!read_thread(&fresh, callbacks, error))
        return false;
    append_in_order(all, calls);
    return true;
}

GArray *weft_otf2_read_calls(WeftOtf2Archive *archive, WeftOtf2Notes *notes, GError **error)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(WeftOtf2Call));
    OTF2_EvtReaderCallbacks *callbacks = new_callbacks();
    Reader fresh = { .archive = archive, .notes = notes };
    uint32_t other = archive->rank_count;
    while (fresh.rank < archive->rank_count && read_rank(fresh, &other, callbacks, calls, error))
        fresh.rank++;
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return fresh.rank == archive->rank_count ? g_steal_pointer(&calls) : NULL;
}
