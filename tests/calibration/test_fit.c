/* `weft calibrate`, on measurements that weft simulated with known costs. */
#include "base/findings.h"
#include "support/program.h"

#include <weft/weft.h>

#define CLUSTER "fattree:ports=16,nodes=32,rails=4 link.rate=200Gb/s node.gpus=4"
#define PLANTED "nccl.launch=15us nccl.network_hop=9us nccl.adapter_share=0.7"
#define HEADING "collective,nodes,gpus_per_node,bytes,time_us\n"

static double allreduce_us(const char *scenario, unsigned nodes, uint64_t bytes)
{
    g_autoptr(json_t) run = run_json("run %s run.fidelity=flow traffic.pattern=allreduce "
                                     "job.ranks=%u traffic.size=%" G_GUINT64_FORMAT,
                                     scenario, 4 * nodes, bytes);
    return number_at(run, "collective.round_ns") / 1000;
}

/* One timing in eleven is an outlier, as the first of a real run often is. */
static const char *planted_timings(void)
{
    g_autoptr(GString) table = g_string_new(HEADING);
    unsigned row = 0;
    for (unsigned nodes = 2; nodes <= 8; nodes *= 2)
        for (uint64_t bytes = 8; bytes < UINT64_C(1) << 32; bytes *= 16)
            g_string_append_printf(table, "allreduce,%u,4,%" G_GUINT64_FORMAT ",%f\n", nodes, bytes,
                                   allreduce_us(CLUSTER " " PLANTED, nodes, bytes) *
                                       (row++ % 11 == 0 ? 20 : 1));
    return scratch_file("planted.csv", table->str);
}

static json_t *parameter(json_t *calibration, const char *key)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(calibration, "parameters"), i, entry)
        if (g_str_equal(text_at(entry, "key"), key))
            return entry;
    fail_msg("no parameter %s", key);
    return NULL;
}

static double fitted_value(json_t *calibration, const char *key)
{
    assert_string_equal(text_at(parameter(calibration, key), "status"), "fitted");
    return g_ascii_strtod(text_at(parameter(calibration, key), "value"), NULL);
}

static void planted_costs_are_found_despite_outliers(void **state)
{
    const char *scenario = scratch_path("fitted.yaml");
    g_autoptr(json_t) fit =
        run_json("calibrate " CLUSTER " --measured %s -o %s", planted_timings(), scenario);
    assert_within_share(fitted_value(fit, "nccl.launch"), 15, 0.15);
    assert_within_share(fitted_value(fit, "nccl.network_hop"), 9, 0.05);
    assert_within_share(fitted_value(fit, "nccl.adapter_share"), 0.7, 0.03);
    assert_true(number_at(fit, "fit.median_error") < 0.01);
    for (uint64_t bytes = 64; bytes <= 1 << 30; bytes *= 256)
        assert_within_share(allreduce_us(scenario, 32, bytes),
                            allreduce_us(CLUSTER " " PLANTED, 32, bytes), 0.05);

    /* What it shows is what the scenario gives. */
    assert_within_share(allreduce_us(scenario, 4, 32768) * 1000,
                        number_at(fit, "benchmarks.1.points.3.predicted_ns"), 1e-9);
    assert_string_equal(text_at(parameter(fit, "nccl.alltoall_peer"), "status"), "undetermined");
    assert_string_equal(text_at(parameter(fit, "nccl.in_switch_share"), "status"), "undetermined");
    g_autofree char *text = file_contents(scenario, NULL);
    assert_contains(text, "# calibrated; by default");
    assert_contains(text, "#   nccl.alltoall_peer\n");
}

static void a_given_cost_is_kept(void **state)
{
    const char *table = scratch_file("two.csv", HEADING "allreduce,2,4,8,40\nallreduce,4,4,8,60\n");
    g_autoptr(json_t) fit = run_json("calibrate " CLUSTER " nccl.launch=3us --measured %s", table);
    assert_string_equal(text_at(parameter(fit, "nccl.launch"), "status"), "given");
    assert_string_equal(text_at(fit, "scenario.nccl.launch"), "3us");
}

