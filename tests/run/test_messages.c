/* --flows, and slowdown by size. */
#include "support/mpirun.h"

#include <math.h>

typedef struct {
    double bytes, start_ns, end_ns, slowdown; /* NAN for an empty cell */
} Row;

static double cell(const char *text)
{
    return *text ? g_ascii_strtod(text, NULL) : (double)NAN;
}

static GArray *read_rows(void)
{
    g_autofree char *text = g_strchomp(file_contents(scratch_path("flows.csv"), NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    assert_string_equal(lines[0], "source,destination,bytes,start_ns,end_ns,slowdown");
    GArray *rows = g_array_new(false, false, sizeof(Row));
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        assert_int_equal(g_strv_length(cells), 6);
        Row row = { cell(cells[2]), cell(cells[3]), cell(cells[4]), cell(cells[5]) };
        g_array_append_val(rows, row);
    }
    return rows;
}

static json_t *run_listing(const char *arguments)
{
    return run_json("run %s --flows %s", arguments, scratch_path("flows.csv"));
}

static void assert_all_as_if_alone(const char *arguments, guint count, double tolerance)
{
    json_decref(run_listing(arguments));
    g_autoptr(GArray) rows = read_rows();
    assert_int_equal(rows->len, count);
    for (guint i = 0; i < rows->len; i++) {
        Row row = g_array_index(rows, Row, i);
        if (!(fabs(row.slowdown - 1) <= tolerance))
            fail_msg("%s: %.0f bytes have a slowdown of %g", arguments, row.bytes, row.slowdown);
    }
}

static const char *const machines[] = {
    "fattree:k=2,n=3",
    "fattree:k=2,n=3 switch.forwarding=store-and-forward transport.window=4",
    "fattree:k=2,n=3 model=infiniband",
    "fattree:k=2,n=3 model=roce",
    "fattree:k=2,n=3 model=uec",
    "torus:2x2x2 model=bluegene",
    "mesh:4x2 model=loongson loongson.preset=hardware",
};

static void a_lone_message_is_not_slowed(void **state)
{
    static const char *const sizes[] = { "1B", "300B", "4097B", "70001B" };
    size_t cases = 4 * G_N_ELEMENTS(machines) * G_N_ELEMENTS(sizes);
    for (size_t i = 0; i < cases; i += cases_a_step(7)) {
        g_autofree char *arguments = g_strdup_printf(
            "%s traffic.pattern=stream traffic.messages=1 traffic.source=0 "
            "traffic.destination=%d run.fidelity=%s traffic.size=%s",
            machines[i / 16], i % 2 ? 1 : 7, i / 2 % 2 ? "flow" : "packet", sizes[i / 4 % 4]);
        assert_all_as_if_alone(arguments, 1, 0);
    }
}

/* Far apart in time, so that each is alone. Most of their times alone are interpolated. Blue Gene/L
 * draws how many links a message takes at once, unless it is for a neighbour; and its padding makes
 * a staircase of the time. */
static void sparse_messages_of_any_size_are_not_slowed(void **state)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(machines); i += cases_a_step(5)) {
        g_autofree char *arguments =
            g_strdup_printf("%s traffic.pattern=stream traffic.size=exponential:8KiB "
                            "traffic.arrivals=poisson traffic.load=1e-5 "
                            "traffic.messages=100 run.fidelity=%s traffic.destination=%d",
                            machines[i / 2], i % 2 ? "flow" : "packet",
                            strstr(machines[i / 2], "bluegene") ? 1 : 7);
        assert_all_as_if_alone(arguments, 100, strstr(arguments, "bluegene") ? 0.015 : 0.005);
    }
}

static void a_message_in_pieces_is_one_row(void **state)
{
    const char *matrix = scratch_file("apart.cm", "Nodes 8\nConnections 2\n"
                                                  "0->7 id 1 start 0 size 300001\n"
                                                  "2->3 id 2 start 0 size 100\n");
    for (size_t i = 0; i < 5; i++) {
        g_autofree char *arguments = g_strdup_printf("%s traffic.file=%s", machines[i], matrix);
        assert_all_as_if_alone(arguments, 2, 0.002);
        g_autoptr(GArray) rows = read_rows();
        assert_near(g_array_index(rows, Row, 0).bytes, 300001, 0);
    }
}

static void messages_inside_a_node_are_not_slowed_either(void **state)
{
    assert_all_as_if_alone(
        "fattree:ports=16,nodes=2 node.preset=dgx-h100 traffic.hosts=0,1 traffic.messages=80 "
        "traffic.size=exponential:16KiB traffic.arrivals=poisson traffic.load=1e-7",
        160, 0.005);
}

static void four_senders_to_one_host_take_four_times_as_long(void **state)
{
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *arguments = g_strdup_printf(
            "fattree:k=5,n=1 traffic.pattern=incast traffic.messages=1 traffic.size=8MiB "
            "run.fidelity=%s",
            i ? "flow" : "packet");
        g_autoptr(json_t) run = run_listing(arguments);
        assert_near(number_at(run, "message_slowdown.messages"), 4, 0);
        assert_within_share(number_at(run, "message_slowdown.p50"), 4, 0.02);
        assert_near(number_at(run, "message_slowdown.by_size.0.up_to_bytes"), 1 << 24, 0);
    }
}

static void a_later_fault_does_not_slow_the_message_alone(void **state)
{
    g_autoptr(json_t) run =
        run_listing("mesh:2 traffic.pattern=stream traffic.messages=1 traffic.size=8MiB "
                    "faults.degraded=1:50%@1ns");
    assert_within_share(number_at(run, "message_slowdown.p50"), 2, 0.02);
}

