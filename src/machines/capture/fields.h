/* Headers as bits. One walk over the fields serves both to write and to read, so the two cannot
 * disagree. Fields are sent with their highest bit first. */
#pragma once

#include "transport/rdma/header.h"

/* It reads `in`, or else sets bits in `out`, which starts as zeros. */
typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t bit;
} WeftCursor;

/* Returns the value that was read or written. */
uint64_t weft_field(WeftCursor *cursor, unsigned width, uint64_t value);

/* These act on a variable named `cursor`. */
#define WEFT_CARRY(width, member) ((member) = (__typeof__(member))weft_field(cursor, width, member))
#define WEFT_CARRY_FLAG(member) ((member) = weft_field(cursor, 1, member) != 0)

static inline void weft_reserved(WeftCursor *cursor, unsigned width)
{
    cursor->bit += width;
}

enum {
    WEFT_FILLER = 'w', /* Wireshark would take zeros for the headers of storage protocols */
};

/* What the base transport header holds besides the transport's own fields. */
typedef struct {
    uint16_t pkey;
    uint8_t pad_bytes;
    bool is_solicited, is_migrated;
} WeftBthExtras;

/* The BTH, and the extended headers that its opcode calls for. */
void weft_walk_transport_headers(WeftCursor *cursor, WeftRdmaHeader *header,
                                 WeftRdmaDetails *details, WeftBthExtras *extras);
