#include "workload/traces/chakra/calls.h"

#include "workload/motifs/script.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    WeftCollectiveKind kind;
    uint32_t rank; /* the first to make it */
    uint64_t bytes;
    bool is_unequal;
} Call;

typedef struct {
    char *name;
    uint32_t communicator, size;
    uint32_t *ranks, *call_counts; /* of each member */
    uint32_t position;             /* of the present rank */
    GArray *calls;
} Group;

struct WeftChakraCalls {
    WeftTaskBuilder *builder;
    uint32_t rank_count, rank;
    bool is_lone;
    GPtrArray *groups;
    GHashTable *known; /* by first member and name, for one name may serve disjoint groups */
    GHashTable *own;   /* those that the present rank has used, by name */
};

static void free_group(void *pointer)
{
    Group *group = pointer;
    g_free(group->name);
    g_free(group->ranks);
    g_free(group->call_counts);
    g_array_unref(group->calls);
    g_free(group);
}

WeftChakraCalls *weft_chakra_calls_new(WeftTaskBuilder *builder, uint32_t rank_count, bool is_lone)
{
    WeftChakraCalls *calls = g_new(WeftChakraCalls, 1);
    *calls =
        (WeftChakraCalls){ .builder = builder,
                           .rank_count = rank_count,
                           .is_lone = is_lone,
                           .groups = g_ptr_array_new_with_free_func(free_group),
                           .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .own = g_hash_table_new(g_str_hash, g_str_equal) };
    return calls;
}

void weft_chakra_calls_free(WeftChakraCalls *calls)
{
    g_hash_table_unref(calls->own);
    g_hash_table_unref(calls->known);
    g_ptr_array_unref(calls->groups);
    g_free(calls);
}

/* A group's members: those listed, or else evenly spaced ones. */
typedef struct {
    const uint32_t *listed;
    uint32_t first, stride, size;
} Members;

static uint32_t member_at(Members members, uint32_t position)
{
    return members.listed ? members.listed[position] : members.first + position * members.stride;
}

/* Groups of one size and stride tile the ranks, as those of tensor and data parallelism do. */
static bool shift_to_rank(const WeftChakraCalls *calls, Members *members, const char *name,
                          GError **error)
{
    const uint32_t *listed = members->listed;
    uint32_t size = members->size, stride = size > 1 ? listed[1] - listed[0] : 1;
    g_assert(size > 0 && stride > 0);
    bool tiles = calls->rank_count % ((uint64_t)size * stride) == 0;
    for (uint32_t i = 1; i < size; i++)
        tiles &= listed[i] - listed[i - 1] == stride;
    *members = (Members){ NULL, calls->rank - calls->rank / stride % size * stride, stride, size };
    return tiles || weft_refuse(error,
                                "one rank cannot stand for all: groups like its process group %s "
                                "do not divide %u ranks evenly; give every rank's file",
                                name, calls->rank_count);
}

static Group *group_of(WeftChakraCalls *calls, const char *name, Members members)
{
    g_autofree char *key = g_strdup_printf("%u %s", member_at(members, 0), name);
    Group *group = g_hash_table_lookup(calls->known, key);
    if (group)
        return group;
    group = g_new(Group, 1);
    *group = (Group){ .name = g_strdup(name),
                      .size = members.size,
                      .ranks = g_new(uint32_t, members.size),
                      .call_counts = g_new0(uint32_t, members.size),
                      .calls = g_array_new(false, false, sizeof(Call)) };
    for (uint32_t i = 0; i < members.size; i++)
        group->ranks[i] = member_at(members, i);
    group->communicator = weft_task_builder_communicator(calls->builder, group->ranks, group->size);
    g_ptr_array_add(calls->groups, group);
    g_hash_table_insert(calls->known, g_steal_pointer(&key), group);
    return group;
}

