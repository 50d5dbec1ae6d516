/* Cabling plans, ibdiagnet's files, and Slurm's blocks and YAML. The fuzzer's seeds hold one small
 * fabric in each format: two leaves, a spine, and two nodes of two rails. */
#include "analysis/diff.h"
#include "analysis/export.h"
#include "same_fabric.h"
#include "support/program.h"

#define SEEDS WEFT_SOURCE_DIR "/tests/fuzz/seeds/"
#define OPERATIONS "data/operations/"
#define DIRECTOR_DUMP "data/fabrics/real/hdr-director-putty.ibnetdiscover"
#define NDT "#StartDevice,StartPort,EndDevice,EndPort\n"

static WeftSubject *open_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    WeftSubject *subject = weft_subject_open_cabling(NULL, path, (const char *[]){ NULL }, &error);
    if (!subject)
        fail_msg("%s", error->message);
    return subject;
}

static json_t *diff_with(const char *planned, const WeftSubject *found)
{
    g_autoptr(WeftSubject) plan = open_file(planned);
    return weft_diff(plan, found, false, NULL);
}

static size_t count_differences(json_t *result)
{
    return json_array_size(json_at(result, "differences"));
}

/* A copy of a file, in which the first `from` of each pair becomes the `to`. */
static const char *edited(const char *path, const char *const *pairs)
{
    g_autofree char *chars = file_contents(path, NULL);
    g_autoptr(GString) text = g_string_new(chars);
    for (; *pairs; pairs += 2)
        assert_int_equal(g_string_replace(text, pairs[0], pairs[1], 1), 1);
    return scratch_file("edited", text->str);
}
#define EDITED(path, ...) edited(path, (const char *[]){ __VA_ARGS__, NULL })

