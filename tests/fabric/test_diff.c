/* weft diff: known changes to generated and real fabrics must come back, and nothing else. */
#include "fabric/builder.h"
#include "fabric/diff/differences.h"
#include "fabric/inventory.h"
#include "fabrics.h"
#include "support/program.h"

typedef enum {
    KEEPS_GUIDS,
    KEEPS_NAMES,
    KEEPS_PORTS,
    KEEPS_GRAPH
} Keeps;
typedef enum {
    CUT,
    SLOW,
    SWAP,
    MOVE,
    ADD,
    CHANGE_COUNT
} Change;

static const char *const codes[] = { "missing-cable", "degraded-cable", "swapped-cables",
                                     "moved-cable", "extra-cable" };

enum {
    SPARE_PORTS = 1
};
#define FULL_RATE 100e9

/* With no `random`, leaves the numbers in order. */
static void number(uint32_t *numbers, uint32_t first, uint32_t end, GRand *random)
{
    for (uint32_t i = first; i < end; i++) {
        uint32_t j = random ? first + draw_below(random, i - first + 1) : i;
        numbers[i] = j == i ? i : numbers[j];
        numbers[j] = i;
    }
}

static void identify(WeftFabric *copy, uint32_t device, uint32_t original, Keeps keeps)
{
    g_autofree char *name = keeps == KEEPS_NAMES ? g_strdup_printf("d%u", original)
                                                 : g_strdup_printf("k%d-%u", keeps, device);
    weft_identify(copy, device,
                  (WeftIdentity){ .name = name,
                                  .node = name,
                                  .host_class = WEFT_CLASS_COMPUTE,
                                  .port_number = 1,
                                  .guid = original + (keeps == KEEPS_GUIDS ? 1 : 1 << 20) });
}

/* Gives each switch a spare port and each cable a rate. With `random`, shuffles the devices. */
static WeftFabric *copy_of(const WeftFabric *fabric, Keeps keeps, GRand *random)
{
    uint32_t switches = fabric->switch_count, devices = weft_device_count(fabric);
    g_autofree uint32_t *originals = g_new(uint32_t, devices);
    number(originals, 0, switches, random);
    number(originals, switches, devices, random);
    WeftBuilder builder;
    WeftFabricSize size = { switches, fabric->host_count,
                            weft_host_port(fabric, 0) + SPARE_PORTS * switches, 256 };
    assert_true(weft_builder_start(&builder, size, NULL));
    for (uint32_t device = 0; device < switches; device++)
        weft_add_switch(&builder, weft_radix(fabric, originals[device]) + SPARE_PORTS);
    g_autofree uint32_t *places = g_new0(uint32_t, fabric->port_count);
    for (uint32_t device = 0; device < devices; device++) {
        uint32_t first = fabric->first_port[originals[device]];
        uint32_t radix = weft_radix(fabric, originals[device]);
        number(places + first, 0, radix, keeps == KEEPS_GRAPH ? random : NULL);
        for (uint32_t port = first; port < first + radix; port++)
            places[port] += device < switches ? builder.fabric->first_port[device]
                                              : weft_host_port(builder.fabric, device - switches);
    }
    uint32_t type = weft_add_link_type(&builder, (WeftLinkType){ .bits_per_s = FULL_RATE });
    weft_add_link_type(&builder, (WeftLinkType){ .bits_per_s = FULL_RATE / 4 });
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].peer < port)
            weft_add_cable(&builder, places[port], places[fabric->ports[port].peer], type);
    WeftFabric *copy = weft_builder_finish(&builder);
    weft_inventory_start(copy);
    for (uint32_t device = 0; device < devices; device++)
        identify(copy, device, originals[device], keeps);
    return copy;
}

static void plug(WeftFabric *fabric, uint32_t port, uint32_t peer)
{
    fabric->ports[port].peer = peer;
    fabric->ports[peer].peer = port;
    fabric->ports[peer].link_type = fabric->ports[port].link_type;
}

/* A cable between two switches that no change has touched yet. */
static uint32_t draw_cable(const WeftFabric *fabric, bool *touched, GRand *random)
{
    for (;;) {
        uint32_t port = draw_below(random, weft_host_port(fabric, 0));
        uint32_t near = fabric->ports[port].device, far = weft_neighbour(fabric, port);
        if (weft_is_switch(fabric, far) && !touched[near] && !touched[far]) {
            touched[near] = touched[far] = true;
            return port;
        }
    }
}

static uint32_t spare_beside(const WeftFabric *fabric, uint32_t port)
{
    return fabric->first_port[fabric->ports[port].device + 1] - 1;
}

