/* How a host shares its link among its messages, and when one of them counts as delivered. */
#include "support/program.h"

/* A long message takes 335 us on the link, and holds it for a third of the time. */
#define MIX "traffic.size=mix:64B@9+4MiB@1 traffic.load=0.3 run.warmup=2ms run.duration=8ms"

static void short_messages_of_a_pattern_pass_long_ones(void **state)
{
    static const char *const scenarios[] = {
        "switch:32 switch.buffer=16KiB",
        "switch:32 switch.buffer=16KiB transport.window=256",
        "fattree:ports=64,nodes=1,rails=32 node.rate=100Gb/s",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autoptr(json_t) result = run_json("run %s " MIX, scenarios[i]);
        /* Were they to wait, a fifth of them would take 100 us or more. */
        assert_true(number_at(result, "latency_ns.p50") < 12000);
        assert_true(number_at(result, "latency_ns.mean") < 110000);
    }
}

/* About 100 short messages to the same host gather behind each long one. */
static void those_that_wait_for_one_host_hold_up_no_others(void **state)
{
    static const char *const models[] = { "generic", "infiniband" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(json_t) result =
            run_json("run switch:16 model=%s traffic.size=mix:64B@19999+4MiB@1 traffic.load=0.1 "
                     "run.warmup=0s run.duration=4ms",
                     models[i]);
        assert_true(number_at(result, "latency_ns.p99") < 10000);
    }
}

static void a_short_message_of_a_trace_waits_only_for_those_to_its_own_host(void **state)
{
    static const char *const models[] = { "switch:3", "switch:3 transport.window=64",
                                          "switch:3 model=infiniband" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        for (int peer = 1; peer <= 2; peer++) {
            g_autofree char *text = g_strdup_printf(
                "num_ranks 3\nrank 0 {\nsend 12500000b to 1\nsend 8b to %d\n}\n", peer);
            g_autoptr(json_t) result = run_json("run %s mpi.eager_limit=1GiB traffic.file=%s",
                                                models[i], scratch_file("pair.goal", text));
            double long_ns = number_at(result, "application.flow_completion_ns.max");
            double short_ns =
                2 * number_at(result, "application.flow_completion_ns.mean") - long_ns;
            assert_within_share(long_ns, 1e6, 0.02);
            assert_near(short_ns, peer == 1 ? long_ns : 0, 30000);
        }
}

/* The numbers of two messages to one host may then lie far apart, though their packets do not. */
static void interleaved_messages_survive_loss_under_a_small_window(void **state)
{
    g_autoptr(json_t) result = run_json(
        "run switch:8 traffic.size=mix:100B@4+20000B@1 packet.mtu=500 traffic.messages=300 "
        "traffic.arrivals=poisson transport.window=2 transport.timeout=2us link.error_rate=1e-5");
    assert_true(number_at(result, "packets.retransmitted") > 1000);
    assert_near(number_at(result, "messages.delivered"), 8 * 300, 0);
}

static void an_overloaded_host_is_seen_to_fall_behind(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:8 traffic.pattern=hotspot traffic.hotspot_share=0.5 "
                 "traffic.size=8KiB traffic.load=0.4 run.budget=100000");
    assert_true(json_is_true(json_at(result, "saturated")));
}

static json_t *run_to_any_end(const char *arguments)
{
    g_auto(Finished) finished = run_program("run %s --json", arguments);
    return json_loads(finished.out, 0, NULL);
}

/* Each message has 40 packets, and each of those arrives with a chance of 0.98. */
static void a_message_that_lacks_a_piece_is_not_delivered(void **state)
{
    g_autoptr(GString) flows = g_string_new("Nodes 32\nConnections 992\n");
    for (int pair = 0; pair < 32 * 31; pair++)
        g_string_append_printf(flows, "%d->%d start 0 size 10000\n", pair / 31,
                               (pair / 31 + 1 + pair % 31) % 32);
    g_autofree char *trace = g_strconcat("traffic.file=", scratch_file("all.cm", flows->str), NULL);
    const char *workloads[] = {
        trace, "traffic.pattern=alltoall collective.algorithm=direct traffic.size=10000"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        g_autofree char *arguments =
            g_strconcat("switch:32 packet.mtu=250 link.error_rate=5e-6 ", workloads[i], NULL);
        g_autoptr(json_t) result = run_to_any_end(arguments);
        /* 992 exp(-2 x 80000 x 5e-6), within three standard deviations. */
        assert_near(number_at(result, "messages.delivered"), 446, 47);
    }
}

static void every_message_in_pieces_is_delivered_once(void **state)
{
    static const struct {
        const char *arguments;
        double count;
    } cases[] = {
        { "traffic.pattern=alltoall collective.algorithm=direct", 32 * 31 },
        { "traffic.pattern=alltoall collective.algorithm=direct job.ranks_per_host=2", 64 * 62 },
        { "traffic.pattern=alltoall collective.algorithm=two-phase", 32 * (3 * 8 + 7 * 4) },
        { "traffic.pattern=allreduce collective.algorithm=double-binary-tree", 4 * 31 },
        { "traffic.pattern=broadcast collective.algorithm=deposit", 31 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run torus:4x4x2 model=bluegene traffic.size=2KiB traffic.messages=2 %s",
                     cases[i].arguments);
        assert_near(number_at(result, "messages.delivered"), 2 * cases[i].count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_messages_of_a_pattern_pass_long_ones),
        cmocka_unit_test(those_that_wait_for_one_host_hold_up_no_others),
        cmocka_unit_test(a_short_message_of_a_trace_waits_only_for_those_to_its_own_host),
        cmocka_unit_test(interleaved_messages_survive_loss_under_a_small_window),
        cmocka_unit_test(an_overloaded_host_is_seen_to_fall_behind),
        cmocka_unit_test(a_message_that_lacks_a_piece_is_not_delivered),
        cmocka_unit_test(every_message_in_pieces_is_delivered_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
