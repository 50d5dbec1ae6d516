#include "machines/link_bytes.h"
#include "workload/reductions.h"

#include <inttypes.h>
#include <math.h>

#define IN_SWITCH " collective.algorithm=in-switch "
/* A byte takes 1 ns to send. */
#define PLAIN " link.rate=8Gb/s link.delay=10ns switch.delay=100ns packet.mtu=4KiB "
#define ALLREDUCE IN_SWITCH "traffic.pattern=allreduce "

static const char *const models[] = { "generic", "infiniband" };

static json_t *run_sound(const char *format, ...) G_GNUC_PRINTF(1, 2);
static json_t *run_sound(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    g_autofree char *arguments = g_strdup_vprintf(format, list);
    va_end(list);
    json_t *result = run_with_status(0, arguments, 1);
    assert_near(number_at(result, "packets.dropped"), 0, 0);
    assert_groups_finished(result, json_object_get(result, "in_switch"));
    return result;
}

static void results_equal_the_direct_ones(void **state)
{
    static const char *const fabrics[] = { "fattree:k=3,n=3", "torus:5x5", "mesh:9x3" };
    static const char *const patterns[] = { "allreduce", "reduce", "broadcast", "barrier" };
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (uint32_t i = 0; i < 24; i++) {
        uint32_t kind = i / 6, first = (uint32_t)g_rand_int_range(random, 0, 12);
        uint32_t count = (uint32_t)g_rand_int_range(random, 2, 14), root = first + i % count;
        uint32_t bytes = kind == 3 ? 1 : 8 * (uint32_t)g_rand_int_range(random, 1, 200);
        WeftReduction reduction = { kind < 2 ? (i + kind) % 2 : kind + 1,
                                    kind < 2    ? i % 6
                                    : kind == 2 ? WEFT_ALU_SUM
                                                : WEFT_ALU_AND + i % 2,
                                    i, count };
        g_autofree char *source =
            kind == 1 || kind == 2 ? g_strdup_printf("traffic.source=host%u", root) : g_strdup("");
        g_autoptr(json_t) result = run_sound(
            "run %s model=%s" IN_SWITCH "traffic.pattern=%s traffic.messages=3 traffic.size=%uB "
            "packet.mtu=256B 'traffic.hosts=host[%u-%u]' %s collective.type=%s "
            "collective.operation=%s collective.window=%u run.seed=%u",
            fabrics[i % 3], models[i / 3 % 2], patterns[kind], bytes, first, first + count - 1,
            source, reduction.type == WEFT_VALUE_INT64 ? "int64" : "int32",
            operations[reduction.operation], 1 + i % 5, i);
        assert_digest(json_at(result, "in_switch.0"), &reduction,
                      (Vectors){ kind == 2 ? root : first, kind == 2 ? 1 : count, 3,
                                 bytes / weft_value_bytes(reduction.type), 8 });
        double messages = 3 * (kind == 1 ? 1 : kind == 2 ? count - 1 : count);
        assert_delivered(result, messages, messages * bytes);
    }
}

static void idle_time_matches_the_formula(void **state)
{
    static const char *const patterns[] = { "allreduce", "reduce", "broadcast", "barrier" };
    for (uint32_t i = 0; i < 24; i++) {
        uint32_t depth = i % 3, model = i / 3 % 2, kind = i / 6;
        double bytes = kind == 3 ? 1 : depth == 1 ? 64 : 40960, packets = ceil(bytes / 4096);
        g_autoptr(json_t) result = run_sound(
            "run fattree:k=3,n=%u model=%s" PLAIN IN_SWITCH
            "traffic.pattern=%s traffic.size=%.0fB switch.combine_delay=70ns host.delay=40ns",
            depth + 1, models[model], patterns[kind], bytes);
        double wire_bytes = model ? 4 * ceil(bytes / 4) + 28 * packets : bytes;
        double expected_ns =
            2 * 40 + 2 * (depth + 1) * 10 + (2 * depth + 1) * 100 + (depth + 1) * 70 + wire_bytes;
        assert_near(number_at(result, "in_switch.0.depth"), depth, 0);
        assert_near(number_at(result, "completion_ns"), expected_ns, 0.01);
    }
}

static void a_window_of_one_pays_a_round_trip_for_each_packet(void **state)
{
    g_autoptr(json_t) result =
        run_sound("run fattree:k=4,n=1" PLAIN ALLREDUCE "traffic.size=40KiB collective.window=1");
    assert_near(number_at(result, "completion_ns"), 10 * (120 + 4096), 1e-9);
}

