#include "designs.h"

typedef struct {
    const char *options;
    uint64_t hosts, switches, cables;
} Figures;

static void assert_figures(const Figures *table, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(json_t) document = run_json("size %s", table[i].options);
        json_t *design = json_at(document, "designs.0");
        assert_int_equal(count_at(design, "hosts"), table[i].hosts);
        assert_int_equal(count_at(design, "switches"), table[i].switches);
        assert_int_equal(count_at(design, "cables"), table[i].cables);
        assert_within_share(number_at(design, "hosts_per_switch"),
                            (double)table[i].hosts / (double)table[i].switches, 1e-9);
        if (table[i].hosts > 2000)
            continue;
        g_autoptr(json_t) built = run_json("topo %s", text_at(design, "fabric"));
        assert_int_equal(count_at(built, "hosts"), table[i].hosts);
        assert_int_equal(count_at(built, "switches"), table[i].switches);
        assert_int_equal(count_at(built, "switch_links"), table[i].cables - table[i].hosts);
    }
}

static void trees_by_their_tops(void **state G_GNUC_UNUSED)
{
    static const Figures table[] = {
        { "--ports 36 --top 1", 36, 3, 72 },
        { "--ports 36 --top 2", 72, 6, 144 },
        { "--ports 36 --top 3", 108, 9, 216 },
        { "--ports 32 --top 4", 128, 12, 256 },
        { "--ports 36 --top 4", 128, 12, 256 },
        { "--ports 30 --top 5", 150, 15, 300 },
        { "--ports 36 --top 6", 216, 18, 432 },
        { "--ports 32 --top 8", 256, 24, 512 },
        { "--ports 36 --top 9", 324, 27, 648 },
        { "--ports 36 --top 18", 648, 54, 1296 },
        { "--ports 36 --top 18,2", 1296, 180, 3888 },
        { "--ports 36 --top 18,18", 11664, 1620, 34992 },
    };
    assert_figures(table, G_N_ELEMENTS(table));
}

static void largest_trees(void **state G_GNUC_UNUSED)
{
    static const Figures table[] = {
        { "--ports 36 --levels 1", 36, 1, 36 },
        { "--ports 36 --levels 2", 648, 54, 1296 },
        { "--ports 36 --levels 3", 11664, 1620, 34992 },
        { "--ports 36 --levels 4", 209952, 40824, 839808 },
        { "--ports 36 --levels 5", 3779136, 944784, 18895680 },
        { "--ports 36 --levels 6", 68024448, 20785248, 408146688 },
        { "--ports 36 --levels 7", 1224440064, 442158912, 8571080448 },
        { "--ports 36 --levels 8", 22039921152, 9183300480, 176319369216 },
        /* The search finds the same trees. */
        { "--ports 36 --hosts 36", 36, 1, 36 },
        { "--ports 36 --hosts 108", 108, 9, 216 },
        { "--ports 36 --hosts 648", 648, 54, 1296 },
        { "--ports 36 --hosts 1296", 1296, 180, 3888 },
        { "--ports 36 --hosts 1224440064", 1224440064, 442158912, 8571080448 },
    };
    assert_figures(table, G_N_ELEMENTS(table));
}

static void every_top_is_listed(void **state G_GNUC_UNUSED)
{
    /* T, the ports in use, and the hosts. */
    static const unsigned table[][3] = {
        { 1, 36, 36 },  { 2, 36, 72 },  { 3, 36, 108 }, { 4, 32, 128 },
        { 5, 30, 150 }, { 6, 36, 216 }, { 8, 32, 256 }, { 9, 36, 324 },
    };
    g_autoptr(json_t) document = run_json("size --ports 36");
    json_t *designs = json_at(document, "designs");
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        json_t *design = json_array_get(designs, i);
        assert_int_equal(count_at(design, "switches_by_level.1"), table[i][0]);
        assert_int_equal(36 - count_at(design, "idle_ports"), table[i][1]);
        assert_int_equal(count_at(design, "hosts"), table[i][2]);
    }
    assert_counts(json_array_get(designs, json_array_size(designs) - 1), "switches_by_level",
                  "36 18");
}

static void what_cannot_be_is_refused(void **state G_GNUC_UNUSED)
{
    /* 14 x 36 x 18^13 is 1.05e19, and 2^63 is 9.2e18. */
    assert_refused("size --ports 36 --levels 14", "overflow 63 bits");
    assert_refused("size --ports 36 --levels 24", "at most 13");
    assert_refused("size --ports 36 --top 19", "38 ports");
    assert_refused("size --ports 36 --top 4,9", "72 ports");
    assert_refused("size --ports 36 --top 4093,4091", "no switch");
    assert_refused("size --ports 36 --top 0", "--top takes");
    assert_refused("size --ports 36 --top 2 --levels 3", "gives 2 levels");
    assert_refused("size --ports 36 --top 2 --hosts 72", "--top sets");
    assert_refused("size --ports 36 --oversubscription 2:1", "needs --hosts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_by_their_tops),
        cmocka_unit_test(largest_trees),
        cmocka_unit_test(every_top_is_listed),
        cmocka_unit_test(what_cannot_be_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
