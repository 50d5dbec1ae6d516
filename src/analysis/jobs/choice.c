/* Nodes on the same leaves are alike, so a choice is how many to take from each such group. The
 * search packs the groups of each subtree, then moves nodes between groups while that helps. */
#include "analysis/jobs/choice.h"

#include <math.h>

/* As weft_carrier_work counts it: about half a second. */
static const double work_budget = 4e7;

typedef struct {
    GArray *nodes;   /* soundest first */
    uint32_t leaf;   /* of its first rail */
    uint32_t fewest; /* its nodes that are sounder than some that must be taken */
} Group;

typedef struct {
    double keys[5]; /* lower is better, and the first matters most */
} Score;

typedef struct {
    const WeftCrowd *crowds;
    size_t crowd_count;
    const WeftCluster *cluster;
    GArray *groups; /* largest first */
    uint32_t count;
    uint32_t *best; /* taken from each group */
    Score best_score;
    double last_work;
} Search;

typedef struct {
    uint32_t node;
    double health; /* see standing */
} Candidate;

static Group *group_at(const Search *search, uint32_t index)
{
    return &g_array_index(search->groups, Group, index);
}

static int soundest_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    return (a->health < b->health) - (a->health > b->health);
}

static int largest_first(const void *first, const void *second)
{
    const Group *a = first, *b = second;
    return (int)b->nodes->len - (int)a->nodes->len;
}

static void clear_group(void *group)
{
    g_array_unref(((Group *)group)->nodes);
}

static uint32_t first_leaf(const WeftCluster *cluster, uint32_t node)
{
    const GArray *hosts = weft_anatomy_node(cluster->anatomy, node)->hosts;
    uint32_t leaf = WEFT_NONE;
    for (guint i = 0; i < hosts->len; i++)
        leaf = MIN(leaf,
                   weft_host_switch(cluster->anatomy->fabric, g_array_index(hosts, uint32_t, i)));
    return leaf;
}

/* A node that no finding names comes before any that one does, and last come those that cannot
 * work. Within each of these grades, the rate of its adapters decides. */
static double standing(const WeftCluster *cluster, uint32_t node)
{
    const WeftSuspect *suspect = weft_suspect(&cluster->suspects, node);
    double health = weft_node_health(cluster, node);
    if (health == 0 || suspect->is_unusable)
        return health;
    return health + (suspect->findings ? 1 : 2);
}

/* Nodes less sound than the last that is needed are left out. */
static void gather_groups(Search *search, const GArray *free)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < free->len; i++) {
        uint32_t node = g_array_index(free, uint32_t, i);
        g_array_append_vals(candidates, (&(Candidate){ node, standing(search->cluster, node) }), 1);
    }
    g_array_sort(candidates, soundest_first);
    double least = g_array_index(candidates, Candidate, search->count - 1).health;
    g_autofree uint32_t *places = g_new0(uint32_t, search->cluster->anatomy->fabric->switch_count);
    for (guint i = 0;
         i < candidates->len && g_array_index(candidates, Candidate, i).health >= least; i++) {
        Candidate candidate = g_array_index(candidates, Candidate, i);
        uint32_t leaf = first_leaf(search->cluster, candidate.node);
        if (places[leaf] == 0)
            places[leaf] =
                g_array_append_vals(search->groups, &(Group){ weft_numbers_new(), leaf, 0 }, 1)
                    ->len;
        Group *group = group_at(search, places[leaf] - 1);
        weft_numbers_add(group->nodes, candidate.node);
        group->fewest += candidate.health > least;
    }
    g_array_sort(search->groups, largest_first);
}

static GArray *list_nodes(const Search *search, const uint32_t *taken)
{
    GArray *nodes = weft_numbers_new();
    for (guint i = 0; i < search->groups->len; i++)
        g_array_append_vals(nodes, group_at(search, i)->nodes->data, taken[i]);
    return nodes;
}

static Score score_of(const Search *search, const uint32_t *taken)
{
    const WeftCluster *cluster = search->cluster;
    g_autoptr(GArray) nodes = list_nodes(search, taken);
    g_auto(WeftJob) job = weft_job_new(cluster, nodes, NULL);
    double share = 0, left = 0, hops = 0;
    for (size_t i = 0; i < search->crowd_count; i++) {
        const WeftCrowd *crowd = &search->crowds[i];
        g_auto(WeftLoads) loads = weft_job_loads(crowd->carrier, &job, crowd->pattern);
        share += weft_job_share(cluster, &job, &loads, crowd->loads) / (double)search->crowd_count;
        for (uint32_t port = 0; port < cluster->routed.fabric->port_count; port++)
            hops += loads.by_port[port];
    }
    for (guint i = 0; i < search->groups->len; i++)
        left += taken[i] ? group_at(search, i)->nodes->len - taken[i] : 0;
    return (Score){ { -round(1000 * share), weft_job_spread(cluster, &job, 0),
                      weft_job_spread(cluster, &job, 1), left, round(1000 * hops) } };
}

