/* Flows against packets, on drawn scenarios. It prints the figures of docs/flows.md. */
#include "support/program.h"

#include <math.h>

typedef struct {
    size_t count;
    double median, most;
} Errors;

/* Each takes its turn, so that none is left out. */
static const char *const fabrics[] = {
    "torus:4x4",
    "torus:4x3x3",
    "mesh:5x5",
    "hypercube:5",
    "hyperx:4x4,hosts=2",
    "fattree:k=3,n=3",
    "fattree:ports=12,hosts=40,oversubscription=2",
    "dragonfly:p=2,a=3,h=1",
    "dragonfly+:p=2,leaves=2,spines=2,h=2",
    "switch:16",
    (WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover"),
};

static const char *draw_size(GRand *random)
{
    return PICK(random, "256KiB", "512KiB", "1MiB", "2MiB");
}

static char *draw_contended_traffic(GRand *random)
{
    const char *size = draw_size(random);
    switch (draw_below(random, 6)) {
    case 0:
        return g_strdup_printf("shift traffic.shift=%u traffic.messages=1 traffic.size=%s",
                               draw_between(random, 3, 7), size);
    case 1:
        return g_strdup_printf("%s traffic.messages=4 traffic.size=%s",
                               PICK(random, "uniform", "hotspot"), size);
    case 2:
        return g_strdup("alltoall traffic.size=256KiB");
    case 3:
        return g_strdup("allreduce collective.algorithm=ring job.placement=random "
                        "traffic.size=10MiB");
    default:
        return g_strdup_printf("%s traffic.messages=1 traffic.size=%s",
                               PICK(random, "permutation", "permutation", "incast"), size);
    }
}

static char *draw_lone_traffic(GRand *random)
{
    return g_strdup_printf("%s traffic.source=0 traffic.destination=%u traffic.messages=%u "
                           "traffic.size=%s",
                           PICK(random, "stream", "ping-pong"), draw_between(random, 1, 15),
                           2 * draw_between(random, 1, 3), draw_size(random));
}

static double error_of(const char *scenario, const char *path)
{
    g_autoptr(json_t) packets = run_json("run %s --threads 1", scenario);
    g_autoptr(json_t) flows = run_json("run %s run.fidelity=flow", scenario);
    double error = number_at(flows, path) / number_at(packets, path) - 1;
    if (fabs(error) > 0.1)
        print_message("%+.1f%%: %s\n", 100 * error, scenario);
    return fabs(error);
}

static int by_size(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static Errors compare(const char *name, size_t count, char *(*draw_traffic)(GRand *),
                      const char *routing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *traffic = draw_traffic(random);
        const char *model = PICK(random, "generic", "generic", "infiniband");
        const char *faults = PICK(random, "", "", "", "faults.links=1", "faults.degraded=1:50%");
        const char *fabric = fabrics[i % G_N_ELEMENTS(fabrics)];
        g_autofree char *scenario = g_strdup_printf(
            "%s traffic.pattern=%s routing.algorithm=%s model=%s %s run.seed=%zu", fabric, traffic,
            routing, model, g_str_has_prefix(fabric, "switch") ? "" : faults, i + 1);
        if (i % cases_a_step(6) == 0)
            g_array_append_vals(errors, &(double){ error_of(scenario, "completion_ns") }, 1);
    }
    g_array_sort(errors, by_size);
    Errors found = { errors->len, g_array_index(errors, double, errors->len / 2),
                     g_array_index(errors, double, errors->len - 1) };
    print_message("%s: %zu scenarios, median error %.1f%%, largest %.1f%%\n", name, found.count,
                  100 * found.median, 100 * found.most);
    return found;
}

static void without_contention_flows_are_within_2_percent(void **state)
{
    assert_true(compare("alone", 22, draw_lone_traffic, "auto").most < 0.02);
}

static void with_contention_they_are_within_15_percent(void **state)
{
    Errors errors = compare("contended", 66, draw_contended_traffic, "auto");
    assert_true(errors.median < 0.05);
    assert_true(errors.most < 0.15);
}

/* Chance queues steer these, and flows know none. */
static void other_routes_are_as_close_only_in_the_median(void **state)
{
    static const struct {
        const char *routing;
        double most;
    } cases[] = { { "adaptive", 0.25 }, { "valiant", 0.25 }, { "ugal", 0.45 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Errors errors = compare(cases[i].routing, 33, draw_contended_traffic, cases[i].routing);
        assert_true(errors.median < 0.05 || errors.count < 33);
        assert_true(errors.most < cases[i].most);
    }
}

static void a_victim_is_within_15_percent(void **state)
{
    static const char *const cases[] = {
        "mesh:2,hosts=10 classes.hot.traffic.source=1-2,12-14",
        "mesh:2,hosts=10 classes.hot.traffic.source=1-6,12-13 model=infiniband",
        "fattree:hosts=20,down=10x2,up=1 classes.hot.traffic.source=1-3,12-19",
        ("fattree:hosts=20,down=10x2,up=4 classes.hot.traffic.source=1-6,12-14 "
         "routing.algorithm=adaptive"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *scenario = g_strdup_printf(
            "%s traffic.pattern=incast traffic.size=2MiB classes.hot.traffic.messages=2 "
            "classes.hot.traffic.destination=10 classes.victim.traffic.source=0 "
            "classes.victim.traffic.destination=11 classes.victim.traffic.messages=1",
            cases[i]);
        double error = error_of(scenario, "classes.1.completion_ns");
        print_message("victim: error %.1f%%\n", 100 * error);
        assert_true(error < 0.15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_contention_flows_are_within_2_percent),
        cmocka_unit_test(with_contention_they_are_within_15_percent),
        cmocka_unit_test(other_routes_are_as_close_only_in_the_median),
        cmocka_unit_test(a_victim_is_within_15_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
