#include "report/caveats.h"

#include "report/handicaps.h"

static bool is_assumed(json_t *result)
{
    return json_is_true(weft_json_at(result, "routing.assumed"));
}

/* Forwarding tables do not say which lane a path takes. */
static bool lacks_lanes(json_t *result)
{
    return json_is_string(weft_json_at(result, "routing.tables")) &&
           json_string_length(weft_json_at(result, "scenario.routing.service_levels")) == 0;
}

/* Of the document itself, or the runs of a study. */
static bool any_result(json_t *document, bool (*holds)(json_t *result))
{
    json_t *run;
    size_t i;
    json_array_foreach (json_object_get(document, "runs"), i, run)
        if (holds(run))
            return true;
    return holds(document);
}

static void write_assumption(GString *out, json_t *document)
{
    json_t *runs = json_object_get(document, "runs"), *run, *last = NULL;
    size_t i, count = 0;
    json_array_foreach (runs, i, run) {
        count += is_assumed(run);
        last = is_assumed(run) ? run : last;
    }
    bool is_of_all = count == json_array_size(runs);
    weft_write_line(out, "The routes%s%s are assumed; give routing.tables for the cluster's own.",
                    is_of_all ? "" : " of ",
                    is_of_all ? ""
                    : count == 1 && json_object_get(document, "structures")
                        ? weft_text_at(last, "scenario.fabric")
                        : "some runs");
}

void weft_write_route_caveats(GString *out, json_t *document)
{
    if (any_result(document, is_assumed))
        write_assumption(out, document);
    bool has_cycle = weft_document_deadlock(document) ||
                     json_is_false(json_object_get(document, "deadlock_free"));
    if (has_cycle && any_result(document, lacks_lanes))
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

void weft_write_lost_hosts(GString *out, json_t *result)
{
    size_t count = json_array_size(json_object_get(result, "cut_off_hosts"));
    if (count > 0)
        weft_write_line(out, "Faults cut off %zu of %.0f hosts%s.", count,
                        weft_number_at(result, "fabric.hosts"),
                        weft_number_at(result, "seeds") > 1 ? " in the first seed" : "");
}
