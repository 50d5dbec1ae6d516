#include "engine/engine.h"

#include "engine/barrier.h"
#include "engine/courier.h"
#include "engine/pace.h"

#include <omp.h>
#include <string.h>

enum {
    LONGEST_SLOT_PS = 1 << 30,
    FEWEST_SLOTS = 256,
    MOST_SLOTS = 1 << 16,
};

/* In a mailbox, its cargo follows it. */
typedef struct {
    WeftTime time_ps;
    WeftEvent event;
    size_t cargo_bytes;
} Letter;

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftTime earliest_ps;
    bool ends_bout; /* in the first partition's */
} Notice;

/* What partitions write in one window and read in the next. There are two, used in turn, so that
 * one barrier a window is enough. */
typedef struct {
    WeftMailbox *mailboxes; /* by sender, then receiver */
    Notice *notices;
} Exchange;

struct WeftEngine {
    WeftBarrier barrier;
    WeftEngineSetup setup;
    WeftTime slot_ps;
    uint32_t count;      /* of this rank's partitions */
    size_t outbox_count; /* of each */
    WeftPartition *partitions;
    Exchange exchanges[2];
    WeftCourier courier;
    WeftTime world_earliest_ps;
    WeftPace pace;
};

static WeftTime power_of_two_up_to(WeftTime limit)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)limit));
}

WeftEngine *weft_engine_new(const WeftEngineSetup *setup)
{
    WeftEngine *engine = weft_array_new(1, sizeof *engine);
    weft_barrier_init(&engine->barrier);
    uint32_t count = engine->count = setup->partition_count / weft_world_size(setup->world);
    engine->outbox_count = count + (setup->world ? setup->world->size : 0);
    weft_courier_init(&engine->courier, setup->world, setup->is_neighbour);
    engine->setup = *setup;
    WeftTime longest_ps = MIN(setup->lookahead_ps, LONGEST_SLOT_PS);
    /* The wheel must span a link's delay, or every hop would go through the heap. */
    WeftTime wanted_ps = MAX(setup->event_gap_ps, 4 * setup->lookahead_ps / MOST_SLOTS);
    engine->slot_ps = power_of_two_up_to(CLAMP(wanted_ps, 1, longest_ps));
    WeftTime slots = CLAMP(setup->horizon_ps / engine->slot_ps * 2, FEWEST_SLOTS, MOST_SLOTS);
    engine->partitions = weft_array_new(count, sizeof *engine->partitions);
    for (uint32_t i = 0; i < count; i++) {
        WeftPartition *partition = &engine->partitions[i];
        partition->local_count = count;
        partition->first_index = weft_world_rank(setup->world) * count;
        partition->index = partition->first_index + i;
        partition->owners = setup->partition_count > 1 ? setup->owners : NULL;
        weft_event_queue_init(&partition->queue, engine->slot_ps,
                              (uint32_t)power_of_two_up_to(slots), setup->node_count);
        weft_pool_init(&partition->cargo, setup->cargo_bytes);
    }
    for (size_t turn = 0; turn < 2; turn++) {
        engine->exchanges[turn].mailboxes =
            weft_array_new(count * engine->outbox_count, sizeof(WeftMailbox));
        engine->exchanges[turn].notices = weft_array_new(count, sizeof(Notice));
    }
    return engine;
}

void weft_engine_free(WeftEngine *engine)
{
    size_t count = engine->count;
    for (size_t turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < count * engine->outbox_count; i++)
            g_free(engine->exchanges[turn].mailboxes[i].bytes);
        g_aligned_free(engine->exchanges[turn].mailboxes);
        g_aligned_free(engine->exchanges[turn].notices);
    }
    for (size_t i = 0; i < count; i++) {
        weft_event_queue_clear(&engine->partitions[i].queue);
        weft_pool_clear(&engine->partitions[i].cargo);
    }
    g_aligned_free(engine->partitions);
    weft_courier_clear(&engine->courier);
    weft_barrier_clear(&engine->barrier);
    g_aligned_free(engine);
}

WeftPartition *weft_engine_partition(const WeftEngine *engine, uint32_t index)
{
    uint32_t place = index - engine->partitions->index;
    return place < engine->count ? &engine->partitions[place] : NULL;
}

