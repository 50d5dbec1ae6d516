/* What a series of equal stretches of a run says about the whole. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double sum, count;
} WeftBatch;

typedef struct {
    double mean;
    double ci95;        /* a half-width; NAN if fewer than two batches have samples */
    double correlation; /* between neighbouring batches; near 0 if they are long enough */
} WeftEstimate;

/* Batches that follow one another in one run. */
WeftEstimate weft_batch_means(const WeftBatch *batches, size_t count);

/* The same, where `span` neighbouring batches may share one queue's history. The chance in single
 * samples can hide that from their correlation, so the interval is also that of longer batches. */
WeftEstimate weft_spanned_batch_means(const WeftBatch *batches, size_t count, double span);

/* Whole runs with different seeds. */
WeftEstimate weft_replication_means(const WeftBatch *runs, size_t count);

/* The 97.5th percentile of Student's t. */
double weft_student_t(size_t degrees_of_freedom);

/* Whether a level, sampled at equal steps, climbs throughout, rather than wandering or settling.
 * A total rise of `noise` or less is no climb, however even. */
bool weft_keeps_growing(const double *levels, size_t count, double noise);
