#include "flow/filling.h"

#include <math.h>

enum {
    ALL_LANES = -1,
};

static const double most_correction = 64;

/* A lane that waits for credit, or at the root all those of a full link. */
typedef struct {
    uint32_t link;
    int lane;
    double correction; /* of all that waits in it */
} Branch;

WeftFilling *weft_filling_new(const WeftFlowPlan *plan, uint32_t class_count)
{
    WeftFilling *filling = g_new0(WeftFilling, 1);
    filling->links = g_array_new(false, false, sizeof(uint32_t));
    filling->senders = g_array_new(false, false, sizeof(uint32_t));
    filling->stopped = g_array_new(false, false, sizeof(uint32_t));
    filling->tree = g_array_new(false, false, sizeof(Branch));
    for (size_t group = 0; group < WEFT_MAX_LANES; group++)
        filling->lane_weights[group] = 1;
    for (uint32_t i = 0; i < class_count; i++)
        filling->lane_weights[plan->classes[i].lane_group] = plan->classes[i].lane_weight;
    return filling;
}

void weft_filling_free(WeftFilling *filling)
{
    g_array_unref(filling->links);
    g_array_unref(filling->senders);
    g_array_unref(filling->stopped);
    g_array_unref(filling->tree);
    weft_heap_clear(&filling->levels);
    g_free(filling->terms);
    g_free(filling);
}

/* Positive numbers are in the order of their bits. */
static int64_t key_of(double level)
{
    int64_t key;
    memcpy(&key, &level, sizeof key);
    return isinf(level) ? WEFT_NEVER : key;
}

/* At which the link will be full. One that can just take what a host sends holds nobody up. */
static double level_of(const WeftFluid *fluid, uint32_t link)
{
    double slope = 0, fixed = 0;
    for (uint32_t index = fluid->states[link].first_turn; index;) {
        const WeftTurn *turn = weft_turn_at(fluid, index);
        slope += turn->rising ? turn->slope : 0;
        fixed += turn->fixed;
        index = turn->next;
    }
    double room = weft_link_room(fluid, link);
    room *= weft_leaves_host(fluid->links, link) ? 1 : 1 + WEFT_RATE_TOLERANCE;
    return slope > 0 ? fmax(room - fixed, room * 1e-12) / slope : (double)INFINITY;
}

/* Rates that take turns at one link, each for so many queues. */
typedef struct {
    double rate, queues;
    bool is_rising;
} Claim;

typedef struct {
    double rate, queues;
} Sum;

static Claim claim_of(const WeftFluid *fluid, const WeftTurn *turn, double level)
{
    double rate = turn->fixed + (turn->rising ? turn->slope * level : 0);
    double queues = (double)turn->queues;
    if (!fluid->links->plan->has_back_pressure) {
        const WeftSender *sender = weft_sender_at(fluid, turn->sender);
        queues = rate / (turn->rising ? sender->weight * level : sender->rate);
    }
    return (Claim){ rate, queues, turn->rising > 0 };
}

static void add_claim(Sum *sum, Claim claim)
{
    *sum = (Sum){ sum->rate + claim.rate, sum->queues + claim.queues };
}

/* One that has stopped elsewhere with more than those that wait here must share with them. */
static bool must_share(Claim claim, Sum waiting)
{
    return claim.is_rising || claim.rate * waiting.queues > waiting.rate * claim.queues;
}

static double correction_of(Claim claim, Sum sharing)
{
    return sharing.rate / sharing.queues * claim.queues / claim.rate;
}

typedef struct {
    Sum waiting, sharing;
    double rate, correction;
} Group;

static void correct_groups(const WeftFilling *filling, Group *groups, unsigned present)
{
    Claim claims[WEFT_MAX_LANES];
    Sum waiting = { 0 }, sharing = { 0 };
    for (size_t i = 0; i < WEFT_MAX_LANES; i++) {
        claims[i] = present >> i & 1 ? (Claim){ groups[i].rate, filling->lane_weights[i],
                                                groups[i].waiting.queues > 0 }
                                     : (Claim){ 0 };
        if (claims[i].is_rising)
            add_claim(&waiting, claims[i]);
    }
    for (size_t i = 0; i < WEFT_MAX_LANES; i++)
        if (must_share(claims[i], waiting))
            add_claim(&sharing, claims[i]);
    for (size_t i = 0; i < WEFT_MAX_LANES; i++)
        if (claims[i].is_rising)
            groups[i].correction = correction_of(claims[i], sharing);
}

