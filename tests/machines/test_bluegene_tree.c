#include "workload/in_switch/float_sum.h"
#include "workload/reductions.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define RUN "run model=bluegene "
#define FIRST_GROUP "bluegene.tree.collectives.0"
#define FIRST FIRST_GROUP "."

static const char *const types[] = { "int32", "int64", "float64" };

/* 256 B and a header of 10 B at 350 MB/s. */
static const double packet_ns = 266 / 0.35;

static json_t *run_sound(const char *format, ...) G_GNUC_PRINTF(1, 2);
static json_t *run_sound(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    g_autofree char *arguments = g_strdup_vprintf(format, list);
    va_end(list);
    json_t *result = run_json(RUN "%s", arguments);
    assert_groups_finished(result, json_at(result, "bluegene.tree.collectives"));
    return result;
}

static void reductions_equal_the_direct_result(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (uint32_t i = 0; i < 15; i++) {
        uint32_t x = (uint32_t)g_rand_int_range(random, 2, 7), nodes = x * 3 * 2;
        uint32_t first = (uint32_t)g_rand_int_range(random, 0, (int)nodes - 2);
        uint32_t count = (uint32_t)g_rand_int_range(random, 2, (int)(nodes - first) + 1);
        uint32_t elements = (uint32_t)g_rand_int_range(random, 1, 200);
        WeftReduction reduction = { i / 6, i % 6, i, count };
        if (weft_pass_count(&reduction) > 1)
            continue;
        g_autoptr(json_t) result = run_sound(
            "%s:%ux3x2 traffic.pattern=allreduce traffic.messages=2 traffic.size=%uB "
            "'traffic.hosts=host[%u-%u]' collective.type=%s collective.operation=%s run.seed=%u",
            i % 2 ? "mesh" : "torus", x, elements * weft_value_bytes(reduction.type), first,
            first + count - 1, types[reduction.type], operations[reduction.operation], i);
        assert_digest(json_at(result, FIRST_GROUP), &reduction,
                      (Vectors){ first, count, 2, elements, 0 });
        assert_near(number_at(result, "messages.delivered"), 2 * count, 0);
        assert_near(number_at(result, "packets.combined"),
                    number_at(result, "packets.created") / count * (count - 1), 1e-9);
    }
}

static double sum_in_two_passes(const double *terms, uint32_t count)
{
    int exponent = INT_MIN;
    WeftWord sum = 0;
    for (uint32_t i = 0; i < count; i++)
        exponent = MAX(exponent, weft_float_exponent(terms[i]));
    for (uint32_t i = 0; i < count; i++)
        sum += weft_float_mantissa(terms[i], exponent);
    return weft_float_from_sum(sum, exponent);
}

