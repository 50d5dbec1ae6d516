/* Dumps with a line for each port, which says what is at the cable's other end. They give no port
 * counts, and no adapter's own GUID. */
#pragma once

#include "fabric/formats/subnet.h"

typedef struct {
    uint64_t guid; /* of a switch, or of another device's port; 0 at a far end that lacks it */
    uint32_t lid, number;
    const char *description;
} WeftListedPort;

typedef struct {
    WeftListedPort near, far; /* the far number is 0 if there is no cable */
    WeftRecordKind kind;
    bool lacks_kind;
    size_t heading_line; /* shared by the ports of one device; 0 if there are no headings */
    const char *rate;    /* such as "4xEDR" */
    WeftPortStatus status;
    /* The list fills in the rest. */
    size_t line;
    WeftRecord *record;
} WeftPortRow;

typedef struct {
    WeftSubnet *subnet;
    GArray *rows;
    size_t line;
    WeftPortRow heading; /* what the last heading says of the rows below it */
} WeftPortList;

typedef struct {
    const char *pattern;
    /* False, like a NULL function, refuses the line as damaged. */
    bool (*read)(WeftPortList *list, char **fields);
} WeftPortLineKind;

/* Each line goes to the first kind that it matches. `command` is the one that prints the dump. */
WeftFabric *weft_port_list_read(const WeftText *text, WeftNameMap *names,
                                const WeftPortLineKind *kinds, size_t kind_count,
                                const char *command, GError **error);

/* Copies the strings. False if a number is out of range. */
bool weft_port_list_add(WeftPortList *list, WeftPortRow row);

/* `description` loses its surrounding blanks. */
WeftListedPort weft_listed_port(const char *guid, const char *lid, const char *number,
                                char *description);
