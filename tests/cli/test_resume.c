/* Sweeps that are interrupted, or split into shards, give what an unbroken one gives. */
#include "results/json_path.h"
#include "support/program.h"
#include "workload/traces/trace.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUICK " run.budget=5000"
#define SWEEP "sweep mesh:4 --vary traffic.load=0.1:1:0.1 run.seeds=2" QUICK

static int empty_the_cache(void **state)
{
    g_auto(Finished) removal = run_shell("rm -rf %s", scratch_path("weft"));
    return removal.status;
}

/* NULL if there is none. */
static const char *kept_file(void)
{
    g_autoptr(GDir) folder = g_dir_open(scratch_path("weft"), 0, NULL);
    const char *name = folder ? g_dir_read_name(folder) : NULL;
    g_autofree char *path = name ? g_strconcat("weft/", name, NULL) : NULL;
    return name ? scratch_path(path) : NULL;
}

static bool has_kept_a_point(void)
{
    g_autofree char *text = NULL;
    return kept_file() && g_file_get_contents(kept_file(), &text, NULL, NULL) && strchr(text, '\n');
}

/* Only `engine` may differ between two runs. */
static void assert_same_result(const char *text, const char *expected)
{
    g_autoptr(GRegex) engine = g_regex_new("\"engine\": \\{[^}]*\\}", 0, 0, NULL);
    g_autofree char *one = g_regex_replace_literal(engine, text, -1, 0, "", 0, NULL);
    g_autofree char *other = g_regex_replace_literal(engine, expected, -1, 0, "", 0, NULL);
    assert_contains(one, "\"summary\"");
    assert_true(g_str_equal(one, other));
}

/* A result that cannot be written leaves every point kept. */
static void keep_all(const char *command)
{
    g_auto(Finished) failed = run_shell("\"$0\" %s >/dev/full", command);
    assert_int_equal(failed.status, 2);
    assert_true(has_kept_a_point());
}

static void heed_interruptions(void *data)
{
    (void)signal(SIGINT, SIG_DFL);
}

/* Its result overfills a pipe that nobody reads, so it cannot end before the signal. */
static void interrupt(int number)
{
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv("'" WEFT_PROGRAM "' " SWEEP " --json", NULL, &argv, NULL));
    GPid child;
    int out, err, status;
    assert_true(g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                         heed_interruptions, NULL, &child, NULL, &out, &err, NULL));
    while (!has_kept_a_point()) {
        assert_int_equal(waitpid(child, &status, WNOHANG), 0);
        g_usleep(1000);
    }
    kill(child, number);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == number);
    char message[4096] = "";
    assert_true(read(err, message, sizeof message - 1) > 0);
    assert_contains(message, "run the same command to resume");
    assert_contains(message, strrchr(kept_file(), '/'));
    close(out);
    close(err);
}

static void an_interrupted_sweep_resumes(void **state)
{
    g_auto(Finished) whole = run_program(SWEEP " --json");
    assert_null(kept_file());
    const int signals[] = { SIGINT, SIGTERM };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        interrupt(signals[i]);
        g_auto(Finished) resumed = run_program(SWEEP " --json --threads 1");
        assert_contains(resumed.err, "resuming with");
        assert_same_result(resumed.out, whole.out);
        assert_null(kept_file());
    }
}

static void kept_points_are_not_run_again(void **state)
{
    const char *command = "compare mesh:4 torus:4 --json" QUICK;
    keep_all(command);
    g_auto(Finished) copied = run_shell("cp %s %s", kept_file(), scratch_path("copy"));
    assert_int_equal(copied.status, 0);
    const char *path = kept_file();
    g_auto(Finished) first = run_program("%s", command);
    g_auto(Finished) second = run_shell("cp %s %s; \"$0\" %s", scratch_path("copy"), path, command);
    assert_contains(first.out, "wall_s");
    assert_true(g_str_equal(first.out, second.out)); /* down to the clock's readings */
}

