#include "workload/patterns.h"

#include "base/random.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"
#include "workload/added_pattern.h"
#include "workload/placement.h"

static const char *pattern_name(const WeftPatternInput *input)
{
    return weft_settings_text(input->settings, "traffic.pattern");
}

static bool uniform(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    input->demand->partner_share = 0;
    return true;
}

static bool transpose(const WeftPatternInput *input, GError **error)
{
    uint32_t count = input->demand->member_count, side = (uint32_t)lround(sqrt(count));
    if (side * side != count)
        return weft_refuse(error,
                           "transpose traffic needs a square number of hosts, not %u; "
                           "choose some with traffic.hosts",
                           count);
    for (uint32_t i = 0; i < count; i++)
        input->demand->partners[i] = i % side * side + i / side;
    return true;
}

/* Steps along every side of a mesh or torus. Any other set of hosts counts as one ring. */
static void step_along_sides(const WeftPatternInput *input, uint32_t (*step)(uint32_t side))
{
    WeftDemand *demand = input->demand;
    WeftGrid grid = { .dimensions = 1, .sides = { demand->member_count }, .hosts_per_switch = 1 };
    if (input->fabric->shape == WEFT_SHAPE_GRID && input->fabric->grid.dimensions > 0 &&
        demand->member_count == input->fabric->host_count)
        grid = input->fabric->grid;
    for (uint32_t i = 0; i < demand->member_count; i++) {
        uint32_t stride = grid.hosts_per_switch, partner = i % stride;
        for (uint32_t d = 0; d < grid.dimensions; stride *= grid.sides[d++])
            partner += (i / stride + step(grid.sides[d])) % grid.sides[d] * stride;
        demand->partners[i] = partner;
    }
}

static uint32_t short_of_half_way(uint32_t side)
{
    return (side - 1) / 2;
}

static bool tornado(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    step_along_sides(input, short_of_half_way);
    return true;
}

static uint32_t one_step(uint32_t side G_GNUC_UNUSED)
{
    return 1;
}

static bool neighbor(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    step_along_sides(input, one_step);
    return true;
}

static bool bit_complement(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    for (uint32_t i = 0; i < input->demand->member_count; i++)
        input->demand->partners[i] = input->demand->member_count - 1 - i;
    return true;
}

static bool check_power_of_two(const WeftPatternInput *input, GError **error)
{
    uint32_t count = input->demand->member_count;
    if (count & (count - 1))
        return weft_refuse(error,
                           "%s traffic needs a power of two of hosts, not %u; choose some "
                           "with traffic.hosts",
                           pattern_name(input), count);
    return true;
}

static bool bit_reverse(const WeftPatternInput *input, GError **error)
{
    uint32_t count = input->demand->member_count, *partners = input->demand->partners;
    partners[0] = 0;
    for (uint32_t i = 1; i < count; i++)
        partners[i] = partners[i / 2] / 2 + i % 2 * (count / 2);
    return check_power_of_two(input, error);
}

static bool shuffle(const WeftPatternInput *input, GError **error)
{
    uint32_t count = input->demand->member_count;
    for (uint32_t i = 0; i < count; i++)
        input->demand->partners[i] = 2 * i % count + 2 * i / count;
    return check_power_of_two(input, error);
}

static bool shift(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    uint32_t count = input->demand->member_count;
    uint64_t distance = weft_settings_is_auto(input->settings, "traffic.shift")
                            ? count / 2
                            : weft_settings_count(input->settings, "traffic.shift");
    for (uint32_t i = 0; i < count; i++)
        input->demand->partners[i] = (uint32_t)((i + distance) % count);
    return true;
}

/* Returns whether some member is its own partner. */
static bool deal_partners(WeftDemand *demand, uint64_t seed, uint64_t attempt)
{
    bool has_fixed_point = false;
    for (uint32_t i = 0; i < demand->member_count; i++) {
        WeftDraw draw = weft_draw(seed, i, WEFT_DRAW_PERMUTATION, attempt);
        uint32_t other = weft_random_below(draw.words[0], i + 1);
        demand->partners[i] = demand->partners[other];
        demand->partners[other] = i;
    }
    for (uint32_t i = 0; i < demand->member_count; i++)
        has_fixed_point |= demand->partners[i] == i;
    return has_fixed_point;
}

