#include "machines/link_bytes.h"
#include "scenario/registry.h"
#include "workload/tasks/builder.h"
#include "workload/tasks/leftovers.h"
#include "workload/tasks/matcher.h"

/* A message of n bytes takes n + 120 ns, so a signal takes 128. */
#define PLAIN "fattree:k=8,n=1 link.rate=8Gb/s link.delay=10ns switch.delay=100ns "
#define PAIR(first, second) "num_ranks 2\nrank 0 {\n" first "}\nrank 1 {\n" second "}\n"

static json_t *replay(const char *text, const char *arguments)
{
    return run_json("run traffic.file=%s %s", scratch_file("trace", text), arguments);
}

static double completion_ns(const char *text, const char *arguments)
{
    g_autoptr(json_t) result = replay(text, arguments);
    return number_at(result, "completion_ns");
}

static void time_is_split_into_computing_and_waiting(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = replay(PAIR("a: calc 1000\nb: send 500b to 1\nb requires a\n",
                                           "a: recv 500b from 0\nb: calc 2000\nb requires a\n"),
                                      PLAIN);
    assert_near(number_at(result, "completion_ns"), 3620, 0);
    assert_near(number_at(result, "application.computing_ns.mean"), 1500, 0);
    assert_near(number_at(result, "application.waiting_ns.mean"), 810, 0);
    assert_near(number_at(result, "application.slowest_rank"), 1, 0);
    assert_near(number_at(result, "application.waiting_ns.slowest"), 1620, 0);
    assert_near(number_at(result, "application.flow_completion_ns.max"), 620, 0);
}

static void a_long_send_waits_for_its_receive(void **state G_GNUC_UNUSED)
{
    const char *text = PAIR("a: send 2000b to 1\nb: calc 100\nb requires a\n",
                            "a: calc 5000\nb: recv 2000b from 0\nb requires a\n");
    assert_near(completion_ns(text, PLAIN "mpi.eager_limit=2000B"), 5000, 0);
    g_autoptr(json_t) result = replay(text, PLAIN "mpi.eager_limit=1999B");
    assert_near(number_at(result, "completion_ns"), 5000 + 128 + 2120 + 128 + 100, 0);
    assert_near(number_at(result, "packets.delivered"), 4, 0);
    assert_near(number_at(result, "messages.delivered"), 1, 0);
    assert_near(number_at(result, "messages.bytes"), 2000, 0);
    assert_near(number_at(result, "messages.point_to_point.count"), 1, 0);
}

static void computations_take_turns_on_a_cpu(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        replay(PAIR("calc 1000\na: calc 10\ncalc 500 cpu 1\nb: send 80b to 1\nb irequires a\n",
                    "recv 80b from 0\n"),
               PLAIN);
    assert_near(number_at(result, "completion_ns"), 1200, 0);
    assert_near(number_at(result, "application.computing_ns.mean"), 505, 0);
}

static void empty_and_local_messages_arrive(void **state G_GNUC_UNUSED)
{
    const char *text = PAIR("send 0b to 1\nsend 1000000b to 0\nrecv 1000000b from 0\n",
                            "recv 0b from -1 tag -1\n");
    g_autoptr(json_t) apart = replay(text, PLAIN);
    assert_near(number_at(apart, "completion_ns"), 128, 0);
    assert_near(number_at(apart, "messages.bytes"), 0, 0);
    assert_near(number_at(apart, "messages.point_to_point.count"), 2, 0);
    assert_near(number_at(apart, "messages.point_to_point.bytes"), 1e6, 0);
    g_autoptr(json_t) together = replay(text, PLAIN "job.ranks_per_host=2");
    assert_near(number_at(together, "completion_ns"), 0, 0);
    assert_near(number_at(together, "packets.created"), 0, 0);
}

static void a_planned_message_does_not_block_an_earlier_one(void **state G_GNUC_UNUSED)
{
    const char *text = PAIR("a: calc 9000\nb: send 80b to 1 tag 1\nb requires a\n"
                            "c: recv 80b from 1\nd: send 80b to 1\nd requires c\n",
                            "send 80b to 0\nrecv 80b from 0 tag 1\n"
                            "a: recv 80b from 0\nb: calc 20000\nb requires a\n");
    assert_near(completion_ns(text, PLAIN), 20400, 0);
    assert_near(completion_ns(text, PLAIN "job.start=1us"), 21400, 0);
}

