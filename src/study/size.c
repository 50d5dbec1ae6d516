#include "study/size.h"

#include "base/findings.h"
#include "base/json_values.h"
#include "design/closed_form.h"
#include "design/direct.h"
#include "design/tree_search.h"
#include "results/summary.h"
#include "scenario/registry.h"
#include "study/size_rows.h"
#include "study/size_simulation.h"

enum {
    UNICAST_ADDRESSES = 49151,
    /* Of all designs together. Placing more in racks would take longer than an answer should. */
    MOST_PLACED_PORTS = 600000,
};

static double weigh(const WeftSizeRequest *request, const GArray *catalogue, WeftPartKind kind,
                    double ports, double length_m)
{
    const WeftProduct *product = weft_catalogue_choose(catalogue, kind, ports, length_m);
    if (!product)
        return 0;
    return request->rank == WEFT_RANK_POWER ? product->power_w : product->price;
}

static bool check_rank(const WeftSizeRequest *request, const GArray *catalogue, GError **error)
{
    if (!catalogue || request->rank != WEFT_RANK_POWER)
        return true;
    for (unsigned i = 0; i < catalogue->len; i++)
        if (g_array_index(catalogue, WeftProduct, i).power_w > 0)
            return true;
    return weft_refuse(error, "--rank power needs figures under power_w, and %s has none",
                       request->catalogue);
}

static bool search(GArray *designs, const WeftSizeRequest *request, const GArray *catalogue,
                   GError **error)
{
    if (!check_rank(request, catalogue, error))
        return false;
    WeftWeights weights = { 0 };
    if (catalogue)
        weights = (WeftWeights){
            weigh(request, catalogue, WEFT_PART_SWITCH, request->needs.ports[0], 0),
            weigh(request, catalogue, WEFT_PART_FIBRE, 0, 0) +
                2 * weigh(request, catalogue, WEFT_PART_TRANSCEIVER, 0, 0),
        };
    if (!weft_search_trees(designs, &request->needs, weights.each_switch > 0 ? &weights : NULL,
                           error))
        return false;
    for (size_t i = 0; weft_direct_name_at(i); i++)
        if ((request->topologies >> i & 1) && !weft_size_direct(designs, i, &request->needs, error))
            return false;
    return true;
}

static bool find_designs(GArray *designs, const WeftSizeRequest *request, const GArray *catalogue,
                         GError **error)
{
    const WeftNeeds *needs = &request->needs;
    if (needs->nodes)
        return search(designs, request, catalogue, error);
    if (request->top_count)
        return weft_size_by_tops(designs, needs->ports[0], request->tops, request->top_count,
                                 error);
    return needs->levels ? weft_size_largest(designs, needs->ports[0], needs->levels, error)
                         : weft_size_every_top(designs, needs->ports[0], error);
}

/* All designs or none, so that their costs can be compared. */
static bool can_place(const GArray *designs)
{
    double ports = 0;
    for (unsigned i = 0; i < designs->len; i++) {
        const WeftDesign *design = &g_array_index(designs, WeftDesign, i);
        ports += (double)design->counts.hosts * 2;
        for (uint32_t level = 0; level < design->plan.level_count; level++)
            ports += (double)design->counts.switches_by_level[level] * design->plan.ports[level];
    }
    return ports <= MOST_PLACED_PORTS;
}

static bool add_rows(json_t *rows, const GArray *designs, const WeftSizeRequest *request,
                     const GArray *catalogue, const WeftSettings *settings, GError **error)
{
    bool is_placed = can_place(designs);
    for (unsigned i = 0; i < designs->len; i++) {
        const WeftDesign *design = &g_array_index(designs, WeftDesign, i);
        json_t *row = weft_design_row(design, request, error);
        if (!row)
            return false;
        json_array_append_new(rows, row);
        g_autoptr(GArray) parts = weft_list_parts(design, is_placed ? settings : NULL, error);
        if (!parts)
            return false;
        if (catalogue)
            weft_choose_products(parts, catalogue);
        weft_row_add_parts(row, parts, catalogue != NULL);
        json_object_set_new(row, "parts_estimated", json_boolean(!is_placed));
    }
    return true;
}

static double number_of(json_t *row, const char *field)
{
    return json_number_value(json_object_get(row, field));
}

static bool is_tree(json_t *row)
{
    return g_str_equal(json_string_value(json_object_get(row, "topology")), "fattree");
}

static bool ranks_before(json_t *row, json_t *other, WeftRank rank)
{
    static const char *const fields[] = {
        [WEFT_RANK_SWITCHES] = "switches", [WEFT_RANK_COST] = "cost", [WEFT_RANK_POWER] = "power_w"
    };
    const char *const order[] = { fields[rank], "switches", "cables" };
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (number_of(row, order[i]) != number_of(other, order[i]))
            return number_of(row, order[i]) < number_of(other, order[i]);
    return false;
}

/* Other topologies stay after the trees, whose bandwidth they do not promise. */
static void rank_trees(json_t *rows, WeftRank rank)
{
    for (size_t i = 1; i < json_array_size(rows) && is_tree(json_array_get(rows, i)); i++) {
        json_t *row = json_array_get(rows, i);
        size_t place = i;
        while (place > 0 && ranks_before(row, json_array_get(rows, place - 1), rank))
            place--;
        json_array_insert(rows, place, row);
        json_array_remove(rows, i + 1);
    }
}