static json_t *calibrate_to(const char *rows)
{
    g_autofree char *table = g_strconcat(HEADING, rows, NULL);
    return run_json("calibrate " CLUSTER " --measured %s", scratch_file("rows.csv", table));
}

static json_t *warning(json_t *document, const char *code)
{
    return weft_finding_with_code(json_at(document, "warnings"), code);
}

/* A ring of 16 sends 1.875 GB for each GB, so four links of 25 GB/s take 18.75 ms. */
static void rates_that_do_not_suit_the_fabric_are_named(void **state)
{
    g_autoptr(json_t) slow = calibrate_to("allreduce,4,4,1000000000,600000\n");
    assert_non_null(warning(slow, "far-below-fabric"));
    assert_true(json_is_false(json_at(slow, "benchmarks.0.fitted")));
    assert_string_equal(text_at(parameter(slow, "nccl.adapter_share"), "status"), "undetermined");

    g_autoptr(json_t) half = calibrate_to("allreduce,4,4,1000000000,37500\n");
    assert_non_null(warning(half, "below-fabric"));
    assert_non_null(warning(half, "one-node-count"));
    assert_true(number_at(half, "fit.median_error") < 0.1);

    g_autoptr(json_t) fast = calibrate_to("allreduce,4,4,1000000000,9000\n");
    assert_non_null(warning(fast, "above-fabric"));
    assert_non_null(warning(fast, "poor-fit"));
    assert_true(number_at(fast, "benchmarks.0.points.0.predicted_ns") >= 18.75e6);
}

/* The fit is also the same on every run. */
static void ipoib_is_left_out(void **state)
{
    const char *logs = shared_path_or_skip("data/gpu/logs");
#define AKS                                                                                        \
    "calibrate fattree:ports=40,nodes=2 node.preset=dgx-a100 --measured %s/nccl-aks-ib-2n.txt"
    g_autoptr(json_t) sound = run_json(AKS, logs);
    g_autoptr(json_t) both = run_json(AKS " --measured %s/nccl-aks-ipoib-2n.txt", logs, logs);
    assert_null(warning(sound, "far-below-fabric"));
    assert_contains(text_at(warning(both, "far-below-fabric"), "message"), "3.15 GB/s");
    assert_true(json_equal(json_at(sound, "parameters"), json_at(both, "parameters")));
}

/* Trials borrow the first one's routes, and a run finds its own. */
static void a_scenario_on_a_damaged_dump_runs_as_the_trials_did(void **state)
{
    const char *scenario = scratch_path("a dump.yaml");
    g_auto(Finished) fit = run_shell(
        "cd " WEFT_SOURCE_DIR " && \"$0\" calibrate examples/fabrics/cluster.ibnetdiscover "
        "faults.links=1 'traffic.hosts=[0-7]' --measured %s -o '%s' --report %s",
        scratch_file("dump.csv", HEADING "allreduce,2,4,8,30\nallreduce,8,4,67108864,15000\n"),
        scenario, scratch_path("dump.json"));
    assert_int_equal(fit.status, 0);
    assert_contains(fit.out, "a dump.yaml' traffic.hosts=all");
    g_autoptr(json_t) report = json_load_file(scratch_path("dump.json"), 0, NULL);
    g_autofree char *quoted = g_shell_quote(scenario);
    assert_within_share(allreduce_us(quoted, 8, 67108864) * 1000,
                        number_at(report, "benchmarks.1.points.0.predicted_ns"), 1e-9);
}

