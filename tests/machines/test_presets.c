/* Each machine works with its defaults as they stand. */
#include "support/runs.h"

#include <string.h>

#define INFINIBAND "run model=infiniband "

/* Half the senders cross the link that the victim uses, and half sit beside their receiver. */
static void congestion_control_spares_a_victim(void **state G_GNUC_UNUSED)
{
    static const struct {
        unsigned senders, gbps, bytes;
    } cases[] = { { 2, 400, 32768 }, { 16, 32, 32768 }, { 64, 200, 32768 }, { 4, 100, 400 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i += cases_a_step(2)) {
        unsigned half = cases[i].senders / 2, gbps = cases[i].gbps;
        unsigned length_us = (4 + cases[i].senders / 4) * 100000 / gbps;
        g_autoptr(json_t) result = run_json(
            INFINIBAND "mesh:2,hosts=40 link.rate=%uGb/s infiniband.congestion_control=true "
                       "traffic.pattern=incast traffic.size=%u traffic.load=0.9 "
                       "classes.hot.traffic.source=1-%u,41-%u classes.hot.traffic.destination=40 "
                       "classes.victim.traffic.source=0 classes.victim.traffic.destination=79 "
                       "classes.victim.traffic.load=0.3 classes.victim.traffic.arrivals=constant "
                       "run.warmup=%uus run.duration=%uus",
            gbps, cases[i].bytes, half, 40 + half, length_us, length_us / 2);
        assert_true(number_at(result, "classes.0.throughput_gbps") > 0.85 * gbps);
        assert_true(number_at(result, "classes.1.throughput_gbps") > 0.8 * 0.3 * gbps);
    }
}

static void buffers_cover_100_m(void **state G_GNUC_UNUSED)
{
    static const char *const generations[] = {
        "infiniband.preset=qdr", "infiniband.preset=fdr",    "infiniband.preset=edr",
        "infiniband.preset=hdr", "infiniband.preset=hdr100", "infiniband.preset=ndr",
        "link.rate=4xXDR",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++) {
        const char *run =
            INFINIBAND "mesh:2 traffic.pattern=stream traffic.size=1MiB traffic.messages=30";
        g_autoptr(json_t) near = run_json("%s %s", run, generations[i]);
        g_autoptr(json_t) far = run_json("%s %s link.delay=500ns", run, generations[i]);
        assert_near(number_at(far, "completion_ns") - number_at(near, "completion_ns"), 3 * 490,
                    50);
    }
}

static double exchange_ns(const char *preset, unsigned bytes)
{
    g_autofree char *goal = g_strdup_printf(
        "num_ranks 2\nrank 0 {\na: send %ub to 1 tag 0\nb: recv %ub from 1 tag 0\n}\n"
        "rank 1 {\na: recv %ub from 0 tag 0\nb: send %ub to 0 tag 0\nb requires a\n}\n",
        bytes, bytes, bytes, bytes);
    g_autoptr(json_t) result = run_json(INFINIBAND "switch:2 infiniband.preset=%s traffic.file=%s",
                                        preset, scratch_file("exchange.goal", goal));
    return number_at(result, "completion_ns");
}

/* The last sender waits for one more notice, which takes up to 1 us. */
static void a_rendezvous_is_paid_once(void **state G_GNUC_UNUSED)
{
    assert_near(exchange_ns("edr", 65536) - exchange_ns("edr", 65535), 500, 700);
    assert_near(exchange_ns("ndr", 65536) - exchange_ns("ndr", 65535), 500, 700);
}

static double one_message_ns(const char *settings)
{
    g_autoptr(json_t) result =
        run_json(INFINIBAND "switch:2 infiniband.preset=edr traffic.pattern=stream "
                            "traffic.messages=1 traffic.size=16KiB %s",
                 settings);
    return number_at(result, "completion_ns");
}

static void rdma_pays_for_no_library(void **state G_GNUC_UNUSED)
{
    assert_near(one_message_ns("") - one_message_ns("infiniband.operation=write"),
                2470 + 8192 / 3.27, 5);
    assert_near(one_message_ns("infiniband.operation=read"),
                one_message_ns("infiniband.operation=read infiniband.host.rendezvous_delay=0ns "
                               "infiniband.host.copy_rate=auto"),
                0);
}

static void a_message_beyond_2_gib_is_split(void **state G_GNUC_UNUSED)
{
    static const char *const operations[] = { "send", "read" };
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i += cases_a_step(2)) {
        g_autoptr(json_t) result =
            run_json(INFINIBAND "switch:2 traffic.pattern=stream traffic.messages=1 "
                                "traffic.size=2.2GB infiniband.operation=%s",
                     operations[i]);
        assert_near(number_at(result, "messages.delivered"), 1, 0);
        assert_within_share(number_at(result, "throughput_gbps"), 100.0 * 4096 / 4124, 1e-4);
        assert_within_share(number_at(result, "completion_ns"), 2.2e9 * 4124 / 4096 / 12.5, 1e-4);
    }
}

