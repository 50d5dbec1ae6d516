#pragma once

#include "base/units.h"

enum {
    WEFT_SUBJECT_BITS = 28,
    /* The queue keeps each run of so many kinds apart, so that like events are handled together. */
    WEFT_FAMILY_KINDS = 4,
    WEFT_FAMILY_COUNT = 4,
};

/* Events that affect one another are handled in order of time, kind, subject and data. */
typedef struct {
    uint64_t key; /* the time's low 32 bits, 4 bits of kind, and the subject */
    uint32_t node;
    uint32_t data;
} WeftEvent;

static inline WeftEvent weft_event(WeftTime time_ps, unsigned kind, uint32_t node, uint32_t subject,
                                   uint32_t data)
{
    /* It fits anyway, but so the compiler knows the family wherever it knows the kind. */
    subject &= (1u << WEFT_SUBJECT_BITS) - 1;
    return (WeftEvent){ (uint64_t)time_ps << 32 | kind << WEFT_SUBJECT_BITS | subject, node, data };
}

static inline unsigned weft_event_kind(WeftEvent event)
{
    return (uint32_t)event.key >> WEFT_SUBJECT_BITS;
}

static inline uint32_t weft_event_subject(WeftEvent event)
{
    return (uint32_t)event.key & ((1u << WEFT_SUBJECT_BITS) - 1);
}
