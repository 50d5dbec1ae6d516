/* Under `ulimit -v`, as on a login node, a job is either done or refused. */
#include "support/program.h"

static void skip_under_asan(void)
{
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its shadow memory takes terabytes of addresses */
#endif
}

static Finished run_in_60_megabytes(const char *arguments)
{
    return run_shell("ulimit -v 60000; ulimit -t 10; \"$0\" %s", arguments);
}

static void assert_too_large(const char *arguments, const char *cause)
{
    g_auto(Finished) finished = run_in_60_megabytes(arguments);
    assert_int_equal(finished.status, 2);
    assert_string_equal(finished.out, "");
    assert_contains(finished.err, cause);
}

static void fewer_threads_are_started(void **state)
{
    skip_under_asan();
    const char *commands[] = {
        "run torus:8x8 run.duration=10us --threads 64",
        "sweep mesh:2 run.duration=10us --vary run.seed=1:16:1 --threads 64",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) finished = run_in_60_megabytes(commands[i]);
        assert_int_equal(finished.status, 0);
    }
}

static void the_results_of_a_sweep_must_fit(void **state)
{
    skip_under_asan();
    assert_too_large("sweep mesh:2 --vary run.seed=1:2000:1", "this sweep is too large for memory");
}

/* The text is small, and the tables made from it are not. */
static void running_out_is_no_crash(void **state)
{
    skip_under_asan();
    g_autoptr(GString) edges = g_string_new(NULL);
    for (int i = 0; i < 300000; i++)
        g_string_append_printf(edges, "%d %d\n", i / 2, i / 2 + 1 + i % 2);
    g_autofree char *arguments = g_strconcat("topo ", scratch_file("long.edges", edges->str), NULL);
    assert_too_large(arguments, "long.edges is too large for memory");
}

/* 2,048 hosts have 4 million ends of connections, of 16 B each. */
static void the_connections_that_a_run_will_make_must_fit(void **state)
{
#define MANY_HOSTS "run mesh:8x8,hosts=32 model=infiniband routing.algorithm=adaptive "
    skip_under_asan();
    assert_too_large(MANY_HOSTS "traffic.messages=10000", "a connection for each pair");
    assert_too_large(MANY_HOSTS "run.duration=1s", "a connection for each pair");
    g_auto(Finished) brief = run_in_60_megabytes(MANY_HOSTS "traffic.messages=1");
    assert_int_equal(brief.status, 0);
}

static void each_model_and_workload_is_refused_before_it_starts(void **state)
{
    const char *commands[] = {
        "run torus:64x64x32",
        "run torus:64x32x32 model=bluegene",
        "run torus:64x64 model=loongson",
        "run fattree:k=32,n=3 model=infiniband",
        "run mesh:8x8 job.ranks_per_host=1024 traffic.pattern=allreduce",
        "run mesh:16x16 job.ranks_per_host=4096 traffic.pattern=halo",
        "run mesh:64x64 job.ranks_per_host=4096 traffic.pattern=barrier",
        "run mesh:2x2 run.seeds=10000",
        "diff torus:300x300 torus:300x300",
    };
    skip_under_asan();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_too_large(commands[i], "too large for memory: it needs about");
}

static void huge_specs_and_ranges_are_refused(void **state)
{
    skip_under_asan();
    assert_too_large("topo fattree:k=2000,n=20", "the limit is 16777216");
    assert_too_large("topo hypercube:24", "the limit is 268435456");
    assert_too_large("run mesh:2 traffic.hosts=0-99999999999", "more names than");
    assert_too_large("sweep mesh:2 --vary run.seed=1:1e15:1", "at most 10000 points");
}

static void small_files_that_stand_for_much_are_refused(void **state)
{
    const struct {
        const char *arguments, *head, *format; /* of each repeat, with its number in place of %d */
        int repeats;
        const char *cause;
    } cases[] = {
        { "topo ", "fabric: ", "{a: ", 100000, "the limit is 32 levels" },
        { "topo ", "{\"schema\": 1, \"x\": ", "[", 100000, "no readable scenario" },
        { "topo ", "link: &a {rate: 4xEDR}\n", "switch: *a\n", 1, "alias" },
        { "topo ", "fabric: mesh:2\n", "# a long comment\n", 300000, "the limit is 4MiB" },
        { "topo ", "", "SwitchName=s%d Nodes=n%d-[1-4000]\n", 4000, "it needs about" },
        { "topo ", "hosts=2000\n", "%d hub\n", 2000, "it needs about" },
        { "report -o never.html ", "", "[", 100000, "depth" },
        { "run mesh:2 traffic.file=", "num_ranks 99999999\n", "", 0, "16777216 ranks" },
    };
    skip_under_asan();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i].head);
        for (int k = 0; k < cases[i].repeats; k++) {
            g_autoptr(GString) part = g_string_new(cases[i].format);
            g_string_replace(part, "%d", weft_format_real(k).text, 0);
            g_string_append(text, part->str);
        }
        g_autofree char *arguments =
            g_strconcat(cases[i].arguments, scratch_file("input", text->str), NULL);
        assert_too_large(arguments, cases[i].cause);
    }
}

static void endless_gzip_data_is_refused(void **state)
{
    const char *commands[] = { "topo -", "check mesh:2 routing.tables=-",
                               "run mesh:2 traffic.file=-" };
    skip_under_asan();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) finished = run_shell(
            "ulimit -v 60000; ulimit -t 10; yes | tr -d '\\n' | gzip -1 | \"$0\" %s", commands[i]);
        assert_int_equal(finished.status, 2);
        assert_contains(finished.err, "too large: the limit is");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_threads_are_started),
        cmocka_unit_test(the_results_of_a_sweep_must_fit),
        cmocka_unit_test(each_model_and_workload_is_refused_before_it_starts),
        cmocka_unit_test(huge_specs_and_ranges_are_refused),
        cmocka_unit_test(small_files_that_stand_for_much_are_refused),
        cmocka_unit_test(endless_gzip_data_is_refused),
        cmocka_unit_test(running_out_is_no_crash),
        cmocka_unit_test(the_connections_that_a_run_will_make_must_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
