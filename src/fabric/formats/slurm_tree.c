#include "fabric/formats/slurm_tree.h"

#include "base/memory.h"
#include "fabric/builder.h"
#include "fabric/formats/subnet.h"
#include "fabric/host_list.h"

#include <string.h>

enum {
    CABLES_BETWEEN_MEMORY_CHECKS = 1 << 12,
    BYTES_PER_CABLE = 1200,
    MOST_DOUBLINGS = 15, /* Slurm's own limit */
};

typedef struct {
    WeftRecord *record;
    const char *children; /* NULL for an empty leaf */
    bool is_leaf;
} Definition;

struct WeftSlurmTree {
    WeftSubnet *subnet;
    GArray *definitions;
    guint block_count;
    uint64_t base_size; /* of a block, in nodes */
    uint32_t groupings; /* bit n is set if 2^n neighbouring blocks make a larger one */
    GHashTable *pairs;  /* that are cabled */
    const Definition *parent;
    uint32_t children_seen;
};

WeftSlurmTree *weft_slurm_tree_new(const WeftText *text, WeftNameMap *names)
{
    WeftSlurmTree tree = { .subnet = weft_subnet_new(text),
                           .definitions = g_array_new(false, false, sizeof(Definition)),
                           .pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    tree.subnet->names = names;
    return g_memdup2(&tree, sizeof tree);
}

void weft_slurm_tree_free(WeftSlurmTree *tree)
{
    weft_subnet_free(tree->subnet);
    g_array_unref(tree->definitions);
    g_hash_table_unref(tree->pairs);
    g_free(tree);
}

/* Some generators name devices by GUID: 0x2c9030000a1, or S-0002c903000000a1. */
static uint64_t guid_in(const char *name)
{
    uint64_t guid = 0;
    bool is_id = strlen(name) == strlen("S-0123456789abcdef") && name[1] == '-';
    if (is_id || g_ascii_strncasecmp(name, "0x", 2) == 0)
        g_ascii_string_to_unsigned(name + 2, 16, 0, UINT64_MAX, &guid, NULL);
    return guid;
}

/* A switch may have the name of a node. */
static char *switch_id(const char *name)
{
    return g_strconcat("switch ", name, NULL);
}

static const char *keep(const WeftSlurmTree *tree, const char *text)
{
    return text && *text ? g_string_chunk_insert(tree->subnet->strings, text) : NULL;
}

bool weft_slurm_add(WeftSlurmTree *tree, WeftSlurmEntry entry, GError **error)
{
    if (tree->block_count != (entry.is_block ? tree->definitions->len : 0))
        return weft_refuse(error, "a topology has switches or blocks, not both; keep one kind");
    g_autofree char *id = switch_id(entry.name);
    const WeftRecord *known = g_hash_table_lookup(tree->subnet->records_by_id, id);
    if (known)
        return weft_refuse(error, "line %zu already defines the %s '%.200s'; join the two lines",
                           known->line, entry.is_block ? "block" : "switch", entry.name);
    WeftRecord record = { .kind = WEFT_RECORD_SWITCH,
                          .id = keep(tree, id),
                          .identity = { .description = keep(tree, entry.name),
                                        .guid = guid_in(entry.name) },
                          .port_count = 1,
                          .line = entry.line };
    Definition definition = { .record = weft_subnet_add_record(tree->subnet, record, error),
                              .children = keep(tree, entry.nodes ? entry.nodes : entry.switches),
                              .is_leaf = entry.nodes != NULL };
    g_array_append_val(tree->definitions, definition);
    tree->block_count += entry.is_block;
    return definition.record != NULL;
}

bool weft_slurm_add_block_size(WeftSlurmTree *tree, const char *text, GError **error)
{
    uint64_t size = 0;
    if (g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &size, NULL) && !tree->base_size)
        tree->base_size = size;
    for (uint32_t doublings = 0; size && doublings <= MOST_DOUBLINGS; doublings++) {
        if (size == tree->base_size << doublings) {
            tree->groupings |= 1U << doublings;
            return true;
        }
    }
    return weft_refuse(error,
                       "'%.40s' is no block size; give a number of nodes, and then that number "
                       "times powers of two, as in 18,36,144",
                       text);
}

static WeftRecord *find_child(const WeftSlurmTree *tree, const char *name, GError **error)
{
    WeftSubnet *subnet = tree->subnet;
    if (tree->parent->is_leaf && !strchr(name, ' ')) {
        WeftRecord node = { .kind = WEFT_RECORD_ADAPTER,
                            .id = g_string_chunk_insert(subnet->strings, name),
                            .identity = { .guid = guid_in(name) },
                            .port_count = 1,
                            .line = tree->parent->record->line };
        return weft_subnet_add_record(subnet, node, error);
    }
    g_autofree char *id = switch_id(name);
    WeftRecord *child = g_hash_table_lookup(subnet->records_by_id, id);
    if (tree->parent->is_leaf)
        weft_refuse(error, "'%s' holds a blank; separate nodes with commas", name);
    else if (!child)
        weft_refuse(error,
                    "no line defines the switch '%s'; add SwitchName=%s, or correct the name", name,
                    name);
    else if (child == tree->parent->record)
        weft_refuse(error, "the switch '%s' lists itself; remove it from its own Switches", name);
    else
        return child;
    return NULL;
}

