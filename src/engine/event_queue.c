#include "engine/event_queue.h"

#include "base/memory.h"

#include <stdlib.h>

#define NO_PLACE UINT32_MAX

enum {
    /* Sorting by insertion is quadratic when very many events of one node share a slot. */
    MOST_SWAPS_AN_EVENT = 16,
    FEWEST_EVENTS_TO_GROUP = 1 << 15,
    GROUP_BITS = 10,
};

void weft_event_queue_init(WeftEventQueue *queue, WeftTime slot_ps, uint32_t slot_count,
                           uint32_t *latest)
{
    *queue = (WeftEventQueue){
        .latest = latest,
        .slots = g_new0(WeftSlot, slot_count),
        .occupied = g_new0(uint64_t, slot_count / 64),
        .slot_shift = (unsigned)__builtin_ctzll((uint64_t)slot_ps),
        .slot_mask = slot_count - 1,
        .far = g_array_new(false, false, sizeof(WeftTimedEvent)),
    };
    weft_pool_init(&queue->chunks, sizeof(WeftChunk));
}

void weft_event_queue_clear(WeftEventQueue *queue)
{
    g_free(queue->due);
    g_free(queue->spare);
    g_free(queue->earlier);
    g_free(queue->slots);
    g_free(queue->occupied);
    g_array_unref(queue->far);
    weft_pool_clear(&queue->chunks);
}

void weft_event_queue_extend(WeftEventQueue *queue, uint64_t place)
{
    WeftSlot *slot = &queue->slots[place];
    uint32_t chunk = weft_pool_take(&queue->chunks);
    if (slot->first == WEFT_NO_ITEM) {
        slot->first = chunk;
        queue->occupied[place / 64] |= UINT64_C(1) << place % 64;
    } else {
        ((WeftChunk *)weft_pool_at(&queue->chunks, slot->last))->next = chunk;
    }
    slot->last = chunk;
    slot->room = WEFT_CHUNK_EVENTS;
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

static inline bool precedes(const WeftEvent *a, const WeftEvent *b)
{
    return a->key < b->key || (a->key == b->key && a->data < b->data);
}

static int compare_events(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

static void reserve_due(WeftEventQueue *queue, uint32_t more)
{
    if (queue->due_count + more <= queue->due_capacity)
        return;
    queue->due_capacity = 2 * (queue->due_count + more);
    queue->due = g_renew(WeftEvent, queue->due, queue->due_capacity);
    queue->earlier = g_renew(uint32_t, queue->earlier, queue->due_capacity);
}

/* Puts an event at `place`, or if its node has later ones waiting, moves those up to make room. */
static inline void settle(WeftEventQueue *queue, uint32_t place, WeftEvent event)
{
    WeftEvent *due = queue->due;
    uint32_t before = queue->latest[event.node] - queue->serial;
    queue->latest[event.node] = queue->serial + place;
    queue->earlier[place] = NO_PLACE;
    /* Serials wrap around, so a stale one can seem to be of this slot. */
    if (before < place && due[before].node == event.node) {
        queue->earlier[place] = before;
        while (before != NO_PLACE && before >= queue->cursor && precedes(&event, &due[before])) {
            due[place] = due[before];
            place = before;
            before = queue->earlier[place];
            queue->swaps++;
        }
    }
    due[place] = event;
}

void weft_event_queue_post_due(WeftEventQueue *queue, WeftEvent event)
{
    reserve_due(queue, 1);
    settle(queue, queue->due_count++, event);
}

/* A crowded slot means a huge model, whose state is far larger than the caches and the TLB. A
 * counting sort on the subjects' high bits turns random visits to it into one sweep. */
static void group_by_subject(WeftEventQueue *queue)
{
    WeftEvent *due = queue->due, *grouped = g_renew(WeftEvent, queue->spare, queue->due_capacity);
    uint32_t count = queue->due_count, bits = (1u << GROUP_BITS) - 1;
    for (uint32_t i = 0; i < count; i++)
        bits |= weft_event_subject(due[i]);
    unsigned shift = g_bit_storage(bits) - GROUP_BITS;
    uint32_t starts[(1 << GROUP_BITS) + 1] = { 0 };
    for (uint32_t i = 0; i < count; i++)
        starts[(weft_event_subject(due[i]) >> shift) + 1]++;
    for (size_t group = 1; group < G_N_ELEMENTS(starts); group++)
        starts[group] += starts[group - 1];
    for (uint32_t i = 0; i < count; i++)
        grouped[starts[weft_event_subject(due[i]) >> shift]++] = due[i];
    queue->spare = due;
    queue->due = grouped;
}

static void sort_due(WeftEventQueue *queue)
{
    uint32_t count = queue->due_count, place = 0;
    size_t most_swaps = queue->swaps + (size_t)MOST_SWAPS_AN_EVENT * count;
    for (; place < count && queue->swaps <= most_swaps; place++)
        settle(queue, place, queue->due[place]);
    if (place == count)
        return;
    qsort(queue->due, count, sizeof *queue->due, compare_events);
    queue->serial += count;
    for (place = 0; place < count; place++)
        settle(queue, place, queue->due[place]);
}

static uint32_t events_in(const WeftSlot *slot, uint32_t chunk)
{
    return WEFT_CHUNK_EVENTS - (chunk == slot->last ? slot->room : 0);
}

static uint32_t chunk_after(const WeftEventQueue *queue, const WeftSlot *slot, uint32_t chunk)
{
    const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
    return chunk == slot->last ? WEFT_NO_ITEM : items->next;
}

static void empty_slot_into_due(WeftEventQueue *queue, uint64_t place)
{
    WeftSlot *slot = &queue->slots[place];
    for (uint32_t chunk = slot->first, next; chunk != WEFT_NO_ITEM; chunk = next) {
        const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
        uint32_t count = events_in(slot, chunk);
        next = chunk_after(queue, slot, chunk);
        reserve_due(queue, count);
        memcpy(queue->due + queue->due_count, items->events, count * sizeof(WeftEvent));
        queue->due_count += count;
        weft_pool_give_back(&queue->chunks, chunk);
    }
    *slot = (WeftSlot){ 0 };
    queue->occupied[place / 64] &= ~(UINT64_C(1) << place % 64);
}

/* A run may stop in the middle of a slot. */
static void put_back_later_events(WeftEventQueue *queue)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < queue->due_count; i++) {
        WeftEvent event = queue->due[i];
        WeftTime time_ps = weft_event_time_ps(queue, event);
        if (time_ps < queue->due_end_ps)
            queue->due[kept++] = event;
        else
            weft_event_queue_post(queue, time_ps, event);
    }
    queue->due_count = kept;
}

