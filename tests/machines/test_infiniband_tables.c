/* Forwarding tables, and those that the manager loads after discovering the fabric. */
#include "fabric/fabrics.h"
#include "machines/infiniband/management/state.h"
#include "packet/simulation.h"
#include "routing/routes.h"
#include "run/watch.h"
#include "scenario/private.h"
#include "scenario/registry.h"
#include "scenario/testbed.h"

/* The assignments have blanks between. */
static WeftTestbed *prepare(const WeftFabric *fabric, const char *assignments)
{
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    g_autofree char *all = g_strconcat("model=infiniband traffic.messages=1 ", assignments, NULL);
    g_auto(GStrv) each = g_strsplit(all, " ", -1);
    for (char **assignment = each; *assignment; assignment++)
        assert_true(weft_settings_assign(settings, *assignment, NULL));
    g_autoptr(GError) error = NULL;
    WeftTestbed *testbed = weft_testbed_for_seed(fabric, settings, 0, NULL, &error);
    if (!testbed)
        fail_msg("%s", error->message);
    return testbed;
}

/* Several hosts, and one plane. */
static WeftFabric *random_subnet(GRand *random, WeftFabric *(*make)(GRand *))
{
    for (;;) {
        g_autoptr(WeftFabric) fabric = make(random);
        uint32_t plane_count;
        g_free(weft_switch_planes(fabric, &plane_count));
        if (plane_count == 1 && fabric->host_count > 1)
            return g_steal_pointer(&fabric);
    }
}

/* The ports by which a packet leaves each switch, up to the device that must own the LID. */
static GArray *trace(const WeftIbPlan *plan, uint32_t at, uint32_t lid, uint32_t owner)
{
    GArray *ports = g_array_new(false, false, sizeof(uint32_t));
    while (at != owner) {
        assert_true(weft_is_switch(plan->fabric, at) && ports->len <= plan->fabric->switch_count);
        uint32_t number = weft_ib_table(plan->tables, at)[lid];
        assert_in_range(number, 1, weft_radix(plan->fabric, at));
        uint32_t port = plan->fabric->first_port[at] + number - 1;
        g_array_append_val(ports, port);
        at = weft_neighbour(plan->fabric, port);
    }
    return ports;
}

static void check_every_lid(const WeftIbPlan *plan)
{
    const WeftFabric *fabric = plan->fabric;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        for (uint32_t owner = 0; owner < weft_device_count(fabric); owner++)
            for (uint32_t i = 0; i < (weft_is_switch(fabric, owner) ? 1 : 1u << plan->lmc); i++)
                g_array_unref(trace(plan, at, weft_ib_device_lid(plan, owner) + i, owner));
}

/* A host's first LID takes the routing's own path. All of them together close no cycle of links:
 * taking away those that wait for no other leaves none. */
static void check_host_paths(const WeftIbPlan *plan)
{
    const WeftFabric *fabric = plan->fabric;
    size_t count = fabric->port_count;
    g_autofree bool *waits_for = g_new0(bool, count *count);
    g_autofree uint32_t *awaited = g_new0(uint32_t, count);
    g_autofree uint32_t *by_table = g_new0(uint32_t, count);
    g_autofree uint32_t *by_routing = g_new0(uint32_t, count);
    for (uint32_t pair = 0; pair < fabric->host_count * fabric->host_count; pair++) {
        uint32_t from = pair / fabric->host_count, to = pair % fabric->host_count;
        follow(plan->network->routing, from, to, pair, by_routing);
        for (uint32_t i = 0; i < 1u << plan->lmc; i++) {
            g_autoptr(GArray) path =
                trace(plan, weft_host_switch(fabric, from), weft_ib_host_lid(plan, to) + i,
                      fabric->switch_count + to);
            const uint32_t *ports = (const uint32_t *)(void *)path->data;
            for (guint hop = 0; hop + 1 < path->len; hop++) {
                by_table[ports[hop]] += i == 0 ? pair : 0;
                awaited[ports[hop]] += !waits_for[ports[hop] * count + ports[hop + 1]];
                waits_for[ports[hop] * count + ports[hop + 1]] = true;
            }
        }
    }
    assert_memory_equal(by_table, by_routing, count * sizeof *by_table);
    for (size_t round = 0; round < count; round++) {
        size_t port = 0;
        while (port < count && awaited[port] != 0)
            port++;
        assert_true(port < count);
        awaited[port] = WEFT_NONE;
        for (size_t other = 0; other < count; other++)
            awaited[other] -= waits_for[other * count + port];
    }
}

static void every_lid_is_reached_and_none_can_deadlock(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    WeftFabric *(*const makers[])(GRand *) = { random_graph, random_graph, random_tree,
                                               random_hyperx };
    for (size_t i = 0; i < 60; i++) {
        g_autoptr(WeftFabric) fabric = random_subnet(random, makers[i % G_N_ELEMENTS(makers)]);
        if (fabric->host_count > 100)
            continue;
        g_autoptr(WeftTestbed) testbed = prepare(fabric, "infiniband.lmc=2");
        check_every_lid(testbed->machine_plan);
        check_host_paths(testbed->machine_plan);
    }
}

