#include "support/program.h"

#include <math.h>
#include <string.h>

#define BRIEF "run.warmup=100ns run.duration=300ns"

enum {
    MOST_BYTES = 110000,
};

static GArray *column_at(json_t *result, const char *path)
{
    GArray *numbers = g_array_new(false, false, sizeof(double));
    for (const char *at = text_at(result, path); *at;) {
        char *end;
        double number = g_ascii_strtod(at, &end);
        assert_true(end > at);
        g_array_append_val(numbers, number);
        at = end;
    }
    return numbers;
}

static double item_at(json_t *result, const char *path, double index)
{
    g_autoptr(GArray) numbers = column_at(result, path);
    assert_true(index < numbers->len);
    return g_array_index(numbers, double, (size_t)index);
}

typedef struct {
    double count, sum, most;
} Totals;

static Totals total_at(json_t *result, const char *path)
{
    g_autoptr(GArray) numbers = column_at(result, path);
    Totals totals = { .count = numbers->len };
    for (guint i = 0; i < numbers->len; i++) {
        totals.sum += g_array_index(numbers, double, i);
        totals.most = MAX(totals.most, g_array_index(numbers, double, i));
    }
    return totals;
}

static json_t *run_failing(const char *arguments)
{
    g_auto(Finished) finished = run_program("%s --json", arguments);
    assert_int_equal(finished.status, 1);
    return json_loads(finished.out, 0, NULL);
}

/* The counts are the textbook's, host cables included. */
static void every_cable_is_in_one_bundle_of_a_small_drawing(void **state)
{
    (void)state;
    static const struct {
        const char *fabric, *layout;
        double switches, cables;
        bool is_gathered;
    } cases[] = {
        { "torus:4x4", "torus", 16, 3 * 16, false },
        { "torus:8x8x8", "torus", 512, 4 * 512, false },
        { "torus:11x9x7", "torus", 693, 4 * 693, true },
        { "torus:200", "ring", 200, 400, true },
        { "mesh:70x3", "mesh", 210, 69 * 3 + 70 * 2 + 210, true },
        { "hypercube:8", "hypercube", 256, 4 * 256 + 256, true },
        { "hyperx:16x16", "hyperx", 256, 15 * 256 + 256, true },
        { "fattree:k=4,n=3", "tiers", 48, 3 * 64, false },
        { "fattree:k=2,n=8", "tiers", 1024, 8 * 256, true },
        { "dragonfly:p=2,a=4,h=2", "ring", 36, 9 * 6 + 36 + 72, false },
        { "dragonfly:p=1,a=8,h=4", "ring", 264, 33 * 28 + 528 + 264, true },
        { "torus:2x2x2 model=bluegene", "torus", 8, 0, false },
        { "mesh:2x2 model=loongson", "mesh", 4 * 17, 4 + 4 * (24 + 16 + 1), false },
        { "mesh:6x6 model=loongson", "mesh", 36, 60 + 36 * (24 + 16 + 1), false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run %s " BRIEF " --links %s", cases[i].fabric, scratch_path("links.csv"));
        assert_string_equal(text_at(result, "drawing.layout"), cases[i].layout);
        assert_int_equal(json_is_string(json_at(result, "drawing.gathered")), cases[i].is_gathered);
        assert_near(total_at(result, "drawing.marks.switches").sum, cases[i].switches, 0);
        g_autofree char *links = file_contents(scratch_path("links.csv"), NULL);
        double rows = -1, cables = total_at(result, "drawing.bundles.cables").sum;
        for (const char *at = links; *at; at++)
            rows += *at == '\n';
        assert_near(2 * cables, rows, 0);
        if (cases[i].cables > 0)
            assert_near(cables, cases[i].cables, 0);
        assert_near(total_at(result, "drawing.directory.ports").sum,
                    total_at(result, "drawing.directory.peers").count, 0);
        json_object_del(json_at(result, "drawing"), "directory");
        g_autofree char *text = json_dumps(json_at(result, "drawing"), JSON_INDENT(2));
        assert_true(strlen(text) < MOST_BYTES);
    }
}

static void a_hot_link_survives_among_idle_ones(void **state)
{
    (void)state;
    g_autoptr(json_t) result =
        run_json("run torus:12x12x6 traffic.pattern=hotspot traffic.load=0.01 "
                 "run.warmup=2us run.duration=2us");
    double hottest = 100 * number_at(result, "link_utilization.max");
    assert_true(hottest > 50);
    assert_true(fabs(total_at(result, "drawing.measures.busy_percent.worst").most - hottest) <
                0.051);
    assert_true(total_at(result, "drawing.measures.busy_percent.mean").most < hottest * 0.6);
    g_autofree char *names =
        json_dumps(json_at(result, "drawing.measures.busy_percent.worst_links"), 0);
    assert_non_null(strstr(names, text_at(result, "bottlenecks.0.ports.0")));
}

/* On a line of n switches, i(n - i) paths cross the link after the i-th. */
static void check_draws_the_paths_of_each_way(void **state)
{
    (void)state;
    g_autoptr(json_t) result = run_json("check mesh:5");
    for (int i = 0; i < total_at(result, "drawing.bundles.kind").count; i++) {
        double to = item_at(result, "drawing.bundles.to", i);
        double paths = item_at(result, "drawing.bundles.kind", i) == 0 ? to * (5 - to) : 0;
        assert_near(item_at(result, "drawing.measures.paths.worst", 2 * i), paths, 0);
        assert_near(item_at(result, "drawing.measures.paths.worst", 2 * i + 1), paths, 0);
    }
}

static void the_cycle_is_marked_in_its_direction(void **state)
{
    (void)state;
    static const char *const commands[][2] = { { "run traffic.load=1", "deadlock.cycle" },
                                               { "check", "cycle" } };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *arguments =
            g_strdup_printf("%s torus:8 routing.algorithm=minhop switch.lanes=1", commands[i][0]);
        g_autoptr(json_t) result = run_failing(arguments);
        assert_near(total_at(result, "drawing.cycle").count, 8, 0);
        for (size_t step = 0; step < 8; step++) {
            int way = (int)item_at(result, "drawing.cycle", (double)step), bundle = way / 2;
            g_autofree char *leaves = g_strdup_printf(
                "switch%.0f[",
                item_at(result, way % 2 ? "drawing.bundles.to" : "drawing.bundles.from", bundle));
            json_t *channel = json_array_get(json_at(result, commands[i][1]), step);
            assert_true(g_str_has_prefix(text_at(channel, "from"), leaves));
        }
    }
}

