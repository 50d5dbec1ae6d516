/* Link-level resend, against the textbook's results for go-back-N. */
#include "support/runs.h"

#include <math.h>

/* Packets take 80 ns on a link. */
#define RETRY "link.retry=true traffic.size=1000B "

static double share_corrupt(double bit_error_rate)
{
    return 1 - pow(1 - bit_error_rate, 8000);
}

static void every_packet_arrives_after_a_geometric_number_of_tries(void **state)
{
    static const double rates[] = { 2e-5, 2e-4 };
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        g_autoptr(json_t) result = run_json("run mesh:3 traffic.pattern=stream " RETRY
                                            "traffic.messages=10000 link.error_rate=%g",
                                            rates[i]);
        double p = share_corrupt(rates[i]), crossings = 4 * 10000;
        double resends = number_at(result, "packets.retransmitted");
        assert_delivered(result, 10000, 1e7);
        assert_near(resends, crossings * p / (1 - p), 4 * sqrt(crossings * p) / (1 - p));
        assert_near(number_at(result, "packets.dropped_by_cause.corrupt"), resends, 0);
        assert_near(number_at(result, "loss_ratio"), 0, 0);
    }
}

static void goodput_follows_the_go_back_n_formula(void **state)
{
    static const struct {
        const char *setting;
        double ns;
    } timeouts[] = { { "0ns", 0 }, { "auto", 120 }, { "800ns", 800 } };
    for (size_t i = 0; i < G_N_ELEMENTS(timeouts); i++) {
        g_autoptr(json_t) result =
            run_json("run switch:2 traffic.pattern=stream " RETRY "traffic.messages=30000 "
                     "link.error_rate=3e-5 link.retry_timeout=%s switch.buffer=8MiB",
                     timeouts[i].setting);
        double p = share_corrupt(3e-5), busy = 1 / (1 + p * timeouts[i].ns / 80);
        assert_within_share(number_at(result, "throughput_gbps"), 100 * (1 - p) * busy, 0.03);
        assert_within_share(number_at(result, "link_utilization.max"), busy, 0.03);
    }
}

static void without_errors_it_changes_nothing(void **state)
{
    static const char run[] = "run torus:4x4 traffic.messages=50";
    g_autoptr(json_t) with = run_json("%s link.retry=true", run), without = run_json("%s", run);
    assert_true(json_equal(json_at(with, "latency_ns"), json_at(without, "latency_ns")));
    assert_near(number_at(with, "engine.events"), number_at(without, "engine.events"), 0);
}

static void threads_change_nothing(void **state)
{
    assert_threads_agree(0, "run torus:4x4 " RETRY "link.error_rate=5e-5 traffic.messages=60 "
                            "routing.algorithm=adaptive switch.buffer=2000B");
    assert_threads_agree(0, "run torus:4x4 " RETRY "link.error_rate=5e-5 traffic.messages=60 "
                            "switch.queueing=fifo host.rate=50Gb/s");
}

static void a_hopeless_error_rate_is_refused(void **state)
{
    assert_refused("run switch:2 " RETRY "link.error_rate=1", "needs over 100 tries");
    assert_refused("run switch:2 " RETRY "link.error_rate=6e-4", "needs over 100 tries");
    g_autoptr(json_t) result =
        run_json("run switch:2 " RETRY "link.error_rate=5e-4 traffic.messages=5");
    assert_delivered(result, 10, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packet_arrives_after_a_geometric_number_of_tries),
        cmocka_unit_test(goodput_follows_the_go_back_n_formula),
        cmocka_unit_test(without_errors_it_changes_nothing),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(a_hopeless_error_rate_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
