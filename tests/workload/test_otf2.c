/* OTF2 archives that libotf2 writes here. The totals in collectives follow Score-P's rules. */
#include "workload/archives.h"
#include "workload/traces.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void assert_message(const WeftTask *task, WeftTaskKind kind, uint32_t peer, uint64_t bytes)
{
    assert_int_equal(task->kind, kind);
    assert_int_equal(task->peer, peer);
    assert_int_equal(task->bytes, bytes);
}

static void talk_on_each_communicator(Recorder *recorder)
{
    if (recorder->rank == 7) {
        CALL(recorder, MpiSend, 2, UPPER, 9, 100);
        CALL(recorder, MpiSend, 1, BRIDGE, 9, 300);
    }
    if (recorder->rank == 5) {
        static const uint64_t global[] = { WORLD, UPPER };
        OTF2_IdMap *map = OTF2_IdMap_CreateFromUint64Array(2, global, false);
        OTF2_DefWriter_WriteMappingTable(recorder->definitions, OTF2_MAPPING_COMM, map);
        OTF2_IdMap_Free(map);
        CALL(recorder, MpiRecv, 0, 1, 9, 100);
    }
    if (recorder->rank == 0)
        CALL(recorder, MpiSend, 1, LOWER, 9, 200);
    if (recorder->rank == 1) {
        CALL(recorder, MpiRecv, 0, LOWER, 9, 200);
        CALL(recorder, MpiRecv, 0, BRIDGE, 9, 300);
    }
    if (recorder->rank == 3) {
        CALL(recorder, MpiIsend, 0, SELF, 9, 400, 1);
        CALL(recorder, MpiRecv, 0, SELF, 9, 400);
        CALL(recorder, MpiIsendComplete, 1);
    }
}

static void peers_are_found_through_communicators(void **state)
{
    const char *folder = write_archive("peers", talk_on_each_communicator);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(graph->rank_count, RANKS);
    assert_message(task_of(graph, 7, 0), WEFT_TASK_SEND, 5, 100);
    assert_message(task_of(graph, 5, 0), WEFT_TASK_RECEIVE, 7, 100);
    assert_message(task_of(graph, 0, 0), WEFT_TASK_SEND, 1, 200);
    assert_message(task_of(graph, 7, 1), WEFT_TASK_SEND, 1, 300);
    assert_message(task_of(graph, 1, 1), WEFT_TASK_RECEIVE, 7, 300);
    assert_message(task_of(graph, 3, 0), WEFT_TASK_SEND, 3, 400);
    assert_int_not_equal(task_of(graph, 7, 0)->communicator, task_of(graph, 7, 1)->communicator);
    static const char *const spellings[] = { "", "/app.otf2", "/app/" };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(json_t) result = run_json("run mesh:4x2 traffic.file=%s%s", folder, spellings[i]);
        assert_near(number_at(result, "messages.point_to_point.bytes"), 1000, 0);
    }
}

static void compute_with_gaps(Recorder *recorder)
{
    if (recorder->rank == 1) {
        /* This clock runs at half speed. */
        OTF2_DefWriter_WriteClockOffset(recorder->definitions, recorder->now, 6000000000, 0);
        OTF2_DefWriter_WriteClockOffset(recorder->definitions, recorder->now + 4096, 6000004096, 0);
        record_computation(recorder, 4096);
    }
    if (recorder->rank != 0)
        return;
    RECORD(recorder, Leave, MPI_CALL);
    RECORD(recorder, Enter, SOLVE);
    recorder->now += 1000;
    CALL(recorder, MpiRequestTest, 1);
    RECORD(recorder, MeasurementOnOff, OTF2_MEASUREMENT_OFF);
    recorder->now += 50000;
    RECORD(recorder, MeasurementOnOff, OTF2_MEASUREMENT_ON);
    RECORD(recorder, BufferFlush, recorder->now + 70000);
    record_computation(recorder, 70000 + 2000);
    CALL(recorder, RmaPut, 0, 1, 64, 0);
    record_collective(recorder, OTF2_COLLECTIVE_OP_CREATE_HANDLE, WORLD, 0, 0, 0);
}

