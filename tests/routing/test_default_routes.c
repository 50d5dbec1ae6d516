/* What a generated fabric carries with default routes, whole and with faults. */
#include "support/program.h"

typedef struct {
    char spec[96];
    double cut;    /* the fewest links in a cut that a failed link can narrow */
    bool is_fixed; /* one port for each destination, as in a forwarding table */
} Case;

#define SPELL(drawn, ...) g_snprintf((drawn).spec, sizeof(drawn).spec, __VA_ARGS__)

static Case draw_case(GRand *random, int kind)
{
    uint32_t x = draw_between(random, 3, 7), y = draw_between(random, 3, 7);
    uint32_t few = draw_between(random, 2, 3);
    Case drawn = { .is_fixed = kind == 5 };
    const double cuts[] = { MIN(MIN(x, y), 4), 2, x + y - 2, 2 * few - 1, few, few + 1 };
    drawn.cut = cuts[kind];
    if (kind == 0)
        SPELL(drawn, "torus:%ux%u,hosts=%u", x, y, few - 1);
    else if (kind == 1)
        SPELL(drawn, "mesh:%ux%u", x, y);
    else if (kind == 2)
        SPELL(drawn, "hyperx:%ux%u,hosts=%u", x, y, few);
    else if (kind == 3)
        SPELL(drawn, "dragonfly:p=%u,a=%u,h=%u,groups=%u", few, 2 * few, few, x + 2);
    else if (kind == 4)
        SPELL(drawn, "dragonfly+:p=%u,leaves=%u,spines=%u,h=%u,groups=%u", few, few, few, few,
              MIN(x, 5));
    else
        SPELL(drawn, "fattree:ports=%u,hosts=%u", 2 * few + 2, 2 * x * MAX(y - 2, 3));
    return drawn;
}

static double carried(const Case *drawn, const char *settings, double load)
{
    g_autoptr(json_t) result =
        run_json("run %s %s traffic.load=%.4f run.warmup=20us run.duration=20us --threads 1",
                 drawn->spec, settings, load);
    return number_at(result, "accepted_load");
}

static void the_default_is_near_the_best(void **state)
{
    static const char *const fixed[] = { "dfsssp", "updn", NULL };
    static const char *const any[] = { "dfsssp", "shortest", "adaptive", "ugal", NULL };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 12; round += cases_a_step(5)) {
        Case drawn = draw_case(random, (int)(round % 6));
        double usual = carried(&drawn, "", 1);
        for (const char *const *name = drawn.is_fixed ? fixed : any; *name; name++) {
            g_autofree char *setting = g_strconcat("routing.algorithm=", *name, NULL);
            double other = carried(&drawn, setting, 1);
            if (usual < 0.85 * other)
                fail_msg("%s carries %.3f, and %.3f under %s", drawn.spec, usual, other, *name);
        }
    }
}

static void one_failed_link_leaves_most_of_the_throughput(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t round = 0; round < 24; round += cases_a_step(5)) {
        Case drawn = draw_case(random, (int)(round % 6));
        g_autofree char *fault = g_strdup_printf("faults.links=1 run.seed=%zu", round);
        double intact = carried(&drawn, "", 1), damaged = carried(&drawn, fault, 1);
        if (damaged < 0.85 * (1 - 1 / drawn.cut) * intact)
            fail_msg("%s carries %.3f, and %.3f with %s", drawn.spec, intact, damaged, fault);
    }
}

static void before_is_the_intact_fabric_under_its_own_routing(void **state)
{
    g_autoptr(json_t) check = run_json("check dragonfly:p=4,a=8,h=4 faults.links=1");
    assert_string_equal(text_at(check, "routing.algorithm"), "minimal");
    assert_near(number_at(check, "impact.before.bound_load"), 1, 1e-9);
    /* At worst a switch loses one of its 11 links, all of which were nearly full. */
    assert_true(number_at(check, "impact.after.bound_load") > 0.85 * 10 / 11);
}

/* Past the size at which the bound follows the traffic itself, the counted paths give it. */
static void a_large_fabric_has_a_bound_after_a_fault(void **state)
{
    g_autoptr(json_t) check = run_json("check torus:48x36 faults.links=1");
    double before = number_at(check, "impact.before.bound_load");
    assert_near(before, 8 / 48.0, 1e-3);
    assert_within_share(number_at(check, "impact.after.bound_load"), 0.97 * before, 0.031);
}

static void every_model_keeps_its_routing_through_a_fault(void **state)
{
    static const char *const cases[][2] = {
        { "torus:4x4 routing.bubble=on", "dor" },
        { "torus:4x4 routing.algorithm=ugal", "ugal" },
        { "hyperx:3x3 routing.algorithm=adaptive", "adaptive" },
        { "dragonfly:p=2,a=4,h=2 routing.algorithm=valiant faults.switches=1", "valiant" },
        { "dragonfly+:p=2,leaves=2,spines=2,h=2 routing.algorithm=ugal", "ugal" },
        { "fattree:k=2,n=3 routing.algorithm=random", "random" },
        { "torus:4x4 model=loongson", "dor" },
        { "torus:4x4 model=infiniband", "dor" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) start = run_json("run %s faults.links=2 traffic.messages=8", cases[i][0]);
        assert_string_equal(text_at(start, "routing.algorithm"), cases[i][1]);
        assert_near(number_at(start, "fault_cost.packets_lost"), 0, 0);
        assert_true(number_at(start, "completion_ns") > 0);
        g_autoptr(json_t) later = run_json("run %s faults.links=1,1@20us traffic.load=0.002 "
                                           "run.warmup=1ms run.duration=200us",
                                           cases[i][0]);
        assert_string_equal(text_at(later, "routing.algorithm"), cases[i][1]);
        assert_true(number_at(later, "fault_cost.rerouted_after_ns") < 1e6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_near_the_best),
        cmocka_unit_test(one_failed_link_leaves_most_of_the_throughput),
        cmocka_unit_test(before_is_the_intact_fabric_under_its_own_routing),
        cmocka_unit_test(a_large_fabric_has_a_bound_after_a_fault),
        cmocka_unit_test(every_model_keeps_its_routing_through_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