static void a_long_allreduce_has_nearly_twice_the_rings_bandwidth(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        static const char format[] = "run fattree:k=6,n=2 model=%s" PLAIN
                                     "traffic.pattern=allreduce traffic.size=1152KiB %s";
        g_autoptr(json_t) ring = run_sound(format, models[i], "");
        g_autoptr(json_t) tree = run_sound(format, models[i], IN_SWITCH);
        assert_string_not_equal(text_at(ring, "collective.algorithm"), "in-switch");
        double ratio = number_at(tree, "collective.algorithm_bandwidth_gbps") /
                       number_at(ring, "collective.algorithm_bandwidth_gbps");
        assert_true(ratio > 1.9 && ratio < 2.05);
    }
}

static void a_broadcast_crosses_each_link_once(void **state)
{
    g_autoptr(json_t) result =
        run_sound("run fattree:k=4,n=1" IN_SWITCH "traffic.pattern=broadcast traffic.size=4096B");
    assert_delivered(result, 3, 3 * 4096);
    assert_near(bytes_between("host0", "*"), 4096, 0);
    assert_near(bytes_between("*", "host0"), 8, 0);
    for (const char *const *host = (const char *const[]){ "host1", "host2", "host3", NULL }; *host;
         host++) {
        assert_near(bytes_between("*", *host), 4096, 0);
        assert_near(bytes_between(*host, "*"), 8, 0);
    }
}

static const char *write_edges(const char *text)
{
    const char *path = scratch_path("fabric.edges");
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

#define SUM                                                                                        \
    " classes.sum.traffic.pattern=allreduce classes.sum.collective.algorithm=in-switch "           \
    "classes.sum.traffic.hosts=host0,host2 "
#define FLOW                                                                                       \
    " classes.flow.traffic.pattern=shift classes.flow.traffic.hosts=host1,host3 "                  \
    "classes.flow.traffic.load=1 "

static void other_traffic_takes_half_of_a_shared_link(void **state)
{
    const char *path = write_edges("hosts=2\na b\n");
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        static const char format[] = "run %s model=%s" PLAIN "traffic.size=1MiB traffic.messages=1 "
                                     "traffic.arrivals=constant %s";
        g_autoptr(json_t) sum = run_sound(format, path, models[i], SUM);
        g_autoptr(json_t) flow = run_sound(format, path, models[i], FLOW);
        g_autoptr(json_t) both = run_sound(format, path, models[i], SUM FLOW);
        assert_within_share(number_at(both, "completion_ns"),
                            number_at(sum, "completion_ns") + number_at(flow, "latency_ns.mean"),
                            0.02);
        assert_true(number_at(both, "classes.0.latency_ns.mean") >
                    1.3 * number_at(sum, "latency_ns.mean"));
        assert_true(number_at(both, "classes.1.latency_ns.mean") >
                    1.3 * number_at(flow, "latency_ns.mean"));
    }
}

static void add_job(GString *arguments, uint32_t job, const char *pattern, const char *hosts)
{
    g_string_append_printf(arguments,
                           " classes.j%u.traffic.pattern=%s 'classes.j%u.traffic.hosts=%s' "
                           "classes.j%u.collective.algorithm=in-switch",
                           job, pattern, job, hosts, job);
}

static void groups_take_different_tops(void **state)
{
    g_autoptr(GString) arguments = g_string_new("run fattree:k=4,n=2 traffic.size=256KiB" PLAIN);
    for (uint32_t job = 0; job < 4; job++) {
        g_autofree char *hosts =
            g_strdup_printf("host%u,host%u,host%u,host%u", job, job + 4, job + 8, job + 12);
        add_job(arguments, job, "allreduce", hosts);
    }
    g_autoptr(json_t) result = run_sound("%s", arguments->str);
    assert_near(number_at(result, "completion_ns"), 340 + 256 * 1024, 1e-9);
}

