#include "workload/in_switch/values.h"

#include "base/random.h"
#include "workload/in_switch/float_sum.h"

#include <inttypes.h>

enum {
    FLOAT_OCTAVES = 40,
};

uint32_t weft_value_bytes(WeftValueType type)
{
    static const uint32_t bytes[] = { 4, 8, 8, 1, 1 };
    return bytes[type];
}

/* Among many even bits AND would always give 0, and OR 1. So a bit departs from the operation's
 * identity on about one rank. */
static uint64_t draw_rare_bits(const WeftReduction *reduction, WeftDraw draw)
{
    uint64_t bits = 0;
    for (uint32_t bit = 0; bit < 8 * weft_value_bytes(reduction->type); bit++) {
        uint32_t word = weft_random_vary(draw.words[bit % 4], bit);
        bits |= (uint64_t)(weft_random_below(word, reduction->rank_count) == 0) << bit;
    }
    return reduction->operation == WEFT_ALU_AND ? ~bits : bits;
}

WeftValue weft_contribution(const WeftReduction *reduction, uint32_t host, uint64_t round,
                            uint64_t element)
{
    WeftDraw draw = weft_draw(reduction->seed + round * UINT64_C(0x9e3779b97f4a7c15), host,
                              WEFT_DRAW_OPERAND, element);
    uint64_t bits = reduction->operation == WEFT_ALU_AND || reduction->operation == WEFT_ALU_OR
                        ? draw_rare_bits(reduction, draw)
                        : (uint64_t)draw.words[0] << 32 | draw.words[1];
    switch (reduction->type) {
    case WEFT_VALUE_INT32:
        return (WeftValue){ .integer = (int32_t)bits };
    case WEFT_VALUE_FLOAT64: {
        int octave = (int)weft_random_below(draw.words[2], FLOAT_OCTAVES) - FLOAT_OCTAVES / 2;
        return (WeftValue){ .real = ldexp((double)(int64_t)bits, octave - 63) };
    }
    case WEFT_VALUE_BYTE:
        return (WeftValue){ .integer = (uint8_t)bits };
    case WEFT_VALUE_BIT:
        return (WeftValue){ .integer = (int64_t)(bits & 1) };
    default:
        return (WeftValue){ .integer = (int64_t)bits };
    }
}

uint32_t weft_word_bytes(const WeftReduction *reduction, WeftPass pass)
{
    if (pass == WEFT_PASS_VALUES)
        return weft_value_bytes(reduction->type);
    return pass == WEFT_PASS_EXPONENTS ? WEFT_EXPONENT_BYTES : WEFT_MANTISSA_BYTES;
}

/* Between the bits of a double and an integer of the same order. It is its own inverse. */
static int64_t reflect_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static WeftWord value_to_word(const WeftReduction *reduction, WeftPass pass, WeftValue value,
                              int exponent)
{
    if (pass == WEFT_PASS_EXPONENTS)
        return weft_float_exponent(value.real);
    if (pass == WEFT_PASS_MANTISSAS)
        return weft_float_mantissa(value.real, exponent);
    return reduction->type == WEFT_VALUE_FLOAT64 ? reflect_negative(value.integer) : value.integer;
}

WeftValue weft_word_to_value(const WeftReduction *reduction, WeftPass pass, WeftWord word,
                             int exponent)
{
    if (pass == WEFT_PASS_MANTISSAS)
        return (WeftValue){ .real = weft_float_from_sum(word, exponent) };
    if (reduction->type == WEFT_VALUE_FLOAT64)
        return (WeftValue){ .integer = reflect_negative((int64_t)word) };
    return (WeftValue){ .integer =
                            reduction->type == WEFT_VALUE_BYTE ? (uint8_t)word : (int64_t)word };
}

void weft_fill_operands(const WeftReduction *reduction, WeftPiece piece, WeftOperands *operands)
{
    WeftPass pass = weft_pass_of(reduction, piece.message);
    uint64_t round = piece.message / weft_pass_count(reduction);
    operands->operation =
        (uint8_t)(pass == WEFT_PASS_EXPONENTS ? WEFT_ALU_MAXIMUM : reduction->operation);
    for (uint32_t i = 0; i < operands->word_count; i++) {
        WeftValue value = weft_contribution(reduction, piece.host, round, piece.first_element + i);
        int exponent = piece.exponents ? piece.exponents[i] : 0;
        weft_set_operand(operands, i, value_to_word(reduction, pass, value, exponent));
    }
}

uint64_t weft_value_hash(WeftValue value, uint64_t round, uint64_t element)
{
    WeftDraw draw = weft_draw((uint64_t)value.integer, (uint32_t)round, WEFT_DRAW_OPERAND, element);
    return (uint64_t)draw.words[0] << 32 | draw.words[1];
}

void weft_describe_digest(json_t *entry, uint64_t digest, bool ranks_agree)
{
    json_object_set_new(entry, "digest", json_sprintf("%016" PRIx64, digest));
    json_object_set_new(entry, "ranks_agree", json_boolean(ranks_agree));
}

json_t *weft_value_to_json(WeftValueType type, WeftValue value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return type == WEFT_VALUE_FLOAT64 ? json_string(g_ascii_dtostr(text, sizeof text, value.real))
                                      : json_sprintf("%" PRId64, value.integer);
}
