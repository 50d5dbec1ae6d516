#include "routing/trees/combining_tree.h"

/* Marks the ports that lead down to a host, and returns the top of its tree. */
static uint32_t climb(WeftCombiningTree *tree, const WeftFabric *fabric, const uint32_t *up_ports,
                      uint32_t host, uint8_t role)
{
    uint32_t at = WEFT_NONE, links = 0;
    for (uint32_t up = weft_host_port(fabric, host); up != WEFT_NONE; up = up_ports[at], links++) {
        at = weft_neighbour(fabric, up);
        tree->roles[fabric->ports[up].peer] |= role;
        tree->roles[up] = WEFT_BRANCH_LEADS_UP;
    }
    tree->depth = MAX(tree->depth, links - 1);
    return at;
}

/* WEFT_NONE if there are several, or it leads to a host. */
static uint32_t only_branch(const WeftCombiningTree *tree, const WeftFabric *fabric)
{
    uint32_t branch = WEFT_NONE;
    for (uint32_t port = fabric->first_port[tree->root]; port < fabric->first_port[tree->root + 1];
         port++) {
        if (!tree->roles[port])
            continue;
        if (branch != WEFT_NONE || !weft_is_switch(fabric, weft_neighbour(fabric, port)))
            return WEFT_NONE;
        branch = port;
    }
    return branch;
}

WeftCombiningTree *weft_combining_tree_new(const WeftFabric *fabric, const uint32_t *up_ports,
                                           const uint8_t *host_roles)
{
    g_autoptr(WeftCombiningTree) tree = g_new(WeftCombiningTree, 1);
    *tree = (WeftCombiningTree){ g_new0(uint8_t, fabric->port_count), WEFT_NONE, 0 };
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        if (!host_roles[host])
            continue;
        uint32_t top = climb(tree, fabric, up_ports, host, host_roles[host]);
        if (tree->root != WEFT_NONE && tree->root != top)
            return NULL;
        tree->root = top;
    }
    for (uint32_t port; (port = only_branch(tree, fabric)) != WEFT_NONE; tree->depth--) {
        tree->roles[port] = tree->roles[fabric->ports[port].peer] = 0;
        tree->root = weft_neighbour(fabric, port);
    }
    return g_steal_pointer(&tree);
}

void weft_combining_tree_free(WeftCombiningTree *tree)
{
    if (tree)
        g_free(tree->roles);
    g_free(tree);
}
