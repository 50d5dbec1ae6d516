/* All that a check found, laid flat for other programs. */
#pragma once

#include "report/report.h"

/* A new list of a check's faults, lost routes and warnings, each followed by its effects. An item
 * is { finding, severity, cause }, where `cause` is the index of the item that it follows from. */
json_t *weft_all_findings(json_t *document);

/* A new list of what a finding concerns: its cables, and then the devices on none of them. Each is
 * { from, from_port, to, to_port, note }, less what is unknown. */
json_t *weft_finding_places(json_t *finding);

/* Its CSV has a row for each place of each finding. It has no text. */
extern const WeftReport weft_findings_report;
