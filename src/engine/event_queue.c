#include "engine/event_queue.h"

#include <string.h>

enum {
    CROWDED_SLOT_EVENTS = 1 << 14,
    BATCH_EVENTS = 1 << 12, /* about so many, of a crowded slot */
    MOST_BATCHES = 1 << 10,
    FEW_EVENTS = 3, /* that share a cache line with a chunk's link */
    FAMILY_BITS = (1 << WEFT_FAMILY_COUNT) - 1,
};

void weft_event_queue_init(WeftEventQueue *queue, WeftTime slot_ps, uint32_t slot_count,
                           uint32_t node_count)
{
    *queue = (WeftEventQueue){
        .node_count = node_count,
        .slot_bounds = g_new(uint32_t, WEFT_FAMILY_COUNT * MOST_BATCHES + 1),
        .chains = g_new0(WeftChain, (size_t)slot_count * WEFT_FAMILY_COUNT),
        .occupied = g_new0(uint64_t, slot_count * WEFT_FAMILY_COUNT / 64),
        .slot_shift = (unsigned)__builtin_ctzll((uint64_t)slot_ps),
        .slot_mask = slot_count - 1,
        .far = g_array_new(false, false, sizeof(WeftTimedEvent)),
    };
    weft_pool_init(&queue->chunks, sizeof(WeftChunk));
}

void weft_event_queue_clear(WeftEventQueue *queue)
{
    weft_lineup_clear(&queue->lineup);
    g_free(queue->due);
    g_free(queue->slot_bounds);
    g_free(queue->chains);
    g_free(queue->occupied);
    g_array_unref(queue->far);
    weft_pool_clear(&queue->chunks);
}

static uint32_t last_chunk(const WeftChain *chain)
{
    return (chain->end - 1) / WEFT_CHUNK_PLACES;
}

void weft_event_queue_extend(WeftEventQueue *queue, uint64_t place, WeftEvent event)
{
    WeftChain *chain = &queue->chains[place];
    uint32_t chunk = weft_pool_take(&queue->chunks);
    if (chain->first == WEFT_NO_ITEM) {
        chain->first = chunk;
        queue->occupied[place / 64] |= UINT64_C(1) << place % 64;
    } else {
        ((WeftChunk *)weft_pool_at(&queue->chunks, last_chunk(chain)))->next = chunk;
        __builtin_prefetch(weft_pool_at(&queue->chunks, queue->chunks.first_free), 1);
    }
    ((WeftChunk *)weft_pool_at(&queue->chunks, chunk))->events[0] = event;
    chain->end = chunk * WEFT_CHUNK_PLACES + 2;
}

