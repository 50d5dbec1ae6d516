/* The torus's rates and times, against arithmetic on the stated sizes and delays. */
#include "support/runs.h"

#define STREAM " model=bluegene traffic.pattern=stream traffic.source=0 "

static const struct {
    const char *name;
    double byte_ns, hop_ns;
} presets[] = { { "specified", 1e3 / 400, 69 }, { "as-built", 1e3 / 175, 100 } };

static const char *const queueings[] = { "voq", "fifo" };

/* Byte times of one message: chunks, and for each packet a trailer and idle time. */
static const struct {
    int payload, wire, packets;
} sizes[] = { { 1, 38, 1 },    { 16, 38, 1 },   { 17, 70, 1 },     { 100, 134, 1 },
              { 240, 262, 1 }, { 241, 300, 2 }, { 2400, 2620, 10 } };

/* Hosts offer at most one link's rate, and that counts payload alone, so the link is never idle. */
static double message_ns(const char *arguments, const char *preset, const char *queueing, int bytes)
{
    double completion_ns[2];
    for (int i = 0; i < 2; i++) {
        g_autoptr(json_t) run =
            run_json("run %s bluegene.preset=%s switch.queueing=%s traffic.size=%dB "
                     "traffic.messages=%d",
                     arguments, preset, queueing, bytes, 100 + 400 * i);
        completion_ns[i] = number_at(run, "completion_ns");
    }
    return (completion_ns[1] - completion_ns[0]) / 400;
}

static void a_stream_runs_at_the_link_rate_less_overheads(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i += cases_a_step(3)) {
        size_t size = i / 2, preset = i % 2;
        assert_within_share(message_ns("torus:4x4x4" STREAM "traffic.destination=1",
                                       presets[preset].name, queueings[(size + preset) % 2],
                                       sizes[size].payload),
                            sizes[size].wire * presets[preset].byte_ns, 1e-4);
    }
}

static void acknowledgements_take_the_link_the_other_way(void **state G_GNUC_UNUSED)
{
    for (size_t size = 0; size < G_N_ELEMENTS(sizes); size += 2)
        assert_within_share(
            message_ns("mesh:2 model=bluegene", "as-built", "voq", sizes[size].payload),
            (sizes[size].wire + 8 * sizes[size].packets) * presets[1].byte_ns, 1e-3);
}

static void latency_grows_by_the_hop_time(void **state G_GNUC_UNUSED)
{
    static const int destinations[] = { 1, 2, 7, 3 + 8 * 2, 4 + 8 * 2 + 32 * 2 };
    static const int hops[] = { 1, 2, 1, 5, 8 };
    for (size_t preset = 0; preset < 2; preset++) {
        double first_ns = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(hops); i++) {
            g_autoptr(json_t) run =
                run_json("run torus:8x4x4" STREAM "traffic.messages=1 traffic.destination=%d "
                         "bluegene.preset=%s switch.queueing=%s",
                         destinations[i], presets[preset].name, queueings[i % 2]);
            if (i == 0)
                first_ns = number_at(run, "completion_ns");
            assert_near(number_at(run, "completion_ns") - first_ns,
                        (hops[i] - 1) * presets[preset].hop_ns, 1e-6);
            assert_near(number_at(run, "bluegene.torus.hop_ns"), presets[preset].hop_ns, 0);
        }
    }
}

static void a_node_drives_and_drains_six_links(void **state G_GNUC_UNUSED)
{
    static const int neighbours[] = { 1, 3, 4, 12, 16, 48 };
    g_autoptr(GString) classes = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++)
        g_string_append_printf(
            classes,
            " classes.out%zu.traffic.source=0 classes.out%zu.traffic.destination=%d"
            " classes.in%zu.traffic.source=%d classes.in%zu.traffic.destination=0",
            i, i, neighbours[i], i, neighbours[i], i);
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(json_t) run =
            run_json("run torus:4x4x4 model=bluegene traffic.pattern=stream traffic.size=24000B "
                     "traffic.messages=10 switch.queueing=%s%s",
                     queueings[i], classes->str);
        assert_delivered(run, 120, 120 * 24000);
        assert_within_share(number_at(run, "completion_ns"), 1000 * 270 * presets[0].byte_ns,
                            0.005);
    }
}

static void load_is_a_share_of_one_torus_link(void **state G_GNUC_UNUSED)
{
    /* On a ring of 16 a packet crosses 64/15 links, and a node has two. */
    double bound = 2 * 15 / 64.0 * 240 / 270;
    g_autoptr(json_t) run =
        run_json("run torus:16 model=bluegene traffic.load=0.2 run.duration=5ms");
    assert_within_share(number_at(run, "bound.load"), bound, 1e-6);
    assert_within_share(number_at(run, "accepted_load"), 0.2, 0.03);
    assert_within_share(number_at(run, "throughput_gbps"), 16 * 0.2 * 3.2, 0.03);
    assert_within_share(number_at(run, "link_utilization.mean"), 0.2 / bound, 0.03);
}