/* The huge message takes 4 ms, and the answer to rank 1's request must pass it. */
static void a_signal_passes_a_huge_message(void **state G_GNUC_UNUSED)
{
    const char *text = PAIR("send 4000000b to 1\na: recv 70000b from 1\n"
                            "b: calc 10000000\nb requires a\n",
                            "recv 4000000b from 0\na: calc 100000\n"
                            "b: send 70000b to 0\nb requires a\n");
    assert_near(completion_ns(text, PLAIN), 10175000, 5000);
    assert_near(completion_ns(text, PLAIN "model=infiniband"), 10370000, 200000);
}

static void triggers_release_flows(void **state G_GNUC_UNUSED)
{
#define MATRIX "Nodes 4\nConnections 4\nTriggers 1\n"
    /* Each arrival at host 1 sends an acknowledgement and then an activation, which reach the
     * trigger at host 2 at 336 and 1,336 ns. That sends a signal to release host 3. */
#define FLOWS                                                                                      \
    "0->1 id 1 start 0 size 80 recv_done_trigger 1\n"                                              \
    "0->1 id 2 start 1000000 size 80 recv_done_trigger 1\n"                                        \
    "2->3 id 3 trigger 1 size 1880\n3->2 id 4 trigger 1 size 80\n"
    assert_near(completion_ns(MATRIX FLOWS "trigger id 1 barrier count 2\n", PLAIN),
                1336 + 8 + 2000, 0);
    assert_near(completion_ns(MATRIX FLOWS "trigger id 1 multishot\n", PLAIN),
                336 + 1880 + 128 + 200, 0);
    assert_near(completion_ns("Nodes 2\nConnections 2\nTriggers 1\n"
                              "0->1 id 1 start 0 size 80 send_done_trigger 1\n"
                              "0->1 id 2 trigger 1 size 80\ntrigger id 1 oneshot\n",
                              PLAIN),
                200 + 128 + 200, 0);
}

static void endless_flows_share_a_link(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        replay("Nodes 3\nConnections 2\n0->1 start 0 size 0\n0->2 start 0 size 0\n",
               PLAIN "run.duration=2ms");
    assert_within_share(number_at(result, "throughput_gbps"), 8.0, 0.01);
    assert_true(json_is_null(json_at(result, "completion_ns")));
    assert_true(json_is_null(json_at(result, "stuck")));
}

static void what_is_left_undone_is_named(void **state G_GNUC_UNUSED)
{
    const char *path =
        scratch_file("stuck", PAIR("out: send 8b to 1 tag 4\n", "in: recv 8b from 0 tag 5\n"));
    g_auto(Finished) run = run_program("run " PLAIN "traffic.file=%s --json", path);
    assert_int_equal(run.status, 1);
    g_autoptr(json_t) result = json_loads(run.out, 0, NULL);
    assert_true(json_is_null(json_at(result, "completion_ns")));
    assert_contains(run.err, "receive from 0 with tag 5 (in, line 6)");
    assert_contains(text_at(result, "application.unreceived.message"),
                    "rank 0's send to 1 with tag 4 (out, line 3)");

    path = scratch_file("cycle", PAIR("a: calc 1\nb: calc 1\na requires b\nb irequires a\n", ""));
    g_autofree char *arguments = g_strdup_printf("run " PLAIN "traffic.file=%s", path);
    assert_refused(arguments, "cycle");
}

static void all_ranks_of_a_mesh_exchange(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("num_ranks 8\n");
    for (int rank = 0; rank < 8; rank++) {
        g_string_append_printf(text, "rank %d {\n", rank);
        for (int step = 1; step < 8; step++)
            g_string_append_printf(text, "send 65536b to %d\nrecv 65536b from -1\n",
                                   (rank + step) % 8);
        g_string_append(text, "}\n");
    }
    g_autoptr(json_t) result = replay(text->str, "mesh:2x4");
    assert_near(number_at(result, "messages.delivered"), 56, 0);
    assert_near(number_at(result, "messages.bytes"), 3670016, 0);
    assert_near(number_at(result, "messages.point_to_point.bytes"), 3670016, 0);
}

enum {
    RANKS = 12,
    MESSAGES = 150
};

