/* An anatomy in figures and in words. */
#include "fabric/inspection/inspection.h"
#include "fabric/inspection/rules.h"

typedef struct {
    uint32_t by_role[WEFT_ROLE_MANAGEMENT + 1]; /* named nodes */
    uint32_t railed, unnamed, leaves;
} Parts;

static Parts count_parts(const WeftAnatomy *anatomy)
{
    Parts parts = { 0 };
    for (guint i = 0; i < anatomy->nodes->len; i++) {
        const WeftNode *node = weft_anatomy_node(anatomy, i);
        parts.by_role[node->role] += node->is_named;
        parts.railed += node->is_railed;
        parts.unnamed += !node->is_named;
    }
    for (uint32_t at = 0; anatomy->tiers.is_tree && at < anatomy->fabric->switch_count; at++)
        parts.leaves += anatomy->tiers.levels[at] == 0;
    return parts;
}

static void add_count(GPtrArray *items, uint32_t count, const char *noun, const char *rest)
{
    if (count > 0)
        g_ptr_array_add(items, g_strdup_printf("%u %s%s%s", count, noun, weft_plural(count), rest));
}

static void describe_nodes(GString *text, const WeftAnatomy *anatomy, const Parts *parts)
{
    g_autoptr(GString) build = g_string_new(NULL);
    if (anatomy->rail_count > 1)
        g_string_printf(
            build, anatomy->rails_have_leaves ? " with %u rails" : " with %u adapters on one leaf",
            anatomy->rail_count);
    if (anatomy->rails_have_leaves && anatomy->unit_count > 1)
        g_string_append_printf(build, " in %u scalable units", anatomy->unit_count);
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    add_count(items, parts->railed, "compute node", build->str);
    add_count(items, parts->by_role[WEFT_ROLE_COMPUTE] - parts->railed, "smaller compute node", "");
    add_count(items, parts->by_role[WEFT_ROLE_STORAGE], "storage node", "");
    add_count(items, parts->by_role[WEFT_ROLE_MANAGEMENT], "management node", "");
    add_count(items, parts->unnamed, "unnamed adapter", "");
    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0               ? ""
                               : i + 1 < items->len ? ", "
                                                    : " and ",
                               (const char *)items->pdata[i]);
}

/* It may be by design, or the only trace of the last spines of a row. */
static void describe_taper(GString *text, const WeftAnatomy *anatomy)
{
    const WeftTiers *tiers = &anatomy->tiers;
    g_autoptr(GArray) hosts = weft_numbers_new(), uplinks = weft_numbers_new();
    for (uint32_t at = 0; tiers->is_tree && at < anatomy->fabric->switch_count; at++) {
        if (tiers->levels[at] != 0 || !anatomy->serves_compute[at])
            continue;
        const GArray *parents = tiers->neighbours->pdata[at];
        uint32_t cables = 0;
        for (guint i = 0; i < parents->len; i++)
            cables += g_array_index(parents, WeftCount, i).count;
        weft_numbers_add(hosts, tiers->graph->hosts[at]);
        weft_numbers_add(uplinks, cables);
    }
    if (hosts->len == 0)
        return;
    uint32_t down = weft_upper_median(hosts), up = weft_upper_median(uplinks);
    if (up > 0 && up < down)
        g_string_append_printf(text, " A usual leaf has %u hosts and only %u uplink%s.", down, up,
                               weft_plural(up));
}

static char *describe(const WeftAnatomy *anatomy, const Parts *parts)
{
    GString *text = g_string_new(NULL);
    describe_nodes(text, anatomy, parts);
    uint32_t switches = anatomy->fabric->switch_count, directors = anatomy->chassis_names->len,
             chips = 0;
    for (uint32_t at = 0; at < switches; at++)
        chips += anatomy->switch_chassis[at] != WEFT_NONE;
    if (anatomy->tiers.is_tree)
        g_string_append_printf(text, ". A tree of %u switches, with %u leaves.", switches,
                               parts->leaves);
    else
        g_string_append_printf(text, ". %u switch%s.", switches, switches == 1 ? "" : "es");
    describe_taper(text, anatomy);
    if (directors > 0)
        g_string_append_printf(text, " %u of the switches are chips in %u director%s.", chips,
                               directors, weft_plural(directors));
    return g_string_free(text, false);
}

json_t *weft_anatomy_to_json(const WeftAnatomy *anatomy)
{
    Parts parts = count_parts(anatomy);
    g_autofree char *description = describe(anatomy, &parts);
    return json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i}", "description", description,
                     "compute_nodes", parts.by_role[WEFT_ROLE_COMPUTE], "storage_nodes",
                     parts.by_role[WEFT_ROLE_STORAGE], "management_nodes",
                     parts.by_role[WEFT_ROLE_MANAGEMENT], "unnamed_adapters", parts.unnamed,
                     "rails", anatomy->rail_count, "scalable_units",
                     anatomy->rails_have_leaves ? anatomy->unit_count : 0, "leaves", parts.leaves,
                     "directors", anatomy->chassis_names->len);
}
