/* Closed forms for one switch, one queue and one link. */
#include "support/program.h"
#include "support/reference.h"

/* A packet takes 8 ns. */
#define SMALL_PACKETS "traffic.size=256B link.rate=256Gb/s link.delay=1ns switch.delay=2ns "

/* Karol, Hluchyj and Morgan's exact figures for one FIFO at each input. */
static void head_of_line_blocking_limits_a_switch(void **state)
{
    static const struct {
        int ports;
        double throughput;
    } exact[] = { { 2, 0.75 }, { 4, 0.6552 }, { 8, 0.6184 }, { 16, 0.6016 } };
    for (size_t i = 0; i < G_N_ELEMENTS(exact); i += cases_a_step(2)) {
        g_autoptr(json_t) result =
            run_json("run switch:%d " SMALL_PACKETS "switch.queueing=fifo switch.buffer=1KiB "
                     "traffic.include_self=true traffic.load=1",
                     exact[i].ports);
        print_message("%d ports: %.4f\n", exact[i].ports, number_at(result, "accepted_load"));
        assert_true(json_is_true(json_at(result, "saturated")));
        assert_near(number_at(result, "accepted_load"), exact[i].throughput, 0.01);
    }
}

static void blocked_inputs_are_served_alike(void **state)
{
    const char *path = scratch_path("links.csv");
    json_decref(run_json("run switch:4 " SMALL_PACKETS "switch.queueing=fifo traffic.load=1 "
                         "traffic.include_self=true run.duration=400us --links %s",
                         path));
    g_autoptr(GPtrArray) links = csv_rows(path);
    for (guint i = 0; i < links->len; i++)
        assert_near(cell_number(links->pdata[i], "utilization"), 0.6552, 0.015);
}

static void virtual_output_queues_do_not_block(void **state)
{
    g_autoptr(json_t) result = run_json("run switch:16 " SMALL_PACKETS "traffic.load=0.95 "
                                        "traffic.include_self=true run.budget=1e6");
    assert_false(json_is_true(json_at(result, "saturated")));
    assert_near(number_at(result, "accepted_load"), 0.95, 0.01);
}

/* Two hosts that send to each other queue only at their own ports. */
static void a_poisson_source_waits_as_in_m_d_1(void **state)
{
    static const struct {
        double load;
        const char *duration;
    } points[] = { { 0.1, "8ms" }, { 0.3, "2ms" },  { 0.5, "2ms" },  { 0.7, "2ms" },
                   { 0.8, "4ms" }, { 0.9, "12ms" }, { 0.95, "40ms" } };
    for (size_t i = 0; i < G_N_ELEMENTS(points); i += cases_a_step(4)) {
        double load = points[i].load, expected_ns = 8 * load / (2 * (1 - load));
        g_autoptr(json_t) result = run_json("run switch:2 " SMALL_PACKETS
                                            "traffic.load=%g run.warmup=50us run.duration=%s",
                                            load, points[i].duration);
        double wait_ns = number_at(result, "latency_ns.mean") - 12;
        print_message("load %g: %.3f of the formula\n", load, wait_ns / expected_ns);
        assert_within_share(wait_ns, expected_ns, 0.03);
    }
}

static void exponential_sizes_wait_as_in_m_m_1(void **state)
{
    /* With the receiver's link as fast as the sender's, cut-through adds no second queue. */
    g_autoptr(json_t) result =
        run_json("run switch:2 " SMALL_PACKETS "traffic.size=exponential:256B traffic.load=0.6 "
                 "packet.mtu=16KiB run.warmup=10us run.duration=4ms");
    assert_within_share(number_at(result, "latency_ns.mean") - 12, 8 * 0.6 / (1 - 0.6), 0.03);
}

