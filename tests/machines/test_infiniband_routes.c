/* What auto means on InfiniBand, the lanes that it keeps to, and the bound on its routes. */
#include "support/runs.h"

#include <math.h>

#define HDR_TREE "fattree:k=4,n=2 model=infiniband infiniband.preset=hdr "

static void assert_routing(const char *arguments, const char *algorithm, const char *reason)
{
    g_autoptr(json_t) result = run_json("%s", arguments);
    if (!g_str_equal(text_at(result, "routing.algorithm"), algorithm))
        fail_msg("weft %s took %s", arguments, text_at(result, "routing.algorithm"));
    if (reason)
        assert_contains(text_at(result, "routing.reason"), reason);
    else
        assert_true(json_is_null(json_at(result, "routing.reason")));
}

/* Returns the path of the dump. */
static const char *dump_of(const char *spec)
{
    const char *path = scratch_path("fabric.ibnetdiscover");
    g_auto(Finished) finished = run_shell("\"$0\" topo %s --to ibnetdiscover > %s", spec, path);
    assert_int_equal(finished.status, 0);
    return path;
}

static void a_dump_has_the_routing_of_its_generation(void **state G_GNUC_UNUSED)
{
    const char *const cases[][3] = {
        { "fattree:k=4,n=3 link.rate=4xNDR", "ar_updn", "NVIDIA's default" },
        { "fattree:k=4,n=2 link.rate=2xHDR", "ar_updn", "NVIDIA's default" },
        { "fattree:k=4,n=2 link.rate=4xEDR", "updn", "before HDR" },
        { "fattree:k=4,n=2 link.rate=12xEDR", "updn", "before HDR" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = dump_of(cases[i][0]);
        g_autofree char *check = g_strdup_printf("check %s faults.switches=spine1", path);
        g_autofree char *route = g_strdup_printf("route %s", path);
        assert_routing(check, cases[i][1], cases[i][2]);
        assert_routing(route, "updn", NULL);
    }
    const char *path = dump_of("torus:4x4 link.rate=4xNDR");
    g_autoptr(json_t) torus = run_json("check %s", path);
    assert_string_equal(text_at(torus, "routing.algorithm"), "dor");
    g_autofree char *route = g_strdup_printf("route %s", path);
    assert_routing(route, "updn", NULL);
}

static void so_has_a_preset_or_a_named_rate(void **state G_GNUC_UNUSED)
{
    assert_routing("check " HDR_TREE, "ar_updn", "NVIDIA's default");
    assert_routing("check " HDR_TREE "infiniband.preset=ndr faults.links=2", "ar_updn", "NVIDIA");
    assert_routing("check " HDR_TREE "infiniband.preset=edr", "dmodk", "before HDR");
    assert_routing("check fattree:k=4,n=2 model=infiniband link.rate=4xNDR", "ar_updn", "NVIDIA");
    assert_routing("check fattree:k=4,n=2 model=infiniband link.rate=400Gb/s", "dmodk", NULL);
    assert_routing("check " HDR_TREE "link.rate=4xEDR", "dmodk", "before HDR");
    assert_routing("check " HDR_TREE "routing.algorithm=ftree", "ftree", NULL);
    assert_routing("check mesh:3x3 model=infiniband infiniband.preset=ndr", "dor", NULL);
    assert_routing("route " HDR_TREE, "dmodk", NULL);
    assert_routing("route mesh:3x3 faults.links=1", "updn", NULL);
}

static void every_command_says_so(void **state G_GNUC_UNUSED)
{
    const char *const commands[] = { "run", "check", "sweep --vary run.seed=1,2",
                                     "compare fattree:k=2,n=2" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) finished = run_program("%s " HDR_TREE "traffic.messages=2", commands[i]);
        assert_contains(finished.out, "routing ar_updn as is NVIDIA's default");
    }
}

static void what_needs_fixed_tables_gets_them(void **state G_GNUC_UNUSED)
{
    const char *const cases[][3] = {
        { "infiniband.service=uc", "dmodk", "uc needs" },
        { "classes.a.infiniband.sl=0 classes.b.infiniband.service=uc", "dmodk", "uc needs" },
        { "infiniband.lmc=1", "dmodk", "LMC needs" },
        { "infiniband.lmc=1 faults.links=1", "updn", "LMC needs" },
        { "infiniband.query.ports=3", "dmodk", "queries need" },
        { "link.error_rate=1e-9", "dmodk", "after errors" },
        { "infiniband.errors.crc=1e-6", "dmodk", "after errors" },
        { "infiniband.routers=spine[0-3]", "updn", NULL },
        { "infiniband.service=ud", "ar_updn", "NVIDIA" },
        { "infiniband.service=rd infiniband.congestion_control=true", "ar_updn", "NVIDIA" },
        { "traffic.pattern=multicast", "ar_updn", "NVIDIA" },
        { "traffic.pattern=allreduce collective.algorithm=in-switch", "ar_updn", "NVIDIA" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *run =
            g_strconcat("run " HDR_TREE "traffic.messages=4 ", cases[i][0], NULL);
        assert_routing(run, cases[i][1], cases[i][2]);
    }
}

static void reordering_causes_no_resending(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run " HDR_TREE "traffic.messages=4 "
                                        "traffic.size=256KiB");
    assert_true(number_at(result, "infiniband.transport.out_of_order") > 0);
    assert_near(number_at(result, "packets.retransmitted"), 0, 0);
}

