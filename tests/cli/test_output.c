/* Where results go, and what happens when they cannot. */
#include "support/program.h"

#include <string.h>
#include <sys/stat.h>

static void the_extension_chooses_the_format(void **state)
{
    const char *cases[][2] = { { "a.json", "--json" }, { "a.CSV", "--csv" }, { "a.txt", "" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) printed = run_program("topo mesh:4x4 %s", cases[i][1]);
        g_auto(Finished) saved = run_program("topo mesh:4x4 -o %s", scratch_path(cases[i][0]));
        g_autofree char *text = file_contents(scratch_path(cases[i][0]), NULL);
        assert_contains(text, "hosts");
        assert_string_equal(text, printed.out);
        assert_string_equal(saved.out, "");
    }
}

/* The fabric is bad too, so these messages show that outputs are checked before all else. */
static void outputs_are_checked_first(void **state)
{
    assert_refused("run torus:4x -o result.xlsx", "choose one of: .json, .csv, .txt, .html");
    assert_refused("run torus:4x -o result", "file extension");
    assert_refused("run torus:4x -o no-such-folder/a.json", "cannot write no-such-folder/a.json");
    assert_refused("run torus:4x -o a.csv --json", "disagrees");
    assert_refused("run torus:4x --links links.json", "must end in .csv");
    assert_refused("run torus:4x --links a.csv -o ./a.csv", "its own file");
}

static void the_input_is_never_replaced(void **state)
{
    const char *path = scratch_file("edges.txt", "0 1\n");
    g_autofree char *arguments = g_strdup_printf("topo %s -o %s", path, path);
    assert_refused(arguments, "would replace the input");
    g_autofree char *text = file_contents(path, NULL);
    assert_string_equal(text, "0 1\n");
}

static void a_failed_write_leaves_the_old_file(void **state)
{
    const char *writers[][2] = {
        { "keys -o ", "old.json" },
        { "keys -o ", "old.csv" },
        { "keys -o ", "old.txt" },
        { "topo mesh:2 -o ", "old.html" },
        { "topo mesh:4x4 --to dot -o ", "old.dot" },
        { "check mesh:4x4 --links ", "old.csv" },
        { "run mesh:4x4 run.duration=2us --links ", "old.csv" },
        { "route mesh:4x4 -o ", "old.dump" },
        { "route mesh:4x4 --service-levels ", "old.txt" },
        { "run mesh:2 model=infiniband run.duration=5us infiniband.capture.file=", "old.pcap" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        const char *path = scratch_file(writers[i][1], "old");
        g_auto(Finished) finished = run_shell("ulimit -f 1; \"$0\" %s%s", writers[i][0], path);
        assert_int_equal(finished.status, 2);
        assert_contains(finished.err, "File too large");
        /* Nor is a draft left beside it. */
        g_auto(Finished) left = run_shell("cat %s*", path);
        assert_string_equal(left.out, "old");
    }
}

static void a_full_disk_or_a_closed_pipe_is_an_error(void **state)
{
    const char *printers[] = { "topo mesh:4",  "topo mesh:4 --json",  "topo mesh:4 --to graphml",
                               "route mesh:4", "diff mesh:4 torus:4", "help",
                               "--version" };
    const char *pipe = scratch_path("pipe");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(printers); i++) {
        g_auto(Finished) full = run_shell("\"$0\" %s >/dev/full", printers[i]);
        assert_int_equal(full.status, 2);
        assert_contains(full.err, "No space left");
        /* Opening the pipe for writing needs a reader, which is then closed. */
        g_auto(Finished) closed =
            run_shell("exec 3<>%s 4>%s 3<&-; \"$0\" %s >&4", pipe, pipe, printers[i]);
        assert_int_equal(closed.status, 2);
        assert_contains(closed.err, "Broken pipe");
    }
}

