/* Warnings on cabling: none on a sound fabric, and the right one for each fault made in it. */
#include "fabric/inspection/inspection.h"
#include "fabric/names.h"
#include "fabric/open.h"
#include "routing/routes.h"
#include "support/program.h"

#include <string.h>

/* As if it had been read from a file. */
static WeftFabric *as_dump(WeftFabric *fabric)
{
    WeftFabric generated = *fabric;
    weft_inventory_start(fabric);
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        g_autofree char *name = weft_device_name(&generated, device);
        g_autofree char *node = weft_is_switch(fabric, device)
                                    ? NULL
                                    : weft_host_node(&generated, device - fabric->switch_count);
        weft_identify(fabric, device, (WeftIdentity){ name, .node = node, .port_number = 1 });
    }
    return fabric;
}

static json_t *inspect(const WeftFabric *fabric)
{
    json_t *warnings = json_array();
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    json_decref(weft_inspect_cabling(anatomy, warnings));
    return warnings;
}

static void assert_sound(WeftFabric *generated)
{
    g_autoptr(WeftFabric) fabric = as_dump(generated);
    g_autoptr(json_t) warnings = inspect(fabric);
    if (json_array_size(warnings) > 0)
        fail_msg("%u switches, %u hosts: %s", fabric->switch_count, fabric->host_count,
                 text_at(warnings, "0.message"));
}

/* Groups without a host would pass for the upper levels of a tree. */
static WeftFabric *settled_dragonfly(GRand *random)
{
    for (;;) {
        g_autoptr(WeftFabric) fabric = random_dragonfly(random);
        WeftDragonfly shape = fabric->dragonfly;
        if (weft_host_switch(fabric, fabric->host_count - 1) >=
            (shape.groups - 1) * (shape.leaves + shape.spines))
            return g_steal_pointer(&fabric);
    }
}

static void intact_fabrics_raise_no_alarm(void **state)
{
    static const char *const specs[] = {
        "fattree:k=4,n=4",
        "fattree:ports=36,hosts=700,oversubscription=3:1",
        "fattree:ports=16,nodes=31,rails=4,storage=3,management=4",
        "fattree:ports=64,nodes=4,rails=4",
        "fattree:hosts=60,down=8x8,top=3,uplinks=7",
        "fattree:hosts=250,down=8x4x8,up=4x2,cables=2x3",
        "dragonfly+:p=4,leaves=4,spines=4,h=4",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++)
        assert_sound(generate(specs[i]));
    WeftFabric *(*const shapes[])(GRand *) = { random_grid, random_tree, random_hyperx,
                                               settled_dragonfly };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t i = 0; i < 2000 / cases_a_step(10); i++)
        assert_sound(shapes[i % 4](random));
}

static uint32_t port_of(const WeftFabric *fabric, const char *name, uint32_t number)
{
    uint32_t at = 0;
    assert_true(weft_find_switch(fabric, name, &at, NULL));
    return fabric->first_port[at] + number - 1;
}

/* Returns the port that it led to. */
static uint32_t unplug(WeftFabric *fabric, uint32_t port)
{
    uint32_t peer = fabric->ports[port].peer;
    fabric->ports[port].peer = fabric->ports[peer].peer = WEFT_NONE;
    return peer;
}

static void plug(WeftFabric *fabric, uint32_t port, uint32_t peer)
{
    assert_true(fabric->ports[port].peer == WEFT_NONE && fabric->ports[peer].peer == WEFT_NONE);
    fabric->ports[port].peer = peer;
    fabric->ports[peer].peer = port;
}

static void assert_only_warning(const WeftFabric *fabric, const char *code, const char *words)
{
    g_autoptr(json_t) warnings = inspect(fabric);
    g_autofree char *printed = json_dumps(warnings, 0);
    assert_contains(printed, words);
    assert_string_equal(text_at(warnings, "0.code"), code);
    assert_int_equal(json_array_size(warnings), 1);
}

