/* Fat trees from plans: their counts, cables, names and metrics. */
#include "fabric/bisection.h"
#include "fabric/diameter.h"
#include "fabric/distance.h"
#include "fabric/tree_layout.h"
#include "fabrics.h"
#include "random_plan.h"
#include "support/generate.h"
#include "support/refusal.h"

enum {
    SEEDS = 300,
};

#define SUPERPOD "fattree:ports=64,nodes=31,rails=8,management=4"

static void assert_text(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    g_free(actual);
}

static void assert_counts(const WeftFabric *fabric, const WeftTreeCounts *counts)
{
    assert_int_equal(fabric->host_count, counts->hosts);
    assert_int_equal(fabric->switch_count, counts->switches);
    uint64_t cables = 0;
    for (uint32_t level = 0, first = 0; level < fabric->tree.level_count; level++) {
        uint32_t end = first + (uint32_t)counts->switches_by_level[level], downward = 0;
        for (uint32_t port = fabric->first_port[first]; port < fabric->first_port[end]; port++) {
            uint32_t next = weft_neighbour(fabric, port);
            downward += next < first || (next != WEFT_NONE && !weft_is_switch(fabric, next));
        }
        assert_int_equal(downward, counts->cables_by_level[level]);
        cables += downward;
        first = end;
    }
    assert_int_equal(cables, counts->cables);
}

static void test_a_plan_and_its_spec_build_what_was_counted(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SEEDS; i++) {
        WeftTreePlan plan = random_plan(random, true);
        WeftTreeCounts counts;
        assert_true(weft_tree_plan_count(&plan, &counts, NULL));
        g_autofree char *spec = weft_tree_plan_spec(&plan);
        g_autoptr(WeftFabric) fabric = generate(spec);
        g_autoptr(WeftFabric) direct = weft_tree_plan_build(&plan, NULL);
        assert_counts(fabric, &counts);
        assert_int_equal(fabric->port_count, direct->port_count);
        assert_memory_equal(fabric->ports, direct->ports, fabric->port_count * sizeof(WeftPort));
        uint32_t planes;
        g_free(weft_switch_planes(fabric, &planes));
        assert_int_equal(planes, 1);
    }
}

static void test_hosts_are_found_by_name_and_ranked_by_place(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < SEEDS; i++) {
        WeftTreePlan plan = random_plan(random, true);
        g_autoptr(WeftFabric) fabric = weft_tree_plan_build(&plan, NULL);
        for (uint32_t host = 0, found; host < fabric->host_count; host++) {
            g_autofree char *name = weft_device_name(fabric, fabric->switch_count + host);
            assert_true(weft_find_host(fabric, name, &found, NULL));
            assert_int_equal(found, host);
            uint32_t rank = 0;
            for (uint32_t port = 0; port < fabric->ports[weft_host_port(fabric, host)].peer; port++)
                rank += fabric->ports[port].peer != WEFT_NONE &&
                        !weft_is_switch(fabric, weft_neighbour(fabric, port));
            uint32_t place = weft_tree_host_place(&fabric->tree, host);
            assert_int_equal(weft_tree_hosts_before(&fabric->tree, place), rank);
        }
    }
}

/* From the name of each cabled port to that of its peer. */
static GHashTable *cables_of(const WeftTreePlan *plan)
{
    g_autoptr(WeftFabric) fabric = weft_tree_plan_build(plan, NULL);
    GHashTable *cables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].peer != WEFT_NONE)
            g_hash_table_insert(cables, weft_port_name(fabric, port),
                                weft_port_name(fabric, fabric->ports[port].peer));
    return cables;
}

static void test_growing_moves_no_cable(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < SEEDS; i++) {
        WeftTreePlan plan = random_plan(random, true);
        plan.storage = plan.management = 0;
        g_autoptr(GHashTable) later = cables_of(&plan);
        plan.hosts = plan.rails * up_to(random, plan.hosts / plan.rails);
        g_autoptr(GHashTable) earlier = cables_of(&plan);
        GHashTableIter iter;
        g_hash_table_iter_init(&iter, earlier);
        for (void *port, *peer; g_hash_table_iter_next(&iter, &port, &peer);)
            assert_int_equal(g_strcmp0(g_hash_table_lookup(later, port), peer), 0);
    }
}