static void damaged_points_are_run_again(void **state)
{
    g_auto(Finished) whole = run_program(SWEEP " --json");
    const char *damages[] = { "sed -i 's/\"accepted_load\":0./&9/'", "truncate -s 30000",
                              "cp /bin/true" };
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        keep_all(SWEEP);
        g_auto(Finished) resumed =
            run_shell("%s %s; \"$0\" " SWEEP " --json", damages[i], kept_file());
        assert_contains(resumed.err, "is damaged");
        assert_same_result(resumed.out, whole.out);
        assert_null(kept_file());
    }
}

static void assert_starts_afresh(const char *command, const char *addition)
{
    g_auto(Finished) run = run_program("%s %s", command, addition);
    assert_int_equal(run.status, 0);
    assert_null(strstr(run.err, "resuming"));
}

static void stale_points_are_never_used(void **state)
{
    const char *edges = "1 2\n2 3\n", *trace = "Nodes 3\nConnections 1\n0->2 start 0 size 9000\n";
    g_autofree char *command =
        g_strdup_printf("sweep %s traffic.file=%s --vary link.delay=1ns,2ns",
                        scratch_file("line.edges", edges), scratch_file("flows.cm", trace));
    keep_all(command);
    assert_starts_afresh(command, "run.seed=2");
    assert_starts_afresh(command, "--vary switch.lanes=2");
    scratch_file("line.edges", "1 3\n2 3\n");
    assert_starts_afresh(command, "");
    scratch_file("line.edges", edges);
    scratch_file("flows.cm", "Nodes 3\nConnections 1\n0->2 start 0 size 8000\n");
    assert_starts_afresh(command, "");
    scratch_file("flows.cm", trace);
    g_auto(Finished) rebuilt =
        run_shell("cp \"$0\" %1$s && %1$s %2$s", scratch_path("rebuilt"), command);
    assert_int_equal(rebuilt.status, 0);
    assert_null(strstr(rebuilt.err, "resuming"));
    g_auto(Finished) same = run_program("%s", command);
    assert_contains(same.err, "resuming with 2 finished points");
}

static void an_archive_is_all_its_files(void **state)
{
    g_auto(Finished) made = run_shell("mkdir -p %s", scratch_path("run/traces"));
    assert_int_equal(made.status, 0);
    const char *anchor = scratch_path("run/traces.otf2");
    assert_true(g_file_set_contents(anchor, "\003BOTF2", 7, NULL));
    const char *events = scratch_file("run/traces/0.evt", "");
    scratch_file("run/result.json", "");
    g_autoptr(GPtrArray) files = weft_trace_files(scratch_path("run"));
    assert_int_equal(files->len, 3);
    assert_string_equal(files->pdata[0], scratch_path("run/traces.def"));
    assert_string_equal(files->pdata[1], anchor);
    assert_string_equal(files->pdata[2], events);
}

static void a_sweep_runs_without_its_cache(void **state)
{
    g_auto(Finished) run =
        run_shell("XDG_CACHE_HOME=%s \"$0\" sweep switch:2" QUICK, scratch_file("a-file", ""));
    assert_int_equal(run.status, 0);
    assert_contains(run.err, "cannot keep finished points");
    g_auto(Finished) piped = run_shell("echo 1 2 | \"$0\" sweep -" QUICK " >/dev/full");
    assert_int_equal(piped.status, 2);
    assert_null(kept_file());
}

/* As s1.json, s2.json and so on. */
static void run_shards(const char *sweep, int count)
{
    g_auto(Finished) run = run_shell("cd %s; rm -f s*.json; for i in $(seq %d); do "
                                     "\"$0\" %s --shard $i/%d -o s$i.json || exit; done",
                                     scratch_path("."), count, sweep, count);
    assert_int_equal(run.status, 0);
}

