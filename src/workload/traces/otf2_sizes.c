#include "workload/traces/otf2_sizes.h"

#include "workload/tasks/graph.h"

#include <inttypes.h>
#include <math.h>

enum {
    BARRIER_BYTES = 8,
    WORD_BYTES = 4,
};

typedef enum {
    NO_DATA,
    FROM_ROOT, /* each of the others receives a block */
    TO_ROOT,   /* each of the others sends one */
    TO_ALL,    /* each member receives a block from each, and from itself unless in place */
    TO_LATER_RANKS,
} Flow;

static const struct {
    WeftCollectiveKind kind;
    Flow flow;
    bool may_be_uneven;
} operations[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = { WEFT_BARRIER, NO_DATA, false },
    [OTF2_COLLECTIVE_OP_BCAST] = { WEFT_BROADCAST, FROM_ROOT, false },
    [OTF2_COLLECTIVE_OP_GATHER] = { WEFT_GATHER, TO_ROOT, false },
    [OTF2_COLLECTIVE_OP_GATHERV] = { WEFT_GATHER, TO_ROOT, true },
    [OTF2_COLLECTIVE_OP_SCATTER] = { WEFT_SCATTER, FROM_ROOT, false },
    [OTF2_COLLECTIVE_OP_SCATTERV] = { WEFT_SCATTER, FROM_ROOT, true },
    [OTF2_COLLECTIVE_OP_ALLGATHER] = { WEFT_ALLGATHER, TO_ALL, false },
    [OTF2_COLLECTIVE_OP_ALLGATHERV] = { WEFT_ALLGATHER, TO_ALL, true },
    [OTF2_COLLECTIVE_OP_ALLTOALL] = { WEFT_ALLTOALL, TO_ALL, false },
    [OTF2_COLLECTIVE_OP_ALLTOALLV] = { WEFT_ALLTOALL, TO_ALL, true },
    [OTF2_COLLECTIVE_OP_ALLTOALLW] = { WEFT_ALLTOALL, TO_ALL, true },
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = { WEFT_ALLREDUCE, TO_ALL, false },
    [OTF2_COLLECTIVE_OP_REDUCE] = { WEFT_REDUCE, TO_ROOT, false },
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = { WEFT_REDUCE_SCATTER, TO_ALL, true },
    [OTF2_COLLECTIVE_OP_SCAN] = { WEFT_SCAN, TO_LATER_RANKS, false },
    [OTF2_COLLECTIVE_OP_EXSCAN] = { WEFT_SCAN, TO_LATER_RANKS, false },
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = { WEFT_REDUCE_SCATTER, TO_ALL, false },
};

/* One collective, as all its members recorded it. */
typedef struct {
    const WeftOtf2Call *first;
    uint32_t witnesses; /* the members whose records tell the size */
    uint64_t least_bytes, most_bytes;
    double sum_bytes;
    bool sent_differ, received_differ; /* between the members' records */
    bool is_uneven, hides_pairs;
    uint64_t block_bytes;
} Meeting;

/* The collectives on one communicator. */
typedef struct {
    GArray *meetings;
    uint32_t rank, next; /* how far the calls of one rank have come */
} Agenda;

WeftCollectiveKind weft_otf2_collective_kind(OTF2_CollectiveOp operation)
{
    return operations[operation].kind;
}

static Meeting *next_meeting(Agenda *agendas, const WeftOtf2Call *call)
{
    Agenda *agenda = &agendas[call->comm->index];
    if (!agenda->meetings)
        agenda->meetings = g_array_new(false, false, sizeof(Meeting));
    if (agenda->rank != call->rank)
        *agenda = (Agenda){ .meetings = agenda->meetings, .rank = call->rank };
    if (agenda->next == agenda->meetings->len) {
        Meeting meeting = { .first = call, .least_bytes = UINT64_MAX };
        g_array_append_val(agenda->meetings, meeting);
    }
    return &g_array_index(agenda->meetings, Meeting, agenda->next++);
}

/* False if this member's record does not tell the size. */
static bool witness(const WeftOtf2Call *call, uint64_t *bytes)
{
    const WeftOtf2Group *group = call->comm->group;
    uint64_t sent_bytes = call->collective.sent_bytes;
    uint64_t received_bytes = call->collective.received_bytes;
    /* Without a root, this is the first member. */
    bool is_root = group->ranks[call->collective.root] == call->rank;
    Flow flow = operations[call->collective.operation].flow;
    if (flow == TO_LATER_RANKS) {
        /* The first receives only its own block, and not even that if exclusive or in place. */
        *bytes = received_bytes ? received_bytes : sent_bytes / (group->size - 1);
        return is_root;
    }
    *bytes = flow == TO_ROOT ? sent_bytes : received_bytes;
    return !is_root || (flow != FROM_ROOT && flow != TO_ROOT);
}

static bool attend(Meeting *meeting, const WeftOtf2Call *call, GError **error)
{
    const WeftOtf2Call *first = meeting->first;
    if (first->collective.operation != call->collective.operation ||
        first->collective.root != call->collective.root)
        return weft_refuse(
            error,
            "this %s differs in operation or root from the %s that rank %u has in its place "
            "(event %" PRIu64 ")",
            weft_collective_name(weft_otf2_collective_kind(call->collective.operation)),
            weft_collective_name(weft_otf2_collective_kind(first->collective.operation)),
            first->rank, first->event);
    uint64_t bytes = MAX(call->collective.sent_bytes, call->collective.received_bytes);
    if (bytes > WEFT_MAX_TASK_BYTES)
        return weft_refuse(error, "%" PRIu64 " bytes are past the limit of %s", bytes,
                           weft_format_size(WEFT_MAX_TASK_BYTES).text);
    meeting->sent_differ |= call->collective.sent_bytes != first->collective.sent_bytes;
    meeting->received_differ |= call->collective.received_bytes != first->collective.received_bytes;
    if (!witness(call, &bytes))
        return true;
    meeting->witnesses++;
    meeting->least_bytes = MIN(meeting->least_bytes, bytes);
    meeting->most_bytes = MAX(meeting->most_bytes, bytes);
    meeting->sum_bytes += (double)bytes;
    return true;
}

