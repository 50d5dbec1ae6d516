/* Which files make up a Chakra trace: one for each rank, named as in NAME.0.et. */
#pragma once

#include "base/error.h"

typedef struct {
    GPtrArray *ranks;  /* the path of each; a lone file may be any rank's */
    char *groups_path; /* NAME.json, which lists process groups if it exists */
    char *origin;      /* for messages */
} WeftChakraFiles;

/* Whether it is named as a rank's file is, or is a folder that holds one. */
bool weft_is_chakra(const char *path);

/* From such a path. Refuses a folder of several traces, and a gap among the ranks. */
WeftChakraFiles *weft_chakra_files(const char *path, GError **error);
void weft_chakra_files_free(WeftChakraFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftChakraFiles, weft_chakra_files_free)
