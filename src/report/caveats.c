#include "report/caveats.h"

static bool is_assumed(json_t *result)
{
    return json_is_true(weft_json_at(result, "routing.assumed"));
}

/* Forwarding tables do not say which lane a path takes. */
static bool may_lack_lanes(json_t *result)
{
    return json_is_string(weft_json_at(result, "routing.tables")) &&
           json_string_length(weft_json_at(result, "scenario.routing.service_levels")) == 0 &&
           (json_is_false(weft_json_at(result, "routing.deadlock_free")) ||
            json_is_false(json_object_get(result, "deadlock_free")));
}

/* The document itself, or the first such run of a study. NULL if there is none. */
static json_t *find_result(json_t *document, bool (*holds)(json_t *result))
{
    json_t *run;
    size_t i;
    json_array_foreach (json_object_get(document, "runs"), i, run)
        if (holds(run))
            return run;
    return holds(document) ? document : NULL;
}

void weft_write_route_caveats(GString *out, json_t *document)
{
    json_t *assumed = find_result(document, is_assumed);
    bool has_fabrics = json_array_size(json_object_get(document, "structures")) > 1;
    if (assumed)
        weft_write_line(
            out, "The routes%s%s are assumed; give routing.tables for the cluster's own.",
            has_fabrics ? " of " : "", has_fabrics ? weft_text_at(assumed, "scenario.fabric") : "");
    if (find_result(document, may_lack_lanes))
        weft_write_line(out, "The tables came without lanes. If they are from lash or dfsssp, the "
                             "deadlock may not be real; give routing.service_levels.");
}
