/* Ethernet's switches as a user meets them: results, warnings, deadlocks and refusals. */
#include "support/mpirun.h"
#include "support/runs.h"

#include <stdlib.h>

#define PFC_ALONE " model=roce roce.congestion=none ethernet.pfc.pause=30KB "
#define INCAST " traffic.pattern=incast traffic.size=300KB traffic.messages=1 "
#define RING                                                                                       \
    " torus:8 routing.algorithm=minhop traffic.pattern=tornado traffic.size=1MB "                  \
    "traffic.messages=1 "
#define ALL_TO_ALL " traffic.size=64KB traffic.messages=8 "

/* Over the rows of the latest --links. */
static double sum_column(const char *name)
{
    g_autofree char *text = read_links();
    g_auto(GStrv) rows = g_strsplit(g_strchomp(text), "\n", 0);
    g_auto(GStrv) names = g_strsplit(rows[0], ",", 0);
    assert_true(g_strv_contains((const char *const *)names, name));
    size_t column = 0;
    while (!g_str_equal(names[column], name))
        column++;
    double sum = 0;
    for (char **row = rows + 1; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", 0);
        sum += g_ascii_strtod(cells[column], NULL);
    }
    return sum;
}

static void each_port_has_its_counts(void **state)
{
    static const char *const cases[][2] = {
        { PFC_ALONE, "pauses" },   { PFC_ALONE, "paused_ns" },
        { "model=roce", "marks" }, { "model=roce roce.pfc=false ethernet.queue=100KB", "drops" },
        { "model=uec", "trims" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *run = g_strconcat("run fattree:k=4,n=2" INCAST, cases[i][0], NULL);
        g_autoptr(json_t) result = run_with_status(0, run, 1);
        double total = number_at(json_at(result, "ethernet"), cases[i][1]);
        assert_true(total > 0);
        assert_within_share(sum_column(cases[i][1]), total, 1e-6);
        assert_delivered(result, 15, 15 * 300e3);
        assert_near(number_at(result, "packets.dropped_by_cause.buffer_full"),
                    number_at(result, "ethernet.drops"), 0);
    }
}

/* Tomahawk 2 has 42 MiB for 64 ports of 100 Gb/s, and Tomahawk 5 has 165 MiB for 64 of 800. */
static void sizes_follow_the_links_rate_and_length(void **state)
{
    static const struct {
        double gbps, delay_ns, mebibytes;
    } cases[] = { { 100, 10, 42 }, { 100, 1500, 42 }, { 800, 500, 165 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run switch:64 model=roce traffic.messages=1 switch.delay=300ns "
                     "packet.mtu=4KiB link.rate=%gGb/s link.delay=%gns",
                     cases[i].gbps, cases[i].delay_ns);
        double frame_bytes = 4096 + 14 + 20 + 8 + 12 + 4 + 4 + 20;
        double headroom_bytes =
            2 * (cases[i].delay_ns + 300) * cases[i].gbps / 8 + 3 * frame_bytes + 84;
        assert_near(number_at(result, "ethernet.sizes.headroom_bytes"), headroom_bytes, 12);
        assert_within_share(
            number_at(result, "ethernet.sizes.pool_bytes"),
            cases[i].mebibytes * (1 << 20) - 64 * (headroom_bytes + 4 * frame_bytes), 1e-4);
    }
}

static void short_headroom_is_named_with_its_cure(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:9 link.delay=1us ethernet.pfc.headroom=5KB" PFC_ALONE INCAST);
    assert_string_equal(text_at(result, "warnings.0.code"), "short-headroom");
    assert_true(number_at(result, "packets.dropped_by_cause.no_headroom") > 0);
    const char *cure = strstr(text_at(result, "warnings.0.message"), "up to ") + strlen("up to ");
    g_autoptr(json_t) cured =
        run_json("run switch:9 link.delay=1us ethernet.pfc.headroom=%ldB" PFC_ALONE INCAST,
                 strtol(cure, NULL, 10));
    assert_int_equal(json_array_size(json_at(cured, "warnings")), 0);
    assert_near(number_at(cured, "packets.dropped"), 0, 0);
}

static void check_and_a_run_name_a_pfc_deadlock(void **state)
{
    g_auto(Finished) checked = run_program("check" RING PFC_ALONE "--json");
    g_autoptr(json_t) check = json_loads(checked.out, 0, NULL);
    assert_int_equal(checked.status, 1);
    assert_contains(text_at(check, "faults.0.message"), "deadlock under PFC");
    assert_int_equal(json_array_size(json_at(check, "cycle")), 8);

    g_autoptr(json_t) result = run_with_status(1, "run" RING PFC_ALONE, 1);
    assert_contains(text_at(result, "deadlock.message"), "PFC deadlock");
    json_t *cycle = json_at(result, "deadlock.cycle");
    assert_int_equal(json_array_size(cycle), 8);
    for (size_t i = 0; i < json_array_size(cycle); i++)
        assert_contains(text_at(result, "deadlock.message"),
                        text_at(json_array_get(cycle, i), "from"));
    assert_threads_agree(1, "run" RING PFC_ALONE);
}

static void a_lossy_fabric_cannot_deadlock(void **state)
{
    static const char *const models[] = { "model=roce roce.pfc=false", "model=uec" };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_auto(Finished) checked = run_program("check" RING "%s", models[i]);
        assert_int_equal(checked.status, 0);
        assert_contains(checked.out, "cannot deadlock, since full switches drop");
        g_autoptr(json_t) result = run_json("run" RING "%s", models[i]);
        assert_delivered(result, 8, 8e6);
    }
}