static uint32_t position_in(Members members, uint32_t rank)
{
    if (members.stride > 0 && !members.listed)
        return (rank - members.first) / members.stride;
    for (uint32_t i = 0; members.listed && i < members.size; i++)
        if (members.listed[i] == rank)
            return i;
    return WEFT_NONE;
}

static Group *join(WeftChakraCalls *calls, const char *name, const GArray *listed, GError **error)
{
    Members members = { .stride = 1, .size = calls->rank_count };
    if (listed)
        members =
            (Members){ .listed = (const uint32_t *)(void *)listed->data, .size = listed->len };
    if (listed && calls->is_lone && !shift_to_rank(calls, &members, name, error))
        return NULL;
    Group *group = group_of(calls, name, members);
    group->position = position_in(members, calls->rank);
    if (group->position == WEFT_NONE) {
        weft_refuse(error, "rank %u is not in its process group %s", calls->rank, name);
        return NULL;
    }
    if (group->size != members.size ||
        (members.listed &&
         memcmp(members.listed, group->ranks, members.size * sizeof(uint32_t)) != 0)) {
        weft_refuse(error, "the ranks disagree on the members of process group %s", name);
        return NULL;
    }
    g_hash_table_insert(calls->own, group->name, group);
    return group;
}

static bool match(const WeftChakraCalls *calls, Group *group, const WeftTask *task, GError **error)
{
    uint32_t index = group->call_counts[group->position]++;
    Call own = { task->collective, task->rank, task->bytes, false };
    if (index == group->calls->len)
        g_array_append_val(group->calls, own);
    Call *call = &g_array_index(group->calls, Call, index);
    if (call->kind == own.kind && (call->bytes == own.bytes || own.kind == WEFT_BARRIER))
        return true;
    if (call->kind == own.kind && own.kind == WEFT_ALLTOALL) {
        weft_task_builder_omit(calls->builder,
                               "all-to-alls of unequal sizes (replayed with the largest)",
                               !call->is_unequal);
        call->is_unequal = true;
        return true;
    }
    return weft_refuse(error,
                       "the ranks disagree on collective %u of process group %s: rank %u has %s of "
                       "%" PRIu64 " B, and rank %u has %s of %" PRIu64 " B",
                       index + 1, group->name, call->rank, weft_collective_name(call->kind),
                       call->bytes, own.rank, weft_collective_name(own.kind), own.bytes);
}

bool weft_chakra_call(WeftChakraCalls *calls, WeftTask *task, const char *name,
                      const GArray *members, GError **error)
{
    if (task->rank != calls->rank)
        g_hash_table_remove_all(calls->own);
    calls->rank = task->rank;
    Group *group = g_hash_table_lookup(calls->own, name);
    if (!group)
        group = join(calls, name, members, error);
    if (!group || !match(calls, group, task, error))
        return false;
    task->communicator = group->communicator;
    /* comm_size is a rank's input, which for these holds a block for each member. */
    WeftCollectiveKind kind = task->collective;
    if (kind == WEFT_ALLTOALL || kind == WEFT_REDUCE_SCATTER || kind == WEFT_SCATTER)
        task->bytes = weft_share_bytes(task->bytes, group->size);
    if (kind == WEFT_BARRIER)
        task->bytes = WEFT_BARRIER_BYTES;
    return true;
}

bool weft_chakra_check_calls(const WeftChakraCalls *calls, GError **error)
{
    for (guint i = 0; i < calls->groups->len; i++) {
        const Group *group = calls->groups->pdata[i];
        uint32_t count = group->calls->len;
        for (uint32_t k = 0; k < group->size; k++)
            if (group->call_counts[k] < count)
                return weft_refuse(error,
                                   "the ranks disagree on the number of collectives in process "
                                   "group %s: rank %u has %u, and rank %u has %u; a file may be "
                                   "truncated",
                                   group->name, g_array_index(group->calls, Call, count - 1).rank,
                                   count, group->ranks[k], group->call_counts[k]);
    }
    return true;
}
