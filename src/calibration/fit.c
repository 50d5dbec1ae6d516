#include "calibration/fit.h"

#include <cminpack.h>
#include <glib.h>
#include <math.h>

enum {
    STARTS = 24,
    MOST_STEPS = 25,
};

/* Repeats of a measurement differ by about this share. Errors of many times as much hardly pull, so
 * neither an outlier nor a switch of protocol at another size than the model's bends the rest. */
#define USUAL_ERROR 0.08
/* Before anything is measured, a parameter's bounds are so many standard deviations apart. */
#define DEVIATIONS 8.0
/* A rise in the loss that counts as evidence. One point that is a tenth off gives about as much. */
#define EVIDENCE 1.0
/* The data fix a parameter if they tell it from this multiple of itself. */
#define LOOSE_FACTOR 1.5
/* MINPACK's differences are in proportion to a variable, so each is kept this far from 0. They are
 * then a hundredth wide, which steps over the ripples from whole numbers of turns. */
#define OFFSET 100.0
#define SQUARED_DIFFERENCE 1e-8

/* Its square is Cauchy's loss. */
static double softened(double error)
{
    double ratio = error / USUAL_ERROR;
    return copysign(sqrt(log1p(ratio * ratio)), error);
}

static double usual_shift(const WeftFitProblem *problem, size_t parameter)
{
    return (problem->most[parameter] - problem->least[parameter]) / DEVIATIONS;
}

static double pull_to_default(const WeftFitProblem *problem, size_t parameter, double shift)
{
    return shift / (G_SQRT2 * usual_shift(problem, parameter));
}

double weft_fit_loss(const WeftFitProblem *problem, const WeftGuess *guess, const double *errors)
{
    double loss = 0;
    for (size_t i = 0; i < problem->point_count; i++)
        loss += problem->weights[i] * pow(softened(errors[i]), 2);
    for (size_t i = 0; i < problem->parameter_count; i++)
        loss += pow(pull_to_default(problem, i, guess->shifts[i]), 2);
    return loss;
}

static double bounded(const WeftFitProblem *problem, size_t parameter, double shift)
{
    return CLAMP(shift, problem->least[parameter], problem->most[parameter]);
}

typedef struct {
    const WeftFitProblem *problem;
    WeftGuess *guess;
    size_t free[WEFT_MOST_PARAMETERS]; /* the parameter of each variable */
} Descent;

/* A variable past a bound is mirrored in it, since a flat stretch would show no way back. */
static void take_variables(const Descent *descent, int count, const double *variables)
{
    for (int i = 0; i < count; i++) {
        size_t parameter = descent->free[i];
        double shift = variables[i] - OFFSET, edge = bounded(descent->problem, parameter, shift);
        descent->guess->shifts[parameter] = bounded(descent->problem, parameter, 2 * edge - shift);
    }
}

static int find_residuals(void *context, int rows G_GNUC_UNUSED, int count, const double *variables,
                          double *residuals, int purpose G_GNUC_UNUSED)
{
    const Descent *descent = context;
    const WeftFitProblem *problem = descent->problem;
    take_variables(descent, count, variables);
    problem->errors(problem->context, descent->guess->shifts, residuals);
    for (size_t i = 0; i < problem->point_count; i++)
        residuals[i] = sqrt(problem->weights[i]) * softened(residuals[i]);
    for (int i = 0; i < count; i++)
        residuals[problem->point_count + (size_t)i] =
            pull_to_default(problem, descent->free[i], descent->guess->shifts[descent->free[i]]);
    return 0;
}