static bool permutation(const WeftPatternInput *input, GError **error G_GNUC_UNUSED)
{
    WeftDemand *demand = input->demand;
    uint64_t seed = input->seed, attempt = 0;
    bool allows_self = demand->include_self || demand->member_count == 1;
    /* About one deal in three leaves nobody with itself. */
    while (deal_partners(demand, seed, attempt) && !allows_self)
        attempt++;
    return true;
}

static bool member_index(const WeftPatternInput *input, const char *key, uint32_t host,
                         uint32_t *index, GError **error)
{
    const WeftDemand *demand = input->demand;
    uint32_t low = 0, high = demand->member_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (demand->members[middle] < host)
            low = middle + 1;
        else
            high = middle;
    }
    /* A placed job's members are in the order of its ranks, which need not rise. */
    for (uint32_t i = 0; i < demand->member_count && demand->members[low] != host; i++)
        low = i;
    *index = low;
    if (demand->members[low] == host)
        return true;
    g_autofree char *name = weft_device_name(input->fabric, input->fabric->switch_count + host);
    return weft_refuse(error, "%s: %s is not among %s", key, name,
                       weft_asks_for_placement(input->settings) ? "the job's hosts"
                                                                : "traffic.hosts");
}

/* Leaves *index as it is if the key is auto. */
static bool find_member(const WeftPatternInput *input, const char *key, uint32_t *index,
                        GError **error)
{
    uint32_t host = 0;
    if (weft_settings_is_auto(input->settings, key))
        return true;
    if (weft_find_host(input->fabric, weft_settings_text(input->settings, key), &host, error))
        return member_index(input, key, host, index, error);
    g_prefix_error(error, "%s: ", key);
    return false;
}

static bool hotspot(const WeftPatternInput *input, GError **error)
{
    uint32_t hot = 0;
    if (!find_member(input, "traffic.destination", &hot, error))
        return false;
    for (uint32_t i = 0; i < input->demand->member_count; i++)
        input->demand->partners[i] = hot;
    input->demand->partner_share = weft_settings_real(input->settings, "traffic.hotspot_share");
    return true;
}

static bool pair_sources_with(const WeftPatternInput *input, uint32_t target, GError **error)
{
    g_autoptr(GArray) sources = weft_select_hosts(
        input->fabric, weft_settings_text(input->settings, "traffic.source"), error);
    if (!sources) {
        g_prefix_error(error, "traffic.source: ");
        return false;
    }
    for (uint32_t i = 0, source; i < sources->len; i++) {
        if (!member_index(input, "traffic.source", g_array_index(sources, uint32_t, i), &source,
                          error))
            return false;
        input->demand->partners[source] = target;
    }
    return true;
}

static bool incast(const WeftPatternInput *input, GError **error)
{
    WeftDemand *demand = input->demand;
    uint32_t target = 0;
    if (!find_member(input, "traffic.destination", &target, error))
        return false;
    if (weft_settings_is_auto(input->settings, "traffic.source")) {
        for (uint32_t i = 0; i < demand->member_count; i++)
            demand->partners[i] = i == target ? WEFT_NONE : target;
        return true;
    }
    return pair_sources_with(input, target, error);
}

/* A sender's partner stands for all the other members. */
static bool multicast(const WeftPatternInput *input, GError **error)
{
    WeftDemand *demand = input->demand;
    if (demand->include_self || demand->member_count < 2)
        return weft_refuse(error, "multicast never returns to its sender, so it needs two or more "
                                  "traffic.hosts, and traffic.include_self=false");
    demand->is_multicast = true;
    if (weft_settings_is_auto(input->settings, "traffic.source"))
        demand->partners[0] = 0;
    else if (!pair_sources_with(input, 0, error))
        return false;
    if (demand->partners[0] == 0)
        demand->partners[0] = 1;
    return true;
}

