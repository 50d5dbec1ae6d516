/* Turns the nodes of a Chakra trace into tasks. */
#include "base/memory.h"
#include "base/pair_key.h"
#include "workload/traces/chakra/calls.h"
#include "workload/traces/chakra/groups.h"
#include "workload/traces/readers.h"

#include <inttypes.h>

#define DEFAULT_GROUP "0"

enum {
    BYTES_A_TASK = 3 * sizeof(WeftTask), /* in the builder, in the graph and while it runs */
    BYTES_AN_EDGE = 16,
};

/* By the format's numbers. */
static const WeftCollectiveKind collectives[] = {
    WEFT_ALLREDUCE, WEFT_REDUCE,   WEFT_ALLGATHER,      WEFT_GATHER,         WEFT_SCATTER,
    WEFT_BROADCAST, WEFT_ALLTOALL, WEFT_REDUCE_SCATTER, WEFT_REDUCE_SCATTER, WEFT_BARRIER,
};

typedef struct {
    const WeftChakraFiles *files;
    const WeftTraceOptions *options;
    WeftChakraRank *file; /* the present one */
    WeftChakraGroups *recorded;
    WeftChakraGroups *listed; /* read when a node first needs it */
    WeftTaskBuilder *builder;
    WeftChakraCalls *calls;
    uint32_t rank_count, task_count;
} Translator;

/* A thread of the CPU, or a stream of the GPU. */
typedef struct {
    uint16_t cpu;
    uint32_t last_task;
} Queue;

static bool is_lone(const Translator *translator)
{
    return translator->files->ranks->len == 1;
}

/* What a lone file holds counts once, however many ranks replay it. */
static void omit(const Translator *translator, const WeftTask *task, const char *what)
{
    weft_task_builder_omit(translator->builder, what, !is_lone(translator) || task->rank == 0);
}

static bool describe_computation(const Translator *translator, const WeftChakraNode *node,
                                 WeftTask *task, GError **error)
{
    const WeftTraceOptions *options = translator->options;
    double unit_ps = options->unit_ps ? (double)options->unit_ps : WEFT_PS_PER_S / 1e6;
    double time_ps = (double)node->duration_us * unit_ps;
    if (node->duration_us == 0 && node->num_ops > 0 && options->teraflops > 0)
        time_ps = (double)node->num_ops / options->teraflops;
    else if (node->duration_us == 0 && node->num_ops > 0)
        omit(translator, task, "computations with only num_ops (no time without trace.teraflops)");
    if (node->type == WEFT_CHAKRA_LOAD || node->type == WEFT_CHAKRA_STORE)
        omit(translator, task, "loads and stores of remote memory (only their durations count)");
    if (node->type > WEFT_CHAKRA_COMPUTE)
        omit(translator, task,
             "communication nodes of the CPU without a size (taken as computation)");
    return weft_trace_time(node->type < WEFT_CHAKRA_LOAD ? 0 : time_ps * options->compute_scale,
                           &task->time_ps, error);
}

static bool describe_message(const Translator *translator, const WeftChakraNode *node,
                             WeftTask *task, GError **error)
{
    bool is_send = node->type == WEFT_CHAKRA_SEND;
    int64_t peer = is_send ? node->comm_dst : node->comm_src;
    int64_t own = is_send ? node->comm_src : node->comm_dst;
    if (is_lone(translator))
        return weft_refuse(error, "one rank cannot stand for all where there are sends and "
                                  "receives, and the other ranks' files are missing");
    if (peer == WEFT_CHAKRA_ABSENT)
        return weft_refuse(error, "a %s, so its peer is unknown",
                           is_send ? "send has no comm_dst" : "receive has no comm_src");
    if (peer >= translator->rank_count)
        return weft_refuse(error, "it names rank %" PRId64 ", whose file is missing", peer);
    if (own != WEFT_CHAKRA_ABSENT && own != task->rank)
        return weft_refuse(error, "it belongs to rank %" PRId64 ", but this is rank %u's file", own,
                           task->rank);
    task->kind = is_send ? WEFT_TASK_SEND : WEFT_TASK_RECEIVE;
    task->is_unsolicited = is_send;
    task->peer = (uint32_t)peer;
    task->tag = (uint64_t)MAX(node->comm_tag, 0);
    return true;
}

/* As the process groups tell; 0 if they do not. */
static uint32_t stated_ranks(const Translator *translator)
{
    return MAX(translator->recorded->rank_count,
               translator->listed ? translator->listed->rank_count : 0);
}

static bool needs_list(const Translator *translator, const WeftChakraNode *node)
{
    return node->group && !g_str_equal(node->group, DEFAULT_GROUP) &&
           !g_hash_table_contains(translator->recorded->members, node->group);
}

