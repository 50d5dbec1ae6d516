/* A finding is a warning that also says how much it matters, what to do and where:
 *
 *   code, message  as in any warning; the message is one or two short sentences
 *   severity       "error", "warning" or "note"
 *   cost_links     how many links' worth of bandwidth is lost or in doubt
 *   action         what to do, or null
 *   devices        the names of the switches, hosts or nodes at fault
 *   cables         a row for each: { from, from_port, to, to_port, note }. Names are devices', and
 *                  what is unknown is null. A cable may be one that should be there
 *   ports          every known end of those cables, as "leaf3[7]"
 *   effects        the findings that follow from this one, and go when it is mended */
#pragma once

#include "fabric/fabric.h"

#include <jansson.h>

typedef enum {
    WEFT_SEVERITY_NOTE,    /* nothing is known to be wrong */
    WEFT_SEVERITY_WARNING, /* the fabric works, but less well */
    WEFT_SEVERITY_ERROR,   /* some node cannot do its work */
} WeftSeverity;

/* Appends a finding to a document's warnings or a cause's effects, and lends it. */
json_t *weft_report_finding(json_t *findings, const char *code, WeftSeverity severity,
                            double cost_links, const char *format, ...) G_GNUC_PRINTF(5, 6);

void weft_finding_advise(json_t *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void weft_finding_add_name(json_t *finding, const char *name);
void weft_finding_add_device(json_t *finding, const WeftFabric *fabric, uint32_t device);

/* Adds the row of a port, with the far end of its cable if it has one. `note` may be NULL. The row
 * is lent, and may be given more fields. */
json_t *weft_finding_add_cable(json_t *finding, const WeftFabric *fabric, uint32_t port,
                               const char *note);

/* An end of a cable that may not exist: NULL for an unknown device, 0 for an unknown port. */
typedef struct {
    const char *device;
    uint32_t port_number;
} WeftNamedEnd;

json_t *weft_finding_add_row(json_t *finding, WeftNamedEnd from, WeftNamedEnd to, const char *note);

/* The list to which its effects are added. Borrowed. */
json_t *weft_finding_effects(json_t *finding);

/* Gives plain warnings the fields of findings, and sorts all by severity, then by cost. */
void weft_rank_findings(json_t *findings);
