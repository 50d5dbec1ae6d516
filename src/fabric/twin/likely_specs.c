#include "fabric/twin/likely_specs.h"

static uint32_t degree(const WeftSwitchGraph *graph, uint32_t at)
{
    return graph->first_link[at + 1] - graph->first_link[at];
}

static uint32_t cables_between(const WeftSwitchGraph *graph, uint32_t one, uint32_t other)
{
    uint32_t count = 0;
    for (uint32_t link = graph->first_link[one]; link < graph->first_link[one + 1]; link++)
        count += graph->neighbours[link] == other;
    return count;
}

/* A mesh's corner. */
static uint32_t least_cabled(const WeftSwitchGraph *graph)
{
    uint32_t least = 0;
    for (uint32_t at = 1; at < graph->switch_count; at++)
        if (degree(graph, at) < degree(graph, least))
            least = at;
    return least;
}

/* The search for a grid's sides, along the lines through one switch. */
typedef struct {
    const WeftSwitchGraph *graph;
    uint32_t origin;
    bool *is_on_line; /* by switch: of a line that has been measured */
    uint32_t *beside; /* by switch: the last neighbour to mark it, plus 1 */
} Lines;

static void mark_neighbours(const Lines *lines, uint32_t at)
{
    const WeftSwitchGraph *graph = lines->graph;
    for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++)
        lines->beside[graph->neighbours[link]] = at + 1;
}

/* Two links of different dimensions are two sides of a square. */
static bool closes_square(const Lines *lines, uint32_t before, uint32_t at, uint32_t next)
{
    const WeftSwitchGraph *graph = lines->graph;
    for (uint32_t link = graph->first_link[next]; link < graph->first_link[next + 1]; link++)
        if (graph->neighbours[link] != at && lines->beside[graph->neighbours[link]] == before + 1)
            return true;
    return false;
}

static uint32_t straight_on(const Lines *lines, uint32_t before, uint32_t at)
{
    const WeftSwitchGraph *graph = lines->graph;
    mark_neighbours(lines, before);
    for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++) {
        uint32_t next = graph->neighbours[link];
        if (!lines->is_on_line[next] && !closes_square(lines, before, at, next))
            return next;
    }
    return WEFT_NONE;
}

/* A line is a clique, or else a ring or a path. A ring of 4 passes for two lines of 2. */
static uint32_t measure_line(const Lines *lines, uint32_t first)
{
    const WeftSwitchGraph *graph = lines->graph;
    uint32_t side = 2;
    lines->is_on_line[first] = true;
    mark_neighbours(lines, lines->origin);
    for (uint32_t link = graph->first_link[first]; link < graph->first_link[first + 1]; link++) {
        uint32_t next = graph->neighbours[link];
        if (lines->beside[next] == lines->origin + 1) {
            lines->is_on_line[next] = true;
            side++;
        }
    }
    if (side > 2)
        return side;
    for (uint32_t before = lines->origin, at = first, next;
         (next = straight_on(lines, before, at)) != WEFT_NONE; before = at, at = next) {
        lines->is_on_line[next] = true;
        side++;
    }
    return side;
}

/* Returns whether they make up the whole graph. */
static bool measure_sides(const WeftSwitchGraph *graph, uint32_t origin, WeftGrid *grid,
                          WeftGrid *torus)
{
    g_autofree bool *is_on_line = g_new0(bool, graph->switch_count);
    g_autofree uint32_t *beside = g_new0(uint32_t, graph->switch_count);
    Lines lines = { graph, origin, is_on_line, beside };
    is_on_line[origin] = true;
    uint64_t switches = 1;
    uint32_t *half_ring = NULL;
    for (uint32_t link = graph->first_link[origin]; link < graph->first_link[origin + 1]; link++) {
        uint32_t first = graph->neighbours[link];
        if (is_on_line[first])
            continue;
        uint32_t side = measure_line(&lines, first);
        switches *= side;
        if (switches > graph->switch_count)
            return false;
        grid->sides[grid->dimensions++] = side;
        /* A torus has two cables along a side of 2. */
        bool is_half_ring = side == 2 && cables_between(graph, origin, first) == 1;
        if (is_half_ring && half_ring) {
            *half_ring = 4;
            half_ring = NULL;
            continue;
        }
        if (is_half_ring)
            half_ring = &torus->sides[torus->dimensions];
        torus->sides[torus->dimensions++] = side;
    }
    return switches == graph->switch_count && switches > 1;
}

