/* An open OTF2 archive, and those of its global definitions that a replay needs. */
#pragma once

#include "base/error.h"

#include <otf2/otf2.h>

typedef enum {
    WEFT_REGION_OUTSIDE_MPI,
    WEFT_REGION_MPI_CALL,
    WEFT_REGION_NEIGHBOUR_CALL, /* recorded as if it were a collective among all the members */
    WEFT_REGION_SYNCHRONOUS_SEND,
} WeftRegionKind;

typedef struct {
    bool is_self;
    bool has_world_ranks; /* events give them, instead of positions in the group */
    uint32_t size;
    uint32_t *ranks;
    GHashTable *positions; /* made when first needed */
} WeftOtf2Group;

typedef struct {
    WeftOtf2Group *group;
    WeftOtf2Group *other_group; /* NULL unless it is an intercommunicator */
    uint32_t index;             /* from 0, without gaps */
} WeftOtf2Comm;

typedef struct {
    OTF2_LocationRef id;
    uint64_t event_count; /* 0 if the writer did not say */
    OTF2_LocationGroupRef process;
    bool is_thread;
    uint32_t rank;
} WeftOtf2Location;

typedef struct {
    OTF2_Reader *reader;
    char *stem; /* the anchor's path without .otf2 */
    uint64_t ticks_a_second;
    uint32_t rank_count;
    /* Of WeftOtf2Location: the ranks' main threads, and then their others, rank after rank. */
    GArray *threads;
    /* By their references. */
    GHashTable *locations; /* but for those threads */
    GHashTable *special_names, *regions, *groups, *comms;
    bool has_local_definitions;
    GError *failure; /* of a callback */
} WeftOtf2Archive;

WeftOtf2Archive *weft_otf2_open(const char *anchor, GError **error);
void weft_otf2_close(WeftOtf2Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftOtf2Archive, weft_otf2_close)

/* Hands a thread's events to the callbacks, with global references and corrected times. A callback
 * that interrupts sets the archive's `failure`. */
bool weft_otf2_read_events(WeftOtf2Archive *archive, uint32_t thread,
                           const OTF2_EvtReaderCallbacks *callbacks, void *context, GError **error);

/* Puts the location and the event before an error. Returns false. */
bool weft_otf2_blame(const WeftOtf2Archive *archive, uint32_t thread, uint64_t event,
                     GError **error);

/* Of a world rank in a group, or WEFT_NONE. */
uint32_t weft_otf2_position(WeftOtf2Group *group, uint32_t rank);