static void any_missing_cable_of_a_tree_is_named(void **state)
{
    g_autoptr(WeftFabric) tree = as_dump(generate("fattree:k=4,n=3"));
    for (uint32_t port = 0; port < tree->first_port[tree->switch_count]; port++) {
        uint32_t peer = tree->ports[port].peer;
        if (peer < port || peer >= weft_host_port(tree, 0))
            continue;
        g_autofree char *near = weft_port_name(tree, port), *far = weft_port_name(tree, peer);
        g_autofree char *words = g_strdup_printf("[\"%s\", \"%s\"]", near, far);
        unplug(tree, port);
        assert_only_warning(tree, "missing-uplinks", words);
        plug(tree, port, peer);
    }
}

/* Ports 1 to 4 of a leaf hold hosts, and 5 to 10 lead up. Every switch has ports 15 and 16 free. */
static WeftFabric *roomy_tree(void)
{
    return as_dump(generate("fattree:nodes=12,rails=2,down=4x6,up=3,cables=2,ports=16"));
}

static void extra_cables_are_odd(void **state)
{
    static const char *const cases[][3] = {
        { "leaf1", "leaf1", "loopback" },
        { "leaf1", "leaf4", "same-level-cable" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftFabric) tree = roomy_tree();
        plug(tree, port_of(tree, cases[i][0], 15), port_of(tree, cases[i][1], 16));
        assert_only_warning(tree, cases[i][2], "leaf1[15]\", \"leaf");
    }
    g_autoptr(WeftFabric) tree = as_dump(generate("fattree:hosts=64,down=4x4x4,up=4x4,ports=8"));
    plug(tree, port_of(tree, "core0", 7), port_of(tree, "core5", 8));
    assert_only_warning(tree, "same-level-cable", "core0[7]\", \"core5[8]");
}

static void moved_cables_are_odd(void **state)
{
    static const char *const cases[][4] = {
        { "leaf2", "spine1", "host-on-spine", "spine1[16]\", \"node4-rail0" },
        { "leaf2", "leaf3", "wrong-rail", "node4 has rails that share a leaf" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftFabric) tree = roomy_tree();
        plug(tree, unplug(tree, port_of(tree, cases[i][0], 1)), port_of(tree, cases[i][1], 16));
        assert_only_warning(tree, cases[i][2], cases[i][3]);
    }
    g_autoptr(WeftFabric) tree = roomy_tree();
    unplug(tree, port_of(tree, "leaf2", 5));
    plug(tree, port_of(tree, "leaf2", 5), port_of(tree, "spine2", 16));
    assert_only_warning(tree, "uneven-uplinks", "leaf2 has 1 cable to spine0 and 3 to spine2");

    g_autoptr(WeftFabric) deep = as_dump(generate("fattree:hosts=64,down=4x4x4,up=4x4,ports=8"));
    plug(deep, unplug(deep, port_of(deep, "leaf0", 1)), port_of(deep, "core3", 8));
    assert_only_warning(deep, "host-on-spine", "core3[8]\", \"host0");
}

static void a_leaf_without_hosts_is_still_a_leaf(void **state)
{
    g_autoptr(json_t) document = run_json(
        "check %s", scratch_file("idle.edges", "hosts=0\nhosts=2 a,b\na s\na t\na u\nb s\nb t\n"
                                               "b u\nc s\nc t\n"));
    assert_contains(text_at(document, "warnings.0.message"),
                    "c has 2 uplinks where its peers have 3");
}

static void slow_and_narrow_links_are_told_apart(void **state)
{
    g_autoptr(json_t) document = run_json(
        "check %s", scratch_file("rates.edges", "hosts=0\nhosts=2 a,b,c\na s 4xHDR\na t 1xHDR\n"
                                                "b s 4xEDR\nb t 4xHDR\nc s 4xHDR\nc t 4xHDR\n"));
    assert_string_equal(text_at(document, "warnings.0.code"), "narrow-link");
    assert_string_equal(text_at(document, "warnings.1.code"), "slow-link");
    assert_contains(text_at(document, "warnings.1.ports.0"), "b[");
    assert_contains(text_at(document, "bottlenecks.0.from"), "a[");
    assert_int_equal(json_array_size(json_at(document, "warnings")), 2);
}

