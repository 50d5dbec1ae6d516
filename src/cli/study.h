/* Runs a sweep or a comparison so that an interruption loses no finished point. */
#pragma once

#include "api/request.h"
#include "cli/arguments.h"
#include "report/report.h"

bool execute_study(const Arguments *arguments, WeftAnswer *answer, WeftShard shard,
                   const WeftReport *report, GError **error);

/* What to tell a user who interrupts now; often empty. A signal's handler may call it. */
const char *interruption_message(void);
