/* Every syntax in which a cluster's cabling is saved. */
#include "fabric/formats/writers.h"
#include "fabric/inspection/inspection.h"
#include "same_fabric.h"
#include "support/program.h"
#include "support/reference.h"

#define EXAMPLES WEFT_SOURCE_DIR "/examples/fabrics/"

#define PORTS                                                                                      \
    "SW 1 2 0x0000000000000100 4x QDR  's'\n"                                                      \
    "SW 1 1 0x0000000000000100 4x EDR - CA 2 1 0x0000000000000201 ( 's' - 'a' )\n"                 \
    "CA 2 1 0x0000000000000201 4x EDR - SW 1 1 0x0000000000000100 ( 'a' - 's' )\n"
#define LINK_INFO(guid, link, second_port)                                                         \
    "Switch: 0x00000000000001" guid " s" guid ":\n"                                                \
    " 0 1[  ] ==( " link ")==> 65535 1[  ] \"a\" (Could be 4X )\n"                                 \
    " 0 2[ 7] ==( " second_port "\n"                                                               \
    "CA: a:\n 0x00000000000002" guid " 65535 1[  ] ==( " link ")==> 0 1[  ] \"s" guid "\" ( )\n"
#define ACTIVE "1X 10.0 Gbps (FDR10) Active/  LinkUp"
#define DOWN "Down/Disabled)==>  [  ] \"\" ( )"

/* NULL if there is no such file. */
static WeftText *shared_text(const char *folder, const char *name)
{
    g_autofree char *path =
        g_build_filename(shared_path_or_skip("data/fabrics"), folder, name, NULL);
    g_autofree char *zipped = g_strconcat(path, ".gz", NULL);
    return weft_text_read(g_file_test(path, G_FILE_TEST_EXISTS) ? path : zipped, NULL);
}

static WeftFabric *read_shared(const char *folder, const char *name)
{
    g_autoptr(WeftText) text = shared_text(folder, name);
    g_autoptr(GError) error = NULL;
    WeftFabric *fabric = text ? weft_fabric_read(text, &error) : NULL;
    if (error)
        fail_msg("%s", error->message);
    return fabric;
}

static uint32_t cables_at(const WeftFabric *fabric, const char *rate)
{
    uint32_t cables = 0;
    for (uint32_t type = 0; type < fabric->link_type_count; type++) {
        WeftLinkSpeed speed = fabric->link_types[type].named;
        if (!g_str_equal(speed.width ? weft_format_link_speed(speed).text : "unstated", rate))
            continue;
        for (uint32_t port = 0; port < fabric->port_count; port++)
            cables += fabric->ports[port].link_type == type && fabric->ports[port].peer < port;
        for (guint i = 0; i < attachment_count(fabric); i++)
            cables +=
                g_array_index(fabric->inventory->attachments, WeftAttachment, i).link_type == type;
    }
    return cables;
}

/* Such as "1xSDR|4xSDR:2;4xSDR:5", in which the slower end of a cable comes first. */
static void assert_rates(const WeftFabric *fabric, const char *rates)
{
    g_auto(GStrv) items = g_strsplit(rates, ";", -1);
    for (char **item = items; *item && strchr(*item, ':'); item++) {
        g_autofree char *rate = g_strndup(*item, strcspn(*item, "|:"));
        assert_int_equal(cables_at(fabric, rate),
                         g_ascii_strtoull(strchr(*item, ':') + 1, NULL, 10));
    }
}

static void real_files(void **state)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip("data/fabrics/real/expected.csv");
    assert_int_equal(rows->len, 11);
    for (guint i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        /* The table counts aggregation nodes as hosts, in its diameter too. */
        double inside = g_ascii_strtod(cell_text(row, "aggregation_nodes"), NULL);
        const char *diameter = inside > 0 ? "" : cell_text(row, "max_shortest_links");
        g_autofree char *fields = g_strdup_printf(
            "{'switches':%s,'aggregation_nodes':%.0f,'hosts':%.0f,'switch_links':%s,"
            "'loopback_links':%s%s%s}",
            cell_text(row, "switches"), inside, cell_number(row, "host_ports") - inside,
            cell_text(row, "switch_links"), cell_text(row, "loopback_links"),
            *diameter ? ",'host_diameter':" : "", diameter);
        WeftFabric *fabric = read_shared("real", cell_text(row, "file"));
        assert_rates(fabric, cell_text(row, "rates"));
        assert_metrics(fabric, fields);
    }
    assert_metrics(read_shared("real", "psmn-x5.ibnetdiscover"), "{'nodes':89,'warnings':[]}");
    assert_metrics(read_shared("real", "ibsim-dual-port.net"), "{'nodes':2}");
}