double weft_fit_descend(const WeftFitProblem *problem, WeftGuess *guess)
{
    Descent descent = { problem, guess, { 0 } };
    double variables[WEFT_MOST_PARAMETERS], scales[WEFT_MOST_PARAMETERS];
    int count = 0;
    for (size_t i = 0; i < problem->parameter_count; i++) {
        if (guess->is_held[i])
            continue;
        descent.free[count] = i;
        scales[count] = 1;
        variables[count++] = guess->shifts[i] + OFFSET;
    }
    int rows = (int)problem->point_count + count, calls, pivots[WEFT_MOST_PARAMETERS];
    g_autofree double *residuals = g_new(double, (size_t)rows *((size_t)count + 2));
    double *spare = residuals + rows, *jacobian = spare + rows, work[4][WEFT_MOST_PARAMETERS];
    if (count > 0) {
        lmdif(find_residuals, &descent, rows, count, variables, residuals, 1e-4, 1e-6, 0,
              MOST_STEPS * (count + 1), SQUARED_DIFFERENCE, scales, 2, 0.25 / OFFSET, 0, &calls,
              jacobian, rows, pivots, work[0], work[1], work[2], work[3], spare);
        take_variables(&descent, count, variables);
    }
    problem->errors(problem->context, guess->shifts, residuals);
    return weft_fit_loss(problem, guess, residuals);
}

/* An algorithm that is never the quickest shows no slope, so one descent is not enough. */
void weft_fit_search(const WeftFitProblem *problem, WeftGuess *guess)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double least_loss = weft_fit_descend(problem, guess);
    for (int start = 1; start < STARTS; start++) {
        /* The first half look around the defaults, and the rest around the best so far. */
        WeftGuess other = *guess;
        for (size_t i = 0; i < problem->parameter_count; i++) {
            double centre = start < STARTS / 2 ? 0 : guess->shifts[i];
            double step = g_rand_double_range(random, -1.5, 1.5) * usual_shift(problem, i);
            if (!other.is_held[i])
                other.shifts[i] = bounded(problem, i, centre + step);
        }
        double loss = weft_fit_descend(problem, &other);
        if (loss < least_loss) {
            least_loss = loss;
            *guess = other;
        }
    }
}

/* The best that the other parameters can do when one has that shift. */
static double loss_when_held(const WeftFitProblem *problem, WeftGuess *guess, size_t parameter,
                             double shift)
{
    guess->shifts[parameter] = shift;
    guess->is_held[parameter] = true;
    return weft_fit_descend(problem, guess);
}

/* Leaves out the parameter's own pull to its default, which is no evidence. */
static double data_loss(const WeftFitProblem *problem, const WeftGuess *guess, size_t parameter,
                        double loss)
{
    return loss - pow(pull_to_default(problem, parameter, guess->shifts[parameter]), 2);
}

static bool can_move(const WeftFitProblem *problem, const WeftGuess *guess, size_t parameter,
                     double loss)
{
    double tolerated = data_loss(problem, guess, parameter, loss) + EVIDENCE;
    for (int way = -1; way <= 1; way += 2) {
        WeftGuess moved = *guess;
        double shift = guess->shifts[parameter] + way * log(LOOSE_FACTOR);
        if (shift != bounded(problem, parameter, shift))
            continue;
        double moved_loss = loss_when_held(problem, &moved, parameter, shift);
        if (data_loss(problem, &moved, parameter, moved_loss) < tolerated)
            return true;
    }
    return false;
}

static size_t least_shifted(const WeftFitProblem *problem, const WeftGuess *guess,
                            const bool *is_judged)
{
    size_t least = problem->parameter_count;
    for (size_t i = 0; i < problem->parameter_count; i++)
        if (!is_judged[i] && !guess->is_held[i] &&
            (least == problem->parameter_count ||
             fabs(guess->shifts[i]) < fabs(guess->shifts[least])))
            least = i;
    return least;
}

void weft_fit_hold_loose(const WeftFitProblem *problem, WeftGuess *guess)
{
    bool is_judged[WEFT_MOST_PARAMETERS] = { 0 };
    double loss = weft_fit_descend(problem, guess);
    for (size_t i; (i = least_shifted(problem, guess, is_judged)) < problem->parameter_count;) {
        is_judged[i] = true;
        WeftGuess held = *guess;
        double held_loss = loss_when_held(problem, &held, i, 0);
        if (held_loss < loss + EVIDENCE && can_move(problem, guess, i, loss)) {
            *guess = held;
            loss = held_loss;
        }
    }
}