#define MIXED "fattree:k=4,n=2 traffic.load=0.5 traffic.size=mix:1KiB@20+1MiB@1 run.warmup=50us "

static void messages_that_outlast_the_window_are_followed(void **state)
{
    g_autoptr(json_t) run = run_listing(MIXED "run.duration=400us");
    g_autoptr(GArray) rows = read_rows();
    size_t late = 0;
    for (guint i = 0; i < rows->len; i++) {
        Row row = g_array_index(rows, Row, i);
        assert_true(row.start_ns >= 50e3 && row.start_ns < 450e3);
        assert_true(row.slowdown >= 0.999);
        late += row.end_ns > 450e3;
    }
    assert_true(late > 0);
    assert_near(number_at(run, "message_slowdown.messages"), rows->len, 0);
}

static void unfinished_messages_rank_as_the_slowest(void **state)
{
    g_autoptr(json_t) run =
        run_listing("fattree:k=4,n=2 traffic.load=0.5 traffic.size=mix:1KiB@1+1MiB@1 run.warmup=0 "
                    "run.duration=20us");
    g_autoptr(GArray) rows = read_rows();
    double unfinished = 0;
    for (guint i = 0; i < rows->len; i++)
        unfinished += isnan(g_array_index(rows, Row, i).end_ns);
    assert_true(unfinished > 0.01 * rows->len);
    assert_near(number_at(run, "message_slowdown.unfinished"), unfinished, 0);
    assert_true(json_is_null(json_at(run, "message_slowdown.p99")));
}

static void following_messages_changes_nothing_else(void **state)
{
    g_autoptr(json_t) with = run_json("run " MIXED "run.duration=100us model=infiniband");
    g_autoptr(json_t) without =
        run_json("run " MIXED "run.duration=100us model=infiniband run.slowdown=false");
    assert_int_equal(json_object_del(with, "message_slowdown"), 0);
    json_object_set(with, "engine", json_at(without, "engine"));
    json_object_set(with, "chosen", json_at(without, "chosen"));
    json_object_set(with, "scenario", json_at(without, "scenario"));
    assert_true(json_equal(with, without));
}

static void assert_same_file(const char *launcher, int threads)
{
    const char *arguments = "fattree:k=4,n=2 traffic.size=exponential:16KiB traffic.load=0.5 "
                            "run.warmup=20us run.duration=100us";
    g_autoptr(json_t) expected = run_listing(arguments);
    g_autofree char *rows = file_contents(scratch_path("flows.csv"), NULL);
    g_auto(Finished) finished = run_shell("%s \"$0\" run %s --threads %d --json --flows %s",
                                          launcher, arguments, threads, scratch_path("other.csv"));
    g_autoptr(json_t) actual = json_loads(finished.out, 0, NULL);
    g_autofree char *other_rows = file_contents(scratch_path("other.csv"), NULL);
    assert_true(g_str_equal(rows, other_rows));
    json_object_set(actual, "engine", json_at(expected, "engine"));
    assert_true(json_equal(expected, actual));
}

static void threads_agree(void **state)
{
    assert_same_file("", 3);
}

static void ranks_agree(void **state)
{
    skip_without_mpi();
    assert_same_file(mpirun(2), 1);
}

static void a_fluid_says_that_it_has_no_messages(void **state)
{
    g_autoptr(json_t) run = run_listing("mesh:2x2 run.fidelity=flow");
    assert_string_equal(text_at(run, "warnings.0.code"), "messages-unlisted");
    assert_refused("run mesh:2x2 --flows flows.txt", "must end in .csv");
    assert_refused("run mesh:2x2 --flows a.csv --links a.csv", "both name");
}

static void the_terminal_ranks_models_and_tabulates_sizes(void **state)
{
    const char *arguments = "sweep switch:8 --vary model=uec,infiniband traffic.messages=20 "
                            "traffic.size=mix:1KiB@1+64KiB@1";
    g_autoptr(json_t) sweep = run_json("%s", arguments);
    g_auto(Finished) finished = run_program("%s", arguments);
    bool is_first_best =
        number_at(sweep, "summary.0.completion_ns") <= number_at(sweep, "summary.1.completion_ns");
    assert_contains(finished.out,
                    is_first_best ? "finish, best first: uec" : "finish, best first: infiniband");
    g_autofree char *cell =
        g_strdup_printf("/ %6.2f\n", number_at(sweep, "runs.1.message_slowdown.by_size.1.p99"));
    assert_contains(finished.out, cell);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_message_is_not_slowed),
        cmocka_unit_test(sparse_messages_of_any_size_are_not_slowed),
        cmocka_unit_test(a_message_in_pieces_is_one_row),
        cmocka_unit_test(messages_inside_a_node_are_not_slowed_either),
        cmocka_unit_test(four_senders_to_one_host_take_four_times_as_long),
        cmocka_unit_test(a_later_fault_does_not_slow_the_message_alone),
        cmocka_unit_test(messages_that_outlast_the_window_are_followed),
        cmocka_unit_test(unfinished_messages_rank_as_the_slowest),
        cmocka_unit_test(following_messages_changes_nothing_else),
        cmocka_unit_test(threads_agree),
        cmocka_unit_test(ranks_agree),
        cmocka_unit_test(a_fluid_says_that_it_has_no_messages),
        cmocka_unit_test(the_terminal_ranks_models_and_tabulates_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
