/* What a person at a terminal meets: findings, charts, colour, progress, help and completion. */
#include "report/chart.h"
#include "support/program.h"

#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SWEEP "sweep mesh:4 torus:4 --vary traffic.load=0.2,0.4,0.6,1 run.budget=20000"

/* Runs a line of sh on a pseudo-terminal, in which "$0" is the program. Once `cue` appears, if
 * there is one, `keys` are typed. Returns all that the screen got. */
static char *on_terminal(const char *script, const char *cue, const char *keys)
{
    int terminal;
    pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 200 });
    assert_true(child >= 0);
    if (child == 0) {
        (void)signal(SIGINT, SIG_DFL);
        execl("/bin/sh", "sh", "-c", script, WEFT_PROGRAM, NULL);
        _exit(127);
    }
    GString *screen = g_string_new(NULL);
    char block[4096];
    for (ssize_t length; (length = read(terminal, block, sizeof block)) > 0;) {
        g_string_append_len(screen, block, length);
        if (cue && strstr(screen->str, cue)) {
            assert_int_equal(write(terminal, keys, strlen(keys)), strlen(keys));
            cue = NULL;
        }
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    close(terminal);
    return g_string_free(screen, false);
}

static void only_a_terminal_gets_colour(void **state)
{
    g_autofree char *coloured = on_terminal("\"$0\" -q " SWEEP, NULL, NULL);
    assert_true(g_str_has_prefix(coloured, "\033[1mmesh:4 saturates"));
    assert_contains(coloured, "\033[33msaturated\033[0m");
    const char *plain[] = { "NO_COLOR=1 \"$0\" -q " SWEEP, "TERM=dumb \"$0\" " SWEEP,
                            "\"$0\" -q " SWEEP " | cat", "\"$0\" -q --csv " SWEEP };
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        g_autofree char *screen = on_terminal(plain[i], NULL, NULL);
        assert_contains(screen, "saturated");
        assert_null(strchr(screen, '\033'));
    }
}

/* Left alone, it would take minutes. */
static void progress_shows_the_time_left_until_ctrl_c(void **state)
{
    g_autofree char *screen = on_terminal("exec \"$0\" sweep switch:2 --threads 1 "
                                          "--vary run.seed=1:200:1 run.duration=1s",
                                          " left", "\003");
    assert_true(g_regex_match_simple("\\d+% done, about [0-9.]+ (s|min|h) left", screen, 0, 0));
    assert_contains(screen, "interrupted; run the same command to resume");
}

/* It would take most of an hour, nearly all of it while the job computes. */
static void a_long_run_says_so_at_once(void **state)
{
    g_autofree char *screen = on_terminal(
        "exec \"$0\" run fattree:k=4,n=2 classes.a.traffic.pattern=halo classes.a.job.ranks=8 "
        "classes.a.motif.compute=100s classes.bg.traffic.load=0.1",
        "will take about", "\003");
    assert_true(g_regex_match_simple("this will take about [0-9.]+ (min|h)", screen, 0, 0));
    assert_null(strstr(screen, "100%"));
}

static void a_long_run_of_long_messages_names_flows(void **state)
{
    g_autofree char *screen = on_terminal(
        "exec \"$0\" run fattree:k=8,n=2 traffic.pattern=allreduce traffic.size=64GiB --threads 1",
        "far faster", "\003");
    assert_true(
        g_regex_match_simple("will take about [0-9.]+ (s|min|h); run.fidelity=flow", screen, 0, 0));
}

static void assert_opens_with(const char *arguments, const char *pattern)
{
    g_auto(Finished) run = run_program("%s", arguments);
    if (!g_regex_match_simple(pattern, run.out, G_REGEX_ANCHORED, 0))
        fail_msg("weft %s printed:\n%s", arguments, run.out);
}

