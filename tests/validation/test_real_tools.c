/* What weft writes, given to the tools that it is written for. .ci/run installs them all. */
#include "fabric/same_fabric.h"
#include "machines/infiniband/perfquery.h"
#include "support/program.h"

#include <netinet/in.h>
#include <unistd.h>

#define SCRIPTS "'" WEFT_SOURCE_DIR "/tests/scripts'"
#define TREE "fattree:ports=36,hosts=648"

enum {
    CANNOT_RUN_HERE = 77,
};

/* The output of a tool that succeeded. The string is interned, so that a later skip leaks nothing.
 */
static const char *output_or_skip(Finished finished)
{
    int status = finished.status;
    const char *out = g_intern_string(finished.out), *err = g_intern_string(finished.err);
    finished_clear(&finished);
    if (status == CANNOT_RUN_HERE) {
        print_message("skipped: %s", err);
        skip();
    }
    if (status != 0)
        fail_msg("status %d: %s", status, err);
    return out;
}

static void require(const char *tool)
{
    output_or_skip(run_shell("command -v %s || { echo %s is not installed >&2; exit %d; }", tool,
                             tool, CANNOT_RUN_HERE));
}

static const char *write_as(const char *format, const char *arguments)
{
    const char *path = scratch_path(format);
    output_or_skip(run_program("topo %s --to %s -o %s", arguments, format, path));
    return path;
}

static const char *odd_fabric(void)
{
    return scratch_file("odd.csv", ODD_CABLE_LIST);
}

static const char *discover(const char *net_file, const char *engine)
{
    return output_or_skip(run_shell(SCRIPTS "/discover-under-ibsim %s %s %s", net_file, engine,
                                    scratch_path(engine)));
}

static void opensm_routes_a_generated_tree_with_ftree(void **state)
{
    const char *net_file = write_as("ibsim", TREE " link.rate=4xEDR");
    const char *dump = discover(net_file, "ftree");
    /* An engine that fails gives way to minhop, and the subnet comes up all the same. */
    const char *log = output_or_skip(run_shell("cat %s", scratch_path("ftree/osm.log")));
    assert_contains(log, "ftree tables configured on all switches");
    assert_contains(log, "SUBNET UP");

    g_autoptr(WeftFabric) found = read_chars(dump, NULL);
    g_autoptr(WeftFabric) planned = weft_fabric_generate(TREE, NULL);
    assert_non_null(found);
    planned->link_types[0].bits_per_s = 100e9;
    assert_same_fabric(found, planned);
}

/* Each switch's port for each port GUID, whatever the LIDs and the order. */
static const char *entries_by_guid(const char *dump)
{
    return output_or_skip(run_shell("awk '/^Unicast/ { at = $9 } /^0x/ { port = $2; "
                                    "sub(/.*portguid /, \"\"); print at, $1, port }' %s | sort",
                                    dump));
}

static void opensm_loads_our_tables_and_dumps_them_back(void **state)
{
    const char *tree = "fattree:k=4,n=2", *folder = scratch_path("file"),
               *ours = scratch_path("ours.dump");
    output_or_skip(run_program("route %s -o %s", tree, ours));
    output_or_skip(
        run_shell("mkdir %s && printf 'lfts_file %s\\nlog_flags 0x43\\n' >%s/opensm.conf", folder,
                  ours, folder));
    discover(write_as("ibsim", tree), "file");
    assert_contains(output_or_skip(run_shell("cat %s/osm.log", folder)),
                    "file tables configured on all switches");
    const char *entries = entries_by_guid(ours);
    assert_int_equal(strlen(entries),
                     8 * 24 * strlen("0x0200000000000100 0x0200000000000100: 000\n"));
    assert_string_equal(entries_by_guid(scratch_path("file/opensm-lfts.dump")), entries);
}

/* Tables that can deadlock end with status 1, and have their paths counted all the same. */
static double busiest_link(const char *dump, const char *key, const char *value)
{
    g_auto(Finished) finished = run_program("check %s %s=%s --json", dump, key, value);
    g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
    if (!result)
        fail_msg("%s", finished.err);
    assert_near(number_at(result, "unreachable_pairs"), 0, 0);
    return number_at(result, "max_paths_per_link");
}

static void assert_list_of_links_agrees(const char *folder, const char *dump)
{
    g_autofree char *path = g_build_filename(folder, "opensm-subnet.lst", NULL);
    g_autoptr(WeftFabric) listed = read_file(path, NULL);
    g_autoptr(WeftFabric) discovered = read_file(dump, NULL);
    assert_true(listed && listed->warnings->len == 0);
    assert_same_fabric(listed, discovered);
}

