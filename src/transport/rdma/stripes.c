#include "transport/rdma/stripes.h"

#include <string.h>

/* A message of which some stripes have arrived. */
typedef struct {
    WeftTime created_ps;
    WeftEnvelope envelope;
    uint64_t bytes;
    uint64_t pairs; /* a bit for each that has brought its stripe */
} Partial;

G_STATIC_ASSERT(WEFT_RDMA_MOST_PAIRS <= 64);

uint32_t weft_rdma_stripe_bytes(const WeftAdapter *adapter, const WeftRdmaProfile *profile,
                                uint32_t bytes, uint32_t pair_index)
{
    uint64_t packets = weft_rdma_packet_count(adapter, bytes), count = profile->more_pairs + 1;
    uint64_t start = packets * pair_index / count * adapter->plan->mtu_bytes;
    uint64_t end = packets * (pair_index + 1) / count * adapter->plan->mtu_bytes;
    return (uint32_t)(MIN(end, bytes) - start);
}

static void free_partials(void *partials)
{
    g_queue_free_full(partials, g_free);
}

/* Messages that differ in neither time nor envelope are told apart by their order. */
static GList *find_partial(GQueue *partials, const WeftMessage *message, uint64_t pair)
{
    for (GList *link = partials->head; link; link = link->next) {
        const Partial *partial = link->data;
        if (!(partial->pairs & pair) && partial->created_ps == message->created_ps &&
            memcmp(&partial->envelope, &message->envelope, sizeof message->envelope) == 0)
            return link;
    }
    Partial fresh = { message->created_ps, .envelope = message->envelope };
    g_queue_push_tail(partials, g_memdup2(&fresh, sizeof fresh));
    return partials->tail;
}

bool weft_rdma_join_stripe(WeftAdapter *adapter, const WeftQp *qp, WeftMessage *message)
{
    const WeftRdmaPlan *plan = adapter->plan;
    GHashTable **table = &adapter->commons->partials;
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, free_partials);
    size_t numbers = weft_rdma_number_for(plan, plan->class_count, 0);
    void *key = GSIZE_TO_POINTER(adapter->host * numbers + qp->number - qp->pair_index);
    GQueue *partials = g_hash_table_lookup(*table, key);
    if (!partials)
        g_hash_table_insert(*table, key, partials = g_queue_new());

    uint64_t pair = UINT64_C(1) << qp->pair_index;
    GList *link = find_partial(partials, message, pair);
    Partial *partial = link->data;
    partial->pairs |= pair;
    message->bytes = partial->bytes += message->bytes;
    if (partial->pairs != UINT64_MAX >> (63 - qp->profile->more_pairs))
        return false;
    g_free(partial);
    g_queue_delete_link(partials, link);
    if (!partials->head)
        g_hash_table_remove(*table, key);
    return true;
}

bool weft_rdma_lose_stripe(WeftAdapter *adapter, const WeftQp *qp, const WeftRdmaWork *work)
{
    GHashTable **table = &adapter->commons->lost_stripes;
    if (!*table)
        *table = g_hash_table_new(NULL, NULL);
    size_t sender = (size_t)adapter->host * WEFT_MAX_CLASSES + qp->profile->traffic_class;
    return g_hash_table_add(
        *table, GSIZE_TO_POINTER(sender << 32 | (uint32_t)(sender + work->message_number)));
}

void weft_rdma_clear_stripes(WeftRdmaCommons *commons)
{
    g_clear_pointer(&commons->partials, g_hash_table_unref);
    g_clear_pointer(&commons->lost_stripes, g_hash_table_unref);
}