/* Between the first host and the last. */
static guint count_paths(const char *spec, const char *assignments)
{
    g_autoptr(WeftFabric) fabric = generate(spec);
    g_autoptr(WeftTestbed) testbed = prepare(fabric, assignments);
    const WeftIbPlan *plan = testbed->machine_plan;
    g_autoptr(GHashTable) paths =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    uint32_t last = weft_device_count(fabric) - 1;
    for (uint32_t i = 0; i < 1u << plan->lmc; i++) {
        g_autoptr(GArray) path =
            trace(plan, weft_host_switch(fabric, 0), weft_ib_device_lid(plan, last) + i, last);
        g_hash_table_add(paths, g_bytes_new(path->data, path->len * sizeof(uint32_t)));
    }
    return g_hash_table_size(paths);
}

/* A k-ary n-tree has k^(n - 1) shortest paths between far hosts. */
static void lids_take_all_the_paths_there_are(void **state G_GNUC_UNUSED)
{
    assert_int_equal(count_paths("fattree:k=4,n=2", "infiniband.lmc=1"), 2);
    assert_int_equal(count_paths("fattree:k=4,n=2", "infiniband.lmc=3"), 4);
    assert_int_equal(count_paths("fattree:k=4,n=3", "infiniband.lmc=4"), 16);
    assert_int_equal(count_paths("fattree:k=3,n=3", "infiniband.lmc=4"), 9);
    assert_int_equal(count_paths("fattree:k=2,n=4", "infiniband.lmc=3"), 8);
    assert_int_equal(count_paths("fattree:k=4,n=3", "infiniband.lmc=4 routing.algorithm=updn"), 16);
    assert_int_equal(count_paths("mesh:2x2", "infiniband.lmc=1 routing.algorithm=minhop"), 2);
    assert_int_equal(count_paths("mesh:2x2", "infiniband.lmc=1"), 1);
}

static void check_discovery(const WeftFabric *fabric, uint32_t manager, const char *assignments)
{
    g_autofree char *all = g_strdup_printf("infiniband.sm.discover=true infiniband.sm.host=%u %s",
                                           manager, assignments);
    g_autoptr(WeftTestbed) testbed = prepare(fabric, all);
    g_autoptr(WeftTestbed) configured = prepare(fabric, assignments);
    const WeftIbPlan *plan = configured->machine_plan;
    g_autoptr(WeftRun) run =
        weft_run_new(testbed, weft_testbed_load(testbed), &(WeftRunOptions){ .threads = 1 });
    const WeftSimulation *simulation = run->simulation;
    const WeftIbManagement *management = ((WeftIbRun *)simulation->machine_run)->management;
    assert_int_equal(management->agents[0].lid, 0);
    assert_int_equal(weft_ib_table(management->tables, 0)[weft_ib_host_lid(plan, 0)],
                     WEFT_IB_NO_PORT);

    weft_window_free(weft_run_finish(run));
    assert_int_equal(weft_transport_counts(simulation->transport).messages, fabric->host_count);
    assert_memory_equal(management->tables->entries, plan->tables->entries,
                        (size_t)weft_ib_tables_bytes(plan));
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        assert_int_equal(management->agents[device].lid, weft_ib_device_lid(plan, device));
        assert_int_equal(management->agents[device].manager_lid, weft_ib_host_lid(plan, manager));
    }
    for (uint32_t port = 0; port < fabric->port_count; port++)
        assert_int_equal(management->port_states[port], fabric->ports[port].peer == WEFT_NONE
                                                            ? WEFT_IB_PORT_DOWN
                                                            : WEFT_IB_PORT_ACTIVE);
}

static void discovery_reaches_the_configured_state(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const char *const choices[] = { "routing.algorithm=updn",
                                    "infiniband.lmc=2 routing.algorithm=updn",
                                    "routing.algorithm=minhop infiniband.sm.outstanding=1" };
    for (size_t i = 0; i < 60; i++) {
        g_autoptr(WeftFabric) fabric = random_subnet(random, i % 4 ? random_graph : random_tree);
        check_discovery(fabric, draw_between(random, 0, fabric->host_count - 1), choices[i % 3]);
    }
}

static void discovery_does_so_on_real_fabrics(void **state G_GNUC_UNUSED)
{
    const char *const paths[] = { shared_path_or_skip("data/fabrics/real/ndr-dgx.ibnetdiscover"),
                                  shared_path_or_skip("data/fabrics/real/psmn-x5.ibnetdiscover"),
                                  shared_path_or_skip(
                                      "data/fabrics/real/lab-loopback.ibnetdiscover") };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(WeftFabric) fabric = read_file(paths[i], NULL);
        check_discovery(fabric, fabric->host_count / 2, "infiniband.lmc=1 traffic.hosts=all");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lid_is_reached_and_none_can_deadlock),
        cmocka_unit_test(lids_take_all_the_paths_there_are),
        cmocka_unit_test(discovery_reaches_the_configured_state),
        cmocka_unit_test(discovery_does_so_on_real_fabrics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