/* Overlapping groups beside a flood, with room for one packet in each buffer. */
static void crowded_groups_finish_on_random_fabrics(void **state)
{
    static const char *const patterns[] = { "allreduce", "reduce", "broadcast", "barrier" };
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (uint32_t i = 0; i < 10; i++) {
        int switches = g_rand_int_range(random, 4, 9);
        g_autoptr(GString) edges = g_string_new(NULL);
        g_string_append(edges, "hosts=3\n");
        for (int at = 1; i % 4 && at < switches; at++)
            g_string_append_printf(edges, "s%d s%d %dGb/s\n", at, g_rand_int_range(random, 0, at),
                                   25 << g_rand_int_range(random, 0, 4));
        if (i % 4 == 0)
            add_random_cables(edges, random, "s", switches);
        g_autoptr(GString) arguments = g_string_new(NULL);
        g_string_printf(arguments,
                        "run %s model=%s packet.mtu=256B switch.buffer=320B traffic.size=2600B "
                        "traffic.messages=4 switch.combine_delay=%uns collective.window=%u "
                        "classes.flood.traffic.pattern=uniform classes.flood.traffic.load=1",
                        write_edges(edges->str), models[i % 2], i % 3 * 20, 1 + 3 * i);
        for (uint32_t job = 0; job < 6; job++) {
            g_autofree char *hosts = g_strdup_printf("host[%d-%d]", g_rand_int_range(random, 0, 6),
                                                     g_rand_int_range(random, 6, 3 * switches));
            add_job(arguments, job, patterns[job % 4], hosts);
        }
        g_autoptr(json_t) result = run_sound("%s", arguments->str);
        assert_int_equal(json_array_size(json_at(result, "in_switch")), 6);
        if (i % 5 < 2)
            assert_same_output(0, arguments->str, arguments->str, 3);
    }
}

static void a_trace_broadcasts_in_switches(void **state)
{
    const char *path = shared_path_or_skip("data/workloads/otf2/bcast-4/traces.otf2");
    g_autoptr(json_t) result = run_sound("run switch:4" IN_SWITCH "traffic.file=%s", path);
    assert_delivered(result, 3, 3 * 4096);
    assert_near(bytes_between("host*", "*"), 4096 + 3 * 8, 0);
}

static void each_communicator_of_a_training_step_has_a_group(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *arguments = g_strdup_printf(
            "run fattree:k=4,n=2 model=%s" IN_SWITCH "traffic.pattern=training motif.tensor=2 "
            "motif.pipeline=2 motif.layers=2 motif.size=16KiB motif.gradients=64KiB "
            "motif.compute=1us job.placement=random",
            models[i]);
        g_autoptr(json_t) result = run_sound("%s", arguments);
        assert_int_equal(json_array_size(json_at(result, "in_switch")), 16 / 2 + 16 / 4);
        assert_same_output(0, arguments, arguments, 3);
    }
}

static void a_tree_goes_round_faults_at_the_start(void **state)
{
    const char *command = "run fattree:k=4,n=2" ALLREDUCE "traffic.size=16KiB";
    g_autoptr(json_t) whole = run_sound("%s", command);
    const char *root = text_at(whole, "in_switch.0.root");
    g_autoptr(json_t) damaged = run_sound("%s faults.switches=%s", command, root);
    assert_string_not_equal(text_at(damaged, "in_switch.0.root"), root);
    assert_string_equal(text_at(damaged, "in_switch.0.digest"),
                        text_at(whole, "in_switch.0.digest"));
}

static void a_loss_leaves_ranks_waiting(void **state)
{
    g_autoptr(json_t) result =
        run_with_status(1,
                        "run fattree:k=4,n=2" ALLREDUCE
                        "traffic.size=1MiB link.error_rate=1e-6 switch.drops_corrupt=true",
                        1);
    assert_string_equal(text_at(result, "stuck.code"), "ranks-waiting");
}

static void what_cannot_work_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "switch.queueing=fifo", "switch.queueing=voq" },
        { "switch.service=5ns", "switch.service" },
        { "collective.type=float64", "only integers" },
        { "job.ranks_per_host=2", "one rank of a group from each host" },
        { "model=loongson", "do not combine" },
        { "model=roce", "do not combine" },
        { "model=uec run.fidelity=flow", "do not combine" },
        { "model=roce collective.library=nccl", "do not combine" },
        { "model=uec collective.library=nccl run.fidelity=flow", "do not combine" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) finished = run_program("run torus:4x4" ALLREDUCE "%s", cases[i][0]);
        assert_int_equal(finished.status, 2);
        assert_contains(finished.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_equal_the_direct_ones),
        cmocka_unit_test(idle_time_matches_the_formula),
        cmocka_unit_test(a_window_of_one_pays_a_round_trip_for_each_packet),
        cmocka_unit_test(a_long_allreduce_has_nearly_twice_the_rings_bandwidth),
        cmocka_unit_test(a_broadcast_crosses_each_link_once),
        cmocka_unit_test(other_traffic_takes_half_of_a_shared_link),
        cmocka_unit_test(groups_take_different_tops),
        cmocka_unit_test(crowded_groups_finish_on_random_fabrics),
        cmocka_unit_test(a_trace_broadcasts_in_switches),
        cmocka_unit_test(each_communicator_of_a_training_step_has_a_group),
        cmocka_unit_test(a_tree_goes_round_faults_at_the_start),
        cmocka_unit_test(a_loss_leaves_ranks_waiting),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
