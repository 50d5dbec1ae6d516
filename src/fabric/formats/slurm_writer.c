/* Slurm's tree, as topology.conf or topology.yaml, in which a switch lists either its nodes or the
 * switches below it. */
#include "fabric/distance.h"
#include "fabric/formats/slurm_lists.h"
#include "fabric/formats/slurm_nodes.h"
#include "fabric/formats/writers.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

typedef struct {
    const char *heading;
    const char *before_name, *before_nodes, *before_switches, *after_list;
} Syntax;

typedef struct {
    const WeftFabric *fabric;
    const Syntax *syntax;
    uint32_t *levels, *order; /* of the switches, from the leaves up */
    uint32_t reached;
    const char **names; /* of each switch that has been written */
    GHashTable *taken;
    const bool *is_left_out; /* for each host */
} Tree;

static bool add_node(GHashTable *children, const Tree *tree, uint32_t host, GError **error)
{
    const WeftFabric *fabric = tree->fabric;
    if (tree->is_left_out[host] || !g_str_equal(weft_host_class(fabric, host), WEFT_CLASS_COMPUTE))
        return true;
    g_autofree char *node = weft_host_node(fabric, host);
    return weft_slurm_add_node(children, node, error);
}

static bool write_switch(GString *out, Tree *tree, uint32_t device, GError **error)
{
    const WeftFabric *fabric = tree->fabric;
    g_autoptr(GHashTable) children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t port = fabric->first_port[device]; port < fabric->first_port[device + 1];
         port++) {
        uint32_t far = weft_neighbour(fabric, port);
        if (far == WEFT_NONE)
            continue;
        if (!weft_is_switch(fabric, far)) {
            if (!add_node(children, tree, far - fabric->switch_count, error))
                return false;
        } else if (tree->levels[far] < tree->levels[device] && tree->names[far]) {
            g_hash_table_add(children, g_strdup(tree->names[far]));
        }
    }
    if (g_hash_table_size(children) == 0)
        return true;
    const Syntax *syntax = tree->syntax;
    g_autofree char *name = weft_device_name(fabric, device);
    tree->names[device] = weft_slurm_new_name(tree->taken, name, device);
    g_string_append_printf(out, "%s%s%s", syntax->before_name, tree->names[device],
                           tree->levels[device] ? syntax->before_switches : syntax->before_nodes);
    weft_slurm_write_list(out, children);
    g_string_append(out, syntax->after_list);
    return true;
}

/* Cables within a level cannot be written. That is harmless only if others join their ends too. */
static bool check_is_tree(const Tree *tree, GError **error)
{
    const WeftFabric *fabric = tree->fabric;
    g_autofree uint32_t *parts = g_new(uint32_t, fabric->switch_count);
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        parts[device] = device;
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t near = fabric->ports[port].device, far = weft_neighbour(fabric, port);
        if (weft_is_switch(fabric, far) && tree->levels[near] < tree->levels[far])
            parts[weft_find_root(parts, near)] = weft_find_root(parts, far);
    }
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t near = fabric->ports[port].device, far = weft_neighbour(fabric, port);
        if (!weft_is_switch(fabric, far) || tree->levels[near] == WEFT_NONE ||
            weft_find_root(parts, near) == weft_find_root(parts, far))
            continue;
        g_autofree char *near_name = weft_device_name(fabric, near);
        g_autofree char *far_name = weft_device_name(fabric, far);
        return weft_refuse(error,
                           "Slurm's topology is a tree with nodes only at its leaves, and this "
                           "fabric is not: '%s' and '%s' are cabled on one level, with no switch "
                           "above both",
                           near_name, far_name);
    }
    return true;
}

static void rank_switches(Tree *tree)
{
    const WeftFabric *fabric = tree->fabric;
    g_autofree bool *has_hosts = g_new0(bool, fabric->switch_count);
    g_autofree uint32_t *leaves = g_new(uint32_t, fabric->switch_count);
    uint32_t leaf_count = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++)
        has_hosts[weft_host_switch(fabric, host)] = true;
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        if (has_hosts[device])
            leaves[leaf_count++] = device;
    tree->reached = weft_switch_distances(fabric, leaves, leaf_count, tree->levels, tree->order);
}

static bool write_tree(GString *out, const WeftFabric *fabric, const Syntax *syntax, GError **error)
{
    g_autofree uint32_t *levels = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    g_autofree const char **names = g_new0(const char *, fabric->switch_count);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *is_left_out = weft_slurm_hosts_left_out(fabric);
    Tree tree = { .fabric = fabric,
                  .syntax = syntax,
                  .levels = levels,
                  .order = order,
                  .names = names,
                  .taken = taken,
                  .is_left_out = is_left_out };
    rank_switches(&tree);
    if (!check_is_tree(&tree, error))
        return false;
    g_string_append(out, syntax->heading);
    for (uint32_t i = 0; i < tree.reached; i++)
        if (!write_switch(out, &tree, order[i], error))
            return false;
    return g_hash_table_size(taken) > 0 ||
           weft_refuse(error, "the fabric has no compute host for Slurm to schedule");
}

bool weft_write_slurm(GString *out, const WeftFabric *fabric, GError **error)
{
    static const Syntax syntax = { "# topology.conf, for TopologyPlugin=topology/tree\n",
                                   "SwitchName=", " Nodes=", " Switches=", "\n" };
    return write_tree(out, fabric, &syntax, error);
}

/* The quotes keep a name such as 007 or no as text. */
bool weft_write_slurm_yaml(GString *out, const WeftFabric *fabric, GError **error)
{
    static const Syntax syntax = {
        .heading = "# topology.yaml, for Slurm 25.05 or later\n"
                   "---\n"
                   "- topology: fabric\n"
                   "  cluster_default: true\n"
                   "  tree:\n"
                   "    switches:\n",
        .before_name = "      - switch: \"",
        .before_nodes = "\"\n        nodes: \"",
        .before_switches = "\"\n        children: \"",
        .after_list = "\"\n",
    };
    return write_tree(out, fabric, &syntax, error);
}