/* Edges lead only from the tasks of one message to those of a later one, so it must complete. */
static char *random_schedule(uint32_t seed, double *all_bytes)
{
    static const int sizes[] = { 0, 1, 240, 4095, 4096, 4097, 9000, 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *blocks[RANKS], *text = g_string_new(NULL);
    int latest[RANKS] = { 0 };
    for (int rank = 0; rank < RANKS; rank++)
        blocks[rank] = g_string_new("m0: calc 0\n");
    for (int i = 1; i <= MESSAGES; i++) {
        int from = g_rand_int_range(random, 0, RANKS), bytes = sizes[g_rand_int(random) % 8];
        int ends[] = { from, (from + g_rand_int_range(random, 1, RANKS)) % RANKS };
        *all_bytes += bytes;
        for (int end = 0; end < 2; end++) {
            GString *block = blocks[ends[end]];
            g_string_append_printf(block, "c%d: calc %u cpu %d\nc%d %srequires m%d\n", i,
                                   g_rand_int(random) % 2000, i % 2, i,
                                   g_rand_boolean(random) ? "i" : "", latest[ends[end]]);
            g_string_append_printf(block, "m%d: %s %db %s %d tag %d\nm%d requires c%d\n", i,
                                   end ? "recv" : "send", bytes, end ? "from" : "to",
                                   end && i % 3 == 0 ? -1 : ends[!end], i, i, i);
            latest[ends[end]] = i;
        }
    }
    g_string_printf(text, "num_ranks %d\n", RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        g_string_append_printf(text, "rank %d {\n%s}\n", rank, blocks[rank]->str);
        g_string_free(blocks[rank], true);
    }
    return g_string_free(text, false);
}

static void random_graphs_complete_alike_on_any_threads(void **state G_GNUC_UNUSED)
{
    static const char *const setups[] = {
        "fattree:k=4,n=2 routing.algorithm=adaptive packet.mtu=512B host.delay=300ns",
        "torus:3x3 job.ranks_per_host=2 job.placement=random switch.buffer=4KiB",
        "torus:4x4 transport.window=8 transport.timeout=20us link.error_rate=1e-6",
        "fattree:k=4,n=2 model=infiniband",
        "fattree:k=4,n=2 model=infiniband routing.algorithm=adaptive packet.mtu=256B",
        "torus:3x2x2 model=bluegene",
        "torus:4x4 model=loongson",
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(setups); i++) {
        double bytes = 0;
        g_autofree char *text = random_schedule(i, &bytes);
        g_autofree char *arguments = g_strdup_printf("run %s mpi.eager_limit=4KiB traffic.file=%s",
                                                     setups[i], scratch_file("random", text));
        g_autoptr(json_t) one = run_with_status(0, arguments, 1);
        g_autoptr(json_t) three = run_with_status(0, arguments, 3);
        assert_near(number_at(one, "messages.point_to_point.count"), MESSAGES, 0);
        assert_near(number_at(one, "messages.point_to_point.bytes"), bytes, 0);
        assert_true(number_at(one, "completion_ns") > 0);
        json_object_del(one, "engine");
        json_object_del(three, "engine");
        assert_true(json_equal(one, three));
    }
}

static void a_comparison_leads_with_the_time(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_file("trace", PAIR("calc 7000\n", ""));
    g_auto(Finished) run = run_program("compare mesh:2x2 torus:3x3 traffic.file=%s", path);
    assert_int_equal(run.status, 0);
    assert_true(g_str_has_prefix(run.out, "Time to finish, best first"));
    assert_non_null(strstr(run.out, "\ntime of the job"));
}

static bool matches(const WeftTask *send, const WeftTask *receive)
{
    return send->kind == WEFT_TASK_SEND && receive->kind == WEFT_TASK_RECEIVE &&
           send->peer == receive->rank && send->communicator == receive->communicator &&
           (receive->peer == WEFT_ANY_SOURCE || receive->peer == send->rank) &&
           (receive->tag == WEFT_ANY_TAG || receive->tag == send->tag);
}

/* The standard's rule, by searching one list from its start. */
static void match_at_random(GRand *random, uint32_t count)
{
    g_autofree WeftTask *tasks = g_new0(WeftTask, count);
    g_autofree bool *is_queued = g_new0(bool, count);
    WeftMatcher matcher = { .tasks = tasks, .forms = 15 };
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = g_rand_int(random), oldest = 0;
        bool is_send = bits & 1;
        tasks[i] = (WeftTask){ .kind = is_send ? WEFT_TASK_SEND : WEFT_TASK_RECEIVE,
                               .rank = bits >> 1 & 1,
                               .peer = !is_send && bits >> 8 & 1 ? WEFT_ANY_SOURCE : bits >> 2 & 1,
                               .communicator = bits >> 3 & 1,
                               .tag = !is_send && bits >> 9 & 1 ? WEFT_ANY_TAG
                                                                : (uint64_t)(bits >> 4 & 3) << 32 };
        while (oldest < i && !(is_queued[oldest] && (matches(&tasks[i], &tasks[oldest]) ||
                                                     matches(&tasks[oldest], &tasks[i]))))
            oldest++;
        is_queued[oldest] = oldest == i;
        assert_int_equal(weft_matcher_match(&matcher, i), oldest == i ? WEFT_NONE : oldest);
    }
    g_autoptr(GArray) sends = g_array_new(false, false, sizeof(uint32_t));
    weft_matcher_list_unexpected(&matcher, sends);
    uint32_t place = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_queued[i] && tasks[i].kind == WEFT_TASK_SEND)
            assert_true(place < sends->len && g_array_index(sends, uint32_t, place++) == i);
    assert_int_equal(place, sends->len);
    weft_matcher_clear(&matcher);
}

