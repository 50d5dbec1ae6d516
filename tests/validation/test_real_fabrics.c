/* Dumps of real clusters, as an administrator would use them. */
#include "support/program.h"
#include "support/reference.h"

static void assert_counts(const char *path, GHashTable *row)
{
    g_autoptr(json_t) topo = run_json("topo %s", path);
    double inside_switches = cell_number(row, "aggregation_nodes");
    assert_near(number_at(topo, "switches"), cell_number(row, "switches"), 0);
    assert_near(number_at(topo, "aggregation_nodes"), inside_switches, 0);
    assert_near(number_at(topo, "hosts"), cell_number(row, "host_ports") - inside_switches, 0);
    assert_near(number_at(topo, "switch_links"), cell_number(row, "switch_links"), 0);
}

static void assert_simulates(const char *path)
{
    g_autoptr(json_t) result = run_json("run %s traffic.load=0.1 run.budget=1e6 --threads 1", path);
    assert_string_equal(text_at(result, "scenario.model"), "infiniband");
    assert_true(json_is_true(json_at(result, "routing.deadlock_free")));
    assert_true(json_is_false(json_at(result, "saturated")));
    assert_within_share(number_at(result, "accepted_load"), 0.1, 0.05);
    assert_near(number_at(result, "hops_mean"), number_at(result, "bound.hops_mean"), 0.05);
    assert_true(number_at(result, "latency_ns.mean") > 110 * (number_at(result, "hops_mean") + 1));
    assert_true(number_at(result, "bottlenecks.0.utilization") >= 0.1);
    assert_near(number_at(result, "packets.created"),
                number_at(result, "packets.delivered") + number_at(result, "packets.in_flight"), 0);
}

static void every_dump_has_its_counts_and_simulates(void **state)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip("data/fabrics/real/expected.csv");
    int dumps = 0;
    for (guint i = 0; i < rows->len; i++) {
        if (!g_str_equal(cell_text(rows->pdata[i], "format"), "ibnetdiscover"))
            continue;
        g_autofree char *name =
            g_strconcat("data/fabrics/real/", cell_text(rows->pdata[i], "file"), NULL);
        assert_counts(shared_path_or_skip(name), rows->pdata[i]);
        assert_simulates(shared_path_or_skip(name));
        dumps++;
    }
    assert_int_equal(dumps, 6);
}

/* Of five hosts, one has a link a quarter as wide, and receives as much as the others. */
static void one_narrow_link_saturates_a_fabric_and_is_named(void **state)
{
    const char *path = shared_path_or_skip("data/fabrics/real/manpage-lmc.ibnetdiscover");
    g_autoptr(json_t) result = run_json("run %s model=generic traffic.load=0.3", path);
    assert_true(json_is_true(json_at(result, "saturated")));
    assert_near(number_at(result, "bound.load"), 0.25, 1e-6);
    assert_near(number_at(result, "bottlenecks.0.utilization"), 1, 0.01);
    assert_contains(text_at(result, "bottlenecks.0.ports.0"), "[12]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dump_has_its_counts_and_simulates),
        cmocka_unit_test(one_narrow_link_saturates_a_fabric_and_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