static void the_finding_comes_first(void **state)
{
    assert_opens_with("run switch:4 traffic.load=0.5 run.budget=20000",
                      "At a load of 0.500 the network carries [0-9.]+ Gb/s, and latency averages");
    assert_opens_with("run switch:4 traffic.pattern=allreduce", "Finished in .* bus bandwidth");
    assert_opens_with(
        "compare mesh:6 switch:6 traffic.pattern=allreduce",
        "Time to finish, best first: switch:6 at .*; mesh:6 at .*\n  Why mesh:6 loses");
    assert_opens_with("sweep switch:2 --vary link.delay=90ns,10ns run.budget=5000",
                      "Mean latency is lowest, at .* on switch:2 with link.delay=10ns");
    assert_opens_with(SWEEP, "mesh:4 saturates above a load of 0.7(?s).*\\+---.* b  torus:4\n");
    assert_opens_with("check torus:4x4", "The routes cannot deadlock. No pair");
    assert_opens_with("check torus:8 switch.lanes=1 routing.algorithm=minhop", "The routes can d");
    assert_opens_with("diff mesh:4 torus:4", "There is 1 difference");
}

static void the_finding_names_the_job_that_is_slowed_most(void **state)
{
    assert_opens_with("run switch:4 classes.noise.traffic.load=0.5 classes.noise.traffic.hosts=0-3 "
                      "classes.app.traffic.pattern=allreduce classes.app.traffic.size=64KiB",
                      "Finished in .*\nSharing the network costs app most: .* [1-9]\\.\\d+ times");
    assert_opens_with("run switch:4 job.ranks=2 classes.a.traffic.pattern=allreduce "
                      "classes.b.traffic.pattern=allreduce",
                      "Finished in .*\nSharing the network slows no job");
}

static void a_comparison_says_once_what_all_share(void **state)
{
    g_auto(Finished) trace = run_program("compare mesh:2x2 switch:4 traffic.file='%s'",
                                         WEFT_SOURCE_DIR "/examples/traces/workers.goal");
    assert_contains(trace.out, "workers.goal\n");
    assert_null(strstr(strstr(trace.out, "workers.goal") + 1, "workers.goal"));
    g_auto(Finished) brief = run_program("compare mesh:2 mesh:3 run.warmup=0ns run.duration=1ns");
    assert_contains(brief.err, "warning: mesh:2, mesh:3: no message arrived");
    assert_null(strstr(brief.err, "warning: mesh:3: no message"));
    g_auto(Finished) classes = run_program("compare mesh:2 switch:2 classes.a.traffic.messages=1");
    assert_contains(classes.out, "traffic: 1 class\n");
}

static void one_switch_has_no_idle_link(void **state)
{
    g_auto(Finished) lone = run_program("check switch:4");
    assert_null(strstr(lone.out, "paths on"));
    g_auto(Finished) pair = run_program("check mesh:2");
    assert_contains(pair.out, "paths on a link, least");
}

static void a_collective_has_no_load(void **state)
{
    const char *commands[] = { "run switch:4", "sweep switch:4", "compare switch:4 mesh:4" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) run = run_program("%s traffic.pattern=allreduce", commands[i]);
        assert_contains(run.out, "bus bandwidth");
        assert_null(strstr(run.out, " load"));
    }
    g_auto(Finished) paced = run_program("run switch:4 traffic.messages=9 traffic.load=0.3");
    assert_contains(paced.out, "offered load");
}

static void a_chart_puts_points_in_their_places(void **state)
{
    const WeftChartPoint list[] = {
        { 0.1, 10, 0 }, { 0.3, 100, 0 }, { 0.6, 1000, 1 }, { 0.1, 10, 1 }
    };
    g_autoptr(GArray) points = g_array_new(false, false, sizeof *list);
    g_array_append_vals(points, list, G_N_ELEMENTS(list));
    g_autoptr(GString) out = g_string_new(NULL);
    weft_write_chart(out, points);
    assert_true(g_regex_match_simple("^ +1 us \\| {60}b\n( +\\|\n){4} +100 ns \\| {30}a\n"
                                     "( +\\|\n){4} +10 ns \\| {10}\\*\n.*\n +load +0 +0.3 +0.6\n$",
                                     out->str, 0, 0));
}

static void links_without_rows_have_a_header(void **state)
{
    const char *path = scratch_path("links.csv");
    g_auto(Finished) none =
        run_shell("\"$0\" check switch:4 --links %s >/dev/null; cat %s", path, path);
    g_auto(Finished) some =
        run_shell("\"$0\" check mesh:2 --links %s >/dev/null; head -1 %s", path, path);
    assert_contains(some.out, "from,");
    assert_string_equal(none.out, some.out);
}

