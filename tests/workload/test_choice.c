/* What collective.algorithm=auto takes: time has no cliffs in size. */
#include "support/program.h"

static void assert_no_cliff(const char *fabric, const char *pattern, const char *sizes)
{
    g_autoptr(json_t) sweep = run_json(
        "sweep %s run.fidelity=flow traffic.pattern=%s --vary traffic.size=%s:x2 --threads 1",
        fabric, pattern, sizes);
    json_t *rows = json_object_get(sweep, "summary");
    assert_true(json_array_size(rows) > 1);
    for (size_t i = 1; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        double growth =
            number_at(row, "round_ns") / number_at(json_array_get(rows, i - 1), "round_ns");
        if (!(growth > 0.97 && growth < 2.3))
            fail_msg("%s on %s takes %.2f times as long at %s, by %s", pattern, fabric, growth,
                     text_at(row, "traffic.size"), text_at(row, "collective_algorithm"));
    }
}

static void time_grows_evenly_with_size(void **state)
{
    static const char *const fabrics[] = {
        "switch:13",
        "fattree:k=4,n=2",
        "torus:4x4",
        "fattree:ports=8,nodes=6,rails=2",
        "switch:1 node.gpus=8 node.rate=450GB/s",
        "fattree:ports=16,nodes=5 node.preset=dgx-a100",
        "fattree:ports=16,nodes=2 node.preset=dgx-b200",
        "fattree:ports=16,nodes=9,rails=2 node.gpus=4 node.rate=130GB/s",
    };
    static const char *const patterns[] = { "allreduce", "allgather", "broadcast", "alltoall" };
    for (size_t i = 0; i < G_N_ELEMENTS(fabrics); i += cases_a_step(2))
        for (size_t k = 0; k < G_N_ELEMENTS(patterns); k++)
            assert_no_cliff(fabrics[i], patterns[k], "96B:48MiB");
}

#define THOUSAND "fattree:ports=64,nodes=1024,rails=8 link.rate=4xNDR node.rate=450GB/s"

static void a_thousand_nodes_have_no_cliff(void **state)
{
    assert_no_cliff(THOUSAND, "allreduce", "4MiB:8MiB");
    assert_no_cliff(THOUSAND " node.gpus=8", "allreduce", "4MiB:8MiB");
}

#define BINOMIAL                                                                                   \
    "run switch:16 model=infiniband traffic.pattern=%s collective.algorithm=binomial "             \
    "traffic.size=256KiB run.fidelity=%s"

static void infiniband_sends_one_message_after_another(void **state)
{
    static const char *const patterns[] = { "broadcast", "scatter" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) packets = run_json(BINOMIAL, patterns[i], "packet");
        g_autoptr(json_t) flows = run_json(BINOMIAL, patterns[i], "flow");
        assert_near(number_at(packets, "completion_ns") / number_at(flows, "completion_ns"), 1,
                    0.02);
    }
}

static void auto_allows_for_hashed_and_sprayed_routes(void **state)
{
    static const char *const cases[] = { "model=roce traffic.size=16KiB",
                                         "model=roce traffic.size=256KiB",
                                         "model=uec traffic.size=512KiB" };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i += cases_a_step(3)) {
        g_autoptr(json_t) sweep =
            run_json("sweep fattree:ports=8,hosts=32 traffic.pattern=allreduce %s "
                     "--vary collective.algorithm=auto,ring,halving-doubling",
                     cases[i]);
        assert_true(number_at(sweep, "summary.0.round_ns") <
                    1.1 * MIN(number_at(sweep, "summary.1.round_ns"),
                              number_at(sweep, "summary.2.round_ns")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_grows_evenly_with_size),
        cmocka_unit_test(a_thousand_nodes_have_no_cliff),
        cmocka_unit_test(auto_allows_for_hashed_and_sprayed_routes),
        cmocka_unit_test(infiniband_sends_one_message_after_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