/* Returns where so many more bytes go. */
static char *extend_mailbox(WeftMailbox *mailbox, size_t bytes)
{
    mailbox->used += bytes;
    if (mailbox->used > mailbox->capacity) {
        mailbox->capacity = 2 * mailbox->used;
        mailbox->bytes = g_realloc(mailbox->bytes, mailbox->capacity);
    }
    return mailbox->bytes + mailbox->used - bytes;
}

void weft_partition_mail(WeftPartition *partition, WeftTime time_ps, WeftEvent event,
                         bool has_cargo)
{
    uint32_t owner = partition->owners[event.node], count = partition->local_count;
    uint32_t place = owner - partition->first_index;
    WeftMailbox *mailbox = &partition->outboxes[place < count ? place : count + owner / count];
    Letter letter = { time_ps, event, has_cargo ? partition->cargo.item_bytes : 0 };
    char *room = extend_mailbox(mailbox, sizeof letter + letter.cargo_bytes);
    memcpy(room, &letter, sizeof letter);
    if (has_cargo) {
        memcpy(room + sizeof letter, weft_pool_at(&partition->cargo, event.data),
               letter.cargo_bytes);
        weft_pool_give_back(&partition->cargo, event.data);
    }
    partition->first_sent_ps = MIN(partition->first_sent_ps, time_ps);
}

/* Mail from other ranks may also be for this rank's other partitions. */
static inline void read_mail(WeftPartition *partition, const char *bytes, size_t size,
                             bool is_shared)
{
    Letter letter;
    for (size_t at = 0; at < size; at += letter.cargo_bytes) {
        memcpy(&letter, bytes + at, sizeof letter);
        at += sizeof letter;
        if (is_shared && !weft_partition_owns(partition, letter.event.node))
            continue;
        if (letter.cargo_bytes) {
            letter.event.data = weft_pool_take(&partition->cargo);
            memcpy(weft_pool_at(&partition->cargo, letter.event.data), bytes + at,
                   letter.cargo_bytes);
        }
        weft_event_queue_post(&partition->queue, letter.time_ps, letter.event);
    }
}

static void collect_mail(const WeftEngine *engine, const Exchange *exchange, uint32_t place)
{
    WeftPartition *partition = &engine->partitions[place];
    for (uint32_t sender = 0; sender < engine->count; sender++) {
        WeftMailbox *mailbox = &exchange->mailboxes[sender * engine->outbox_count + place];
        read_mail(partition, mailbox->bytes, mailbox->used, false);
        if (mailbox->used)
            mailbox->used = 0;
    }
    const GByteArray *received = engine->courier.received;
    read_mail(partition, (const char *)received->data, received->len, engine->count > 1);
}

/* Moves what all partitions have for other ranks into the first one's mailboxes. */
static WeftMailbox *bundle_mail(const WeftEngine *engine, const Exchange *exchange)
{
    WeftMailbox *bundles = &exchange->mailboxes[engine->count];
    for (uint32_t sender = 1; sender < engine->count; sender++) {
        for (uint32_t rank = 0; rank < engine->setup.world->size; rank++) {
            WeftMailbox *mailbox = &bundles[sender * engine->outbox_count + rank];
            if (!mailbox->used)
                continue;
            memcpy(extend_mailbox(&bundles[rank], mailbox->used), mailbox->bytes, mailbox->used);
            mailbox->used = 0;
        }
    }
    return bundles;
}

static void run_partition(const WeftEngine *engine, WeftPartition *partition, WeftTime until_ps)
{
    while (weft_event_queue_advance(&partition->queue, until_ps))
        engine->setup.handle(engine->setup.context, partition);
}

static void run_window(const WeftEngine *engine, WeftPartition *partition, WeftTime end_ps,
                       const Exchange *exchange)
{
    uint32_t place = partition->index - partition->first_index;
    partition->outboxes = &exchange->mailboxes[place * engine->outbox_count];
    partition->first_sent_ps = WEFT_NEVER;
    run_partition(engine, partition, end_ps);
    WeftTime own_ps = weft_event_queue_earliest_ps(&partition->queue);
    exchange->notices[place].earliest_ps = MIN(own_ps, partition->first_sent_ps);
}

