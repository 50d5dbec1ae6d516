#pragma once

#include "base/units.h"

enum {
    WEFT_SUBJECT_BITS = 28,
    WEFT_EVENT_TIME_BITS = 31,
    /* The queue keeps each run of so many kinds apart, so that like events are handled together. */
    WEFT_FAMILY_KINDS = 8,
    WEFT_FAMILY_COUNT = 4,
};

/* Events that affect one another are handled in order of time, kind, subject and data. */
typedef struct {
    uint64_t key; /* the time's low bits, 5 bits of kind, and the subject */
    uint32_t node;
    uint32_t data;
} WeftEvent;

static inline WeftEvent weft_event(WeftTime time_ps, unsigned kind, uint32_t node, uint32_t subject,
                                   uint32_t data)
{
    /* It fits anyway, but so the compiler knows the family wherever it knows the kind. */
    subject &= (1u << WEFT_SUBJECT_BITS) - 1;
    uint64_t instant = (uint64_t)time_ps << (64 - WEFT_EVENT_TIME_BITS);
    return (WeftEvent){ instant | (uint64_t)kind << WEFT_SUBJECT_BITS | subject, node, data };
}

static inline unsigned weft_event_kind(WeftEvent event)
{
    return (event.key >> WEFT_SUBJECT_BITS) % ((uint64_t)WEFT_FAMILY_COUNT * WEFT_FAMILY_KINDS);
}

static inline uint32_t weft_event_subject(WeftEvent event)
{
    return (uint32_t)event.key & ((1u << WEFT_SUBJECT_BITS) - 1);
}
