/* Turns the calls of an OTF2 archive into tasks. */
#include "workload/traces/otf2_sizes.h"
#include "workload/traces/readers.h"

#include <inttypes.h>

typedef struct {
    uint32_t task;
    WeftEdgeKind kind;
} Prerequisite;

typedef struct {
    GArray *awaited; /* the prerequisites of whatever it does next; NULL until it acts */
    uint16_t cpu;
} Thread;

typedef struct {
    const WeftOtf2Archive *archive;
    WeftTaskBuilder *builder;
    double tick_ps;
    uint32_t *communicators; /* the builder's number for each; 0 until it is used */
    uint32_t *tasks;         /* of each call */
    Thread *threads;
    uint16_t cpu_count; /* of the present rank */
} Translator;

/* A communicator that has messages only keeps them apart from others, so any members will do. */
static bool find_communicator(Translator *translator, const WeftOtf2Comm *comm, uint32_t *number,
                              GError **error)
{
    uint32_t *known = &translator->communicators[comm->index];
    const WeftOtf2Group *group = comm->group;
    const uint32_t anyone = 0;
    if (!*known && (group->is_self || comm->other_group))
        *known = weft_task_builder_communicator(translator->builder, &anyone, 1);
    if (!*known) {
        if (g_hash_table_size(group->positions) != group->size)
            return weft_refuse(error, "the communicator has a rank twice");
        *known = weft_task_builder_communicator(translator->builder, group->ranks, group->size);
    }
    *number = *known;
    return true;
}

static bool describe(Translator *translator, const WeftOtf2Call *call, WeftTask *task,
                     GError **error)
{
    if (call->kind == WEFT_CALL_COMPUTE) {
        task->kind = WEFT_TASK_COMPUTE;
        task->cpu = translator->threads[call->thread].cpu;
        return weft_trace_time((double)call->ticks * translator->tick_ps, &task->time_ps, error);
    }
    if (call->kind == WEFT_CALL_COLLECTIVE) {
        task->kind = WEFT_TASK_COLLECTIVE;
        task->collective = weft_otf2_collective_kind(call->collective.operation);
        task->peer = call->collective.root;
        task->bytes = call->collective.bytes;
        task->is_uneven = call->collective.is_uneven;
        task->taken_bytes = task->is_uneven ? call->collective.taken_bytes : 0;
    } else {
        task->kind = call->kind == WEFT_CALL_SEND ? WEFT_TASK_SEND : WEFT_TASK_RECEIVE;
        task->peer = call->message.peer;
        task->tag = call->message.tag;
        task->bytes = call->message.bytes;
        task->is_synchronous = call->message.is_synchronous;
    }
    return find_communicator(translator, call->comm, &task->communicator, error);
}

static GArray *awaited_by(Translator *translator, uint32_t number)
{
    Thread *thread = &translator->threads[number];
    if (!thread->awaited)
        *thread =
            (Thread){ g_array_new(false, false, sizeof(Prerequisite)), translator->cpu_count++ };
    return thread->awaited;
}

static void await(GArray *awaited, uint32_t task, WeftEdgeKind kind)
{
    Prerequisite prerequisite = { task, kind };
    g_array_append_val(awaited, prerequisite);
}

static bool translate(Translator *translator, const WeftOtf2Call *call, uint32_t *number,
                      GError **error)
{
    *number = WEFT_NONE;
    GArray *awaited = awaited_by(translator, call->thread);
    if (call->kind == WEFT_CALL_WAIT && translator->tasks[call->awaited] != WEFT_NONE)
        await(awaited, translator->tasks[call->awaited], WEFT_AFTER_FINISH);
    if (call->kind == WEFT_CALL_FORK)
        g_array_append_vals(awaited_by(translator, call->forked), awaited->data, awaited->len);
    if (call->kind == WEFT_CALL_WAIT || call->kind == WEFT_CALL_FORK ||
        call->kind == WEFT_CALL_DROPPED)
        return true;
    char label[32];
    g_snprintf(label, sizeof label, "event %" PRIu64, call->event);
    WeftTask task = { .rank = call->rank, .label = call->kind == WEFT_CALL_COMPUTE ? NULL : label };
    if (!describe(translator, call, &task, error))
        return weft_otf2_blame(translator->archive, call->thread, call->event, error);
    *number = weft_task_builder_add(translator->builder, &task);
    for (uint32_t i = 0; i < awaited->len; i++) {
        Prerequisite before = g_array_index(awaited, Prerequisite, i);
        weft_task_builder_require(translator->builder, *number, before.kind, before.task);
    }
    g_array_set_size(awaited, 0);
    await(awaited, *number, call->kind == WEFT_CALL_COMPUTE ? WEFT_AFTER_FINISH : WEFT_AFTER_START);
    return true;
}

