/* Robust least squares within bounds, which also finds the parameters that the data do not fix. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    WEFT_MOST_PARAMETERS = 32,
};

/* A parameter is the logarithm of its value over its default. */
typedef struct {
    double shifts[WEFT_MOST_PARAMETERS];
    bool is_held[WEFT_MOST_PARAMETERS]; /* at its shift, by a search */
} WeftGuess;

typedef struct {
    size_t parameter_count, point_count;
    double least[WEFT_MOST_PARAMETERS], most[WEFT_MOST_PARAMETERS];
    /* Writes the logarithm of each point's prediction over its measurement. */
    void (*errors)(void *context, const double *shifts, double *errors);
    void *context;
    const double *weights; /* of the points; their mean is 1 */
} WeftFitProblem;

/* What a fit minimises, given a guess's errors. */
double weft_fit_loss(const WeftFitProblem *problem, const WeftGuess *guess, const double *errors);

/* Moves a guess to the nearest minimum, and returns its loss. */
double weft_fit_descend(const WeftFitProblem *problem, WeftGuess *guess);
/* The same from it and from other starts, which are always the same ones. */
void weft_fit_search(const WeftFitProblem *problem, WeftGuess *guess);
/* Holds at its default each parameter that the others can make up for. */
void weft_fit_hold_loose(const WeftFitProblem *problem, WeftGuess *guess);
