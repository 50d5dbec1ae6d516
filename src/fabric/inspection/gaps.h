/* The traces of an absent switch: like switches all have the same port free, amid their cables. */
#pragma once

#include "fabric/inspection/anatomy.h"

typedef struct {
    uint32_t level; /* of the absent switch */
    bool is_seen_from_below;
    GArray *ports;    /* of uint32_t, that would lead to it */
    char *name;       /* a guess, or NULL */
    bool is_doubtful; /* it may be room to grow, unless nodes lack a leaf there */
} WeftGap;

/* Of WeftGap. A switch between two levels leaves one on each side. */
GArray *weft_find_gaps(const WeftAnatomy *anatomy);

/* The name that continues the numbering of a row of switches, as uint32_t, at a place that is
 * WEFT_NONE; or NULL. The caller frees it. */
char *weft_guess_name(const WeftFabric *fabric, const GArray *row, guint place);

/* The same, but only if the switches on both sides of the place skip its number. */
char *weft_name_between(const WeftFabric *fabric, const GArray *row, guint place);

/* Whether a row that begins with these two switches starts one step late, as spine2 and spine3 do,
 * or spine1 and spine2 where there is a leaf0. */
bool weft_starts_late(const WeftFabric *fabric, uint32_t first, uint32_t second);
