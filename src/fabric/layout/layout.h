/* Where a picture puts a fabric's switches. A mark stands for one switch or, if there are too many
 * to tell apart, for several that belong together. */
#pragma once

#include "fabric/fabric.h"

/* Neighbouring marks are about 1 apart, and y grows downwards. */
typedef struct {
    double x, y;
} WeftPoint;

typedef struct {
    WeftPoint at;
    char *text;
} WeftCaption;

typedef struct {
    const char *style;    /* "mesh", "torus", "hypercube", "hyperx", "tiers", "ring" or "graph" */
    uint32_t *mark_of;    /* for each switch */
    GArray *marks;        /* of WeftPoint */
    GArray *captions;     /* of WeftCaption, for planes, tiers and groups */
    WeftGrid cells;       /* in the first four styles, the grid that the marks form */
    const char *gathered; /* what a mark of several switches is, such as "a block of the grid" */
} WeftLayout;

/* Has at most `most_marks`, which is at least WEFT_MAX_LEVELS. */
WeftLayout weft_lay_out(const WeftFabric *fabric, uint32_t most_marks);
void weft_layout_clear(WeftLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftLayout, weft_layout_clear)

/* Gives each switch whose mark is WEFT_NONE that of the nearest switch that has one, or else that
 * of the switch before it. The first switch must have one. */
void weft_spread_marks(const WeftFabric *fabric, uint32_t *mark_of);