static size_t count_ports(json_t *document, const char *code)
{
    size_t ports = 0;
    json_t *warnings = json_at(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (g_str_equal(text_at(json_array_get(warnings, i), "code"), code))
            ports += json_array_size(json_at(json_array_get(warnings, i), "ports"));
    return ports;
}

/* The cables that the files' own notes count, and those that 31 leaves of 18 uplinks lack. */
static void real_dumps_show_their_known_faults(void **state)
{
    const char *folder = shared_path_or_skip("data/fabrics/real");
    static const struct {
        const char *file, *code;
        size_t cables;
    } cases[] = {
        { "psmn-x5", "slow-link", 23 },
        { "lab-loopback", "loopback", 2 },
        { "manpage-lmc", "narrow-link", 2 },
        { "ndr-dgx", "missing-uplinks", 31 * 18 - 532 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) document = run_json("check %s/%s.ibnetdiscover", folder, cases[i].file);
        assert_int_equal(count_ports(document, cases[i].code), 2 * cases[i].cables);
    }
    g_auto(Finished) page = run_program("check %s/ndr-dgx.ibnetdiscover", folder);
    assert_contains(page.err, "4 more of the kind missing-uplinks");
}

static json_t *with_code(json_t *document, const char *code)
{
    json_t *found = json_array(), *warnings = json_at(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (g_str_equal(text_at(json_array_get(warnings, i), "code"), code))
            json_array_append(found, json_array_get(warnings, i));
    return found;
}

static void an_absent_leaf_explains_its_nodes(void **state)
{
    const char *path = shared_path_or_skip("data/fabrics/real/ndr-dgx.ibnetdiscover");
    g_autoptr(json_t) document = run_json("check %s", path),
                      swaps = with_code(document, "wrong-rail");
    assert_string_equal(text_at(document, "warnings.0.code"), "missing-switch");
    assert_contains(text_at(document, "warnings.0.devices.0"), "IBLEAF-03-01");
    json_t *effects = json_at(document, "warnings.0.effects");
    assert_int_equal(json_array_size(effects), 10);
    for (size_t i = 0; i < json_array_size(effects); i++)
        assert_contains(text_at(json_array_get(effects, i), "devices.0"), "a05-p1-dgx-01-");
    assert_contains(text_at(swaps, "0.message"), "b08-p1-dgx-08-c01 has HCA-5 and HCA-6");
    assert_contains(text_at(swaps, "0.cables.0.to"), "IBLEAF-04-08");
    assert_contains(text_at(swaps, "0.cables.0.note"), "IBLEAF-03-08");
    /* The rest are the twelve leaves that lack uplinks. */
    assert_int_equal(json_array_size(json_at(document, "warnings")), 2 + 12);

    g_auto(Finished) both = run_shell("\"$0\" check %s 2>&1", path);
    assert_true(g_str_has_prefix(both.out, "1 error and 13 warnings. The worst: A leaf is absent"));
    assert_contains(both.out, "\n119 compute nodes with 4 rails in 8 scalable units");
    assert_contains(both.out, "Not judged:\n  The nodes and rails of 72 unnamed adapters");
    assert_null(strstr(both.out, "weft: warning"));
}

static void ports_without_a_lid_have_no_route(void **state)
{
    const char *path = shared_path_or_skip("data/fabrics/real/hdr-director-putty.ibnetdiscover");
    g_auto(Finished) finished = run_program("check %s --json", path);
    assert_int_equal(finished.status, 1);
    g_autoptr(json_t) document = json_loads(finished.out, 0, NULL);
    assert_int_equal(number_at(document, "unreachable_pairs"),
                     2328 * 2327 - (2328 - 631) * (2327 - 631));
    g_autoptr(json_t) lids = with_code(document, "invalid-lid"),
                      gaps = with_code(document, "missing-adapter");
    assert_int_equal(json_array_size(json_at(lids, "0.cables")), 631);
    assert_string_equal(text_at(lids, "0.effects.0.code"), "unreachable");
    assert_string_equal(text_at(document, "faults.0.follows_from"), "invalid-lid");
    assert_contains(text_at(lids, "1.devices.0"), "0903-01ib0");
    /* The last is a leaf with seven unnamed adapters, and a free port among them. */
    static const char *const ports[] = { "0904-06ib0:MQM8700/U1[9]", "0906-02ib0:MQM8700/U1[8]",
                                         "0906-18ib0:MQM8700/U1[15]", "0904-20ib0:MQM8700/U1[14]" };
    assert_int_equal(json_array_size(gaps), G_N_ELEMENTS(ports));
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        assert_contains(text_at(json_array_get(gaps, i), "ports.0"), ports[i]);
    assert_int_equal(number_at(document, "anatomy.directors"), 4);
    assert_int_equal(json_array_size(json_at(document, "warnings")), 2 + 4 + 5);
}

/* Two more nodes are named like the rest, but have one cable each, to a leaf of their own. */
static void a_plan_lacks_the_same_three_adapters(void **state)
{
    const char *path = shared_path_or_skip("data/operations/switch-to-host.ndt");
    g_auto(Finished) finished = run_program("check %s --json", path);
    g_autoptr(json_t) document = json_loads(finished.out, 0, NULL);
    g_autoptr(json_t) gaps = with_code(document, "missing-adapter");
    assert_int_equal(json_array_size(gaps), 3);
}

static void management_leaves_are_not_held_to_compute(void **state)
{
    const char *path = shared_path_or_skip("data/fabrics/real/selene-compute.ibnetdiscover");
    g_autoptr(WeftText) text = weft_text_read(path, NULL);
    g_autoptr(WeftFabric) fabric = weft_fabric_read(text, NULL);
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    g_autoptr(GArray) compute = weft_hosts_in_role(anatomy, WEFT_ROLE_COMPUTE);
    assert_int_equal(compute->len, 458 * 8);
    assert_int_equal(anatomy->unit_count, 200 / 8);
    g_autoptr(json_t) warnings = inspect(fabric);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        assert_string_equal(text_at(json_array_get(warnings, i), "cables.0.note"),
                            "likely missing");
}

static void a_split_fabric_opens_the_report(void **state)
{
    const char *path =
        scratch_file("split.conf", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\n");
    g_auto(Finished) finished = run_program("check %s", path);
    assert_true(g_str_has_prefix(finished.out, "1 error: 8 ordered pairs of hosts have no route"));
    assert_contains(finished.out, "parts that no cable joins");
}

static void a_taper_is_stated(void **state)
{
    const char *path =
        scratch_file("taper.conf", "SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n[4-6]\n"
                                   "SwitchName=top Switches=a,b\n");
    g_auto(Finished) finished = run_program("check %s", path);
    assert_contains(finished.out, "A usual leaf has 3 hosts and only 1 uplink.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intact_fabrics_raise_no_alarm),
        cmocka_unit_test(any_missing_cable_of_a_tree_is_named),
        cmocka_unit_test(extra_cables_are_odd),
        cmocka_unit_test(moved_cables_are_odd),
        cmocka_unit_test(a_leaf_without_hosts_is_still_a_leaf),
        cmocka_unit_test(slow_and_narrow_links_are_told_apart),
        cmocka_unit_test(real_dumps_show_their_known_faults),
        cmocka_unit_test(an_absent_leaf_explains_its_nodes),
        cmocka_unit_test(ports_without_a_lid_have_no_route),
        cmocka_unit_test(a_plan_lacks_the_same_three_adapters),
        cmocka_unit_test(management_leaves_are_not_held_to_compute),
        cmocka_unit_test(a_split_fabric_opens_the_report),
        cmocka_unit_test(a_taper_is_stated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