static WeftTurn *next_in_branch(const WeftFluid *fluid, uint32_t index, Branch branch)
{
    for (; index; index = weft_turn_at(fluid, index)->next)
        if (branch.lane == ALL_LANES || weft_turn_at(fluid, index)->lane == branch.lane)
            return weft_turn_at(fluid, index);
    return NULL;
}

static WeftTurn *first_in_branch(const WeftFluid *fluid, Branch branch)
{
    return next_in_branch(fluid, fluid->states[branch.link].first_turn, branch);
}

/* Groups of lanes divide the link by their weights, and each group's queues divide its part. */
static void weigh_groups(const WeftFluid *fluid, Branch branch, double level, Group *groups)
{
    unsigned present = 0;
    const WeftTurn *first = first_in_branch(fluid, branch);
    for (const WeftTurn *turn = first; turn; turn = next_in_branch(fluid, turn->next, branch)) {
        unsigned index = turn->lane / WEFT_MAX_LANES;
        if (!(present >> index & 1))
            groups[index] = (Group){ .correction = 1 };
        present |= 1u << index;
        Claim claim = claim_of(fluid, turn, level);
        groups[index].rate += claim.rate;
        if (claim.is_rising)
            add_claim(&groups[index].waiting, claim);
    }
    for (const WeftTurn *turn = first; turn; turn = next_in_branch(fluid, turn->next, branch)) {
        Group *group = &groups[turn->lane / WEFT_MAX_LANES];
        Claim claim = claim_of(fluid, turn, level);
        if (must_share(claim, group->waiting))
            add_claim(&group->sharing, claim);
    }
    if (present & (present - 1))
        correct_groups(fluid->filling, groups, present);
}

/* A lane's first turn bears its mark. */
static void hold(WeftFluid *fluid, Branch branch)
{
    WeftTurn *first = first_in_branch(fluid, branch);
    if (first->held_filling == fluid->filling->filling_count)
        return;
    first->held_filling = fluid->filling->filling_count;
    fluid->states[branch.link].is_held = fluid->states[branch.link].is_tight = true;
    g_array_append_val(fluid->filling->tree, branch);
}

static void mark_to_stop(WeftFluid *fluid, uint32_t index, double correction)
{
    WeftSender *sender = weft_sender_at(fluid, index);
    if (!sender->is_rising)
        return;
    sender->is_rising = false;
    sender->correction = CLAMP(correction, 1 / most_correction, most_correction);
    g_array_append_val(fluid->filling->stopped, index);
}

static void climb(WeftFluid *fluid, Branch branch, double level)
{
    Group groups[WEFT_MAX_LANES];
    weigh_groups(fluid, branch, level, groups);
    for (const WeftTurn *turn = first_in_branch(fluid, branch); turn;
         turn = next_in_branch(fluid, turn->next, branch)) {
        if (!turn->rising)
            continue;
        const Group *group = &groups[turn->lane / WEFT_MAX_LANES];
        double correction = branch.correction * group->correction *
                            correction_of(claim_of(fluid, turn, level), group->sharing);
        if (turn->input == WEFT_NONE)
            mark_to_stop(fluid, turn->sender, correction);
        else
            hold(fluid, (Branch){ turn->input, turn->input_lane, correction });
    }
}

