/* The output of nccl-tests as people have it, and tables of timings. */
#include "base/findings.h"
#include "calibration/measured_file.h"
#include "support/refusal.h"

#define HEADING "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
#define RANK(rank, host) "#  Rank " #rank " Group 0 Pid 7 on " host " device 0 [0x07] GPU\n"
#define ON_TWO "1000000 250000 float sum -1 100.0 10.00 10.00 0 100.0 10.00 10.00 0\n"
#define ON_FOUR "1000000 250000 float sum -1 100.0 10.00 15.00 0 100.0 10.00 15.00 0\n"
#define BLOCKS(checks) "1000000 62500 float none -1 100.0 10.00 7.50 " checks "\n"
#define CSV_HEADING "collective,nodes,gpus_per_node,bytes,time_us\n"

static const WeftLogHints two_gpus = { .gpus_per_node = 2 };

static WeftMeasured *read_file(const char *path, WeftLogHints hints)
{
    WeftMeasured *measured = weft_measured_new();
    g_autoptr(GError) error = NULL;
    if (!weft_measured_read(measured, path, hints, &error))
        fail_msg("%s", error->message);
    return measured;
}

static const WeftBenchmark *expect(const WeftMeasured *measured, unsigned index,
                                   WeftCollectiveKind kind, uint32_t nodes, uint32_t gpus)
{
    assert_true(index < measured->benchmarks->len);
    const WeftBenchmark *benchmark = measured->benchmarks->pdata[index];
    assert_int_equal(benchmark->kind, kind);
    assert_int_equal(benchmark->nodes, nodes);
    assert_int_equal(benchmark->gpus_per_node, gpus);
    return benchmark;
}

static void expect_of_text(const char *text, WeftLogHints hints, WeftCollectiveKind kind,
                           uint32_t nodes, uint32_t gpus)
{
    g_autoptr(WeftMeasured) measured = read_file(scratch_file("job.out", text), hints);
    expect(measured, 0, kind, nodes, gpus);
}

static void expect_refusal(const char *text, WeftLogHints hints, const char *cause)
{
    g_autoptr(WeftMeasured) measured = weft_measured_new();
    assert_call_refused(weft_measured_read(measured, scratch_file("job.out", text), hints, &error),
                        cause);
}

static void real_logs_give_what_their_sources_state(void **state)
{
    static const struct {
        const char *name;
        WeftCollectiveKind kind;
        uint32_t nodes, gpus, rows;
        double last_us;
    } logs[] = {
        { "dgxa100-hdr-2n.txt", WEFT_ALLREDUCE, 2, 8, 30, 42715 },
        { "dgxa100-ib-4n.txt", WEFT_ALLREDUCE, 4, 8, 13, 43557 },
        { "dgx1-roce-2n.txt", WEFT_ALLREDUCE, 2, 8, 29, 175667 },
        { "b200-roce-2n-allgather.txt", WEFT_ALLGATHER, 2, 8, 24, 30970 },
        { "h200-2n-1gpu.txt", WEFT_ALLREDUCE, 2, 1, 24, 269368 },
        { "a3ultra-2n-allgather.txt", WEFT_ALLGATHER, 2, 8, 24, 24489 },
        { "h200-nebius-2n.txt", WEFT_ALLREDUCE, 2, 8, 5, 67369 },
        { "aks-ib-2n.txt", WEFT_ALLREDUCE, 2, 8, 16, 86026 },
        { "aks-ipoib-2n.txt", WEFT_ALLREDUCE, 2, 8, 16, 5111454 },
        { "efa-2n-prefixed.txt", WEFT_ALLREDUCE, 2, 8, 6, 9197.5 },
        { "h100-1n.txt", WEFT_ALLREDUCE, 1, 8, 32, 62648 },
        { "old-a100-1n-allreduce.log", WEFT_ALLREDUCE, 1, 8, 32, 63896 },
        { "old-a100-1n-allgather.log", WEFT_ALLGATHER, 1, 8, 29, 33646 },
        { "old-a100-1n-alltoall.log", WEFT_ALLTOALL, 1, 8, 29, 33508 },
        { "old-a100-1n-broadcast.log", WEFT_BROADCAST, 1, 8, 32, 36896 },
    };
    const char *folder = shared_path_or_skip("data/gpu/logs");
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autofree char *path = g_strdup_printf("%s/nccl-%s", folder, logs[i].name);
        /* Under another name, so that only its contents speak. */
        g_autofree char *text = file_contents(path, NULL);
        g_autoptr(WeftMeasured) measured =
            read_file(scratch_file("job.out", text), (WeftLogHints){ .gpus_per_node = 8 });
        const GArray *timings =
            expect(measured, 0, logs[i].kind, logs[i].nodes, logs[i].gpus)->timings;
        assert_int_equal(measured->point_count, logs[i].rows);
        assert_near(g_array_index(timings, WeftTiming, timings->len - 1).time_us, logs[i].last_us,
                    0);
        assert_int_equal(json_array_size(measured->warnings), 0);
    }
}