static void matching_takes_the_oldest(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    match_at_random(random, 3000);
    for (uint32_t i = 0; i < 1000; i++)
        match_at_random(random, i % (4 * WEFT_MOST_LISTED));
}

/* Runs a graph of 8 ranks on a network that delivers in random order. */
static WeftLeftovers *run_shuffled(WeftTaskBuilder *builder, uint32_t seed, uint64_t collectives)
{
    static const uint32_t hosts[] = { 0, 1, 2, 3, 4, 5, 6, 6 };
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    g_autoptr(WeftTaskGraph) graph = weft_task_builder_finish(builder, NULL);
    WeftCollective world = { .rank_count = 8, .hosts = hosts, .grain_bytes = 256 };
    world.settings = settings;
    g_autoptr(WeftTaskPlan) plan = weft_task_plan_new(graph, &world, NULL, 0, NULL);
    WeftCarriage carriage = { .grain_bytes = 256, .piece_bytes = 256 };
    g_autoptr(WeftExecution) execution = weft_execution_new(plan, carriage, 7, 1);
    weft_execution_occupy(execution, (WeftHeldHosts){ 0 });
    WeftMessageSource source = weft_execution_source(execution);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) flying = g_array_new(false, false, sizeof(WeftMessage));
    for (WeftTime now_ps = 0;; now_ps++) {
        for (uint32_t host = 0; host < 7; host++) {
            source.catch_up(execution, 0, now_ps, host);
            for (WeftMessage message; source.next(execution, host, &message);)
                g_array_append_val(flying, message);
        }
        if (flying->len == 0)
            break;
        guint place = g_rand_int(random) % flying->len;
        source.completes(execution, &g_array_index(flying, WeftMessage, place));
        source.delivered(execution, &g_array_index(flying, WeftMessage, place), now_ps);
        g_array_remove_index_fast(flying, place);
    }
    g_autofree WeftExecutionTotals *totals = weft_execution_totals(execution);
    assert_int_equal(totals->counts.collectives, collectives);
    return weft_leftovers_new(execution, 8);
}

/* Only if the first receive takes the first message does the second find one with its tag. */
static void messages_do_not_overtake(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < 10; seed++) {
        g_autoptr(WeftTaskBuilder) builder = weft_task_builder_new("test", 8);
        for (uint64_t tag = 0; tag < 20; tag++) {
            WeftTask send = { WEFT_TASK_SEND, .peer = 1, .tag = tag, .bytes = tag % 2 ? 1 : 2000 };
            send.bytes = tag == 6 ? 70000 : send.bytes;
            weft_task_builder_add(builder, &send);
            WeftTask receive = { WEFT_TASK_RECEIVE, .rank = 1,
                                 .tag = tag % 2 ? tag : WEFT_ANY_TAG };
            weft_task_builder_add(builder, &receive);
        }
        g_autoptr(WeftLeftovers) left = run_shuffled(builder, seed, 0);
        assert_int_equal(left->rank_count + left->unreceived->len, 0);
    }
}

