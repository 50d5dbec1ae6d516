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
    WEFT_CALL_FORK, /* the main thread is where it was when another began */
} WeftOtf2CallKind;

typedef struct {
    WeftOtf2CallKind kind;
    uint32_t rank, thread; /* the second among the archive's */
    uint32_t place;        /* among its rank's calls, as they were read */
    OTF2_TimeStamp time;
    const WeftOtf2Comm *comm;
    uint64_t event;
    union {
        uint64_t ticks;
        uint32_t awaited; /* a call's index */
        uint32_t forked;  /* a thread */
        struct {
            uint32_t peer; /* a world rank */
            uint32_t tag;
            bool is_synchronous;
            uint64_t bytes;
        } message;
        struct {
            OTF2_CollectiveOp operation;
            bool is_among_neighbours, is_uneven;
            uint32_t root; /* a position */
            /* Totals as recorded, until weft_otf2_size_collectives puts a task's sizes in their
             * place. */
            union {
                uint64_t sent_bytes, bytes;
            };
            union {
                uint64_t received_bytes, taken_bytes;
            };
        } collective;
    };
} WeftOtf2Call;

/* Counts of what the replay leaves out or approximates. */
typedef struct {
    uint64_t one_sided, cancelled, unfinished, between_groups, handles, gaps, unleft_calls;
    uint64_t uneven, unpaired, in_place, ambiguous, silent_threads, calling_threads;
} WeftOtf2Notes;

/* Of WeftOtf2Call, rank after rank, and in the order of time over a rank's threads. */
GArray *weft_otf2_read_calls(WeftOtf2Archive *archive, WeftOtf2Notes *notes, GError **error);
