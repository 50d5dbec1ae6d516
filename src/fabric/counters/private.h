/* What the readers of counters share. */
#pragma once

#include "fabric/counters/readings.h"

typedef struct {
    WeftIbCounter counter;
    bool is_wide;
} WeftCounterName;

/* Takes any tool's spelling: PortXmitWait, XmtWait, port_xmit_wait_extended, PortXmitWaitExt. */
bool weft_find_counter(const char *name, size_t length, WeftCounterName *found);

/* The file owns the copy, which lasts until the next is added. NULL past WEFT_MOST_READINGS. */
WeftReading *weft_add_reading(WeftCounterFile *file, WeftReading reading, GError **error);

bool weft_read_counter_listing(WeftCounterFile *file, const WeftText *text, GError **error);
bool weft_read_counter_table(WeftCounterFile *file, const WeftText *text, GError **error);