static void failed_parts_stay_in_the_grid(void **state)
{
    (void)state;
    g_autoptr(json_t) links = run_json("run torus:4x4 faults.links=3 " BRIEF);
    assert_string_equal(text_at(links, "drawing.layout"), "torus");
    assert_near(total_at(links, "drawing.bundles.failed").sum, 3, 0);
    g_autoptr(json_t) dead = run_json("run torus:4x4 faults.switches=switch1-2 " BRIEF);
    assert_near(item_at(dead, "drawing.marks.failed", 1 + 2 * 4), 1, 0);
    assert_near(total_at(dead, "drawing.marks.failed").sum, 1, 0);
}

/* By name alone, leaf9 would lie beyond the other pod. */
static void pods_of_a_file_stay_together(void **state)
{
    (void)state;
    g_auto(Finished) written = run_program("topo fattree:k=2,n=3 --to ibnetdiscover -o %s",
                                           scratch_path("tree.ibnetdiscover"));
    assert_int_equal(written.status, 0);
    g_auto(Finished) checked =
        run_shell("sed -i -E 's/\\bleaf1\\b/leaf9/g' %s && \"$0\" check %s --json",
                  scratch_path("tree.ibnetdiscover"), scratch_path("tree.ibnetdiscover"));
    g_autoptr(json_t) result = json_loads(checked.out, 0, NULL);
    assert_string_equal(text_at(result, "drawing.layout"), "tiers");
    static const char *const leaves[] = { "leaf0", "leaf9", "leaf2", "leaf3" };
    json_t *names = json_at(result, "drawing.marks.names");
    for (size_t i = 0; i < G_N_ELEMENTS(leaves); i++)
        assert_string_equal(json_string_value(json_array_get(names, i)), leaves[i]);
}

