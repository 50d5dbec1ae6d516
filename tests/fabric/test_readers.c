#include "fabric/host_list.h"
#include "fabrics.h"

#define CLUSTER WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover"
#define PAIR(far_rate)                                                                             \
    "Switch 2 \"s\"\n[1] \"a\"[1] # 4xEDR\n \nCa 1 \"a\"\n[1] \"s\"[1] # " far_rate "\n"

static void odd_dumps(void **state)
{
    WeftFabric *fabric = read_chars(
        "src/query_smp.c:195; umad failed: bad status 110\n[me@x ~]$ ib\n#\n" PAIR("4xEDR"), NULL);
    assert_first_warning(fabric, "discovery-errors");
    assert_metrics(fabric, "{'hosts':1}");
    fabric = read_chars(PAIR("1xEDR"), NULL);
    assert_first_warning(fabric, "rate-mismatch");
    assert_metrics(fabric, "{'link_rates':[{'rate':'1xEDR','cables':1}]}");
    g_autoptr(GString) planes = g_string_new(NULL);
    for (int plane = 1; plane <= 2; plane++) {
        g_string_append_printf(planes, "Switch 4 \"s%d\"\n", plane);
        for (int i = 1; i <= 4; i++)
            g_string_append_printf(planes, "[%d] \"a%d\"[%d]\n", i, i, plane);
    }
    for (int i = 1; i <= 4; i++)
        g_string_append_printf(planes, "Ca 2 \"a%d\"\n[1] \"s1\"[%d]\n[2] \"s2\"[%d]\n", i, i, i);
    assert_metrics(read_chars(planes->str, NULL),
                   "{'switches':2,'nodes':4,'host_links':8,'planes':2,'host_diameter':2}");
}

static void truncation_never_changes_the_counts(void **state)
{
    g_autoptr(WeftText) whole = weft_text_read(CLUSTER, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 500; i++) {
        size_t cut = i < 150 ? i : (size_t)g_rand_int_range(random, 0, (int)whole->length - 200);
        g_autofree char *part = g_strndup(whole->chars, whole->length - cut);
        g_autoptr(GError) error = NULL;
        WeftFabric *fabric = read_chars(part, &error);
        if (fabric)
            assert_metrics(fabric, "{'hosts':16,'switch_links':16,'warnings':[]}");
        else
            assert_true(g_regex_match_simple("^f:\\d+: ", error->message, 0, 0));
    }
}

static void edge_lists(void **state)
{
    assert_metrics(read_file(WEFT_SOURCE_DIR "/examples/fabrics/petersen.edges", NULL),
                   "{'hosts':10,'switch_links':15,'switch_diameter':2,'bisection_links':5}");
    static const char *const cases[][2] = {
        { "Source,Target\n\"a 1\";b\n% note\nb\tc {}\nb c # again",
          "{'switches':3,'switch_links':3}" },
        { "hosts=0\nhosts=4 l[1-2]\nl1 s\nl2 s", "{'hosts':8,'switch_diameter':2}" },
        { "to,from\na b\nb a\nb c\nc b", "{'switch_links':2}" },
        { "a b 1 Gb/s 5ns\nb c 9ns 1Gb/s", "{'link_rates':[{'rate':'1Gb/s','cables':2},"
                                           "{'rate':'unstated','cables':3}]}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_metrics(read_chars(cases[i][0], NULL), cases[i][1]);
}

static void bad_files(void **state)
{
    static const char *const cases[][2] = {
        { "My graph\n0 1\n1 2", "f:1: 'My graph' looks like a title" },
        { "0 1\n1 2\nTotal 2", "f:3: 'Total 2' looks like a title" },
        { "3 2\n1 2\n2 3\n", "f:1: '3 2' looks like a title" },
        { "a,,4xEDR", "a switch is missing" },
        { "leaf1 b\nhosts=2 laef1", "f:2: unknown switch 'laef1' (did you mean 'leaf1'" },
        { "", "holds no cables" },
        { "Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n[1] \"a\"[1]", "back to back" },
        { "Switch 2 \"s\"\n[3] \"a\"[1]", "f:2: \"s\" has no port 3" },
        { PAIR("4xEDR") PAIR("4xEDR"), "f:6: \"s\" already has a record" },
    };
    assert_all_refused(read_chars, cases, G_N_ELEMENTS(cases));
}

static bool append_name(const char *name, void *names, GError **error)
{
    g_string_append_printf(names, "%s ", name);
    return true;
}

static void host_lists(void **state)
{
    static const char *const cases[][2] = {
        { "n[08-11,3],d7", "n08 n09 n10 n11 n3 d7 " },
        { "r[1-2]n[01-02], 3-4", "r1n01 r1n02 r2n01 r2n02 3 4 " },
        { "n[3-1]", "runs backwards" },
        { "n[1", "needs numbers" },
        { "n[0-99999]x[0-99999]", "more names" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) names = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        weft_host_list_each(cases[i][0], append_name, names, &error);
        assert_contains(error ? error->message : names->str, cases[i][1]);
    }
}

static void names_of_a_dump(void **state)
{
    g_autoptr(WeftFabric) fabric = read_file(CLUSTER, NULL);
    g_autoptr(GArray) hosts = weft_select_hosts(fabric, "node[09-10],node02 HCA-1,8", NULL);
    const uint32_t expected[] = { 1, 8, 9 };
    assert_int_equal(hosts->len, 3);
    assert_memory_equal(hosts->data, expected, sizeof expected);
    uint32_t found;
    assert_true(weft_find_switch(fabric, "0x200000000001000", &found, NULL));
    g_autofree char *port = weft_port_name(fabric, fabric->first_port[found] + 2);
    assert_string_equal(port, "spine1[3]");
    g_autoptr(GError) error = NULL;
    assert_false(weft_find_host(fabric, "ndoe03", &found, &error));
    assert_contains(error->message, "did you mean 'node03'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {

        cmocka_unit_test(odd_dumps),  cmocka_unit_test(truncation_never_changes_the_counts),
        cmocka_unit_test(edge_lists), cmocka_unit_test(bad_files),
        cmocka_unit_test(host_lists), cmocka_unit_test(names_of_a_dump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
