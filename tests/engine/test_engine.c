/* The engine and its queue against one sorted list. In the toy model, what a node sends depends on
 * all that it has seen and in which order, so one event out of place changes the end. */
#include "base/random.h"
#include "engine/engine.h"
#include "support/support.h"

enum {
    PLAIN,
    WITH_CARGO,
    OWN,
    KIND_COUNT
};
enum {
    NODE_COUNT = 23,
    EVENTS_A_NODE = 300
};

typedef struct {
    WeftTime time_ps;
    uint32_t kind, subject, data, node;
} Happening;

typedef struct {
    uint64_t history;
    uint32_t seen;
} Node;

typedef struct {
    uint32_t seed, crowd; /* of simultaneous events at node 0 */
    WeftTime start_ps, lookahead_ps, far_ps;
    Node nodes[NODE_COUNT];
} Toy;

/* Returns whether another event follows from this one. */
static bool react(Toy *toy, Happening event, Happening *next)
{
    Node *node = &toy->nodes[event.node];
    node->history = node->history * 1000003 + (uint64_t)event.time_ps;
    WeftDraw draw = weft_draw(node->history, event.subject, (WeftPurpose)event.kind, event.data);
    node->history += draw.words[0];
    WeftTime delays_ps[] = { 0,
                             0,
                             1,
                             draw.words[1] % toy->lookahead_ps,
                             toy->lookahead_ps,
                             draw.words[1] % (600 * toy->lookahead_ps),
                             draw.words[1] % 8 ? 2 : toy->far_ps + draw.words[1] % 5 };
    *next = (Happening){ event.time_ps + delays_ps[draw.words[0] % G_N_ELEMENTS(delays_ps)],
                         draw.words[2] % KIND_COUNT, draw.words[3] % 2, draw.words[3], event.node };
    if (next->kind != OWN) {
        next->time_ps += toy->lookahead_ps;
        next->node = weft_random_below(draw.words[2], NODE_COUNT);
    }
    if (next->kind == WITH_CARGO)
        next->subject = node->seen * NODE_COUNT + event.node;
    return ++node->seen < EVENTS_A_NODE;
}

static uint32_t first_count(const Toy *toy)
{
    return 10 * NODE_COUNT + toy->crowd;
}

static Happening first_event(const Toy *toy, uint32_t i)
{
    WeftDraw draw = weft_draw(toy->seed, i, WEFT_DRAW_MESSAGE, 0);
    bool is_in_crowd = i < toy->crowd;
    return (Happening){ toy->start_ps + (is_in_crowd ? 0 : draw.words[0] % 50), PLAIN,
                        draw.words[1] % 100, draw.words[2], is_in_crowd ? 0 : i % NODE_COUNT };
}

static int compare_happenings(const void *left, const void *right, void *unused)
{
    const Happening *a = left, *b = right;
    int64_t gaps[] = { a->time_ps - b->time_ps, (int64_t)a->kind - b->kind,
                       (int64_t)a->subject - b->subject, (int64_t)a->data - b->data };
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (gaps[i])
            return gaps[i] < 0 ? -1 : 1;
    return 0;
}

static void list_add(GSequence *list, Happening event)
{
    g_sequence_insert_sorted(list, g_memdup2(&event, sizeof event), compare_happenings, NULL);
}

static WeftTime list_earliest_ps(GSequence *list)
{
    if (g_sequence_is_empty(list))
        return WEFT_NEVER;
    return ((Happening *)g_sequence_get(g_sequence_get_begin_iter(list)))->time_ps;
}

static void list_run(GSequence *list, Toy *toy, WeftTime until_ps)
{
    while (list_earliest_ps(list) < until_ps) {
        GSequenceIter *first = g_sequence_get_begin_iter(list);
        Happening event = *(Happening *)g_sequence_get(first), next;
        g_sequence_remove(first);
        if (react(toy, event, &next))
            list_add(list, next);
    }
}

static void send_event(WeftPartition *partition, Happening next)
{
    WeftEvent event = weft_event(next.time_ps, next.kind, next.node, next.subject, next.data);
    if (next.kind == OWN) {
        weft_event_queue_post(&partition->queue, next.time_ps, event);
    } else if (next.kind == PLAIN) {
        weft_partition_send(partition, next.time_ps, event);
    } else {
        event.data = weft_pool_take(&partition->cargo);
        *(Happening *)weft_pool_at(&partition->cargo, event.data) = next;
        weft_partition_send_cargo(partition, next.time_ps, event);
    }
}

static void handle(void *toy, WeftPartition *partition)
{
    WeftEventQueue *queue = &partition->queue;
    weft_event_queue_line_up(queue);
    weft_lineup_sort(&queue->lineup);
    while (queue->lineup.cursor < queue->lineup.count) {
        WeftEvent due = weft_lineup_next(&queue->lineup);
        Happening event = { weft_event_time_ps(queue, due), weft_event_kind(due),
                            weft_event_subject(due), due.data, due.node };
        if (event.kind == WITH_CARGO) {
            event.data = ((Happening *)weft_pool_at(&partition->cargo, due.data))->data;
            weft_pool_give_back(&partition->cargo, due.data);
        }
        Happening next;
        if (react(toy, event, &next))
            send_event(partition, next);
    }
}

