/* What a machine adds to the text of a run. Both are given its own part of the result. */
#pragma once

#include "report/fields.h"

typedef struct {
    const char *name;                          /* under which a result has that part */
    const WeftField *measures;                 /* rows of the main table */
    void (*write)(GString *out, json_t *part); /* optional: what follows the general tables */
} WeftMachineReport;

extern const WeftMachineReport weft_infiniband_report, weft_bluegene_report, weft_roce_report,
    weft_uec_report;

/* NULL if the run has no such part. */
static inline const WeftMachineReport *weft_machine_report(json_t *run)
{
    static const WeftMachineReport *const reports[] = { &weft_infiniband_report,
                                                        &weft_bluegene_report, &weft_roce_report,
                                                        &weft_uec_report };
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
        if (json_object_get(run, reports[i]->name))
            return reports[i];
    return NULL;
}
