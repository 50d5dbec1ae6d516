/* Stands between a source of messages and its backend, and notes what passes. */
#pragma once

#include "workload/source.h"

typedef struct {
    WeftTime start_ps;
    WeftTime end_ps; /* WEFT_NEVER in the note of a departure */
    uint64_t bytes;
    uint32_t source, destination; /* endpoints */
    uint32_t piece_bytes;         /* into which the workload cut it; 0 if it went whole */
    uint8_t traffic_class, kind;  /* its envelope's */
    uint16_t is_to_group;
} WeftMessageNote;

typedef struct WeftMessageLog WeftMessageLog;

/* Replaces `source` with one that does the same, and needs the log until the backend is freed. */
WeftMessageLog *weft_message_log_new(WeftMessageSource *source, uint32_t traffic_class,
                                     uint32_t host_count);
void weft_message_log_free(WeftMessageLog *log);

/* Departures are noted only of whole messages to one host, since each then has one arrival. */
bool weft_message_log_has_departures(const WeftMessageLog *log);

/* At a pause: moves this rank's notes of the messages made before now_ps to an array. */
void weft_message_log_take(WeftMessageLog *log, WeftTime now_ps, GArray *notes);
