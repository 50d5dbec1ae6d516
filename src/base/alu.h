/* The integer arithmetic that a switch can do on the values in packets. Every operation is
 * associative and commutative, so no order of arrival can change a result. */
#pragma once

#include "base/units.h"

typedef enum {
    WEFT_ALU_SUM, /* wraps round */
    WEFT_ALU_MINIMUM,
    WEFT_ALU_MAXIMUM,
    WEFT_ALU_AND,
    WEFT_ALU_OR,
    WEFT_ALU_XOR,
} WeftAluOperation;

__extension__ typedef __int128 WeftWord;

/* Signed words of 1 to 15 bytes, side by side. */
typedef struct {
    uint8_t operation; /* a WeftAluOperation */
    uint8_t word_bytes;
    uint16_t word_count;
    uint8_t bytes[];
} WeftOperands;

WeftWord weft_operand(const WeftOperands *operands, uint32_t index);
/* Keeps the low bytes. */
void weft_set_operand(WeftOperands *operands, uint32_t index, WeftWord word);

/* Word by word. Both must have the same operation and layout. */
void weft_alu_combine(WeftOperands *result, const WeftOperands *other);
