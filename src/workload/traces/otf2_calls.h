/* What each rank of an OTF2 archive did, in order. The events of one operation, which may lie far
 * apart, are brought together where it began. */
#pragma once

#include "workload/traces/otf2_archive.h"

typedef enum {
    WEFT_CALL_DROPPED,
    WEFT_CALL_COMPUTE,
    WEFT_CALL_SEND, /* this and the next two only begin the operation */
    WEFT_CALL_RECEIVE,
    WEFT_CALL_COLLECTIVE,
    WEFT_CALL_WAIT,
} WeftOtf2CallKind;

typedef struct {
    WeftOtf2CallKind kind;
    uint32_t rank;
    const WeftOtf2Comm *comm;
    uint64_t event;
    union {
        uint64_t ticks;
        uint32_t awaited; /* a call's index */
        struct {
            uint32_t peer; /* a world rank */
            uint32_t tag;
            uint64_t bytes;
        } message;
        struct {
            OTF2_CollectiveOp operation;
            bool is_among_neighbours;
            uint32_t root; /* a position */
            /* Totals as recorded, until weft_otf2_size_collectives sets `bytes` in their place. */
            union {
                uint64_t sent_bytes, bytes;
            };
            uint64_t received_bytes;
        } collective;
    };
} WeftOtf2Call;

/* Counts of what the replay leaves out or approximates. */
typedef struct {
    uint64_t one_sided, cancelled, unfinished, between_groups, handles, gaps, unleft_calls;
    uint64_t uneven, in_place, ambiguous, synchronous;
} WeftOtf2Notes;

/* Of WeftOtf2Call, rank after rank. */
GArray *weft_otf2_read_calls(WeftOtf2Archive *archive, WeftOtf2Notes *notes, GError **error);