static void ibdiagnets_files_agree(void **state)
{
    static const char *const paths[] = { SEEDS "lst.txt", SEEDS "db-csv.txt",
                                         SEEDS "net-dump.txt" };
    g_autoptr(WeftSubject) first = open_file(paths[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(WeftSubject) subject = open_file(paths[i]);
        const WeftFabric *fabric = subject->fabric;
        assert_same_fabric(fabric, first->fabric);
        assert_same_and_free(
            describe_port(fabric, fabric->first_port[1] + 10),
            g_strdup("MF0;leaf2:MQM9700/U1[11] to MF0;spine1:MQM9700/U1[2] at 200000000000"));
        assert_int_equal(fabric->inventory->devices[2].lid, 3);
        assert_int_equal(fabric->inventory->devices[6].lid, 13);
        assert_int_equal(fabric->inventory->devices[6].guid, 0x0c42a103000000ba);
        assert_int_equal(weft_node_count(fabric), 2);
        assert_int_equal(fabric->warnings->len, 0);
        assert_string_equal(weft_settings_text(subject->settings, "model"), "infiniband");
    }
}

static void inactive_ports_are_named(void **state)
{
    static const char *const cases[][3] = {
        { SEEDS "lst.txt", "LOG=ACT", "LOG=INI" },
        { SEEDS "db-csv.txt", "2052,4,5", "2052,2,5" },
        { SEEDS "net-dump.txt", "ACT ", "INI " },
        { SEEDS "net-dump.txt", "DOWN : POLL", "INI : LINK UP" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftFabric) fabric =
            read_file(EDITED(cases[i][0], cases[i][1], cases[i][2]), NULL);
        assert_first_warning(fabric, "port-not-active");
        assert_contains(((WeftWarning *)fabric->warnings->pdata[0])->message, "Initialize/LinkUp");
    }
}

static void damaged_files_are_refused(void **state)
{
    static const char *const cases[][4] = {
        { SEEDS "lst.txt", "PN:01 } PHY", "PN:01 }\nPHY", ":1: this line is cut short" },
        { SEEDS "lst.txt", "PN:02", "PN:01", "but line 1 cables it to" },
        { SEEDS "db-csv.txt", "END_LINKS", "", "has no END_LINKS" },
        { SEEDS "db-csv.txt", "END_LINKS", "END_LINKS\nSTART_NODES",
          "already starts the table NODES" },
        { SEEDS "db-csv.txt", "12,2,0x0c42", "12,2,0x1c42", "NODES lacks 0x0c42a103000000a1" },
        { SEEDS "db-csv.txt", ",12,2,", ",12,", "this row has 4 cells" },
        { SEEDS "db-csv.txt", "NumPorts", "Ports", "no column NumPorts" },
        { SEEDS "net-dump.txt", "0xc42a103000000a3, LID", "0xc42a103000000f3, LID",
          "has no heading" },
        { SEEDS "net-dump.txt", "\"node1 mlx5_0\"", "", "cut short" },
        { SEEDS "ibdm.topo", "leaf1 P11", "leaf1 P12", "but line 5 cables it to" },
        { SEEDS "ibdm.topo", " mlx5_0/P1", "", ":3: write a system as" },
        { SEEDS "sheet.ndt", "Port 2,", "Port 2/1,", ":3: 'Port 2/1' is no port" },
        { SEEDS "sheet.ndt", "Port 2,", ",", ":3: a cable needs a device and a port" },
        { SEEDS "sheet.ndt", "LEAF1,Port 11,Data", "LEAF1,Port 12,Data", "but line 6 cables it" },
        { SEEDS "slurm-blocks.conf", "3,6", "3,9", ":5: '9' is no block size" },
        { SEEDS "slurm-blocks.conf", "b2", "b1", "line 2 already defines the block" },
        { SEEDS "slurm-blocks.conf", "BlockName=b3", "SwitchName=b3", "not both" },
        { SEEDS "slurm-yaml.yaml", "children", "child", ":16: unknown key 'child'" },
        { SEEDS "slurm-yaml.yaml", "leaf[0-2]", "leaf[0-3]", "defines the switch 'leaf3'" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(WeftFabric) fabric =
            read_file(EDITED(cases[i][0], cases[i][1], cases[i][2]), &error);
        assert_contains(fabric ? "accepted" : error->message, cases[i][3]);
    }
}

static void plans_match_the_dump(void **state)
{
    g_autoptr(WeftSubject) dump = open_file(SEEDS "db-csv.txt");
    static const char *const plans[] = { SEEDS "ibdm.topo", SEEDS "sheet.csv" };
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_autoptr(json_t) result = diff_with(plans[i], dump);
        assert_int_equal(count_differences(result), 0);
        assert_int_equal(json_array_size(json_at(result, "warnings")), 0);
        assert_int_equal(number_at(result, "cables.in_place"), 6);
        assert_int_equal(number_at(result, "matched.by_name"), 7);
    }
}

static void sheets_have_many_headings(void **state)
{
    static const char *const sheets[] = {
        "Plan\n\nDest Port\tDest Device\tSource Port\tSource Device\n2\tleaf1\tmlx5_0\tnode2\n",
        "Switch,Port,Host,HCA\nleaf1,2,node2,mlx5_0\nleaf1,3,,\n",
        "Device,Port,Peer,Peer port\nleaf1,P2,node2 mlx5_0,1\nnode2 mlx5_0,1,LEAF1,2\n",
        "Device A;Port A;Device B;Port B\nleaf1;swp2;node2;mlx5_0/P1\nTotal;;1;\n",
        "from_device,from_port,to_device,to_port\nleaf1,2,node2,1\n",
        "A-end,Z-end\nleaf1:2,node2:mlx5_0\n",
    };
    g_autoptr(WeftSubject) dump = open_file(SEEDS "db-csv.txt");
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        g_autoptr(json_t) result = diff_with(scratch_file("sheet", sheets[i]), dump);
        assert_int_equal(number_at(result, "cables.planned"), 1);
        assert_int_equal(number_at(result, "cables.in_place"), 1);
        assert_int_equal(number_at(result, "cables.not_compared.between_switches"), 2);
    }
}

static void kinds_and_directors_are_inferred(void **state)
{
    g_autoptr(WeftFabric) guessed = read_chars(NDT "a,1,x,1\nb,1,x,3\n", NULL);
    assert_first_warning(guessed, "kinds-guessed");
    assert_int_equal(guessed->host_count, 2);
    assert_metrics(read_chars(NDT "dgx1,1,x,1\ndgx1,3,x,2\ndgx2,1,x,3\n", NULL),
                   "{'hosts':3,'nodes':2}");
    assert_metrics(read_chars("source,target\nr:1,r:2\nr:2,r:3\nr:3,r:1\n", NULL),
                   "{'switches':3}");
    assert_metrics(read_file(SEEDS "sheet.ndt", NULL), "{'switches':3,'switch_links':2,'nodes':2}");
    g_autofree char *arguments =
        g_strconcat("run ", scratch_file("trunks", NDT "a,21,b,21\n"), NULL);
    assert_refused(arguments, "has no host");
}

