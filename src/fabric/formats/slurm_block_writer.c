/* Slurm's topology.conf of blocks: one for each scalable unit. Slurm makes larger blocks of
 * neighbours in the file, so units that meet lower in the tree are written together. */
#include "fabric/distance.h"
#include "fabric/formats/natural_order.h"
#include "fabric/formats/slurm_lists.h"
#include "fabric/formats/slurm_nodes.h"
#include "fabric/formats/writers.h"
#include "fabric/inspection/anatomy.h"
#include "fabric/names.h"

enum {
    LARGEST_GROUP = 1 << 15, /* Slurm's own limit */
};

typedef struct {
    GHashTable *nodes;
    uint32_t leaf; /* its lowest */
    bool has_one_leaf;
    /* At each level, the lowest leaf among the blocks that it meets there or below. */
    uint32_t groups[WEFT_MAX_LEVELS];
} Block;

static void free_block(void *block)
{
    g_hash_table_unref(((Block *)block)->nodes);
    g_free(block);
}

static void join(uint32_t *parts, uint32_t first, uint32_t second)
{
    parts[weft_find_root(parts, first)] = weft_find_root(parts, second);
}

/* Joins the leaves of each block in `parts`. Outside the units, a leaf makes a block. */
static bool gather_blocks(const WeftAnatomy *anatomy, GPtrArray *blocks, uint32_t *parts,
                          GError **error)
{
    const WeftFabric *fabric = anatomy->fabric;
    g_autofree bool *is_left_out = weft_slurm_hosts_left_out(fabric);
    g_autofree Block **by_place = g_new0(Block *, anatomy->unit_count + fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        const WeftNode *node = weft_anatomy_node(anatomy, anatomy->host_nodes[host]);
        if (node->role != WEFT_ROLE_COMPUTE || is_left_out[host])
            continue;
        uint32_t leaf = weft_host_switch(fabric, host);
        uint32_t first_leaf = weft_host_switch(fabric, g_array_index(node->hosts, uint32_t, 0));
        Block **block =
            &by_place[node->unit != WEFT_NONE ? node->unit : anatomy->unit_count + first_leaf];
        if (!*block) {
            *block = g_new(Block, 1);
            **block =
                (Block){ .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .leaf = leaf,
                         .has_one_leaf = true };
            g_ptr_array_add(blocks, *block);
        }
        if (!weft_slurm_add_node((*block)->nodes, node->name, error))
            return false;
        /* A stray cable into another unit does not bring the two together. */
        if (anatomy->switch_units[leaf] == node->unit)
            join(parts, leaf, (*block)->leaf);
        (*block)->has_one_leaf &= leaf == (*block)->leaf;
        (*block)->leaf = MIN((*block)->leaf, leaf);
    }
    return blocks->len > 0 ||
           weft_refuse(error, "the fabric has no compute host for Slurm to schedule");
}

static void group_at_level(const WeftTiers *tiers, uint32_t level, GPtrArray *blocks,
                           uint32_t *parts)
{
    const WeftFabric *fabric = tiers->fabric;
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t near = fabric->ports[port].device, far = weft_neighbour(fabric, port);
        if (weft_is_switch(fabric, far) && tiers->levels[near] == level &&
            tiers->levels[far] < level)
            join(parts, near, far);
    }
    g_autofree uint32_t *lowest = g_new(uint32_t, fabric->switch_count);
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        lowest[device] = WEFT_NONE;
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        uint32_t root = weft_find_root(parts, block->leaf);
        lowest[root] = MIN(lowest[root], block->leaf);
    }
    for (guint i = 0; i < blocks->len; i++) {
        Block *block = blocks->pdata[i];
        block->groups[level] = lowest[weft_find_root(parts, block->leaf)];
    }
}

static int compare_blocks(const void *first, const void *second)
{
    const Block *a = *(Block *const *)first, *b = *(Block *const *)second;
    for (uint32_t level = WEFT_MAX_LEVELS; level-- > 0;)
        if (a->groups[level] != b->groups[level])
            return weft_compare_numbers(&a->groups[level], &b->groups[level]);
    return weft_compare_numbers(&a->leaf, &b->leaf);
}

static bool starts_group(const GPtrArray *blocks, guint index, uint32_t level)
{
    const Block *block = blocks->pdata[index], *previous = blocks->pdata[index - 1];
    return block->groups[level] != previous->groups[level];
}

/* The blocks in each group of a level, if Slurm can say so: a power of two, in all but the last.
 * Otherwise 0. */