static void float_sums_handle_the_extremes(void **state)
{
    static const double cases[][4] = {
        { 1e16, 1, -1e16, 1 },
        { 1e30, 1, -1e30, 0 },
        { DBL_MAX, DBL_MAX, -DBL_MAX, DBL_MAX },
        { DBL_MAX, DBL_MAX, 0, HUGE_VAL },
        { DBL_TRUE_MIN, DBL_TRUE_MIN, 0, 2 * DBL_TRUE_MIN },
        { 0, 0, 0, 0 },
        { HUGE_VAL, -1, HUGE_VAL, HUGE_VAL },
        { 1, -HUGE_VAL, DBL_MAX, -HUGE_VAL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_true(sum_in_two_passes(cases[i], 3) == cases[i][3]);
    assert_true(isnan(sum_in_two_passes((double[]){ HUGE_VAL, 1, -HUGE_VAL }, 3)));
    assert_true(isnan(sum_in_two_passes((double[]){ 1, (double)NAN }, 2)));
}

/* Neumaier's sum is exact to far below the bound. */
static void assert_within_bound(double actual, const WeftReduction *reduction, uint32_t element)
{
    long double sum = 0, lost = 0;
    double largest = 0;
    for (uint32_t host = 0; host < reduction->rank_count; host++) {
        double term = weft_contribution(reduction, host, 0, element).real;
        long double wide = (long double)term, next = sum + wide;
        lost += fabsl(sum) >= fabsl(wide) ? sum - next + wide : wide - next + sum;
        sum = next;
        largest = fmax(largest, fabs(term));
    }
    double bound = reduction->rank_count * ldexp(largest, -70) + ldexp(fabs(actual), -53);
    assert_true((double)fabsl((long double)actual - sum - lost) <= bound);
}

static void a_float_sum_is_accurate_in_any_order(void **state)
{
    /* Another tree over the same hosts, and resends that delay packets at random. */
    static const char *const machines[] = { "torus:5x4x3", "torus:8x8x2",
                                            "mesh:61 link.error_rate=1e-4 link.retry=true" };
    WeftReduction reduction = { WEFT_VALUE_FLOAT64, WEFT_ALU_SUM, 9, 60 };
    g_autofree char *digest = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(json_t) result =
            run_sound("%s traffic.pattern=allreduce collective.type=float64 traffic.size=2KiB "
                      "traffic.messages=2 'traffic.hosts=host[0-59]' run.seed=9",
                      machines[i]);
        assert_near(number_at(result, FIRST "passes"), 2, 0);
        json_t *values = json_at(result, FIRST "first_values");
        for (uint32_t element = 0; element < 4; element++)
            assert_within_bound(
                g_ascii_strtod(json_string_value(json_array_get(values, element)), NULL),
                &reduction, element);
        digest = digest ? digest : g_strdup(text_at(result, FIRST "digest"));
        assert_string_equal(text_at(result, FIRST "digest"), digest);
    }
}

static void any_root_can_broadcast(void **state)
{
    for (uint32_t root = 0; root < 30; root += 5) {
        g_autoptr(json_t) result = run_sound("mesh:5x3x2 traffic.pattern=broadcast run.seed=3 "
                                             "traffic.size=1001B traffic.messages=3 "
                                             "traffic.source=%u",
                                             root);
        assert_delivered(result, 3 * 29, 3 * 29 * 1001);
        assert_digest(json_at(result, FIRST_GROUP), &(WeftReduction){ WEFT_VALUE_BYTE, .seed = 3 },
                      (Vectors){ root, 1, 3, 1001, 0 });
    }
}

static void a_barrier_carries_a_bit(void **state)
{
    for (uint32_t i = 0; i < 4; i++) {
        WeftReduction reduction = { WEFT_VALUE_BIT, WEFT_ALU_AND + i % 2, 5, 27 };
        g_autoptr(json_t) result =
            run_sound("torus:3x3x3 traffic.pattern=barrier traffic.messages=20 run.seed=5 "
                      "collective.operation=%s bluegene.network=%s",
                      operations[reduction.operation], i / 2 ? "tree" : "auto");
        assert_string_equal(text_at(result, FIRST "network"), i / 2 ? "tree" : "barrier");
        assert_digest(json_at(result, FIRST_GROUP), &reduction, (Vectors){ 0, 27, 20, 1, 0 });
    }
}

typedef struct {
    double tree_ns, barrier_ns;
} Times;

static Times measure(const char *machine)
{
    g_autoptr(json_t) result =
        run_sound("%s classes.sum.traffic.pattern=allreduce classes.sum.traffic.size=8B "
                  "classes.wait.traffic.pattern=barrier host.delay=1ms",
                  machine);
    return (Times){ number_at(result, FIRST "one_way_ns"),
                    number_at(result, "classes.1.completion_ns") };
}

static void times_follow_the_depth(void **state)
{
    Times small = measure("torus:4x4x4"), large = measure("torus:8x8x8");
    assert_near(large.tree_ns - small.tree_ns, 3 * 90, 1e-6);
    assert_near(large.barrier_ns - small.barrier_ns, 2 * 3 * 44, 1e-6);
    assert_true(large.barrier_ns < 1000);
}

static void the_full_machine_meets_its_specification(void **state)
{
    if (cases_a_step(2) > 1)
        skip();
    Times times = measure("torus:64x32x32");
    assert_true(fabs(times.tree_ns - 1500) <= 150);
    assert_true(fabs(times.barrier_ns - 1500) <= 150);
}

static void long_vectors_run_at_the_link_rate(void **state)
{
    static const char *const patterns[] = { "allreduce", "broadcast",
                                            "stream bluegene.network=tree" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) result = run_sound(
            "torus:3x2x2 traffic.size=128KiB traffic.messages=1 traffic.pattern=%s", patterns[i]);
        double share = 512 * packet_ns / number_at(result, "completion_ns");
        assert_true(share > 0.99 && share < 1);
    }
}

static void the_torus_can_stand_in(void **state)
{
    static const char *const patterns[] = { "allreduce", "broadcast", "barrier" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "torus:4x4x2 traffic.pattern=%s bluegene.network=torus faults.links=1",
                     patterns[i]);
        assert_null(json_object_get(json_at(result, "bluegene"), "tree"));
        assert_near(number_at(result, "packets.combined"), 0, 0);
        assert_true(number_at(result, "completion_ns") > 0);
    }
}