/* A total is of `size` blocks, or in place of one fewer, and does not say which. If it divides both
 * ways, a block of whole words is the likelier. */
static uint64_t divide_total(uint64_t total_bytes, uint32_t size, WeftOtf2Notes *notes)
{
    uint64_t apart_bytes = total_bytes / size, in_place_bytes = total_bytes / (size - 1);
    bool can_be_apart = total_bytes % size == 0, can_be_in_place = total_bytes % (size - 1) == 0;
    if (can_be_in_place &&
        (!can_be_apart || (in_place_bytes % WORD_BYTES == 0 && apart_bytes % WORD_BYTES != 0))) {
        notes->in_place++;
        return in_place_bytes;
    }
    notes->ambiguous += can_be_in_place && total_bytes > 0 &&
                        (in_place_bytes % WORD_BYTES == 0 || apart_bytes % WORD_BYTES != 0);
    notes->uneven += !can_be_apart;
    return apart_bytes + !can_be_apart;
}

static bool is_uneven(const Meeting *meeting)
{
    const WeftOtf2Call *call = meeting->first;
    if (!operations[call->collective.operation].may_be_uneven &&
        !call->collective.is_among_neighbours)
        return false;
    return operations[call->collective.operation].flow == TO_ALL
               ? meeting->sent_differ || meeting->received_differ
               : meeting->least_bytes < meeting->most_bytes;
}

/* Whether the totals leave open who sent how much to whom. */
static bool hides_pairs(const WeftOtf2Call *call)
{
    return call->collective.is_among_neighbours ||
           call->collective.operation == OTF2_COLLECTIVE_OP_ALLTOALLV ||
           call->collective.operation == OTF2_COLLECTIVE_OP_ALLTOALLW;
}

static uint64_t block_bytes(const Meeting *meeting, WeftOtf2Notes *notes)
{
    const WeftOtf2Call *call = meeting->first;
    Flow flow = operations[call->collective.operation].flow;
    if (flow == NO_DATA)
        return BARRIER_BYTES;
    if (meeting->witnesses == 0)
        return 0;
    uint32_t size = call->comm->group->size;
    if (meeting->least_bytes == meeting->most_bytes && !hides_pairs(call))
        return flow == TO_ALL ? divide_total(meeting->most_bytes, size, notes)
                              : meeting->most_bytes;
    notes->uneven += !hides_pairs(call);
    return (uint64_t)ceil(meeting->sum_bytes / meeting->witnesses / (flow == TO_ALL ? size : 1));
}

/* An allgather's members all receive the same total, and a reduce-scatter's all send the same,
 * unless each leaves out its own block because it is in place. */
static void size_unevenly(WeftOtf2Call *call, const Meeting *meeting)
{
    WeftCollectiveKind kind = operations[call->collective.operation].kind;
    uint32_t size = call->comm->group->size;
    call->collective.is_uneven = true;
    if (meeting->hides_pairs)
        call->collective.operation = OTF2_COLLECTIVE_OP_ALLTOALLV;
    else if (kind == WEFT_ALLGATHER)
        call->collective.bytes /= size - meeting->received_differ;
    else if (kind == WEFT_REDUCE_SCATTER)
        call->collective.taken_bytes /= size - meeting->sent_differ;
}

static void settle_sizes(Agenda *agendas, uint32_t agenda_count, GArray *calls,
                         WeftOtf2Notes *notes)
{
    for (uint32_t i = 0; i < agenda_count; i++) {
        agendas[i].next = 0;
        for (uint32_t k = 0; agendas[i].meetings && k < agendas[i].meetings->len; k++) {
            Meeting *meeting = &g_array_index(agendas[i].meetings, Meeting, k);
            meeting->is_uneven = is_uneven(meeting);
            meeting->hides_pairs = hides_pairs(meeting->first);
            notes->unpaired += meeting->hides_pairs;
            meeting->block_bytes = meeting->is_uneven ? 0 : block_bytes(meeting, notes);
        }
    }
    for (uint32_t i = 0; i < calls->len; i++) {
        WeftOtf2Call *call = &g_array_index(calls, WeftOtf2Call, i);
        const Meeting *meeting =
            call->kind == WEFT_CALL_COLLECTIVE ? next_meeting(agendas, call) : NULL;
        if (meeting && meeting->is_uneven)
            size_unevenly(call, meeting);
        else if (meeting)
            call->collective.bytes = meeting->block_bytes;
    }
}

bool weft_otf2_size_collectives(const WeftOtf2Archive *archive, GArray *calls, WeftOtf2Notes *notes,
                                GError **error)
{
    uint32_t agenda_count = g_hash_table_size(archive->comms);
    g_autofree Agenda *agendas = g_new0(Agenda, agenda_count);
    bool agree = true;
    for (uint32_t i = 0; agree && i < calls->len; i++) {
        const WeftOtf2Call *call = &g_array_index(calls, WeftOtf2Call, i);
        if (call->kind == WEFT_CALL_COLLECTIVE && !attend(next_meeting(agendas, call), call, error))
            agree = weft_otf2_blame(archive, call->thread, call->event, error);
    }
    if (agree)
        settle_sizes(agendas, agenda_count, calls, notes);
    for (uint32_t i = 0; i < agenda_count; i++)
        g_clear_pointer(&agendas[i].meetings, g_array_unref);
    return agree;
}