static uint32_t add_call(WeftTaskBuilder *builder, uint32_t rank, WeftCollectiveKind kind,
                         uint32_t communicator)
{
    WeftTask task = { WEFT_TASK_COLLECTIVE, kind, .rank = rank, .communicator = communicator,
                      .bytes = 1024 };
    return weft_task_builder_add(builder, &task);
}

/* Ranks 4 to 7 reduce, and then all gather, while two broadcasts run beside them. */
static void collectives_match_by_communicator(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < 6; seed++) {
        g_autoptr(WeftTaskBuilder) builder = weft_task_builder_new("test", 8);
        uint32_t upper = weft_task_builder_communicator(builder, (uint32_t[]){ 7, 4, 5, 6 }, 4);
        for (uint32_t rank = 0; rank < 8; rank++) {
            add_call(builder, rank, WEFT_BROADCAST, WEFT_WORLD);
            add_call(builder, rank, WEFT_BROADCAST, WEFT_WORLD);
            uint32_t gather = add_call(builder, rank, WEFT_ALLGATHER, WEFT_WORLD);
            if (rank >= 4)
                weft_task_builder_require(builder, gather, WEFT_AFTER_FINISH,
                                          add_call(builder, rank, WEFT_ALLREDUCE, upper));
        }
        weft_task_builder_repeat(builder, 3);
        g_autoptr(WeftLeftovers) left = run_shuffled(builder, seed, 12);
        assert_int_equal(left->rank_count, 0);
    }
}

static void a_collective_needs_all_its_members(void **state G_GNUC_UNUSED)
{
    g_autoptr(WeftTaskBuilder) builder = weft_task_builder_new("test", 8);
    for (uint32_t rank = 0; rank < 7; rank++)
        add_call(builder, rank, WEFT_BARRIER, WEFT_WORLD);
    g_autoptr(WeftLeftovers) left = run_shuffled(builder, 0, 0);
    assert_int_equal(left->rank_count, 7);
    assert_string_equal(g_array_index(left->waits, WeftRankWait, 0).operations->pdata[0],
                        "barrier");

    g_autoptr(WeftTaskBuilder) other = weft_task_builder_new("test", 2);
    add_call(other, 0, WEFT_BARRIER, WEFT_WORLD);
    add_call(other, 1, WEFT_ALLREDUCE, WEFT_WORLD);
    g_autoptr(GError) error = NULL;
    assert_null(weft_task_builder_finish(other, &error));
    assert_contains(error->message, "rank 1's allreduce differs");
}

static void allreduces_end_at_awkward_sizes(void **state G_GNUC_UNUSED)
{
    static const int sizes[] = { 4095, 4096, 4097, 65534, 65535, 65536 };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i += cases_a_step(2)) {
        g_autoptr(json_t) result =
            run_json("run torus:8x4 traffic.pattern=allreduce traffic.size=%dB", sizes[i]);
        assert_true(number_at(result, "completion_ns") > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_is_split_into_computing_and_waiting),
        cmocka_unit_test(a_long_send_waits_for_its_receive),
        cmocka_unit_test(computations_take_turns_on_a_cpu),
        cmocka_unit_test(empty_and_local_messages_arrive),
        cmocka_unit_test(a_planned_message_does_not_block_an_earlier_one),
        cmocka_unit_test(a_signal_passes_a_huge_message),
        cmocka_unit_test(triggers_release_flows),
        cmocka_unit_test(endless_flows_share_a_link),
        cmocka_unit_test(what_is_left_undone_is_named),
        cmocka_unit_test(all_ranks_of_a_mesh_exchange),
        cmocka_unit_test(random_graphs_complete_alike_on_any_threads),
        cmocka_unit_test(a_comparison_leads_with_the_time),
        cmocka_unit_test(matching_takes_the_oldest),
        cmocka_unit_test(messages_do_not_overtake),
        cmocka_unit_test(collectives_match_by_communicator),
        cmocka_unit_test(a_collective_needs_all_its_members),
        cmocka_unit_test(allreduces_end_at_awkward_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
