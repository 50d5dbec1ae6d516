/* The figures of each link that a drawing shows. */
#pragma once

#include <stdint.h>

enum {
    WEFT_MOST_LINK_MEASURES = 6,
};

typedef struct {
    const char *names[WEFT_MOST_LINK_MEASURES]; /* NULL for each that is unused */
    /* Fills a value for each name, or leaves it 0, for the link that leaves a port. */
    void (*read)(const void *context, uint32_t port, double *values);
    const void *context;
} WeftLinkMeasures;
