/* Ultra Ethernet against uet-htsim, and its defaults against the links' own limits. */
#include "support/reference.h"
#include "support/runs.h"

/* Frames of 4,150 B, as there. */
#define LIKE_HTSIM                                                                                 \
    "run fattree:ports=8,hosts=128 model=uec link.rate=100Gb/s link.delay=1us switch.delay=0ns "   \
    "switch.forwarding=store-and-forward packet.mtu=4028B uec.entropies=64 "                       \
    "ethernet.queue=178450B ethernet.ecn.min=37350B ethernet.ecn.max=145250B"

/* htsim ends a flow when its last ACK has come back, over six links for most flows. */
static const double last_ack_us = 6;
static const double wire_share = (4096.0 + 122) / 4096;

static void flows_take_as_long_as_in_htsim(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip("data/htsim/summary.csv");
    size_t count = 0;
    for (guint i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        const char *protocol = cell_text(row, "protocol"), *prefix = "uet-uec-nscc-";
        if (!g_str_has_prefix(protocol, prefix))
            continue;
        g_autofree char *matrix = g_strdup_printf("data/htsim/%s.cm", cell_text(row, "matrix"));
        double mean_us = last_ack_us, longest_us = last_ack_us, runs = cell_number(row, "runs");
        for (unsigned seed = 1; seed <= runs; seed++) {
            g_autoptr(json_t) result =
                run_json(LIKE_HTSIM " uec.spraying=%s traffic.file=%s run.seed=%u",
                         protocol + strlen(prefix), shared_path_or_skip(matrix), seed);
            mean_us += number_at(result, "latency_ns.mean") / 1e3 / runs;
            longest_us += number_at(result, "latency_ns.max") / 1e3 / runs;
        }
        print_message("%s, %s: mean %.1f us, longest %.1f us\n", matrix, protocol, mean_us,
                      longest_us);
        assert_within_share(mean_us, cell_number(row, "mean_us"), 0.1);
        assert_within_share(longest_us, cell_number(row, "max_us"), 0.1);
        count++;
    }
    assert_int_equal(count, 6);
}

static void an_incast_fills_its_link(void **state G_GNUC_UNUSED)
{
    static const struct {
        double gbps;
        const char *delay;
    } links[] = { { 100, "10ns" }, { 800, "500ns" } };
    static const unsigned senders[] = { 2, 8, 32, 128 };
    for (size_t i = 0; i < G_N_ELEMENTS(links) * G_N_ELEMENTS(senders); i += cases_a_step(5)) {
        unsigned count = senders[i % G_N_ELEMENTS(senders)], mebibytes = 48;
        double gbps = links[i / G_N_ELEMENTS(senders)].gbps;
        g_autoptr(json_t) result = run_json(
            "run fattree:ports=32,hosts=256 model=uec link.rate=%gGb/s link.delay=%s "
            "traffic.pattern=incast traffic.source=host[128-%u] traffic.messages=1 "
            "traffic.size=%uKiB",
            gbps, links[i / G_N_ELEMENTS(senders)].delay, 127 + count, 1024 * mebibytes / count);
        assert_within_share(number_at(result, "completion_ns"),
                            wire_share * 8 * mebibytes * (1 << 20) / gbps, 0.1);
        assert_near(number_at(result, "uec.transport.timeouts"), 0, 0);
    }
}

/* In uet-htsim, with its long links, the last flow takes a fifth more than the wire. */
static void short_links_do_not_starve_a_permutation(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json("run fattree:ports=8,hosts=128 model=uec traffic.size=2MiB "
                                        "traffic.pattern=permutation traffic.messages=1");
    assert_within_share(number_at(result, "completion_ns"), wire_share * 8 * (2 << 20) / 100, 0.2);
}

/* One spine of four is out of a leaf's reach, and the routes stay as they were until the end. */
static void spraying_learns_to_avoid_a_dead_link(void **state G_GNUC_UNUSED)
{
    const char *run = "run fattree:ports=8,hosts=32 model=uec traffic.pattern=stream "
                      "traffic.size=16MiB traffic.messages=1 faults.links=leaf0[5]@20us "
                      "faults.reroute_delay=10s uec.spraying=";
    g_autoptr(json_t) mixed = run_json("%smixed", run);
    g_autoptr(json_t) oblivious = run_json("%soblivious", run);
    assert_near(number_at(mixed, "messages.delivered"), 1, 0);
    assert_true(number_at(oblivious, "packets.retransmitted") > 4096 / 4.0);
    assert_true(number_at(mixed, "packets.retransmitted") <
                number_at(oblivious, "packets.retransmitted") / 5);
}

/* Two dead links take a quarter of the values of 16 connections, which must not try each in turn.
 */
static void a_dead_link_costs_a_connection_few_timeouts(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_json(
        "run fattree:ports=8,hosts=32 model=uec traffic.pattern=permutation "
        "traffic.size=4MiB traffic.messages=1 faults.links=2@50us faults.reroute_delay=50ms");
    assert_true(number_at(result, "packets.dropped") > 0);
    assert_true(number_at(result, "uec.transport.timeouts") < 16 * 4);
    assert_true(number_at(result, "completion_ns") < 2e6);
}

static void a_connection_gives_up_on_a_silent_peer(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result =
        run_json("run fattree:k=2,n=1 model=uec traffic.pattern=stream traffic.size=1KiB "
                 "traffic.messages=1 link.error_rate=0.5 uec.timeout=1us uec.retries=3");
    assert_near(number_at(result, "packets.retransmitted"), 3, 0);
    assert_near(number_at(result, "uec.transport.failed_queue_pairs.retries_exceeded"), 1, 0);
}

static void odd_entropies_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("run fattree:k=2,n=2 model=uec uec.entropies=48", "not a power of two");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_take_as_long_as_in_htsim),
        cmocka_unit_test(an_incast_fills_its_link),
        cmocka_unit_test(short_links_do_not_starve_a_permutation),
        cmocka_unit_test(spraying_learns_to_avoid_a_dead_link),
        cmocka_unit_test(a_dead_link_costs_a_connection_few_timeouts),
        cmocka_unit_test(a_connection_gives_up_on_a_silent_peer),
        cmocka_unit_test(odd_entropies_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