static void aligned_blocks_have_routes_of_their_own(void **state)
{
    g_autoptr(json_t) both =
        run_sound("torus:4x4x4 traffic.pattern=allreduce traffic.size=4KiB "
                  "'classes.a.traffic.hosts=host[0-15]' 'classes.b.traffic.hosts=host[16-31]'");
    g_autoptr(json_t) alone = run_sound("torus:4x4x4 traffic.pattern=allreduce traffic.size=4KiB "
                                        "'classes.a.traffic.hosts=host[0-15]'");
    assert_near(number_at(both, "classes.0.completion_ns"), number_at(alone, "completion_ns"), 0);
    assert_string_equal(text_at(both, FIRST "digest"), text_at(alone, FIRST "digest"));
    assert_string_equal(text_at(both, FIRST "root"), "switch0-2-0");
    assert_near(number_at(both, FIRST "depth"), 4, 0);
}

#define SUM                                                                                        \
    "torus:4x4x2 bluegene.io_ratio=8 classes.sum.traffic.pattern=allreduce "                       \
    "classes.sum.traffic.size=8B classes.sum.traffic.messages=10 "                                 \
    "classes.sum.traffic.hosts=compute "
#define WRITES                                                                                     \
    "classes.io.traffic.pattern=incast classes.io.bluegene.network=tree "                          \
    "classes.io.traffic.destination=storage3 classes.io.traffic.size=16KiB "                       \
    "classes.io.traffic.messages=1 "
#define BACKGROUND                                                                                 \
    "classes.rest.traffic.hosts=compute classes.rest.traffic.messages=40 "                         \
    "classes.rest.traffic.pattern=uniform "

static void transfers_do_not_block_the_collective_channel(void **state)
{
    g_autoptr(json_t) result = run_sound(SUM WRITES);
    assert_near(number_at(result, "bluegene.tree.io_nodes"), 4, 0);
    double writes_ns = number_at(result, "classes.1.completion_ns");
    double share = 35 * 64 * packet_ns / writes_ns;
    assert_true(share > 0.99 && share < 1);
    /* The transfers' buffers stay full until their end. */
    assert_true(number_at(result, "classes.0.completion_ns") < writes_ns / 10);
}

static void io_nodes_can_answer(void **state)
{
    g_autoptr(json_t) result =
        run_sound("mesh:7x3 bluegene.io_ratio=2 bluegene.network=tree traffic.messages=20");
    assert_delivered(result, (21 + 11) * 20, (21 + 11) * 20 * 240);
}

static void the_torus_shares_only_the_memory_bus(void **state)
{
    g_autoptr(json_t) alone = run_sound(SUM), beside = run_sound(SUM BACKGROUND);
    assert_string_equal(text_at(beside, FIRST "digest"), text_at(alone, FIRST "digest"));
    assert_true(number_at(beside, "classes.0.completion_ns") <
                1.15 * number_at(alone, "completion_ns"));
}

static void threads_change_nothing(void **state)
{
    assert_threads_agree(0, RUN SUM WRITES BACKGROUND
                         "classes.sum.collective.type=float64 classes.wait.traffic.hosts=compute "
                         "classes.wait.traffic.pattern=barrier classes.wait.traffic.messages=9");
}

#define ISOLATE "'faults.links=switch1-1[1],switch1-1[2],switch1-1[3],switch1-1[4]' "

static void faults_off_its_route_leave_the_tree_alone(void **state)
{
    static const char *const cases[][2] = {
        { "traffic.pattern=allreduce", "faults.links=9" },
        { "traffic.pattern=allreduce", ISOLATE },
        { "traffic.pattern=barrier traffic.messages=9",
          "faults.links=3@1us faults.reroute_delay=1us" },
        { "traffic.pattern=broadcast 'traffic.hosts=host[0-7]'", "faults.switches=switch0-3" },
        { "traffic.pattern=allreduce 'traffic.hosts=host[1-15]'", "faults.switches=switch0-0" },
        { "bluegene.network=tree traffic.messages=5", "faults.links=9" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) sound = run_sound("torus:4x4 %s", cases[i][0]);
        g_autoptr(json_t) damaged = run_sound("torus:4x4 %s %s", cases[i][0], cases[i][1]);
        assert_true(json_array_size(json_at(damaged, "failures")) > 0);
        assert_near(number_at(damaged, "completion_ns"), number_at(sound, "completion_ns"), 0);
        assert_true(json_equal(json_at(damaged, "bluegene"), json_at(sound, "bluegene")));
    }
}