/* The loop is the way there, the switch delay, the packet's leaving, and the credit's way back. */
static void credits_limit_a_long_link(void **state)
{
    static const struct {
        const char *buffer;
        double window_packets;
    } buffers[] = {
        { "4KiB", 1 }, { "32KiB", 8 }, { "35KiB", 8 }, { "128KiB", 32 }, { "1MiB", 256 }
    };
    const char *fabric = scratch_file("long.edges", "a b 100Gb/s 10us\n");
    double loop_ns = 10000 + 100 + 327.68 + 10000;
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++) {
        g_autoptr(json_t) result =
            run_json("run %s traffic.pattern=stream traffic.size=4KiB traffic.messages=20000 "
                     "switch.buffer=%s",
                     fabric, buffers[i].buffer);
        double expected_gbps = MIN(100, buffers[i].window_packets * 4096 * 8 / loop_ns);
        assert_within_share(number_at(result, "throughput_gbps"), expected_gbps, 0.005);
    }
}

static void host_rate_caps_sending_and_receiving(void **state)
{
    g_autoptr(json_t) stream = run_json("run switch:2 traffic.pattern=stream host.rate=40Gb/s");
    assert_within_share(number_at(stream, "throughput_gbps"), 40, 0.005);
    g_autoptr(json_t) incast =
        run_json("run switch:5 traffic.pattern=incast traffic.messages=500 host.rate=40Gb/s");
    assert_within_share(number_at(incast, "throughput_gbps"), 40, 0.005);
}

/* Four senders overload the last of five hosts. */
static void assert_shares(const char *fabric, const char *settings, const double shares[4])
{
    const char *path = scratch_path("links.csv");
    json_decref(run_json("run %s " SMALL_PACKETS "traffic.pattern=incast traffic.destination=4 "
                         "traffic.load=1 switch.buffer=2KiB run.warmup=20us run.duration=200us "
                         "%s --links %s",
                         fabric, settings, path));
    g_autoptr(GPtrArray) links = csv_rows(path);
    int checked = 0;
    for (guint i = 0; i < links->len; i++) {
        const char *from = cell_text(links->pdata[i], "from");
        if (g_str_has_prefix(from, "host") && from[4] != '4') {
            assert_near(cell_number(links->pdata[i], "utilization"), shares[from[4] - '0'], 0.005);
            checked++;
        }
    }
    assert_int_equal(checked, 4);
}

static const double equal_shares[] = { 0.25, 0.25, 0.25, 0.25 };

static void round_robin_makes_a_parking_lot(void **state)
{
    static const double halving[] = { 0.125, 0.125, 0.25, 0.5 };
    assert_shares("mesh:5", "", halving);
    assert_shares("mesh:5", "switch.queueing=fifo", halving);
    assert_shares("switch:5", "", equal_shares);
}

static void the_oldest_arbiter_shares_equally(void **state)
{
    assert_shares("mesh:5", "switch.arbiter=oldest", equal_shares);
    assert_shares("mesh:5", "switch.arbiter=oldest switch.queueing=fifo", equal_shares);
}

static void shift_traffic_meets_no_contention_on_a_full_tree(void **state)
{
    g_autoptr(json_t) result = run_json("run fattree:k=4,n=3 traffic.pattern=shift "
                                        "traffic.shift=21 traffic.messages=200");
    assert_near(number_at(result, "queue_delay_ns"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(head_of_line_blocking_limits_a_switch),
        cmocka_unit_test(blocked_inputs_are_served_alike),
        cmocka_unit_test(virtual_output_queues_do_not_block),
        cmocka_unit_test(a_poisson_source_waits_as_in_m_d_1),
        cmocka_unit_test(exponential_sizes_wait_as_in_m_m_1),
        cmocka_unit_test(credits_limit_a_long_link),
        cmocka_unit_test(host_rate_caps_sending_and_receiving),
        cmocka_unit_test(round_robin_makes_a_parking_lot),
        cmocka_unit_test(the_oldest_arbiter_shares_equally),
        cmocka_unit_test(shift_traffic_meets_no_contention_on_a_full_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
