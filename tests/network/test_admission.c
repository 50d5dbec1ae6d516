/* Servers, buffers that drop, bit errors and lifetimes, each by itself. */
#include "support/program.h"

#include <math.h>

/* Packets take 1 ns on a link, which is nothing beside the service. */
#define POISSON "link.rate=1000Gb/s traffic.size=125B switch.service=1us run.warmup=100us "
/* Four links of 10 ns, three switches of 100 ns and one serialisation of 10 ns. */
#define THREE_SWITCHES "run mesh:3 traffic.pattern=stream traffic.size=125B "

/* Pollaczek and Khinchine's formula for M/D/1, with the service itself. */
static double time_in_system_ns(double utilization)
{
    return 1000 * (1 + utilization / (2 * (1 - utilization)));
}

static void one_server_is_an_md1_queue(void **state)
{
    static const char run[] = "run switch:4 " POISSON "traffic.interval=8us run.duration=100ms";
    g_autoptr(json_t) each = run_json("%s switch.service_queue=input", run);
    g_autoptr(json_t) shared = run_json("%s switch.service_queue=switch", run);
    assert_within_share(number_at(each, "queue_delay_ns"), time_in_system_ns(0.125), 0.01);
    assert_within_share(number_at(shared, "queue_delay_ns"), time_in_system_ns(0.5), 0.02);
}

static void servers_limit_the_throughput(void **state)
{
    for (int servers = 1; servers <= 16; servers *= 4) {
        for (int sharers = 1; sharers <= 2; sharers++) {
            g_autoptr(json_t) result = run_json(
                "run switch:2 " POISSON "traffic.load=1 run.duration=500us switch.servers=%d "
                "switch.service_queue=%s",
                servers, sharers == 1 ? "input" : "switch");
            assert_within_share(number_at(result, "accepted_load"), 1e-3 * servers / sharers, 0.01);
            assert_true(json_is_true(json_at(result, "saturated")));
            assert_near(number_at(result, "packets.dropped"), 0, 0);
        }
    }
}

/* With room only for the packets in service, loss follows Erlang's B formula. */
static void a_full_buffer_drops_as_erlang_says(void **state)
{
    double erlangs = 2, blocking = 1;
    for (int servers = 1; servers <= 4; servers++) {
        blocking = erlangs * blocking / (servers + erlangs * blocking);
        g_autoptr(json_t) result =
            run_json("run switch:2 " POISSON "traffic.interval=500ns run.duration=15ms "
                     "switch.overflow=drop switch.servers=%d switch.buffer=%d",
                     servers, 125 * servers);
        assert_near(number_at(result, "loss_ratio"), blocking, 0.007);
        assert_near(number_at(result, "reception_ratio"), 1 - blocking, 0.007);
        assert_near(number_at(result, "packets.dropped_by_cause.buffer_full"),
                    number_at(result, "packets.dropped"), 0);
    }
}

static void an_incast_loses_its_excess_and_stalls_nothing(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:5 traffic.pattern=incast traffic.load=0.5 switch.overflow=drop "
                 "switch.buffer=1KiB traffic.arrivals=constant run.warmup=10us run.duration=200us");
    assert_near(number_at(result, "loss_ratio"), 0.5, 0.005);
    for (int i = 0; i < 5; i++)
        assert_near(number_at(json_array_get(json_at(result, "bottlenecks"), (size_t)i), "stalled"),
                    0, 0);
}

static void each_link_corrupts_by_the_packets_bits(void **state)
{
    static const char run[] = THREE_SWITCHES "traffic.messages=30000 link.error_rate=2e-4";
    double intact = pow(1 - 2e-4, 1000);
    g_autoptr(json_t) at_host = run_json("%s", run);
    g_autoptr(json_t) at_switch = run_json("%s switch.drops_corrupt=true", run);
    assert_near(number_at(at_host, "reception_ratio"), pow(intact, 4), 0.01);
    assert_near(number_at(at_switch, "reception_ratio"), pow(intact, 4), 0.01);
    assert_near(number_at(at_host, "engine.packet_hops"), 3 * 30000, 0);
    assert_within_share(number_at(at_switch, "engine.packet_hops"),
                        30000 * (intact + pow(intact, 2) + pow(intact, 3)), 0.015);
    assert_near(number_at(at_switch, "packets.dropped_by_cause.corrupt"),
                30000 - number_at(at_switch, "messages.delivered"), 0);
}

