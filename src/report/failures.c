#include "report/sections.h"

enum {
    MOST_ROWS = 10,
};

static void add_part(WeftColumns *table, json_t *part)
{
    const char *far = json_string_value(weft_json_at(part, "ports.1"));
    weft_columns_add(table, "%s%s%s", weft_text_at(part, "name"), far ? " - " : "", far ? far : "");
}

static void write_parts(GString *out, json_t *parts, const char *state)
{
    size_t count = json_array_size(parts);
    if (count == 0)
        return;
    g_autoptr(WeftColumns) table = weft_columns_new(4);
    for (size_t i = 0; i < MIN(count, MOST_ROWS); i++) {
        json_t *part = json_array_get(parts, i), *time = json_object_get(part, "time_ns");
        json_t *share = json_object_get(part, "share"), *rate = json_object_get(part, "rate_gbps");
        weft_columns_start_row(table);
        weft_columns_add(table, "%s %s", state, weft_text_at(part, "kind"));
        add_part(table, part);
        if (share || rate)
            weft_columns_add(table, "to %s",
                             (share ? weft_show_number(share, WEFT_SHOW_PERCENT)
                                    : weft_show_number(rate, WEFT_SHOW_GBPS))
                                 .text);
        weft_columns_add(table, "at %s",
                         json_number_value(time) > 0 ? weft_show_number(time, WEFT_SHOW_NS).text
                                                     : "the start");
    }
    weft_columns_write_apart(table, out);
    if (count > MOST_ROWS)
        weft_write_line(out, "and %zu more, which --json lists", count - MOST_ROWS);
}

static void write_run_cost(GString *out, json_t *cost)
{
    static const WeftField fields[] = {
        { "hosts cut off", "hosts_cut_off", WEFT_SHOW_PLAIN },
        { "packets lost", "packets_lost", WEFT_SHOW_PLAIN },
        { "messages lost", "messages_lost", WEFT_SHOW_PLAIN },
        { "rerouted after", "rerouted_after_ns", WEFT_SHOW_NS },
        { 0 },
    };
    if (!json_is_object(cost))
        return;
    g_autoptr(WeftColumns) table = weft_columns_of(fields, cost);
    weft_columns_write_apart(table, out);
}

static void write_impact(GString *out, json_t *impact)
{
    static const WeftField fields[] = {
        { "hosts connected", "hosts", WEFT_SHOW_PLAIN },
        { "paths on the busiest link", "max_paths_per_link", WEFT_SHOW_AMOUNT },
        { "bound on uniform load", "bound_load", WEFT_SHOW_LOAD },
        { "bound on throughput", "throughput_gbps", WEFT_SHOW_GBPS },
        { 0 },
    };
    if (!json_is_object(impact))
        return;
    g_autoptr(json_t) states =
        json_pack("[OO]", weft_json_at(impact, "before"), weft_json_at(impact, "after"));
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_columns_start_row(table);
    weft_columns_add(table, "%s", "");
    weft_columns_add(table, "before");
    weft_columns_add(table, "after");
    weft_columns_add_fields(table, fields, states);
    weft_columns_start_row(table);
    weft_columns_add(table, "busiest link, from");
    for (size_t i = 0; i < json_array_size(states); i++)
        weft_columns_add_value(table, weft_json_at(json_array_get(states, i), "busiest_link.0"),
                               WEFT_SHOW_PLAIN);
    weft_columns_write_apart(table, out);
}