static void only_measured_time_outside_mpi_is_computation(void **state)
{
    const char *folder = write_archive("gaps", compute_with_gaps);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(graph->task_count, 2);
    assert_int_equal(task_of(graph, 0, 0)->time_ps, 3000000);
    assert_int_equal(task_of(graph, 1, 0)->time_ps, 8192000);
    assert_int_equal(omitted(graph, "gaps"), 2);
    assert_int_equal(omitted(graph, "one-sided"), 1);
    assert_int_equal(omitted(graph, "making or freeing"), 1);
    assert_near(replay_ns(folder, "trace.compute_scale=0.25"), 2048, 0);
    g_auto(Finished) finished = run_program("run mesh:4x2 traffic.file=%s", folder);
    g_autofree char *said = g_strconcat(finished.out, finished.err, NULL);
    assert_contains(said, "one-sided operations");
}

enum {
    LARGE_BYTES = 1000000, /* 80 us on the wire, and too large to be sent eagerly */
};

static void overlap(Recorder *recorder)
{
    uint32_t other = recorder->rank ^ 1;
    /* One request is used again and again, as a persistent one is. */
    for (int step = 0; step < 2; step++) {
        CALL(recorder, MpiIrecvRequest, 1);
        CALL(recorder, MpiIsend, other, WORLD, 0, LARGE_BYTES, 2);
        record_computation(recorder, 100000);
        CALL(recorder, MpiIrecv, other, WORLD, 0, LARGE_BYTES, 1);
        CALL(recorder, MpiIsendComplete, 2);
    }
    CALL(recorder, MpiIrecvRequest, 3);
    CALL(recorder, MpiIsend, other, WORLD, 5, 8, 4);
    CALL(recorder, MpiRequestCancelled, 3);
    CALL(recorder, MpiRequestCancelled, 4);
    CALL(recorder, MpiIrecvRequest, 5);
    CALL(recorder, NonBlockingCollectiveRequest, 6);
    record_computation(recorder, 100000);
    CALL(recorder, NonBlockingCollectiveComplete, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD,
         OTF2_COLLECTIVE_ROOT_NONE, 8192, 8192, 6);
}

static void exchange_then_compute(Recorder *recorder)
{
    RECORD(recorder, Enter, MPI_CALL);
    RECORD(recorder, MpiSend, recorder->rank ^ 1, WORLD, 0, LARGE_BYTES);
    RECORD(recorder, MpiRecv, recorder->rank ^ 1, WORLD, 0, LARGE_BYTES);
    RECORD(recorder, Leave, MPI_CALL);
    record_computation(recorder, 100000);
}

static void non_blocking_calls_overlap_computation_and_blocking_ones_do_not(void **state)
{
    const char *folder = write_archive("overlap", overlap);
    assert_near(replay_ns(folder, ""), 300000, 0);
    assert_true(replay_ns(folder, "trace.compute_scale=0") > 160000);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    assert_int_equal(omitted(graph_of(settings), "cancelled"), 2 * RANKS);
    assert_int_equal(omitted(graph_of(settings), "never completed"), RANKS);
    assert_within_share(replay_ns(write_archive("sendrecv", exchange_then_compute), ""), 180000,
                        0.02);
}

