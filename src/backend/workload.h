/* What goes into a backend: a testbed's traffic at one load, as sources of messages. */
#pragma once

#include "backend/message_log.h"
#include "scenario/description.h"
#include "workload/generator.h"
#include "workload/tasks/execution.h"

typedef struct {
    const WeftTestbed *testbed;
    double load;
    uint32_t silent_classes; /* a bit for each class that is left out */
    bool is_logged;
    const WeftMessageSource *substitutes; /* optional: for each class, in place of its traffic */
    /* Each of the others has one or the other, once it is started. */
    WeftGenerator *generators[WEFT_MAX_CLASSES];
    WeftExecution *executions[WEFT_MAX_CLASSES];
    WeftMessageLog *logs[WEFT_MAX_CLASSES];
} WeftWorkload;

static inline bool weft_is_silent(const WeftWorkload *workload, uint32_t traffic_class)
{
    return workload->silent_classes >> traffic_class & 1;
}

WeftMessageSource weft_workload_start(WeftWorkload *workload, uint32_t traffic_class,
                                      WeftCarriage carriage, uint32_t partition_count);
/* Once all classes are started. */
void weft_workload_occupy(WeftWorkload *workload, WeftHeldHosts held);
void weft_workload_clear(WeftWorkload *workload);
