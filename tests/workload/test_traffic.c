/* Patterns and arrivals, judged by the messages that the generator makes. */
#include "fabric/open.h"
#include "scenario/registry.h"
#include "support/refusal.h"
#include "workload/generator.h"

#include <math.h>

enum {
    MOST_HOSTS = 64,
    SAMPLES = 100000
};

typedef struct {
    WeftTraffic traffic;
    WeftGenerator *generator;
    WeftMessageSource source;
    uint32_t host_count;
} Workload;

static void workload_free(Workload *workload)
{
    g_clear_pointer(&workload->generator, weft_generator_free);
    weft_traffic_clear(&workload->traffic);
    g_free(workload);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* `line` is a spec, a pattern and then settings. A byte takes 1 ns on every host's link. */
static Workload *workload_new(const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(WeftFabric) fabric = weft_fabric_generate(words[0], NULL);
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    assert_true(weft_settings_set(settings, "traffic.pattern", words[1], NULL));
    for (char **word = words + 2; *word; word++)
        assert_true(weft_settings_assign(settings, *word, NULL));
    g_autoptr(Workload) workload = g_new0(Workload, 1);
    if (!weft_traffic_init(&workload->traffic, &(WeftHostPool){ .fabric = fabric }, settings,
                           error) ||
        !weft_traffic_set_load(&workload->traffic, 100e9, 1, settings, error))
        return NULL;
    double bits_per_s[MOST_HOSTS];
    for (size_t host = 0; host < MOST_HOSTS; host++)
        bits_per_s[host] = 8e9;
    workload->host_count = fabric->host_count;
    workload->generator =
        weft_generator_new(&workload->traffic, workload->traffic.load, fabric->host_count);
    weft_generator_occupy(workload->generator, (WeftHeldHosts){ 0 }, bits_per_s);
    workload->source = weft_generator_source(workload->generator);
    return g_steal_pointer(&workload);
}

static bool next(const Workload *workload, uint32_t host, WeftMessage *message)
{
    return workload->source.next(workload->source.context, host, message);
}

/* Each host's first destination, or - if it is silent. */
static char *list_destinations(const char *line)
{
    g_autoptr(Workload) workload = workload_new(line, NULL);
    GString *list = g_string_new(NULL);
    WeftMessage message;
    assert_non_null(workload);
    for (uint32_t host = 0; host < workload->host_count; host++) {
        if (next(workload, host, &message))
            g_string_append_printf(list, "%u ", message.destination);
        else
            g_string_append(list, "- ");
    }
    return g_strchomp(g_string_free(list, false));
}

/* Worked by hand from the definitions in Dally and Towles, section 3.2. */
static void partners_are_those_of_the_textbook(void **state)
{
    static const char *const cases[][2] = {
        { "mesh:3x3 transpose", "- 3 6 1 - 7 2 5 -" },
        { "mesh:2x2 transpose traffic.include_self=true", "0 2 1 3" },
        { "switch:8 bit-complement", "7 6 5 4 3 2 1 0" },
        { "switch:8 bit-reverse", "- 4 - 6 1 - 3 -" },
        { "switch:16 bit-reverse", "- 8 4 12 2 10 - 14 1 - 5 13 3 11 7 -" },
        { "switch:8 shuffle", "- 2 4 6 1 3 5 -" },
        { "torus:8 tornado", "3 4 5 6 7 0 1 2" },
        { "torus:5x3 tornado", "7 8 9 5 6 12 13 14 10 11 2 3 4 0 1" },
        { "torus:3x3 neighbor", "4 5 3 7 8 6 1 2 0" },
        { "torus:3,hosts=2 neighbor", "2 3 4 5 0 1" },
        { "switch:6 shift", "3 4 5 0 1 2" },
        { "switch:5 shift traffic.shift=7", "2 3 4 0 1" },
        { "torus:3x2 neighbor traffic.hosts=1,3,4", "- 3 - 4 1 -" },
        { "switch:4 incast", "- 0 0 0" },
        { "switch:6 incast traffic.source=host[1,4-5] traffic.destination=2", "- 2 - - 2 2" },
        { "switch:4 stream", "3 - - -" },
        { "switch:4 stream traffic.source=3", "- - - 0" },
        { "switch:4 stream traffic.destination=0", "- - - 0" },
        { "switch:4 stream traffic.source=host2 traffic.destination=1", "- - 1 -" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *destinations = list_destinations(cases[i][0]);
        assert_string_equal(destinations, cases[i][1]);
    }
}

/* Four hosts have nine permutations that leave none in place. */
static void seeds_draw_every_derangement(void **state)
{
    static const char all[] = "1 0 3 2,1 2 3 0,1 3 0 2,2 0 3 1,2 3 0 1,2 3 1 0,3 0 1 2,3 2 0 1,"
                              "3 2 1 0";
    g_autoptr(GHashTable) drawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int seed = 0; seed < 100; seed++) {
        g_autofree char *line = g_strdup_printf("switch:4 permutation run.seed=%d", seed);
        char *destinations = list_destinations(line);
        assert_contains(all, destinations);
        g_hash_table_add(drawn, destinations);
    }
    assert_int_equal(g_hash_table_size(drawn), 9);
}

static void assert_shares_from_host_1(const char *line, const double expected[4])
{
    g_autoptr(Workload) workload = workload_new(line, NULL);
    double counts[4] = { 0 };
    WeftMessage message;
    for (int i = 0; i < SAMPLES && next(workload, 1, &message); i++)
        counts[message.destination]++;
    for (size_t host = 0; host < 4; host++)
        assert_within_share(counts[host] / SAMPLES, expected[host], 0.03);
}

static void random_destinations_have_their_shares(void **state)
{
    assert_shares_from_host_1("switch:4 uniform", (double[]){ 1 / 3.0, 0, 1 / 3.0, 1 / 3.0 });
    assert_shares_from_host_1("switch:4 uniform traffic.include_self=true",
                              (double[]){ 0.25, 0.25, 0.25, 0.25 });
    assert_shares_from_host_1("switch:4 uniform traffic.hosts=1-3", (double[]){ 0, 0, 0.5, 0.5 });
    assert_shares_from_host_1("switch:4 hotspot traffic.destination=2 traffic.hotspot_share=0.4",
                              (double[]){ 0.2, 0, 0.6, 0.2 });
}

typedef struct {
    double load, variation; /* the gaps' deviation over their mean */
    double burst_messages;
} Arrivals;

static Arrivals measure_arrivals(const char *arrivals, const char *size, double load)
{
    g_autofree char *line = g_strdup_printf(
        "switch:2 uniform traffic.burst=5 traffic.arrivals=%s traffic.size=%s traffic.load=%g",
        arrivals, size, load);
    g_autoptr(Workload) workload = workload_new(line, NULL);
    WeftMessage last, message;
    double sending_ps = 0, sum_ps = 0, squares = 0, bursts = 0;
    assert_true(next(workload, 0, &last));
    for (int i = 0; i < SAMPLES; i++, last = message) {
        assert_true(next(workload, 0, &message));
        double gap_ps = (double)(message.created_ps - last.created_ps);
        sending_ps += 1000 * (double)last.bytes;
        bursts += gap_ps != 1000 * (double)last.bytes;
        sum_ps += gap_ps;
        squares += gap_ps * gap_ps;
    }
    return (Arrivals){ sending_ps / sum_ps, sqrt(fmax(0, squares * SAMPLES / sum_ps / sum_ps - 1)),
                       SAMPLES / bursts };
}

static void arrivals_offer_the_load(void **state)
{
    static const char *const processes[] = { "poisson", "constant", "bursty" };
    static const char *const sizes[] = { "1B", "exponential:1KiB", "mix:64B@9+4KiB@1" };
    static const double loads[] = { 0.01, 0.7, 1 };
    for (size_t i = 0; i < 27; i++)
        assert_within_share(measure_arrivals(processes[i % 3], sizes[i / 3 % 3], loads[i / 9]).load,
                            loads[i / 9], 0.04);
    /* A gap of 1428.57 ps, which rounding must not shorten. */
    assert_near(measure_arrivals("constant", "1B", 0.7).load, 0.7, 1e-7);
}

static void arrivals_differ_in_burstiness(void **state)
{
    assert_near(measure_arrivals("constant", "1KiB", 0.25).variation, 0, 1e-4);
    assert_near(measure_arrivals("poisson", "1KiB", 0.25).variation, 1, 0.02);
    /* One gap in b holds a silence, which gives a variation of (1 - load) sqrt(2b - 1). */
    Arrivals bursty = measure_arrivals("bursty", "1KiB", 0.25);
    assert_near(bursty.variation, 0.75 * 3, 0.05);
    assert_near(bursty.burst_messages, 5, 0.1);
}

/* Delivers each message at once, until no host has another. */
static int count_messages(const char *line)
{
    g_autoptr(Workload) workload = workload_new(line, NULL);
    WeftMessage message;
    int count = 0;
    for (uint32_t host = 0; host < workload->host_count;) {
        if (!next(workload, host++, &message))
            continue;
        assert_true(++count < SAMPLES);
        if (workload->source.delivered)
            workload->source.delivered(workload->source.context, &message, message.created_ps + 1);
        host = 0;
    }
    return count;
}

static void finite_traffic_has_its_count(void **state)
{
    static const char *const ends[] = {
        "traffic.source=0", "traffic.source=2 traffic.destination=1",
        "traffic.source=2 traffic.destination=2 traffic.include_self=true"
    };
    for (int i = 0; i < 15; i++) {
        g_autofree char *line =
            g_strdup_printf("switch:4 ping-pong traffic.messages=%d %s", 1 + i / 3, ends[i % 3]);
        assert_int_equal(count_messages(line), 1 + i / 3);
    }
    assert_int_equal(count_messages("switch:4 ping-pong"), 100);
    assert_int_equal(count_messages("switch:4 stream"), 1000);
    assert_int_equal(count_messages("switch:8 incast traffic.source=2-4 traffic.messages=7"), 21);
}

static void impossible_traffic_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "switch:8 transpose", "a square number of hosts, not 8" },
        { "switch:6 bit-reverse", "a power of two of hosts, not 6" },
        { "switch:6 shuffle", "a power of two of hosts, not 6" },
        { "torus:2x2 tornado", "no host here has another" },
        { "switch:4 shift traffic.shift=4", "no host here has another" },
        { "switch:1 permutation", "no host here has another" },
        { "switch:4 ping-pong traffic.source=1 traffic.destination=1", "include_self" },
        { "switch:4 stream traffic.destination=4", "traffic.destination" },
        { "switch:4 incast traffic.source=nobody", "traffic.source" },
        { "switch:4 incast traffic.hosts=0-2 traffic.source=3", "not among traffic.hosts" },
        { "switch:4 hotspot traffic.source=1", "means nothing to hotspot" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_call_refused(workload_new(cases[i][0], &error), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partners_are_those_of_the_textbook),
        cmocka_unit_test(seeds_draw_every_derangement),
        cmocka_unit_test(random_destinations_have_their_shares),
        cmocka_unit_test(arrivals_offer_the_load),
        cmocka_unit_test(arrivals_differ_in_burstiness),
        cmocka_unit_test(finite_traffic_has_its_count),
        cmocka_unit_test(impossible_traffic_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