static WeftTime earliest_slot_ps(const WeftEventQueue *queue)
{
    for (uint64_t number = queue->first_slot; number <= queue->first_slot + queue->slot_mask;) {
        uint64_t place = number & queue->slot_mask;
        uint64_t bits = queue->occupied[place / 64] >> place % 64;
        if (bits)
            return (WeftTime)((number + (unsigned)__builtin_ctzll(bits)) << queue->slot_shift);
        number += 64 - place % 64;
    }
    return WEFT_NEVER;
}

WeftTime weft_event_queue_earliest_ps(const WeftEventQueue *queue)
{
    WeftTime near_ps = earliest_slot_ps(queue), far_ps = earliest_far_ps(queue);
    return MAX(MIN(near_ps, far_ps), queue->due_end_ps);
}

bool weft_event_queue_advance(WeftEventQueue *queue, WeftTime until_ps)
{
    queue->handled += queue->due_count;
    queue->serial += queue->due_count;
    queue->cursor = queue->due_count = 0;
    WeftTime start_ps = weft_event_queue_earliest_ps(queue);
    if (start_ps >= until_ps)
        return false;

    queue->first_slot = (uint64_t)start_ps >> queue->slot_shift;
    WeftTime slot_end_ps = (WeftTime)((queue->first_slot + 1) << queue->slot_shift);
    queue->due_end_ps = MIN(slot_end_ps, until_ps);
    queue->epoch_ps = start_ps >> 32 << 32;
    empty_slot_into_due(queue, queue->first_slot & queue->slot_mask);
    if (until_ps < slot_end_ps)
        put_back_later_events(queue);
    while (earliest_far_ps(queue) < queue->due_end_ps) {
        reserve_due(queue, 1);
        queue->due[queue->due_count++] = take_earliest_far(queue);
    }
    if (queue->due_count >= FEWEST_EVENTS_TO_GROUP)
        group_by_subject(queue);
    sort_due(queue);
    return true;
}

uint64_t weft_event_queue_count(const WeftEventQueue *queue, unsigned kind)
{
    uint64_t count = 0;
    for (guint i = 0; i < queue->far->len; i++)
        count += weft_event_kind(g_array_index(queue->far, WeftTimedEvent, i).event) == kind;
    for (const WeftSlot *slot = queue->slots; slot <= queue->slots + queue->slot_mask; slot++) {
        for (uint32_t chunk = slot->first; chunk; chunk = chunk_after(queue, slot, chunk)) {
            const WeftChunk *items = weft_pool_at(&queue->chunks, chunk);
            for (uint32_t i = 0; i < events_in(slot, chunk); i++)
                count += weft_event_kind(items->events[i]) == kind;
        }
    }
    return count;
}
