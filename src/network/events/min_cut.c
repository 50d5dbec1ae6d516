#include "network/events/min_cut.h"

#include "fabric/switch_graph.h"

#include <metis.h>

enum {
    /* With fewer, METIS may be left with an empty graph to bisect, and prints a complaint. */
    FEWEST_SWITCHES_A_PARTITION = 4,
};

/* In METIS's compressed rows, where parallel cables must be one heavier edge. */
typedef struct {
    idx_t *first_edge, *neighbours, *cables, *ports;
} Rows;

static void fill_rows(const WeftSwitchGraph *graph, const Rows *rows)
{
    g_autofree idx_t *past_edge_to = g_new0(idx_t, graph->switch_count);
    idx_t count = 0;
    for (uint32_t at = 0; at < graph->switch_count; at++) {
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++) {
            uint32_t other = graph->neighbours[link];
            if (past_edge_to[other] <= rows->first_edge[at]) {
                rows->neighbours[count++] = (idx_t)other;
                past_edge_to[other] = count;
            }
            rows->cables[past_edge_to[other] - 1]++;
        }
        rows->first_edge[at + 1] = count;
        rows->ports[at] =
            (idx_t)(graph->hosts[at] + graph->first_link[at + 1] - graph->first_link[at]);
    }
}

static bool is_fine_grained(const idx_t *ports, uint32_t switch_count, uint32_t partition_count)
{
    int64_t most = 1, all = 0;
    for (uint32_t at = 0; at < switch_count; at++) {
        most = MAX(most, ports[at]);
        all += ports[at];
    }
    return most * FEWEST_SWITCHES_A_PARTITION * partition_count <= all;
}

bool weft_cut_fewest_cables(const WeftFabric *fabric, uint32_t partition_count, uint16_t *owners)
{
    g_autoptr(WeftSwitchGraph) graph = weft_switch_graph_new(fabric);
    g_autofree idx_t *first_edge = g_new0(idx_t, fabric->switch_count + 1);
    g_autofree idx_t *neighbours = g_new0(idx_t, fabric->port_count);
    g_autofree idx_t *cables = g_new0(idx_t, fabric->port_count);
    g_autofree idx_t *ports = g_new0(idx_t, fabric->switch_count);
    g_autofree idx_t *parts = g_new0(idx_t, fabric->switch_count);
    fill_rows(graph, &(Rows){ first_edge, neighbours, cables, ports });
    idx_t vertices = (idx_t)fabric->switch_count, constraints = 1, count = (idx_t)partition_count;
    idx_t cut_cables;
    /* Its default seed is fixed. Bisection gives partitions that lie together consecutive numbers,
     * and so the same rank. */
    if (!is_fine_grained(ports, fabric->switch_count, partition_count) ||
        METIS_PartGraphRecursive(&vertices, &constraints, first_edge, neighbours, ports, NULL,
                                 cables, &count, NULL, NULL, NULL, &cut_cables, parts) != METIS_OK)
        return false;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        owners[at] = (uint16_t)parts[at];
    return true;
}
