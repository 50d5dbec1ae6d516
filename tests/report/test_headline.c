/* A headline is the same on the page as in the terminal, and passes over nothing that matters. */
#include "report/html/page.h"
#include "report/report.h"
#include "support/program.h"

#include <string.h>

#define TREE "fattree:k=4,n=2 "
#define BRIEF "run.budget=20000 "
#define DUMP WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover "

/* The first paragraph of the text, with a space between its lines. */
static char *terminal_headline(const WeftReport *report, json_t *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    report->write_text(text, result);
    g_string_truncate(text, (size_t)(strstr(text->str, "\n\n") - text->str));
    g_auto(GStrv) lines = g_regex_split_simple("\n *", text->str, 0, 0);
    return g_strjoinv(" ", lines);
}

static char *page_headline(json_t *result)
{
    g_autoptr(GString) page = g_string_new(NULL);
    g_autoptr(json_t) results = json_pack("[O]", result);
    weft_write_page(page, results);
    const char *start = strchr(g_strrstr(page->str, "data-kind="), '{');
    g_autoptr(json_t) shown = json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
    GString *text = g_string_new(NULL);
    json_t *line;
    size_t i;
    json_array_foreach (json_at(shown, "headline"), i, line)
        g_string_append_printf(text, "%s%s", i ? " " : "", json_string_value(line));
    return g_string_free(text, false);
}

static void the_page_says_what_the_terminal_says(void **state)
{
    const struct {
        const WeftReport *report;
        const char *command;
    } cases[] = {
        { &weft_run_report, "run " TREE BRIEF "faults.switches=leaf0" },
        { &weft_sweep_report, "sweep mesh:4 " BRIEF "--vary traffic.load=0.1,0.5" },
        { &weft_compare_report, "compare mesh:6 switch:6 traffic.pattern=allreduce" },
        { &weft_size_report, "size --hosts 100 --ports 16" },
        { &weft_size_report, "size --ports 16" },
        { &weft_check_report, "check " DUMP "--rank-failures 2" },
        { &weft_topo_report, "topo mesh:4x4" },
        { &weft_calibrate_report,
          "calibrate fattree:ports=64,nodes=8 node.preset=dgx-h100 "
          "--measured " WEFT_SOURCE_DIR "/examples/simulated-nccl-tests.txt" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json("%s", cases[i].command);
        g_autofree char *printed = terminal_headline(cases[i].report, result);
        g_autofree char *shown = page_headline(result);
        assert_true(g_str_has_suffix(shown, "."));
        assert_string_equal(shown, printed);
    }
}

static void assert_headline(const char *command, const char *pattern)
{
    g_auto(Finished) finished = run_program("%s", command);
    const char *end = strstr(finished.out, "\n\n");
    assert_non_null(end);
    g_autofree char *headline = g_strndup(finished.out, (size_t)(end - finished.out));
    if (!g_regex_match_simple(pattern, headline, G_REGEX_DOTALL, 0))
        fail_msg("weft %s opens with:\n%s", command, headline);
}

static void lost_hosts_lead_and_win_nothing(void **state)
{
    assert_headline("run " TREE BRIEF "faults.switches=leaf0", "^Faults cut off 4 of 16 hosts");
    assert_headline("compare " TREE "torus:4x4 faults.switches=2 traffic.load=0.3 " BRIEF,
                    "^Faults cut off 8 of 16 hosts on fattree.*latency[^\n]*best first: torus:4x4 "
                    "[^\n]*unranked: it lost 8 of 16");
    assert_headline("sweep " TREE BRIEF "traffic.load=0.3 --vary faults.switches=0,2",
                    "^Faults cut off 8 of 16.*lowest[^\n]*switches=2 \\(without 8 of 16 hosts\\)");
}

static void saturated_points_are_named(void **state)
{
    assert_headline("sweep " TREE "run.fidelity=flow traffic.load=0.9 --vary faults.links=0,4,6",
                    "links=4 saturates.*links=6 saturates");
}

/* Across the middle of a line of 8, 4 hosts each send 4/7 of their load: it is full at 7/16. Two of
 * its hosts are 3 hops apart on average. */
static void a_comparison_gives_its_reasons(void **state)
{
    assert_headline("compare mesh:8 switch:8 run.budget=100000",
                    "Why mesh:8 loses: its routes fill their busiest link at a load of 0.438, "
                    "against 1.*Why mesh:8 loses: hops between switches average (2.9|3)");
    /* 16 messages of 64 KiB cross that link, at 100 Gb/s; a host's own carries 7. */
    assert_headline("compare mesh:8 switch:8 traffic.pattern=alltoall traffic.size=64KiB",
                    "its busiest link, switch[34][^\n]* has to send for 83.89 us, against 36.7 us");
    assert_headline("compare switch:16 switch:8 traffic.pattern=allreduce traffic.size=8B",
                    "Why switch:16 loses: its job has 16 ranks, against 8");
    assert_headline("compare " TREE "torus:4x4 traffic.pattern=allreduce traffic.size=1MiB",
                    "its algorithm is ring, against dimensions");
}

static void one_fabric_is_not_its_own_rival(void **state)
{
    assert_headline(
        "sweep torus:8 routing.algorithm=minhop traffic.pattern=tornado "
        "switch.buffer=4KiB run.budget=50000",
        "^torus:8 deadlocks at a load of [0-9.]+\\.\nMean latency goes from [^\n]* at a load");
}

static void the_chosen_design_leads(void **state)
{
    assert_headline("size --hosts 1000 --ports 40 --design 2", "^Design 2 joins");
}

static void doubtful_routes_are_called_so(void **state)
{
    assert_headline("check " DUMP, "routes are assumed");
    assert_headline("run " DUMP BRIEF, "routes are assumed");
    assert_headline("compare " DUMP TREE "run.fidelity=flow", "routes of [^\n]*cluster.* assumed");
    const char *tables = scratch_path("ring.dump");
    g_auto(Finished) routed = run_program("route torus:5 routing.algorithm=minhop -o %s", tables);
    assert_int_equal(routed.status, 0);
    g_autofree char *check = g_strconcat("check torus:5 routing.tables=", tables, NULL);
    assert_headline(check, "without lanes.*routing.service_levels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_says_what_the_terminal_says),
        cmocka_unit_test(lost_hosts_lead_and_win_nothing),
        cmocka_unit_test(saturated_points_are_named),
        cmocka_unit_test(a_comparison_gives_its_reasons),
        cmocka_unit_test(one_fabric_is_not_its_own_rival),
        cmocka_unit_test(the_chosen_design_leads),
        cmocka_unit_test(doubtful_routes_are_called_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