static void the_tree_changes_neither_the_faults_drawn_nor_the_check(void **state)
{
    g_autoptr(json_t) both = run_sound(SUM WRITES BACKGROUND "faults.links=8");
    g_autoptr(json_t) torus = run_json(RUN "torus:4x4x2 traffic.messages=1 faults.links=8");
    assert_true(json_equal(json_at(both, "failures"), json_at(torus, "failures")));
    g_autoptr(json_t) check = run_json("check torus:4x4x4 model=bluegene bluegene.network=tree");
    /* 64 x 64 pairs make one hop along each side on average, over its 128 links. */
    assert_near(number_at(check, "max_paths_per_link"), 32, 0);
}

static void ranks_that_share_nodes_take_the_torus(void **state)
{
    static const char *const patterns[] = { "allreduce", "broadcast", "barrier" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) result =
            run_json(RUN "torus:4x4 traffic.pattern=%s job.ranks_per_host=2", patterns[i]);
        assert_string_not_equal(text_at(result, "collective.algorithm"), "in-switch");
        assert_true(number_at(result, "completion_ns") > 0);
    }
}

static void a_lone_rank_shares_no_node(void **state)
{
    static const char *const patterns[] = { "allreduce", "broadcast", "barrier" };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(json_t) result = run_json(RUN "torus:4x4 traffic.pattern=%s job.ranks=1 "
                                                "job.ranks_per_host=2 bluegene.network=tree",
                                            patterns[i]);
        assert_near(number_at(result, "completion_ns"), 0, 0);
    }
}

static void what_the_tree_cannot_do_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "faults.switches=switch0-1", "no way round a fault" },
        { "faults.switches=switch0-0@1us", "no way round a fault" },
        { "faults.switches=switch0-1 traffic.pattern=uniform bluegene.network=tree",
          "no way round a fault" },
        { ISOLATE "classes.a.traffic.size=8B classes.b.traffic.pattern=uniform "
                  "classes.b.traffic.messages=1",
          "split the torus" },
        { "traffic.size=6B", "a multiple of 4B" },
        { "collective.type=float64 collective.operation=xor", "no bitwise operations" },
        { "traffic.pattern=barrier collective.operation=sum", "combines one bit" },
        { "traffic.pattern=alltoall bluegene.network=tree", "no other collective" },
        { "collective.algorithm=in-switch bluegene.network=torus", "it needs the tree" },
        { "job.ranks_per_host=2 bluegene.network=tree", "one rank from each node" },
        { "job.ranks=2 job.ranks_per_host=2 bluegene.network=tree", "one rank from each node" },
        { "job.ranks_per_host=2 collective.algorithm=in-switch", "one rank from each node" },
        { "switch.queueing=fifo", "choose voq" },
        { "link.error_rate=1e-6 link.retry=false", "link.retry=true" },
        { "bluegene.tree_chunk=100B", "must divide" },
        { "classes.a.traffic.size=8B classes.b.traffic.size=8B", "one collective at a time" },
        { "classes.a.traffic.size=8B classes.b.traffic.pattern=stream "
          "classes.b.bluegene.network=tree",
          "set it to compute" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *arguments =
            g_strconcat(RUN "torus:4x4 traffic.pattern=allreduce ", cases[i][0], NULL);
        assert_refused(arguments, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_equal_the_direct_result),
        cmocka_unit_test(float_sums_handle_the_extremes),
        cmocka_unit_test(a_float_sum_is_accurate_in_any_order),
        cmocka_unit_test(any_root_can_broadcast),
        cmocka_unit_test(a_barrier_carries_a_bit),
        cmocka_unit_test(times_follow_the_depth),
        cmocka_unit_test(the_full_machine_meets_its_specification),
        cmocka_unit_test(long_vectors_run_at_the_link_rate),
        cmocka_unit_test(the_torus_can_stand_in),
        cmocka_unit_test(aligned_blocks_have_routes_of_their_own),
        cmocka_unit_test(transfers_do_not_block_the_collective_channel),
        cmocka_unit_test(io_nodes_can_answer),
        cmocka_unit_test(the_torus_shares_only_the_memory_bus),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(faults_off_its_route_leave_the_tree_alone),
        cmocka_unit_test(the_tree_changes_neither_the_faults_drawn_nor_the_check),
        cmocka_unit_test(ranks_that_share_nodes_take_the_torus),
        cmocka_unit_test(a_lone_rank_shares_no_node),
        cmocka_unit_test(what_the_tree_cannot_do_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