static void a_real_plan_matches_and_a_moved_cable_shows(void **state)
{
    const char *plan = shared_path_or_skip(OPERATIONS "switch-to-switch.ndt");
    g_autoptr(WeftSubject) dump = open_file(shared_path_or_skip(DIRECTOR_DUMP));
    g_autoptr(json_t) same = diff_with(plan, dump);
    assert_int_equal(count_differences(same), 0);
    assert_int_equal(number_at(same, "cables.in_place"), 3195);
    g_autoptr(json_t) moved =
        diff_with(EDITED(plan, "0927-20IB0,Port 21,SAT", "0927-20IB0,Port 19,SAT",
                         "0927-20IB0,Port 21,Data", "0927-20IB0,Port 19,Data"),
                  dump);
    assert_int_equal(count_differences(moved), 1);
    assert_string_equal(text_at(moved, "differences.0.code"), "moved-cable");
    assert_contains(text_at(moved, "differences.0.message"),
                    "20ib0:MQM8700/U1[21] to MF0;sat11-0101-0927-20ib0:MQM8700/U1[19]:");
    assert_int_equal(number_at(moved, "cables.in_place"), 3194);
}

static void nameless_hosts_do_not_bury_the_rest(void **state)
{
    g_auto(Finished) diff =
        run_program("diff %s %s", shared_path_or_skip(OPERATIONS "switch-to-host.ndt"),
                    shared_path_or_skip(DIRECTOR_DUMP));
    assert_contains(diff.out, "109 differences");
    assert_contains(diff.out, "SAT11-0102-0903-05IB0 is missing, and with it 2 hosts\n");
    assert_contains(diff.out, "103 hosts that are all called 'MT4123");
    assert_contains(diff.out, "but sat11-0101-0902-02ufm HCA-1[1] is on that port");
}

static void real_files_have_their_counts(void **state)
{
    static const char *const cases[][2] = {
        { OPERATIONS "opensm-subnet.lst", "{'switches':62,'hosts':3,'switch_links':169}" },
        { OPERATIONS "azure-block.topology.conf", "{'switches':5,'nodes':72}" },
        { OPERATIONS "azure-block-commented.topology.conf", "{'switches':4,'nodes':54}" },
        { OPERATIONS "topograph-block.topology.conf", "{'switches':22,'nodes':96}" }, /* 12+6+3+1 */
        { OPERATIONS "slinky.topology.yaml", "{'switches':3,'nodes':4}" },
        { OPERATIONS "gcp-tree.topology.yaml", "{'switches':16,'nodes':28,'planes':2}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftSubject) subject = open_file(shared_path_or_skip(cases[i][0]));
        assert_metrics(g_steal_pointer(&subject->fabric), cases[i][1]);
    }
}

static char *written(const char *source, const char *format)
{
    g_autoptr(WeftSubject) subject = open_file(source);
    GString *out = g_string_new(NULL);
    assert_true(weft_export(out, subject, format, NULL));
    return g_string_free(out, false);
}

static void slurms_formats_read_back(void **state)
{
    static const char *const cases[][2] = {
        { "fattree:k=4,n=3", "BlockName=leaf15 Nodes=host[60-63]\nBlockSizes=4,16\n" },
        { "fattree:k=3,n=3", "BlockSizes=3\n" },
        { "fattree:ports=8,nodes=8,rails=2,storage=1",
          "BlockName=unit2 Nodes=node[4-7]\nBlockSizes=4\n" },
        { SEEDS "slurm-blocks.conf", "BlockName=b3 Nodes=n[7-10]\nBlockSizes=3,6\n" },
        { SEEDS "slurm-yaml.yaml", "BlockName=leaf1 Nodes=host[2-3]\nBlockSizes=2\n" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *blocks = written(cases[i][0], "slurm-block");
        assert_contains(blocks, cases[i][1]);
        assert_same_and_free(written(scratch_file("blocks.conf", blocks), "slurm-block"),
                             g_strdup(blocks));
        g_autofree char *conf = written(cases[i][0], "slurm"),
                        *yaml = written(cases[i][0], "slurm-yaml");
        g_autoptr(WeftSubject) from_conf = open_file(scratch_file("topology.conf", conf));
        g_autoptr(WeftSubject) from_yaml = open_file(scratch_file("topology.yaml", yaml));
        assert_same_fabric(from_yaml->fabric, from_conf->fabric);
    }
}

static void leaves_of_two_nodes_merge_into_blocks(void **state)
{
    g_autofree char *blocks = written(shared_path_or_skip(DIRECTOR_DUMP), "slurm-block");
    assert_contains(blocks, "BlockName=unit8 ");
    assert_null(strstr(blocks, "BlockName=unit9 "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ibdiagnets_files_agree),
        cmocka_unit_test(inactive_ports_are_named),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(plans_match_the_dump),
        cmocka_unit_test(sheets_have_many_headings),
        cmocka_unit_test(kinds_and_directors_are_inferred),
        cmocka_unit_test(a_real_plan_matches_and_a_moved_cable_shows),
        cmocka_unit_test(nameless_hosts_do_not_bury_the_rest),
        cmocka_unit_test(real_files_have_their_counts),
        cmocka_unit_test(slurms_formats_read_back),
        cmocka_unit_test(leaves_of_two_nodes_merge_into_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
