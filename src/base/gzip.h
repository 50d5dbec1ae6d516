/* Files that are read through zlib, gzipped or not. */
#pragma once

#include "base/error.h"

#include <zlib.h>

/* After a short read: refuses unless the file had come to its proper end. */
bool weft_gzip_check_end(gzFile file, const char *name, GError **error);
