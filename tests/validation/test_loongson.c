/* Against the published study of the Loongson cluster. Its mesh and torus were used in the fit, and
 * its fat tree was not. */
#include "support/program.h"

typedef struct {
    double delay_ms, queue_delay_us, reception_ratio;
} Figures;

typedef struct {
    const char *fabric;
    double delay_ms, slowest_ratio, fastest_ratio;
} Published;

/* Each processor makes 80 packets for each seed. */
static Figures simulate(const char *fabric, unsigned packets_per_s, unsigned seeds)
{
    g_autoptr(json_t) result =
        run_json("run %s model=loongson traffic.interval=%ums run.warmup=1s run.duration=%us "
                 "run.seeds=%u --threads 1",
                 fabric, 1000 / packets_per_s, 80 / packets_per_s, seeds);
    Figures figures = { number_at(result, "latency_ns.mean") / 1e6,
                        number_at(result, "queue_delay_ns") / 1e3,
                        number_at(result, "reception_ratio") };
    print_message("%s at %u a second: %.3f ms, %.1f us, %.4f\n", fabric, packets_per_s,
                  figures.delay_ms, figures.queue_delay_us, figures.reception_ratio);
    return figures;
}

/* The fit uses most of each tolerance, so these runs are long. */
static void assert_fitted(Published study)
{
    Figures slowest = simulate(study.fabric, 1, 10), fastest = simulate(study.fabric, 8, 2);
    assert_within_share(slowest.delay_ms, study.delay_ms, 0.03);
    assert_within_share(slowest.queue_delay_us, 104, 0.05);
    assert_within_share(fastest.queue_delay_us, 104, 0.05);
    assert_near(slowest.reception_ratio, study.slowest_ratio, 0.03);
    assert_near(fastest.reception_ratio, study.fastest_ratio, 0.03);
}

static void mesh_and_torus_meet_their_targets(void **state)
{
    static const Published fitted[] = { { "torus:4x4", 3.675, 0.634, 0.619 },
                                        { "mesh:4x4", 4.331, 0.655, 0.616 } };
    for (size_t i = 0; i < G_N_ELEMENTS(fitted); i += cases_a_step(2))
        assert_fitted(fitted[i]);
}

/* The target was 10%, and the prediction is 10.8% low. This keeps the miss from growing; do not
 * refit to close it. */
static void fat_tree_is_slowest_and_within_13_percent(void **state)
{
    Figures torus = simulate("torus:4x4", 1, 1), mesh = simulate("mesh:4x4", 1, 1),
            tree = simulate("fattree:k=4,n=2", 1, 1);
    assert_true(torus.delay_ms < mesh.delay_ms && mesh.delay_ms < tree.delay_ms);
    assert_within_share(tree.delay_ms, 5.682, 0.13);
    assert_within_share(tree.queue_delay_us, 105, 0.05);
}

static double accepted_at_full_load(const char *fabric)
{
    g_autoptr(json_t) result = run_json("run %s model=loongson loongson.preset=hardware "
                                        "traffic.load=1 run.warmup=300us run.duration=300us "
                                        "--threads 1",
                                        fabric);
    assert_true(json_is_null(json_at(result, "deadlock")));
    assert_near(number_at(result, "packets.dropped"), 0, 0);
    assert_near(number_at(result, "packets.retransmitted"), 0, 0);
    return number_at(result, "accepted_load");
}

static void hardware_star_is_held_to_one_qdr_link_and_the_torus_is_not(void **state)
{
    /* Of a processor's 255 peers, 240 are in other nodes, and each 1024 B brings a 32 B ACK. */
    double one_link = 32 / (16 * 12.8) * 255 / 240 * 1024 / (1024 + 32);
    assert_within_share(accepted_at_full_load("switch:16"), one_link, 0.05);
    assert_true(accepted_at_full_load("torus:4x4") > 1.4 * one_link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mesh_and_torus_meet_their_targets),
        cmocka_unit_test(fat_tree_is_slowest_and_within_13_percent),
        cmocka_unit_test(hardware_star_is_held_to_one_qdr_link_and_the_torus_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
