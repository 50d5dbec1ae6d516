/* MPI's posted and unexpected queues, for the ranks of one host. Each step takes constant time. */
#pragma once

#include "workload/tasks/graph.h"

enum {
    WEFT_FORM_ANY_SOURCE = 1,
    WEFT_FORM_ANY_TAG = 2,
    WEFT_FORM_COUNT = 4,
    WEFT_MOST_LISTED = 6,
};

static inline uint32_t weft_wildcard_form(const WeftTask *receive)
{
    return (receive->peer == WEFT_ANY_SOURCE ? WEFT_FORM_ANY_SOURCE : 0u) |
           (receive->tag == WEFT_ANY_TAG ? WEFT_FORM_ANY_TAG : 0u);
}

/* Empty when the rest is zeroed. */
typedef struct {
    const WeftTask *tasks;
    uint32_t forms; /* a bit for each form that a receive may have */
    /* A few tasks are only listed, the oldest first. With more, all are queued until none is left.
     */
    uint32_t listed_count, queued_count;
    uint32_t listed[WEFT_MOST_LISTED];
    GHashTable *queues;
    GQueue unexpected;
    uint64_t posted_count;
} WeftMatcher;

/* Of a receive or a send: returns the oldest task of the other kind that matches, or else keeps its
 * own and returns WEFT_NONE. */
uint32_t weft_matcher_match(WeftMatcher *matcher, uint32_t task);

/* Appends the sends that no receive has taken to an array of uint32_t, the oldest first. */
void weft_matcher_list_unexpected(const WeftMatcher *matcher, GArray *sends);
void weft_matcher_clear(WeftMatcher *matcher);
