#include "support/support.h"

#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *scratch_folder;

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.9g, not %.9g within %.3g\n", what, actual, expected, tolerance);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("'%s' is not in: %s\n", part, text ? text : "(nothing)");
    _fail(file, line);
}

static const char *interned_path(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_intern_string(path);
}

const char *shared_path_or_skip(const char *relative)
{
    const char *folder = g_getenv("WEFT_TEST_DATA");
    const char *path = interned_path(folder ? folder : WEFT_SOURCE_DIR "/../shared", relative);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        print_message("skipped: %s is absent; WEFT_TEST_DATA names its folder\n", relative);
        skip();
    }
    return path;
}

static void remove_tree(const char *path)
{
    gboolean is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    g_autoptr(GDir) folder = is_link ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        remove_tree(interned_path(path, name));
    g_remove(path);
}

static void remove_scratch_folder(void)
{
    remove_tree(scratch_folder);
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        scratch_folder = g_dir_make_tmp("weft-test-XXXXXX", NULL);
        assert_non_null(scratch_folder);
        atexit(remove_scratch_folder);
    }
    return interned_path(scratch_folder, name);
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

char *file_contents(const char *path, size_t *length)
{
    char *bytes = NULL;
    if (!g_file_get_contents(path, &bytes, length, NULL))
        fail_msg("cannot read %s", path);
    return bytes;
}
