/* Large arrays, and whether they will fit. */
#pragma once

#include "base/error.h"

enum {
    WEFT_CACHE_LINE_BYTES = 64,
};

/* What a container or a Slurm job may use, or infinity: the lowest limit on a control group, such
 * as "/job/step/task", and on those above it, in the hierarchy mounted at `root`. */
double weft_control_group_limit_bytes(const char *root, const char *group);

/* The most that this process may use: the machine's memory, or a lower limit set on it. */
double weft_memory_limit_bytes(void);

/* `wanted`, or fewer under `ulimit -v`: OpenMP ends the process if it cannot start a thread. */
unsigned weft_threads_that_fit(unsigned wanted);

/* Refuses, before anything is allocated, a job that cannot fit. `what` begins the message. */
bool weft_memory_check(double bytes, const char *what, GError **error);

/* Zeroed and aligned to a cache line. Release it with g_aligned_free. */
void *weft_array_new(size_t count, size_t item_bytes);
/* The same but not zeroed, so that pages cost nothing until they are used. */
void *weft_array_reserve(size_t count, size_t item_bytes);

/* Warms the cache for an item that lies in at most two lines. */
static inline G_ALWAYS_INLINE void weft_prefetch(const void *item, size_t bytes)
{
    __builtin_prefetch(item);
    __builtin_prefetch((const char *)item + bytes - 1);
}

/* The same for any number of lines. */
static inline G_ALWAYS_INLINE void weft_prefetch_all(const void *item, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += WEFT_CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)item + at);
    __builtin_prefetch((const char *)item + bytes - 1);
}