/* Returns a port that the difference must name. */
static uint32_t make_change(WeftFabric *fabric, Change change, bool *touched, GRand *random)
{
    uint32_t port = draw_cable(fabric, touched, random), peer = fabric->ports[port].peer;
    if (change == CUT) {
        fabric->ports[port].peer = fabric->ports[peer].peer = WEFT_NONE;
    } else if (change == SLOW) {
        fabric->ports[port].link_type = ++fabric->ports[peer].link_type;
    } else if (change == SWAP) {
        uint32_t other = draw_cable(fabric, touched, random);
        plug(fabric, port, fabric->ports[other].peer);
        plug(fabric, other, peer);
    } else if (change == MOVE) {
        plug(fabric, port, spare_beside(fabric, peer));
        fabric->ports[peer].peer = WEFT_NONE;
    } else {
        port = spare_beside(fabric, port);
        plug(fabric, port, spare_beside(fabric, peer));
    }
    return port;
}

static json_t *differences_of(const WeftFabric *planned, const WeftFabric *found)
{
    g_autoptr(WeftWiring) plan = weft_wiring_new(planned);
    g_autoptr(WeftWiring) dump = weft_wiring_new(found);
    g_autoptr(WeftMatch) match = weft_match_devices(plan, dump);
    return weft_list_differences(match, 0);
}

/* How many have the code and, unless it is NULL, the port. */
static size_t count_of(json_t *differences, const char *code, const char *port)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(differences); i++) {
        json_t *difference = json_array_get(differences, i);
        json_t *ports = json_object_get(difference, "ports");
        bool has_port = !port;
        for (size_t j = 0; port && j < json_array_size(ports); j++)
            has_port |= g_str_equal(json_string_value(json_array_get(ports, j)), port);
        count += has_port && g_str_equal(text_at(difference, "code"), code);
    }
    return count;
}

static void check_changes_come_back(const WeftFabric *fabric, const char *name, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Keeps keeps = seed % 4 < KEEPS_PORTS ? seed % 4 : KEEPS_PORTS;
    g_autoptr(WeftFabric) plan = copy_of(fabric, KEEPS_NAMES, NULL);
    for (uint32_t device = 0; device < weft_device_count(plan); device++)
        plan->inventory->devices[device].guid = device + 1;
    g_autoptr(WeftFabric) dump = copy_of(fabric, keeps, random);
    g_autofree bool *touched = g_new0(bool, fabric->switch_count);
    uint32_t count = draw_below(random, MIN(fabric->switch_count / 12, 4) + 2), ports[5];
    Change changes[5];
    for (uint32_t i = 0; i < count; i++) {
        changes[i] = draw_below(random, CHANGE_COUNT);
        ports[i] = make_change(dump, changes[i], touched, random);
    }
    g_autoptr(json_t) differences = differences_of(plan, dump);
    bool is_right = json_array_size(differences) == count;
    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *port = weft_port_name(dump, ports[i]);
        is_right &= count_of(differences, codes[changes[i]], port) == 1;
    }
    if (!is_right)
        fail_msg("%s, seed %u: %u changes, but %zu differences: %.900s", name, seed, count,
                 json_array_size(differences), json_dumps(differences, 0));
}

static const char *const specs[] = {
    "fattree:k=6,n=2", "fattree:k=4,n=3", "fattree:ports=12,hosts=100", "torus:6x6",  "torus:4x4x4",
    "mesh:5x7",        "hypercube:5",     "dragonfly:p=2,a=4,h=2",      "hyperx:4x5",
};

static void changes_to_generated_fabrics_come_back(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) fabric = weft_fabric_generate(specs[i], NULL);
        for (uint32_t seed = 0; seed < 24 / cases_a_step(6); seed++)
            check_changes_come_back(fabric, specs[i], seed);
    }
}

static void changes_to_real_fabrics_come_back(void **state G_GNUC_UNUSED)
{
    const char *paths[] = { shared_path_or_skip("data/fabrics/real/psmn-x5.ibnetdiscover"),
                            shared_path_or_skip("data/fabrics/real/ndr-dgx.ibnetdiscover") };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(WeftFabric) fabric = read_file(paths[i], NULL);
        for (uint32_t seed = 0; seed < 8 / cases_a_step(2); seed++)
            check_changes_come_back(fabric, paths[i], seed);
    }
}