static void a_branch_without_hosts_hangs_from_the_core(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_path("branch.csv");
    g_autoptr(GString) cables =
        g_string_new("from_device,from_port,from_kind,to_device,to_port,to_kind\n"
                     "core0,4,switch,idle-spine,1,switch\n"
                     "idle-spine,2,switch,idle-leaf,1,switch\n");
    for (int pod = 0; pod < 3; pod++) {
        g_string_append_printf(cables, "leaf%d,1,switch,n%d,1,host\n", pod, pod);
        g_string_append_printf(cables, "leaf%d,2,switch,spine%d,21,switch\n", pod, pod);
        for (int core = 0; core < 20; core++)
            g_string_append_printf(cables, "spine%d,%d,switch,core%d,%d,switch\n", pod, core + 1,
                                   core, pod + 1);
    }
    assert_true(g_file_set_contents(path, cables->str, -1, NULL));
    g_autoptr(json_t) result = run_json("check %s", path);
    assert_string_equal(text_at(result, "drawing.marks.names.3"), "idle-leaf");
    assert_string_equal(text_at(result, "drawing.marks.names.7"), "idle-spine");
}

static void a_sweep_draws_the_highest_load_carried_once(void **state)
{
    (void)state;
    g_autoptr(json_t) sweep = run_json("sweep mesh:8 --vary traffic.load=0.1,0.25,0.9 "
                                       "--vary run.seed=1,2 run.warmup=5us run.duration=20us");
    assert_near(number_at(sweep, "curves.0.drawing.offered_load"), 0.25, 0);
    assert_true(json_is_null(json_at(sweep, "curves.1.drawing")));
    assert_null(json_object_get(json_at(sweep, "runs.1"), "drawing"));
}

static char *directory_port_name(json_t *result, const GArray *counts, double port)
{
    guint device = 0;
    while (port >= g_array_index(counts, double, device))
        port -= g_array_index(counts, double, device++);
    json_t *name = json_array_get(json_at(result, "drawing.directory.names"), device);
    return g_strdup_printf("%s,%.0f", json_string_value(name), port + 1);
}

static void directory_has_the_cables_of_the_list_of_links(void **state)
{
    (void)state;
    g_autoptr(json_t) result =
        run_json("run dragonfly:p=2,a=2,h=1 " BRIEF " --links %s", scratch_path("links.csv"));
    g_autofree char *links = file_contents(scratch_path("links.csv"), NULL);
    g_autoptr(GArray) counts = column_at(result, "drawing.directory.ports");
    g_autoptr(GArray) peers = column_at(result, "drawing.directory.peers");
    assert_int_equal(peers->len, 2 * (3 + 3 + 12));
    for (guint port = 0; port < peers->len; port++) {
        g_autofree char *from = directory_port_name(result, counts, port);
        g_autofree char *to =
            directory_port_name(result, counts, g_array_index(peers, double, port));
        g_autofree char *row = g_strdup_printf("\n%s,%s,", from, to);
        assert_contains(links, row);
    }
}

static void huge_fabric_has_no_directory(void **state)
{
    (void)state;
    g_auto(Finished) finished = run_program("topo torus:150x150 -o %s", scratch_path("huge.html"));
    assert_int_equal(finished.status, 0);
    g_autofree char *page = file_contents(scratch_path("huge.html"), NULL);
    assert_contains(page, "\"directory\":null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cable_is_in_one_bundle_of_a_small_drawing),
        cmocka_unit_test(a_hot_link_survives_among_idle_ones),
        cmocka_unit_test(check_draws_the_paths_of_each_way),
        cmocka_unit_test(the_cycle_is_marked_in_its_direction),
        cmocka_unit_test(failed_parts_stay_in_the_grid),
        cmocka_unit_test(directory_has_the_cables_of_the_list_of_links),
        cmocka_unit_test(huge_fabric_has_no_directory),
        cmocka_unit_test(pods_of_a_file_stay_together),
        cmocka_unit_test(a_branch_without_hosts_hangs_from_the_core),
        cmocka_unit_test(a_sweep_draws_the_highest_load_carried_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
