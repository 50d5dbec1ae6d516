/* The presets, with no calibration, against nccl-tests on real clusters. */
#include "support/program.h"

#include <math.h>
#include <stdlib.h>

#define FLOWS "run fattree:ports=64,nodes=%d run.fidelity=flow "

static int compare_errors(const void *first, const void *second)
{
    double one = *(const double *)first, other = *(const double *)second;
    return (one > other) - (one < other);
}

static void assert_median_error(const char *name, GArray *errors, guint count)
{
    assert_int_equal(errors->len, count);
    g_array_sort(errors, compare_errors);
    const double *sorted = (const void *)errors->data;
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    print_message("%s: median error %.1f%%, worst %.0f%%\n", name, 100 * median,
                  100 * sorted[count - 1]);
    assert_true(median < 0.15);
    g_array_set_size(errors, 0);
}

static void add_error(GArray *errors, json_t *run, const char *measured_us)
{
    double error =
        fabs(number_at(run, "completion_ns") / 1000 / g_ascii_strtod(measured_us, NULL) - 1);
    g_array_append_val(errors, error);
    json_decref(run);
}

static char **read_lines(const char *path)
{
    g_autofree char *text = file_contents(path, NULL);
    return g_strsplit(text, "\n", -1);
}

/* A row has the size, the count, the type, the operation, and then the time. */
static void add_log(GArray *errors, const char *path, int nodes, const char *algorithm)
{
    g_auto(GStrv) lines = read_lines(path);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(*line), 0, 0);
        if (g_strv_length(words) == 12 && g_ascii_isdigit(*words[0]))
            add_error(errors,
                      run_json(FLOWS "node.preset=dgx-a100 traffic.pattern=allreduce "
                                     "collective.algorithm=%s traffic.size=%s",
                               nodes, algorithm, words[0]),
                      words[4]);
    }
}

static void dgx_a100_is_near_its_logs(void **state)
{
    const char *two = shared_path_or_skip("data/gpu/logs/nccl-dgxa100-hdr-2n.txt");
    const char *four = shared_path_or_skip("data/gpu/logs/nccl-dgxa100-ib-4n.txt");
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    add_log(errors, two, 2, "ring");
    assert_median_error("2 DGX A100", errors, 30);
    add_log(errors, four, 4, "auto");
    assert_median_error("4 DGX A100", errors, 13);
}

static void dgx_h100_is_near_its_sweeps(void **state)
{
    const char *path = shared_path_or_skip("data/gpu/sweeps.csv");
    g_auto(GStrv) lines = read_lines(path);
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "h100,"))
            continue;
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        int nodes = (int)strtol(cells[2], NULL, 10), gpus = (int)strtol(cells[3], NULL, 10);
        long blocks = g_str_equal(cells[1], "allreduce") ? 1 : nodes * gpus;
        add_error(errors,
                  run_json(FLOWS
                           "node.preset=dgx-h100 node.gpus=%d traffic.pattern=%s traffic.size=%ld",
                           nodes, gpus, cells[1], strtol(cells[4], NULL, 10) / blocks),
                  cells[5]);
    }
    assert_median_error("H100", errors, 100);
}

/* GB/s at 32 GiB, from togethercomputer/together-nccl-tests. */
static void dgx_b200_ranks_the_algorithms_as_measured(void **state)
{
    static const int nodes[] = { 2, 4, 8, 16, 32, 64 };
    static const struct {
        const char *algorithm;
        double gb_per_s[G_N_ELEMENTS(nodes)];
    } measured[] = {
        { "ring", { 388, 389, 389, 388, 390, 390 } },
        { "tree", { 339, 192, 195, 196, 195, 196 } },
        { "nvls-tree", { 720, 388, 390, 389, 389, 390 } },
        { "in-switch", { 526, 540, 546, 545, 541, 535 } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(nodes); k++) {
            g_autoptr(json_t) run = run_json(FLOWS "node.preset=dgx-b200 traffic.pattern=allreduce "
                                                   "traffic.size=32GiB collective.algorithm=%s",
                                             nodes[k], measured[i].algorithm);
            assert_near(number_at(run, "collective.bus_bandwidth_gbps") / 8 /
                            measured[i].gb_per_s[k],
                        1, 0.06);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dgx_a100_is_near_its_logs),
        cmocka_unit_test(dgx_h100_is_near_its_sweeps),
        cmocka_unit_test(dgx_b200_ranks_the_algorithms_as_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
