/* What processors, adapters, leaves and spines do. No test rests on a preset's fitted values. */
#include "support/program.h"
#include "support/reference.h"

#include <math.h>

/* A packet takes 10 us to send, and nothing but the rule under test delays or drops it. */
#define QUIET                                                                                      \
    " model=loongson link.rate=100Mb/s link.delay=100us link.error_rate=0 switch.delay=0 "         \
    "switch.service=0 switch.buffer=1MiB switch.forwarding=store-and-forward "                     \
    "loongson.ht_rate=100Mb/s loongson.ht_delay=1ns loongson.processor_delay=0 "                   \
    "loongson.processor_service=0 loongson.processor_buffer=1MiB packet.lifetime=auto "            \
    "transport.window=0 traffic.size=125B traffic.load=1 "
#define STREAM QUIET "traffic.pattern=stream traffic.source=node0-cpu0 "
#define TWO_NODES "run mesh:2" STREAM "traffic.destination=node1-cpu0 "
#define TREE "run fattree:k=4,n=2" STREAM "traffic.destination=node15-cpu0 "

static GPtrArray *links_of(const char *arguments)
{
    json_decref(run_json("%s --links %s", arguments, scratch_path("links.csv")));
    return csv_rows(scratch_path("links.csv"));
}

/* Over the links between devices whose names match the patterns. */
static double packets_between(const GPtrArray *links, const char *from, const char *to)
{
    double bytes = 0;
    for (guint i = 0; i < links->len; i++)
        if (g_pattern_match_simple(from, cell_text(links->pdata[i], "from")) &&
            g_pattern_match_simple(to, cell_text(links->pdata[i], "to")))
            bytes += cell_number(links->pdata[i], "bytes");
    return bytes / 125;
}

static void a_processor_has_four_servers(void **state)
{
    g_autoptr(json_t) result =
        run_json(TWO_NODES "loongson.processor_service=1ms traffic.messages=2000");
    assert_within_share(number_at(result, "completion_ns"), 2000 * 1e6 / 4, 0.005);
}

static void queue_delay_is_one_visit_to_an_adapter(void **state)
{
    g_autoptr(json_t) result =
        run_json(TWO_NODES "switch.service=104us switch.delay=1us "
                           "loongson.processor_service=7us traffic.messages=1");
    assert_near(number_at(result, "queue_delay_ns"), 105e3, 0);
}

static void a_full_adapter_drops(void **state)
{
    g_autoptr(json_t) result = run_json(TWO_NODES "switch.service=1ms switch.buffer=1000B "
                                                  "loongson.half_speed=false traffic.messages=20");
    assert_near(number_at(result, "packets.dropped_by_cause.buffer_full"), 20 - 8, 0);
}

/* Credit takes over 2 ms to come back, and half of it is four packets. A message is a burst. */
#define BURSTS TWO_NODES "link.delay=1ms switch.service=100us switch.buffer=1000B packet.mtu=125B "

static void the_half_speed_rule_engages_and_releases(void **state)
{
    g_autoptr(json_t) half = run_json(BURSTS "traffic.size=625B traffic.messages=1");
    assert_near(number_at(half, "packets.served_slowly"), 0, 0);

    g_autoptr(json_t) more = run_json(BURSTS "traffic.size=1000B traffic.messages=1");
    g_autoptr(json_t) off =
        run_json(BURSTS "traffic.size=1000B traffic.messages=1 loongson.half_speed=false");
    double slow = number_at(more, "packets.served_slowly");
    assert_true(slow > 0 && slow <= 3);
    assert_near(number_at(off, "packets.served_slowly"), 0, 0);
    assert_near(number_at(more, "completion_ns") - number_at(off, "completion_ns"), slow * 100e3,
                0);

    g_autoptr(json_t) again =
        run_json(BURSTS "traffic.size=1000B traffic.messages=10 traffic.load=0.001");
    assert_near(number_at(again, "packets.served_slowly"), 10 * slow, 0);
    assert_near(number_at(again, "latency_ns.mean"), number_at(more, "latency_ns.mean"), 0);
}

/* A spine is busy for 220 us: the packet's way up, its sending on, and the notice's way back. */
static void a_leaf_sends_each_idle_spine_one_packet(void **state)
{
    static const char run[] = TREE "traffic.messages=2000 loongson.leaf_queue=2000";
    g_autoptr(json_t) result = run_json("%s", run);
    assert_within_share(number_at(result, "completion_ns"), 2000 * 220e3 / 4, 0.005);
    g_autoptr(GPtrArray) links = links_of(run);
    static const char *const spines[] = { "spine0", "spine1", "spine2", "spine3" };
    for (size_t i = 0; i < G_N_ELEMENTS(spines); i++)
        assert_near(packets_between(links, "leaf0", spines[i]), 500, 0);
    g_autoptr(json_t) off = run_json("%s loongson.idle_spines=false", run);
    assert_within_share(number_at(off, "completion_ns"), 2000 * 10e3, 0.03);
}

static void a_full_leaf_queue_drops(void **state)
{
    g_autoptr(json_t) result = run_json(TREE "traffic.messages=20 loongson.leaf_queue=7");
    assert_near(number_at(result, "messages.delivered"), 4 + 7, 0);
    assert_near(number_at(result, "packets.dropped_by_cause.queue_full"), 20 - 4 - 7, 0);
}

static void a_switch_without_spines_has_no_leaf_queue(void **state)
{
    g_autoptr(json_t) result =
        run_json("run mesh:2x2,hosts=2" QUIET "routing.algorithm=adaptive switch.overflow=wait "
                 "switch.buffer=500B loongson.leaf_queue=1 traffic.messages=10");
    assert_near(number_at(result, "packets.dropped"), 0, 0);
}