static void assert_in_step(const WeftEngine *engine, const Toy *toy, GSequence *list,
                           const Toy *reference)
{
    uint64_t handled = 0, pending = 0;
    for (size_t i = 0; i < NODE_COUNT; i++) {
        assert_int_equal(toy->nodes[i].seen, reference->nodes[i].seen);
        assert_int_equal(toy->nodes[i].history, reference->nodes[i].history);
        handled += reference->nodes[i].seen;
    }
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        pending += weft_engine_events_pending(engine, kind);
    assert_int_equal(weft_engine_events_handled(engine), handled);
    assert_int_equal(pending, g_sequence_get_length(list));
    assert_true(weft_engine_earliest_ps(engine) <= list_earliest_ps(list));
}

/* Pauses at, just after and well after the next event, and compares at each pause. */
static void assert_matches_list(Toy toy, uint32_t partition_count, WeftTime slot_ps)
{
    Toy reference = toy;
    g_autoptr(GRand) random = g_rand_new_with_seed(toy.seed);
    g_autoptr(GSequence) list = g_sequence_new(g_free);
    uint16_t owners[NODE_COUNT];
    for (size_t i = 0; i < NODE_COUNT; i++)
        owners[i] = (uint16_t)g_rand_int_range(random, 0, (gint32)partition_count);
    WeftEngine *engine = weft_engine_new(&(WeftEngineSetup){ .node_count = NODE_COUNT,
                                                             .partition_count = partition_count,
                                                             .owners = owners,
                                                             .lookahead_ps = toy.lookahead_ps,
                                                             .cargo_bytes = sizeof(Happening),
                                                             .handle = handle,
                                                             .context = &toy,
                                                             .event_gap_ps = slot_ps });
    for (uint32_t i = 0; i < first_count(&toy); i++) {
        Happening event = first_event(&toy, i);
        list_add(list, event);
        send_event(weft_engine_partition(engine, owners[event.node]), event);
    }
    for (int pause = 0; pause <= 60; pause++) {
        WeftTime until_ps = WEFT_END_OF_TIME;
        if (pause < 60 && !g_sequence_is_empty(list))
            until_ps = list_earliest_ps(list) + pause % 3 +
                       (pause % 5 ? 0 : g_rand_int(random) % (40 * toy.lookahead_ps));
        list_run(list, &reference, until_ps);
        weft_engine_run(engine, until_ps);
        assert_in_step(engine, &toy, list, &reference);
    }
    assert_true(weft_engine_events_handled(engine) > NODE_COUNT * EVENTS_A_NODE / 2);
    assert_int_equal(weft_engine_earliest_ps(engine), WEFT_NEVER);
    weft_engine_free(engine);
}

static void any_slot_width_gives_the_same_order(void **state)
{
    static const WeftTime lookaheads_ps[] = { 1, 7, 64, 1000, 3000000000 };
    for (uint32_t i = 0; i < G_N_ELEMENTS(lookaheads_ps); i++)
        for (WeftTime slot_ps = 1; slot_ps < 8 * lookaheads_ps[i]; slot_ps *= 4)
            assert_matches_list((Toy){ .seed = i + (uint32_t)slot_ps,
                                       .lookahead_ps = lookaheads_ps[i],
                                       .far_ps = 5000 * lookaheads_ps[i] },
                                1, slot_ps);
}

static void any_partitions_give_the_same_order(void **state)
{
    for (uint32_t seed = 0; seed < 6; seed++)
        assert_matches_list((Toy){ .seed = seed, .lookahead_ps = 100, .far_ps = 1000000 },
                            seed < 3 ? 2 : 7, INT64_C(1) << seed % 3 * 3);
}

/* An event's key holds only the low 32 bits of its time. */
static void times_pass_32_bits(void **state)
{
    for (uint32_t partition_count = 1; partition_count <= 2; partition_count++)
        for (int bits = 32; bits <= 60; bits += 14)
            assert_matches_list((Toy){ .start_ps = (INT64_C(1) << bits) - 300,
                                       .lookahead_ps = 100,
                                       .far_ps = (INT64_C(1) << 32) - 2 },
                                partition_count, 64);
}

static void thousands_of_events_meet_at_one_node(void **state)
{
    for (uint32_t partition_count = 1; partition_count <= 2; partition_count++)
        assert_matches_list((Toy){ .crowd = 40000, .lookahead_ps = 100, .far_ps = 100000 },
                            partition_count, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_slot_width_gives_the_same_order),
        cmocka_unit_test(any_partitions_give_the_same_order),
        cmocka_unit_test(times_pass_32_bits),
        cmocka_unit_test(thousands_of_events_meet_at_one_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