/* Two leaves are in use. Each has 6 hosts and 2 uplinks, and 6 of a host's 11 peers are beyond. */
static void an_adaptive_bound_knows_the_narrowest_cut(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        run_json("run fattree:ports=8,hosts=24,oversubscription=3:1 routing.algorithm=ar_updn "
                 "traffic.hosts=0-11 traffic.messages=1");
    assert_near(number_at(result, "bound.load"), 2 / (6 * 6 / 11.0), 1e-9);
}

/* Two leaves of 3 hosts have 2 cables to each of 2 spines. Without one, 9 paths share the other 3.
 */
static void check_lets_adaptive_routes_shun_a_narrow_way(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) net = g_string_new(NULL);
    for (int leaf = 0; leaf < 2; leaf++) {
        g_string_append_printf(net, "Switch 8 \"leaf%d\"\n", leaf);
        for (int port = 1; port <= 3; port++)
            g_string_append_printf(net, "[%d] \"host%d%d\"[1]\n", port, leaf, port);
        for (int cable = leaf; cable < 4; cable++)
            g_string_append_printf(net, "[%d] \"spine%d\"[%d]\n", 4 + cable, cable / 2,
                                   1 + 2 * leaf + cable % 2);
        for (int port = 1; port <= 3; port++)
            g_string_append_printf(net, "\nHca 1 \"host%d%d\"\n[1] \"leaf%d\"[%d]\n\n", leaf, port,
                                   leaf, port);
    }
    g_string_append(net,
                    "Switch 4 \"spine0\"\n[1] \"leaf0\"[4]\n[2] \"leaf0\"[5]\n[4] \"leaf1\"[5]\n\n"
                    "Switch 4 \"spine1\"\n[1] \"leaf0\"[6]\n[2] \"leaf0\"[7]\n"
                    "[3] \"leaf1\"[6]\n[4] \"leaf1\"[7]\n");
    g_autoptr(json_t) result =
        run_json("check %s routing.algorithm=ar_updn", scratch_file("narrow.net", net->str));
    assert_near(number_at(result, "max_paths_per_link"), 3, 1e-9);
}

/* Below saturation, the busiest link fills in proportion to the load. */
static void the_bound_is_that_of_the_paths_drawn(void **state G_GNUC_UNUSED)
{
    const char *const cases[] = {
        "dragonfly:p=2,a=4,h=2 routing.algorithm=valiant traffic.pattern=shift traffic.shift=8",
        "dragonfly:p=2,a=4,h=2,groups=3 traffic.pattern=shift traffic.shift=8",
        "fattree:k=4,n=2 routing.algorithm=random traffic.pattern=shift traffic.shift=4",
        "fattree:k=4,n=2 infiniband.lmc=2 traffic.pattern=shift traffic.shift=4",
        "fattree:k=4,n=2 infiniband.lmc=1 traffic.pattern=permutation infiniband.service=ud",
        "fattree:k=4,n=2 routing.algorithm=random traffic.pattern=shift infiniband.service=ud",
        "torus:8 traffic.pattern=shift traffic.shift=4",
        "torus:4x2 routing.algorithm=valiant",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run %s model=infiniband traffic.size=4KiB traffic.load=0.1 "
                     "traffic.arrivals=constant run.warmup=20us run.duration=4ms",
                     cases[i]);
        double filled =
            number_at(result, "bound.load") / 0.1 * number_at(result, "link_utilization.max");
        if (fabs(filled - 1) > 0.07)
            fail_msg("%s: at the bound, its busiest link would be %.2f full", cases[i], filled);
    }
}

static void ways_around_faults_keep_to_the_lanes_on_offer(void **state G_GNUC_UNUSED)
{
    /* Two lanes for dor and one for bypasses, on each of five VLs. */
    g_autoptr(json_t) five = run_json("check torus:4x4 model=infiniband faults.links=1 "
                                      "classes.a.infiniband.sl=0 classes.b.infiniband.sl=4");
    assert_string_equal(text_at(five, "routing.algorithm"), "dor");
    assert_near(number_at(five, "routing.lanes"), 5 * 3 + 1, 0);
    assert_routing("check torus:4x4 model=infiniband faults.links=1 switch.lanes=4", "dor", NULL);
    assert_routing("check torus:4x4 model=infiniband faults.links=1 switch.lanes=3", "shortest",
                   NULL);
    assert_routing("run fattree:k=2,n=3 model=infiniband faults.links=4 switch.lanes=2 "
                   "traffic.messages=1",
                   "updn", NULL);
    assert_routing("check mesh:4x4 model=infiniband faults.links=1 switch.lanes=2", "updn", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dump_has_the_routing_of_its_generation),
        cmocka_unit_test(so_has_a_preset_or_a_named_rate),
        cmocka_unit_test(every_command_says_so),
        cmocka_unit_test(what_needs_fixed_tables_gets_them),
        cmocka_unit_test(reordering_causes_no_resending),
        cmocka_unit_test(an_adaptive_bound_knows_the_narrowest_cut),
        cmocka_unit_test(check_lets_adaptive_routes_shun_a_narrow_way),
        cmocka_unit_test(the_bound_is_that_of_the_paths_drawn),
        cmocka_unit_test(ways_around_faults_keep_to_the_lanes_on_offer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