#define NOISY "link.error_rate=1e-4 traffic.messages=10000 traffic.load=0.1"

static void processors_drop_corrupt_packets_and_adapters_do_not(void **state)
{
    double intact = pow(1 - 1e-4, 1000);
    g_autoptr(GPtrArray) links = links_of(TWO_NODES NOISY);
    double leaving = packets_between(links, "node0-router0", "node0-adapter");
    assert_within_share(leaving, 10000 * intact, 0.015);
    assert_near(packets_between(links, "node1-adapter", "node1-router0"), leaving, 0);
    assert_within_share(packets_between(links, "node1-router0", "node1-cpu0"),
                        leaving * pow(intact, 3), 0.025);
}

static void spines_drop_corrupt_packets_and_are_idle_again(void **state)
{
    g_autoptr(GPtrArray) links = links_of(TREE NOISY);
    double leaving = packets_between(links, "node0-router0", "node0-adapter");
    double descending = packets_between(links, "spine?", "leaf3");
    assert_near(packets_between(links, "leaf0", "spine?"), leaving, 0);
    assert_within_share(descending, leaving * pow(1 - 1e-4, 3 * 1000), 0.025);
    assert_near(packets_between(links, "node15-adapter", "node15-router0"), descending, 0);
}

static void an_old_packet_dies_at_the_next_processor(void **state)
{
    g_autoptr(GPtrArray) links = links_of(TREE "packet.lifetime=50us traffic.messages=1");
    assert_near(packets_between(links, "node15-adapter", "node15-router0"), 1, 0);
    assert_near(packets_between(links, "node15-router0", "*"), 0, 0);
}

static void assert_path(const char *arguments, const char *path)
{
    g_autofree char *line = g_strconcat(arguments, " traffic.messages=1", NULL);
    g_autoptr(GPtrArray) links = links_of(line);
    g_auto(GStrv) names = g_strsplit(path, " ", -1);
    for (char **name = names; name[1]; name++)
        assert_near(packets_between(links, name[0], name[1]), 1, 0);
    assert_near(packets_between(links, "*", "*"), g_strv_length(names) - 1, 0);
}

static void packets_go_x_then_y_and_through_their_groups_bridge(void **state)
{
    assert_path(TWO_NODES "traffic.source=7 traffic.destination=13",
                "node0-cpu7 node0-router7 node0-router6 node0-router5 node0-router9 "
                "node0-router13 node0-cpu13");
    assert_path(TWO_NODES "traffic.source=node0-cpu6 traffic.destination=25 loongson.bridges=1",
                "node0-cpu6 node0-router6 node0-router5 node0-router4 node0-router0 node0-adapter "
                "node1-adapter node1-router0 node1-router1 node1-router5 node1-router9 node1-cpu9");
    assert_path(TWO_NODES "traffic.source=node0-cpu6 traffic.destination=25 loongson.bridges=4",
                "node0-cpu6 node0-router6 node0-router7 node0-router3 node0-adapter "
                "node1-adapter node1-router12 node1-router13 node1-router9 node1-cpu9");
}

/* The study's error rate spoils a quarter of the 4 KiB packets on each link. */
static void a_halo_that_loses_packets_for_good_says_what_helps(void **state)
{
    const char *run = "run mesh:2 model=loongson traffic.pattern=halo link.error_rate=1e-5 --json";
    g_auto(Finished) lossy =
        run_program("%s transport.retries=20 packet.mtu=4KiB motif.size=64KiB", run);
    assert_int_equal(lossy.status, 1);
    g_autoptr(json_t) result = json_loads(lossy.out, 0, NULL);
    assert_string_equal(text_at(result, "warnings.0.code"), "messages-lost");
    assert_contains(text_at(result, "warnings.0.message"),
                    "were corrupt: lower link.error_rate or packet.mtu");
    g_auto(Finished) cured = run_program("%s packet.mtu=1KiB motif.size=64KiB", run);
    assert_int_equal(cured.status, 0);
}

/* The last piece of a message may arrive when an earlier one never does. */
static void a_lost_piece_of_a_message_is_reported(void **state)
{
    const char *trace = scratch_file(
        "long.goal",
        "num_ranks 2\nrank 0 {\nsend 60000b to 1\n}\nrank 1 {\nrecv 60000b from 0\n}\n");
    g_auto(Finished) finished = run_program(
        "run mesh:2" QUIET "traffic.size=1KiB link.error_rate=2e-6 traffic.file=%s", trace);
    assert_int_equal(finished.status, 1);
    assert_contains(finished.err, "1 of 1 messages were lost");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_processor_has_four_servers),
        cmocka_unit_test(queue_delay_is_one_visit_to_an_adapter),
        cmocka_unit_test(a_full_adapter_drops),
        cmocka_unit_test(the_half_speed_rule_engages_and_releases),
        cmocka_unit_test(a_leaf_sends_each_idle_spine_one_packet),
        cmocka_unit_test(a_full_leaf_queue_drops),
        cmocka_unit_test(a_switch_without_spines_has_no_leaf_queue),
        cmocka_unit_test(processors_drop_corrupt_packets_and_adapters_do_not),
        cmocka_unit_test(spines_drop_corrupt_packets_and_are_idle_again),
        cmocka_unit_test(an_old_packet_dies_at_the_next_processor),
        cmocka_unit_test(packets_go_x_then_y_and_through_their_groups_bridge),
        cmocka_unit_test(a_halo_that_loses_packets_for_good_says_what_helps),
        cmocka_unit_test(a_lost_piece_of_a_message_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