static void add_grid(GPtrArray *specs, const char *kind, const WeftGrid *grid, uint32_t hosts)
{
    GString *spec = g_string_new(kind);
    for (uint32_t d = 0; d < grid->dimensions; d++)
        g_string_append_printf(spec, "%c%u", d ? 'x' : ':', grid->sides[d]);
    g_string_append_printf(spec, ",hosts=%u", hosts);
    g_ptr_array_add(specs, g_string_free(spec, false));
}

static void add_grids(GPtrArray *specs, const WeftSwitchGraph *graph)
{
    uint32_t origin = least_cabled(graph), hosts = graph->hosts[origin], in_line = 0;
    WeftGrid grid = { 0 }, torus = { 0 };
    if ((uint64_t)hosts * graph->switch_count != graph->host_count ||
        !measure_sides(graph, origin, &grid, &torus))
        return;
    for (uint32_t d = 0; d < grid.dimensions; d++)
        in_line += grid.sides[d] - 1;
    if (degree(graph, origin) == in_line)
        add_grid(specs, "hyperx", &grid, hosts);
    else if (degree(graph, origin) == grid.dimensions)
        add_grid(specs, "mesh", &grid, hosts);
    if (degree(graph, origin) == 2 * torus.dimensions)
        add_grid(specs, "torus", &torus, hosts);
}

/* The links that the groups leave over must be as many between any two of them. */
static void add_dragonfly(GPtrArray *specs, const WeftSwitchGraph *graph, uint32_t hosts_a_leaf,
                          uint32_t leaves, uint32_t spines)
{
    uint64_t groups = graph->switch_count / (leaves + spines), gateways = spines ? spines : leaves;
    uint64_t all_links = graph->first_link[graph->switch_count];
    uint64_t local_links = groups * leaves * (spines ? 2 * spines : leaves - 1);
    if (groups < 2 || all_links <= local_links ||
        (all_links - local_links) % (groups * (groups - 1)) != 0)
        return;
    uint32_t global_ports =
        (uint32_t)(((all_links - local_links) / groups + gateways - 1) / gateways);
    g_autofree char *kind =
        spines ? g_strdup_printf("dragonfly+:spines=%u,leaves", spines) : g_strdup("dragonfly:a");
    g_ptr_array_add(specs, g_strdup_printf("%s=%u,p=%u,h=%u,groups=%u,hosts=%u", kind, leaves,
                                           hosts_a_leaf, global_ports, (uint32_t)groups,
                                           graph->host_count));
}

static void add_dragonflies(GPtrArray *specs, const WeftSwitchGraph *graph)
{
    uint32_t leaf = 0;
    for (uint32_t at = 1; at < graph->switch_count; at++)
        if (graph->hosts[at] > graph->hosts[leaf])
            leaf = at;
    uint32_t links = degree(graph, leaf);
    for (uint32_t size = 1; size <= MIN(graph->switch_count, 2 * WEFT_MAX_RADIX); size++) {
        if (graph->switch_count % size != 0)
            continue;
        if (size <= links + 1)
            add_dragonfly(specs, graph, graph->hosts[leaf], size, 0);
        if (size > links && links > 0)
            add_dragonfly(specs, graph, graph->hosts[leaf], size - links, links);
    }
}

GPtrArray *weft_likely_specs(const WeftSwitchGraph *graph)
{
    GPtrArray *specs = g_ptr_array_new_with_free_func(g_free);
    if (graph->host_count > 0) {
        add_grids(specs, graph);
        add_dragonflies(specs, graph);
    }
    return specs;
}
