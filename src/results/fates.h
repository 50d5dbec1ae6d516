/* What became of the messages that were made in a window. */
#pragma once

#include "config/classes.h"
#include "fabric/fabric.h"
#include "stats/slowdowns.h"

typedef struct {
    WeftTime start_ps;
    WeftTime end_ps; /* WEFT_NEVER if it did not finish */
    uint64_t bytes;
    uint32_t source, destination; /* hosts */
    double slowdown;              /* NAN if it is not known */
} WeftMessageRow;

typedef struct {
    WeftSlowdowns classes[WEFT_MAX_CLASSES];
    GArray *rows; /* of WeftMessageRow, by their start; NULL unless they were asked for */
} WeftMessageFates;

void weft_message_fates_free(WeftMessageFates *fates);

/* As `--flows` writes them. */
void weft_write_message_rows(GString *out, const WeftFabric *fabric, const GArray *rows);
