/* Cases that have broken other simulators. */
#include "network/selection/undecided.h"
#include "support/runs.h"

static char *switch_in(json_t *channel, const char *end)
{
    const char *port = text_at(channel, end);
    return g_strndup(port, strcspn(port, "["));
}

/* On a ring, the only cycle of channels passes every switch once. Returns when it was found. */
static double assert_ring_deadlocks(const char *arguments, size_t switch_count)
{
    g_autoptr(json_t) result = run_with_status(1, arguments, 1);
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *cycle = json_at(result, "deadlock.cycle");
    assert_int_equal(json_array_size(cycle), switch_count);
    for (size_t i = 0; i < switch_count; i++) {
        json_t *channel = json_array_get(cycle, i);
        g_autofree char *to = switch_in(channel, "to");
        g_autofree char *next = switch_in(json_array_get(cycle, (i + 1) % switch_count), "from");
        assert_string_equal(to, next);
        assert_true(g_hash_table_add(passed, switch_in(channel, "from")));
        assert_contains(text_at(result, "deadlock.message"), text_at(channel, "from"));
    }
    assert_true(number_at(result, "packets.in_flight") >= (double)switch_count);
    assert_true(json_is_null(json_at(result, "completion_ns")));
    assert_true(json_is_null(json_at(result, "latency_ns.mean")));
    assert_threads_agree(1, arguments);
    return number_at(result, "deadlock.time_ns");
}

#define THREE_HOPS_CLOCKWISE                                                                       \
    "run torus:8 switch.buffer=4KiB traffic.pattern=shift traffic.shift=3 traffic.size=1MiB "      \
    "traffic.messages=1"

static void a_ring_needs_its_dateline(void **state)
{
    g_autoptr(json_t) result = run_json(THREE_HOPS_CLOCKWISE);
    assert_delivered(result, 8, 8 << 20);
    assert_refused(THREE_HOPS_CLOCKWISE " switch.lanes=1", "needs 2 lanes");
    assert_ring_deadlocks(THREE_HOPS_CLOCKWISE " routing.algorithm=minhop", 8);
    assert_ring_deadlocks(THREE_HOPS_CLOCKWISE " routing.algorithm=minhop switch.queueing=fifo", 8);
    assert_ring_deadlocks("run torus:7 routing.algorithm=minhop traffic.load=1 switch.buffer=512B "
                          "traffic.pattern=tornado traffic.size=uniform:1B-512B",
                          7);
}

/* Each switch's last host sends two hops round the ring. The other three send within their switch,
 * and could go on for ever. */
static void a_deadlock_is_found_while_other_traffic_flows(void **state)
{
    const char *ring = scratch_file("ring.edges", "hosts=4\na d\nd b\nb e\ne c\nc a\n");
    g_autofree char *arguments =
        g_strdup_printf("run %s routing.algorithm=minhop traffic.pattern=neighbor traffic.load=1 "
                        "switch.buffer=1KiB run.warmup=0ns run.duration=150us",
                        ring);
    assert_true(assert_ring_deadlocks(arguments, 5) < 150e3);
    g_autoptr(json_t) result = run_with_status(1, arguments, 1);
    assert_true(number_at(result, "packets.delivered") > number_at(result, "packets.in_flight"));
}

static void batches_do_not_change_what_happens(void **state)
{
    static const char run[] = "run torus:10x10 traffic.load=0.4 run.warmup=3us run.duration=20us";
    static const char *const fields[] = { "packets", "messages", "latency_ns.mean", "bottlenecks" };
    g_autoptr(json_t) few = run_json("%s run.batches=10", run);
    g_autoptr(json_t) many = run_json("%s run.batches=137", run);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_true(json_equal(json_at(few, fields[i]), json_at(many, fields[i])));
}