/* From the first member to the last, unless told otherwise. The others take no further part. */
static bool stream(const WeftPatternInput *input, GError **error)
{
    WeftDemand *demand = input->demand;
    uint32_t last = demand->member_count - 1, source = WEFT_NONE, destination = WEFT_NONE;
    if (!find_member(input, "traffic.source", &source, error) ||
        !find_member(input, "traffic.destination", &destination, error))
        return false;
    if (source == WEFT_NONE)
        source = destination == 0 ? last : 0;
    if (destination == WEFT_NONE)
        destination = source == last ? 0 : last;
    uint32_t low = MIN(source, destination), high = MAX(source, destination);
    demand->members[0] = demand->members[low];
    demand->members[low != high] = demand->members[high];
    demand->member_count = 1 + (low != high);
    demand->partners[source > destination] = destination > source;
    return true;
}

/* Any rank may send to any other; the algorithm decides. */
static bool all_ranks(const WeftPatternInput *input, GError **error)
{
    input->demand->partner_share = 0;
    input->demand->include_self = false;
    if (input->demand->member_count < 2 &&
        weft_settings_count(input->settings, "job.ranks_per_host") == 1 &&
        weft_node_gpus(input->settings) <= 1)
        return weft_refuse(error, "%s needs two or more traffic.hosts, or job.ranks_per_host",
                           pattern_name(input));
    return find_member(input, "traffic.source", input->root, error);
}

static const WeftPattern patterns[] = {
    { .name = "uniform", .pair_up = uniform },
    { .name = "transpose", .pair_up = transpose },
    { .name = "tornado", .pair_up = tornado },
    { .name = "bit-complement", .pair_up = bit_complement },
    { .name = "bit-reverse", .pair_up = bit_reverse },
    { .name = "shuffle", .pair_up = shuffle },
    { .name = "neighbor", .pair_up = neighbor },
    { .name = "shift", .pair_up = shift },
    { .name = "permutation", .pair_up = permutation, .is_drawn = true },
    { .name = "hotspot", .pair_up = hotspot, .takes_destination = true },
    { .name = "incast", .pair_up = incast, .takes_source = true, .takes_destination = true },
    { .name = "ping-pong",
      .pair_up = stream,
      .usual_messages = "100",
      .is_echoed = true,
      .takes_source = true,
      .takes_destination = true },
    { .name = "stream",
      .pair_up = stream,
      .usual_messages = "1000",
      .takes_source = true,
      .takes_destination = true },
    { .name = "multicast", .pair_up = multicast, .takes_source = true },
    { .name = "allreduce",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .collective = WEFT_ALLREDUCE },
    { .name = "broadcast",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .takes_source = true,
      .collective = WEFT_BROADCAST },
    { .name = "barrier", .pair_up = all_ranks, .usual_messages = "1", .collective = WEFT_BARRIER },
    { .name = "alltoall",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .collective = WEFT_ALLTOALL },
    { .name = "reduce",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .takes_source = true,
      .collective = WEFT_REDUCE },
    { .name = "gather",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .takes_source = true,
      .collective = WEFT_GATHER },
    { .name = "scatter",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .takes_source = true,
      .collective = WEFT_SCATTER },
    { .name = "allgather",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .collective = WEFT_ALLGATHER },
    { .name = "reduce-scatter",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .collective = WEFT_REDUCE_SCATTER },
    { .name = "scan", .pair_up = all_ranks, .usual_messages = "1", .collective = WEFT_SCAN },
    { .name = "halo", .pair_up = all_ranks, .usual_messages = "1", .motif = weft_motif_halo },
    { .name = "sweep", .pair_up = all_ranks, .usual_messages = "1", .motif = weft_motif_sweep },
    { .name = "fft", .pair_up = all_ranks, .usual_messages = "1", .motif = weft_motif_fft },
    { .name = "training",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .motif = weft_motif_training },
    { .name = "paced-incast",
      .pair_up = all_ranks,
      .usual_messages = "1",
      .takes_size = true,
      .motif = weft_motif_paced_incast },
};

const char *weft_pattern_name_at(size_t index)
{
    return index < G_N_ELEMENTS(patterns) ? patterns[index].name : NULL;
}

const WeftPattern *weft_chosen_pattern(const WeftSettings *settings)
{
    const WeftAddedPattern *added = weft_settings_added_choice(settings, "traffic.pattern");
    return added ? &added->pattern : &patterns[weft_settings_choice(settings, "traffic.pattern")];
}