static void add_notes(WeftTaskBuilder *builder, const WeftOtf2Archive *archive,
                      const WeftOtf2Notes *notes)
{
    const WeftOmission omissions[] = {
        { "locations that are not MPI ranks (threads, devices)",
          g_hash_table_size(archive->locations) + notes->silent_threads },
        { "further threads that call MPI (their waits for each other count as computation)",
          notes->calling_threads },
        { "ranks without a .def file (references and clocks taken as global)",
          archive->has_local_definitions ? 0 : archive->rank_count },
        { "one-sided operations", notes->one_sided },
        { "cancelled requests", notes->cancelled },
        { "requests never completed (only sends are replayed)", notes->unfinished },
        { "records of collectives on intercommunicators", notes->between_groups },
        { "records of making or freeing communicators and windows", notes->handles },
        { "gaps in the measurement", notes->gaps },
        { "MPI calls that never return (no computation is counted after them)",
          notes->unleft_calls },
        { "collectives with unequal blocks (replayed with the mean)", notes->uneven },
        { "all-to-alls that record only each rank's totals (split in proportion)",
          notes->unpaired },
        { "collectives whose totals suggest MPI_IN_PLACE (sized so)", notes->in_place },
        { "collectives that may have been in place (sized as if not)", notes->ambiguous },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(omissions); i++)
        weft_task_builder_omit(builder, omissions[i].what, omissions[i].count);
}

static bool translate_all(Translator *translator, const GArray *calls, GError **error)
{
    uint32_t thread_count = translator->archive->threads->len;
    g_autofree Thread *threads = g_new0(Thread, thread_count);
    translator->threads = threads;
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < calls->len; i++) {
        const WeftOtf2Call *call = &g_array_index(calls, WeftOtf2Call, i);
        if (i > 0 && call->rank != call[-1].rank)
            translator->cpu_count = 0;
        is_sound = translate(translator, call, &translator->tasks[i], error);
    }
    for (uint32_t i = 0; i < thread_count; i++)
        g_clear_pointer(&threads[i].awaited, g_array_unref);
    return is_sound;
}

static WeftTaskBuilder *read_tasks(const char *anchor, double compute_scale, GError **error)
{
    WeftOtf2Notes notes = { 0 };
    g_autoptr(WeftOtf2Archive) archive = weft_otf2_open(anchor, error);
    g_autoptr(GArray) calls = archive ? weft_otf2_read_calls(archive, &notes, error) : NULL;
    if (!calls || !weft_otf2_size_collectives(archive, calls, &notes, error))
        return NULL;
    g_autofree char *origin = g_utf8_make_valid(anchor, -1);
    g_autoptr(WeftTaskBuilder) builder = weft_task_builder_new(origin, archive->rank_count);
    g_autofree uint32_t *communicators = g_new0(uint32_t, g_hash_table_size(archive->comms));
    g_autofree uint32_t *tasks = g_new0(uint32_t, calls->len);
    double tick_ps = compute_scale * WEFT_PS_PER_S / (double)archive->ticks_a_second;
    Translator translator = { archive, builder, tick_ps, communicators, tasks, NULL, 0 };
    if (!translate_all(&translator, calls, error))
        return NULL;
    add_notes(builder, archive, &notes);
    return g_steal_pointer(&builder);
}

WeftTaskGraph *weft_read_otf2(const char *anchor, const WeftTraceOptions *options, GError **error)
{
    g_autoptr(WeftTaskBuilder) builder = read_tasks(anchor, options->compute_scale, error);
    if (builder)
        return weft_task_builder_finish(builder, error);
    g_prefix_error(error, "%s: ", anchor);
    return NULL;
}