static void the_scenario_takes_other_work(void **state)
{
    const char *scenario = scratch_path("sharp.yaml");
    g_autoptr(json_t) fit =
        run_json("calibrate " CLUSTER " collective.algorithm=in-switch --measured %s -o %s",
                 scratch_file("mixed.csv", HEADING "allgather,2,4,1024,40\nallreduce,1,4,8,12\n"
                                                   "allreduce,2,4,8,30\n"),
                 scenario);
    assert_non_null(warning(fit, "node-rate-assumed"));
    assert_null(warning(fit, "not-in-switch"));
    g_autoptr(json_t) plain = run_json("run %s link.rate=400Gb/s", scenario);
    assert_string_equal(text_at(plain, "collective.name"), "allreduce");
    assert_string_equal(text_at(plain, "collective.algorithm"), "in-switch");
    assert_string_equal(text_at(plain, "scenario.node.rate"), "1.6Tb/s");
    assert_null(warning(plain, "not-in-switch"));

    g_autoptr(json_t) step = run_json("run %s motif.model=llama3-8b", scenario);
    assert_true(json_is_true(json_at(step, "training.lockstep")));
    assert_true(json_is_true(json_at(step, "training.gpu.assumed")));
    assert_non_null(warning(step, "not-in-switch"));
    g_autoptr(json_t) trace = run_json("run %s job.ranks=8 traffic.file=" WEFT_SOURCE_DIR
                                       "/examples/traces/data-parallel.0.et",
                                       scenario);
    assert_near(number_at(trace, "application.ranks"), 8, 0);
}

static void a_model_in_a_class_is_stored(void **state)
{
    const char *stored = scratch_path("classes.json");
    g_autoptr(json_t) first =
        run_json("run " CLUSTER " run.fidelity=flow collective.library=nccl job.ranks=16 "
                 "classes.a.traffic.size=1MiB classes.b.motif.model=llama3-8b");
    json_dump_file(first, stored, 0);
    g_autoptr(json_t) again = run_json("run %s", stored);
    assert_true(json_equal(json_at(first, "jobs"), json_at(again, "jobs")));
    g_autoptr(json_t) shared =
        run_json("run " CLUSTER " run.fidelity=flow traffic.pattern=allreduce "
                 "job.ranks=16 classes.a.traffic.size=1MiB classes.b.motif.model=llama3-8b");
    assert_true(json_equal(json_at(first, "jobs"), json_at(shared, "jobs")));
}

static void the_library_calibrates(void **state)
{
    WeftScenario *scenario = weft_scenario_open(NULL, "fattree:k=4,n=2", NULL, NULL);
    const char *table = scratch_file("one.csv", HEADING "allreduce,2,1,8,40\n");
    WeftResult *result =
        weft_scenario_calibrate(scenario, (const char *[]){ "--measured", table, NULL }, NULL);
    assert_near(weft_result_number(result, "fit.timings"), 1, 0);
    assert_near(weft_result_number(result, "scenario.node.gpus"), 1, 0);
    weft_result_free(result);
    weft_scenario_free(scenario);
}

static void mistakes_are_refused(void **state)
{
    const char *table = scratch_file("large.csv", HEADING "allreduce,64,4,8,90\n");
    const char *const cases[][2] = {
        { "", "is on 64 nodes, but the fabric has 32" },
        { "-o %s", "would replace the input" },
        { "--report fit.html", "goes with -o FILE.yaml" },
        { "classes.a.traffic.load=0.1", "leave out classes" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) words = g_string_new("calibrate " CLUSTER " --measured %s ");
        g_string_replace(g_string_append(words, cases[i][0]), "%s", table, 0);
        assert_refused(words->str, cases[i][1]);
    }
    assert_refused("calibrate " CLUSTER, "--measured FILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_costs_are_found_despite_outliers),
        cmocka_unit_test(a_given_cost_is_kept),
        cmocka_unit_test(rates_that_do_not_suit_the_fabric_are_named),
        cmocka_unit_test(ipoib_is_left_out),
        cmocka_unit_test(a_scenario_on_a_damaged_dump_runs_as_the_trials_did),
        cmocka_unit_test(the_scenario_takes_other_work),
        cmocka_unit_test(a_model_in_a_class_is_stored),
        cmocka_unit_test(the_library_calibrates),
        cmocka_unit_test(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