static void several_runs_share_a_file(void **state)
{
    g_autoptr(WeftMeasured) measured =
        read_file(WEFT_SOURCE_DIR "/tests/fuzz/seeds/measured.log", two_gpus);
    assert_null(expect(measured, 0, WEFT_ALLREDUCE, 2, 2)->inferred);
    assert_contains(expect(measured, 1, WEFT_ALLGATHER, 2, 2)->inferred, "node.gpus");
    assert_int_equal(measured->point_count, 3);
}

static void launchers_may_prefix_every_line(void **state)
{
    const char *prefixes[] = { " 0: ", "[1,0]<stdout>:", "gpu07: ", "2025-01-31T10:00:00.5Z ",
                               "\x1b[32m[pod/a-0]\x1b[0m" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *text = g_strconcat(prefixes[i], RANK(0, "a"), prefixes[i], RANK(1, "b"),
                                            prefixes[i], HEADING, prefixes[i], ON_TWO, NULL);
        expect_of_text(text, (WeftLogHints){ 0 }, WEFT_ALLREDUCE, 2, 1);
    }
}

static void columns_tell_the_collective(void **state)
{
    expect_of_text(BLOCKS("0 100.0 10.00 7.50 0"), two_gpus, WEFT_ALLGATHER, 2, 2);
    expect_of_text(BLOCKS("0 100.0 10.00 7.50 N/A"), two_gpus, WEFT_ALLTOALL, 2, 2);
    expect_of_text("1000000 125000 half sum -1 100.0 10.00 7.50 0", two_gpus, WEFT_REDUCE_SCATTER,
                   2, 2);
    expect_of_text(RANK(0, "a") RANK(1, "b") "1000000 250000 float sum 0 100.0 10.00 10.00 0",
                   two_gpus, WEFT_REDUCE, 2, 1);
#define UNCHECKED BLOCKS("N/A 100.0 10.00 7.50 N/A")
    expect_refusal(UNCHECKED, two_gpus,
                   "set traffic.pattern=allgather or traffic.pattern=alltoall");
    expect_of_text(UNCHECKED, (WeftLogHints){ WEFT_ALLTOALL, 0, 2 }, WEFT_ALLTOALL, 2, 2);
    expect_of_text("+ srun build/alltoall_perf -e 1G\n" UNCHECKED, two_gpus, WEFT_ALLTOALL, 2, 2);
}

/* Rounding hides the count of many ranks. It must then be asked for, and never be wrong. */
static void inferred_nodes_are_right_or_refused(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    unsigned found = 0;
    for (int trial = 0; trial < 200; trial++) {
        uint32_t nodes = draw_between(random, 1, trial % 2 ? 16 : 2000);
        double rate = g_rand_double_range(random, 50, 200), factor = 2 - 2.0 / (8 * nodes);
        g_autoptr(GString) log = g_string_new(HEADING);
        for (int power = 10; power < 34; power += 2) {
            double bytes = (double)(UINT64_C(1) << power);
            double time_us = 30 + bytes / rate / 1000, algbw = bytes / time_us / 1000;
            g_string_append_printf(log, "%.0f %.0f float sum -1 %.*f %.2f %.2f 0\n", bytes,
                                   bytes / 4, time_us < 1e4, time_us, algbw, algbw * factor);
        }
        g_autoptr(WeftMeasured) measured = weft_measured_new();
        g_autoptr(GError) error = NULL;
        if (weft_measured_read(measured, scratch_file("job.out", log->str),
                               (WeftLogHints){ .gpus_per_node = 8 }, &error)) {
            expect(measured, 0, WEFT_ALLREDUCE, nodes, 8);
            found++;
            continue;
        }
        assert_true(nodes > 16);
        assert_contains(error->message, "traffic.hosts");
        expect_of_text(log->str, (WeftLogHints){ 0, nodes, 8 }, WEFT_ALLREDUCE, nodes, 8);
    }
    assert_in_range(found, 100, 150);
}