static void assert_same_addresses(const WeftFabric *actual, const WeftFabric *expected)
{
    for (uint32_t device = 0; device < weft_device_count(expected); device++) {
        WeftIdentity a = actual->inventory->devices[device],
                     b = expected->inventory->devices[device];
        assert_int_equal(a.lid, b.lid);
        assert_int_equal(a.port_guid, b.port_guid);
        assert_int_equal(a.port_number, b.port_number);
        assert_true(a.guid == b.guid || (!a.guid && !weft_is_switch(actual, device)));
    }
}

static const char *const syntaxes[] = { "ibnetdiscover.txt",   "ibnetdiscover-f.txt",
                                        "ibnetdiscover-g.txt", "ibnetdiscover-p.txt",
                                        "iblinkinfo.txt",      "iblinkinfo-line.txt" };

/* Returns how many of the first `count` syntaxes the folder has. */
static int compare_syntaxes(const char *folder, size_t count)
{
    g_autoptr(WeftFabric) plain = read_shared(folder, syntaxes[0]);
    int compared = 0;
    for (size_t i = 1; i < count; i++) {
        g_autoptr(WeftFabric) other = read_shared(folder, syntaxes[i]);
        if (!other)
            continue;
        assert_same_fabric(other, plain);
        assert_same_addresses(other, plain);
        assert_int_equal(other->warnings->len, 0);
        compared++;
    }
    return compared;
}

static void all_syntaxes_give_one_graph(void **state)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip("data/fabrics/opensm/expected.csv");
    int compared = 0;
    for (guint i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        g_autofree char *folder = g_strconcat("opensm/", cell_text(row, "case"), NULL);
        g_autofree char *fields = g_strdup_printf(
            "{'switches':%s,'hosts':%s,'switch_links':%s}", cell_text(row, "switches"),
            cell_text(row, "hosts"), cell_text(row, "switch_links"));
        assert_metrics(read_shared(folder, "ibnetdiscover.txt"), fields);
        assert_metrics(read_shared(folder, "fabric.net"), fields);
        compared += compare_syntaxes(folder, G_N_ELEMENTS(syntaxes));
    }
    assert_int_equal(compared, 6);
    /* iblinkinfo -l cannot tell this fabric's router from a host. */
    assert_int_equal(compare_syntaxes("opensm/syntax-lmc1", G_N_ELEMENTS(syntaxes) - 1), 4);
    assert_metrics(read_shared("opensm/syntax-lmc1", "iblinkinfo-line.txt"),
                   "{'switches':4,'hosts':6,'nodes':4,'switch_links':4}");
    WeftFabric *fabric = read_shared("opensm/syntax-lmc1", "ibnetdiscover.txt");
    WeftIdentity first_host = fabric->inventory->devices[fabric->switch_count];
    assert_true(first_host.lid == 6 && first_host.lmc == 1 && first_host.port_guid == 0x3001);
    assert_metrics(fabric, "{'switches':4,'hosts':5,'nodes':3,'routers':1,'switch_links':4}");
}

static void assert_same_cables(const WeftFabric *actual, const WeftFabric *expected)
{
    assert_int_equal(actual->host_count, expected->host_count);
    assert_int_equal(actual->switch_count, expected->switch_count);
    for (uint32_t port = 0; port < expected->port_count; port++) {
        uint32_t device = expected->ports[port].device, local = weft_local_port(expected, port);
        if (expected->ports[port].peer == WEFT_NONE)
            continue;
        assert_true(local < weft_radix(actual, device));
        assert_int_equal(weft_neighbour(actual, actual->first_port[device] + local),
                         weft_neighbour(expected, port));
    }
}

/* Cuts the text short, drops a stretch of it, or changes a character. */
static char *damage(const WeftText *text, GRand *random, size_t kind)
{
    GString *copy = g_string_new(text->chars);
    int at = g_rand_int_range(random, (int)text->length / 8, (int)text->length - 1);
    static const char characters[] = "0179ax \n\"'[(-:";
    if (kind == 0)
        g_string_truncate(copy, (size_t)at);
    else if (kind == 1)
        g_string_erase(copy, at, g_rand_int_range(random, 1, MIN(200, (int)text->length - at)));
    else
        copy->str[at] = characters[g_rand_int_range(random, 0, sizeof characters - 1)];
    return g_string_free(copy, false);
}

