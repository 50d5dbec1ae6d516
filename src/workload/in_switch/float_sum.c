#include "workload/in_switch/float_sum.h"

#include <float.h>
#include <math.h>

enum {
    NOT_FINITE = DBL_MAX_EXP,
    OF_ZERO = DBL_MIN_EXP - DBL_MANT_DIG,
    /* If a term is not finite, the second pass counts those that are +infinity in its low bits and
     * those that are -infinity above them. NaN counts as both. */
    COUNT_BITS = 32,
};

int weft_float_exponent(double term)
{
    if (!isfinite(term))
        return NOT_FINITE;
    return term == 0 ? OF_ZERO : ilogb(term);
}

WeftWord weft_float_mantissa(double term, int largest_exponent)
{
    if (largest_exponent != NOT_FINITE)
        return (WeftWord)ldexp(term, WEFT_KEPT_BITS - largest_exponent);
    if (isfinite(term))
        return 0;
    return (term < 0 ? 0 : 1) + (term > 0 ? 0 : (WeftWord)1 << COUNT_BITS);
}

double weft_float_from_sum(WeftWord mantissas, int largest_exponent)
{
    if (largest_exponent != NOT_FINITE)
        return ldexp((double)mantissas, largest_exponent - WEFT_KEPT_BITS);
    bool has_positive = (uint32_t)mantissas != 0, has_negative = mantissas >> COUNT_BITS != 0;
    if (has_positive && has_negative)
        return NAN;
    return has_positive ? HUGE_VAL : -HUGE_VAL;
}