static bool find_members(const Translator *translator, const WeftChakraNode *node,
                         const GArray **members, GError **error)
{
    if (!node->group)
        return !node->skips_dimensions ||
               weft_refuse(error, "involved_dim leaves out dimensions of a network that the trace "
                                  "does not describe; name a process group in pg_name instead");
    bool is_listed = needs_list(translator, node);
    const WeftChakraGroups *groups = is_listed ? translator->listed : translator->recorded;
    const GArray *found = g_hash_table_lookup(groups->members, node->group);
    if (!found && is_listed)
        return weft_refuse(error,
                           "nothing defines process group %s; list its ranks in %s, as in "
                           "{\"%s\": [0, 1]}",
                           node->group, translator->files->groups_path, node->group);
    bool has_all =
        !found || found->len == 0 || (is_lone(translator) && found->len == groups->rank_count);
    *members = has_all ? NULL : found;
    if (!has_all && is_lone(translator) && groups->rank_count > 0 &&
        translator->options->ranks.asked && translator->rank_count != groups->rank_count)
        return weft_refuse(error,
                           "process group %s is part of a job of %u ranks, and weft cannot tell "
                           "how it would grow; leave out job.ranks",
                           node->group, groups->rank_count);
    return true;
}

static bool describe_collective(const Translator *translator, const WeftChakraNode *node,
                                WeftTask *task, GError **error)
{
    if (node->comm_type == WEFT_CHAKRA_ABSENT)
        return weft_refuse(error, "a collective has no comm_type");
    if (node->comm_type >= (int64_t)G_N_ELEMENTS(collectives))
        return weft_refuse(error, "comm_type %" PRId64 " is an unknown collective",
                           node->comm_type);
    task->kind = WEFT_TASK_COLLECTIVE;
    task->collective = collectives[node->comm_type];
    if (weft_chakra_is_recorded(node) && !node->is_awaited)
        omit(translator, task, "collectives with no recorded wait (other streams go on past them)");
    const GArray *members = NULL;
    return find_members(translator, node, &members, error) &&
           weft_chakra_call(translator->calls, task, node->group ? node->group : DEFAULT_GROUP,
                            members, error);
}

static bool describe(const Translator *translator, const WeftChakraNode *node, WeftTask *task,
                     GError **error)
{
    bool has_size = node->comm_size != WEFT_CHAKRA_ABSENT;
    /* Some converters give the type of a kernel also to the call that launches it. */
    if (node->type <= WEFT_CHAKRA_COMPUTE || (node->is_cpu_op > 0 && !has_size))
        return describe_computation(translator, node, task, error);
    task->bytes = has_size ? (uint64_t)node->comm_size : 0;
    bool is_described = node->type == WEFT_CHAKRA_COLLECTIVE
                            ? describe_collective(translator, node, task, error)
                            : describe_message(translator, node, task, error);
    return is_described && (has_size || task->collective == WEFT_BARRIER ||
                            weft_refuse(error, "it communicates, but has no comm_size"));
}

/* Older converters give a kernel's stream as its thread. */
static int64_t queue_number(const WeftChakraNode *node)
{
    return node->is_cpu_op > 0 || node->stream == WEFT_CHAKRA_ABSENT ? node->tid : node->stream;
}

static Queue *queue_of(GHashTable *queues, const WeftChakraNode *node)
{
    void *key = weft_pair_key(node->is_cpu_op > 0, (uint32_t)queue_number(node));
    Queue *queue = g_hash_table_lookup(queues, key);
    if (!queue) {
        queue = g_new(Queue, 1);
        *queue = (Queue){ (uint16_t)g_hash_table_size(queues), WEFT_NONE };
        g_hash_table_insert(queues, key, queue);
    }
    return queue;
}

static bool add_node(Translator *translator, const WeftChakraNode *node, uint32_t rank,
                     uint32_t first_task, Queue *queue, GError **error)
{
    WeftTask task = { .rank = rank };
    if (!weft_trace_check_room(translator->task_count++, error) ||
        !describe(translator, node, &task, error))
        return false;
    char label[32];
    if (task.kind == WEFT_TASK_COMPUTE) {
        task.cpu = queue->cpu;
    } else {
        g_snprintf(label, sizeof label, "node %" PRIu64, node->id);
        task.label = label;
    }
    uint32_t number = weft_task_builder_add(translator->builder, &task);
    for (uint32_t i = 0; i < node->prerequisite_count; i++)
        weft_task_builder_require(
            translator->builder, number, WEFT_AFTER_FINISH,
            first_task + (uint32_t)*weft_chakra_prerequisite(translator->file, node, i));
    bool is_on_stream = node->is_cpu_op <= 0 && queue_number(node) != WEFT_CHAKRA_ABSENT;
    if (is_on_stream && queue->last_task != WEFT_NONE)
        weft_task_builder_require(translator->builder, number, WEFT_AFTER_FINISH, queue->last_task);
    queue->last_task = number;
    return true;
}