static void damage_never_changes_the_cables(void **state)
{
    shared_path_or_skip("data/fabrics");
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t syntax = 3; syntax < G_N_ELEMENTS(syntaxes); syntax++) {
        g_autoptr(WeftText) text = shared_text("opensm/ring5-minhop", syntaxes[syntax]);
        g_autoptr(WeftFabric) whole = weft_fabric_read(text, NULL);
        for (size_t i = 0; i < 300; i += cases_a_step(4)) {
            g_autofree char *damaged = damage(text, random, i % 3);
            g_autoptr(GError) error = NULL;
            g_autoptr(WeftFabric) fabric = read_chars(damaged, &error);
            if (fabric)
                assert_same_cables(fabric, whole);
            else if (!g_regex_match_simple("^f:\\d+: ", error->message, 0, 0))
                fail_msg("%s", error->message);
        }
    }
}

static void odd_port_lists(void **state)
{
    assert_metrics(read_chars("$ ibnetdiscover -p\n" PORTS "$ ", NULL),
                   "{'hosts':1,'link_rates':[{'rate':'4xEDR','cables':1}],'warnings':[]}");
    WeftFabric *fabric = read_chars("bad status 110; Connection timed out\n" PORTS, NULL);
    assert_first_warning(fabric, "discovery-errors");
    assert_metrics(fabric, "{'hosts':1}");
    assert_metrics(read_chars(LINK_INFO("01", ACTIVE, DOWN) LINK_INFO("02", ACTIVE, DOWN), NULL),
                   "{'planes':2,'link_rates':[{'rate':'1xFDR10','cables':2}],'warnings':[]}");
    assert_metrics(read_chars("Switch 2 \"s\"\n[1][ext 6] \"a\"[1](a1)\n"
                              "Ca 1 \"a\"\n[1](a1) \"s\"[1][ext 6] # lid 0 lmc 0",
                              NULL),
                   "{'hosts':1,'warnings':[]}");
}

static void port_states(void **state)
{
    g_autoptr(WeftFabric) fabric = read_chars(LINK_INFO("01", ACTIVE, DOWN), NULL);
    const GArray *statuses = fabric->inventory->port_statuses;
    assert_int_equal(statuses->len, 2);
    assert_string_equal(g_array_index(statuses, WeftPortStatus, 0).could_be, "Could be 4X");
    assert_int_equal(g_array_index(statuses, WeftPortStatus, 1).port, 1);
    assert_string_equal(g_array_index(statuses, WeftPortStatus, 1).physical_state, "Disabled");
    g_autoptr(json_t) warnings = json_array();
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    json_decref(weft_inspect_cabling(anatomy, warnings));
    g_autofree char *printed = json_dumps(warnings, 0);
    assert_int_equal(json_array_size(warnings), 3);
    assert_contains(printed, "LID 65535");
    assert_contains(printed, "1 link runs below what both ends support");
    assert_contains(printed, "Could be 4X");
    assert_contains(printed, "s01[2]");
    assert_contains(printed, "Disabled");
    static const char *const not_active[] = {
        LINK_INFO("01", "4X 2.5 Gbps Initialize/  LinkUp", DOWN),
        LINK_INFO("01", ACTIVE, ACTIVE ")==>  \"Port not available\""),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(not_active); i++) {
        WeftFabric *odd = read_chars(not_active[i], NULL);
        assert_first_warning(odd, "port-not-active");
        assert_metrics(odd, "{'hosts':1}");
    }
}