static void no_link_is_busier_than_under_opensm(void **state)
{
    const char *cases[][2] = {
        { "ftree", "fattree:ports=8,hosts=64" },
        { "updn", "fattree:ports=12,hosts=60" },
        { "minhop", "torus:3x5,hosts=2" },
        { "dfsssp", "dragonfly:p=2,a=3,h=1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *engine = cases[i][0], *folder = scratch_path(engine);
        const char *dump = scratch_file(
            "routed.txt",
            output_or_skip(run_shell("rm -rf %s; OPENSM_FLAGS='-D 0x43' " SCRIPTS
                                     "/discover-under-ibsim %s %s %s",
                                     folder, write_as("ibsim", cases[i][1]), engine, folder)));
        g_autofree char *success = g_strdup_printf(" %s tables configured on all switches", engine);
        assert_contains(output_or_skip(run_shell("cat %s/osm.log", folder)), success);
        g_autofree char *tables = g_build_filename(folder, "opensm-lfts.dump", NULL);
        double own = busiest_link(dump, "routing.algorithm", engine);
        double theirs = busiest_link(dump, "routing.tables", tables);
        print_message("%s on %s: %g paths, and %g under OpenSM\n", engine, cases[i][1], own,
                      theirs);
        assert_true(own > 0 && own <= theirs);
        assert_list_of_links_agrees(folder, dump);
    }
}

static void ibsim_takes_odd_names_as_text(void **state)
{
    const char *dump = discover(write_as("ibsim", odd_fabric()), "minhop");
    assert_contains(dump, "\"raw=99\"");
    assert_contains(dump, "\"w=4 #@ lid 7\"");
    assert_metrics(read_chars(dump, NULL), "{'hosts': 3, 'switches': 3, 'switch_links': 2}");
}

static void other_tools_and_their_name_map_agree(void **state)
{
    const char *net_file =
        write_as("ibsim", WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover");
    const char *map = WEFT_SOURCE_DIR "/examples/fabrics/cluster.names";
    static const char *const tools[] = { "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l -p" };
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        const char *dump = output_or_skip(
            run_shell(SCRIPTS "/discover-under-ibsim %s minhop %s %s --node-name-map %s", net_file,
                      scratch_path("mapped"), tools[i], map));
        g_autoptr(WeftText) text = weft_text_read(net_file, NULL);
        g_autoptr(WeftText) names = weft_text_read(map, NULL);
        g_autoptr(WeftFabric) planned = weft_fabric_read_named(text, names, NULL);
        g_autoptr(WeftFabric) found = read_chars(dump, NULL);
        assert_contains(dump, "rack 1 top");
        assert_non_null(found);
        assert_same_fabric(found, planned);
    }
}

static void faults_set_in_ibsim_are_found_in_its_tools_output(void **state)
{
    const char *net_file = write_as("ibsim", "fattree:k=2,n=2 link.rate=4xEDR");
    output_or_skip(run_shell(
        "printf 'do PerformanceSet \"%%s\"[%%s] PortCounters.%%s\\n' "
        "S-0200000000000100 3 SymbolErrorCounter=65535 H-0200000000000700 1 LinkDownedCounter=9 "
        "S-0200000000000200 2 LinkDownedCounter=1 >>%s",
        net_file));
    const char *folder = scratch_path("counted");
    /* No subnet manager is left to answer for service levels. */
    output_or_skip(run_shell(
        SCRIPTS
        "/discover-under-ibsim %s minhop %s sh -c 'ibnetdiscover >dump; "
        "ibqueryerrors --skip-sl >brief; ibqueryerrors --skip-sl --data -r --details >long; "
        "for lid in $(seq 8); do perfquery -l -a $lid; perfquery -x -l -a $lid; done >blocks; "
        "true'",
        net_file, folder));
    static const char *const files[] = { "brief", "long", "blocks" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(json_t) result =
            run_json("check %s/dump --counters %s/%s", folder, folder, files[i]);
        assert_int_equal(json_array_size(json_at(result, "warnings")), 2);
        assert_contains(text_at(result, "warnings.0.message"), "host2[1] keeps going down");
        assert_contains(text_at(result, "warnings.1.message"), "65535 or more at leaf0[3]");
    }
}

static unsigned free_loopback_port(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = g_htonl(INADDR_LOOPBACK) };
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(probe, (struct sockaddr *)&address, length), 0);
    assert_int_equal(getsockname(probe, (struct sockaddr *)&address, &length), 0);
    close(probe);
    return g_ntohs(address.sin_port);
}

static const char *slurm_topology(const char *fabric, const char *nodes)
{
    return output_or_skip(run_shell(SCRIPTS "/show-slurm-topology %s '%s' %u %s",
                                    write_as("slurm", fabric), nodes, free_loopback_port(),
                                    scratch_path(nodes)));
}

