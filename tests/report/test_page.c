/* What goes into a page. tests/scripts/open-report checks what a browser makes of it. */
#include "report/html/design.h"
#include "report/html/excerpt.h"
#include "report/html/page.h"
#include "stats/timeline.h"
#include "support/program.h"

#include <string.h>

#define SHORT "run.warmup=10us run.duration=30us"

static double timeline_bytes(json_t *part, size_t first_step)
{
    json_t *rates = json_at(part, "timeline.throughput_gbps");
    assert_in_range(json_array_size(rates), 1, WEFT_TIMELINE_STEPS);
    double sum = 0;
    for (size_t i = first_step; i < json_array_size(rates); i++)
        sum += json_number_value(json_array_get(rates, i));
    return sum * number_at(part, "timeline.step_ns") / 8;
}

static void timeline_holds_every_byte_of_a_job(void **state)
{
    g_autoptr(json_t) run = run_json("run torus:4x4 traffic.pattern=alltoall traffic.size=16KiB");
    assert_near(timeline_bytes(run, 0), 16 * 15 * 16384, 0.01);
}

static void timeline_agrees_with_the_measured_throughput(void **state)
{
    /* Steps are of 640 ns, so the warm-up is 20 of them. */
    g_autoptr(json_t) run = run_json("run mesh:4x4 run.warmup=12.8us run.duration=51.2us");
    assert_near(timeline_bytes(run, 20), number_at(run, "throughput_gbps") * 51200 / 8, 0.01);
}

static void classes_add_up_on_any_number_of_threads(void **state)
{
    const char *command = "run torus:4x4 classes.a.traffic.load=0.1 classes.b.traffic.load=0.3";
    g_autoptr(json_t) one = run_json("%s " SHORT " --threads 1", command);
    g_autoptr(json_t) two = run_json("%s " SHORT " --threads 2", command);
    assert_true(json_equal(json_at(one, "classes"), json_at(two, "classes")));
    assert_near(timeline_bytes(json_at(one, "classes.0"), 0) +
                    timeline_bytes(json_at(one, "classes.1"), 0),
                timeline_bytes(two, 0), 0.01);
}

static void percentiles_span_the_latencies(void **state)
{
    g_autoptr(json_t) run = run_json("run mesh:4x4 " SHORT);
    assert_int_equal(json_array_size(json_at(run, "latency_percentiles_ns")), 101);
    assert_near(number_at(run, "latency_percentiles_ns.50"), number_at(run, "latency_ns.p50"), 0);
    assert_within_share(number_at(run, "latency_percentiles_ns.100"),
                        number_at(run, "latency_ns.max"), 0.004);
}

static void stored_result_gives_the_same_page(void **state)
{
    const char *json = scratch_path("a.json"), *direct = scratch_path("a.html");
    const char *stored = scratch_path("b.html");
    g_auto(Finished) finished = run_shell("\"$0\" check torus:4x4 -o %s && \"$0\" check torus:4x4 "
                                          "-o %s && \"$0\" report %s -o %s",
                                          json, direct, json, stored);
    assert_int_equal(finished.status, 0);
    g_autofree char *first = file_contents(direct, NULL);
    g_autofree char *second = file_contents(stored, NULL);
    assert_true(g_str_equal(first, second));
    assert_contains(first, "UW Interactive Data Lab");
}

