/* A sum of doubles on an integer ALU, in two passes: the maximum of the exponents, then the sum of
 * the mantissas, each shifted to that exponent. Integer sums are exact, so order cannot matter. */
#pragma once

#include "base/alu.h"

enum {
    WEFT_EXPONENT_BYTES = 2,
    WEFT_MANTISSA_BYTES = 12,
    /* Below the leading bit of the largest term. The rest hold the sign, and carries for as many
     * terms as a fabric can have hosts. */
    WEFT_KEPT_BITS = 70,
};

/* Infinities and NaN have one exponent, above all others. */
int weft_float_exponent(double term);
WeftWord weft_float_mantissa(double term, int largest_exponent);
double weft_float_from_sum(WeftWord mantissas, int largest_exponent);