static void call_each_collective(Recorder *recorder)
{
    const uint64_t rank = recorder->rank, all = RANKS, is_root = rank == 2;
    const uint64_t records[][3] = {
        { OTF2_COLLECTIVE_OP_BCAST, is_root * all * 100, 100 },
        { OTF2_COLLECTIVE_OP_SCATTER, is_root * (all - 1) * 200, is_root ? 0 : 200 },
        { OTF2_COLLECTIVE_OP_REDUCE, is_root ? 0 : 300, is_root * (all - 1) * 300 },
        { OTF2_COLLECTIVE_OP_GATHER, 400, is_root * all * 400 },
        { OTF2_COLLECTIVE_OP_ALLREDUCE, all * 1024, all * 1024 },
        { OTF2_COLLECTIVE_OP_ALLREDUCE, (all - 1) * 12, (all - 1) * 12 },
        { OTF2_COLLECTIVE_OP_ALLREDUCE, (all - 1) * 8, (all - 1) * 8 },
        { OTF2_COLLECTIVE_OP_ALLGATHER, all * 28, all * 28 },
        { OTF2_COLLECTIVE_OP_ALLTOALL, all * 500, all * 500 },
        { OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, all * 600, all * 600 },
        { OTF2_COLLECTIVE_OP_SCAN, (all - rank) * 700, (rank + 1) * 700 },
        { OTF2_COLLECTIVE_OP_EXSCAN, (all - rank - 1) * 800, rank * 800 },
        { OTF2_COLLECTIVE_OP_ALLTOALLV, 2800, all * rank * 100 },
        { OTF2_COLLECTIVE_OP_GATHERV, rank * 70, is_root * 1960 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        record_collective(recorder, (OTF2_CollectiveOp)records[i][0], WORLD, 2, records[i][1],
                          records[i][2]);
    RECORD(recorder, Enter, NEIGHBOUR_CALL);
    record_collective(recorder, OTF2_COLLECTIVE_OP_ALLTOALL, WORLD, 0, 1600, 1600);
    RECORD(recorder, Leave, NEIGHBOUR_CALL);
    record_collective(recorder, OTF2_COLLECTIVE_OP_BARRIER, BRIDGE, 0, 0, 0);
    record_collective(recorder, OTF2_COLLECTIVE_OP_ALLREDUCE, SELF, 0, 8, 8);
}

static void sizes_of_collectives_are_recovered_from_totals(void **state)
{
    static const uint64_t expected[][2] = {
        { WEFT_BROADCAST, 100 },      { WEFT_SCATTER, 200 },    { WEFT_REDUCE, 300 },
        { WEFT_GATHER, 400 },         { WEFT_ALLREDUCE, 1024 }, { WEFT_ALLREDUCE, 12 },
        { WEFT_ALLREDUCE, 8 },        { WEFT_ALLGATHER, 28 },   { WEFT_ALLTOALL, 500 },
        { WEFT_REDUCE_SCATTER, 600 }, { WEFT_SCAN, 700 },       { WEFT_SCAN, 800 },
        { WEFT_ALLTOALL, 22400 },     { WEFT_GATHER, 1960 },    { WEFT_ALLTOALL, 200 },
    };
    const char *folder = write_archive("sizes", call_each_collective);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(graph->call_count, G_N_ELEMENTS(expected));
    for (uint32_t i = 0; i < graph->call_count; i++) {
        assert_int_equal(graph->calls[i].kind, expected[i][0]);
        assert_int_equal(graph->calls[i].bytes, expected[i][1]);
    }
    assert_int_equal(graph->calls[0].root, 2);
    assert_int_equal(omitted(graph, "suggest MPI_IN_PLACE"), 2);
    assert_int_equal(omitted(graph, "may have been in place"), 1);
    assert_int_equal(omitted(graph, "in proportion"), 2);
    assert_int_equal(omitted(graph, "intercommunicators"), RANKS);
    assert_true(replay_ns(folder, "") > 0);
}

/* Rank r's block is r x 125,000 B, which takes r x 10 us. All eight come to 3,500,000 B. */
static void record_uneven(Recorder *recorder, OTF2_CollectiveOp operation, bool is_in_place)
{
    const uint64_t own = recorder->rank * UINT64_C(125000), sum = 3500000;
    uint64_t copies = (RANKS - is_in_place) * own, all = sum - is_in_place * own;
    uint64_t at_root = recorder->rank == 0 ? sum : 0;
    if (operation == OTF2_COLLECTIVE_OP_ALLGATHERV)
        record_collective(recorder, operation, WORLD, 0, copies, all);
    else if (operation == OTF2_COLLECTIVE_OP_REDUCE_SCATTER)
        record_collective(recorder, operation, WORLD, 0, all, copies);
    else if (operation == OTF2_COLLECTIVE_OP_SCATTERV)
        record_collective(recorder, operation, WORLD, 0, at_root, own);
    else
        record_collective(recorder, operation, WORLD, 0, own, at_root);
}

static void call_each_uneven(Recorder *recorder)
{
    for (int is_in_place = 0; is_in_place <= 1; is_in_place++) {
        record_uneven(recorder, OTF2_COLLECTIVE_OP_ALLGATHERV, is_in_place);
        record_uneven(recorder, OTF2_COLLECTIVE_OP_REDUCE_SCATTER, is_in_place);
    }
    record_uneven(recorder, OTF2_COLLECTIVE_OP_GATHERV, false);
    record_uneven(recorder, OTF2_COLLECTIVE_OP_SCATTERV, false);
}

static void send_all_to_one(Recorder *recorder)
{
    record_uneven(recorder, OTF2_COLLECTIVE_OP_ALLTOALLV, false);
}

static void unequal_blocks_keep_their_sizes(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:8 traffic.file=%s", write_archive("uneven", call_each_uneven));
    assert_near(number_at(result, "messages.bytes"), (4 * 7 + 2) * 3500000.0, 0);
    assert_near(number_at(result, "messages.delivered"), (4 * 7 + 2) * 7, 0);
    assert_int_equal(json_array_size(json_at(result, "application.not_replayed")), 0);
    assert_within_share(replay_ns(write_archive("funnel", send_all_to_one), ""), 280000, 0.01);
}

/* Three seconds in MPI, which the replay leaves out, then 40 us of work. */
static void start_up_and_meet(Recorder *recorder)
{
    for (int i = 0; i < 3; i++)
        CALL(recorder, MpiRequestTest, 1);
    record_computation(recorder, 40000);
    recorder->now += 20000;
    if (recorder->rank == 1)
        CALL(recorder, MpiRecv, 0, WORLD, 0, 125000);
    else
        CALL(recorder, MpiRequestTest, 1);
    record_collective(recorder, OTF2_COLLECTIVE_OP_BARRIER, WORLD, 0, 0, 0);
}

static void work_and_send(Recorder *recorder)
{
    recorder->now += 3000030000;
    record_computation(recorder, 50000);
    if (recorder->rank == 0)
        CALL(recorder, MpiSend, 1, WORLD, 0, 125000);
    record_computation(recorder, 9000000);
}

static void other_threads_begin_where_the_main_one_was(void **state)
{
    const char *folder = write_threads("threads", start_up_and_meet, work_and_send);
    /* It begins at 30 us and computes for 50. Its message takes 10, and the barrier about 1. */
    assert_near(replay_ns(folder, ""), 91000, 1000);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    assert_int_equal(omitted(graph_of(settings), "further threads"), 1);
    assert_int_equal(omitted(graph_of(settings), "not MPI ranks"), RANKS - 1);
}

static void halves_then_world(Recorder *recorder)
{
    if (recorder->rank >= 4)
        record_collective(recorder, OTF2_COLLECTIVE_OP_ALLREDUCE, UPPER, 0, 4096, 4096);
    record_collective(recorder, OTF2_COLLECTIVE_OP_ALLGATHER, WORLD, 0, 8192, 8192);
    if (recorder->rank < 4)
        record_collective(recorder, OTF2_COLLECTIVE_OP_BCAST, LOWER, 0, 0, 64);
}

static void collectives_match_on_each_communicator(void **state)
{
    const char *folder = write_archive("halves", halves_then_world);
    g_autoptr(WeftSettings) settings = trace_settings(folder, NULL);
    const WeftTaskGraph *graph = graph_of(settings);
    assert_int_equal(graph->call_count, 3);
    assert_int_equal(task_of(graph, 4, 0)->bytes, 1024);
    assert_int_equal(task_of(graph, 4, 1)->call, task_of(graph, 0, 0)->call);
    assert_int_equal(task_of(graph, 1, 1)->peer, 3);
    g_autofree char *arguments = g_strdup_printf("run mesh:4x2 traffic.file=%s", folder);
    assert_threads_agree(0, arguments);
}

static void send_to_nobody(Recorder *recorder)
{
    if (recorder->rank == 6)
        CALL(recorder, MpiSend, 4, UPPER, 0, 8);
}

static void intrude(Recorder *recorder)
{
    record_collective(recorder, OTF2_COLLECTIVE_OP_BARRIER, UPPER, 0, 0, 0);
}

static void disagree(Recorder *recorder)
{
    record_collective(recorder, OTF2_COLLECTIVE_OP_BCAST, WORLD, recorder->rank == 3, 0, 8);
}

static void a_bad_event_is_named(void **state)
{
    assert_trace_refused(write_archive("nobody", send_to_nobody),
                         "location 101, event 3: the communicator has no rank 4");
    assert_trace_refused(write_archive("intrude", intrude),
                         "location 107, event 3: rank 0 is not in communicator 0");
    assert_trace_refused(write_archive("disagree", disagree),
                         "location 104, event 3: this broadcast differs");
}

static void a_missing_or_truncated_part_is_named(void **state)
{
    const char *folder = write_archive("parts", overlap);
    g_autofree char *arguments = g_strdup_printf("run mesh:4x2 traffic.file=%s", folder);
    static const char *const parts[] = { "app.otf2", "app.def", "app/103.def", "app/103.evt" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_build_filename(folder, parts[i], NULL), *whole = NULL;
        g_autofree char *truncated = g_strconcat(parts[i], " is truncated", NULL);
        size_t length = 0;
        assert_true(g_file_get_contents(path, &whole, &length, NULL));
        assert_int_equal(truncate(path, (off_t)length / 2), 0);
        assert_refused(arguments, truncated);
        assert_int_equal(g_unlink(path), 0);
        assert_refused(arguments, i == 0 ? "without the .otf2 file" : parts[i]);
        /* Here libotf2 itself finds the fault, and must not add lines of its own. */
        whole[0] ^= 0x40;
        assert_true(g_file_set_contents(path, whole, (gssize)length, NULL));
        if (i > 0)
            assert_refused(arguments, "is damaged");
        whole[0] ^= 0x40;
        /* In the end it has gained a newline, as from an editor. */
        whole[length] = '\n';
        assert_true(g_file_set_contents(path, whole, (gssize)length + 1, NULL));
    }
    assert_true(replay_ns(folder, "") > 0);
}

static void send_synchronously(Recorder *recorder)
{
    if (recorder->rank == 1) {
        record_computation(recorder, 50000);
        CALL(recorder, MpiRecv, 0, WORLD, 9, 100);
    }
    if (recorder->rank != 0)
        return;
    RECORD(recorder, Enter, SYNCHRONOUS_SEND);
    RECORD(recorder, MpiSend, 1, WORLD, 9, 100);
    RECORD(recorder, Leave, SYNCHRONOUS_SEND);
    record_computation(recorder, 30000);
}

static void a_synchronous_send_waits_for_its_receive(void **state)
{
    assert_near(replay_ns(write_archive("ssend", send_synchronously), ""), 80500, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peers_are_found_through_communicators),
        cmocka_unit_test(only_measured_time_outside_mpi_is_computation),
        cmocka_unit_test(non_blocking_calls_overlap_computation_and_blocking_ones_do_not),
        cmocka_unit_test(sizes_of_collectives_are_recovered_from_totals),
        cmocka_unit_test(unequal_blocks_keep_their_sizes),
        cmocka_unit_test(other_threads_begin_where_the_main_one_was),
        cmocka_unit_test(collectives_match_on_each_communicator),
        cmocka_unit_test(a_synchronous_send_waits_for_its_receive),
        cmocka_unit_test(a_bad_event_is_named),
        cmocka_unit_test(a_missing_or_truncated_part_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