static void links_go_to_their_own_file(void **state)
{
    const char *path = scratch_path("links.csv");
    g_autoptr(json_t) run = run_json("run mesh:3 run.duration=20us --links %s", path);
    assert_null(json_object_get(run, "links"));
    g_autofree char *text = file_contents(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    assert_string_equal(lines[0], "from,from_port,to,to_port,bytes,utilization,stall_ns");
    /* Three host cables and two between switches, each in both directions. */
    assert_int_equal(g_strv_length(lines), 1 + 10);
}

static void a_result_repeats_its_run(void **state)
{
    g_autoptr(json_t) first = run_json("run torus:3x3 traffic.load=0.12345678901234567");
    assert_true(number_at(first, "scenario.traffic.load") == 0.12345678901234567);
    const char *path = scratch_path("scenario.json");
    assert_int_equal(json_dump_file(json_at(first, "scenario"), path, JSON_INDENT(2)), 0);
    g_autoptr(json_t) second = run_json("run %s", path);
    assert_true(json_equal(json_at(first, "latency_ns"), json_at(second, "latency_ns")));
}

static void a_run_reads_as_a_table_with_no_progress_off_a_terminal(void **state)
{
    g_auto(Finished) text = run_program("run torus:4x4 traffic.load=0.3");
    assert_true(g_regex_match_simple("\nmean latency +[0-9.]+ [nu]s\n", text.out, 0, 0));
    assert_contains(text.out, "busiest links");
    assert_null(strchr(text.err, '\r'));
    g_auto(Finished) csv = run_program("run torus:4x4 traffic.load=0.3 --csv --quiet");
    assert_true(g_str_has_prefix(csv.out, "fabric,offered_load,accepted_load,saturated,"));
    assert_string_equal(csv.err, "");
}

static void a_deadlock_is_status_1_with_the_document(void **state)
{
    const char *commands[] = { "run", "sweep", "compare mesh:8" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) finished = run_program(
            "%s torus:8 routing.algorithm=minhop traffic.pattern=tornado traffic.load=1 "
            "run.budget=100000 --json -q",
            commands[i]);
        assert_int_equal(finished.status, 1);
        g_autoptr(json_t) document = json_loads(finished.out, 0, NULL);
        const char *paths[] = { "deadlock", "curves.0.deadlock", "curves.1.deadlock" };
        json_t *deadlock = json_at(document, paths[i]);
        assert_int_equal(json_array_size(json_at(deadlock, "cycle")), 8);
        assert_contains(finished.err, text_at(deadlock, "message"));
    }
}

static void a_file_named_by_a_setting_is_never_replaced(void **state)
{
    const char *path = scratch_file("roots.txt", "switch0\n");
    g_autofree char *arguments =
        g_strdup_printf("run torus:4 routing.algorithm=updn routing.roots=%s -o %s", path, path);
    assert_refused(arguments, "would replace the input");
}

static void a_replaced_file_keeps_its_links_and_privacy(void **state)
{
    const char *path = scratch_file("private.json", "old"), *link = scratch_path("latest.json");
    g_auto(Finished) finished =
        run_shell("chmod 600 %s; ln -s %s %s; \"$0\" topo mesh:4 -o %s; stat -c %%a %s", path, path,
                  link, link, path);
    assert_string_equal(finished.out, "600\n");
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    g_autofree char *text = file_contents(path, NULL);
    assert_contains(text, "hosts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extension_chooses_the_format),
        cmocka_unit_test(outputs_are_checked_first),
        cmocka_unit_test(the_input_is_never_replaced),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(a_full_disk_or_a_closed_pipe_is_an_error),
        cmocka_unit_test(links_go_to_their_own_file),
        cmocka_unit_test(a_result_repeats_its_run),
        cmocka_unit_test(a_run_reads_as_a_table_with_no_progress_off_a_terminal),
        cmocka_unit_test(a_deadlock_is_status_1_with_the_document),
        cmocka_unit_test(a_file_named_by_a_setting_is_never_replaced),
        cmocka_unit_test(a_replaced_file_keeps_its_links_and_privacy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
