#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool weft_check_writable(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return weft_refuse(error, "cannot write %s: it is not a regular file", path);
    g_autofree char *folder = g_path_get_dirname(path);
    /* The dot makes this fail for a file that stands where a folder should. */
    g_autofree char *inside = g_build_filename(folder, ".", NULL);
    if (access(inside, W_OK) != 0)
        return weft_refuse(error, "cannot write %s: %s: %s", path, folder, g_strerror(errno));
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return weft_refuse(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}

static int mode_for(const char *path)
{
    struct stat old;
    return stat(path, &old) == 0 ? (int)(old.st_mode & 0777) : 0666;
}

bool weft_replace_file(const char *path, const void *bytes, size_t length, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    return g_file_set_contents_full(
        target ? target : path, bytes, (gssize)length,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode_for(path), error);
}

bool weft_replace_file_by(const char *path, void (*write_text)(FILE *out, const void *context),
                          const void *context, GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY, mode_for(path));
    if (descriptor < 0)
        return weft_refuse(error, "cannot write %s: %s", path, g_strerror(errno));
    FILE *out = fdopen(descriptor, "w");
    if (out)
        write_text(out, context);
    bool is_whole =
        out && fflush(out) == 0 && !ferror(out) && (!resolved || fsync(descriptor) == 0);
    bool is_closed = (out ? fclose(out) : close(descriptor)) == 0;
    if (is_whole && is_closed && rename(draft, target) == 0)
        return true;
    weft_refuse(error, "cannot write %s: %s", path, g_strerror(errno));
    unlink(draft);
    return false;
}