static void shards_merge_into_the_whole(void **state)
{
    const struct {
        const char *sweep;
        int count;
    } cases[] = {
        { SWEEP, 3 },
        { "sweep mesh:6 --vary traffic.load=0.9,0.1,0.7,0.3,0.9,0.6" QUICK, 4 },
        { "sweep mesh:4 switch:2" QUICK, 3 },
        { "sweep torus:3x3 --vary faults.links=0,1" QUICK, 2 },
        { "sweep switch:4 traffic.pattern=allreduce --vary traffic.size=1KiB,4KiB,8KiB", 2 },
        { "sweep torus:8 switch.lanes=1 routing.algorithm=minhop --vary traffic.load=0.1,1" QUICK,
          2 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_shards(cases[i].sweep, cases[i].count);
        g_auto(Finished) whole = run_program("%s --json", cases[i].sweep);
        g_auto(Finished) merged = run_shell("\"$0\" report %s/s*.json --json", scratch_path("."));
        assert_int_equal(merged.status, whole.status);
        assert_same_result(merged.out, whole.out);
    }
    assert_null(kept_file());
}

static void assert_not_merged(const char *names, const char *cause)
{
    g_auto(Finished) run = run_shell("cd %s; \"$0\" report %s", scratch_path("."), names);
    assert_int_equal(run.status, 2);
    assert_contains(run.err, cause);
}

static void only_all_the_shards_of_one_sweep_merge(void **state)
{
    const char *sweep = "sweep switch:2 --vary traffic.load=0.1:0.8:0.1" QUICK;
    run_shards(sweep, 4);
    g_autoptr(json_t) shard = json_load_file(scratch_path("s2.json"), 0, NULL);
    assert_int_equal(json_object_size(weft_json_at(shard, "shard.points")), 2);
    g_auto(Finished) others = run_shell(
        "cd %1$s; \"$0\" %2$s run.seed=2 --shard 4/4 -o other.json; \"$0\" %2$s -o whole.json; "
        "\"$0\" %2$s --shard 4/5 -o fifth.json; sed 's/0 point/1 point/' s4.json >bad.json; "
        "\"$0\" report s?.json -o merged.html && \"$0\" report s?.json",
        scratch_path("."), sweep);
    g_auto(Finished) whole = run_program("%s", sweep);
    assert_string_equal(others.out, whole.out);
    assert_not_merged("s1.json s3.json", "shards 2,4 of 4 are missing");
    assert_not_merged("s[124].json", "run the sweep with --shard 3/4");
    assert_not_merged("s[123].json other.json", "other.json are shards of different sweeps");
    assert_not_merged("s[123].json fifth.json", "fifth.json is one of 5");
    assert_not_merged("s?.json s2.json", "are both shard 2");
    assert_not_merged("whole.json s?.json", "whole.json is not a shard");
    assert_not_merged("s[123].json bad.json", "damaged");
    const char *keys[] = { "saturated", "deadlock", "loss_ratio", "abandoned", "jitter_ns" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_auto(Finished) edit = run_shell("cd %s; sed 's/\"%s\":/\"other\":/g' s4.json >bad.json",
                                          scratch_path("."), keys[i]);
        assert_int_equal(edit.status, 0);
        assert_not_merged("s[123].json bad.json", keys[i]);
    }
    assert_refused("sweep switch:2 --shard 0/4", "I from 1 to N");
    assert_refused("sweep switch:2 --shard 5/4", "I from 1 to N");
    assert_refused("sweep switch:2 --shard 1/4 --csv", "written as JSON");
    g_auto(Finished) piped = run_shell("echo 1 2 | \"$0\" sweep - --shard 1/2");
    assert_contains(piped.err, "standard input cannot be read twice");
}

int main(void)
{
    g_setenv("XDG_CACHE_HOME", scratch_path("."), true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_interrupted_sweep_resumes, empty_the_cache),
        cmocka_unit_test_setup(kept_points_are_not_run_again, empty_the_cache),
        cmocka_unit_test_setup(damaged_points_are_run_again, empty_the_cache),
        cmocka_unit_test_setup(stale_points_are_never_used, empty_the_cache),
        cmocka_unit_test(an_archive_is_all_its_files),
        cmocka_unit_test_setup(a_sweep_runs_without_its_cache, empty_the_cache),
        cmocka_unit_test_setup(shards_merge_into_the_whole, empty_the_cache),
        cmocka_unit_test(only_all_the_shards_of_one_sweep_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