static void a_message_needs_all_its_packets(void **state)
{
    g_autoptr(json_t) result = run_json(THREE_SWITCHES "traffic.messages=20000 packet.mtu=25B "
                                                       "link.error_rate=2e-4");
    assert_near(number_at(result, "messages.delivered") / 20000, pow(1 - 2e-4, 4000), 0.012);
    assert_string_equal(text_at(result, "warnings.0.code"), "messages-lost");
    assert_true(json_is_null(json_at(result, "completion_ns")));
}

static void an_old_packet_dies_where_it_is_found(void **state)
{
    static const struct {
        const char *lifetime;
        double expired, switches_left;
    } cases[] = { { "350ns", 0, 3 }, { "349ns", 1, 3 }, { "219ns", 1, 1 }, { "1ps", 1, 0 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json(THREE_SWITCHES "traffic.messages=1 packet.lifetime=%s", cases[i].lifetime);
        assert_near(number_at(result, "packets.dropped_by_cause.expired"), cases[i].expired, 0);
        assert_near(number_at(result, "engine.packet_hops"), cases[i].switches_left, 0);
    }
}

static void a_workload_that_loses_everything_still_took_time(void **state)
{
    g_autoptr(json_t) result = run_json(THREE_SWITCHES "traffic.messages=100 link.error_rate=1");
    assert_near(number_at(result, "duration_ns"), 350 + 99 * 10, 0);
    assert_near(number_at(result, "link_utilization.max"), 1000.0 / 1340, 1e-9);
    assert_near(number_at(result, "accepted_load"), 0, 0);
}

static void a_setting_that_does_nothing_is_named(void **state)
{
    static const char *const cases[][2] = {
        { "switch.servers=2", "switch.servers has no effect without switch.service above 0" },
        { "switch.service_queue=switch", "without switch.service" },
        { "switch.drops_corrupt=true", "without link.error_rate" },
        { "transport.timeout=1us", "without transport.window" },
        { "loongson.bridges=4", "without model=loongson" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json(THREE_SWITCHES "traffic.messages=1 %s", cases[i][0]);
        assert_contains(text_at(result, "warnings.0.message"), cases[i][1]);
    }
}

static void bad_settings_are_refused(void **state)
{
    assert_refused("run switch:2 link.error_rate=1.5", "link.error_rate");
    assert_refused("run switch:2 switch.servers=0", "switch.servers");
    assert_refused("run switch:2 switch.servers=17", "switch.servers");
    assert_refused("run switch:2 switch.overflow=lossy", "drop");
    assert_refused("run switch:2 packet.lifetime=0", "packet.lifetime");
    assert_refused("run switch:2 traffic.interval=1ps", "is a load of");
    assert_refused("run switch:2 traffic.interval=1us traffic.load=0.1", "both set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_server_is_an_md1_queue),
        cmocka_unit_test(servers_limit_the_throughput),
        cmocka_unit_test(a_full_buffer_drops_as_erlang_says),
        cmocka_unit_test(an_incast_loses_its_excess_and_stalls_nothing),
        cmocka_unit_test(each_link_corrupts_by_the_packets_bits),
        cmocka_unit_test(a_message_needs_all_its_packets),
        cmocka_unit_test(an_old_packet_dies_where_it_is_found),
        cmocka_unit_test(a_workload_that_loses_everything_still_took_time),
        cmocka_unit_test(a_setting_that_does_nothing_is_named),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
