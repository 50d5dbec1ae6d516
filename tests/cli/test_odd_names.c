/* Whatever a device is called, its name stays text in everything that weft writes. */
#include "support/program.h"

#include <string.h>

#define TOP "@top\x1b[2J\302\233\uffff"

/* Each command line is run with the fabric's path in $f. */
static Finished run_on_odd_names(const char *line)
{
    const char *path =
        scratch_file("odd.csv", "from_device,from_port,from_kind,to_device,to_port,to_kind\n"
                                "<script>,1,switch,=1+1,1,host\n"
                                "<script>,2,switch,\"\"\"a\"\";b\",1,host\n"
                                "<script>,3,switch," TOP ",1,switch\n"
                                "+leaf\\,3,switch," TOP ",2,switch\n"
                                "+leaf\\,1,switch,-h\x1b]0;x\a,1,host\n"
                                "+leaf\\,2,switch,\"x\n=y\",1,host\n");
    return run_shell("f=%s; %s", path, line);
}

static void assert_lacks(const char *pattern, const char *text)
{
    if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0))
        fail_msg("%s is in:\n%s", pattern, text);
}

static void assert_printable(const Finished *finished)
{
    static const char control[] = "[\\x01-\\x08\\x0b-\\x1f\\x7f-\\x9f]|^=y";
    assert_in_range(finished->status, 0, 1);
    assert_lacks(control, finished->out);
    assert_lacks(control, finished->err);
}

static void no_control_character_reaches_a_terminal_or_a_tool(void **state)
{
    const char *lines[] = {
        "$0 topo $f faults.switches=1",
        "$0 check $f faults.links=1",
        "$0 diff $f mesh:3",
        "$0 run $f model=infiniband run.duration=5us",
        "$0 run $f traffic.pattern=allreduce faults.links=1",
        "$0 route $f",
        "$0 route $f --path 0 3",
        "$0 topo $f --to ibnetdiscover",
        "$0 topo $f --to ibsim",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_auto(Finished) finished = run_on_odd_names(lines[i]);
        assert_printable(&finished);
        assert_contains(finished.out, "\\x1b");
    }
}

static void no_cell_is_a_formula_or_splits_in_two(void **state)
{
    const char *lines[] = {
        "$0 topo $f --to cables",
        "$0 diff $f mesh:3 --csv",
        "$0 route $f --path 0 3 --csv",
        "$0 check $f --csv --links $f.links.csv; cat $f.links.csv",
        "$0 run $f --csv run.duration=5us --links $f.links.csv; cat $f.links.csv",
        "cd ${f%/*}; cp $f @1; $0 sweep @1 traffic.pattern=barrier --csv",
    };
    g_autoptr(GRegex) quoted = g_regex_new("\"(.)(?:[^\"]|\"\")*\"", 0, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_auto(Finished) finished = run_on_odd_names(lines[i]);
        assert_printable(&finished);
        assert_true(g_regex_match_simple("'[-=+@]", finished.out, 0, 0));
        /* Of a quoted cell only the first character is kept. */
        g_autofree char *bare = g_regex_replace(quoted, finished.out, -1, 0, "\\1", 0, NULL);
        assert_lacks("(^|,)([=+@]|-\\D)|;", bare);
    }
}

static void graphviz_and_an_xml_parser_read_the_names_back(void **state)
{
    const char *lines[] = {
        "$0 topo $f --to dot | dot -Tsvg | xmllint --nonet --xpath 'string(/)' -",
        "$0 topo $f --to graphml | xmllint --xpath 'string(/)' -"
    };
    const char *names[] = { "<script>", "\"a\";b", "=1+1", "+leaf\\", "x\\x0a=y", "@top\\x1b[2J" };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_auto(Finished) finished = run_on_odd_names(lines[i]);
        assert_int_equal(finished.status, 0);
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
            assert_contains(finished.out, names[k]);
    }
}

/* It has no quoting, and a node's name cannot be altered. */
static void slurm_is_refused_a_name_that_it_would_misread(void **state)
{
    g_auto(Finished) finished = run_on_odd_names("$0 topo $f --to slurm");
    assert_int_equal(finished.status, 2);
    assert_string_equal(finished.out, "");
    assert_contains(finished.err, "name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_control_character_reaches_a_terminal_or_a_tool),
        cmocka_unit_test(no_cell_is_a_formula_or_splits_in_two),
        cmocka_unit_test(graphviz_and_an_xml_parser_read_the_names_back),
        cmocka_unit_test(slurm_is_refused_a_name_that_it_would_misread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
