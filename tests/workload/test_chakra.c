/* Chakra traces: those written here, and published ones. */
#include "workload/et_files.h"
#include "workload/traces.h"

#define COMPUTE "type=4 "
#define SEND "type=5 comm_size=1000000 "
#define RECEIVE "type=6 comm_size=1000000 "
#define ALLREDUCE "type=7 comm_type=0 comm_size=1048576 "
#define GROUPS(size, ranks)                                                                        \
    "id=99 type=1 inputs=['[{\"pg_name\":\"0\",\"ranks\":[],\"group_size\":" #size "},"            \
    "{\"pg_name\":\"a\",\"ranks\":" ranks "}]'];"

static double pattern_ns(const char *pattern, int bytes, int ranks)
{
    g_autoptr(json_t) result =
        run_json("run fattree:k=8,n=1 traffic.pattern=%s traffic.size=%d job.ranks=%d", pattern,
                 bytes, ranks);
    return number_at(result, "completion_ns");
}

static void comm_size_is_a_ranks_input(void **state)
{
    static const struct {
        const char *pattern;
        int bytes;
    } kinds[] = {
        { "allreduce", 65536 }, { "reduce", 65536 },         { "allgather", 65536 },
        { "gather", 65536 },    { "scatter", 16384 },        { "broadcast", 65536 },
        { "alltoall", 16384 },  { "reduce-scatter", 16384 }, { "reduce-scatter", 16384 },
        { "barrier", 8 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *node = g_strdup_printf("type=7 comm_type=%zu comm_size=65536", i);
        assert_within_share(replay_ns(write_trace(node), "job.ranks=4"),
                            pattern_ns(kinds[i].pattern, kinds[i].bytes, 4), 0.02);
    }
}

static void threads_and_streams_overlap(void **state)
{
    static const struct {
        const char *nodes;
        double time_us;
    } cases[] = {
        { COMPUTE "id=1 us=5;" COMPUTE "id=2 us=7", 12 },
        { COMPUTE "id=1 us=5 is_cpu_op=1;" COMPUTE "id=2 us=7", 7 },
        { COMPUTE "id=1 us=5 stream=1;" COMPUTE "id=2 us=7 stream=2", 7 },
        { COMPUTE "id=1 us=5 stream=1 after=2;" COMPUTE "id=2 us=7 stream=1", 12 },
        { COMPUTE "id=1 us=5 is_cpu_op=1 control=2;" COMPUTE "id=2 us=7", 12 },
        /* Recorded nodes name their callers, which may be absent or themselves. */
        { COMPUTE "id=1 us=5 tid=1 control=2 control=1;" COMPUTE "id=2 us=7 tid=2 control=9", 7 },
        { "id=1 type=1 us=100;" COMPUTE "id=2 us=7 after=1", 7 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_near(replay_ns(write_trace(cases[i].nodes), ""), 1000 * cases[i].time_us, 0);
    const char *counted = write_trace(COMPUTE "num_ops=3000000000");
    assert_near(replay_ns(counted, "trace.teraflops=100 trace.compute_scale=2"), 60000, 0);
}

static void a_collective_holds_up_only_its_stream(void **state)
{
    double alone_ns = pattern_ns("allreduce", 1 << 20, 8);
    assert_near(
        replay_ns(write_trace(ALLREDUCE "id=1 stream=1;" COMPUTE "id=2 us=200 stream=2"), ""),
        200000, 0);
    assert_within_share(
        replay_ns(write_trace(ALLREDUCE "id=1 stream=1;" COMPUTE "id=2 us=200 stream=1"), ""),
        200000 + alone_ns, 0.005);
}

static void a_send_does_not_wait_for_its_receive(void **state)
{
    const char *swap = write_trace(SEND "id=1 comm_dst=1;" RECEIVE "id=2 comm_src=1 after=1|" SEND
                                        "id=1 comm_dst=0;" RECEIVE "id=2 comm_src=0 after=1");
    assert_within_share(replay_ns(swap, ""), 80000, 0.02);
    const char *held = write_trace(SEND "id=1 comm_dst=1 comm_tag=3;" COMPUTE
                                        "id=2 us=20 after=1|" RECEIVE "comm_src=0 comm_tag=3");
    assert_within_share(replay_ns(held, ""), 100000, 0.02);
    assert_within_share(replay_ns(held, "run.fidelity=flow"), 100000, 0.02);
}

static void assert_group(const WeftTaskGraph *graph, uint32_t rank, uint32_t first, uint32_t second)
{
    const WeftCommunicator *group = &graph->communicators[task_of(graph, rank, 0)->communicator];
    assert_int_equal(group->size, 2);
    assert_int_equal(group->ranks[0], first);
    assert_int_equal(group->ranks[1], second);
}

static void process_groups_come_from_nodes_or_a_file(void **state)
{
#define RANK(ranks) GROUPS(4, ranks) ALLREDUCE "pg_name=a"
    g_autoptr(WeftSettings) recorded = trace_settings(
        write_trace(RANK("[0,2]") "|" RANK("[1,3]") "|" RANK("[0,2]") "|" RANK("[1,3]")), NULL);
    assert_group(graph_of(recorded), 3, 1, 3);
    assert_int_equal(graph_of(recorded)->call_count, 2);

    write_nodes("listed/m.0.et", ALLREDUCE "pg_name=7");
    write_nodes("listed/m.1.et", COMPUTE "us=1");
    const char *last = write_nodes("listed/m.2.et", ALLREDUCE "pg_name=7");
    assert_trace_refused(last, "nothing defines process group 7");
    scratch_file("listed/m.json", "\xef\xbb\xbf{\"7\": [2, 0]}\r\n");
    g_autoptr(WeftSettings) listed = trace_settings(last, NULL);
    assert_group(graph_of(listed), 0, 2, 0);
    g_autoptr(GPtrArray) inputs = weft_trace_files(last);
    assert_int_equal(inputs->len, 4);
    scratch_file("listed/m.json", "{\"7\": [0, 0]}");
    assert_trace_refused(last, "distinct ranks");
}

static void one_rank_stands_for_all(void **state)
{
    const char *path = write_nodes("lone/t.5.et", GROUPS(8, "[5,7]") ALLREDUCE "pg_name=a");
    g_autoptr(WeftSettings) settings = trace_settings(path, NULL);
    g_autoptr(WeftTaskGraph) graph =
        weft_trace_graph_for_all(settings, (WeftOpenRanks){ .available = 64 }, NULL);
    assert_int_equal(graph->rank_count, 8);
    assert_group(graph, 2, 0, 2);
    assert_group(graph, 4, 4, 6);
    assert_int_equal(omitted(graph, "stands for all"), 7);
    g_autofree char *grown = g_strconcat("run mesh:4x4 job.ranks=16 traffic.file=", path, NULL);
    assert_refused(grown, "how it would grow");

    const char *whole = write_trace(GROUPS(2, "[0,1]") ALLREDUCE "pg_name=a");
    assert_within_share(replay_ns(whole, ""), pattern_ns("allreduce", 1 << 20, 2), 0.01);
    assert_within_share(replay_ns(whole, "job.ranks=6"), pattern_ns("allreduce", 1 << 20, 6), 0.01);
}

static void damage_is_named(void **state)
{
#define IDLE "|" COMPUTE "us=1"
    static const char *const cases[][2] = {
        { COMPUTE "id=1 after=2;" COMPUTE "id=2 control=1", "a cycle of dependencies" },
        { COMPUTE "id=1 after=2", "node 1 depends on node 2, which is missing" },
        { COMPUTE "id=1;" COMPUTE "id=1", "two nodes have the id 1" },
        { "type=8", "unknown type 8" },
        { "type=7 comm_type=10 comm_size=1", "comm_type 10 is an unknown collective" },
        { "type=7 comm_size=1", "no comm_type" },
        { "type=7 comm_type=0", "no comm_size" },
        { "type=7 comm_type=0 comm_size=-1", "comm_size is not a whole number" },
        { "type=7 comm_type=0 comm_size=9000000000000000", "limit of 1 PiB" },
        { COMPUTE "us=9000000000000000", "past the limit" },
        { ALLREDUCE "involved_dim=0", "involved_dim" },
        { SEND "comm_dst=1", "other ranks' files are missing" },
        { SEND "id=1" IDLE, "no comm_dst" },
        { SEND "comm_dst=2" IDLE, "rank 2, whose file is missing" },
        { SEND "comm_dst=0 comm_src=1" IDLE, "belongs to rank 1" },
        { ALLREDUCE "id=1" IDLE, "rank 0 has 1, and rank 1 has 0" },
        { ALLREDUCE "id=1|type=7 comm_type=0 comm_size=4", "rank 1 has allreduce of 4 B" },
        { ALLREDUCE "id=1|type=7 comm_type=2 comm_size=1048576", "rank 1 has allgather" },
        { GROUPS(3, "[0]") ALLREDUCE "id=1" IDLE, "the file of rank 2 is missing" },
        { GROUPS(2, "[1]") ALLREDUCE "pg_name=a" IDLE, "rank 0 is not in its process group a" },
        { GROUPS(2, "[0]") ALLREDUCE "pg_name=a|" GROUPS(2, "[0,1]") ALLREDUCE "pg_name=a",
          "disagree on the members" },
        { GROUPS(4, "[0,1,3]") ALLREDUCE "pg_name=a", "do not divide 4 ranks" },
        { GROUPS(4, "[0,") ALLREDUCE "pg_name=a", "damaged or cut short" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line =
            g_strconcat("run mesh:2x2 traffic.file=", write_trace(cases[i][0]), NULL);
        assert_refused(line, cases[i][1]);
    }
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    g_autoptr(GString) bytes = encode_nodes(ALLREDUCE "id=1 after=2;" COMPUTE "id=2 us=300");
    write_bytes("cut/t.0.et", bytes, bytes->len);
    for (size_t length = 1; length < bytes->len; length++)
        assert_trace_refused(write_bytes("cut/t.1.et", bytes, length), "truncated");
    assert_trace_refused(write_bytes("cut/t.1.et", bytes, 0), "empty");
    assert_trace_refused(scratch_file("cut/t.1.et", "{\"schema\": \"1.0.1\"}"),
                         "not a Chakra trace");
}

static void the_files_are_found_from_any_of_them(void **state)
{
    write_nodes("found/rank0.ET", ALLREDUCE "id=1");
    const char *second = write_nodes("found/rank1.et", ALLREDUCE "id=1");
    scratch_file("found/._rank0.et", "left by a Mac");
    g_auto(Finished) zipped = run_shell("gzip %s", second);
    assert_int_equal(zipped.status, 0);
    assert_near(replay_ns(scratch_path("found"), ""),
                replay_ns(scratch_path("found/rank1.et.gz"), ""), 0);
    assert_within_share(replay_ns(scratch_path("found"), ""), pattern_ns("allreduce", 1 << 20, 2),
                        0.01);
    assert_trace_refused(second, "cannot be opened");
    assert_trace_refused(write_nodes("found/rank3.et", ALLREDUCE "id=1"), "rank 2 is missing");
    assert_trace_refused(write_nodes("found/rank1.et", ALLREDUCE "id=1"), "rank 1 has two files");
    assert_near(replay_ns(write_nodes("found/gpt2.et", COMPUTE "us=1"), ""), 1000, 0);
    assert_trace_refused(scratch_path("found"), "several Chakra traces");
}

/* The totals were counted without weft. */
static void published_traces_have_their_totals(void **state)
{
    const char *folder = shared_path_or_skip("data/workloads/chakra");
    g_autoptr(json_t) ring = run_json("run fattree:k=8,n=1 traffic.file=%s/ring-8", folder);
    assert_near(number_at(ring, "messages.point_to_point.count"), 112, 0);
    assert_near(number_at(ring, "messages.point_to_point.bytes"), 14680064, 0);
    g_autofree char *whole = g_build_filename(folder, "allreduce-8", NULL);
    double allreduce_ns = pattern_ns("allreduce", 1 << 20, 8);
    assert_within_share(replay_ns(whole, ""), allreduce_ns, 0.01);
    assert_within_share(number_at(ring, "completion_ns"), allreduce_ns + 7 * 7000, 0.02);

    g_autofree char *real = g_build_filename(folder, "pytorch-one-rank.0.et.gz", NULL);
    g_autoptr(WeftSettings) settings = trace_settings(real, NULL);
    g_autoptr(WeftTaskGraph) graph =
        weft_trace_graph_for_all(settings, (WeftOpenRanks){ .asked = 2 }, NULL);
    uint64_t bytes[WEFT_COLLECTIVE_KIND_COUNT] = { 0 };
    for (uint32_t i = 0; i < graph->call_count; i++)
        bytes[graph->calls[i].kind] += graph->calls[i].bytes;
    assert_int_equal(graph->task_count, 2 * (3643 + 21));
    assert_int_equal(bytes[WEFT_ALLREDUCE], 102228128);
    assert_int_equal(bytes[WEFT_BROADCAST], 212904);
    assert_int_equal(omitted(graph, "without a size"), 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comm_size_is_a_ranks_input),
        cmocka_unit_test(threads_and_streams_overlap),
        cmocka_unit_test(a_collective_holds_up_only_its_stream),
        cmocka_unit_test(a_send_does_not_wait_for_its_receive),
        cmocka_unit_test(process_groups_come_from_nodes_or_a_file),
        cmocka_unit_test(one_rank_stands_for_all),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(the_files_are_found_from_any_of_them),
        cmocka_unit_test(published_traces_have_their_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
