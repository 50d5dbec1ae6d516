#include "base/gzip.h"

#include <errno.h>

bool weft_gzip_check_end(gzFile file, const char *name, GError **error)
{
    int status;
    gzerror(file, &status);
    if (status == Z_OK)
        return true;
    if (status == Z_ERRNO)
        return weft_refuse(error, "%s: cannot be read: %s", name, g_strerror(errno));
    return weft_refuse(error, "%s: the gzip data is %s; copy or compress the file again", name,
                       status == Z_BUF_ERROR ? "truncated" : "damaged");
}
