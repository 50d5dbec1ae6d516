/* The progress of work whose whole is not known beforehand, such as finding routes. */
#pragma once

/* Told what is being done and the share of that step that is done, by one thread at a time. The
 * name must be a literal. A share that falls begins the step again. */
typedef struct {
    void (*report)(void *context, const char *name, double share_done); /* optional */
    void *context;
} WeftSteps;

static inline void weft_report_step(WeftSteps steps, const char *name, double done, double total)
{
    if (steps.report)
        steps.report(steps.context, name, done / total);
}
