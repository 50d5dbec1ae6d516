#include "workload/placement.h"

#include "base/memory.h"
#include "base/random.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"
#include "workload/gpu_seating.h"
#include "workload/nccl/costs.h"
#include "workload/patterns.h"
#include "workload/traces/trace.h"

enum {
    PLANNING_BYTES_A_RANK = 128,
    MOST_RANKS = 1 << 24,
};

typedef struct {
    const char *name;
    /* Optional. Puts the hosts in the order in which they are taken. */
    void (*arrange)(GArray *hosts, const WeftFabric *fabric, uint64_t seed);
    bool shares_hosts;
} Policy;

static int compare_turns(const void *first, const void *second, void *context)
{
    const uint32_t *turns = context;
    uint32_t a = turns[*(const uint32_t *)first], b = turns[*(const uint32_t *)second];
    return (a > b) - (a < b);
}

/* The first host of every leaf, then the second of each, and so on. GLib's sort is stable. */
static void deal_over_leaves(GArray *hosts, const WeftFabric *fabric, uint64_t seed G_GNUC_UNUSED)
{
    g_autofree uint32_t *dealt = g_new0(uint32_t, fabric->switch_count);
    g_autofree uint32_t *turns = g_new0(uint32_t, fabric->host_count);
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        turns[host] = dealt[weft_host_switch(fabric, host)]++;
    }
    g_array_sort_with_data(hosts, compare_turns, turns);
}

static void shuffle(GArray *hosts, const WeftFabric *fabric G_GNUC_UNUSED, uint64_t seed)
{
    for (uint32_t i = 1; i < hosts->len; i++) {
        uint32_t other =
            weft_random_below(weft_draw(seed, i, WEFT_DRAW_PLACEMENT, 0).words[0], i + 1);
        uint32_t host = g_array_index(hosts, uint32_t, i);
        g_array_index(hosts, uint32_t, i) = g_array_index(hosts, uint32_t, other);
        g_array_index(hosts, uint32_t, other) = host;
    }
}

/* Every second node, and then those between, which are thus left to the next job. */
static void alternate_nodes(GArray *hosts, const WeftFabric *fabric, uint64_t seed G_GNUC_UNUSED)
{
    g_autofree uint32_t *places = g_new0(uint32_t, fabric->host_count); /* of nodes, from 1 */
    g_autofree uint32_t *turns = g_new0(uint32_t, fabric->host_count);
    uint32_t node_count = 0;
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        uint32_t *place = &places[weft_first_host_of_node(fabric, host)];
        if (*place == 0)
            *place = ++node_count;
        turns[host] = (*place - 1) % 2;
    }
    g_array_sort_with_data(hosts, compare_turns, turns);
}

static const Policy policies[] = {
    { .name = "packed" },
    { .name = "spread", .arrange = deal_over_leaves },
    { .name = "random", .arrange = shuffle },
    { .name = "listed", .shares_hosts = true },
    { .name = "interleaved", .arrange = alternate_nodes },
};

static const char *policy_name_at(size_t index)
{
    return index < G_N_ELEMENTS(policies) ? policies[index].name : NULL;
}

const WeftSetting weft_job_settings[] = {
    { "job.ranks", WEFT_SETTING_COUNT, "auto", 1, MOST_RANKS, .is_per_class = true,
      .help = "ranks of a job; auto: those of its trace or motif, or all that its hosts hold" },
    { "job.ranks_per_host", WEFT_SETTING_COUNT, "1", 1, WEFT_MOST_RANKS_A_HOST,
      .is_per_class = true, .help = "consecutive ranks that share a host" },
    { "job.placement", WEFT_SETTING_CHOICE, "auto", .choices = policy_name_at, .is_per_class = true,
      .help = "which of traffic.hosts a job gets; auto: packed, if it is placed at all" },
    { "job.start", WEFT_SETTING_TIME, "0s", 0, 1e18, .is_per_class = true,
      .help = "simulated time at which a job begins" },
    { "job.slowdown", WEFT_SETTING_FLAG, "true",
      .help = "whether each job that has company is also run alone, to find its slowdown" },
    { "job.patience", WEFT_SETTING_TIME, "auto", 1, 1e18,
      .help = "time without progress in any job that stops the background; auto: 1ms or more" },
    { 0 },
};

static const Policy *policy_of(const WeftSettings *settings)
{
    return weft_settings_is_auto(settings, "job.placement")
               ? policies
               : &policies[weft_settings_choice(settings, "job.placement")];
}

bool weft_has_ranks(const WeftSettings *settings)
{
    const WeftPattern *pattern = weft_chosen_pattern(settings);
    return weft_has_trace(settings) || pattern->motif || pattern->collective;
}

bool weft_asks_for_placement(const WeftSettings *settings)
{
    return weft_has_trace(settings) || weft_chosen_pattern(settings)->motif ||
           (weft_has_ranks(settings) &&
            (weft_node_gpus(settings) > 0 || weft_uses_nccl(settings))) ||
           !weft_settings_is_auto(settings, "job.ranks") ||
           !weft_settings_is_auto(settings, "job.placement") ||
           weft_settings_count(settings, "job.ranks_per_host") > 1;
}