/* Every thread waits here for the end of the window, and learns when the next one starts. */
static WeftTime meet(WeftEngine *engine, const Exchange *exchange, uint32_t thread,
                     uint32_t thread_count)
{
    weft_barrier_wait(&engine->barrier, thread_count);
    WeftTime earliest_ps = WEFT_NEVER;
    for (uint32_t i = 0; i < engine->count; i++)
        earliest_ps = MIN(earliest_ps, exchange->notices[i].earliest_ps);
    if (!engine->setup.world)
        return earliest_ps;
    if (thread == 0)
        engine->world_earliest_ps =
            weft_courier_exchange(&engine->courier, bundle_mail(engine, exchange), earliest_ps);
    weft_barrier_wait(&engine->barrier, thread_count);
    return engine->world_earliest_ps;
}

/* Run by every thread of a team, which may be smaller than the number of partitions. Returns the
 * start of the next window. */
static WeftTime run_bout(WeftEngine *engine, WeftTime start_ps, WeftTime until_ps, gint64 end_us,
                         uint32_t thread, uint32_t thread_count)
{
    for (size_t turn = 0, is_over = false; start_ps < until_ps && !is_over; turn ^= 1) {
        const Exchange *exchange = &engine->exchanges[turn];
        WeftTime end_ps = (start_ps + engine->setup.lookahead_ps) & ~(engine->slot_ps - 1);
        for (uint32_t i = thread; i < engine->count; i += thread_count)
            run_window(engine, &engine->partitions[i], MIN(end_ps, until_ps), exchange);
        if (thread == 0)
            exchange->notices->ends_bout = g_get_monotonic_time() >= end_us;
        start_ps = meet(engine, exchange, thread, thread_count);
        is_over = exchange->notices->ends_bout;
        for (uint32_t i = thread; i < engine->count; i += thread_count)
            collect_mail(engine, exchange, i);
    }
    return start_ps;
}

static WeftTime run_bout_together(WeftEngine *engine, WeftTime start_ps, WeftTime until_ps,
                                  gint64 end_us)
{
    WeftTime next_ps = start_ps;
#pragma omp parallel num_threads(engine->count)
    {
        uint32_t thread = (uint32_t)omp_get_thread_num();
        WeftTime own_ps =
            run_bout(engine, start_ps, until_ps, end_us, thread, (uint32_t)omp_get_num_threads());
        if (thread == 0)
            next_ps = own_ps;
    }
    return next_ps;
}

static uint64_t count_own_events(const WeftEngine *engine)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < engine->count; i++)
        count += engine->partitions[i].queue.handled;
    return count;
}

void weft_engine_run(WeftEngine *engine, WeftTime until_ps)
{
    if (engine->setup.partition_count == 1) {
        run_partition(engine, engine->partitions, until_ps);
        return;
    }
    for (WeftTime start_ps = weft_engine_earliest_ps(engine); start_ps < until_ps;) {
        uint64_t earlier_events = count_own_events(engine);
        gint64 start_us = g_get_monotonic_time();
        gint64 end_us = start_us + weft_pace_bout_left_us(&engine->pace);
        start_ps = engine->pace.is_alone ? run_bout(engine, start_ps, until_ps, end_us, 0, 1)
                                         : run_bout_together(engine, start_ps, until_ps, end_us);
        weft_pace_record(&engine->pace, count_own_events(engine) - earlier_events,
                         g_get_monotonic_time() - start_us);
    }
}

WeftTime weft_engine_earliest_ps(const WeftEngine *engine)
{
    WeftTime earliest_ps = WEFT_NEVER;
    for (uint32_t i = 0; i < engine->count; i++) {
        WeftTime own_ps = weft_event_queue_earliest_ps(&engine->partitions[i].queue);
        earliest_ps = MIN(earliest_ps, own_ps);
    }
    return weft_world_minimum(engine->setup.world, earliest_ps);
}

uint64_t weft_engine_events_handled(const WeftEngine *engine)
{
    uint64_t count = count_own_events(engine);
    weft_world_sum(engine->setup.world, &count, sizeof count);
    return count;
}

static void count_event(void *count, WeftEvent event G_GNUC_UNUSED)
{
    ++*(uint64_t *)count;
}

uint64_t weft_engine_events_pending(const WeftEngine *engine, unsigned kind)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < engine->count; i++)
        weft_event_queue_visit(&engine->partitions[i].queue, kind, count_event, &count);
    weft_world_sum(engine->setup.world, &count, sizeof count);
    return count;
}
