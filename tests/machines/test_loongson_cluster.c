/* The cluster as a whole: its outer fabrics, its freedom from deadlock, and its settings. */
#include "../routing/routes.h"
#include "machines/loongson/cluster.h"
#include "scenario/private.h"
#include "scenario/subject.h"
#include "scenario/testbed.h"
#include "support/program.h"

#define HARDWARE " model=loongson loongson.preset=hardware "
#define EXAMPLES WEFT_SOURCE_DIR "/examples/fabrics/"

static void any_fabric_can_join_the_nodes(void **state)
{
    static const char *const fabrics[] = {
        "mesh:1",
        "switch:1",
        "switch:16",
        "torus:3x2,hosts=2",
        "fattree:k=2,n=3",
        "fattree:ports=6,hosts=11",
        EXAMPLES "petersen.edges",
        EXAMPLES "cluster.ibnetdiscover",
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(fabrics); i++) {
        g_autoptr(json_t) outer = run_json("topo %s", fabrics[i / 2]);
        g_autoptr(json_t) result =
            run_json("run %s model=loongson loongson.preset=%s traffic.messages=2", fabrics[i / 2],
                     i % 2 ? "study" : "hardware");
        assert_near(number_at(result, "fabric.hosts"), 16 * number_at(outer, "hosts"), 0);
        assert_near(number_at(result, "messages.delivered"), 32 * number_at(outer, "hosts"), 0);
    }
}

/* With four bridges a processor is one link from its own on average. Two other nodes of this torus
 * are 8 * 256 / 255 apart, and two other processors of a mesh 8 / 3. */
static void paths_among_256_nodes_have_their_mean_length(void **state)
{
    g_autoptr(json_t) result = run_json("run torus:16x16" HARDWARE "traffic.messages=2");
    double between_nodes = 2 * (1 + 1) + 8.0 * 256 / 255;
    assert_near(number_at(result, "messages.delivered"), 2 * 4096, 0);
    assert_within_share(number_at(result, "hops_mean"),
                        (4080 * between_nodes + 15 * 8.0 / 3) / 4095, 0.01);
}

static void hardware_does_not_deadlock_at_full_load(void **state)
{
    static const char *const cases[][2] = {
        { "mesh:2x2", "dor" },
        { "torus:5", "dor" },
        { "torus:3x3", "adaptive" },
        { "torus:5", "updn" },
        { "mesh:2x2", "minhop" },
        { "switch:4", "auto" },
        { "fattree:k=2,n=2", "dmodk" },
        { "fattree:k=2,n=2", "random" },
        { "fattree:k=2,n=3", "adaptive" },
        { EXAMPLES "petersen.edges", "adaptive" },
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run %s" HARDWARE "routing.algorithm=%s traffic.load=1 traffic.messages=30 "
                     "traffic.size=256B switch.buffer=256B loongson.processor_buffer=256B "
                     "loongson.bridges=%d switch.queueing=%s",
                     cases[i / 2][0], cases[i / 2][1], i % 2 ? 1 : 4, i % 3 ? "voq" : "fifo");
        assert_true(number_at(result, "completion_ns") > 0);
        assert_near(number_at(result, "packets.dropped"), 0, 0);
    }
}

/* A channel is one lane of one link. A packet in `held` may need `wanted` next. */
typedef struct {
    uint32_t held, wanted;
} Dependency;

static void add_path(GArray *dependencies, const WeftRouting *routing, uint32_t source,
                     uint32_t destination, uint32_t first_with_one_lane)
{
    const WeftFabric *fabric = routing->fabric;
    WeftRouteQuery query = arrival(fabric, weft_host_port(fabric, source), 0, destination);
    Dependency step = { .wanted = weft_host_port(fabric, source) * routing->lane_count };
    while (query.at != query.destination_switch) {
        WeftHop hops[WEFT_MAX_CANDIDATES];
        assert_int_equal(routing->candidates(routing, &query, hops), 1);
        uint32_t port = fabric->first_port[query.at] + hops[0].port;
        uint8_t lane = query.at < first_with_one_lane ? hops[0].lane : 0;
        step = (Dependency){ step.wanted, port * routing->lane_count + lane };
        g_array_append_val(dependencies, step);
        query = arrival(fabric, port, lane, destination);
    }
}

/* A dependency on a channel that waits for nothing is on no cycle. Those are removed until none is
 * left. */
static bool has_cycle(GArray *dependencies, size_t channel_count)
{
    for (guint before = 0; before != dependencies->len;) {
        g_autofree bool *waits = g_new0(bool, channel_count);
        before = dependencies->len;
        for (guint i = 0; i < before; i++)
            waits[g_array_index(dependencies, Dependency, i).held] = true;
        for (guint i = before; i-- > 0;)
            if (!waits[g_array_index(dependencies, Dependency, i).wanted])
                g_array_remove_index_fast(dependencies, i);
    }
    return dependencies->len > 0;
}