static bool add_rank(Translator *translator, uint32_t rank, GError **error)
{
    const WeftChakraRank *file = translator->file;
    g_autoptr(GHashTable) queues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint32_t first_task = translator->task_count;
    if (!is_lone(translator) && stated_ranks(translator) > translator->rank_count)
        return weft_refuse(
            error, "%s: its process groups have %u ranks, but the file of rank %u is missing",
            translator->files->origin, stated_ranks(translator), translator->rank_count);
    for (guint i = 0; i < file->nodes->len; i++) {
        const WeftChakraNode *node = &g_array_index(file->nodes, WeftChakraNode, i);
        if (g_hash_table_size(queues) > UINT16_MAX)
            return weft_refuse(error, "%s: a rank has at most %d threads and streams", file->name,
                               UINT16_MAX);
        if (!add_node(translator, node, rank, first_task, queue_of(queues, node), error)) {
            g_prefix_error(error, "%s: node %" PRIu64 ": ", file->name, node->id);
            return false;
        }
    }
    return true;
}

static bool open_rank(Translator *translator, uint32_t rank, GError **error)
{
    g_clear_pointer(&translator->file, weft_chakra_rank_free);
    g_clear_pointer(&translator->recorded, weft_chakra_groups_free);
    translator->file = weft_chakra_rank_read(translator->files->ranks->pdata[rank], error);
    translator->recorded = translator->file ? weft_chakra_groups_of(translator->file, error) : NULL;
    if (!translator->recorded)
        return false;
    const GArray *nodes = translator->file->nodes;
    if (nodes->len == 0 && is_lone(translator))
        return weft_refuse(error, "%s: it has a header but no nodes", translator->file->name);
    for (guint i = 0; !translator->listed && i < nodes->len; i++) {
        const WeftChakraNode *node = &g_array_index(nodes, WeftChakraNode, i);
        if (node->type == WEFT_CHAKRA_COLLECTIVE && needs_list(translator, node)) {
            translator->listed = weft_chakra_groups_read(translator->files->groups_path, error);
            return translator->listed != NULL;
        }
    }
    return true;
}

/* With the first file open. */
static bool count_ranks(Translator *translator, GError **error)
{
    const WeftChakraRank *file = translator->file;
    WeftOpenRanks open = translator->options->ranks;
    uint32_t stated = stated_ranks(translator);
    uint32_t copies = open.asked ? open.asked : stated ? stated : open.available;
    translator->rank_count = is_lone(translator) ? copies : translator->files->ranks->len;
    if (!weft_trace_check_ranks(translator->rank_count, error))
        return false;
    if (!is_lone(translator))
        return true;
    double rank_bytes =
        (double)file->nodes->len * BYTES_A_TASK + (double)file->prerequisites->len * BYTES_AN_EDGE;
    g_autofree char *what =
        g_strdup_printf("%s, copied for %u ranks (job.ranks),", file->name, copies);
    return weft_memory_check(rank_bytes * copies, what, error);
}

static bool translate(Translator *translator, GError **error)
{
    const char *origin = translator->files->origin;
    if (!open_rank(translator, 0, error) || !count_ranks(translator, error))
        return false;
    uint32_t count = translator->rank_count;
    translator->builder = weft_task_builder_new(origin, count);
    translator->calls = weft_chakra_calls_new(translator->builder, count, is_lone(translator));
    weft_task_builder_omit(translator->builder,
                           "ranks without a file (the one rank stands for all)",
                           count - translator->files->ranks->len);
    for (uint32_t rank = 0; rank < count; rank++)
        if ((rank > 0 && !is_lone(translator) && !open_rank(translator, rank, error)) ||
            !add_rank(translator, rank, error))
            return false;
    if (weft_chakra_check_calls(translator->calls, error))
        return true;
    g_prefix_error(error, "%s: ", origin);
    return false;
}

WeftTaskGraph *weft_read_chakra(const WeftChakraFiles *files, const WeftTraceOptions *options,
                                GError **error)
{
    Translator translator = { .files = files, .options = options };
    WeftTaskGraph *graph =
        translate(&translator, error) ? weft_task_builder_finish(translator.builder, error) : NULL;
    g_clear_pointer(&translator.file, weft_chakra_rank_free);
    g_clear_pointer(&translator.recorded, weft_chakra_groups_free);
    g_clear_pointer(&translator.listed, weft_chakra_groups_free);
    g_clear_pointer(&translator.calls, weft_chakra_calls_free);
    g_clear_pointer(&translator.builder, weft_task_builder_free);
    return graph;
}
