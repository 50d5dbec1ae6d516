/* The result of a run: the figures that studies decide by, and the document that shows it all. */
#pragma once

#include "results/outcome.h"

typedef struct {
    /* NAN where the document has null. */
    double offered_load, accepted_load, bound_load, throughput_gbps, loss_ratio, completion_ns;
    bool is_saturated, is_inconclusive;
    bool resends_losses; /* some packets were resent, and none was given up */
    const char *model;
    json_t *deadlock; /* NULL if there is none; part of the document, as are the next two */
    json_t *warnings;
    json_t *drawing;  /* NULL unless weft_run made it */
    json_t *document; /* owned; NULL if the run failed */
} WeftRunResult;

static inline void weft_run_result_clear(WeftRunResult *result)
{
    json_decref(result->document);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftRunResult, weft_run_result_clear)

/* Of one outcome, or of several seeds of one scenario pooled. The first outcome's testbed must
 * still exist. Only the first rank may call it. */
WeftRunResult weft_result_of_outcomes(WeftOutcome *const *outcomes, size_t count);