/* Returns how many. */
static uint32_t stop_marked(WeftFluid *fluid, double level, uint32_t root)
{
    WeftFilling *filling = fluid->filling;
    uint32_t count = filling->stopped->len;
    for (uint32_t i = 0; i < count; i++) {
        WeftSender *sender = weft_sender_at(fluid, g_array_index(filling->stopped, uint32_t, i));
        double weight = sender->weight, rate = weight * level;
        sender->rate = rate;
        sender->root = root;
        for (uint32_t term = sender->first_term; term < sender->end_term; term++) {
            WeftTurn *turn = weft_turn_at(fluid, filling->terms[term].turn);
            turn->slope -= filling->terms[term].share * weight;
            turn->fixed += filling->terms[term].share * rate;
            turn->rising--;
        }
    }
    g_array_set_size(filling->stopped, 0);
    return count;
}

static void grow_tree(WeftFluid *fluid, uint32_t root, double level)
{
    GArray *tree = fluid->filling->tree;
    fluid->states[root].is_tight = true;
    g_array_set_size(tree, 0);
    climb(fluid, (Branch){ root, ALL_LANES, 1 }, level);
    for (guint i = 0; i < tree->len; i++)
        climb(fluid, g_array_index(tree, Branch, i), level);
}

static void begin(WeftFluid *fluid)
{
    WeftFilling *filling = fluid->filling;
    const uint32_t *links = &g_array_index(filling->links, uint32_t, 0);
    filling->filling_count++;
    for (guint i = 0; i < filling->links->len; i++) {
        WeftLinkState *state = &fluid->states[links[i]];
        state->is_tight = state->is_held = false;
        for (uint32_t index = state->first_turn; index;) {
            WeftTurn *turn = weft_turn_at(fluid, index);
            turn->slope = turn->fixed = turn->rising = 0;
            index = turn->next;
        }
    }
    for (guint i = 0; i < filling->senders->len; i++) {
        WeftSender *sender = weft_sender_at(fluid, g_array_index(filling->senders, uint32_t, i));
        sender->is_rising = true;
        for (uint32_t term = sender->first_term; term < sender->end_term; term++) {
            WeftTurn *turn = weft_turn_at(fluid, filling->terms[term].turn);
            turn->slope += filling->terms[term].share * sender->weight;
            turn->rising++;
        }
        if (isfinite(sender->ceiling))
            weft_heap_set(&filling->levels, filling->links->len + i,
                          key_of(sender->ceiling / sender->weight));
    }
    for (guint i = 0; i < filling->links->len; i++)
        weft_heap_set(&filling->levels, i, key_of(level_of(fluid, links[i])));
}

/* A link's level only rises as senders stop, so it is worked out anew only when it comes up. */
static uint32_t reach_next_level(WeftFluid *fluid)
{
    WeftFilling *filling = fluid->filling;
    uint32_t item = weft_heap_pop(&filling->levels);
    if (item >= filling->links->len) {
        uint32_t index = g_array_index(filling->senders, uint32_t, item - filling->links->len);
        const WeftSender *sender = weft_sender_at(fluid, index);
        mark_to_stop(fluid, index, 1);
        return stop_marked(fluid, sender->ceiling / sender->weight, WEFT_NONE);
    }
    uint32_t link = g_array_index(filling->links, uint32_t, item);
    double level = level_of(fluid, link);
    if (isinf(level) || key_of(level) > weft_heap_least(&filling->levels)) {
        weft_heap_set(&filling->levels, item, key_of(level));
        return 0;
    }
    level /= weft_leaves_host(fluid->links, link) ? 1 : 1 + WEFT_RATE_TOLERANCE;
    grow_tree(fluid, link, level);
    return stop_marked(fluid, level, link);
}

void weft_fill(WeftFluid *fluid)
{
    WeftFilling *filling = fluid->filling;
    begin(fluid);
    for (uint32_t rising = filling->senders->len; rising > 0;)
        rising -= reach_next_level(fluid);
    weft_heap_empty(&filling->levels);
    for (guint i = 0; i < filling->links->len; i++) {
        uint32_t link = g_array_index(filling->links, uint32_t, i);
        double load = 0;
        for (uint32_t turn = fluid->states[link].first_turn; turn;
             turn = weft_turn_at(fluid, turn)->next)
            load += weft_turn_at(fluid, turn)->fixed;
        fluid->loads[link] = load;
    }
}
