#include "report/status.h"

#include "base/findings.h"
#include "results/parts.h"

json_t *weft_document_deadlock(json_t *document)
{
    json_t *deadlock = json_object_get(document, "deadlock");
    if (json_is_object(deadlock))
        return deadlock;
    json_t *curves = json_object_get(document, "curves");
    for (size_t i = 0; i < json_array_size(curves); i++)
        if ((deadlock = weft_document_deadlock(json_array_get(curves, i))))
            return deadlock;
    return NULL;
}

bool weft_is_inconclusive(json_t *run)
{
    return g_strcmp0(json_string_value(json_object_get(run, "verdict")), "inconclusive") == 0;
}

bool weft_is_of_flows(json_t *run)
{
    return g_strcmp0(json_string_value(json_object_get(run, "fidelity")), "flow") == 0;
}

json_t *weft_document_stuck(json_t *document)
{
    json_t *stuck = json_object_get(document, "stuck"), *runs = json_object_get(document, "runs");
    for (size_t i = 0; i < json_array_size(runs) && !json_is_object(stuck); i++)
        stuck = json_object_get(json_array_get(runs, i), "stuck");
    return json_is_object(stuck) ? stuck : NULL;
}

json_t *weft_document_fault(json_t *document)
{
    json_t *fault = weft_document_deadlock(document);
    if (!fault)
        fault = weft_document_stuck(document);
    if (!fault)
        fault = weft_finding_with_code(json_object_get(document, "warnings"), WEFT_MESSAGES_LOST);
    return fault ? fault : json_array_get(json_object_get(document, "faults"), 0);
}