static bool is_better(Score score, Score other)
{
    for (size_t i = 0; i < G_N_ELEMENTS(score.keys); i++)
        if (score.keys[i] != other.keys[i])
            return score.keys[i] < other.keys[i];
    return false;
}

static bool has_time(const Search *search)
{
    return weft_carrier_work(search->crowds->carrier) < search->last_work;
}

/* Returns whether it is the best so far. */
static bool consider(Search *search, const uint32_t *taken)
{
    Score score = score_of(search, taken);
    if (!is_better(score, search->best_score))
        return false;
    search->best_score = score;
    memcpy(search->best, taken, search->groups->len * sizeof *taken);
    return true;
}

/* The largest groups, and last the smallest that holds the rest. Those in the subtree come first.
 * `subtrees` is NULL for the whole fabric. */
static void pack(Search *search, const uint32_t *subtrees, uint32_t subtree)
{
    g_autofree uint32_t *taken = g_new0(uint32_t, search->groups->len);
    uint32_t wanted = search->count;
    for (guint i = 0; i < search->groups->len; i++)
        wanted -= taken[i] = group_at(search, i)->fewest;
    for (int outside = 0; outside < 2; outside++) {
        uint32_t last = WEFT_NONE;
        for (guint i = 0; i < search->groups->len && wanted > 0; i++) {
            const Group *group = group_at(search, i);
            uint32_t room = group->nodes->len - taken[i];
            if (outside != (subtrees && subtrees[group->leaf] != subtree))
                continue;
            if (room >= wanted) {
                last = i;
            } else if (last == WEFT_NONE) {
                taken[i] += room;
                wanted -= room;
            }
        }
        if (last != WEFT_NONE) {
            taken[last] += wanted;
            wanted = 0;
        }
    }
    consider(search, taken);
}

static void pack_subtrees(Search *search, const uint32_t *subtrees)
{
    g_autofree bool *is_tried = g_new0(bool, search->cluster->anatomy->fabric->switch_count);
    for (guint i = 0; i < search->groups->len && has_time(search); i++) {
        uint32_t subtree = subtrees[group_at(search, i)->leaf];
        if (subtree != WEFT_NONE && !is_tried[subtree]) {
            is_tried[subtree] = true;
            pack(search, subtrees, subtree);
        }
    }
}

/* As many nodes as can go, then half of that, down to one. */
static bool try_moves(Search *search, uint32_t from, uint32_t to)
{
    uint32_t most = MIN(search->best[from] - group_at(search, from)->fewest,
                        group_at(search, to)->nodes->len - search->best[to]);
    for (uint32_t moved = most; moved > 0 && has_time(search);
         moved = moved > 4 ? moved / 2 : moved - 1) {
        g_autofree uint32_t *taken = g_memdup2(search->best, search->groups->len * sizeof *taken);
        taken[from] -= moved;
        taken[to] += moved;
        if (consider(search, taken))
            return true;
    }
    return false;
}

static bool improve(Search *search)
{
    bool is_improved = false;
    for (guint from = 0; from < search->groups->len; from++)
        for (guint to = 0; to < search->groups->len && search->best[from] > 0; to++)
            is_improved |= to != from && try_moves(search, from, to);
    return is_improved;
}

GArray *weft_choose_nodes(const WeftCrowd *crowds, size_t crowd_count, const GArray *free,
                          uint32_t count)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Group));
    g_array_set_clear_func(groups, clear_group);
    Search search = { crowds,
                      crowd_count,
                      crowds->cluster,
                      groups,
                      count,
                      .best_score = { { INFINITY } },
                      .last_work = weft_carrier_work(crowds->carrier) + work_budget };
    gather_groups(&search, free);
    g_autofree uint32_t *best = search.best = g_new0(uint32_t, groups->len);
    pack(&search, NULL, 0);
    for (guint level = search.cluster->subtrees->len; level-- > 0;)
        pack_subtrees(&search, search.cluster->subtrees->pdata[level]);
    while (improve(&search))
        continue;
    return list_nodes(&search, best);
}
