/* The finished points of a study. Each is appended to a file at once, so that the study can go on
 * after its process has ended, however that came about. */
#pragma once

#include "study/point.h"

typedef struct WeftNotebook WeftNotebook;

/* Each is optional. */
typedef struct {
    void (*opened)(const char *path, size_t points_found);
    void (*warn)(const char *message);
} WeftNotebookListener;

/* Without a folder, the points stay in memory. */
WeftNotebook *weft_notebook_new(const char *folder, WeftNotebookListener listener);
void weft_notebook_free(WeftNotebook *notebook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftNotebook, weft_notebook_free)

/* Takes up what this build of the program kept under that title, which must tell apart all else
 * that decides the points. Trouble with the file is a warning: the study does not need it. */
void weft_notebook_open(WeftNotebook *notebook, const char *title);
/* Removes the file, once the result is safe. */
void weft_notebook_discard(WeftNotebook *notebook);

/* Each WeftPoint under its key. Borrowed. */
GHashTable *weft_notebook_points(const WeftNotebook *notebook);
/* It takes the point. */
void weft_notebook_add(WeftNotebook *notebook, const char *key, WeftPoint *point);
