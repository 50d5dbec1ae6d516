#include "machines/flow_trees.h"

#include "network/links/sustained.h"

#include <math.h>

/* Runs side by side share a plan, and so its trees. */
struct WeftFlowTrees {
    const WeftNetworkParameters *network;
    const WeftTreeMaker *maker;
    const void *context;
    GHashTable *by_key;
    GMutex mutex;
};

static uint32_t *take_list(GArray *list, uint32_t *count)
{
    *count = list->len;
    return (void *)g_array_free(list, false);
}

static WeftFlowTree *draw_tree(const WeftFlowClass *class, const WeftMessage *message)
{
    const WeftFlowTrees *trees = class->trees;
    WeftTreeDraft draft = { trees->network,
                            { .mtu_bytes = class->mtu_bytes,
                              .overhead_bytes = class->overhead_bytes,
                              .most_bits_per_s = INFINITY },
                            g_array_new(false, false, sizeof(uint32_t)),
                            g_array_new(false, false, sizeof(uint32_t)),
                            g_array_new(false, false, sizeof(uint32_t)) };
    trees->maker->draw(trees->context, message, &draft);
    draft.tree.receiver_count = draft.receivers->len;
    g_array_append_vals(draft.receivers, draft.bystanders->data, draft.bystanders->len);
    g_array_unref(draft.bystanders);
    draft.tree.ports = take_list(draft.ports, &draft.tree.port_count);
    draft.tree.hosts = take_list(draft.receivers, &draft.tree.host_count);
    return g_memdup2(&draft.tree, sizeof draft.tree);
}

static void free_tree(void *context)
{
    WeftFlowTree *tree = context;
    g_free(tree->ports);
    g_free(tree->hosts);
    g_free(tree);
}

static const WeftFlowTree *tree_of(const WeftFlowClass *class, const WeftMessage *message)
{
    WeftFlowTrees *trees = class->trees;
    uint64_t key = 0;
    if (!trees->maker->identify(message, &key))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trees->mutex);
    WeftFlowTree *tree = g_hash_table_lookup(trees->by_key, &key);
    if (!tree) {
        tree = draw_tree(class, message);
        g_hash_table_insert(trees->by_key, g_memdup2(&key, sizeof key), tree);
    }
    return tree;
}

void weft_flow_class_take_trees(WeftFlowClass *class, const WeftNetworkParameters *network,
                                const WeftTreeMaker *maker, const void *context)
{
    class->tree = tree_of;
    class->trees = g_new(WeftFlowTrees, 1);
    *class->trees = (WeftFlowTrees){ network, maker, context,
                                     .by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal,
                                                                     g_free, free_tree) };
    g_mutex_init(&class->trees->mutex);
}

void weft_flow_trees_free(WeftFlowTrees *trees)
{
    g_hash_table_unref(trees->by_key);
    g_mutex_clear(&trees->mutex);
    g_free(trees);
}

static double packet_ps(const WeftTreeDraft *draft, uint32_t port)
{
    return weft_sending_ps(draft->tree.mtu_bytes + draft->tree.overhead_bytes,
                           draft->network->bits_per_s[port]);
}

static WeftTime hop_ps(const WeftTreeDraft *draft, uint32_t port)
{
    const WeftFabric *fabric = draft->network->routing->fabric;
    bool is_stored = draft->network->forwarding == WEFT_FORWARDING_STORE_AND_FORWARD &&
                     weft_is_switch(fabric, weft_neighbour(fabric, port));
    return weft_link_hop_ps(draft->network, port) +
           (is_stored ? llround(packet_ps(draft, port)) : 0);
}

/* WEFT_NONE if the link leads to a switch. */
static uint32_t host_beyond(const WeftTreeDraft *draft, uint32_t port)
{
    const WeftFabric *fabric = draft->network->routing->fabric;
    uint32_t device = weft_neighbour(fabric, port);
    return weft_is_switch(fabric, device) ? WEFT_NONE : device - fabric->switch_count;
}

