#include "support/runs.h"

/* Three hosts crowd one link on the first row of a mesh, while two others talk on the last. */
#define HOG                                                                                        \
    "classes.hog.traffic.pattern=incast classes.hog.traffic.hosts=0-3 "                            \
    "classes.hog.traffic.load=0.6 "
#define CALM "classes.calm.traffic.hosts=12-13 "
#define BRIEF "run.warmup=50us run.duration=500us "

static void one_class_saturates_while_another_is_steady(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) both = run_json("run mesh:4x4 " BRIEF HOG CALM);
    assert_true(json_is_true(json_at(both, "saturated")));
    assert_true(json_is_true(json_at(both, "classes.0.saturated")));
    assert_true(json_is_null(json_at(both, "classes.0.latency_ns.mean")));
    assert_within_share(number_at(both, "classes.0.accepted_load"), 1.0 / 3, 0.001);
    assert_near(number_at(both, "classes.0.bound.load"), 1.0 / 3, 1e-9);
    assert_near(number_at(both, "offered_load"), (3 * 0.6 + 2 * 0.2) / 5, 1e-9);
    assert_near(number_at(both, "messages.delivered"),
                number_at(both, "classes.0.messages.delivered") +
                    number_at(both, "classes.1.messages.delivered"),
                0);
    assert_true(json_is_null(json_at(both, "bound")));

    /* They share no link, and a class's draws do not depend on the others. */
    g_autoptr(json_t) alone = run_json("run mesh:4x4 " BRIEF CALM);
    assert_true(number_at(alone, "classes.0.latency_ns.mean") > 0);
    assert_true(json_equal(json_at(alone, "classes.0"), json_at(both, "classes.1")));
}

/* Two Poisson streams merge into one, so the host's link is M/D/1 at their summed load. */
static void classes_of_one_host_queue_as_theory_says(void **state G_GNUC_UNUSED)
{
    const char *flow = "mesh:2 traffic.pattern=incast traffic.size=1250B link.rate=100Gb/s";
    g_autoptr(json_t) idle = run_json("run %s traffic.messages=1", flow);
    g_autoptr(json_t) busy = run_json(
        "run %s classes.a.traffic.load=0.2 classes.b.traffic.interval=250ns run.duration=30ms",
        flow);
    assert_near(number_at(busy, "classes.1.offered_load"), 0.4, 1e-9);
    assert_within_share(number_at(busy, "latency_ns.mean") - number_at(idle, "latency_ns.mean"),
                        100 * 0.6 / (2 * (1 - 0.6)), 0.03);
}

static void a_host_serves_its_classes_packet_by_packet(void **state G_GNUC_UNUSED)
{
    for (int window = 0; window <= 64; window += 64) {
        g_autoptr(json_t) result = run_json("run mesh:2 traffic.pattern=stream traffic.messages=1 "
                                            "packet.mtu=1250B link.rate=100Gb/s "
                                            "transport.window=%d classes.long.traffic.size=125000B "
                                            "classes.short.traffic.size=12500B",
                                            window);
        assert_delivered(result, 2, 137500);
        /* A packet takes 100 ns. The short message ends with the 20th of 110. */
        assert_near(number_at(result, "classes.0.completion_ns") -
                        number_at(result, "classes.1.completion_ns"),
                    9000, 1e-6);
    }
}

static void resends_keep_each_class_whole(void **state G_GNUC_UNUSED)
{
    const char *arguments =
        "run torus:3x3 traffic.messages=20 transport.window=8 transport.timeout=20us "
        "link.error_rate=1e-6 classes.a.traffic.size=10KiB classes.b.traffic.size=30KiB";
    g_autoptr(json_t) result = run_json("%s", arguments);
    assert_true(number_at(result, "packets.retransmitted") > 0);
    assert_near(number_at(result, "classes.0.messages.bytes"), 9 * 20 * 10240, 0);
    assert_near(number_at(result, "classes.1.messages.bytes"), 9 * 20 * 30720, 0);
    assert_threads_agree(0, arguments);
}