bool weft_placement_is_listed(const WeftSettings *settings)
{
    return policy_of(settings)->shares_hosts;
}

typedef struct {
    uint32_t listed, taken, cut_off;
} Census;

static Census keep_free_hosts(GArray *hosts, const WeftHostPool *pool, const Policy *policy)
{
    Census census = { .listed = hosts->len };
    uint32_t kept = 0;
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        if (pool->is_cut_off && pool->is_cut_off[host])
            census.cut_off++;
        else if (pool->is_taken && pool->is_taken[host] && !policy->shares_hosts)
            census.taken++;
        else
            g_array_index(hosts, uint32_t, kept++) = host;
    }
    g_array_set_size(hosts, kept);
    return census;
}

static bool refuse_too_few(uint32_t ranks, uint32_t each, Census census, GError **error)
{
    uint32_t needed = (ranks + each - 1) / each;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text, "the job needs %u host%s, for %u %s at %u a host, but traffic.hosts has %u", needed,
        needed == 1 ? "" : "s", ranks, ranks == 1 ? "rank" : "ranks", each, census.listed);
    if (census.taken)
        g_string_append_printf(text, ", and other classes have taken %u", census.taken);
    if (census.cut_off)
        g_string_append_printf(text, ", and faults cut off %u", census.cut_off);
    return weft_refuse(error,
                       "%s; give it more hosts or fewer ranks, or raise job.ranks_per_host%s",
                       text->str, census.taken ? ", or share hosts with job.placement=listed" : "");
}

static bool count_ranks(WeftPlacement *placement, const WeftSettings *settings, uint32_t own_ranks,
                        uint64_t room, GError **error)
{
    uint64_t count = own_ranks ? own_ranks : MAX(room, 1);
    if (!weft_settings_is_auto(settings, "job.ranks"))
        count = weft_settings_count(settings, "job.ranks");
    if (own_ranks && count != own_ranks)
        return weft_refuse(error, "job.ranks is %s, but the workload has %u ranks; leave it out",
                           weft_settings_text(settings, "job.ranks"), own_ranks);
    placement->rank_count = (uint32_t)count;
    if (count > MOST_RANKS)
        return weft_refuse(error, "a job may have %d ranks at most; set job.ranks", MOST_RANKS);
    return weft_memory_check((double)count * PLANNING_BYTES_A_RANK, "a job of so many ranks",
                             error);
}

/* A node's free hosts, in the order of the list. */
typedef struct {
    uint32_t next;        /* after this host */
    uint32_t last, count; /* kept by the node's lowest host */
} Sibling;

/* Leaves in the list only the first host of each node that has as many as the ranks can use, and
 * returns that number. Returns 1 and leaves the list alone if such nodes are too few. */
static uint32_t keep_whole_nodes(GArray *hosts, const WeftFabric *fabric, uint32_t nic_count,
                                 uint32_t needed, Sibling *siblings)
{
    g_autoptr(GArray) firsts = g_array_new(false, false, sizeof(uint32_t));
    uint32_t rail_count = 1, kept = 0;
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        Sibling *node = &siblings[weft_first_host_of_node(fabric, host)];
        if (node->count++ == 0)
            g_array_append_val(firsts, host);
        else
            siblings[node->last].next = host;
        node->last = host;
        rail_count = MAX(rail_count, MIN(node->count, nic_count));
    }
    for (guint i = 0; i < firsts->len; i++) {
        uint32_t host = g_array_index(firsts, uint32_t, i);
        if (siblings[weft_first_host_of_node(fabric, host)].count >= rail_count)
            g_array_index(firsts, uint32_t, kept++) = host;
    }
    if (kept < needed)
        return 1;
    g_array_append_vals(g_array_set_size(hosts, 0), firsts->data, kept);
    return rail_count;
}

static GArray *list_hosts(const WeftHostPool *pool, const WeftSettings *settings, GError **error)
{
    GArray *hosts =
        weft_list_hosts(pool->fabric, weft_settings_text(settings, "traffic.hosts"), error);
    if (!hosts)
        g_prefix_error(error, "traffic.hosts: ");
    return hosts;
}

