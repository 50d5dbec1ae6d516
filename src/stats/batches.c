#include "stats/batches.h"

#include <math.h>

enum {
    FEWEST_LONG_BATCHES = 3,
    MOST_LONG_BATCHES = 10,
};

static const double highest_correlation = 0.9;
/* Standard errors by which a rise must pass that of a walk without drift. */
static const double evident_drift = 3;

double weft_student_t(size_t degrees_of_freedom)
{
    static const double few[] = { NAN, 12.706, 4.303, 3.182, 2.776 };
    if (degrees_of_freedom < sizeof few / sizeof *few)
        return few[degrees_of_freedom];
    /* Fisher's expansion about the normal percentile; within 0.1% from five degrees on. */
    double inverse = 1 / (double)degrees_of_freedom;
    return 1.959964 +
           inverse * (2.372272 + inverse * (2.8225 + inverse * (2.5558 + inverse * 1.6)));
}

/* Batches differ in their counts, so the mean is a ratio and its error is that of a ratio. */
WeftEstimate weft_replication_means(const WeftBatch *runs, size_t count)
{
    double sum = 0, samples = 0, squares = 0, products = 0, previous = 0;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        sum += runs[i].sum;
        samples += runs[i].count;
        filled += runs[i].count > 0;
    }
    WeftEstimate estimate = { .mean = filled ? sum / samples : (double)NAN, .ci95 = NAN };
    if (filled < 2)
        return estimate;
    for (size_t i = 0; i < count; i++) {
        double residual = runs[i].sum - estimate.mean * runs[i].count;
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
    }
    double standard_error = sqrt(squares * (double)count / (double)(count - 1)) / samples;
    estimate.ci95 = weft_student_t(filled - 1) * standard_error;
    /* Residuals of a constant latency are rounding errors, and their correlation means nothing. */
    estimate.correlation = standard_error > 1e-9 * estimate.mean ? products / squares : 0;
    return estimate;
}

WeftEstimate weft_batch_means(const WeftBatch *batches, size_t count)
{
    WeftEstimate estimate = weft_replication_means(batches, count);
    /* Correlated batches hold less information; widen as for a first-order autoregression. */
    if (estimate.correlation > 0) {
        double correlation = fmin(estimate.correlation, highest_correlation);
        estimate.ci95 *= sqrt((1 + correlation) / (1 - correlation));
    }
    return estimate;
}

WeftEstimate weft_spanned_batch_means(const WeftBatch *batches, size_t count, double span)
{
    WeftEstimate estimate = weft_batch_means(batches, count);
    if (!(span > 1) || isnan(estimate.ci95))
        return estimate;
    size_t long_count =
        (size_t)fmin(fmax((double)count / span, FEWEST_LONG_BATCHES), MOST_LONG_BATCHES);
    WeftBatch longer[MOST_LONG_BATCHES] = { 0 };
    for (size_t i = 0; i < count; i++) {
        longer[i * long_count / count].sum += batches[i].sum;
        longer[i * long_count / count].count += batches[i].count;
    }
    estimate.ci95 = fmax(estimate.ci95, weft_replication_means(longer, long_count).ci95);
    return estimate;
}

bool weft_keeps_growing(const double *levels, size_t count, double noise)
{
    size_t steps = count - 1;
    double rise = levels[steps] - levels[0], squares = 0;
    for (size_t i = 0; i < steps; i++) {
        double deviation = levels[i + 1] - levels[i] - rise / (double)steps;
        squares += deviation * deviation;
    }
    double standard_error = sqrt(squares * (double)steps / (double)(steps - 1));
    /* A queue that is filling towards a steady length makes most of its rise early. */
    bool goes_on = levels[steps] - levels[steps / 2] > 0.3 * rise;
    return rise > noise && rise > evident_drift * standard_error && goes_on;
}
