/* The values of a collective: what each host puts in, the words that the ALU sees of them, and what
 * the words that come back mean. */
#pragma once

#include "base/alu.h"

#include <jansson.h>

/* The first three are the choices of collective.type. */
typedef enum {
    WEFT_VALUE_INT32,
    WEFT_VALUE_INT64,
    WEFT_VALUE_FLOAT64,
    WEFT_VALUE_BYTE, /* of a broadcast */
    WEFT_VALUE_BIT,  /* of a barrier */
} WeftValueType;

/* A value of any type. */
typedef union {
    int64_t integer;
    double real;
} WeftValue;

typedef struct {
    WeftValueType type;
    WeftAluOperation operation;
    uint64_t seed;
    uint32_t rank_count;
} WeftReduction;

/* One trip up and down the tree. */
typedef enum {
    WEFT_PASS_VALUES,
    WEFT_PASS_EXPONENTS,
    WEFT_PASS_MANTISSAS,
} WeftPass;

uint32_t weft_value_bytes(WeftValueType type);

/* A function of its arguments alone, so that no vector is ever stored. */
WeftValue weft_contribution(const WeftReduction *reduction, uint32_t host, uint64_t round,
                            uint64_t element);

static inline uint32_t weft_pass_count(const WeftReduction *reduction)
{
    return reduction->type == WEFT_VALUE_FLOAT64 && reduction->operation == WEFT_ALU_SUM ? 2 : 1;
}

/* Of a host's messages, counted from 0 through all rounds. */
static inline WeftPass weft_pass_of(const WeftReduction *reduction, uint64_t message)
{
    return weft_pass_count(reduction) == 1 ? WEFT_PASS_VALUES
                                           : (WeftPass)(WEFT_PASS_EXPONENTS + message % 2);
}

uint32_t weft_word_bytes(const WeftReduction *reduction, WeftPass pass);

/* `exponent` is what the pass before gave, and matters only to mantissas. */
WeftValue weft_word_to_value(const WeftReduction *reduction, WeftPass pass, WeftWord word,
                             int exponent);

/* Where a piece's words lie among all that a host sends or receives. */
typedef struct {
    uint32_t host;
    uint64_t message; /* from 0, through all passes and rounds */
    uint64_t first_element;
    int16_t *exponents; /* of its words, from the first pass of a float sum; else NULL */
} WeftPiece;

/* With the host's contribution. The operands have their layout already. */
void weft_fill_operands(const WeftReduction *reduction, WeftPiece piece, WeftOperands *operands);

/* A digest is the sum of this over all that a host has received. */
uint64_t weft_value_hash(WeftValue value, uint64_t round, uint64_t element);

/* Adds `digest` and `ranks_agree`. */
void weft_describe_digest(json_t *entry, uint64_t digest, bool ranks_agree);

/* As text, which keeps every bit of a 64-bit value in any reader of JSON. */
json_t *weft_value_to_json(WeftValueType type, WeftValue value);
