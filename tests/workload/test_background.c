/* The paced incast, and collectives and motifs as endless background. */
#include "support/runs.h"

#define INCAST "run switch:9 link.delay=1us traffic.pattern=paced-incast "
/* Every leaf has two hosts of each class, and one uplink. */
#define PAIR                                                                                       \
    "run fattree:hosts=16,down=4x4,up=1 classes.a.job.ranks=8 "                                    \
    "classes.a.traffic.pattern=allreduce classes.a.traffic.size=2MiB "                             \
    "classes.b.traffic.size=128KiB classes.b.traffic.endless=true "
#define INTERLEAVED PAIR "classes.a.job.placement=interleaved "

static const char *const fidelities[] = { "run.fidelity=packet", "run.fidelity=flow" };

static double figure(const char *field, const char *line, const char *more)
{
    g_autoptr(json_t) result = run_json("%s %s", line, more);
    return number_at(result, field);
}

static void the_receiver_takes_one_sender_at_a_time(void **state)
{
    double signal_ns =
        figure("completion_ns", "run switch:2 link.delay=1us traffic.pattern=barrier", "");
    double data_ns = figure("completion_ns", "run switch:2 link.delay=1us traffic.pattern=stream",
                            "traffic.messages=1 traffic.size=128KiB");
    /* The requests come together, each sender is cleared in turn, and the barrier has 3 steps. */
    double round_ns = signal_ns + 8 * (signal_ns + data_ns) + 4 * signal_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(fidelities); i++) {
        g_autoptr(json_t) result =
            run_json(INCAST "traffic.size=128KiB traffic.messages=3 %s", fidelities[i]);
        assert_within_share(number_at(result, "completion_ns"), 3 * round_ns, 0.03);
        assert_within_share(number_at(result, "application.flow_completion_ns.max"), data_ns, 0.03);
        assert_near(number_at(result, "messages.point_to_point.count"), 3 * 8, 0);
    }
}

static void endless_background_slows_only_jobs_that_share_its_links(void **state)
{
    static const char *const lines[][2] = {
        { PAIR "classes.b.traffic.pattern=alltoall",
          INTERLEAVED "classes.b.traffic.pattern=alltoall" },
        { PAIR "classes.b.traffic.pattern=paced-incast",
          INTERLEAVED "classes.b.traffic.pattern=paced-incast" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        double slowdowns[2];
        for (size_t k = 0; k < G_N_ELEMENTS(fidelities); k++) {
            assert_near(figure("jobs.0.slowdown", lines[i][0], fidelities[k]), 1, 0.001);
            slowdowns[k] = figure("jobs.0.slowdown", lines[i][1], fidelities[k]);
        }
        assert_true(slowdowns[0] > 1.3);
        assert_within_share(slowdowns[1], slowdowns[0], 0.2);
        assert_threads_agree(0, lines[i][1]);
    }
}

static void interleaving_takes_every_second_node(void **state)
{
    g_autoptr(json_t) result = run_json("run fattree:hosts=8,down=4x2,up=4 traffic.pattern=barrier "
                                        "job.ranks=4 job.placement=interleaved");
    assert_string_equal(text_at(result, "jobs.0.host_list"), "0,2,4,6");
}

static void a_stuck_job_stops_the_background(void **state)
{
    const char *stuck =
        scratch_file("stuck.goal", "num_ranks 2\nrank 0 {\nrecv 8b from 1 tag 0\n}\n");
    for (size_t i = 0; i < G_N_ELEMENTS(fidelities); i++) {
        g_auto(Finished) finished = run_program(
            "run switch:6 classes.a.traffic.file=%s classes.b.traffic.pattern=allreduce "
            "classes.b.traffic.endless=true job.patience=20us %s",
            stuck, fidelities[i]);
        assert_int_equal(finished.status, 1);
        assert_contains(finished.err, "background");
    }
}

static void what_cannot_be_endless_is_refused(void **state)
{
    assert_refused(INCAST "traffic.endless=true", "no job beside it");
    assert_refused(INCAST "traffic.size=uniform:1B-9B", "one size");
    assert_refused(PAIR "classes.b.traffic.pattern=broadcast", "not for broadcast");
    assert_refused(PAIR "classes.b.traffic.pattern=barrier classes.b.job.ranks=2 "
                        "classes.b.job.ranks_per_host=2",
                   "two or more hosts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_receiver_takes_one_sender_at_a_time),
        cmocka_unit_test(endless_background_slows_only_jobs_that_share_its_links),
        cmocka_unit_test(interleaving_takes_every_second_node),
        cmocka_unit_test(a_stuck_job_stops_the_background),
        cmocka_unit_test(what_cannot_be_endless_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
