/* Forwarding tables as OpenSM, dump_fts and ibroute print them, before they meet a fabric. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    WEFT_LAST_UNICAST_LID = 0xBFFF,
    WEFT_NO_ENTRY = 255,
};

typedef struct {
    uint16_t lid;
    uint8_t port_number;
} WeftDumpEntry;

typedef struct {
    uint64_t guid;
    uint16_t lid; /* 0 if the table does not say */
    size_t line, last_line;
    GArray *entries; /* of WeftDumpEntry; the first, where a LID is repeated */
    bool is_closed;
    bool ends_in_error; /* from ibroute, which some switches provoke after their last entry */
    char *flaw;         /* the first, in words; or NULL */
    size_t flaw_line;
} WeftDumpTable;

/* The LIDs that the entries' comments give to one port. */
typedef struct {
    uint64_t port_guid;
    uint32_t first_lid, lid_count;
} WeftDumpPort;

typedef struct {
    WeftText *text;    /* for its name */
    GArray *tables;    /* of WeftDumpTable; at least one */
    GHashTable *ports; /* WeftDumpPort by port GUID */
    uint32_t top_lid;
} WeftDump;

WeftDump *weft_dump_read(const char *path, GError **error);
void weft_dump_free(WeftDump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDump, weft_dump_free)