static void test_metrics_agree_with_search(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < SEEDS; i++) {
        WeftTreePlan plan = random_plan(random, true);
        g_autoptr(WeftFabric) fabric = weft_tree_plan_build(&plan, NULL);
        WeftFabric graph = *fabric;
        graph.shape = WEFT_SHAPE_IRREGULAR;
        graph.tree.level_count = 0;
        assert_int_equal(weft_switch_diameter(fabric), weft_switch_diameter(&graph));
        WeftBisection known = weft_bisection(fabric), searched = weft_bisection(&graph);
        assert_true(known.links <= searched.links);
        if (searched.exact)
            assert_int_equal(known.links, searched.links);
    }
}

static void test_short_forms(void **state)
{
    const char *const cases[][2] = {
        { "fattree:ports=36,hosts=648,oversubscription=3:1",
          "{'switches':33,'switch_links':216,'bisection_links':108,'bisection_exact':true}" },
        { "fattree:ports=48,hosts=108,oversubscription=3", "{'switches':4,'switch_links':36}" },
        { "fattree:ports=40,hosts=800,split=2,oversubscription=2:1",
          "{'switches':30,'max_switch_degree':60}" },
        { "fattree:ports=40,hosts=96,oversubscription=1.5:1", "{'switch_links':64}" },
        { "fattree:ports=16,hosts=40,oversubscription=5:3", "{'switch_links':24}" },
        { "fattree:ports=64,nodes=4,rails=8", "{'switches':1,'nodes':4,'hosts':32}" },
        { "fattree:hosts=4096,down=16x16x16,up=16x4",
          "{'bisection_links':512,'bisection_exact':true,'switch_diameter':4}" },
        { "fattree:hosts=32,down=4x8x8,up=4x8", "{'switch_diameter':2}" },
        /* NVIDIA's DGX SuperPOD reference architectures. */
        { SUPERPOD, "{'hosts':252,'nodes':35,'switches':12,'switch_links':256}" },
        { "fattree:ports=64,nodes=95,rails=8,management=4",
          "{'hosts':764,'switches':40,'switch_links':768}" },
        { "fattree:ports=64,nodes=512,rails=8", "{'switches':320,'switch_links':8192}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_metrics(generate(cases[i][0]), cases[i][1]);
}

static void assert_selects(const WeftFabric *fabric, const char *text, uint32_t first,
                           uint32_t count)
{
    g_autoptr(GArray) hosts = weft_select_hosts(fabric, text, NULL);
    assert_int_equal(hosts->len, count);
    assert_int_equal(g_array_index(hosts, uint32_t, 0), first);
}

static void test_nodes_rails_and_classes(void **state)
{
    g_autoptr(WeftFabric) fabric = generate(SUPERPOD ",storage=6");
    uint32_t host;
    assert_true(weft_find_host(fabric, "Node12-rail3", &host, NULL));
    assert_int_equal(host, 12 * 8 + 3);
    assert_text(weft_host_node(fabric, host), "node12");
    assert_int_equal(weft_host_rail(fabric, host), 3);
    assert_text(weft_port_name(fabric, fabric->ports[weft_host_port(fabric, host)].peer),
                "leaf3[13]");
    assert_text(weft_port_name(fabric, fabric->ports[weft_host_port(fabric, 249)].peer),
                "leaf1[32]");
    assert_int_equal(weft_host_switch(fabric, 257), 8);
    assert_selects(fabric, "compute", 0, 248);
    assert_selects(fabric, "storage", 248, 6);
    assert_selects(fabric, "management", 254, 4);
    assert_selects(fabric, "node[1-2],storage0", 8, 17);
    assert_selects(fabric, "node[0-30]-rail5", 5, 31);
    assert_call_refused(weft_find_host(fabric, "node2", &host, &error), "such as 'node2-rail0'");
    assert_call_refused(weft_find_host(fabric, "node2-rail8", &host, &error), "unknown host");
    g_autoptr(WeftFabric) plain = generate(SUPERPOD);
    assert_call_refused(weft_select_hosts(plain, "storage", &error), "no storage hosts");
}

static void test_uneven_uplinks_are_dealt_in_turn(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("fattree:hosts=6,down=3x2,top=2,uplinks=3");
    const char *peers[] = { "spine0[1]", "spine1[1]", "spine0[2]",
                            "spine1[2]", "spine0[3]", "spine1[3]" };
    for (uint32_t i = 0; i < G_N_ELEMENTS(peers); i++) {
        uint32_t port = fabric->first_port[i / 3] + 3 + i % 3;
        assert_text(weft_port_name(fabric, fabric->ports[port].peer), peers[i]);
    }
    uint32_t device;
    assert_true(weft_find_switch(fabric, "spine1", &device, NULL));
    assert_int_equal(device, 3);
}

static void test_rails_of_a_dump(void **state)
{
    const char *dump = "Switch 8 \"s\"\n[1] \"x\"[1]\n[2] \"y\"[1]\n\n"
                       "Ca 1 \"x\" # \"a HCA-1\"\n[1] \"s\"[1]\n\n"
                       "Ca 1 \"y\" # \"a HCA-2\"\n[1] \"s\"[2]\n";
    g_autoptr(WeftFabric) fabric = read_chars(dump, NULL);
    assert_text(weft_host_node(fabric, 1), "a");
    assert_int_equal(weft_host_rail(fabric, 1), 1);
    assert_string_equal(weft_host_class(fabric, 1), "compute");
    assert_null(weft_port_label(fabric, 0));
}

static void test_split_ports_have_labels(void **state)
{
    g_autoptr(WeftFabric) fabric = generate("fattree:hosts=10,down=5x2,up=2,ports=6,split=2");
    const char *labels[] = { "1/1", "1/2", "2/1", "2/2", "3/1", "4", "5", "6" };
    assert_int_equal(weft_radix(fabric, 1), G_N_ELEMENTS(labels));
    for (uint32_t i = 0; i < G_N_ELEMENTS(labels); i++)
        assert_text(weft_port_label(fabric, fabric->first_port[1] + i), labels[i]);
    assert_null(weft_port_label(fabric, fabric->first_port[2]));
}

static void test_refusals(void **state)
{
    const char *const cases[][2] = {
        { "fattree:hosts=9,down=4x2,up=2", "raise the last number of down to 3" },
        { "fattree:hosts=8,down=4x2", "up needs a number for each level below the top: 1 here" },
        { "fattree:hosts=8,down=4x2,up=2,cables=1x1", "cables needs" },
        { "fattree:hosts=8,down=4x2,up=2,ports=5", "level 1 needs 6 ports, but has 5" },
        { "fattree:hosts=8,down=4x2,up=2,ports=8x8x8", "ports needs one number" },
        { "fattree:hosts=8,down=4x,up=2", "a number in down is missing" },
        { "fattree:hosts=8,down=4x2,top=3", "uplinks is missing" },
        { "fattree:hosts=8,down=4x2,top=3,uplinks=2", "cannot reach each of 3" },
        { "fattree:hosts=8,down=8,top=1,uplinks=1", "two levels" },
        { "fattree:hosts=8,ports=8,up=2", "down is missing" },
        { "fattree:hosts=9,ports=8,rails=2", "9 is no multiple of 2" },
        { "fattree:hosts=8,nodes=8,ports=8", "either hosts or nodes" },
        { "fattree:hosts=80,ports=8,oversubscription=1:9", "too few" },
        { "fattree:hosts=80,ports=8,oversubscription=3:2:1", "a ratio such as 3:1" },
        { "fattree:k=4,n=2,rails=2", "rails does not go with k" },
        { "fattree:nodes=4000000000,rails=4000000000,ports=8", "too large" },
        { "fattree:nodes=1,rails=9000,down=4000x100x100,up=1x1", "ports for hosts" },
        { "fattree:hosts=1,down=1x1x1x1,up=4000000000x4000000000x4000000000", "64 bits" },
    };
    assert_all_refused(weft_fabric_generate, cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_plan_and_its_spec_build_what_was_counted),
        cmocka_unit_test(test_hosts_are_found_by_name_and_ranked_by_place),
        cmocka_unit_test(test_growing_moves_no_cable),
        cmocka_unit_test(test_metrics_agree_with_search),
        cmocka_unit_test(test_short_forms),
        cmocka_unit_test(test_nodes_rails_and_classes),
        cmocka_unit_test(test_uneven_uplinks_are_dealt_in_turn),
        cmocka_unit_test(test_rails_of_a_dump),
        cmocka_unit_test(test_split_ports_have_labels),
        cmocka_unit_test(test_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