static guint group_size(const GPtrArray *blocks, uint32_t level)
{
    guint size = 1;
    while (size < blocks->len && !starts_group(blocks, size, level))
        size++;
    for (guint i = size; i < blocks->len; i++)
        if (starts_group(blocks, i, level) != (i % size == 0))
            return 0;
    return size < blocks->len && size <= LARGEST_GROUP && (size & (size - 1)) == 0 ? size : 0;
}

/* Where a node has all its adapters on one leaf, a leaf may hold too few nodes to plan jobs by. */
static bool are_too_small(const WeftAnatomy *anatomy, const GPtrArray *blocks)
{
    const guint fewest_nodes = 3;
    guint nodes = 0;
    for (guint i = 0; i < blocks->len; i++)
        nodes += g_hash_table_size(((const Block *)blocks->pdata[i])->nodes);
    const Block *first = blocks->pdata[0], *last = blocks->pdata[blocks->len - 1];
    return anatomy->rail_count > 1 && nodes < fewest_nodes * blocks->len &&
           first->groups[1] != last->groups[1];
}

static void merge_under_same_spines(GPtrArray *blocks)
{
    for (guint i = blocks->len - 1; i > 0; i--) {
        if (starts_group(blocks, i, 1))
            continue;
        Block *kept = blocks->pdata[i - 1];
        GHashTableIter nodes;
        void *node;
        for (g_hash_table_iter_init(&nodes, ((Block *)blocks->pdata[i])->nodes);
             g_hash_table_iter_next(&nodes, &node, NULL);) {
            g_hash_table_iter_steal(&nodes);
            g_hash_table_add(kept->nodes, node);
        }
        kept->has_one_leaf = false;
        g_ptr_array_remove_index(blocks, i);
    }
}

/* Some versions of Slurm do not start if a block has fewer nodes than the first size. */
static void write_sizes(GString *out, const GPtrArray *blocks, uint32_t level_count)
{
    guint base = G_MAXUINT;
    for (guint i = 0; i < blocks->len; i++)
        base = MIN(base, g_hash_table_size(((const Block *)blocks->pdata[i])->nodes));
    g_string_append_printf(out, "BlockSizes=%u", base);
    for (guint level = 1, last = 1; level < level_count; level++) {
        guint size = group_size(blocks, level);
        if (size > last)
            g_string_append_printf(out, ",%u", base * size);
        last = MAX(last, size);
    }
    g_string_append_c(out, '\n');
}

/* Blocks take their leaves' names only if those keep the order when the file is read back. */
static bool can_name_by_leaves(const WeftFabric *fabric, const GPtrArray *blocks)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *previous = "";
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        g_autofree char *leaf = weft_short_name(fabric, block->leaf);
        const char *name = weft_slurm_new_name(taken, leaf, i);
        if (!block->has_one_leaf || weft_compare_naturally(previous, name) > 0)
            return false;
        previous = name;
    }
    return true;
}

static void write_blocks(GString *out, const WeftFabric *fabric, const GPtrArray *blocks)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_string_append(out, "# topology.conf, for TopologyPlugin=topology/block\n");
    bool by_leaves = can_name_by_leaves(fabric, blocks);
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        g_autofree char *name =
            by_leaves ? weft_short_name(fabric, block->leaf) : g_strdup_printf("unit%u", i + 1);
        g_string_append_printf(out, "BlockName=%s Nodes=", weft_slurm_new_name(taken, name, i));
        weft_slurm_write_list(out, block->nodes);
        g_string_append_c(out, '\n');
    }
}

bool weft_write_slurm_blocks(GString *out, const WeftFabric *fabric, GError **error)
{
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(free_block);
    g_autofree uint32_t *parts = g_new(uint32_t, fabric->switch_count);
    uint32_t level_count = 1;
    for (uint32_t device = 0; device < fabric->switch_count; device++) {
        parts[device] = device;
        if (anatomy->tiers.levels[device] < WEFT_MAX_LEVELS)
            level_count = MAX(level_count, anatomy->tiers.levels[device] + 1);
    }
    if (!gather_blocks(anatomy, blocks, parts, error))
        return false;
    for (uint32_t level = 1; level < level_count; level++)
        group_at_level(&anatomy->tiers, level, blocks, parts);
    g_ptr_array_sort(blocks, compare_blocks);
    if (are_too_small(anatomy, blocks))
        merge_under_same_spines(blocks);
    write_blocks(out, fabric, blocks);
    write_sizes(out, blocks, level_count);
    return true;
}