static WeftCableEnd next_end(WeftRecord *record, size_t line)
{
    record->port_count = g_hash_table_size(record->ends) + 1;
    return (WeftCableEnd){ .record = record,
                           .identity = { .port_number = record->port_count },
                           .line = line };
}

static bool add_child(const char *name, void *context, GError **error)
{
    WeftSlurmTree *tree = context;
    WeftRecord *parent = tree->parent->record, *child = find_child(tree, name, error);
    if (!child)
        return false;
    bool in_order = strcmp(parent->id, child->id) < 0;
    bool is_new = g_hash_table_add(tree->pairs, g_strjoin("\n", in_order ? parent->id : child->id,
                                                          in_order ? child->id : parent->id, NULL));
    guint ports = MAX(g_hash_table_size(parent->ends), g_hash_table_size(child->ends)) + is_new;
    if (++tree->children_seen > WEFT_MAX_RADIX || ports > WEFT_MAX_RADIX)
        return weft_refuse(error, "a switch or node may have at most %d cables", WEFT_MAX_RADIX);
    if (!is_new)
        return true;
    guint cables = g_hash_table_size(tree->pairs);
    return (cables % CABLES_BETWEEN_MEMORY_CHECKS != 0 ||
            weft_memory_check((double)cables * BYTES_PER_CABLE, "this topology", error)) &&
           weft_subnet_add_cable(tree->subnet, next_end(parent, parent->line),
                                 next_end(child, parent->line), error);
}

static bool add_cables(WeftSlurmTree *tree, bool of_leaves, GError **error)
{
    for (guint i = 0; i < tree->definitions->len; i++) {
        tree->parent = &g_array_index(tree->definitions, Definition, i);
        tree->children_seen = 0;
        g_autoptr(GError) cause = NULL;
        if (tree->parent->children && tree->parent->is_leaf == of_leaves &&
            !weft_host_list_each(tree->parent->children, add_child, tree, &cause))
            return weft_refuse_line(error, tree->subnet->text, tree->parent->record->line, "%s",
                                    cause->message);
    }
    return true;
}

/* Replaces the records from `first` up to `end` with a new switch above them. */
static bool join_records(WeftSlurmTree *tree, GPtrArray *tops, guint first, guint end,
                         const char *name, GError **error)
{
    size_t line = ((WeftRecord *)tops->pdata[first])->line;
    WeftRecord record = {
        .kind = WEFT_RECORD_SWITCH, .id = keep(tree, name), .port_count = 1, .line = line
    };
    WeftRecord *parent = weft_subnet_add_record(tree->subnet, record, error);
    if (!parent)
        return false;
    if (end - first >= WEFT_MAX_RADIX)
        return weft_refuse_line(error, tree->subnet->text, line,
                                "a block may be made of at most %d others", WEFT_MAX_RADIX - 1);
    for (guint i = first; i < end; i++) {
        if (!weft_subnet_add_cable(tree->subnet, next_end(parent, line),
                                   next_end(tops->pdata[i], line), error))
            return false;
    }
    tops->pdata[first] = parent;
    return true;
}

static bool join_blocks(WeftSlurmTree *tree, GError **error)
{
    guint count = tree->block_count, joined = 1; /* blocks below each of the tops */
    g_autoptr(GPtrArray) tops = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(tops, g_array_index(tree->definitions, Definition, i).record);
    for (guint size = 2; tops->len > 1; size *= 2) {
        if (size < count && !(tree->groupings & size))
            continue;
        guint step = size / joined, made = 0;
        for (guint first = 0; first < tops->len; first += step) {
            /* The blank keeps it apart from every name in the file. */
            g_autofree char *name =
                g_strdup_printf("blocks %u-%u", made * size + 1, (made + 1) * size);
            if (!join_records(tree, tops, first, MIN(first + step, tops->len), name, error))
                return false;
            tops->pdata[made++] = tops->pdata[first];
        }
        g_ptr_array_set_size(tops, (int)made);
        joined = size;
    }
    return true;
}

WeftFabric *weft_slurm_tree_build(WeftSlurmTree *tree, GError **error)
{
    if (!add_cables(tree, true, error) || !add_cables(tree, false, error) ||
        !join_blocks(tree, error) || !weft_subnet_join(tree->subnet, error))
        return NULL;
    WeftFabric *fabric = weft_subnet_build(tree->subnet, error);
    if (fabric)
        weft_add_warning(
            fabric, "no-cable-counts", WEFT_NONE, "%s; for bandwidth and congestion, use a dump",
            tree->block_count
                ? "Slurm's blocks name no switch or cable, so each block counts as a switch, with "
                  "one more above each larger block and above them all"
                : "a Slurm topology has no cable counts, port numbers or rates, so each "
                  "pair gets one cable");
    return fabric;
}