static void a_cut_is_found_without_names_or_port_numbers(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i += cases_a_step(3)) {
        g_autoptr(WeftFabric) fabric = weft_fabric_generate(specs[i], NULL);
        g_autoptr(WeftFabric) dump = copy_of(fabric, KEEPS_GRAPH, random);
        g_autofree bool *touched = g_new0(bool, fabric->switch_count);
        make_change(dump, CUT, touched, random);
        g_autoptr(json_t) differences = differences_of(fabric, dump);
        size_t others = json_array_size(differences);
        for (size_t j = 0; j < json_array_size(differences); j++)
            others -=
                json_is_false(json_object_get(json_array_get(differences, j), "wrong_neighbour"));
        if (others != 1 || count_of(differences, "missing-cable", NULL) != 1)
            fail_msg("%s: %zu differences besides those of ports, of which %zu missing cables",
                     specs[i], others, count_of(differences, "missing-cable", NULL));
    }
}

static json_t *run_diff(const char *planned, const char *found, size_t count)
{
    g_auto(Finished) run = run_program("diff %s %s --json", planned, found);
    json_t *document = json_loads(run.out, 0, NULL);
    if (run.status != (count > 0) || json_array_size(json_at(document, "differences")) != count)
        fail_msg("%s and %s: %s", planned, found, run.err);
    return document;
}

static void the_cut_cable_of_ft36_is_named(void **state G_GNUC_UNUSED)
{
    const char *whole = shared_path_or_skip("data/fabrics/opensm/ft36-ftree/ibnetdiscover.txt");
    const char *cut = shared_path_or_skip("data/fabrics/opensm/ft36-cut-ftree/ibnetdiscover.txt");
    g_autoptr(json_t) dumps = run_diff(whole, cut, 1);
    assert_int_equal(count_of(json_at(dumps, "differences"), "missing-cable", "leaf02[9]"), 1);
    assert_int_equal(number_at(dumps, "matched.by_guid"), 48);
    g_autoptr(json_t) back = run_diff(cut, whole, 1);
    assert_int_equal(count_of(json_at(back, "differences"), "extra-cable", "spine02[3]"), 1);
    g_autoptr(json_t) spec = run_diff("fattree:k=6,n=2", cut, 1);
    assert_int_equal(count_of(json_at(spec, "differences"), "missing-cable", "leaf02[9]"), 1);
    assert_int_equal(number_at(spec, "matched.by_structure"), 48);
}

static void every_syntax_is_the_same_fabric(void **state G_GNUC_UNUSED)
{
    const char *folder = shared_path_or_skip("data/fabrics/opensm/syntax-lmc1");
    const char *names[] = { "iblinkinfo.txt", "iblinkinfo-line.txt", "ibnetdiscover-f.txt",
                            "ibnetdiscover-g.txt", "ibnetdiscover-p.txt" };
    g_autofree char *plain = g_build_filename(folder, "ibnetdiscover.txt", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *other = g_build_filename(folder, names[i], NULL);
        json_decref(run_diff(plain, other, 0));
    }
    /* The net file asks for EDR and FDR10 on two cables that the dump shows at QDR. */
    g_autofree char *net = g_build_filename(folder, "fabric.net", NULL);
    g_autoptr(json_t) document = run_diff(net, plain, 2);
    assert_int_equal(count_of(json_at(document, "differences"), "degraded-cable", NULL), 2);
}

static void a_site_agrees_with_its_slurm_file(void **state G_GNUC_UNUSED)
{
    const char *slurm = shared_path_or_skip("data/fabrics/real/psmn-x5.topology.conf");
    const char *dump = shared_path_or_skip("data/fabrics/real/psmn-x5.ibnetdiscover");
    g_autoptr(json_t) document = run_diff(slurm, dump, 0);
    assert_int_equal(number_at(document, "matched.by_guid"), 11 + 3);
    assert_true(json_is_false(json_at(document, "ports_compared")));
    json_decref(run_diff(dump, slurm, 0));
}

static void a_plan_is_the_same_as_what_is_written_from_it(void **state G_GNUC_UNUSED)
{
    const char *spec = "fattree:ports=8,nodes=7,rails=2,storage=2", *path = scratch_path("plan");
    const char *formats[] = { "ibnetdiscover", "cables", "slurm" };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_auto(Finished) run = run_program("topo %s --to %s -o %s", spec, formats[i], path);
        assert_int_equal(run.status, 0);
        json_decref(run_diff(spec, path, 0));
    }
}

#define HOST(name, guid, port)                                                                     \
    "Ca 1 \"H-000000000000" guid "\" # \"" name "\"\n[1] \"S-0000000000000001\"[" port "]\n"
