/* The processes, or MPI ranks, that share one simulation. NULL stands for a process on its own.
 *
 * Every call is collective: one thread of each rank makes the same calls in the same order, and all
 * get the same answer. So a result does not depend on the ranks if what it is made from does not.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum {
    WEFT_FOLD_SUM,
    WEFT_FOLD_MINIMUM,
    WEFT_FOLD_MAXIMUM,
} WeftFold;

/* Bytes on their way to another rank. */
typedef struct {
    uint32_t rank;
    char *bytes;
    size_t size;
} WeftShipment;

/* What engine/mpi.c provides. A failure of any of these ends the job. */
typedef struct WeftWorld {
    uint32_t rank, size;
    void (*reduce)(void *integers, size_t count, WeftFold fold); /* of 64 bits each */
    /* Not collective: sends some shipments, and appends to `received` the in_count that come with
     * the same tag, in any order. */
    void (*exchange)(int tag, const WeftShipment *out, size_t out_count, size_t in_count,
                     GByteArray *received);
    void (*leave)(void);
} WeftWorld;

typedef void WeftWorldJoiner(WeftWorld *world);

static inline uint32_t weft_world_rank(const WeftWorld *world)
{
    return world ? world->rank : 0;
}

static inline uint32_t weft_world_size(const WeftWorld *world)
{
    return world ? world->size : 1;
}

/* Adds up, in place, `bytes` of 64-bit integers. It also completes an array of any type whose items
 * are each filled in by one rank, and zero on the others. `bytes` is a multiple of 8. */
void weft_world_sum(const WeftWorld *world, void *integers, size_t bytes);

int64_t weft_world_minimum(const WeftWorld *world, int64_t value);
int64_t weft_world_maximum(const WeftWorld *world, int64_t value);

/* Replaces an array's items with those of all ranks, in the order of the ranks. */
void weft_world_gather(const WeftWorld *world, GArray *items);

/* Replaces a value that holds no pointers with rank 0's, into which the others' are merged. */
void weft_world_merge(const WeftWorld *world, void *value, size_t bytes,
                      void (*merge)(void *into, const void *other));

/* If any rank has an error, all get that of the first such rank, and false. */
bool weft_world_agree(const WeftWorld *world, GError **error);

/* Whether a step went well on all ranks. `error` may be NULL only for a process on its own. */
static inline bool weft_world_all(const WeftWorld *world, bool went_well, GError **error)
{
    return (!world || weft_world_agree(world, error)) && went_well;
}
