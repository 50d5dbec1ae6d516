/* Go-back-N and selective repeat, against theory and on random scenarios. */
#include "support/runs.h"

#include <math.h>

enum {
    HOSTS = 16,
    FLOWS = 40,
};

/* A connection matrix whose flows crowd onto a few pairs. Returns their bytes. */
static double write_flows(GRand *random, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Nodes %d\nConnections %d\n", HOSTS, FLOWS);
    double total_bytes = 0;
    for (uint32_t i = 0; i < FLOWS; i++) {
        uint32_t bytes = draw_between(random, 1, 1u << draw_between(random, 1, 18));
        g_string_append_printf(text, "%u->%u id %u start 0 size %u\n",
                               draw_between(random, 8, HOSTS - 1), draw_below(random, 2), i + 1,
                               bytes);
        total_bytes += bytes;
    }
    scratch_file(name, text->str);
    return total_bytes;
}

static char *draw_network(GRand *random, size_t i)
{
    static const char *const protocols[] = {
        "model=uec",
        "model=uec uec.spraying=oblivious uec.timeout=3us",
        "model=uec ethernet.trimming=false",
        "model=roce roce.pfc=false roce.recovery=selective",
        "model=roce roce.pfc=false roce.congestion=dctcp roce.queue_pairs=3",
        "model=roce roce.pfc=false roce.recovery=go-back-n",
    };
    const char *routing = PICK(random, "spray", "spray", "ecmp", "adaptive");
    const char *mtu = PICK(random, "256B", "1000B", "4KiB");
    const char *queue = PICK(random, "16KiB", "64KiB");
    const char *trouble = PICK(random, "link.error_rate=1e-7", "link.error_rate=2e-8",
                               "faults.links=1@4us", "faults.degraded=4:25%@2us");
    return g_strdup_printf("run fattree:ports=4,hosts=%d %s routing.algorithm=%s packet.mtu=%s "
                           "ethernet.queue=%s %s run.seed=%zu",
                           HOSTS, protocols[i % G_N_ELEMENTS(protocols)], routing, mtu, queue,
                           trouble, i + 1);
}

static void every_message_arrives_once(void **state G_GNUC_UNUSED)
{
    double resent = 0, duplicates = 0, early = 0, timeouts = 0;
    for (size_t i = 0; i < 36; i += cases_a_step(7)) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)i);
        g_autofree char *network = draw_network(random, i);
        bool is_trace = g_rand_boolean(random);
        double bytes = is_trace ? write_flows(random, "flows.cm") : (HOSTS - 1) * 20 * 9000;
        g_autoptr(json_t) result =
            is_trace ? run_json("%s traffic.file=%s", network, scratch_path("flows.cm"))
                     : run_json("%s traffic.pattern=incast traffic.messages=20 traffic.size=9000B",
                                network);
        double messages = is_trace ? FLOWS : (HOSTS - 1) * 20;
        if (number_at(result, "messages.delivered") != messages ||
            number_at(result, "messages.bytes") != bytes)
            fail_msg("weft %s delivers %g of %g messages, and %g of %g bytes", network,
                     number_at(result, "messages.delivered"), messages,
                     number_at(result, "messages.bytes"), bytes);
        assert_conserved(result);
        resent += number_at(result, "packets.retransmitted");
        duplicates += number_at(result, "packets.duplicates");
        json_t *machine = json_at(result, strstr(network, "model=uec") ? "uec" : "roce");
        early += number_at(machine, "transport.out_of_order");
        timeouts += number_at(machine, "transport.timeouts");
    }
    assert_true(resent > 0 && duplicates > 0 && early > 0 && timeouts > 0);
}

static json_t *run_lossy_stream(const char *recovery)
{
    return run_json("run fattree:k=2,n=1 model=roce roce.pfc=false roce.congestion=none "
                    "roce.recovery=%s link.delay=1us switch.delay=0ns packet.mtu=1KiB "
                    "link.error_rate=1e-7 traffic.pattern=stream traffic.size=100MiB "
                    "traffic.messages=1 roce.timeout=2",
                    recovery);
}

/* With a chance p of loss, selective repeat sends 1 / (1 - p) packets for each, and go-back-N
 * 1 + N p / (1 - p), where N fill a round trip (Bertsekas and Gallager, Data Networks, 2.4). */
static void resends_are_as_theory_says(void **state G_GNUC_UNUSED)
{
    double packets = 100 * 1024, frame_bits = 8 * (1024 + 82);
    double loss = 1 - pow(1 - 1e-7, 2 * frame_bits), losses = packets * loss / (1 - loss);
    /* The gap shows only when the next packet has arrived. */
    double round_trip_packets = 4e-6 * 100e9 / frame_bits + 2;
    g_autoptr(json_t) selective = run_lossy_stream("selective");
    g_autoptr(json_t) going_back = run_lossy_stream("go-back-n");
    double spread = 3 / sqrt(losses);
    assert_within_share(number_at(selective, "packets.retransmitted"), losses, spread);
    assert_near(number_at(selective, "packets.duplicates"), 0, 0);
    assert_within_share(number_at(going_back, "packets.retransmitted"), round_trip_packets * losses,
                        spread);
    assert_within_share(number_at(selective, "completion_ns"),
                        (packets + losses) * frame_bits / 100, 0.003);
}

static void threads_change_nothing(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < 6; i += cases_a_step(3)) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(100 + i));
        g_autofree char *network = draw_network(random, i);
        g_autofree char *arguments = g_strdup_printf(
            "%s traffic.pattern=hotspot traffic.messages=10 traffic.size=uniform:1B-64KiB",
            network);
        assert_threads_agree(0, arguments);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_arrives_once),
        cmocka_unit_test(resends_are_as_theory_says),
        cmocka_unit_test(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
