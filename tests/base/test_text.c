#include "base/text.h"
#include "support/refusal.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

static void expect_text(const char *path, const char *chars)
{
    g_autoptr(WeftText) text = weft_text_read(path, NULL);
    assert_non_null(text);
    assert_string_equal(text->chars, chars);
}

static const char *gzipped(const char *chars)
{
    const char *path = scratch_path("packed");
    gzFile file = gzopen(path, "wb");
    gzputs(file, chars);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

static void saved_forms_are_normalised(void **state)
{
    expect_text(scratch_file("a", "\xef\xbb\xbfone\r\ntwo\rthree\r"), "one\ntwo\nthree\n");
    expect_text(scratch_file("a", "caf\xe9 1"), "caf\ufffd 1");
    expect_text(gzipped("one\r\ntwo"), "one\ntwo");
    assert_non_null(freopen(gzipped("piped\n"), "r", stdin));
    expect_text("-", "piped\n");
}

static void prompts_around_a_file_are_blanked(void **state)
{
    expect_text(scratch_file("a", "[a@b ~]# c\nx\n[a@b ~]#"), "          \nx\n        ");
    expect_text(scratch_file("a", "a@b:~$ c\nx\n$\n\n"), "        \nx\n \n\n");
    expect_text(scratch_file("a", "PS C:\\> c\nx"), "         \nx");
    expect_text(scratch_file("a", "$ cat f\nx"), "       \nx");
    const char *lookalikes = "a@b c # a cable\n$ cat f\n$ 100,switch\n";
    expect_text(scratch_file("a", lookalikes), lookalikes);
}

static void a_refusal_points_out_no_break_spaces(void **state)
{
    g_autoptr(WeftText) text = weft_text_read(scratch_file("a", "a\u00a0b"), NULL);
    assert_call_refused(weft_refuse_line(&error, text, 1, "one word"), "no-break spaces");
}

static void unreadable_files_name_the_cause(void **state)
{
    assert_call_refused(weft_text_read(scratch_path("absent"), &error), "absent: cannot be opened");
    assert_call_refused(weft_text_read(scratch_path(""), &error), "directory");
    assert_call_refused(weft_text_read(scratch_file("a", ""), &error), "empty");
    assert_call_refused(weft_text_read(scratch_file("a", " \r\n"), &error), "empty");
    assert_true(g_file_set_contents(scratch_path("a"), "\xff\xfex\0y\0", 6, NULL));
    assert_call_refused(weft_text_read(scratch_path("a"), &error), "UTF-16");
    const char *path = gzipped("a line long enough to be cut in the middle\n");
    assert_int_equal(truncate(path, 30), 0);
    assert_call_refused(weft_text_read(path, &error), "truncated");
}

static void lines_are_trimmed_and_numbered(void **state)
{
    static const char *const expected[] = { "a b", "", "c" };
    g_autoptr(WeftText) text = weft_text_read(scratch_file("a", "\t a b \n \nc"), NULL);
    WeftLines lines = weft_lines(text);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_true(weft_lines_next(&lines));
        g_autofree char *line = g_strndup(lines.start, lines.length);
        assert_string_equal(line, expected[i]);
    }
    assert_false(weft_lines_next(&lines));
    assert_call_refused(weft_refuse_line(&error, text, lines.number, "no %s", "port"),
                        "/a:3: no port");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_are_normalised),
        cmocka_unit_test(prompts_around_a_file_are_blanked),
        cmocka_unit_test(a_refusal_points_out_no_break_spaces),
        cmocka_unit_test(unreadable_files_name_the_cause),
        cmocka_unit_test(lines_are_trimmed_and_numbered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