static void a_cut_list_of_ranks_is_not_believed(void **state)
{
    expect_of_text(RANK(0, "a") RANK(1, "a") "...\n" ON_FOUR, two_gpus, WEFT_ALLREDUCE, 2, 2);
    expect_refusal(ON_FOUR, (WeftLogHints){ 0 }, "set node.gpus");
    expect_refusal(ON_FOUR, (WeftLogHints){ .gpus_per_node = 8 }, "4 ranks, which do not fill");
}

static void runs_without_mpi_are_named(void **state)
{
#define ALONE(host) RANK(0, host) RANK(1, host) HEADING
    expect_refusal(ALONE("a") ON_TWO ALONE("b") ON_TWO, two_gpus, "built without MPI");
    expect_refusal(ALONE("a") ALONE("b") ON_TWO ON_TWO, two_gpus, "several single-host runs");
    expect_refusal(ALONE("a") ALONE("a") ON_TWO ON_TWO, two_gpus, "several single-host runs");
    expect_refusal("1000000 250000 float sum -1 10.0 100.00 0.00 0\n", two_gpus, "without MPI");
    expect_of_text(ALONE("a") ON_TWO ALONE("a") ON_TWO, two_gpus, WEFT_ALLREDUCE, 1, 2);
}

static void what_cannot_be_fitted_is_named(void **state)
{
    expect_refusal("srun: error: out of time\n", two_gpus, "has no timings");
    expect_refusal("# Collective test starting: sendrecv_perf\n" ON_TWO, two_gpus, "sendrecv");
    expect_refusal("# size count type redop root cputime algbw\n" ON_TWO, two_gpus, "-C 1");
    expect_refusal("# Rank 1 Group 1 Pid 7 on a device 1\n" ON_TWO, two_gpus, "NCCL_TESTS_SPLIT");
    expect_refusal(RANK(0, "a") RANK(1, "a") RANK(2, "a") RANK(3, "b") ON_FOUR, two_gpus,
                   "unevenly");
    expect_refusal(ON_TWO ON_FOUR, two_gpus, "no one number of ranks");
}

static void broken_rows_are_counted(void **state)
{
    g_autoptr(WeftMeasured) measured = read_file(
        scratch_file("job.out", "8 2 float sum -1a:7:7 [0] NCCL INFO Launch mode\n" ON_FOUR),
        two_gpus);
    assert_int_equal(measured->point_count, 1);
    assert_non_null(weft_finding_with_code(measured->warnings, "broken-rows"));
}

static void tables_are_grouped_by_shape(void **state)
{
    g_autoptr(WeftMeasured) measured =
        read_file(WEFT_SOURCE_DIR "/tests/fuzz/seeds/measured.csv", (WeftLogHints){ 0 });
    const GArray *timings = expect(measured, 0, WEFT_ALLREDUCE, 2, 4)->timings;
    assert_int_equal(g_array_index(timings, WeftTiming, 1).bytes, UINT64_C(8589934592));
    expect(measured, 1, WEFT_ALLGATHER, 4, 4);
    expect_refusal(CSV_HEADING "allreduce,2,4,8,0\n", two_gpus, ":2: time_us");
    expect_refusal(CSV_HEADING "sendrecv,2,4,8,1\n", two_gpus, "is none of");
    expect_refusal("collective,nodes,gpus_per_node,bytes,time_ms\nreduce,2,4,8,1\n", two_gpus,
                   "time_us");
    expect_refusal("system," CSV_HEADING "a,reduce,2,4,8,1\nb,reduce,2,4,8,1\n", two_gpus,
                   "one machine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_logs_give_what_their_sources_state),
        cmocka_unit_test(several_runs_share_a_file),
        cmocka_unit_test(launchers_may_prefix_every_line),
        cmocka_unit_test(columns_tell_the_collective),
        cmocka_unit_test(inferred_nodes_are_right_or_refused),
        cmocka_unit_test(a_cut_list_of_ranks_is_not_believed),
        cmocka_unit_test(runs_without_mpi_are_named),
        cmocka_unit_test(what_cannot_be_fitted_is_named),
        cmocka_unit_test(broken_rows_are_counted),
        cmocka_unit_test(tables_are_grouped_by_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