static void other_files_are_refused(void **state)
{
    const char *cases[][2] = {
        { "fabric,load\n", ":1: not a result in JSON" },
        { "[1]", "it has no schema" },
        { "{\"schema\": 2}", "has schema 2, and this weft reads up to 1" },
        { "{\"schema\": 1}", "not a result that a report can show" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *arguments = g_strdup_printf(
            "report %s -o %s", scratch_file("bad.json", cases[i][0]), scratch_path("bad.html"));
        assert_refused(arguments, cases[i][1]);
    }
    assert_false(g_file_test(scratch_path("bad.html"), G_FILE_TEST_EXISTS));
}

static void curves_are_shown_at_a_load_that_all_carry(void **state)
{
    /* The complement pattern is bound at 0.5 on the mesh, and at 1 on the torus. */
    g_autoptr(json_t) sweep = run_json("sweep torus:4x4 mesh:4x4 traffic.pattern=bit-complement "
                                       "--vary traffic.load=0.1,0.3,0.7 run.seeds=2 " SHORT);
    g_autoptr(json_t) excerpt = weft_page_excerpt(sweep);
    assert_int_equal(json_array_size(json_at(excerpt, "runs")), 2);
    assert_string_equal(text_at(excerpt, "runs.1.scenario.fabric"), "mesh:4x4");
    assert_near(number_at(excerpt, "runs.0.offered_load"), 0.3, 0);
    assert_near(number_at(excerpt, "runs.1.offered_load"), 0.3, 0);
}

static void page_of_a_huge_sweep_is_small(void **state)
{
    json_t *sweep = run_json("sweep mesh:4x4 --vary routing.algorithm=dor " SHORT);
    g_autoptr(json_t) documents = json_pack("[o]", sweep);
    const char *lists[] = { "curves", "summary", "runs" };
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (int i = 0; i < 20000; i++)
            json_array_append(json_at(sweep, lists[list]),
                              json_array_get(json_at(sweep, lists[list]), 0));
    g_autoptr(GString) page = g_string_new(NULL);
    weft_write_page(page, documents);
    assert_in_range(page->len, 1, 5000000);
    assert_non_null(strstr(page->str, "\"omitted\":{\""));
}

static void design_is_drawn_as_check_draws_it(void **state)
{
    g_autoptr(json_t) size = run_json("size --hosts 200 --ports 40 --design 2");
    weft_draw_chosen_design(size);
    g_autoptr(json_t) check =
        run_json("check %s", json_string_value(json_at(size, "designs.1.fabric")));
    assert_true(
        json_equal(json_at(size, "designs.1.drawing.marks"), json_at(check, "drawing.marks")));
    assert_true(
        json_equal(json_at(size, "designs.1.drawing.bundles"), json_at(check, "drawing.bundles")));
    assert_null(json_object_get(json_at(size, "designs.0"), "drawing"));
}

static void huge_design_is_gathered_or_left_out(void **state)
{
    g_auto(Finished) finished =
        run_program("size --hosts 65536 --ports 64 -o %s", scratch_path("huge.html"));
    assert_int_equal(finished.status, 0);
    g_autofree char *page = file_contents(scratch_path("huge.html"), NULL);
    assert_non_null(strstr(page, "\"gathered\":\""));
    g_autoptr(json_t) vast = run_json("size --ports 64 --levels 5");
    weft_draw_chosen_design(vast);
    assert_null(json_object_get(json_at(vast, "designs.0"), "drawing"));
}

static void warning_of_many_fabrics_stands_once(void **state)
{
    const char *cases[][2] = {
        { "compare mesh:2 mesh:3 mesh:4 mesh:5 mesh:6 mesh:7 mesh:8 mesh:9",
          "mesh:6, mesh:7 and 2 more: no message arrived" },
        { "size --hosts 16 --ports 16 --topology torus --simulate", ", torus:" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json("%s run.warmup=0ns run.duration=1ns", cases[i][0]);
        g_autoptr(json_t) excerpt = weft_page_excerpt(result);
        size_t place, times = 0;
        json_t *warning;
        json_array_foreach (json_at(excerpt, "warnings"), place, warning)
            times += strstr(json_string_value(json_at(warning, "message")), "no message") != NULL;
        assert_int_equal(times, 1);
        assert_contains(json_string_value(json_at(excerpt, "warnings.0.message")), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timeline_holds_every_byte_of_a_job),
        cmocka_unit_test(timeline_agrees_with_the_measured_throughput),
        cmocka_unit_test(classes_add_up_on_any_number_of_threads),
        cmocka_unit_test(percentiles_span_the_latencies),
        cmocka_unit_test(stored_result_gives_the_same_page),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(curves_are_shown_at_a_load_that_all_carry),
        cmocka_unit_test(page_of_a_huge_sweep_is_small),
        cmocka_unit_test(design_is_drawn_as_check_draws_it),
        cmocka_unit_test(huge_design_is_gathered_or_left_out),
        cmocka_unit_test(warning_of_many_fabrics_stands_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
