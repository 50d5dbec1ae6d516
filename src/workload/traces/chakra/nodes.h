/* One rank's file of a Chakra trace, decoded. */
#pragma once

#include "workload/tasks/graph.h"

#define WEFT_CHAKRA_ABSENT (-1)

/* The format's numbers. */
typedef enum {
    WEFT_CHAKRA_INVALID,
    WEFT_CHAKRA_METADATA,
    WEFT_CHAKRA_LOAD,
    WEFT_CHAKRA_STORE,
    WEFT_CHAKRA_COMPUTE,
    WEFT_CHAKRA_SEND,
    WEFT_CHAKRA_RECEIVE,
    WEFT_CHAKRA_COLLECTIVE,
} WeftChakraType;

typedef struct {
    uint64_t id, duration_us;
    WeftChakraType type;
    /* Its attributes, each WEFT_CHAKRA_ABSENT if it is not given. */
    int64_t is_cpu_op, tid, stream, num_ops;
    int64_t comm_type, comm_size, comm_src, comm_dst, comm_tag;
    const char *group;     /* may be NULL */
    bool skips_dimensions; /* of a network of ASTRA-sim's */
    bool is_awaited;
    uint32_t first_prerequisite, prerequisite_count;
} WeftChakraNode;

typedef struct {
    char *name;             /* for messages */
    GArray *nodes;          /* in the order of their ids, but each after all that it waits for */
    GArray *prerequisites;  /* of uint64_t: indexes of nodes */
    GPtrArray *group_lists; /* PyTorch's texts that describe process groups */
    GStringChunk *strings;
} WeftChakraRank;

WeftChakraRank *weft_chakra_rank_read(const char *path, GError **error);
void weft_chakra_rank_free(WeftChakraRank *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftChakraRank, weft_chakra_rank_free)

/* order.c: turns the prerequisites from ids into indexes, and puts the nodes in their order. */
bool weft_chakra_order(WeftChakraRank *rank, GError **error);

/* It comes from a profile of a real run, which names each node's thread. */
static inline bool weft_chakra_is_recorded(const WeftChakraNode *node)
{
    return node->tid != WEFT_CHAKRA_ABSENT;
}

static inline uint64_t *weft_chakra_prerequisite(const WeftChakraRank *rank,
                                                 const WeftChakraNode *node, uint32_t index)
{
    return &g_array_index(rank->prerequisites, uint64_t, node->first_prerequisite + index);
}
