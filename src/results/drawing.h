/* A result's `drawing`: all that a picture of the fabric needs, in bounded size. */
#pragma once

#include "scenario/damage.h"

enum {
    WEFT_MOST_LINK_MEASURES = 6,
};

typedef struct {
    const char *names[WEFT_MOST_LINK_MEASURES]; /* NULL for each that is unused */
    /* Fills a value for each name, or leaves it 0, for the link that leaves a port. */
    void (*read)(const void *context, uint32_t port, double *values);
    const void *context;
} WeftLinkMeasures;

/* Shows the faults up to `time_ps`. `cycle`, of WeftChannel, may be NULL. */
json_t *weft_drawing_to_json(const WeftDamage *damage, WeftTime time_ps,
                             const WeftLinkMeasures *measures, const GArray *cycle);