static void slurm_topologies(void **state)
{
    static const char *const cases[][2] = {
        { "switchname = a NODES=n[1-2],n1 LinkSpeed=9 # x\nSwitchName=b \\\n Nodes=\"n[2-3]\"",
          "{'hosts':4,'nodes':3,'planes':2}" },
        { "me@x$ cat t\nSwitchName=t Switches=u,a\nSwitchName=u Switches=t\nSwitchName=a "
          "Nodes=a\nme@x$",
          "{'hosts':1,'switches':3,'switch_links':2}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_metrics(read_chars(cases[i][0], NULL), cases[i][1]);
    g_autoptr(WeftFabric) fabric = read_chars("SwitchName=s Nodes=c[1,3],d7", NULL);
    assert_first_warning(fabric, "no-cable-counts");
    static const char *const names[] = { "c1", "c3", "d7" };
    assert_int_equal(fabric->host_count, G_N_ELEMENTS(names));
    for (uint32_t host = 0; host < G_N_ELEMENTS(names); host++)
        assert_string_equal(fabric->inventory->devices[1 + host].name, names[host]);
}

static void a_written_slurm_topology_reads_back(void **state)
{
    static const char *const specs[] = { "fattree:k=3,n=3", "fattree:ports=8,nodes=8,rails=2" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) plan = weft_fabric_generate(specs[i], NULL);
        g_autoptr(GString) first = g_string_new(NULL);
        g_autoptr(GString) second = g_string_new(NULL);
        assert_true(weft_write_slurm(first, plan, NULL));
        g_autoptr(WeftFabric) back = read_chars(first->str, NULL);
        assert_true(weft_write_slurm(second, back, NULL));
        assert_int_equal(back->host_count, plan->host_count);
        assert_string_equal(second->str, first->str);
    }
}

static void bad_files(void **state)
{
    static const char *const cases[][2] = {
        { "SwitchName=a Nodes=n1\nSwitchName=top Switches=a,b",
          "f:2: no line defines the switch 'b'" },
        { "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "f:2: line 1 already defines" },
        { "SwitchName=a Switches=a", "lists itself" },
        { "SwitchName=a Nodes=n Switches=b", "either Nodes or Switches" },
        { "SwitchName=a Node=n1", "did you mean 'Nodes'" },
        { "SwitchName=a Nodes=n1, n2", "'n2' is no KEY=VALUE" },
        { "SwitchName=a Nodes=n[1-", "f:1: the host list" },
        { "SwitchName=a Nodes=n[1-9999999]", "at most 4096" },
        { "Include more.conf\nSwitchName=a Nodes=n1", "f:1: 'Include more.conf'" },
        { "BlockName=b1 Switches=s[1-4]", "f:1: a block has only" },
        { PORTS "SW 1 3 0x00000000", "f:4: this line is cut short" },
        { PORTS PORTS, "f:5: port 1 of \"S-0000000000000100\" is already cabled" },
        { LINK_INFO("01", ACTIVE, DOWN) LINK_INFO("01", ACTIVE, DOWN), "as that on line 2" },
        { "include \"more.net\"\nSwitch 2 \"s\"", "f:1: weft does not follow ibsim's 'include'" },
        { "Unicast lids [0-15] of switch Lid 2", "routing.tables=f" },
        { "0x100 \"leaf\"", "fabric.names=f" },
    };
    assert_all_refused(read_chars, cases, G_N_ELEMENTS(cases));
}

/* The names of the first switch and host, or the warning or refusal. */
static char *names_under(const char *dump, const char *map)
{
    WeftText text = { .name = (char *)"f", .chars = (char *)dump, .length = strlen(dump) };
    WeftText names = { .name = (char *)"m", .chars = (char *)map, .length = strlen(map) };
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftFabric) fabric = weft_fabric_read_named(&text, &names, &error);
    if (!fabric)
        return g_strdup(error->message);
    const WeftIdentity *devices = fabric->inventory->devices;
    return g_strjoin("|", devices[0].name, devices[1].name, devices[1].node,
                     fabric->warnings->len ? ((WeftWarning *)fabric->warnings->pdata[0])->code : "",
                     NULL);
}

static void name_maps(void **state)
{
    static const char *const cases[][3] = {
        { PORTS, "# c\n0x100\t\"top #1\" # c\n0X0200 n1 HCA-1", "top|n1 HCA-1|n1|" },
        { PORTS, "0x201 \"n2\"", "s|n2|n2|" },
        { PORTS, "0x999 \"x\"", "s|a|a|names-unused" },
        { "SwitchName=s Nodes=0xa1", "0xa1 \"n3 mlx5_0\"", "s|n3 mlx5_0|n3|" },
        { PORTS, "0x100 \"a\"\n0x100 \"b\"", "a|" },
        { PORTS, "0x100 \"cut", "cut|" },
        { PORTS, "0x100\"a\"", "m:1: a line of a node-name map" },
        { PORTS, "0x100 \"\"", "m is no node-name map" },
        { PORTS, "leaf spine", "m is no node-name map" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = names_under(cases[i][0], cases[i][1]);
        assert_contains(found, cases[i][2]);
    }
}

static void a_stored_result_keeps_its_name_map(void **state)
{
    g_autoptr(json_t) result =
        run_json("topo " EXAMPLES "cluster.ibnetdiscover fabric.names=" EXAMPLES "cluster.names");
    g_autofree char *stored = json_dumps(result, 0);
    Finished cables = run_program("topo %s --to cables", scratch_file("stored.json", stored));
    assert_contains(cables.out, "rack 1 top");
    finished_clear(&cables);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_files),
        cmocka_unit_test(all_syntaxes_give_one_graph),
        cmocka_unit_test(damage_never_changes_the_cables),
        cmocka_unit_test(odd_port_lists),
        cmocka_unit_test(port_states),
        cmocka_unit_test(slurm_topologies),
        cmocka_unit_test(a_written_slurm_topology_reads_back),
        cmocka_unit_test(bad_files),
        cmocka_unit_test(name_maps),
        cmocka_unit_test(a_stored_result_keeps_its_name_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
