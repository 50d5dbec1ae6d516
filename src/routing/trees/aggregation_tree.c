#include "routing/trees/aggregation_tree.h"

#include "fabric/distance.h"

enum {
    /* Each costs a search of the fabric, and more would hardly move the root. */
    MOST_VOTERS = 64,
};

typedef struct {
    const WeftFabric *fabric;
    const uint32_t *trees_at;
    uint32_t *distance, *order, reached; /* of the latest search */
    uint64_t *crowding; /* by switch: the fewest trees met on a shortest way to its start */
} Search;

/* Each field counts only where those before it are equal. */
typedef struct {
    uint32_t farthest;
    uint64_t distances, crowding;
} Merit;

/* The least crowded port that leads a link nearer to the start of the search, by way of a switch
 * that is `preferred` if there is one. */
static uint32_t step_back(const Search *search, uint32_t at, const uint32_t *preferred,
                          uint64_t *crowding)
{
    const WeftFabric *fabric = search->fabric;
    uint32_t best = WEFT_NONE;
    bool is_best_preferred = false;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t next = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, next) || search->distance[next] + 1 != search->distance[at])
            continue;
        uint64_t own = search->crowding[next] + search->trees_at[port];
        bool is_preferred = preferred && preferred[next] != WEFT_NONE;
        if (best == WEFT_NONE || is_preferred > is_best_preferred ||
            (is_preferred == is_best_preferred && own < *crowding)) {
            best = port;
            is_best_preferred = is_preferred;
            *crowding = own;
        }
    }
    return best;
}

static void search_from(Search *search, uint32_t start)
{
    search->reached =
        weft_switch_distances(search->fabric, &start, 1, search->distance, search->order);
    search->crowding[start] = 0;
    for (uint32_t i = 1; i < search->reached; i++)
        step_back(search, search->order[i], NULL, &search->crowding[search->order[i]]);
}

static bool is_better(Merit a, Merit b)
{
    if (a.farthest != b.farthest)
        return a.farthest < b.farthest;
    return a.distances != b.distances ? a.distances < b.distances : a.crowding < b.crowding;
}

static void vote(const Search *search, Merit *merits)
{
    for (uint32_t at = 0; at < search->fabric->switch_count; at++) {
        merits[at].farthest = MAX(merits[at].farthest, search->distance[at]);
        merits[at].distances += search->distance[at];
        if (search->distance[at] != WEFT_NONE)
            merits[at].crowding += search->crowding[at];
    }
}

static uint32_t find_root(Search *search, const GArray *leaves)
{
    const WeftFabric *fabric = search->fabric;
    g_autofree Merit *merits = g_new0(Merit, fabric->switch_count);
    uint64_t voters = MIN(leaves->len, MOST_VOTERS);
    for (uint64_t i = 0; i < voters; i++) {
        uint64_t leaf = i * (leaves->len - 1) / MAX(voters - 1, 1);
        search_from(search, g_array_index(leaves, uint32_t, leaf));
        vote(search, merits);
    }
    /* So that groups with no link in common still take different tops. */
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++)
        merits[fabric->ports[port].device].crowding += search->trees_at[port];
    uint32_t root = g_array_index(leaves, uint32_t, 0);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (is_better(merits[at], merits[root]))
            root = at;
    return root;
}

static GArray *switches_of(const WeftFabric *fabric, const uint32_t *hosts, uint32_t host_count)
{
    g_autofree bool *has_member = g_new0(bool, fabric->switch_count);
    for (uint32_t i = 0; i < host_count; i++)
        has_member[weft_host_switch(fabric, hosts[i])] = true;
    GArray *leaves = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (has_member[at])
            g_array_append_val(leaves, at);
    return leaves;
}

uint32_t *weft_aggregation_up_ports(const WeftFabric *fabric, const uint32_t *hosts,
                                    uint32_t host_count, uint32_t *trees_at)
{
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    g_autofree uint64_t *crowding = g_new0(uint64_t, fabric->switch_count);
    Search search = { fabric, trees_at, distance, order, 0, crowding };
    g_autoptr(GArray) leaves = switches_of(fabric, hosts, host_count);
    uint32_t root = find_root(&search, leaves);
    search_from(&search, root);
    uint32_t *up_ports = g_new(uint32_t, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        up_ports[at] = WEFT_NONE;
    for (guint i = 0; i < leaves->len; i++) {
        uint32_t at = g_array_index(leaves, uint32_t, i);
        while (at != root && distance[at] != WEFT_NONE && up_ports[at] == WEFT_NONE) {
            uint64_t met = 0;
            uint32_t port = up_ports[at] = step_back(&search, at, up_ports, &met);
            trees_at[port]++;
            trees_at[fabric->ports[port].peer]++;
            at = weft_neighbour(fabric, port);
        }
    }
    return up_ports;
}