static bool place_on_hosts(WeftPlacement *placement, const WeftHostPool *pool,
                           const WeftSettings *settings, uint32_t own_ranks, uint32_t nic_count,
                           uint64_t seed, GError **error)
{
    const WeftFabric *fabric = pool->fabric;
    g_autoptr(GArray) hosts = list_hosts(pool, settings, error);
    if (!hosts)
        return false;
    Census census = keep_free_hosts(hosts, pool, policy_of(settings));
    uint32_t each = (uint32_t)weft_settings_count(settings, "job.ranks_per_host");
    if (!count_ranks(placement, settings, own_ranks, (uint64_t)hosts->len * each, error))
        return false;
    uint32_t needed = (placement->rank_count + each - 1) / each;
    if (needed > hosts->len)
        return refuse_too_few(placement->rank_count, each, census, error);
    g_autofree Sibling *siblings = g_new0(Sibling, fabric->host_count);
    if (nic_count > 1)
        placement->rail_count = keep_whole_nodes(hosts, fabric, nic_count, needed, siblings);
    if (policy_of(settings)->arrange)
        policy_of(settings)->arrange(hosts, fabric, seed);
    size_t count = (size_t)placement->rank_count * placement->rail_count;
    placement->hosts = g_new(uint32_t, count);
    for (uint32_t rank = 0; rank < placement->rank_count; rank++)
        placement->hosts[rank] = g_array_index(hosts, uint32_t, rank / each);
    for (size_t i = placement->rank_count; i < count; i++)
        placement->hosts[i] = siblings[placement->hosts[i - placement->rank_count]].next;
    placement->seats =
        weft_seats_on_hosts(fabric, settings, placement->hosts, placement->rank_count);
    return true;
}

/* Nodes are taken whole, in the order in which the policy comes to the first of their hosts. */
static GArray *seat_free_gpus(const WeftHostPool *pool, const WeftSettings *settings, uint64_t seed,
                              GError **error)
{
    g_autoptr(GArray) hosts = list_hosts(pool, settings, error);
    if (!hosts ||
        !weft_memory_check((double)hosts->len * weft_node_gpus(settings) * sizeof(WeftSeat),
                           "a job on so many GPUs", error))
        return NULL;
    const Policy *policy = policy_of(settings);
    keep_free_hosts(hosts, &(WeftHostPool){ pool->fabric, .is_taken = pool->is_taken }, policy);
    if (policy->arrange)
        policy->arrange(hosts, pool->fabric, seed);
    return weft_seat_gpus(pool, settings, hosts);
}

bool weft_lacks_adapters(const WeftHostPool *pool, const WeftSettings *settings)
{
    if (!weft_has_ranks(settings) || weft_settings_is_auto(settings, "node.rate") ||
        weft_settings_count(settings, "job.ranks_per_host") > 1 ||
        (!pool->fabric->inventory && !pool->is_cut_off))
        return false;
    g_autoptr(GArray) seats = seat_free_gpus(pool, settings, 0, NULL);
    for (guint i = 0; seats && i < seats->len; i++)
        if (g_array_index(seats, WeftSeat, i).borrows)
            return true;
    return false;
}

static bool place_on_gpus(WeftPlacement *placement, const WeftHostPool *pool,
                          const WeftSettings *settings, uint32_t own_ranks, uint64_t seed,
                          GError **error)
{
    if (weft_settings_count(settings, "job.ranks_per_host") > 1)
        return weft_refuse(error, "job.ranks_per_host: these nodes have a rank on each GPU; leave "
                                  "it out, and set node.gpus");
    g_autoptr(GArray) seats = seat_free_gpus(pool, settings, seed, error);
    if (!seats || !count_ranks(placement, settings, own_ranks, seats->len, error))
        return false;
    if (placement->rank_count > seats->len)
        return weft_refuse(error,
                           "the job needs %u %s, but traffic.hosts has %u free; give it more nodes "
                           "or fewer ranks, or raise node.gpus",
                           placement->rank_count, placement->rank_count == 1 ? "GPU" : "GPUs",
                           seats->len);
    placement->seats = g_memdup2(seats->data, placement->rank_count * sizeof(WeftSeat));
    placement->hosts = g_new(uint32_t, placement->rank_count);
    for (uint32_t rank = 0; rank < placement->rank_count; rank++)
        placement->hosts[rank] = placement->seats[rank].host;
    return true;
}

static void number_hosts(WeftPlacement *placement)
{
    placement->host_places = g_new(uint32_t, placement->rank_count);
    for (uint32_t rank = 0; rank < placement->rank_count; rank++) {
        placement->host_count += rank == 0 || placement->hosts[rank] != placement->hosts[rank - 1];
        placement->host_places[rank] = placement->host_count - 1;
    }
}

bool weft_place_ranks(WeftPlacement *placement, const WeftHostPool *pool,
                      const WeftSettings *settings, uint32_t own_ranks, uint32_t nic_count,
                      uint64_t seed, GError **error)
{
    *placement = (WeftPlacement){ .rail_count = 1 };
    bool is_on_gpus = (weft_has_ranks(settings) && weft_node_gpus(settings) > 0) ||
                      (nic_count == 1 && weft_lacks_adapters(pool, settings));
    if (is_on_gpus ? !place_on_gpus(placement, pool, settings, own_ranks, seed, error)
                   : !place_on_hosts(placement, pool, settings, own_ranks, nic_count, seed, error))
        return false;
    number_hosts(placement);
    return true;
}

void weft_placement_clear(WeftPlacement *placement)
{
    g_free(placement->hosts);
    g_free(placement->host_places);
    g_free(placement->seats);
}
