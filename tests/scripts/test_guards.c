/* The scripts that guard the project must fail when they should. */
#include "support/support.h"

#include <string.h>

/* An empty complaint means that the script must pass. */
static void expect(const char *script, const char *first, const char *second, const char *complaint)
{
    g_autofree char *path = g_build_filename(WEFT_SOURCE_DIR, script, NULL);
    const char *arguments[] = { path, first, second, NULL };
    g_autofree char *errors = NULL;
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                             NULL, &errors, &status, NULL));
    assert_contains(errors, complaint);
    assert_int_equal(status != 0, strlen(complaint) > 0);
}

static void expect_includes(const char *low_source, const char *complaint)
{
    scratch_file("src/low/inner/a.c", low_source);
    expect("scripts/check-includes", scratch_path(""), NULL, complaint);
}

static void includes_point_only_up_the_table(void **state)
{
    g_mkdir_with_parents(scratch_path("docs"), 0700);
    g_mkdir_with_parents(scratch_path("src/low/inner"), 0700);
    g_mkdir_with_parents(scratch_path("src/high"), 0700);
    scratch_file("docs/architecture.md",
                 "## Folders\n| `low` | a |\n| `high` | b |\n## Other\n| `stray` | c |\n");
    scratch_file("src/high/b.h", "#include \"low/a.h\"\n");
    expect_includes("#include \"low/a.h\"\n#include <sys/mman.h>\n", "");
    expect_includes("\n#include \"high/b.h\"\n", "a.c:2: low may not include high/b.h");
    expect_includes("#include <high/b.h>\n", "low may not include high/b.h");
    expect_includes("#include \"low/../high/b.h\"\n", "as a path from src/");
    expect_includes("#include \"a.h\"\n", "as a path from src/");
    g_mkdir_with_parents(scratch_path("src/stray"), 0700);
    expect_includes("", "src/stray is not in the table");
}

/* A project of its own, in which `file` is empty again afterwards. */
static void expect_of_file(const char *file, const char *source, const char *complaint)
{
    g_autofree char *path = g_build_filename("bounded/src", file, NULL);
    scratch_file(path, source);
    expect("scripts/check-includes", scratch_path("bounded"), NULL, complaint);
    scratch_file(path, "");
}

static void shortcuts_are_refused(void **state)
{
    static const char *const folders[] = { "engine", "network", "transport", "workload", "scenario",
                                           "packet", "flow",    "results",   "run",      "study" };
    g_autoptr(GString) page = g_string_new("## Folders\n");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename("bounded/src", folders[i], NULL);
        g_mkdir_with_parents(scratch_path(path), 0700);
        g_string_append_printf(page, "| `%s` | |\n", folders[i]);
    }
    /* The boundaries are the real ones. */
    g_autofree char *real = NULL;
    assert_true(g_file_get_contents(WEFT_SOURCE_DIR "/docs/architecture.md", &real, NULL, NULL));
    assert_contains(real, "## Boundaries");
    g_string_append(page, strstr(real, "## Boundaries"));
    g_mkdir_with_parents(scratch_path("bounded/docs"), 0700);
    scratch_file("bounded/docs/architecture.md", page->str);

    const char *network = "#include \"network/a.h\"\n", *transport = "#include \"transport/a.h\"\n";
    expect_of_file("packet/a.c", network, "");
    const char *const barred[] = { "workload/a.c", "flow/a.c", "results/a.h", "run/a.c",
                                   "study/a.c" };
    for (size_t i = 0; i < G_N_ELEMENTS(barred); i++) {
        expect_of_file(barred[i], network, "may not reach network/");
        expect_of_file(barred[i], transport, "may not reach transport/");
    }
    expect_of_file("run/a.c", "#include \"engine/world.h\"\n", "");
    expect_of_file("run/a.c", "#include \"engine/engine.h\"\n",
                   "run may not reach engine/engine.h");
    scratch_file("bounded/src/scenario/b.h", network);
    expect_of_file("run/a.c", "#include \"scenario/b.h\"\n",
                   "run/a.c -> scenario/b.h -> network/a.h");

    const char *inside = "#include \"scenario/private.h\"\n";
    expect_of_file("scenario/a.c", inside, "");
    expect_of_file("scenario/a.h", inside, "only for the .c files of its folder");
    expect_of_file("packet/a.c", inside, "only for the .c files of its folder");

    scratch_file("bounded/src/run/b.c", "#include \"run/a.h\"\n#include \"run/b.h\"\n");
    expect_of_file("run/c.c", "#include \"run/b.h\"\n", "");
    expect_of_file("run/a.c", "#include \"run/b.h\"\n", "in a circle");
}

static void expect_page(const char *page, const char *complaint)
{
    expect("tests/scripts/run-doc-blocks", scratch_file("page.md", page), ".", complaint);
}

static void a_failing_command_fails_its_page(void **state)
{
    expect_page("```sh\ntouch a\n```\n```console\nfalse\n```\n```sh\ntest -e a\n```", "");
    expect_page("Text\n```sh\nfalse\ntrue\n```\n", "page.md:2: this block failed");
    expect_page("- item\n  ```sh\n  false\n  ```\n", "page.md:2: this block failed");
    expect_page("```sh\ntrue\n", "never closed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_point_only_up_the_table),
        cmocka_unit_test(shortcuts_are_refused),
        cmocka_unit_test(a_failing_command_fails_its_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
