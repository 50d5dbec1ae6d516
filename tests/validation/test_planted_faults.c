/* Blind trials: a simulation with a fault at a random place writes its counters, and a check that
 * knows nothing of the fault must find it, and nothing else. */
#include "support/program.h"

#include <string.h>

typedef struct {
    const char *spec;
    uint32_t hosts;
} Fabric;

static const Fabric FABRICS[] = {
    { "fattree:k=4,n=2", 16 },
    { "fattree:k=3,n=3", 27 },
    { "torus:4x4", 16 },
};

/* WEFT_TEST_TRIALS asks for more than one on each fabric. */
static size_t trial_count(void)
{
    const char *text = g_getenv("WEFT_TEST_TRIALS");
    return text ? g_ascii_strtoull(text, NULL, 10) : 3;
}

static const char *simulate(const char *spec, const char *settings, uint32_t seed)
{
    g_auto(Finished) run = run_program(
        "run %s model=infiniband infiniband.perfquery.ports=all infiniband.perfquery.extended=%s "
        "run.warmup=0us run.duration=200us run.seed=%u --threads 1 %s",
        spec, seed % 2 ? "true" : "false", seed, settings);
    assert_int_equal(run.status, 0);
    return scratch_file("counters.txt", run.out);
}

typedef struct {
    const char *settings; /* which end with the host's name */
    const char *code;     /* NULL if nothing is wrong */
    const char *cause;
} Plant;

static bool is_found(json_t *warnings, Plant plant, const char *host)
{
    if (!plant.code || json_array_size(warnings) != 1)
        return !plant.code && json_array_size(warnings) == 0;
    json_t *finding = json_array_get(warnings, 0);
    json_t *cable = json_array_get(json_at(finding, "cables"), 0);
    return g_str_equal(text_at(finding, "code"), plant.code) && cable &&
           g_str_equal(text_at(cable, "to"), host) &&
           (!plant.cause || (g_str_equal(text_at(finding, "cause"), plant.cause) &&
                             json_array_size(json_at(finding, "effects.0.cables")) > 1));
}

static void try_blind(Plant plant)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(plant.settings));
    size_t missed = 0;
    for (size_t trial = 0; trial < trial_count(); trial += cases_a_step(3)) {
        Fabric fabric = FABRICS[trial % G_N_ELEMENTS(FABRICS)];
        g_autofree char *host = g_strdup_printf("host%u", draw_below(random, fabric.hosts));
        g_autofree char *settings =
            g_strdup_printf("traffic.load=0.%u %s%s", draw_between(random, 4, 7), plant.settings,
                            plant.code ? host : "");
        const char *counters = simulate(fabric.spec, settings, draw_below(random, 1000));
        g_autoptr(json_t) result = run_json("check %s --counters %s", fabric.spec, counters);
        if (!is_found(json_at(result, "warnings"), plant, host)) {
            print_message("missed: %s %s\n", fabric.spec, settings);
            missed++;
        }
    }
    assert_int_equal(missed, 0);
}

static void a_sound_fabric_has_no_finding(void **state)
{
    try_blind((Plant){ .settings = "" });
}

static void a_bad_link_is_found(void **state)
{
    try_blind((Plant){
        .settings = "infiniband.errors.crc=0.01 infiniband.timeout=3 infiniband.errors.ports=",
        .code = "link-errors" });
}

static void a_hot_spot_is_told_from_its_victims(void **state)
{
    try_blind((Plant){ "traffic.pattern=hotspot traffic.hotspot_share=0.25 traffic.destination=",
                       "congested-port", "full-link" });
}

static void a_slow_receiver_is_told_from_its_victims(void **state)
{
    try_blind((Plant){ "traffic.pattern=incast host.rate=30Gb/s traffic.destination=",
                       "congested-port", "slow-port" });
}

static void a_slow_cable_between_switches_is_one_root(void **state)
{
    const char *counters =
        simulate(FABRICS[0].spec, "traffic.load=0.6 'faults.degraded=leaf1[6]:25%'", 1);
    g_autoptr(json_t) result = run_json("check %s --counters %s", FABRICS[0].spec, counters);
    assert_int_equal(json_array_size(json_at(result, "warnings")), 1);
    assert_string_equal(text_at(result, "warnings.0.ports.0"), "leaf1[6]");
}

/* The two have the same LIDs and ports. */
static void counters_of_a_like_fabric_are_refused(void **state)
{
    g_autofree char *arguments =
        g_strconcat("check torus:2x8 --counters ",
                    simulate("torus:4x4", "traffic.pattern=incast traffic.load=0.5", 1), NULL);
    assert_refused(arguments, "another fabric");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_fabric_has_no_finding),
        cmocka_unit_test(a_bad_link_is_found),
        cmocka_unit_test(a_hot_spot_is_told_from_its_victims),
        cmocka_unit_test(a_slow_receiver_is_told_from_its_victims),
        cmocka_unit_test(a_slow_cable_between_switches_is_one_root),
        cmocka_unit_test(counters_of_a_like_fabric_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