static bool can_deadlock(const char *spec, const char *bridges, bool changes_lane)
{
    const char *assignments[] = { "model=loongson", "loongson.preset=hardware", bridges, NULL };
    WeftSubject *subject = weft_subject_open(NULL, spec, assignments, NULL);
    WeftTestbed *testbed = weft_testbed_for_seed(subject->fabric, subject->settings, 0, NULL, NULL);
    uint32_t first_processor =
        weft_cluster_layout(testbed->outer, testbed->settings).first_processor;
    g_autoptr(GArray) dependencies = g_array_new(false, false, sizeof(Dependency));
    for (uint32_t source = 0; source < testbed->fabric->host_count; source++)
        for (uint32_t destination = 0; destination < testbed->fabric->host_count; destination++)
            add_path(dependencies, testbed->routing, source, destination,
                     changes_lane ? WEFT_NONE : first_processor);
    size_t channel_count = (size_t)testbed->fabric->port_count * testbed->routing->lane_count;
    weft_testbed_free(testbed);
    weft_subject_free(subject);
    return has_cycle(dependencies, channel_count);
}

/* With one bridge there is no cycle even so: X-Y never turns back to the corner that it left. */
static void the_change_of_lane_is_what_prevents_deadlock(void **state)
{
    static const char *const specs[] = { "mesh:2x2", "torus:5", "switch:2", "fattree:k=2,n=2" };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(specs); i++) {
        const char *bridges = i % 2 ? "loongson.bridges=1" : "loongson.bridges=4";
        assert_false(can_deadlock(specs[i / 2], bridges, true));
        assert_int_equal(can_deadlock(specs[i / 2], bridges, false), i % 2 == 0);
    }
}

static void assert_varies_like_single_runs(const char *common, const char *key, const char *first,
                                           const char *second)
{
    g_autoptr(json_t) sweep = run_json("sweep %s --vary %s=%s,%s", common, key, first, second);
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(json_t) single = run_json("run %s %s=%s", common, key, i ? second : first);
        json_t *point = json_array_get(json_at(sweep, "runs"), i);
        assert_true(json_equal(json_at(point, "scenario"), json_at(single, "scenario")));
        assert_true(json_equal(json_at(point, "packets"), json_at(single, "packets")));
    }
}

static void models_presets_and_intervals_can_be_varied(void **state)
{
    static const char cluster[] = "mesh:2 model=loongson run.budget=9000";
    assert_varies_like_single_runs("mesh:2 run.budget=9000", "model", "loongson", "generic");
    assert_varies_like_single_runs(cluster, "loongson.preset", "study", "hardware");
    assert_varies_like_single_runs(cluster, "traffic.interval", "2s", "300ms");
}

/* Even if it is the general default. */
static void a_users_value_stands_against_the_preset(void **state)
{
    g_autoptr(json_t) result = run_json("run mesh:2 transport.window=0 link.error_rate=0 "
                                        "traffic.load=0.001 traffic.messages=1 model=loongson");
    assert_near(number_at(result, "packets.created"), 32, 0);
    assert_near(number_at(result, "packets.dropped"), 0, 0);
    assert_near(number_at(result, "offered_load"), 0.001, 0);
    assert_int_equal(json_array_size(json_at(result, "warnings")), 0);
}

static void a_files_own_links_stand_against_the_preset(void **state)
{
    const char *path = scratch_file("own.edges", "a b 1Gb/s 3us\n");
    static const char *const commands[] = { "run", "sweep --vary run.seed=1,2" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(json_t) result =
            run_json("%s %s model=loongson traffic.messages=1", commands[i], path);
        assert_string_equal(text_at(result, "scenario.link.rate"), "auto");
        assert_string_equal(text_at(result, "scenario.link.delay"), "auto");
    }
}

static void bad_settings_are_refused(void **state)
{
    assert_refused("run mesh:300x300" HARDWARE "transport.window=65536", "a run on these nodes");
    assert_refused("run mesh:2 model=longsoon", "loongson");
    assert_refused("run mesh:2 model=loongson loongson.preset=real", "hardware");
    assert_refused("run mesh:2 model=loongson loongson.bridges=2", "loongson.bridges");
    assert_refused("run mesh:2 model=loongson loongson.leaf_queue=0", "loongson.leaf_queue");
    assert_refused("run mesh:2" HARDWARE "loongson.processor_buffer=8B",
                   "loongson.processor_buffer");
    assert_refused("run mesh:2" HARDWARE "switch.lanes=1", "needs 2 lanes");
    assert_refused("run mesh:2" HARDWARE "routing.algorithm=dmodk", "dmodk");
    assert_refused("run mesh:2" HARDWARE "traffic.pattern=stream traffic.source=node2-cpu0",
                   "node2-cpu0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_fabric_can_join_the_nodes),
        cmocka_unit_test(paths_among_256_nodes_have_their_mean_length),
        cmocka_unit_test(hardware_does_not_deadlock_at_full_load),
        cmocka_unit_test(the_change_of_lane_is_what_prevents_deadlock),
        cmocka_unit_test(models_presets_and_intervals_can_be_varied),
        cmocka_unit_test(a_users_value_stands_against_the_preset),
        cmocka_unit_test(a_files_own_links_stand_against_the_preset),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
