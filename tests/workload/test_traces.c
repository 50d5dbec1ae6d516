/* GOAL schedules and connection matrices, and the published traces of all three formats. */
#include "workload/traces.h"

#define FULL_TREE "fattree:hosts=1024,down=8x8x16,up=8x8 link.rate=100Gb/s link.delay=1us"

static const char loose_goal[] = "/* two\nlines */ num_ranks 3\n"
                                 "rank 2 {\n"
                                 "// a comment\n"
                                 "send: recv 8 b from -1 tag -1\n"
                                 "recv8bfrom0tag4294967297\n"
                                 "calc_1:\tcalc 7 cpu 300\n"
                                 "calc_1 requires send\n"
                                 "calc_1 requires send\n"
                                 "}\n"
                                 "rank 0{\n"
                                 "send: send 5000000000b to 2 tag 1 cpu 1 nic 1\n"
                                 "b: send 0b to 2 tag 4294967297 // ten digits\n"
                                 "b irequires send\n"
                                 "}";

static void goal_is_read_with_all_its_liberties(void **state)
{
    g_autoptr(WeftSettings) settings = trace_settings(scratch_file("loose", loose_goal), NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(graph->task_count, 5);
    assert_int_equal(task_of(graph, 2, 0)->peer, WEFT_ANY_SOURCE);
    assert_int_equal(task_of(graph, 2, 0)->tag, WEFT_ANY_TAG);
    assert_int_equal(task_of(graph, 2, 1)->tag, 4294967297);
    assert_int_equal(task_of(graph, 2, 2)->time_ps, 7000);
    assert_int_equal(task_of(graph, 2, 2)->cpu, 300);
    assert_int_equal(task_of(graph, 0, 0)->bytes, 5000000000);
    assert_int_equal(task_of(graph, 0, 0)->line, 12);
    assert_int_equal(graph->effects.edges[0].effect, WEFT_START_RELEASES);
    assert_int_equal(task_of(graph, 0, 0)->nic, 1);
    assert_int_equal(omitted(graph, "without a block"), 1);

    g_autoptr(WeftSettings) copy = weft_settings_copy(settings);
    assert_ptr_equal(graph_of(copy), graph);
    assert_true(weft_settings_assign(copy, "trace.compute_scale=3", NULL));
    assert_int_equal(task_of(graph_of(copy), 2, 2)->time_ps, 21000);
}

static void a_matrix_keeps_late_starts_and_large_sizes(void **state)
{
    const char *path =
        scratch_file("wide", "# by hand\nNodes 4\nSeed 1\nConnections 2\nFailures 1\n"
                             "0->1 size 4294967296 start 16777217.0 prio 5 addon\n"
                             "2->3 start 0 size 0\n"
                             "failure switch_type AGG switch_id 0 link_id 1");
    g_autoptr(WeftSettings) settings = trace_settings(path, NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(task_of(graph, 0, 0)->time_ps, 16777217);
    assert_int_equal(task_of(graph, 0, 0)->bytes, 4294967296);
    assert_int_equal(task_of(graph, 2, 0)->bytes, WEFT_ENDLESS);
    assert_int_equal(omitted(graph, "failure"), 1);
    assert_int_equal(omitted(graph, "priorities"), 1);
    g_autoptr(WeftSettings) in_us = trace_settings(path, "trace.time_unit=1us");
    assert_int_equal(task_of(graph_of(in_us), 0, 0)->time_ps, 16777217000000);
}

#define GOAL(body) "num_ranks 2\nrank 0 {\n" body "\n}\n"
#define MATRIX(triggers, body) "Nodes 2\nConnections 1\nTriggers " #triggers "\n" body "\n"

static void a_repeated_label_keeps_its_first_meaning(void **state)
{
    const char *path = scratch_file(
        "twice", GOAL("a: calc 10\na: calc 500 cpu 1\nb: calc 700 cpu 2\nb requires a"));
    assert_near(replay_ns(path, ""), 710, 0);
    g_autoptr(WeftSettings) settings = trace_settings(path, NULL);
    assert_int_equal(omitted(graph_of(settings), "repeated labels"), 1);
}

static void a_matrix_says_which_unit_it_took(void **state)
{
    const char *path = scratch_file("flow", MATRIX(0, "0->1 id 1 start 30 size 1"));
    g_autoptr(WeftSettings) flow = trace_settings(path, NULL);
    assert_int_equal(omitted(graph_of(flow), "as picoseconds"), 1);
    g_autoptr(WeftSettings) given = trace_settings(path, "trace.time_unit=1ps");
    assert_int_equal(graph_of(given)->omission_count, 0);

    path =
        scratch_file("messages", "Nodes 2\nConnections 2\n0->1 id 4 msg 1 start 30 size 1250000\n"
                                 "0->1 id 4 msg start 30 size 1250000\n");
    g_autoptr(json_t) result = run_json("run switch:2 traffic.file=%s", path);
    assert_contains(text_at(result, "application.not_replayed.0.what"), "as microseconds");
    assert_within_share(number_at(result, "completion_ns"), 230000, 0.01);
    /* One after the other: 100 us and 200 us. */
    assert_within_share(number_at(result, "application.flow_completion_ns.mean"), 150000, 0.01);
}

static void a_nic_picks_the_rail(void **state)
{
    const char *path = scratch_file(
        "nics",
        GOAL("send 2500000b to 1 nic 0\nsend 2500000b to 1 nic 1\nsend 2500000b to 1 nic 2\n"
             "send 2500000b to 1 nic 3\n}\nrank 1 {\nrecv 1b from 0\nrecv 1b from 0\n"
             "recv 1b from 0\nrecv 1b from 0"));
    for (int rails = 1; rails <= 4; rails *= 2)
        for (int is_eager = 0; is_eager <= 1; is_eager++) {
            g_autofree char *arguments = g_strdup_printf(
                "run fattree:ports=8,nodes=4,rails=%d mpi.eager_limit=%dGiB traffic.file=%s", rails,
                is_eager, path);
            g_autoptr(json_t) result = run_json("%s", arguments);
            assert_within_share(number_at(result, "completion_ns"), 800000.0 / rails, 0.03);
            assert_int_equal(json_array_size(json_at(result, "application.not_replayed")),
                             rails < 4);
            assert_threads_agree(0, arguments);
        }
}

static void a_bad_trace_names_its_line(void **state)
{
    static const char *const cases[][2] = {
        { "hello\n", "bad: not a trace" },
        { "num_ranks 4000000000\n", "bad:1: a trace has from 1 to 16777216 ranks" },
        { "rank 0 {\n}\n", "bad:1: a line such as 'num_ranks 4'" },
        { "num_ranks 2\nrank 0 {\ncalc 1\n", "bad:2: the block of rank 0 is never closed" },
        { GOAL("/* calc 1"), "bad:3: this comment is never closed" },
        { GOAL("}\nrank 0 {"), "bad:4: rank 0 has a block already, on line 2" },
        { GOAL("send 8b to 2"), "bad:3: expected a rank, a whole number from 0 to 1, not '2'" },
        { GOAL("send 8b to -1"), "bad:3: expected a rank" },
        { GOAL("send 8kb to 1"), "bad:3: expected b after the size" },
        { GOAL("send 8b to 1 tag 18446744073709551616"), "bad:3: expected a tag" },
        { GOAL("calc 1.5"), "bad:3: expected a time, a whole number" },
        { GOAL("calc 9999999999999999999"), "bad:3: a time of 1e+10 s is past the limit" },
        { GOAL("a: calc 1\n}\nrank 1 {\nb: calc 1\nb requires a"),
          "bad:7: no operation of rank 1" },
        { GOAL("a: calc 1\nb: calc 1\na requires b\nb irequires a"), "cycle" },
        { GOAL("a: put 8b to 1"), "bad:3: put is of LogGOPSim2's dialect" },
        { "Nodes 4000000000\n", "bad:1: a trace has from 1 to" },
        { "Connections 1\n0->1 start 0 size 1\n", "bad:2: a line such as 'Nodes 16'" },
        { MATRIX(0, ""), "bad:2: the header promises 1 flow lines and the file has 0" },
        { MATRIX(1, "0->1 start 0 size 1"), "bad:3: the header promises 1 trigger lines" },
        { MATRIX(0, "0->2 start 0 size 1"), "bad:4: expected a node" },
        { MATRIX(0, "0->1 start 0 size 1 colour 2"), "bad:4: expected id, start" },
        { MATRIX(0, "0->1 start 0 size 1\nNodes 3"), "bad:5: expected a flow" },
        { MATRIX(0, "0->1 start -1 size 1"), "bad:4: expected a start time" },
        { MATRIX(0, "0->1 start 1e999 size 1"), "bad:4: a time of inf s" },
        { MATRIX(0, "0->1 size 1"), "bad:4: a flow needs either a start or a trigger" },
        { MATRIX(0, "0->1 start 0"), "bad:4: a flow needs a size" },
        { MATRIX(0, "0->1 id 1 trigger 7 size 1"), "bad:4: no line defines trigger 7" },
        { MATRIX(1, "trigger id 0 oneshot"), "bad:4: a trigger needs an id above 0" },
        { MATRIX(1, "trigger id 1 barrier"), "bad:4: a barrier needs a count" },
        { MATRIX(2, "trigger id 1 oneshot\ntrigger id 1 oneshot"), "bad:5: trigger 1 is defined" },
        { MATRIX(1, "0->1 start 0 size 1 send_done_trigger 1 recv_done_trigger 1\n"
                    "trigger id 1 oneshot"),
          "bad:4: trigger 1 is oneshot" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_trace_refused(scratch_file("bad", cases[i][0]), cases[i][1]);
}

static void a_text_cut_anywhere_is_read_or_refused(void **state)
{
    static const char *const texts[] = {
        loose_goal,
        MATRIX(1, "0->1 id 1 start 0.5 size 9 send_done_trigger 1\ntrigger id 1 barrier count 1"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        for (size_t length = 1; texts[i][length]; length += 2) {
            g_autofree char *start = g_strndup(texts[i], length);
            g_autoptr(WeftSettings) settings = trace_settings(scratch_file("cut", start), NULL);
            g_autoptr(GError) error = NULL;
            if (!weft_trace_graph(settings, &error))
                assert_contains(error->message, "/cut:");
        }
}

#define WORKERS WEFT_SOURCE_DIR "/examples/traces/workers.goal"
#define RELAY WEFT_SOURCE_DIR "/examples/traces/relay.cm"

static void traces_run_gzipped_piped_and_as_classes(void **state)
{
    /* 1.5 MB cross node 0's link, and then cross it again. */
    assert_within_share(replay_ns(RELAY, ""), 240000, 0.01);
    g_auto(Finished) piped = run_shell(
        "gzip <%s | \"$0\" sweep mesh:2x2 traffic.file=- --vary link.rate=10Gb/s,20Gb/s", WORKERS);
    assert_int_equal(piped.status, 0);
    g_auto(Finished) compared = run_program("compare mesh:2x2 torus:4 traffic.file=" WORKERS);
    assert_contains(compared.out, "workers.goal");
    g_autoptr(json_t) both =
        run_json("run mesh:3x3 classes.a.traffic.file=" WORKERS " classes.b.traffic.file=" RELAY);
    assert_near(number_at(both, "messages.point_to_point.count"), 6 + 4, 0);
    assert_refused("run mesh:2x2 traffic.file=" RELAY, "job.ranks_per_host");
    assert_refused("run mesh:2x2 traffic.pattern=incast traffic.file=" WORKERS, "traffic.pattern");
    assert_true(replay_ns(RELAY, "job.ranks_per_host=2") > 0);
}

static const char *sample(const char *name)
{
    g_autofree char *relative = g_strconcat("data/workloads/", name, NULL);
    return shared_path_or_skip(relative);
}

static void assert_totals(json_t *result, char **row)
{
    assert_near(number_at(result, "messages.point_to_point.count"), g_ascii_strtod(row[2], NULL),
                0);
    assert_near(number_at(result, "messages.point_to_point.bytes"), g_ascii_strtod(row[3], NULL),
                0);
}

/* Columns: file, ranks, messages, bytes, collectives, outcome. */
static void check_sample(char **row)
{
    g_autofree char *arguments =
        g_strdup_printf("run fattree:ports=64,hosts=%s traffic.file=%s packet.mtu=256KiB "
                        "switch.buffer=1MiB",
                        row[1], sample(row[0]));
    if (g_str_equal(row[5], "error")) {
        g_auto(Finished) finished = run_program("%s", arguments);
        assert_int_not_equal(finished.status, 0);
        return;
    }
    g_autoptr(WeftSettings) settings = trace_settings(sample(row[0]), NULL);
    assert_near(graph_of(settings)->rank_count, g_ascii_strtod(row[1], NULL), 0);
    assert_near(graph_of(settings)->call_count, g_ascii_strtod(row[4], NULL), 0);
    if (g_str_equal(row[5], "needs_stop_time")) {
        assert_refused(arguments, "run.duration");
        g_autoptr(json_t) stopped = run_json("%s run.duration=1ms", arguments);
        assert_within_share(number_at(stopped, "throughput_gbps"), 100, 0.05);
        assert_totals(stopped, row);
        return;
    }
    g_autoptr(json_t) result = run_json("%s", arguments);
    assert_true(number_at(result, "completion_ns") > 0);
    assert_totals(result, row);
}

static void published_traces_give_their_totals(void **state)
{
    const char *path = sample("expected.csv");
    g_autofree char *table = file_contents(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(table), "\n", -1);
    assert_true(g_strv_length(lines) > 20);
    for (size_t i = 1; lines[i]; i++) {
        g_auto(GStrv) row = g_strsplit(g_strchomp(lines[i]), ",", -1);
        if (cases_a_step(2) == 1 || g_ascii_strtod(row[1], NULL) < 1000)
            check_sample(row);
    }
}

static void published_hard_cases(void **state)
{
    const char *broadcast = sample("otf2/bcast-4"), *stencil = sample("otf2/stencil4d-32");
    g_autoptr(json_t) result = run_json("run fattree:k=4,n=1 traffic.file=%s", broadcast);
    assert_delivered(result, 3, 3 * 4096);

    g_auto(Finished) stuck = run_program("run fattree:ports=8,hosts=17 traffic.file=%s --json",
                                         sample("goal/bad_unmatched_17.goal"));
    assert_int_equal(stuck.status, 1);
    g_autofree char *said = g_strconcat(stuck.out, stuck.err, NULL);
    assert_contains(said, "rank 16");
    assert_contains(said, "receive from 5");
    g_autoptr(json_t) unfinished = json_loads(stuck.out, 0, NULL);
    assert_false(json_is_number(json_object_get(unfinished, "completion_ns")));
    assert_trace_refused(sample("cm/bad_counts_16.cm"), ":2: the header promises 3600 flow lines");

    g_autofree char *arguments = g_strdup_printf(
        "run torus:8x4 packet.mtu=16KiB switch.buffer=64KiB traffic.file=%s", stencil);
    assert_threads_agree(0, arguments);
}

/* 2 MB take 160 us on the wire, and htsim's NDP takes 221 us for such a permutation. */
static void a_permutation_takes_no_longer_than_in_htsim(void **state)
{
    const char *path = sample("cm/perm_1024.cm");
    if (cases_a_step(2) > 1)
        skip();
    g_autoptr(json_t) result = run_json(
        "run " FULL_TREE " switch.buffer=1MiB routing.algorithm=adaptive traffic.file=%s", path);
    print_message("the permutation takes %.1f us\n", number_at(result, "completion_ns") / 1000);
    assert_in_range(number_at(result, "completion_ns"), 160000, 221000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goal_is_read_with_all_its_liberties),
        cmocka_unit_test(a_matrix_keeps_late_starts_and_large_sizes),
        cmocka_unit_test(a_repeated_label_keeps_its_first_meaning),
        cmocka_unit_test(a_matrix_says_which_unit_it_took),
        cmocka_unit_test(a_nic_picks_the_rail),
        cmocka_unit_test(a_bad_trace_names_its_line),
        cmocka_unit_test(a_text_cut_anywhere_is_read_or_refused),
        cmocka_unit_test(traces_run_gzipped_piped_and_as_classes),
        cmocka_unit_test(published_traces_give_their_totals),
        cmocka_unit_test(published_hard_cases),
        cmocka_unit_test(a_permutation_takes_no_longer_than_in_htsim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