static void write_ranking(GString *out, json_t *ranking, const char *kind)
{
    static const WeftField all_fields[] = {
        { "hosts cut off", "hosts_cut_off", WEFT_SHOW_PLAIN },
        { "throughput lost", "throughput_loss", WEFT_SHOW_PERCENT },
        { "pairs crossing", "pairs_crossing", WEFT_SHOW_AMOUNT },
        { "flows finish in", "simulated.completion_ns", WEFT_SHOW_NS },
        { "flows carry", "simulated.throughput_gbps", WEFT_SHOW_GBPS },
        { 0 },
    };
    json_t *worst = json_object_get(ranking, "worst");
    if (json_array_size(worst) == 0)
        return;
    g_autofree WeftField *fields = weft_known_fields(all_fields, worst);
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_columns_start_row(table);
    weft_columns_add(table, "worst %s to lose", kind);
    weft_columns_add_cells(table, fields, NULL);
    for (size_t i = 0; i < json_array_size(worst); i++) {
        json_t *part = json_array_get(worst, i);
        weft_columns_start_row(table);
        add_part(table, part);
        weft_columns_add_cells(table, fields, part);
        weft_columns_add(table, "%s",
                         json_is_true(json_object_get(part, "estimated"))   ? "estimated"
                         : json_is_string(json_object_get(part, "refusal")) ? "cannot be rerouted"
                                                                            : "");
    }
    weft_columns_write_apart(table, out);
    json_t *all = json_object_get(ranking, "candidates"),
           *rerouted = json_object_get(ranking, "rerouted");
    weft_write_line(out, "Tried new routes for %s of %s %s%s.",
                    weft_show_number(rerouted, WEFT_SHOW_PLAIN).text,
                    weft_show_number(all, WEFT_SHOW_PLAIN).text, kind,
                    json_equal(all, rerouted) ? "" : ", the worst by an estimate");
    const char *refusal = json_string_value(json_object_get(json_array_get(worst, 0), "refusal"));
    if (refusal)
        weft_write_line(out, "Why the first cannot be rerouted: %s", refusal);
}

static void write_unharmed_flows(GString *out, json_t *flows)
{
    bool ends = json_is_number(json_object_get(flows, "completion_ns"));
    if (json_is_object(flows))
        weft_write_line(out, "With no further failure, the flows carry %s%s%s.",
                        weft_show_at(flows, "throughput_gbps", WEFT_SHOW_GBPS).text,
                        ends ? " and finish in " : "",
                        ends ? weft_show_at(flows, "completion_ns", WEFT_SHOW_NS).text : "");
}

void weft_write_failures(GString *out, json_t *document)
{
    write_parts(out, json_object_get(document, "degraded"), "degraded");
    write_parts(out, json_object_get(document, "failures"), "failed");
    g_autofree char *cut_off = weft_join_texts(weft_json_at(document, "cut_off_hosts"), MOST_ROWS);
    if (*cut_off)
        weft_write_line(out, "cut off: %s", cut_off);
    write_run_cost(out, json_object_get(document, "fault_cost"));
    write_impact(out, json_object_get(document, "impact"));
    write_ranking(out, weft_json_at(document, "ranked_failures.switches"), "switches");
    write_ranking(out, weft_json_at(document, "ranked_failures.links"), "links");
    write_unharmed_flows(out, weft_json_at(document, "ranked_failures.simulated"));
}

/* What losing a part would do, to follow "would". Empty if it does no harm. */
static WeftLabel harm_of(json_t *part)
{
    const double least_loss = 0.0005; /* a smaller one rounds to none */
    double hosts = weft_number_at(part, "hosts_cut_off");
    if (hosts > 0)
        return weft_label("cut off %s", weft_show_count(hosts, "host").text);
    if (weft_number_at(part, "throughput_loss") >= least_loss)
        return weft_label("cost %s%s of the throughput",
                          json_is_true(json_object_get(part, "estimated")) ? "about " : "",
                          weft_show_at(part, "throughput_loss", WEFT_SHOW_PERCENT).text);
    return weft_label(
        "%s", json_is_string(json_object_get(part, "refusal")) ? "leave no way to reroute" : "");
}

void weft_write_worst_cables(GString *out, json_t *check)
{
    json_t *links = weft_json_at(check, "ranked_failures.links");
    json_t *worst = json_array_get(json_object_get(links, "worst"), 0);
    if (!worst)
        return;
    WeftLabel harm = harm_of(worst);
    if (*harm.text)
        weft_write_line(out, "No cable is worse to lose than %s - %s: that would %s.",
                        weft_text_at(worst, "ports.0"), weft_text_at(worst, "ports.1"), harm.text);
    else
        weft_write_line(out,
                        "Of %s between switches, none would cut off a host if lost, and none "
                        "of the %.0f tried would cost throughput.",
                        weft_show_count(weft_number_at(links, "candidates"), "cable").text,
                        weft_number_at(links, "rerouted"));
}