static void scenarios_nest_classes_and_the_echo_repeats(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_file(
        "classes.yaml", "fabric: mesh:3x3\nrun.budget: 50000\ntraffic.interval: 1us\nclasses:\n"
                        "  Small:\n    traffic: {size: 64B}\n  big:\n    traffic.load: 0.1\n");
    g_autoptr(json_t) first = run_json("run %s classes.SMALL.traffic.pattern=permutation", path);
    assert_int_equal(json_array_size(json_at(first, "classes")), 2);
    assert_string_equal(text_at(first, "classes.0.name"), "Small");
    g_autofree char *text = json_dumps(first, 0);
    g_autoptr(json_t) second = run_json("run %s", scratch_file("echo.json", text));
    json_object_del(first, "engine");
    json_object_del(second, "engine");
    assert_true(json_equal(first, second));
}

static void sweeps_move_the_right_class(void **state G_GNUC_UNUSED)
{
    const char *base =
        "sweep mesh:2x2 " BRIEF "classes.a.traffic.load=0.1 classes.b.traffic.size=2KiB";
    g_autoptr(json_t) all = run_json("%s --vary traffic.load=0.2,0.3", base);
    assert_near(number_at(all, "runs.1.classes.0.offered_load"), 0.1, 0);
    assert_near(number_at(all, "runs.1.classes.1.offered_load"), 0.3, 0);
    g_autoptr(json_t) one = run_json("%s --vary classes.a.traffic.load=0.2:0.3:0.1", base);
    assert_near(number_at(one, "runs.1.classes.0.offered_load"), 0.3, 0);
    assert_near(json_number_value(json_object_get(json_at(one, "summary.1"), "b.offered_load")),
                0.2, 0);
}

static void reports_show_each_class(void **state G_GNUC_UNUSED)
{
    static const char *const commands[] = { "run", "sweep --vary traffic.load=0.1",
                                            "sweep --vary traffic.load=0.1 --csv" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Finished) finished = run_program("%s mesh:4x4 " BRIEF HOG CALM, commands[i]);
        assert_contains(finished.out, "calm");
        assert_contains(finished.out, "0.333");
    }
}

static void bad_classes_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("run mesh:4 classes.a.traffic.lod=1", "did you mean 'traffic.load'");
    assert_refused("run mesh:4 clases.a.traffic.load=1", "classes.NAME.KEY");
    assert_refused("run mesh:4 classes.a.link.rate=1Gb/s", "same for all classes");
    assert_refused("run mesh:4 classes.traffic.load=1", "classes.NAME.KEY");
    assert_refused("run mesh:4 classes.a=1", "classes.NAME.KEY");
    assert_refused("run mesh:4 classes.a.traffic.load=2", "class a: traffic.load");
    assert_refused("run mesh:4 classes.a.traffic.hosts=9", "class a: traffic.hosts");
    assert_refused("run mesh:4 classes.a.traffic.load=0.1 classes.b.traffic.messages=1",
                   "class a: the other classes leave it no host");
    assert_refused("sweep mesh:4 classes.a.traffic.load=0.1", "moves nothing");
    g_autoptr(GString) many = g_string_new("run mesh:4");
    for (int i = 0; i <= 16; i++)
        g_string_append_printf(many, " classes.c%d.traffic.load=0.01", i);
    assert_refused(many->str, "at most 16 classes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_class_saturates_while_another_is_steady),
        cmocka_unit_test(classes_of_one_host_queue_as_theory_says),
        cmocka_unit_test(a_host_serves_its_classes_packet_by_packet),
        cmocka_unit_test(resends_keep_each_class_whole),
        cmocka_unit_test(scenarios_nest_classes_and_the_echo_repeats),
        cmocka_unit_test(sweeps_move_the_right_class),
        cmocka_unit_test(reports_show_each_class),
        cmocka_unit_test(bad_classes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
