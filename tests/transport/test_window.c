/* The window, its timers and its ACKs. */
#include "support/program.h"

#include <math.h>

/* Data and ACKs cross two links of 1 us, and take 10 ns and 2 ns to send. */
#define LINKS "run switch:2 link.delay=1us switch.delay=0 traffic.size=125B transport.ack_size=25B "
#define STREAM LINKS "traffic.pattern=stream "

static const double round_trip_ns = 4012;

static void the_window_stalls_at_50(void **state)
{
    g_autoptr(json_t) fits = run_json(STREAM "transport.window=50 traffic.messages=50");
    g_autoptr(json_t) waits = run_json(STREAM "transport.window=50 traffic.messages=51");
    assert_near(number_at(fits, "completion_ns"), 2000 + 50 * 10, 0);
    assert_near(number_at(waits, "completion_ns"), round_trip_ns + 2010, 0);
    assert_near(number_at(waits, "response_time_ns.mean"), round_trip_ns, 0);
    assert_near(number_at(waits, "packets.acks"), 51, 0);
}

static void the_rate_is_the_window_over_the_round_trip(void **state)
{
    static const int windows[] = { 1, 7, 50, 1000 };
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        g_autoptr(json_t) result =
            run_json(STREAM "switch.buffer=1MiB transport.window=%d traffic.messages=%d",
                     windows[i], MIN(400 * windows[i], 40000));
        assert_within_share(number_at(result, "throughput_gbps"),
                            fmin(windows[i] * 1000 / round_trip_ns, 100), 0.01);
    }
}

/* Sendings are geometric: they go on until a packet and its ACK both get through. */
static void a_lost_packet_or_ack_is_resent_and_counted_once(void **state)
{
    double data = pow(1 - 2e-4, 2 * 1000), ack = pow(1 - 2e-4, 2 * 200), count = 20000;
    g_autoptr(json_t) result = run_json(STREAM "transport.window=50 transport.timeout=10us "
                                               "link.error_rate=2e-4 traffic.messages=20000");
    assert_near(number_at(result, "messages.delivered"), count, 0);
    assert_near(number_at(result, "messages.bytes"), 125 * count, 0);
    assert_near(number_at(result, "reception_ratio"), data * ack, 0.01);
    assert_within_share(number_at(result, "packets.retransmitted"), count * (1 / (data * ack) - 1),
                        0.04);
    assert_within_share(number_at(result, "packets.duplicates"), count * (1 / ack - 1), 0.08);
    assert_near(number_at(result, "packets.acks"), count + number_at(result, "packets.duplicates"),
                0);
    assert_within_share(number_at(result, "response_time_ns.mean"),
                        round_trip_ns + 10000 * (1 / (data * ack) - 1), 0.03);
}

/* A periodic timer also resends a packet that is merely on its way. */
static void the_timers_differ_in_what_they_resend(void **state)
{
    static const char run[] = STREAM "transport.window=50 traffic.messages=10000 "
                                     "traffic.interval=20us traffic.arrivals=poisson";
    g_autoptr(json_t) patient = run_json("%s transport.timeout=10us", run);
    g_autoptr(json_t) hasty = run_json("%s transport.timeout=1.5us", run);
    g_autoptr(json_t) periodic =
        run_json("%s transport.timeout=10us transport.timer=periodic", run);
    assert_near(number_at(patient, "packets.retransmitted"), 0, 0);
    assert_near(number_at(hasty, "packets.retransmitted"), 2 * 10000, 0);
    assert_near(number_at(hasty, "reception_ratio"), 1.0 / 3, 1e-9);
    assert_within_share(number_at(periodic, "packets.retransmitted"), round_trip_ns, 0.05);
    assert_near(number_at(periodic, "packets.duplicates"),
                number_at(periodic, "packets.retransmitted"), 0);
}

static void retries_run_out(void **state)
{
    static const char run[] =
        STREAM "transport.window=8 transport.timeout=10us transport.retries=2";
    g_autoptr(json_t) dead = run_json("%s link.error_rate=1 traffic.messages=20", run);
    assert_near(number_at(dead, "packets.created"), 3 * 20, 0);
    assert_near(number_at(dead, "packets.abandoned"), 20, 0);
    assert_string_equal(text_at(dead, "warnings.0.code"), "messages-lost");
    /* Three windows of three sendings each. The last holds four packets. */
    assert_near(number_at(dead, "duration_ns"), 8 * 10000 + 2000 + 4 * 10, 0);

    double data = pow(1 - 5e-4, 2 * 1000), ack = pow(1 - 5e-4, 2 * 200);
    g_autoptr(json_t) noisy = run_json("%s link.error_rate=5e-4 traffic.messages=20000", run);
    assert_near(number_at(noisy, "packets.abandoned") / 20000, pow(1 - data * ack, 3), 0.012);
    assert_near(number_at(noisy, "messages.delivered") / 20000, 1 - pow(1 - data, 3), 0.012);
}

static void long_messages_survive_loss_and_reordering(void **state)
{
    for (int window = 1; window <= 9; window += 2) {
        g_autoptr(json_t) result =
            run_json("run torus:3x3 routing.algorithm=adaptive traffic.size=uniform:1B-300B "
                     "packet.mtu=100B link.error_rate=1e-4 transport.timeout=700ns "
                     "traffic.messages=200 transport.window=%d",
                     window);
        assert_near(number_at(result, "messages.delivered"), 9 * 200, 0);
    }
}

/* Through a shell, since a child of this program would start with this program's peak. GLib's and
 * the C library's memory is measured, so a sanitiser must not hold back what is freed. */
static double peak_bytes(const char *settings, const char *duration)
{
    g_auto(Finished) finished =
        run_shell("ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0 \"$0\" run "
                  "switch:2 traffic.load=1 run.warmup=0 "
                  "switch.delay=0 %s run.duration=%s --json | cat",
                  settings, duration);
    g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
    return number_at(result, "engine.peak_rss_bytes");
}

#define HALF_LOST "traffic.size=50B packet.mtu=25B link.error_rate=1.7e-3 "
#define NO_RESENDS "transport.window=50 transport.retries=0 transport.timeout=50ns "

static void memory_does_not_grow_with_time(void **state)
{
    static const char *const cases[] = {
        HALF_LOST,
        HALF_LOST NO_RESENDS "transport.ack_size=1B",
        NO_RESENDS "traffic.size=25B transport.ack_size=4KiB traffic.pattern=incast",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_near(peak_bytes(cases[i], "800us"), peak_bytes(cases[i], "40us"), 0x1p20);
}

static void bad_settings_are_refused(void **state)
{
    assert_refused("run switch:2 transport.window=65537", "transport.window");
    assert_refused("run switch:2 transport.timeout=0", "transport.timeout");
    assert_refused("run switch:2 transport.timer=never", "periodic");
    assert_refused("run switch:2 transport.window=1 transport.ack_size=1MiB",
                   "lower transport.ack_size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_stalls_at_50),
        cmocka_unit_test(the_rate_is_the_window_over_the_round_trip),
        cmocka_unit_test(a_lost_packet_or_ack_is_resent_and_counted_once),
        cmocka_unit_test(the_timers_differ_in_what_they_resend),
        cmocka_unit_test(retries_run_out),
        cmocka_unit_test(long_messages_survive_loss_and_reordering),
        cmocka_unit_test(memory_does_not_grow_with_time),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