#define TO(guid, port) "[" port "] \"H-000000000000" guid "\"[1]\n"
#define SWITCH "Switch 8 \"S-0000000000000001\" # \"sw\"\n"

static void devices_are_missing_extra_and_replaced(void **state G_GNUC_UNUSED)
{
    g_autoptr(WeftFabric) before =
        read_chars(SWITCH TO("00a0", "1") TO("00b0", "2") TO("00c0", "3") TO("00d0", "4")
                       HOST("a", "00a0", "1") HOST("b", "00b0", "2") HOST("c", "00c0", "3")
                           HOST("d", "00d0", "4"),
                   NULL);
    g_autoptr(WeftFabric) after =
        read_chars(SWITCH TO("00a0", "1") TO("00b0", "2") TO("00c1", "3") TO("00e0", "5")
                       HOST("renamed", "00a0", "1") HOST("b", "00b0", "2") HOST("c", "00c1", "3")
                           HOST("e", "00e0", "5"),
                   NULL);
    g_autoptr(json_t) differences = differences_of(before, after);
    assert_int_equal(json_array_size(differences), 3);
    assert_int_equal(count_of(differences, "replaced-device", "sw[3]"), 1);
    assert_int_equal(count_of(differences, "missing-device", "sw[4]"), 1);
    assert_int_equal(count_of(differences, "extra-device", "sw[5]"), 1);
}

static void a_dead_leaf_is_one_difference(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_path("dead-leaf");
    g_auto(Finished) written =
        run_shell("\"$0\" topo fattree:k=4,n=2 --to cables | grep -v leaf3 > %s", path);
    assert_int_equal(written.status, 0);
    g_auto(Finished) run = run_program("diff fattree:k=4,n=2 %s", path);
    assert_contains(run.out,
                    "1 difference from the plan: switch leaf3 is missing, and with it 4 hosts.");
    assert_null(strstr(run.out, "belongs on"));
    g_autoptr(json_t) document = run_diff("fattree:k=4,n=2", path, 5);
    assert_string_equal(text_at(document, "differences.4.follows_from"), "leaf3");
}

static void names_that_only_resemble_a_specs_do_not_mislead(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_path("shifted");
    g_auto(Finished) run = run_shell("\"$0\" topo fattree:k=4,n=2 --to cables | sed "
                                     "'s/leaf0/leaf4/; s/spine0/spine4/; s/leaf1/leaf0/' > %s",
                                     path);
    assert_int_equal(run.status, 0);
    g_autoptr(json_t) document = run_diff("fattree:k=4,n=2", path, 0);
    assert_true(number_at(document, "matched.by_structure") > 0);
}

static void port_numbers_can_be_left_out(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_path("renumbered");
    g_auto(Finished) written = run_shell("\"$0\" topo fattree:k=4,n=2 --to cables | awk -F, -v "
                                         "OFS=, 'NR > 1 { $5 = 9 - $5 } 1' > %s",
                                         path);
    assert_int_equal(written.status, 0);
    g_auto(Finished) strict = run_program("diff fattree:k=4,n=2 %s", path);
    assert_int_equal(strict.status, 1);
    assert_contains(strict.err, "only in port numbers; --ignore-ports");
    g_auto(Finished) lenient = run_program("diff fattree:k=4,n=2 %s --ignore-ports --csv", path);
    assert_int_equal(lenient.status, 0);
    assert_string_equal(
        lenient.out, "code,device,planned,found,wrong_neighbour,planned_rate,found_rate,message\n");
    g_auto(Finished) cut =
        run_shell("sed '$d' %s | \"$0\" diff fattree:k=4,n=2 - --ignore-ports", path);
    assert_contains(cut.out, "missing-cable");
    assert_contains(cut.err, "has 1 difference");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_to_generated_fabrics_come_back),
        cmocka_unit_test(changes_to_real_fabrics_come_back),
        cmocka_unit_test(a_cut_is_found_without_names_or_port_numbers),
        cmocka_unit_test(the_cut_cable_of_ft36_is_named),
        cmocka_unit_test(every_syntax_is_the_same_fabric),
        cmocka_unit_test(a_site_agrees_with_its_slurm_file),
        cmocka_unit_test(a_plan_is_the_same_as_what_is_written_from_it),
        cmocka_unit_test(devices_are_missing_extra_and_replaced),
        cmocka_unit_test(port_numbers_can_be_left_out),
        cmocka_unit_test(a_dead_leaf_is_one_difference),
        cmocka_unit_test(names_that_only_resemble_a_specs_do_not_mislead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
