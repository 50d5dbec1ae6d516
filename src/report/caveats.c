#include "report/caveats.h"

#include "report/handicaps.h"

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

void weft_write_luck(GString *out, json_t *document)
{
    json_t *runs = json_object_get(document, "runs"),
           *summary = json_object_get(document, "summary");
    bool is_hashed = weft_is_hashed(document),
         is_one_draw = !json_object_get(json_object_get(document, "varied"), "run.seed");
    for (size_t i = 0; i < json_array_size(runs); i++)
        is_hashed |= weft_is_hashed(json_array_get(runs, i));
    is_one_draw &= json_integer_value(json_object_get(document, "seeds")) <= 1;
    for (size_t i = 0; i < json_array_size(summary); i++)
        is_one_draw &=
            json_integer_value(json_object_get(json_array_get(summary, i), "seeds")) <= 1;
    if (is_hashed && is_one_draw)
        weft_write_line(out, "Under ecmp, paths are hashed, and this is one draw; set run.seeds to "
                             "average several.");
}

void weft_write_fidelity(GString *out, json_t *runs)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        count += weft_is_of_flows(json_array_get(runs, i));
    if (count > 0 && count < json_array_size(runs))
        weft_write_line(out, "Simulated as flows, not packets: %zu of %zu runs.", count,
                        json_array_size(runs));
    else if (count > 0)
        weft_write_line(out, "Simulated as flows, not packets.");
}