static void endless_traffic_waits_for_the_subnet(void **state G_GNUC_UNUSED)
{
    static const char *const lengths[] = { "run.budget=1e5", "run.warmup=5us run.duration=50us" };
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autoptr(json_t) up = run_json(INFINIBAND "fattree:k=4,n=3 %s", lengths[i]);
        g_autoptr(json_t) cold =
            run_json(INFINIBAND "fattree:k=4,n=3 %s infiniband.sm.discover=true", lengths[i]);
        assert_within_share(number_at(cold, "latency_ns.mean"), number_at(up, "latency_ns.mean"),
                            0.02);
        assert_within_share(number_at(cold, "accepted_load"), 0.2, 0.05);
    }
    assert_threads_agree(0,
                         INFINIBAND "fattree:k=2,n=3 infiniband.sm.discover=true run.budget=2e4");
}

static void links_reach_between_sites(void **state G_GNUC_UNUSED)
{
    const char *sites = scratch_file("sites.edges", "east west 100Gb/s 900ms\n");
    static const char *const models[] = { "generic", "infiniband" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(json_t) result =
            run_json("run %s model=%s traffic.pattern=ping-pong traffic.messages=4 traffic.size=8B",
                     sites, models[i]);
        assert_near(number_at(result, "latency_ns.mean"), 9e8 + 220, 5);
        assert_near(number_at(result, "packets.retransmitted"), 0, 0);
    }
}

static void loongson_finishes_any_workload(void **state G_GNUC_UNUSED)
{
    static const char *const runs[] = {
        "torus:2x2 traffic.pattern=halo",
        "mesh:2 traffic.pattern=fft",
        "mesh:2 traffic.pattern=sweep motif.blocks=1",
        "mesh:2 traffic.pattern=training motif.layers=4",
        "fattree:k=2,n=2 traffic.pattern=alltoall",
        "fattree:k=2,n=2 traffic.pattern=incast traffic.messages=1 traffic.size=8KiB",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i += cases_a_step(2)) {
        g_autoptr(json_t) result = run_json("run model=loongson %s", runs[i]);
        assert_true(number_at(result, "completion_ns") > 0);
        assert_near(number_at(result, "packets.abandoned"), 0, 0);
    }
}

static void idle_settings_are_named_and_presets_are_not(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { "model=infiniband infiniband.preset=ndr", "transport.timeout=5us" },
        { "model=infiniband", "infiniband.marking.rate=3" },
        { "model=infiniband infiniband.service=ud", "infiniband.timeout=3" },
        { "model=infiniband link.error_rate=1e-9", "switch.drops_corrupt=true" },
        { "model=bluegene", "switch.servers=4" },
        { "model=bluegene", "link.retry_timeout=1us" },
        { "model=loongson loongson.preset=hardware", "loongson.processor_servers=2" },
        { "model=loongson transport.window=0", "transport.retries=5" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *stored = scratch_path("stored.json");
        g_auto(Finished) plain =
            run_program("run torus:2x2 traffic.messages=1 %s -o %s", cases[i][0], stored);
        assert_null(strstr(plain.err, "no effect"));
        g_auto(Finished) changed = run_program("run %s %s", stored, cases[i][1]);
        g_autofree char *key = g_strndup(cases[i][1], strcspn(cases[i][1], "="));
        assert_contains(changed.err, key);
        assert_contains(changed.err, "no effect");
        assert_ptr_equal(strstr(changed.err, "no effect"), g_strrstr(changed.err, "no effect"));
    }
    assert_refused("run torus:2x2 model=bluegene rack.delays=true", "rack.delays: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(congestion_control_spares_a_victim),
        cmocka_unit_test(buffers_cover_100_m),
        cmocka_unit_test(a_rendezvous_is_paid_once),
        cmocka_unit_test(rdma_pays_for_no_library),
        cmocka_unit_test(a_message_beyond_2_gib_is_split),
        cmocka_unit_test(endless_traffic_waits_for_the_subnet),
        cmocka_unit_test(links_reach_between_sites),
        cmocka_unit_test(loongson_finishes_any_workload),
        cmocka_unit_test(idle_settings_are_named_and_presets_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
