/* Slurm's topology.conf, in which a switch lists either its nodes or the switches below it. */
#include "fabric/distance.h"
#include "fabric/formats/natural_order.h"
#include "fabric/formats/writers.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

#include <inttypes.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum {
    MOST_DIGITS_IN_RANGE = 9,
    LONGEST_SWITCH_NAME = 64,
    LONGEST_SUFFIX = sizeof "_16777216" - 1,
};

typedef struct {
    const WeftFabric *fabric;
    uint32_t *levels, *order; /* of the switches, from the leaves up */
    uint32_t reached;
    char **names; /* of each switch that has been written */
    GHashTable *taken;
} Tree;

static size_t stem_length(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return length - stem > MOST_DIGITS_IN_RANGE ? length : stem;
}

/* As n10 follows n09 and n9. */
static bool follows(const char *name, const char *previous)
{
    size_t stem = stem_length(previous);
    g_autofree char *next =
        g_strdup_printf("%.*s%0*" PRIu64, (int)stem, previous, (int)strlen(previous + stem),
                        (uint64_t)g_ascii_strtoull(previous + stem, NULL, 10) + 1);
    return previous[stem] && g_str_equal(name, next);
}

static int compare_names(const void *a, const void *b)
{
    return weft_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

static void write_host_list(GString *out, GHashTable *set)
{
    guint count;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(set, &count);
    qsort(names, count, sizeof *names, compare_names);
    for (guint first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && follows(names[last + 1], names[last]))
            last++;
        size_t stem = stem_length(names[first]);
        if (first == last)
            g_string_append(out, names[first]);
        else
            g_string_append_printf(out, "%.*s[%s-%s]", (int)stem, names[first], names[first] + stem,
                                   names[last] + stem);
        g_string_append_c(out, last + 1 < count ? ',' : '\n');
    }
}

/* A switch's name matters to nothing else in Slurm, so it may be altered. A node's may not. */
static char *name_switch(Tree *tree, uint32_t device)
{
    g_autofree char *plain =
        g_strcanon(weft_device_name(tree->fabric, device), NAME_CHARACTERS, '_');
    GString *name = g_string_truncate(g_string_new(plain), LONGEST_SWITCH_NAME);
    if (g_hash_table_contains(tree->taken, name->str))
        g_string_truncate(name, LONGEST_SWITCH_NAME - LONGEST_SUFFIX);
    while (g_hash_table_contains(tree->taken, name->str))
        g_string_append_printf(name, "_%u", device);
    g_hash_table_add(tree->taken, name->str);
    return tree->names[device] = g_string_free(name, false);
}

static bool add_node(GHashTable *children, const WeftFabric *fabric, uint32_t host, GError **error)
{
    if (!g_str_equal(weft_host_class(fabric, host), WEFT_CLASS_COMPUTE))
        return true;
    g_autofree char *node = weft_host_node(fabric, host);
    if (node[strspn(node, NAME_CHARACTERS)])
        return weft_refuse(error,
                           "Slurm cannot name the node '%.200s'; give it a name of letters, "
                           "digits, '.', '_' and '-'",
                           node);
    g_hash_table_add(children, g_steal_pointer(&node));
    return true;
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
            if (!add_node(children, fabric, far - fabric->switch_count, error))
                return false;
        } else if (tree->levels[far] < tree->levels[device] && tree->names[far]) {
            g_hash_table_add(children, g_strdup(tree->names[far]));
        }
    }
    if (g_hash_table_size(children) == 0)
        return true;
    g_string_append_printf(out, "SwitchName=%s %s=", name_switch(tree, device),
                           tree->levels[device] ? "Switches" : "Nodes");
    write_host_list(out, children);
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

bool weft_write_slurm(GString *out, const WeftFabric *fabric, GError **error)
{
    g_autofree uint32_t *levels = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    g_autofree char **names = g_new0(char *, fabric->switch_count);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tree tree = {
        .fabric = fabric, .levels = levels, .order = order, .names = names, .taken = taken
    };
    rank_switches(&tree);
    if (!check_is_tree(&tree, error))
        return false;
    g_string_append(out, "# topology.conf, for TopologyPlugin=topology/tree\n");
    for (uint32_t i = 0; i < tree.reached; i++)
        if (!write_switch(out, &tree, order[i], error))
            return false;
    return g_hash_table_size(taken) > 0 ||
           weft_refuse(error, "the fabric has no compute host for Slurm to schedule");
}