WeftTime weft_draft_link(WeftTreeDraft *draft, uint32_t port)
{
    uint32_t host = host_beyond(draft, port);
    g_array_append_val(draft->ports, port);
    if (host != WEFT_NONE)
        g_array_append_val(draft->receivers, host);
    return hop_ps(draft, port);
}

typedef struct {
    WeftTreeDraft *draft;
    const WeftCombiningTree *tree;
    uint32_t giver, taker;
    WeftTime combine_ps;
} Wave;

/* The part of a wave below some switch or link. */
typedef struct {
    WeftTime longest_ps;
    bool has_data;
} Branch;

static Branch end_at_host(const Wave *wave, WeftBranchRole role, uint32_t host)
{
    if (role == WEFT_BRANCH_CONTRIBUTES)
        return (Branch){ .has_data = wave->giver == WEFT_NONE || host == wave->giver };
    bool gets_data = wave->taker == WEFT_NONE ? host != wave->giver : host == wave->taker;
    if (!gets_data)
        g_array_append_val(wave->draft->bystanders, host);
    return (Branch){ .has_data = gets_data };
}

/* Links without data carry only tokens, which take their time but no share. */
static Branch follow(const Wave *wave, WeftBranchRole role, uint32_t at)
{
    const WeftFabric *fabric = wave->draft->network->routing->fabric;
    Branch all = { 0 };
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        if (!(wave->tree->roles[port] & role))
            continue;
        uint32_t host = host_beyond(wave->draft, port);
        Branch below = host == WEFT_NONE ? follow(wave, role, weft_neighbour(fabric, port))
                                         : end_at_host(wave, role, host);
        uint32_t sender = role == WEFT_BRANCH_CONTRIBUTES ? fabric->ports[port].peer : port;
        below.longest_ps +=
            below.has_data ? weft_draft_link(wave->draft, sender) : hop_ps(wave->draft, sender);
        all = (Branch){ MAX(all.longest_ps, below.longest_ps), all.has_data || below.has_data };
    }
    all.longest_ps += role == WEFT_BRANCH_CONTRIBUTES ? wave->combine_ps : 0;
    return all;
}

WeftTime weft_draft_combining(WeftTreeDraft *draft, const WeftCombiningTree *tree, uint32_t giver,
                              uint32_t taker, WeftTime combine_ps)
{
    Wave wave = { draft, tree, giver, taker, combine_ps };
    WeftTime up_ps = follow(&wave, WEFT_BRANCH_CONTRIBUTES, tree->root).longest_ps;
    return up_ps + follow(&wave, WEFT_BRANCH_RECEIVES, tree->root).longest_ps;
}

/* Such a message's route is its kind of collective, and its destination the root's host. */
static bool identify_group(const WeftMessage *message, uint64_t *key)
{
    *key = (uint64_t)message->group << 32 |
           (message->destination * WEFT_COLLECTIVE_KIND_COUNT + message->route);
    return message->addressing == WEFT_TO_GROUP;
}

static void draw_group(const void *context, const WeftMessage *message, WeftTreeDraft *draft)
{
    const WeftGroups *groups = context;
    const WeftGroup *group = weft_groups_find(groups, message->traffic_class, message->group);
    uint32_t root = message->destination;
    WeftFlowTree *tree = &draft->tree;
    tree->combines = true;
    tree->delay_ps = weft_draft_combining(
        draft, group->tree, message->route == WEFT_BROADCAST ? root : WEFT_NONE,
        message->route == WEFT_REDUCE ? root : WEFT_NONE, groups->combine_ps);
    double answered_ps =
        (double)tree->delay_ps + packet_ps(draft, weft_host_port(groups->fabric, root));
    tree->most_bits_per_s =
        8.0 * group->window_packets * tree->mtu_bytes * WEFT_PS_PER_S / answered_ps;
}

const WeftTreeMaker weft_group_trees = { identify_group, draw_group };
