/* Counter-based random numbers: a draw depends on who asks and why, never on what was drawn before,
 * so the order in which threads run cannot change it. */
#pragma once

#include <Random123/philox.h>
#include <math.h>
#include <stdint.h>

typedef enum {
    WEFT_DRAW_MESSAGE,
    WEFT_DRAW_MESSAGE_CHOICES,
    WEFT_DRAW_PERMUTATION,
    WEFT_DRAW_BIT_ERROR,
    WEFT_DRAW_TIMER_PHASE,
    WEFT_DRAW_FAULT,
    WEFT_DRAW_DEFECT,
    WEFT_DRAW_MARK,
    WEFT_DRAW_OPERAND,
    WEFT_DRAW_MATCHING,
    WEFT_DRAW_PLACEMENT,
} WeftPurpose;

typedef struct {
    uint32_t words[4];
} WeftDraw;

static inline WeftDraw weft_draw(uint64_t seed, uint32_t node, WeftPurpose purpose, uint64_t count)
{
    philox4x32_key_t key = { { (uint32_t)seed, (uint32_t)(seed >> 32) } };
    philox4x32_ctr_t counter = { { (uint32_t)count, (uint32_t)(count >> 32), node, purpose } };
    philox4x32_ctr_t bits = philox4x32(counter, key);
    return (WeftDraw){ { bits.v[0], bits.v[1], bits.v[2], bits.v[3] } };
}

static inline uint32_t weft_random_below(uint32_t word, uint32_t limit)
{
    return (uint32_t)((uint64_t)word * limit >> 32);
}

/* Between 0 and 1, and never either. */
static inline double weft_random_share(uint32_t word)
{
    return (word + 0.5) * 0x1p-32;
}

/* From two words, for chances too small for one. */
static inline double weft_random_fine_share(WeftDraw draw)
{
    return (draw.words[0] + weft_random_share(draw.words[1])) * 0x1p-32;
}

static inline double weft_random_exponential(uint32_t word, double mean)
{
    return -mean * log(weft_random_share(word));
}

/* Turns one drawn word into a different one for each place, far more cheaply than a new draw. */
static inline uint32_t weft_random_vary(uint32_t word, uint32_t place)
{
    uint64_t bits = ((uint64_t)place << 32 | word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}
