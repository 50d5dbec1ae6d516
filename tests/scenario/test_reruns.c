/* A stored result repeats its run, wherever it and its inputs have gone. */
#include "support/program.h"

static void assert_repeats(const char *arguments)
{
    g_autoptr(json_t) first = run_json("run %s", arguments);
    g_autofree char *text = json_dumps(first, 0);
    g_autoptr(json_t) again = run_json("run %s", scratch_file("first.json", text));
    json_object_del(first, "engine");
    json_object_del(again, "engine");
    if (!json_equal(first, again))
        fail_msg("the rerun of %s differs", arguments);
}

static void what_a_preset_or_a_class_implies_is_repeated(void **state)
{
    assert_repeats("switch:4 classes.a.traffic.pattern=barrier classes.b.traffic.messages=2");
    assert_repeats("torus:2x2 model=bluegene traffic.pattern=fft motif.size=1KiB");
    assert_repeats("torus:2x2 model=bluegene traffic.pattern=barrier bluegene.network=torus");
    /* Its seeds need different numbers of lanes. */
    assert_repeats("torus:5x5 routing.algorithm=dfsssp faults.links=6 run.seeds=4 run.budget=2000");
}

/* Each line starts in a new folder, with old/results/r.json made from old/fabrics/f.edges. */
static Finished after_storing(const char *name, const char *line)
{
    return run_shell(
        "mkdir -p %s/old/fabrics %s/old/results && cd %s && "
        "printf 'a b\\nb c\\n' >old/fabrics/f.edges && "
        "\"$0\" run old/fabrics/f.edges traffic.messages=3 -o old/results/r.json && %s",
        scratch_path(name), scratch_path(name), scratch_path(name), line);
}

static void inputs_are_found_after_a_move(void **state)
{
    g_auto(Finished) moved = after_storing("moved", "mv old new && \"$0\" run new/results/r.json");
    assert_int_equal(moved.status, 0);
    assert_contains(moved.out, "new/fabrics/f.edges: hosts 3");
    assert_string_equal(moved.err, "");

    g_auto(Finished) copied = after_storing(
        "copied",
        "cp -r old new && echo 'c d' >>old/fabrics/f.edges && \"$0\" run new/results/r.json");
    assert_contains(copied.out, "new/fabrics/f.edges: hosts 3");
    assert_string_equal(copied.err, "");
}

static void a_changed_input_is_named(void **state)
{
    g_auto(Finished) changed = after_storing(
        "changed", "echo 'c d' >>old/fabrics/f.edges && \"$0\" run old/results/r.json");
    assert_contains(changed.out, "hosts 4");
    assert_contains(changed.err, "f.edges differs from the fabric");

    g_auto(Finished) replaced = after_storing(
        "replaced",
        "echo 'c d' >>old/fabrics/f.edges && \"$0\" run old/results/r.json fabric=mesh:2");
    assert_string_equal(replaced.err, "");
}

static void a_result_without_digests_says_what_it_took(void **state)
{
    g_auto(Finished) moved =
        after_storing("early", "mv old new && jq 'del(.inputs)' new/results/r.json >new/r.json && "
                               "\"$0\" run new/r.json");
    assert_contains(moved.out, "hosts 3");
    assert_contains(moved.err, "new/fabrics/f.edges is taken for it");
}

static void another_model_frees_what_was_automatic(void **state)
{
    const char *question =
        "fattree:k=2,n=2 traffic.pattern=allreduce traffic.size=64KiB link.delay=20ns";
    g_autoptr(json_t) stored = run_json("run %s model=roce", question);
    g_autofree char *text = json_dumps(stored, 0);
    g_autofree char *path = g_strdup(scratch_file("roce.json", text));
    g_autoptr(json_t) fresh = run_json("sweep %s --vary model=infiniband,uec", question);
    g_autoptr(json_t) again = run_json("sweep %s --vary model=infiniband,uec", path);
    assert_true(json_equal(json_at(fresh, "runs.0.scenario"), json_at(again, "runs.0.scenario")));
    assert_true(json_equal(json_at(fresh, "runs.1.scenario"), json_at(again, "runs.1.scenario")));
    g_autoptr(json_t) chosen = run_json("run %s routing.algorithm=ecmp model=uec", path);
    assert_string_equal(text_at(chosen, "routing.algorithm"), "ecmp");

    json_object_del(stored, "chosen");
    g_autofree char *early = json_dumps(stored, 0);
    g_autoptr(json_t) pinned = run_json("run %s model=uec", scratch_file("early.json", early));
    assert_string_equal(text_at(pinned, "warnings.0.code"), "settings-pinned");
    assert_contains(text_at(pinned, "warnings.0.message"), "routing.algorithm=ecmp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_preset_or_a_class_implies_is_repeated),
        cmocka_unit_test(another_model_frees_what_was_automatic),
        cmocka_unit_test(inputs_are_found_after_a_move),
        cmocka_unit_test(a_changed_input_is_named),
        cmocka_unit_test(a_result_without_digests_says_what_it_took),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
