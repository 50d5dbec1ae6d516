#include "study/saturation.h"

#include "results/verdict.h"

#include <math.h>

static const double tolerance = 0.01;
static const double fewest_round_loads = 8;
/* As a share of the ceiling. Under it, the network carries next to nothing. */
static const double lowest_probe = 1e-3;

/* Steps of 1, 0.5, 0.25, 0.2, 0.1 and so on. */
unsigned weft_round_load_count(double ceiling)
{
    static const unsigned in_a_decade[] = { 1, 2, 4, 5 };
    for (unsigned decade = 1;; decade *= 10)
        for (size_t i = 0; i < G_N_ELEMENTS(in_a_decade); i++)
            if ((decade * in_a_decade[i] * ceiling >= fewest_round_loads) || decade > 10000000)
                return decade * in_a_decade[i];
}

double weft_round_load(double ceiling, unsigned index)
{
    return (index + 1.0) / weft_round_load_count(ceiling);
}

typedef struct {
    double unsaturated; /* 0 if no load is known to be */
    double saturated;   /* infinite if no load is known to be */
} Bracket;

/* Near saturation verdicts may alternate. The lowest saturated one counts. */
static Bracket find_bracket(const GArray *trials)
{
    Bracket bracket = { 0, HUGE_VAL };
    for (unsigned i = 0; i < trials->len; i++) {
        WeftTrial trial = g_array_index(trials, WeftTrial, i);
        if (trial.saturated)
            bracket.saturated = MIN(bracket.saturated, trial.load);
    }
    for (unsigned i = 0; i < trials->len; i++) {
        double load = g_array_index(trials, WeftTrial, i).load;
        if (load < bracket.saturated)
            bracket.unsaturated = MAX(bracket.unsaturated, load);
    }
    return bracket;
}

static double to_four_figures(double load, double (*direction)(double))
{
    double scale = pow(10, 3 - floor(log10(load)));
    return direction(load * scale * (1 + 1e-12)) / scale;
}

double weft_next_probe(const GArray *trials, double ceiling)
{
    Bracket bracket = find_bracket(trials);
    double highest = to_four_figures(ceiling, floor);
    if (bracket.unsaturated >= highest)
        return 0;
    if (weft_is_past(bracket.saturated, ceiling))
        return highest;
    if (bracket.saturated - bracket.unsaturated <= tolerance * bracket.saturated ||
        bracket.saturated < lowest_probe * ceiling)
        return 0;
    return to_four_figures((bracket.unsaturated + bracket.saturated) / 2, round);
}

double weft_saturation_load(const GArray *trials, double ceiling)
{
    Bracket bracket = find_bracket(trials);
    return isinf(bracket.saturated) && bracket.unsaturated < to_four_figures(ceiling, floor)
               ? 0
               : bracket.unsaturated;
}