#define PROBED                                                                                     \
    "run torus:8x4 model=bluegene run.warmup=100us run.duration=400us "                            \
    "classes.probe.traffic.load=0.01 "

static void high_priority_keeps_its_latency(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) idle = run_json(PROBED "bluegene.priority=high");
    double idle_ns = number_at(idle, "latency_ns.mean");
    /* At each link it can only wait for the packet that has begun. */
    double most_ns = idle_ns + number_at(idle, "hops_mean") * 270 * presets[0].byte_ns;
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(json_t) high =
            run_json(PROBED "classes.probe.bluegene.priority=high classes.rest.traffic.load=1 "
                            "switch.queueing=%s",
                     queueings[i]);
        assert_true(json_is_true(json_at(high, "classes.1.saturated")));
        assert_in_range(number_at(high, "classes.0.latency_ns.mean"), idle_ns, most_ns);
    }
    g_autoptr(json_t) normal = run_json(PROBED "classes.rest.traffic.load=1");
    assert_true(number_at(normal, "classes.0.latency_ns.mean") > most_ns);
}

/* A host's queue is long and a light flow's is short, yet one grant in four goes in turn. */
static void the_longest_queue_starves_no_other(void **state G_GNUC_UNUSED)
{
    double latency_ns[2];
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(json_t) run =
            run_json("run switch:4 traffic.pattern=incast traffic.destination=0 run.duration=2ms "
                     "switch.arbiter=%s "
                     "classes.light.traffic.source=1 classes.light.traffic.load=0.02 "
                     "classes.heavy.traffic.source=2-3 classes.heavy.traffic.load=1",
                     i ? "longest" : "round-robin");
        assert_within_share(number_at(run, "classes.0.accepted_load"), 0.02, 0.15);
        latency_ns[i] = number_at(run, "classes.0.latency_ns.mean");
    }
    assert_true(latency_ns[1] > 1.3 * latency_ns[0]);
}

static void equal_buffers_share_a_link_by_lot(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) run = run_json(
        "run mesh:3 model=bluegene routing.algorithm=dor traffic.pattern=stream traffic.load=1 "
        "traffic.destination=2 bluegene.through_share=0.5 "
        "classes.far.traffic.source=0 classes.near.traffic.source=1");
    /* The far node has the grants that favour it, and half of the rest. */
    assert_within_share(number_at(run, "classes.0.accepted_load"), 0.75 * 240 / 262, 0.05);
}

/* Two flows share the last link, so the one before it either sends or waits for tokens. */
static void a_link_without_tokens_is_stalled(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) run = run_json(
        "run mesh:3 model=bluegene traffic.pattern=incast traffic.destination=2 traffic.load=1 "
        "bluegene.through_share=0.75 run.warmup=100us run.duration=400us");
    assert_near(number_at(run, "bottlenecks.0.stalled"), 0, 0);
    assert_true(number_at(run, "bottlenecks.1.stalled") > 0.05);
    assert_near(number_at(run, "bottlenecks.1.stalled") +
                    number_at(run, "bottlenecks.1.utilization"),
                1, 0.005);
}

static void threads_change_no_result(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *arguments = g_strdup_printf(
            "run torus:6x4x2 model=bluegene run.warmup=0 run.duration=40us switch.queueing=%s "
            "traffic.size=uniform:1B-1KiB classes.rest.traffic.load=1 "
            "classes.urgent.traffic.load=0.1 "
            "classes.urgent.bluegene.priority=high",
            queueings[i]);
        assert_same_output(0, arguments, arguments, 3);
    }
}

static void bad_shapes_and_settings_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("run fattree:k=4,n=2 model=bluegene", "needs a generated torus or mesh");
    assert_refused("run torus:2x2x2x2 model=bluegene", "1 to 3 sides");
    assert_refused("run torus:4x4,hosts=2 model=bluegene", "one host on each switch");
    assert_refused("run torus:4 model=bluegene packet.mtu=256B", "at most 240B");
    assert_refused("run torus:4 model=bluegene transport.window=4", "transport.window");
    assert_refused("run torus:4 model=bluegene switch.lanes=8", "switch.lanes");
    assert_refused("run torus:4 model=bluegene switch.buffer=1000B", "whole tokens");
    assert_refused("run torus:4 model=bluegene link.rate=auto", "cannot be auto");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_runs_at_the_link_rate_less_overheads),
        cmocka_unit_test(acknowledgements_take_the_link_the_other_way),
        cmocka_unit_test(latency_grows_by_the_hop_time),
        cmocka_unit_test(a_node_drives_and_drains_six_links),
        cmocka_unit_test(load_is_a_share_of_one_torus_link),
        cmocka_unit_test(high_priority_keeps_its_latency),
        cmocka_unit_test(the_longest_queue_starves_no_other),
        cmocka_unit_test(equal_buffers_share_a_link_by_lot),
        cmocka_unit_test(a_link_without_tokens_is_stalled),
        cmocka_unit_test(threads_change_no_result),
        cmocka_unit_test(bad_shapes_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