static void warn_of_subnet(json_t *warnings, json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        double addresses = number_of(row, "hosts") + number_of(row, "switches");
        if (addresses > UNICAST_ADDRESSES) {
            weft_add_finding(
                warnings, "exceeds-subnet",
                "design %zu needs %.0f addresses for its hosts and switches, but one "
                "InfiniBand subnet has 49,151; it would take several subnets and routers",
                i + 1, addresses);
            return;
        }
    }
}

static void warn_of_unpriced_parts(json_t *warnings, json_t *rows)
{
    g_autoptr(json_t) kinds_seen = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *parts = json_object_get(json_array_get(rows, i), "parts");
        /* The largest of a kind is last, and would serve for the others. */
        for (size_t j = json_array_size(parts); j-- > 0;) {
            json_t *part = json_array_get(parts, j);
            const char *kind = json_string_value(json_object_get(part, "kind"));
            if (json_object_get(part, "price") || json_object_get(kinds_seen, kind))
                continue;
            json_object_set_new(kinds_seen, kind, json_true());
            g_autoptr(GString) wanted = g_string_new(kind);
            if (number_of(part, "ports") > 0)
                g_string_append_printf(wanted, " with %g ports", number_of(part, "ports"));
            if (number_of(part, "length_m") > 0)
                g_string_append_printf(wanted, " of %g m", number_of(part, "length_m"));
            weft_add_finding(warnings, "unpriced-part",
                             "the catalogue has no %s, so the totals of design %zu leave it out",
                             wanted->str, i + 1);
        }
    }
}

static json_t *list_warnings(json_t *rows, const WeftSizeRequest *request,
                             const WeftSettings *settings)
{
    json_t *warnings = json_array(), *first = json_array_get(rows, 0);
    warn_of_subnet(warnings, rows);
    if (number_of(first, "idle_ports") > 0 && json_array_size(rows) == 1)
        weft_add_finding(
            warnings, "idle-ports",
            "twice each T must divide the ports in use, which leaves %g of each switch idle",
            number_of(first, "idle_ports"));
    if (request->simulates && request->needs.split > 1 &&
        weft_settings_is_auto(settings, "host.rate"))
        weft_add_finding(warnings, "split-at-full-rate",
                         "each host on a split port is simulated at the whole link.rate; "
                         "set host.rate to 1/%u of that",
                         request->needs.split);
    if (request->catalogue)
        warn_of_unpriced_parts(warnings, rows);
    return warnings;
}

static WeftSettings *read_settings(const WeftRegistry *registry, const char *const *assignments,
                                   GError **error)
{
    g_autoptr(WeftSettings) settings = weft_registry_settings_with(registry);
    for (; *assignments; assignments++)
        if (!weft_settings_assign(settings, *assignments, error))
            return NULL;
    if (*weft_settings_text(settings, "fabric")) {
        weft_refuse(error, "size designs the fabric; leave out fabric=");
        return NULL;
    }
    return g_steal_pointer(&settings);
}

/* A path need not be valid UTF-8, but JSON must. */
static json_t *echo_request(json_t *options, const char *const *assignments)
{
    json_t *echo = json_copy(options), *settings = json_array();
    const char *path = json_string_value(json_object_get(options, "catalogue"));
    if (path)
        json_object_set_new(echo, "catalogue", weft_json_text(path));
    for (; *assignments; assignments++)
        json_array_append_new(settings, weft_json_text(*assignments));
    json_object_set_new(echo, "settings", settings);
    return echo;
}

json_t *weft_size(const WeftRegistry *registry, json_t *options, const char *const *assignments,
                  const WeftRunOptions *run_options, GError **error)
{
    WeftSizeRequest request;
    if (!weft_size_request_read(&request, options, error))
        return NULL;
    g_autoptr(WeftSettings) settings = read_settings(registry, assignments, error);
    g_autoptr(json_t) of_catalogue = json_array();
    g_autoptr(GArray) catalogue = settings && request.catalogue
                                      ? weft_catalogue_read(request.catalogue, of_catalogue, error)
                                      : NULL;
    g_autoptr(GArray) designs = weft_designs_new();
    g_autoptr(json_t) rows = json_array();
    if (!settings || (request.catalogue && !catalogue) ||
        !find_designs(designs, &request, catalogue, error) ||
        !add_rows(rows, designs, &request, catalogue, settings, error))
        return NULL;
    if (request.needs.nodes)
        rank_trees(rows, request.rank);
    /* A table of every T recommends none. */
    bool is_table = !request.needs.nodes && designs->len > 1;
    uint32_t chosen = is_table && !request.lists_parts ? request.chosen : MAX(request.chosen, 1);
    if (chosen > designs->len) {
        weft_refuse(error, "there is no design %u; the last is %u", chosen, designs->len);
        return NULL;
    }

    g_autoptr(json_t) document = weft_document_new(settings);
    json_object_update_new(
        document,
        json_pack("{so ss? sO so}", "request", echo_request(options, assignments), "ranked_by",
                  request.needs.nodes ? weft_rank_name_at(request.rank) : NULL, "designs", rows,
                  "warnings", list_warnings(rows, &request, settings)));
    json_array_extend(json_object_get(document, "warnings"), of_catalogue);
    json_object_set_new(document, "chosen", chosen ? json_integer(chosen) : json_null());
    if (request.simulates &&
        !weft_simulate_designs(document, registry, assignments, run_options, error))
        return NULL;
    return g_steal_pointer(&document);
}
