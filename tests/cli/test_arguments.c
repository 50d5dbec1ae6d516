/* The command line: help, mistakes, and what counts as a fabric. */
#include "support/program.h"

static void every_command_has_help_with_examples(void **state)
{
    g_auto(Finished) overview = run_program("--help");
    assert_int_equal(overview.status, 0);
    const char *commands[] = { "run", "sweep", "compare", "topo", "keys", "help" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_contains(overview.out, commands[i]);
        g_auto(Finished) by_option = run_program("%s --help", commands[i]);
        g_auto(Finished) by_command = run_program("help %s", commands[i]);
        g_autofree char *example = g_strdup_printf("Examples:\n  weft %s", commands[i]);
        assert_contains(by_option.out, example);
        assert_string_equal(by_option.out, by_command.out);
    }
    g_auto(Finished) version = run_program("--version");
    assert_string_equal(version.out, "weft " WEFT_VERSION "\n");
}

static void mistakes_get_one_message(void **state)
{
    assert_refused("", "no command");
    assert_refused("swep mesh:4", "did you mean 'sweep'");
    assert_refused("run mesh:4 --jsno", "did you mean '--json'");
    assert_refused("run mesh:4 --thread=2", "did you mean '--threads'");
    assert_refused("run mesh:4 trafic.load=0.1", "did you mean 'traffic.load'");
    assert_refused("run mesh:4 --threads", "--threads");
    assert_refused("run mesh:4 --threads 0", "from 1 to 256");
    assert_refused("run mesh:4 --threads 257", "from 1 to 256");
    assert_refused("run mesh:4 --json --csv", "choose one");
    assert_refused("run mesh:4 --vary traffic.load=0.1", "run does not take --vary");
    assert_refused("run mesh:4 --json=false", "takes no value");
    assert_refused("run", "a fabric is missing");
    assert_refused("compare mesh:4", "a fabric is missing");
    assert_refused("run mesh:4 torus:4", "unexpected argument 'torus:4'");
    assert_refused("run mesh:4 fabric=torus:4", "only override a scenario");
    assert_refused("run torus:4x", "torus:4x");
    assert_refused("topo 'no\033such\nfile'", "no\\x1bsuch\\x0afile");
    assert_refused("keys trafic", "did you mean 'traffic'");
}

static void options_may_stand_anywhere(void **state)
{
    g_auto(Finished) last = run_program("topo fattree:k=4,n=2 link.delay=5ns --json");
    g_auto(Finished) first = run_program("--json topo link.delay=5ns -- fattree:k=4,n=2");
    assert_contains(last.out, "\"hosts\": 16");
    assert_string_equal(first.out, last.out);
}

static void a_file_may_have_an_equals_sign_in_its_name(void **state)
{
    scratch_file("k=4.yaml", "fabric: mesh:4\n");
    g_auto(Finished) finished = run_shell("cd %s && \"$0\" topo k=4.yaml --json", scratch_path(""));
    assert_contains(finished.out, "\"hosts\": 4");
}

static void a_scenario_finds_its_fabric_and_is_overridden(void **state)
{
    scratch_file("ring.edges", "0 1\n1 2\n2 0\n");
    const char *path = scratch_file("ring.yaml", "fabric: ring.edges\n"
                                                 "link: {delay: 7ns}\n"
                                                 "switch: {delay: 9ns}\n");
    g_autoptr(json_t) ring = run_json("topo %s switch.delay=11ns", path);
    assert_int_equal(number_at(ring, "switches"), 3);
    assert_string_equal(text_at(ring, "scenario.link.delay"), "7ns");
    assert_string_equal(text_at(ring, "scenario.switch.delay"), "11ns");
    g_autoptr(json_t) other = run_json("topo %s fabric=mesh:5", path);
    assert_int_equal(number_at(other, "switches"), 5);

    g_autofree char *empty = g_strconcat("topo ", scratch_file("a.yaml", "model: generic\n"), NULL);
    assert_refused(empty, "names no fabric");
    g_autofree char *loop = g_strconcat("topo ", scratch_file("b.yaml", "fabric: b.yaml\n"), NULL);
    assert_refused(loop, "is a scenario too");
}

static void standard_input_may_be_gzipped(void **state)
{
    g_auto(Finished) fabric = run_shell("printf '0 1\\n1 2\\n' | gzip | \"$0\" topo - --json");
    assert_contains(fabric.out, "\"switches\": 3");
    g_auto(Finished) scenario = run_shell("echo 'fabric: mesh:6' | \"$0\" topo - --json");
    assert_contains(scenario.out, "\"switches\": 6");
}

static void keys_lists_defaults_that_can_be_typed(void **state)
{
    g_autoptr(json_t) document = run_json("keys link");
    json_t *keys = json_at(document, "keys");
    assert_true(json_array_size(keys) >= 2);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = text_at(json_array_get(keys, i), "key");
        assert_true(g_str_has_prefix(key, "link."));
        json_decref(
            run_json("topo mesh:2 '%s=%s'", key, text_at(json_array_get(keys, i), "default")));
    }
    g_auto(Finished) text = run_program("keys");
    assert_contains(text.out, "switch.queueing = voq  (voq, fifo)\n");
    g_auto(Finished) csv = run_program("keys --csv");
    assert_contains(csv.out, "switch.queueing,choice,,voq,,,\"voq, fifo\",");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_examples),
        cmocka_unit_test(mistakes_get_one_message),
        cmocka_unit_test(options_may_stand_anywhere),
        cmocka_unit_test(a_file_may_have_an_equals_sign_in_its_name),
        cmocka_unit_test(a_scenario_finds_its_fabric_and_is_overridden),
        cmocka_unit_test(standard_input_may_be_gzipped),
        cmocka_unit_test(keys_lists_defaults_that_can_be_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
