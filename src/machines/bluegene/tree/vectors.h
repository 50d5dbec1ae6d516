/* The hosts' side of one collective on the tree: it fills packets with their contributions, and
 * notes the results that come back. */
#pragma once

#include "machines/bluegene/tree/plan.h"

typedef struct WeftBgVectors WeftBgVectors;

/* Where a packet's words lie among all that a host sends or receives. */
typedef struct {
    uint32_t partition, host;
    uint32_t message; /* from 0, through all passes and rounds */
    uint64_t first_element;
} WeftBgPiece;

WeftBgVectors *weft_bg_vectors_new(const WeftBgTreeClass *class, uint32_t host_count,
                                   uint32_t partition_count);
/* Collective, and once, after the run: every rank learns what all hosts received. */
void weft_bg_vectors_share(WeftBgVectors *vectors, const WeftWorld *world, uint32_t host_count);
void weft_bg_vectors_free(WeftBgVectors *vectors);

/* The operands have their layout already. */
void weft_bg_contribute(const WeftBgVectors *vectors, WeftBgPiece piece, WeftOperands *operands);
void weft_bg_note_result(WeftBgVectors *vectors, WeftBgPiece piece, const WeftOperands *operands);

/* Adds `first_values`, `digest` and `ranks_agree`. */
void weft_bg_describe_vectors(const WeftBgVectors *vectors, json_t *entry);
