/* Runs a sweep or a comparison so that an interruption loses no finished point. */
#pragma once

#include "cli/arguments.h"
#include "experiment/run.h"
#include "report/report.h"

typedef json_t *Study(const Arguments *arguments, const GPtrArray *subjects,
                      WeftRunOptions *options, GError **error);

bool execute_study(const Arguments *arguments, Study *study, const WeftReport *report,
                   GError **error);

/* What to tell a user who interrupts now; often empty. A signal's handler may call it. */
const char *interruption_message(void);