/* Each command's examples, from a folder that holds the files which they name. Searches for
 * saturation are cut short. */
static void the_examples_in_help_run(void **state)
{
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
    g_auto(Finished) run =
        run_shell("set -e; cd %s; cp -r '" WEFT_SOURCE_DIR "/examples' .; PATH=${0%%/*}:$PATH; "
                  "for name in before after; do weft topo mesh:2 -o $name.json; done; "
                  "for command in '' $(weft --complete 'weft '); do weft help $command; done | "
                  "grep '^  weft ' | awk '!seen[$0]++' | "
                  "sed -E '/weft (sweep|compare) /s/$/ run.budget=10000/' >examples.sh; sh -ex "
                  "examples.sh >/dev/null; "
                  "wc -l <examples.sh",
                  scratch_path("."));
    if (run.status != 0)
        fail_msg("%s", run.err);
    assert_true(g_ascii_strtoull(run.out, NULL, 10) >= 20);
}

static void tab_completes_in_bash(void **state)
{
    const char *lines[][2] = {
        { "swe\t", "sweep" },
        { "help comp\t", "help compare" },
        { "sweep tor\t4 --sh\t", "sweep torus:4 --shard" },
        { "run fattree:k=4,over\t3", "run fattree:k=4,oversubscription=3" },
        { "run mesh:4 traf\tpatt\tunif\t", "run mesh:4 traffic.pattern=uniform" },
        { "sweep mesh:4 --vary switch.queuei\tvoq,fi\t",
          "sweep mesh:4 --vary switch.queueing=voq,fifo" },
        { "run mesh:4 classes.io.traffic.lo\t1", "run mesh:4 classes.io.traffic.load=1" },
        { "topo mesh:4 --to gra\t", "topo mesh:4 --to graphml" },
        { "topo sweep.sb\t", "topo sweep.sbatch" },
        { "run mesh:4 fabric.names=cata\t", "run mesh:4 fabric.names=catalogue.csv" },
        { "keys run.bud\t", "keys run.budget" },
    };
    /* It completes with the program, but shows the finished line in place of running it. */
    const char *start = scratch_file("bashrc", "source ../src/cli/weft.bash; PS1='ready> '\n"
                                               "weft() { if [[ $1 == --complete ]]; then "
                                               "\"$WEFT\" \"$@\"; else echo \"<$*>\"; fi; }\n");
    g_autoptr(GString) keys = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        g_string_append_printf(keys, "weft %s\n", lines[i][0]);
    g_autofree char *script =
        g_strdup_printf("cd '" WEFT_SOURCE_DIR "/examples'; WEFT=$0 INPUTRC=/dev/null HISTFILE= "
                        "exec bash --rcfile %s -i",
                        start);
    g_autofree char *screen = on_terminal(script, "ready> ", g_string_append(keys, "exit\n")->str);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *expected = g_strdup_printf("<%s>", lines[i][1]);
        assert_contains(screen, expected);
    }
}

int main(void)
{
    g_setenv("XDG_CACHE_HOME", scratch_path("."), true);
    g_setenv("TERM", "xterm", true);
    g_unsetenv("NO_COLOR");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_terminal_gets_colour),
        cmocka_unit_test(progress_shows_the_time_left_until_ctrl_c),
        cmocka_unit_test(a_long_run_says_so_at_once),
        cmocka_unit_test(a_long_run_of_long_messages_names_flows),
        cmocka_unit_test(the_finding_comes_first),
        cmocka_unit_test(the_finding_names_the_job_that_is_slowed_most),
        cmocka_unit_test(a_comparison_says_once_what_all_share),
        cmocka_unit_test(one_switch_has_no_idle_link),
        cmocka_unit_test(a_collective_has_no_load),
        cmocka_unit_test(a_chart_puts_points_in_their_places),
        cmocka_unit_test(links_without_rows_have_a_header),
        cmocka_unit_test(the_examples_in_help_run),
        cmocka_unit_test(tab_completes_in_bash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
