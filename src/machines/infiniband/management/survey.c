#include "machines/infiniband/management/survey.h"

#include "fabric/builder.h"

WeftIbSurvey weft_ib_survey_new(void)
{
    return (WeftIbSurvey){ g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new(g_int64_hash, g_int64_equal) };
}

void weft_ib_survey_clear(WeftIbSurvey *survey)
{
    g_hash_table_unref(survey->nodes_by_guid);
    g_ptr_array_unref(survey->nodes);
}

static WeftIbNode *add_node(WeftIbSurvey *survey, const WeftIbNode *parent, uint8_t port,
                            const WeftIbMad *node_info)
{
    uint8_t port_count = (uint8_t)weft_ib_mad_get(node_info, WEFT_IB_NODE_PORT_COUNT);
    WeftIbNode *node = g_malloc0(sizeof *node + (port_count + 1u) * sizeof *node->ports);
    node->guid = weft_ib_mad_get(node_info, WEFT_IB_NODE_GUID);
    node->index = survey->nodes->len;
    node->is_switch = weft_ib_mad_get(node_info, WEFT_IB_NODE_TYPE) == WEFT_IB_NODE_IS_SWITCH;
    node->port_count = port_count;
    node->parent = parent;
    node->parent_port = port;
    node->hop_count = node_info->hop_count;
    g_ptr_array_add(survey->nodes, node);
    g_hash_table_insert(survey->nodes_by_guid, &node->guid, node);
    return node;
}

WeftIbNode *weft_ib_survey_add(WeftIbSurvey *survey, WeftIbNode *parent, uint8_t port,
                               const WeftIbMad *node_info)
{
    uint64_t guid = weft_ib_mad_get(node_info, WEFT_IB_NODE_GUID);
    WeftIbNode *known = g_hash_table_lookup(survey->nodes_by_guid, &guid);
    WeftIbNode *node = known ? known : add_node(survey, parent, port, node_info);
    if (parent) {
        uint8_t far_port = (uint8_t)weft_ib_mad_get(node_info, WEFT_IB_NODE_LOCAL_PORT);
        parent->ports[port].peer = node;
        parent->ports[port].peer_port = far_port;
        node->ports[far_port].peer = parent;
        node->ports[far_port].peer_port = port;
    }
    return known ? NULL : node;
}

bool weft_ib_is_linked(const WeftIbNode *node, unsigned port)
{
    const WeftIbFoundPort *near = &node->ports[port];
    return near->peer && near->state > WEFT_IB_PORT_DOWN &&
           near->peer->ports[near->peer_port].state > WEFT_IB_PORT_DOWN;
}

void weft_ib_direct(const WeftIbNode *node, uint8_t port, WeftIbMad *mad)
{
    mad->management_class = WEFT_IB_CLASS_DIRECTED;
    mad->hop_count = node->hop_count;
    if (port)
        mad->path[++mad->hop_count] = port;
    for (; node->parent; node = node->parent)
        mad->path[node->hop_count] = node->parent_port;
    mad->hop_pointer = mad->hop_count > 0;
}

static int compare_nodes(const void *first, const void *second)
{
    const WeftIbNode *a = *(WeftIbNode *const *)first, *b = *(WeftIbNode *const *)second;
    if (a->is_switch != b->is_switch)
        return a->is_switch ? -1 : 1;
    return (a->guid > b->guid) - (a->guid < b->guid);
}

static void add_cables(WeftBuilder *builder, const WeftIbSurvey *survey, const GPtrArray *sorted)
{
    g_autofree uint32_t *first_ports = g_new(uint32_t, survey->nodes->len);
    for (guint i = 0; i < sorted->len; i++)
        first_ports[((WeftIbNode *)sorted->pdata[i])->index] = builder->fabric->first_port[i];
    for (guint i = 0; i < sorted->len; i++) {
        const WeftIbNode *node = sorted->pdata[i];
        for (unsigned port = 1; port <= node->port_count; port++) {
            const WeftIbFoundPort *near = &node->ports[port];
            if (weft_ib_is_linked(node, port))
                weft_add_cable(builder, first_ports[node->index] + port - 1,
                               first_ports[near->peer->index] + near->peer_port - 1, 0);
        }
    }
}

/* Devices go in the order of their GUIDs, so that nothing depends on where the manager sits. */
static WeftFabric *build_graph(const WeftIbSurvey *survey, uint32_t *devices, GError **error)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    WeftFabricSize size = { 0 };
    for (guint i = 0; i < survey->nodes->len; i++) {
        WeftIbNode *node = survey->nodes->pdata[i];
        if (!node->is_switch && !weft_ib_is_linked(node, 1))
            continue;
        g_ptr_array_add(sorted, node);
        *(node->is_switch ? &size.switches : &size.hosts) += 1;
        size.switch_ports += node->is_switch ? node->port_count : 0;
    }
    g_ptr_array_sort(sorted, compare_nodes);
    WeftBuilder builder;
    if (!weft_builder_start(&builder, size, error))
        return NULL;
    for (guint i = 0; i < sorted->len; i++) {
        const WeftIbNode *node = sorted->pdata[i];
        devices[i] = weft_ib_device_with_guid(node->guid);
        if (node->is_switch)
            weft_add_switch(&builder, node->port_count);
    }
    add_cables(&builder, survey, sorted);
    return weft_builder_finish(&builder);
}

bool weft_ib_routes_any_survey(const WeftIbPlan *plan, const WeftRouting *routing)
{
    return g_str_equal(routing->name, "minhop") ||
           (g_str_equal(routing->name, "updn") &&
            !*weft_settings_text(plan->settings, "routing.roots"));
}

static const WeftRouting *routing_at(const WeftIbPlan *plan, WeftTime now_ps)
{
    const GArray *later = plan->management->later_routes;
    const WeftRouting *routing = plan->network->routing;
    for (guint i = 0; i < later->len; i++)
        if (g_array_index(later, WeftLaterRoutes, i).time_ps <= now_ps)
            routing = g_array_index(later, WeftLaterRoutes, i).routing;
    return routing;
}

WeftIbTables *weft_ib_survey_route(const WeftIbSurvey *survey, const WeftIbPlan *plan,
                                   WeftTime now_ps, const char **algorithm, GError **error)
{
    const WeftRouting *designed = routing_at(plan, now_ps);
    *algorithm = designed->name;
    if (plan->management->has_stand_in_tables)
        return weft_ib_tables_of_shortest_paths(plan, designed->fabric, error);
    /* No answer tells a shape or the roots' names. The manager is configured with the design, and
     * takes from it what has failed by now. */
    if (!weft_ib_routes_any_survey(plan, designed))
        return weft_ib_tables_compute(plan, designed, NULL, error);
    g_autofree uint32_t *devices = g_new0(uint32_t, survey->nodes->len);
    g_autoptr(WeftFabric) found = build_graph(survey, devices, error);
    if (!found)
        return NULL;
    g_autoptr(WeftSettings) settings = weft_settings_new();
    weft_settings_declare(settings, weft_routing_settings);
    weft_settings_suggest(settings, "routing.algorithm", *algorithm);
    g_autoptr(WeftRouting) routing = weft_routing_new(found, settings, error);
    return routing ? weft_ib_tables_compute(plan, routing, devices, error) : NULL;
}