void weft_event_queue_post_far(WeftEventQueue *queue, WeftTime time_ps, WeftEvent event)
{
    size_t hole = queue->far->len;
    g_array_set_size(queue->far, queue->far->len + 1);
    WeftTimedEvent *heap = &g_array_index(queue->far, WeftTimedEvent, 0);
    for (; hole > 0 && heap[(hole - 1) / 2].time_ps > time_ps; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = (WeftTimedEvent){ time_ps, event };
}

static WeftTime earliest_far_ps(const WeftEventQueue *queue)
{
    return queue->far->len ? g_array_index(queue->far, WeftTimedEvent, 0).time_ps : WEFT_NEVER;
}

static WeftEvent take_earliest_far(WeftEventQueue *queue)
{
    WeftTimedEvent *heap = &g_array_index(queue->far, WeftTimedEvent, 0);
    size_t count = queue->far->len - 1, hole = 0;
    WeftEvent earliest = heap[0].event;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && heap[child + 1].time_ps < heap[child].time_ps;
        if (heap[child].time_ps >= heap[count].time_ps)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = heap[count];
    g_array_set_size(queue->far, (guint)count);
    return earliest;
}

static uint32_t events_in(const WeftChain *chain, uint32_t chunk)
{
    return chunk == last_chunk(chain) ? (chain->end - 1) % WEFT_CHUNK_PLACES
                                      : WEFT_CHUNK_PLACES - 1;
}

static uint32_t chunk_after(const WeftEventQueue *queue, const WeftChain *chain, uint32_t chunk)
{
    const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
    return chunk == last_chunk(chain) ? WEFT_NO_ITEM : items->next;
}

static void reserve_due(WeftEventQueue *queue, uint32_t count)
{
    if (count + WEFT_READ_AHEAD <= queue->due_capacity)
        return;
    uint32_t capacity = count + count / 4 + WEFT_READ_AHEAD;
    queue->due = g_renew(WeftEvent, queue->due, capacity);
    memset(queue->due + queue->due_capacity, 0,
           (capacity - queue->due_capacity) * sizeof(WeftEvent));
    queue->due_capacity = capacity;
}

/* Returns the new count of `due`. */
static uint32_t empty_chain_into_due(WeftEventQueue *queue, WeftChain *chain, uint32_t due_count)
{
    for (uint32_t chunk = chain->first, next; chunk != WEFT_NO_ITEM; chunk = next) {
        const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
        uint32_t count = events_in(chain, chunk);
        next = chunk_after(queue, chain, chunk);
        reserve_due(queue, due_count + count);
        /* GCC would turn the second, as a memcpy, into a string instruction that is slow to start.
         */
        if (count <= FEW_EVENTS)
            memcpy(queue->due + due_count, items->events, FEW_EVENTS * sizeof(WeftEvent));
        else
            memmove(queue->due + due_count, items->events, count * sizeof(WeftEvent));
        due_count += count;
        weft_pool_give_back(&queue->chunks, chunk);
    }
    *chain = (WeftChain){ 0 };
    return due_count;
}

/* A run may stop in the middle of a slot. Returns the end of those that are kept. */
static uint32_t put_back_later_events(WeftEventQueue *queue, uint32_t start, uint32_t end)
{
    uint32_t kept = start;
    for (uint32_t i = start; i < end; i++) {
        WeftEvent event = queue->due[i];
        WeftTime time_ps = weft_event_time_ps(queue, event);
        if (time_ps < queue->due_end_ps)
            queue->due[kept++] = event;
        else
            weft_event_queue_post(queue, time_ps, event);
    }
    return kept;
}

static void empty_slot_into_due(WeftEventQueue *queue, bool is_cut_short)
{
    while (earliest_far_ps(queue) < queue->due_end_ps)
        weft_event_queue_append(queue, queue->first_slot, take_earliest_far(queue));
    uint64_t first = (queue->first_slot & queue->slot_mask) * WEFT_FAMILY_COUNT;
    uint64_t families = queue->occupied[first / 64] >> first % 64 & FAMILY_BITS;
    queue->occupied[first / 64] ^= families << first % 64;
    uint32_t *bounds = queue->slot_bounds, count = 0;
    memset(bounds, 0, (WEFT_FAMILY_COUNT + 1) * sizeof *bounds);
    for (; families; families &= families - 1) {
        unsigned family = (unsigned)__builtin_ctzll(families);
        uint32_t start = count;
        count = empty_chain_into_due(queue, &queue->chains[first + family], start);
        if (is_cut_short)
            count = put_back_later_events(queue, start, count);
        bounds[family + 1] = count;
    }
    for (size_t family = 1; family < WEFT_FAMILY_COUNT; family++)
        bounds[family + 1] = MAX(bounds[family + 1], bounds[family]);
    queue->handled += count;
}

static size_t part_of(WeftEvent event, unsigned node_shift)
{
    return (size_t)(event.node >> node_shift) * WEFT_FAMILY_COUNT +
           weft_event_kind(event) / WEFT_FAMILY_KINDS;
}

/* A crowded slot means a huge model, whose state is far larger than the caches and the TLB. A
 * counting sort on the nodes' high bits gives batches that each fit, and that sweep it once. They
 * are put after the unsorted events. */
static void divide_by_node(WeftEventQueue *queue, uint32_t count)
{
    unsigned shift = g_bit_storage(queue->node_count / MIN(count / BATCH_EVENTS, MOST_BATCHES));
    queue->batches_left = (queue->node_count - 1) >> shift;
    size_t part_count = (size_t)(queue->batches_left + 1) * WEFT_FAMILY_COUNT;
    uint32_t *bounds = memset(queue->slot_bounds, 0, (part_count + 1) * sizeof *bounds);
    reserve_due(queue, 2 * count);
    WeftEvent *due = queue->due;
    for (uint32_t i = 0; i < count; i++)
        bounds[part_of(due[i], shift)]++;
    bounds[0] += count;
    for (size_t part = 0; part < part_count; part++)
        bounds[part + 1] += bounds[part];
    for (uint32_t i = 0; i < count; i++)
        due[--bounds[part_of(due[i], shift)]] = due[i];
}

static WeftTime earliest_slot_ps(const WeftEventQueue *queue)
{
    uint64_t mask = (queue->slot_mask + 1) * WEFT_FAMILY_COUNT - 1;
    uint64_t first = queue->first_slot * WEFT_FAMILY_COUNT;
    for (uint64_t chain = first; chain <= first + mask; chain += 64 - chain % 64) {
        uint64_t bits = queue->occupied[(chain & mask) / 64] >> chain % 64;
        if (bits)
            return (WeftTime)((chain + (unsigned)__builtin_ctzll(bits)) / WEFT_FAMILY_COUNT
                              << queue->slot_shift);
    }
    return WEFT_NEVER;
}

WeftTime weft_event_queue_earliest_ps(const WeftEventQueue *queue)
{
    WeftTime near_ps = earliest_slot_ps(queue), far_ps = earliest_far_ps(queue);
    return MAX(MIN(near_ps, far_ps), queue->due_end_ps);
}

static bool take_slot(WeftEventQueue *queue, WeftTime until_ps)
{
    WeftTime start_ps = weft_event_queue_earliest_ps(queue);
    if (start_ps >= until_ps)
        return false;
    queue->first_slot = (uint64_t)start_ps >> queue->slot_shift;
    WeftTime slot_end_ps = (WeftTime)((queue->first_slot + 1) << queue->slot_shift);
    queue->due_end_ps = MIN(slot_end_ps, until_ps);
    queue->epoch_ps = start_ps >> WEFT_EVENT_TIME_BITS << WEFT_EVENT_TIME_BITS;
    empty_slot_into_due(queue, until_ps < slot_end_ps);
    queue->bounds = queue->slot_bounds;
    if (weft_batch_count(queue) >= CROWDED_SLOT_EVENTS)
        divide_by_node(queue, weft_batch_count(queue));
    return true;
}

bool weft_event_queue_advance(WeftEventQueue *queue, WeftTime until_ps)
{
    if (queue->batches_left > 0) {
        queue->batches_left--;
        queue->bounds += WEFT_FAMILY_COUNT;
    } else if (!take_slot(queue, until_ps)) {
        return false;
    }
    weft_lineup_begin(&queue->lineup, weft_batch_count(queue));
    return true;
}

void weft_event_queue_visit(const WeftEventQueue *queue, unsigned kind,
                            void (*visit)(void *context, WeftEvent event), void *context)
{
    for (guint i = 0; i < queue->far->len; i++) {
        WeftEvent event = g_array_index(queue->far, WeftTimedEvent, i).event;
        if (weft_event_kind(event) == kind)
            visit(context, event);
    }
    for (uint64_t slot = 0; slot <= queue->slot_mask; slot++) {
        const WeftChain *chain =
            &queue->chains[slot * WEFT_FAMILY_COUNT + kind / WEFT_FAMILY_KINDS];
        for (uint32_t chunk = chain->first; chunk; chunk = chunk_after(queue, chain, chunk)) {
            const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
            for (uint32_t i = 0; i < events_in(chain, chunk); i++)
                if (weft_event_kind(items->events[i]) == kind)
                    visit(context, items->events[i]);
        }
    }
}
