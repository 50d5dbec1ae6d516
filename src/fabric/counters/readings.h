/* What a file of port counters says, before it is held against any fabric. */
#pragma once

#include "base/text.h"
#include "fabric/counters/counter.h"

enum {
    WEFT_ALL_PORTS = 255, /* the number of a device's sum over its ports */
    WEFT_MOST_READINGS = 1 << 21,
};

/* A set has the bit 1 << counter for each of its members. */
typedef uint32_t WeftCounterSet;

#define WEFT_ERROR_COUNTERS ((1u << WEFT_IB_ERROR_COUNTER_COUNT) - 1)
/* What ibqueryerrors prints only when it is not 0. */
#define WEFT_ALARM_COUNTERS (WEFT_ERROR_COUNTERS | 1u << WEFT_IB_PORT_XMIT_WAIT)

typedef struct {
    uint64_t values[WEFT_IB_COUNTER_COUNT];
    WeftCounterSet stated;
    WeftCounterSet wide; /* known to have 64 bits */
} WeftSample;

typedef struct {
    uint64_t guid; /* of the port or its device; 0 if only the LID is given */
    uint32_t lid, port_number;
    size_t line;
    WeftSample sample;
} WeftReading;

typedef struct {
    char *name;         /* of the file */
    const char *format; /* such as "perfquery" */
    GArray *readings;   /* of WeftReading; a port may have several */
    bool omits_zeros;   /* of WEFT_ALARM_COUNTERS, and so whole ports */
    bool is_simulated;  /* its headings are those of weft's own runs */
} WeftCounterFile;

/* Reads perfquery, ibqueryerrors, or ibdiagnet2's .pm or .db_csv. */
WeftCounterFile *weft_counter_file_read(const char *path, GError **error);
void weft_counter_file_free(WeftCounterFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCounterFile, weft_counter_file_free)

static inline bool weft_counter_in(WeftCounterSet set, WeftIbCounter counter)
{
    return set >> counter & 1;
}

/* A later value replaces an earlier one, unless only that has 64 bits. */
void weft_sample_set(WeftSample *sample, WeftIbCounter counter, uint64_t value, bool is_wide);
