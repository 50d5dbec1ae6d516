#include "base/alu.h"

WeftWord weft_operand(const WeftOperands *operands, uint32_t index)
{
    const uint8_t *bytes = &operands->bytes[(size_t)index * operands->word_bytes];
    WeftWord word = bytes[0] >> 7 ? -1 : 0;
    for (uint32_t i = 0; i < operands->word_bytes; i++)
        word = word * 256 + bytes[i];
    return word;
}

void weft_set_operand(WeftOperands *operands, uint32_t index, WeftWord word)
{
    uint8_t *bytes = &operands->bytes[(size_t)index * operands->word_bytes];
    for (uint32_t i = operands->word_bytes; i-- > 0; word >>= 8)
        bytes[i] = (uint8_t)word;
}

static WeftWord apply(WeftAluOperation operation, WeftWord a, WeftWord b)
{
    switch (operation) {
    case WEFT_ALU_MINIMUM:
        return MIN(a, b);
    case WEFT_ALU_MAXIMUM:
        return MAX(a, b);
    case WEFT_ALU_AND:
        return a & b;
    case WEFT_ALU_OR:
        return a | b;
    case WEFT_ALU_XOR:
        return a ^ b;
    default:
        return a + b;
    }
}

void weft_alu_combine(WeftOperands *result, const WeftOperands *other)
{
    for (uint32_t i = 0; i < result->word_count; i++)
        weft_set_operand(result, i,
                         apply(result->operation, weft_operand(result, i), weft_operand(other, i)));
}