static void slurmctld_takes_the_topology(void **state)
{
    const char *tree = slurm_topology("fattree:k=4,n=3", "host[0-63]");
    assert_contains(tree, "SwitchName=leaf2 Level=0 LinkSpeed=1 Nodes=host[8-11]");
    assert_contains(tree, "SwitchName=spine4 Level=1 LinkSpeed=1 Nodes=host[16-31]");
    assert_contains(tree, "SwitchName=core15 Level=2 LinkSpeed=1 Nodes=host[0-63]");
    assert_metrics(read_chars(tree, NULL), "{'hosts':64,'switches':48,'switch_links':128}");
    const char *rails = slurm_topology("fattree:ports=8,nodes=8,rails=2,storage=1", "node[0-7]");
    assert_contains(rails, "SwitchName=leaf3 Level=0 LinkSpeed=1 Nodes=node[4-7]");
    assert_contains(slurm_topology(odd_fabric(), "n[1-3]"), "Level=1 LinkSpeed=1 Nodes=n[1-3]");
}

static void graphviz_draws_every_device_and_cable(void **state)
{
    require("dot");
    const char *count = output_or_skip(
        run_shell("dot -Tsvg %s | grep -cE 'class=\"(node|edge)\"'", write_as("dot", "torus:2x3")));
    assert_string_equal(count, "30\n"); /* 6 switches, 6 hosts and 18 cables */
    const char *picture = output_or_skip(run_shell("dot -Tsvg %s", write_as("dot", odd_fabric())));
    assert_contains(picture, ">&lt;script&gt;&amp;amp;\\N</text>");
    assert_contains(picture, ">&quot;a&quot;;b</text>");
}

static void xmllint_takes_the_graphml(void **state)
{
    require("xmllint");
    const char *found = output_or_skip(
        run_shell("xmllint --nonet --xpath 'concat(count(//*[@source]), //*[@id=\"d0\"]/*)' %s",
                  write_as("graphml", odd_fabric())));
    assert_contains(found, "5<script>&amp;\\N");
}

static void the_options_that_opensm_writes_are_read(void **state)
{
    const char *path = scratch_path("opensm.conf");
    output_or_skip(run_shell("PATH=$PATH:/usr/sbin; command -v opensm || exit 77; "
                             "opensm -F /dev/null --create-config %s",
                             path));
    g_autoptr(json_t) result = run_json(
        "run switch:4 model=infiniband traffic.messages=20 infiniband.opensm_conf=%s", path);
    assert_near(number_at(result, "scenario.infiniband.leaf_head_of_queue_lifetime"), 16, 0);
    assert_int_equal(json_array_size(json_at(result, "warnings")), 0);
    assert_near(number_at(result, "messages.delivered"), 80, 0);
}

static char *without_numbers(const char *text)
{
    g_autoptr(GRegex) number =
        g_regex_new("(?<=\\.)\\d+$|0x\\w+(?=[ )])", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(number, text, -1, 0, "N", 0, NULL);
}

/* ibsim lacks the wide error counters, which end the extended layout. */
static void counters_are_laid_out_as_by_perfquery(void **state)
{
    const char *net_file = write_as("ibsim", "switch:4 link.rate=4xEDR");
    for (int is_extended = 0; is_extended < 2; is_extended++) {
        g_autofree char *real = without_numbers(output_or_skip(
            run_shell(SCRIPTS "/discover-under-ibsim %s minhop %s perfquery %s 1 1", net_file,
                      scratch_path("perfquery"), is_extended ? "-x" : "")));
        g_autoptr(GString) printed = g_string_new(NULL);
        weft_ib_print_counters(printed, &(WeftIbCounters){ 0 }, 1, 1, is_extended);
        g_autofree char *own = without_numbers(printed->str);
        assert_contains(real, "PortRcvPkts");
        assert_contains(own, real);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opensm_routes_a_generated_tree_with_ftree),
        cmocka_unit_test(opensm_loads_our_tables_and_dumps_them_back),
        cmocka_unit_test(no_link_is_busier_than_under_opensm),
        cmocka_unit_test(ibsim_takes_odd_names_as_text),
        cmocka_unit_test(faults_set_in_ibsim_are_found_in_its_tools_output),
        cmocka_unit_test(other_tools_and_their_name_map_agree),
        cmocka_unit_test(slurmctld_takes_the_topology),
        cmocka_unit_test(graphviz_draws_every_device_and_cable),
        cmocka_unit_test(xmllint_takes_the_graphml),
        cmocka_unit_test(the_options_that_opensm_writes_are_read),
        cmocka_unit_test(counters_are_laid_out_as_by_perfquery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