static void pfc_is_lossless_on_several_lanes_and_any_threads(void **state)
{
    static const char *const fabrics[] = {
        "torus:4x4 routing.algorithm=dor",
        "torus:4x4 routing.algorithm=adaptive",
        "dragonfly:p=2,a=4,h=1 routing.algorithm=minimal",
        "dragonfly:p=2,a=4,h=1 routing.algorithm=ugal",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fabrics); i += cases_a_step(3)) {
        g_autofree char *run = g_strconcat("run ", fabrics[i], PFC_ALONE ALL_TO_ALL, NULL);
        g_autoptr(json_t) result = run_with_status(0, run, 1);
        double messages = 8 * number_at(result, "fabric.hosts");
        assert_delivered(result, messages, messages * 64e3);
        assert_true(number_at(result, "ethernet.pauses") > 0);
        assert_near(number_at(result, "packets.dropped"), 0, 0);
        assert_same_output(0, run, run, 3);
    }
}

/* Whenever it fails, and whatever was paused then. */
static void a_failed_link_leaves_no_pause_or_buffer_behind(void **state)
{
    for (unsigned us = 5; us <= 45; us += 10 * (unsigned)cases_a_step(3)) {
        g_autofree char *run =
            g_strdup_printf("run fattree:k=4,n=2 faults.links=2@%uus" PFC_ALONE INCAST, us);
        g_autoptr(json_t) result = run_with_status(0, run, 1);
        assert_delivered(result, 15, 15 * 300e3);
        assert_near(number_at(result, "ethernet.drops"), 0, 0);
        assert_same_output(0, run, run, 3);
    }
}

static void ranks_change_nothing(void **state)
{
    static const char *const runs[] = { RING PFC_ALONE, "fattree:k=4,n=2 model=uec" INCAST };
    skip_without_mpi();
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_auto(Finished) one = run_program("run %s --json", runs[i]);
        g_auto(Finished) two = run_shell("%s \"$0\" run %s --json", mpirun(2), runs[i]);
        g_autoptr(json_t) alone = json_loads(one.out, 0, NULL);
        g_autoptr(json_t) together = json_loads(two.out, 0, NULL);
        assert_near(number_at(together, "engine.ranks"), 2, 0);
        json_object_del(alone, "engine");
        json_object_del(together, "engine");
        assert_true(json_equal(alone, together));
    }
}

static void settings_that_cannot_hold_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "ethernet.buffer=10KB", "raise it to at least" },
        { "ethernet.pfc.resume=10KB", "set ethernet.pfc.pause" },
        { "roce.pfc=false ethernet.queue=1KB", "cannot hold a frame" },
        { "ethernet.ecn.min=2MB ethernet.ecn.max=1MB", "above ethernet.ecn.max" },
        { "switch.lanes=3", "ethernet.priority" },
        { "switch.service=10ns", "no servers" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *run = g_strconcat("run switch:4 model=roce ", cases[i][0], NULL);
        assert_refused(run, cases[i][1]);
    }
}

static void a_threshold_that_does_not_apply_draws_a_warning(void **state)
{
    static const char *const cases[] = { "model=roce ethernet.queue=100KB",
                                         "model=uec ethernet.pfc.pause=100KB",
                                         "model=roce switch.buffer=1MB", "ethernet.alpha=2" };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json("run switch:2 traffic.messages=1 %s", cases[i]);
        assert_string_equal(text_at(result, "warnings.0.code"), "unused-setting");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_port_has_its_counts),
        cmocka_unit_test(sizes_follow_the_links_rate_and_length),
        cmocka_unit_test(short_headroom_is_named_with_its_cure),
        cmocka_unit_test(check_and_a_run_name_a_pfc_deadlock),
        cmocka_unit_test(a_lossy_fabric_cannot_deadlock),
        cmocka_unit_test(pfc_is_lossless_on_several_lanes_and_any_threads),
        cmocka_unit_test(a_failed_link_leaves_no_pause_or_buffer_behind),
        cmocka_unit_test(ranks_change_nothing),
        cmocka_unit_test(settings_that_cannot_hold_are_refused),
        cmocka_unit_test(a_threshold_that_does_not_apply_draws_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
