/* RoCE against htsim's flow times, and against nccl-tests on two DGX-1. Nothing is fitted. */
#include "support/program.h"
#include "support/reference.h"

#include <math.h>

#define LIKE_HTSIM                                                                                 \
    "run fattree:ports=8,hosts=128 model=roce roce.congestion=none roce.ack_every=1 "              \
    "link.delay=1us switch.delay=0ns switch.forwarding=store-and-forward "                         \
    "ethernet.pfc.pause=60KiB ethernet.pfc.resume=48KiB "
/* Each GPU has six NVLinks of 25 GB/s. */
#define DGX_1                                                                                      \
    "run fattree:ports=32,nodes=2,rails=2 model=roce node.gpus=8 node.rate=150GB/s nccl.gpu=v100 " \
    "traffic.pattern=allreduce "

enum {
    SEEDS = 5,
};

/* htsim ends a flow at its last ACK, which has up to six links to cross. */
static const double last_ack_us = 6;

typedef struct {
    double mean_us, longest_us;
} FlowTimes;

static FlowTimes replay(const char *matrix)
{
    g_autofree char *name = g_strdup_printf("data/htsim/%s.cm", matrix);
    FlowTimes times = { last_ack_us, last_ack_us };
    for (int seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(json_t) run =
            run_json(LIKE_HTSIM "traffic.file='%s' run.seed=%d", shared_path_or_skip(name), seed);
        assert_near(number_at(run, "packets.dropped"), 0, 0);
        times.mean_us += number_at(run, "latency_ns.mean") / 1000 / SEEDS;
        times.longest_us += number_at(run, "latency_ns.max") / 1000 / SEEDS;
    }
    print_message("%s: mean %.1f us, longest %.1f us\n", matrix, times.mean_us, times.longest_us);
    return times;
}

static void flow_times_are_htsims(void **state)
{
    static const char *const matrices[] = { "single_2MB", "incast32_1MB", "perm128_2MB" };
    g_autoptr(GPtrArray) rows = reference_rows_or_skip("data/htsim/summary.csv");
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i += cases_a_step(3)) {
        FlowTimes times = replay(matrices[i]);
        int compared = 0;
        for (guint k = 0; k < rows->len; k++) {
            GHashTable *row = rows->pdata[k];
            if (!g_str_equal(cell_text(row, "matrix"), matrices[i]) ||
                !g_str_has_suffix(cell_text(row, "protocol"), "roce-pfc"))
                continue;
            assert_within_share(times.mean_us, cell_number(row, "mean_us"), 0.1);
            assert_within_share(times.longest_us, cell_number(row, "max_us"), 0.1);
            compared++;
        }
        assert_int_equal(compared, 2);
    }
}

static double dgx_1_us(const char *size, const char *algorithm)
{
    g_autoptr(json_t) run =
        run_json(DGX_1 "traffic.size=%s collective.algorithm=%s", size, algorithm);
    return number_at(run, "completion_ns") / 1000;
}

/* A row has the size, and in its fifth and ninth words the times out of place and in place. The
 * log has stalls of half a millisecond in about every third figure, so the lesser is taken. */
static void two_dgx_1_reach_their_logs_bandwidth_by_ring(void **state)
{
    static const char *const sizes[] = { "1024", "1048576", "16777216", "134217728" };
    g_autofree char *text =
        file_contents(shared_path_or_skip("data/gpu/logs/nccl-dgx1-roce-2n.txt"), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i += cases_a_step(3)) {
        g_autofree char *pattern = g_strdup_printf("(?m)^ *%s +", sizes[i]);
        g_auto(GStrv) parts = g_regex_split_simple(pattern, text, 0, 0);
        g_auto(GStrv) words = g_regex_split_simple("\\s+", parts[1], 0, 0);
        double measured_us = fmin(g_ascii_strtod(words[3], NULL), g_ascii_strtod(words[7], NULL));
        double ring_us = dgx_1_us(sizes[i], "ring");
        print_message("%s B: measured %.0f us; predicted %.0f us, or %.0f by ring\n", sizes[i],
                      measured_us, dgx_1_us(sizes[i], "auto"), ring_us);
        if (i + 1 == G_N_ELEMENTS(sizes))
            assert_within_share(ring_us, measured_us, 0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flow_times_are_htsims),
        cmocka_unit_test(two_dgx_1_reach_their_logs_bandwidth_by_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