static void saturation_is_not_deadlock(void **state)
{
#define OVERLOAD "run torus:10x10 traffic.load=1 switch.buffer=2KiB run.budget=1000000"
    g_autoptr(json_t) saturated = run_with_status(0, OVERLOAD, 1);
    assert_true(json_is_true(json_at(saturated, "saturated")));
    assert_true(json_is_null(json_at(saturated, "deadlock")));
    g_autoptr(json_t) stuck = run_with_status(1, OVERLOAD " routing.algorithm=minhop", 1);
    assert_true(json_array_size(json_at(stuck, "deadlock.cycle")) >= 4);
}

#define ONE_FLOW "traffic.pattern=stream traffic.messages=1"

static void a_flow_loads_only_its_forward_links(void **state)
{
    static const char *const path[] = {
        "host0", "switch0", "switch1", "switch2", "switch3", "host3"
    };
    g_autoptr(json_t) result = run_with_status(0, "run mesh:4 traffic.size=1MiB " ONE_FLOW, 1);
    assert_delivered(result, 1, 1 << 20);
    g_autofree char *links = read_links();
    g_auto(GStrv) rows = g_strsplit(g_strchomp(links), "\n", -1);
    assert_true(g_str_has_prefix(rows[0], "from,from_port,to,to_port,bytes,"));
    assert_int_equal(g_strv_length(rows), 1 + 2 * (3 + 4));
    for (char **row = rows + 1; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", -1);
        bool is_forward = false;
        for (size_t i = 1; i < G_N_ELEMENTS(path); i++)
            is_forward |= g_str_equal(cells[0], path[i - 1]) && g_str_equal(cells[2], path[i]);
        assert_string_equal(cells[4], is_forward ? "1048576" : "0");
    }
}

/* Through a shell, since a child of this program would start with this program's peak. */
static double peak_bytes_of_flow(double bytes)
{
    g_auto(Finished) finished =
        run_shell("\"$0\" run switch:2 traffic.size=%.0f " ONE_FLOW " --json | cat", bytes);
    g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
    assert_delivered(result, 1, bytes);
    return number_at(result, "engine.peak_rss_bytes");
}

static void memory_does_not_grow_with_a_flow(void **state)
{
    assert_near(peak_bytes_of_flow(0x1p32), peak_bytes_of_flow(0x1p22), 0x1p21);
}

static void equally_loaded_uplinks_share_evenly(void **state)
{
    static const uint32_t loads[] = { 1, 3, 1, 5 };
    WeftHop hops[] = { { .port = 0 }, { .port = 1 }, { .port = 2 }, { .port = 3 } };
    uint32_t first_port[] = { 0, 4 }, chosen[4] = { 0 };
    WeftFabric fabric = { .first_port = first_port };
    WeftRouting routing = { .lane_count = 1 };
    size_t output_bytes = sizeof(WeftOutput) + sizeof(WeftLane);
    g_autofree char *outputs = g_malloc0_n(4, output_bytes);
    WeftZone zone = { .hops = hops,
                      .outputs = outputs,
                      .output_bytes = output_bytes,
                      .fabric = &fabric,
                      .parameters = {
                          .routing = &routing, .lane_count = 1, .routed_lane_count = 1 } };
    zone.flow_controls = (WeftFlowControl[1]){ 0 };
    weft_start_selection(&zone);
    for (uint32_t port = 0; port < 4; port++)
        weft_output(&zone, port)->lanes[0] = (WeftLane){ 8 * 256, loads[port] * 256 };
    for (uint32_t i = 0; i < 10000; i++) {
        WeftPacket packet = { .bytes = 256,
                              .salt = weft_draw(1, 0, WEFT_DRAW_MESSAGE, i).words[0] };
        chosen[zone.selector.choose(&zone, &packet, 4)]++;
    }
    assert_int_equal(chosen[0] + chosen[2], 10000);
    assert_near(chosen[0], 5000, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_needs_its_dateline),
        cmocka_unit_test(a_deadlock_is_found_while_other_traffic_flows),
        cmocka_unit_test(batches_do_not_change_what_happens),
        cmocka_unit_test(saturation_is_not_deadlock),
        cmocka_unit_test(a_flow_loads_only_its_forward_links),
        cmocka_unit_test(memory_does_not_grow_with_a_flow),
        cmocka_unit_test(equally_loaded_uplinks_share_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
