/* Writing a file without ever leaving half of one. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Refuses, before any work is done, a path that could not be written. */
bool weft_check_writable(const char *path, GError **error);

/* Atomic. A symbolic link is written through, and a private file stays private. */
bool weft_replace_file(const char *path, const void *bytes, size_t length, GError **error);

/* The same, for text that is too large to hold. */
bool weft_replace_file_by(const char *path, void (*write_text)(FILE *out, const void *context),
                          const void *context, GError **error);
