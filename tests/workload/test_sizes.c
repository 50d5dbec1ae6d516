#include "scenario/registry.h"
#include "support/program.h"
#include "support/refusal.h"
#include "workload/sizes.h"

/* Evenly spaced words stand for all of them, so there is no sampling error. */
static void assert_sizes(const char *text, double mean_bytes, uint64_t limit_bytes,
                         double share_within_limit)
{
    enum {
        STEPS = 1 << 16
    };
    WeftSizes sizes;
    double sum = 0, within = 0;
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    assert_true(weft_settings_set(settings, "traffic.size", text, NULL));
    assert_true(weft_read_sizes(settings, &sizes, NULL));
    for (uint32_t step = 0; step < STEPS; step++) {
        uint64_t bytes = weft_draw_size(&sizes, step * STEPS + STEPS / 2);
        sum += (double)bytes;
        within += bytes <= limit_bytes;
    }
    assert_in_range(weft_draw_size(&sizes, 0), sizes.smallest_bytes, sizes.largest_bytes);
    assert_in_range(weft_draw_size(&sizes, UINT32_MAX), sizes.smallest_bytes, sizes.largest_bytes);
    assert_within_share(sizes.mean_bytes, mean_bytes, 1e-12);
    assert_within_share(sum / STEPS, mean_bytes, 1e-3);
    assert_near(within / STEPS, share_within_limit, 1e-3);
}

static void distributions_have_their_means_and_shapes(void **state)
{
    assert_sizes("4KiB", 4096, 4095, 0);
    assert_sizes("uniform:1B-4B", 2.5, 1, 0.25);
    assert_sizes("Uniform: 64B - 4KiB", 2080, 2080, 0.5);
    assert_sizes("exponential:1MiB", 1 << 20, 1 << 20, 0.6321);
    assert_sizes("exponential:2B", 2, 1, 0.5);
    assert_sizes("exponential:1B", 1, 1, 1);
    assert_sizes("mix:64B@9+4KiB@1", 467.2, 64, 0.9);
    assert_sizes("mix:300B@0.1+100B@0.2+200B@0.7", 190, 200, 0.9);
}

static void senseless_sizes_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "0B", "from 1B" },
        { "2TiB", "from 1B to 1TiB" },
        { "uniform:64B", "not a range" },
        { "uniform:4KiB-64B", "backwards" },
        { "exponential:", "size" },
        { "exponentail:1KiB", "exponential" },
        { "mix:", "from 1 to 64" },
        { "mix:64B", "a size and a weight" },
        { "mix:64B@0", "above 0" },
        { "mix:64B@1+", "a size and a weight" },
    };
    WeftSizes sizes;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_call_refused(weft_parse_sizes(cases[i][0], &sizes, &error), cases[i][1]);
}

static void files_are_read_as_the_field_writes_them(void **state)
{
    static const char *const files[] = {
        "100 0.2\n300 0.6\n1300 1\n",
        "0 0\n100 0\n100 20\n300 60\n1300 100\n9000 100\n",
        "420.0\n1e+02  0.2\n3e+02  0.6\n1.3e3  1\n",
        "\xef\xbb\xbfWeb search, 2010\r\n\r\nsize;cdf\r\n100;0,2\r\n300;0,6;\r\n;\r\n1300;1\r\n",
        "# note\n\"bytes\",\"share\"\n100B, 20%\n\"300\",\"60 %\"\n1.3 kB,100% # end",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = g_strconcat("cdf:", scratch_file("sizes.txt", files[i]), NULL);
        assert_sizes(text, 0.2 * 100 + 0.4 * 200 + 0.4 * 800, 800, 0.8);
    }
}

static void senseless_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "size cdf\n", "no lines of a size" },
        { "100 0.5\n200 0.3\n300 0.2\n", ":2: the share is below that of line 1" },
        { "200 0.5\n100 1\n", "sizes must rise" },
        { "100 50\n200 90\n", "end at 90" },
        { "0.5 100\n1 2000\n", "second column" },
        { "100 0.5\nmore\n200 1\n", ":2: expected a size" },
        { "1,000;0,5\n2,000;1\n", ":1: " },
        { "100,#DIV/0!\n200,1\n", ":1: expected a size" },
        { "1e20 1\n", "up to 1TiB" },
        { "6 1 0.15\n13 1 1\n", "traffic.size_unit" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_call_refused(weft_read_size_cdf(scratch_file("bad.txt", cases[i][0]), 0, &error),
                            cases[i][1]);
}

static void a_file_gives_the_load_asked_for_and_is_recorded(void **state)
{
    scratch_file("packets.txt", "1 1 0\n2 1 0.9\n20 1 1\n");
    const char *scenario = scratch_file(
        "sizes.yaml", "fabric: switch:8\ntraffic: {size: 'cdf:packets.txt', size_unit: 1000B, "
                      "load: 0.3}\nrun: {duration: 1ms, warmup: 10us}\n");
    g_autoptr(json_t) run = run_json("run %s", scenario);
    assert_within_share(number_at(run, "accepted_load"), 0.3, 0.02);
    assert_within_share(number_at(run, "messages.bytes") / number_at(run, "messages.delivered"),
                        0.9 * 1500 + 0.1 * 11000, 0.02);
    assert_non_null(json_object_get(json_at(run, "inputs"), "traffic.size"));

    json_dump_file(run, scratch_path("stored.json"), 0);
    scratch_file("packets.txt", "1 1 1\n");
    g_autoptr(json_t) again = run_json("run %s run.duration=100us", scratch_path("stored.json"));
    assert_string_equal(text_at(again, "warnings.0.code"), "input-changed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributions_have_their_means_and_shapes),
        cmocka_unit_test(senseless_sizes_are_refused),
        cmocka_unit_test(files_are_read_as_the_field_writes_them),
        cmocka_unit_test(senseless_files_are_refused),
        cmocka_unit_test(a_file_gives_the_load_asked_for_and_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
