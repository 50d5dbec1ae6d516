/* A packet that has escape candidates can always wait for those, so only they count as its
 * dependencies. Under virtual cut-through that is all of Duato's condition. */
#include "routing/check.h"

#include "base/memory.h"
#include "fabric/distance.h"
#include "routing/multicast_tree.h"
#include "routing/service_levels.h"
#include "routing/ways.h"

#define LOST UINT32_MAX

/* Candidates looked at: about half a minute's work. */
static const double most_steps = 5e8;

/* A channel, as packets for the present destination use it. */
typedef struct {
    uint32_t visit;       /* the last walk to reach it */
    uint32_t links_to_go; /* at most, this one included; LOST if a packet may never arrive */
    uint32_t first_next, next_count, preferred_count; /* in Walk.nexts */
    uint32_t lost_at;                                 /* the switch to blame, if it is lost */
    bool loops;
    double paths;
} Use;

typedef struct {
    uint32_t channel, tried;
} Frame;

/* A channel on which packets reach a waypoint. */
typedef struct {
    double paths;
    uint32_t links; /* at most, this one included; 0 if none arrives so */
} Arrival;

typedef struct {
    const WeftRouting *routing;
    const bool *never_blocks;
    WeftDependencies *dependencies;
    uint32_t *planes, *hosts_on,
        *host_on; /* by switch; the last has two of its hosts, or one twice */
    Use *uses;
    double *paths;    /* by port */
    uint32_t visit;   /* counts the walks, each of which has one end */
    WeftWaypoint end; /* a waypoint, or the destination */
    bool to_waypoint;
    uint32_t entry_lane, lid_offset;
    uint32_t source;   /* any host with the service level of this walk */
    Arrival *arrivals; /* by channel, if the routing has waypoints */
    double detoured_paths;
    bool misses_a_waypoint;
    GArray *nexts;    /* of channels */
    GArray *finished; /* of channels, each after all that follow it */
    Frame *stack;
    WeftLoss *losses; /* two for each switch */
    uint32_t sender;  /* whose route is being followed; WEFT_NONE on a detour */
    /* In the search for causes: for each channel on the cycle, its place there plus 1. */
    uint32_t *places;
    WeftRouteCheck *explained;
    uint32_t causes_found;
    double steps;
} Walk;

static size_t route_from(const Walk *walk, WeftChannel held, WeftHop *hops)
{
    const WeftFabric *fabric = walk->routing->fabric;
    WeftRouteQuery query = { .at = weft_neighbour(fabric, held.port),
                             .source = walk->source,
                             .destination = walk->end.host,
                             .destination_switch = walk->end.first_switch,
                             .in_port = fabric->ports[held.port].peer,
                             .in_lane = (uint8_t)held.lane,
                             .entry_lane = (uint8_t)walk->entry_lane,
                             .to_waypoint = walk->to_waypoint,
                             .lid_offset = (uint8_t)walk->lid_offset };
    return walk->routing->candidates(walk->routing, &query, hops);
}

static void depend(Walk *walk, WeftChannel held, WeftHop hop, uint32_t wanted_port)
{
    if (!walk->places) {
        weft_dependencies_add(walk->dependencies, held, hop);
        return;
    }
    uint32_t lane_count = walk->routing->lane_count;
    uint32_t place = walk->places[held.port * lane_count + held.lane];
    if (place == 0 || walk->sender == WEFT_NONE ||
        walk->places[wanted_port * lane_count + hop.lane] !=
            place % walk->explained->cycle->len + 1)
        return;
    WeftHostPair *cause = &walk->explained->causes[place - 1];
    if (cause->source == WEFT_NONE) {
        *cause = (WeftHostPair){ walk->sender, walk->end.host };
        walk->causes_found++;
    }
}

/* Until it is finished a channel counts as lost, which is right for a route that comes back to it.
 */
static void enter(Walk *walk, uint32_t channel)
{
    const WeftFabric *fabric = walk->routing->fabric;
    uint32_t lane_count = walk->routing->lane_count;
    WeftChannel held = { channel / lane_count, channel % lane_count };
    uint32_t at = weft_neighbour(fabric, held.port);
    Use *use = &walk->uses[channel];
    *use = (Use){ .visit = walk->visit,
                  .links_to_go = LOST,
                  .first_next = walk->nexts->len,
                  .lost_at = fabric->ports[held.port].device };
    if (!weft_is_switch(fabric, at))
        return;
    use->lost_at = at;
    WeftHop hops[WEFT_MAX_CANDIDATES];
    if (weft_is_at_waypoint(&walk->end, at)) {
        if (!walk->routing->may_lack_routes || route_from(walk, held, hops) > 0)
            use->links_to_go = 2; /* with the link to the host */
        walk->steps++;
        return;
    }
    size_t count = route_from(walk, held, hops);
    use->loops = count > 0;
    bool holds_a_link = weft_is_switch(fabric, fabric->ports[held.port].device);
    use->next_count = (uint32_t)count;
    g_array_set_size(walk->nexts, walk->nexts->len + use->next_count);
    for (size_t i = 0; i < count; i++) {
        uint32_t port = fabric->first_port[at] + hops[i].port, next = weft_neighbour(fabric, port);
        g_array_index(walk->nexts, uint32_t, use->first_next + i) =
            port * lane_count + hops[i].lane;
        use->preferred_count += !hops[i].is_escape;
        bool may_block =
            weft_is_switch(fabric, next) && !(walk->never_blocks && walk->never_blocks[next]);
        if (holds_a_link && may_block && hops[i].is_escape == hops[count - 1].is_escape)
            depend(walk, held, hops[i], port);
    }
    walk->steps += (double)count + 1;
}

static uint32_t next_of(const Walk *walk, const Use *use, uint32_t index)
{
    return g_array_index(walk->nexts, uint32_t, use->first_next + index);
}

static void finish(Walk *walk, uint32_t channel)
{
    Use *use = &walk->uses[channel];
    const Use *worst = NULL;
    for (uint32_t i = 0; i < use->next_count; i++) {
        const Use *next = &walk->uses[next_of(walk, use, i)];
        if (!worst || next->links_to_go > worst->links_to_go)
            worst = next;
    }
    if (worst) {
        use->links_to_go = worst->links_to_go == LOST ? LOST : worst->links_to_go + 1;
        use->lost_at = worst->lost_at;
        use->loops = worst->loops;
    }
    g_array_append_val(walk->finished, channel);
}

static void explore(Walk *walk, uint32_t root)
{
    if (walk->uses[root].visit == walk->visit)
        return;
    enter(walk, root);
    walk->stack[0] = (Frame){ root, 0 };
    for (size_t depth = 1; depth > 0;) {
        Frame *frame = &walk->stack[depth - 1];
        const Use *use = &walk->uses[frame->channel];
        if (frame->tried == use->next_count) {
            finish(walk, frame->channel);
            depth--;
            continue;
        }
        uint32_t next = next_of(walk, use, frame->tried++);
        if (walk->uses[next].visit != walk->visit) {
            enter(walk, next);
            walk->stack[depth++] = (Frame){ next, 0 };
        }
    }
}

static void spread_paths(Walk *walk)
{
    for (guint i = walk->finished->len; i > 0; i--) {
        uint32_t channel = g_array_index(walk->finished, uint32_t, i - 1);
        const Use *use = &walk->uses[channel];
        uint32_t ways = use->preferred_count ? use->preferred_count : use->next_count;
        walk->paths[channel / walk->routing->lane_count] += use->paths;
        for (uint32_t way = 0; way < ways; way++)
            walk->uses[next_of(walk, use, way)].paths += use->paths / ways;
    }
}

static void note_unreachable(WeftRouteCheck *check, uint64_t pairs, uint32_t source,
                             uint32_t destination)
{
    if (check->unreachable_pairs == 0) {
        check->unreachable_source = source;
        check->unreachable_destination = destination;
    }
    check->unreachable_pairs += pairs;
}

static void note_loss(Walk *walk, const Use *use, uint32_t pairs)
{
    WeftLoss *loss = &walk->losses[2 * use->lost_at + use->loops];
    if (loss->pairs == 0)
        *loss = (WeftLoss){ .at = use->lost_at,
                            .is_loop = use->loops,
                            .last_destination = WEFT_NONE,
                            .example = { walk->sender, walk->end.host } };
    loss->pairs += pairs;
    loss->destination_count += loss->last_destination != walk->end.host;
    loss->last_destination = walk->end.host;
}

/* Routes from a host, and others like it, to the end of this walk. */
static void note_routes(const Walk *walk, WeftRouteCheck *check, uint32_t source, uint32_t pairs,
                        uint32_t links)
{
    if (links == LOST) {
        note_unreachable(check, pairs, source, walk->end.host);
        return;
    }
    check->longest_path_links = MAX(check->longest_path_links, links);
    if (links >= check->pairs_by_length->len)
        g_array_set_size(check->pairs_by_length, links + 1);
    g_array_index(check->pairs_by_length, uint64_t, links) += pairs;
}

static void begin_walk(Walk *walk, WeftWaypoint end, bool to_waypoint)
{
    walk->visit++;
    walk->end = end;
    walk->to_waypoint = to_waypoint;
    walk->sender = WEFT_NONE;
    g_array_set_size(walk->nexts, 0);
    g_array_set_size(walk->finished, 0);
}

static Use *explore_from_host(Walk *walk, uint32_t host)
{
    uint32_t port = weft_host_port(walk->routing->fabric, host);
    uint32_t root = port * walk->routing->lane_count + walk->entry_lane;
    walk->sender = walk->to_waypoint ? WEFT_NONE : host;
    explore(walk, root);
    return &walk->uses[root];
}

/* The hosts of one switch are routed alike, so one stands for them all: not the destination. */
static uint32_t sender_on(const Walk *walk, uint32_t at)
{
    const uint32_t *pair = &walk->host_on[2 * (size_t)at];
    return pair[pair[0] == walk->end.host];
}

static Use *explore_from_hosts(Walk *walk, uint32_t at)
{
    return explore_from_host(walk, sender_on(walk, at));
}

/* Returns the links of the longest route, or LOST. */
static uint32_t send_from(Walk *walk, uint32_t host, uint32_t pairs)
{
    Use *use = explore_from_host(walk, host);
    if (use->links_to_go == LOST)
        note_loss(walk, use, pairs);
    else
        use->paths = pairs;
    return use->links_to_go;
}

/* The first phase of detours, which does not depend on the destination. Optional detours are
 * followed, but the paths are counted on the direct ways. */
static void walk_to_waypoint(Walk *walk, WeftWaypoint waypoint)
{
    const WeftRouting *routing = walk->routing;
    const WeftFabric *fabric = routing->fabric;
    uint32_t links = 0;
    begin_walk(walk, waypoint, true);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t senders = walk->hosts_on[at];
        if (senders == 0 || senders == fabric->host_count)
            continue;
        Use *use = explore_from_hosts(walk, at);
        walk->misses_a_waypoint |= use->links_to_go == LOST;
        links = MAX(links, use->links_to_go - 1);
        if (!routing->detours_are_optional)
            use->paths = (double)senders * (fabric->host_count - senders) / routing->waypoint_count;
        walk->detoured_paths += use->paths;
    }
    spread_paths(walk);
    for (guint i = 0; i < walk->finished->len; i++) {
        uint32_t channel = g_array_index(walk->finished, uint32_t, i);
        Arrival *arrival = &walk->arrivals[channel];
        if (walk->uses[channel].next_count == 0)
            *arrival =
                (Arrival){ arrival->paths + walk->uses[channel].paths, MAX(arrival->links, links) };
    }
}

/* The second phase, for so many senders. Returns the links of the longest detour, or LOST. */
static uint32_t walk_from_waypoints(Walk *walk, uint32_t senders)
{
    uint32_t lane_count = walk->routing->lane_count, longest = 0;
    uint32_t channels = walk->routing->fabric->port_count * lane_count;
    double share = walk->detoured_paths > 0 ? senders / walk->detoured_paths : 0;
    if (walk->misses_a_waypoint)
        return LOST;
    for (uint32_t channel = 0; channel < channels; channel++) {
        const Arrival *arrival = &walk->arrivals[channel];
        if (arrival->links == 0)
            continue;
        explore(walk, channel);
        Use *use = &walk->uses[channel];
        if (use->links_to_go == LOST)
            return LOST;
        longest = MAX(longest, arrival->links + use->links_to_go - 1);
        use->paths = arrival->paths * share;
        walk->paths[channel / lane_count] -= use->paths; /* the first phase counted this link */
    }
    return longest;
}

static void walk_to(Walk *walk, uint32_t destination, WeftRouteCheck *check)
{
    const WeftRouting *routing = walk->routing;
    const WeftFabric *fabric = routing->fabric;
    uint32_t last = weft_host_switch(fabric, destination), detour_links = 0;
    if (routing->is_by_destination_switch && destination != walk->host_on[2 * (size_t)last])
        return;
    uint32_t receivers = routing->is_by_destination_switch ? walk->hosts_on[last] : 1;
    begin_walk(walk, (WeftWaypoint){ destination, last, 1 }, false);
    if (routing->waypoint_count > 0)
        detour_links = walk_from_waypoints(walk, fabric->host_count - walk->hosts_on[last]);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t pairs = (walk->hosts_on[at] - (at == last)) * receivers;
        if (pairs == 0 || walk->planes[at] != walk->planes[last])
            continue;
        uint32_t links = at == last ? 0 : detour_links;
        if (at == last || routing->waypoint_count == 0 || routing->detours_are_optional) {
            uint32_t direct_links = send_from(walk, sender_on(walk, at), pairs);
            links = MAX(links, direct_links);
        }
        note_routes(walk, check, sender_on(walk, at), pairs, links);
    }
    spread_paths(walk);
}

/* From the hosts that have one service level. Returns the next level in use, if there is one. */
static uint32_t walk_on_level(Walk *walk, uint32_t destination, uint32_t level,
                              WeftRouteCheck *check)
{
    const WeftFabric *fabric = walk->routing->fabric;
    const WeftServiceLevels *levels = walk->routing->service_levels;
    uint32_t last = weft_host_switch(fabric, destination), next_level = WEFT_SERVICE_LEVELS;
    begin_walk(walk, (WeftWaypoint){ destination, last, 1 }, false);
    for (uint32_t i = 0; i < (levels->is_by_switch ? fabric->switch_count : fabric->host_count);
         i++) {
        uint32_t at = levels->is_by_switch ? i : weft_host_switch(fabric, i);
        uint32_t host = levels->is_by_switch ? sender_on(walk, at) : i;
        uint32_t senders =
            levels->is_by_switch ? walk->hosts_on[at] - (at == last) : host != destination;
        if (senders == 0 || walk->planes[at] != walk->planes[last])
            continue;
        uint32_t own_level = *weft_service_level(levels, host, destination);
        if (own_level > level)
            next_level = MIN(next_level, own_level);
        if (own_level != level)
            continue;
        walk->source = host;
        note_routes(walk, check, host, senders, send_from(walk, host, senders));
    }
    spread_paths(walk);
    return next_level;
}

/* Routes from another entry lane or to another LID count only for their dependencies. */
static void walk_otherwise(Walk *walk, uint32_t destination, uint32_t entry_lane,
                           uint32_t lid_offset)
{
    const WeftFabric *fabric = walk->routing->fabric;
    uint32_t last = weft_host_switch(fabric, destination);
    begin_walk(walk, (WeftWaypoint){ destination, last, 1 }, false);
    walk->entry_lane = entry_lane;
    walk->lid_offset = lid_offset;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (walk->hosts_on[at] > 0 && walk->planes[at] == walk->planes[last])
            explore_from_hosts(walk, at);
    walk->entry_lane = walk->lid_offset = 0;
}

static void count_pairs_across_planes(const WeftFabric *fabric, const uint32_t *planes,
                                      uint32_t plane_count, WeftRouteCheck *check)
{
    g_autofree uint64_t *hosts_in = g_new0(uint64_t, plane_count);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        hosts_in[planes[weft_host_switch(fabric, host)]]++;
    uint32_t first_plane = fabric->host_count ? planes[weft_host_switch(fabric, 0)] : 0, other = 0;
    for (uint32_t host = 0; host < fabric->host_count && other == 0; host++)
        if (planes[weft_host_switch(fabric, host)] != first_plane)
            other = host;
    for (uint32_t plane = 0; plane < plane_count; plane++)
        note_unreachable(check, hosts_in[plane] * (fabric->host_count - hosts_in[plane]), 0, other);
}

static bool walk_to_all(Walk *walk, WeftRouteCheck *check)
{
    const WeftFabric *fabric = walk->routing->fabric;
    uint32_t waypoints = walk->routing->waypoint_count, walks = waypoints + fabric->host_count;
    for (uint32_t i = 0; i < walks; i++) {
        if (i < waypoints)
            walk_to_waypoint(walk, walk->routing->waypoints[i]);
        else if (walk->routing->service_levels)
            for (uint32_t level = 0; level < WEFT_SERVICE_LEVELS;)
                level = walk_on_level(walk, i - waypoints, level, check);
        else
            walk_to(walk, i - waypoints, check);
        if (i >= waypoints && walk->routing->other_entry_lane)
            walk_otherwise(walk, i - waypoints, walk->routing->other_entry_lane, 0);
        for (uint32_t offset = 1; offset <= walk->routing->other_lids; offset++)
            walk_otherwise(walk, i - waypoints, 0, offset);
        /* Walks cost much the same, so the first already tells a hopeless case. */
        if (walk->steps / (i + 1) * walks > most_steps)
            return false;
        if (walk->places && walk->causes_found == walk->explained->cycle->len)
            break;
    }
    return true;
}

static int most_pairs_first(const void *first, const void *second)
{
    const WeftLoss *a = first, *b = second;
    return (a->pairs < b->pairs) - (a->pairs > b->pairs);
}

static void sum_up(const Walk *walk, WeftRouteCheck *check)
{
    const WeftFabric *fabric = walk->routing->fabric;
    for (size_t i = 0; i < 2 * (size_t)fabric->switch_count; i++)
        if (walk->losses[i].pairs > 0)
            g_array_append_val(check->losses, walk->losses[i]);
    g_array_sort(check->losses, most_pairs_first);
    check->paths = g_memdup2(walk->paths, fabric->port_count * sizeof *walk->paths);
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        if (walk->paths[port] > check->most_paths * (1 + 1e-9)) {
            check->most_paths = walk->paths[port];
            check->busiest_port = port;
        }
    }
    const GPtrArray *trees = walk->routing->trees;
    for (guint i = 0; trees && i < trees->len; i++)
        weft_multicast_tree_add_dependencies(trees->pdata[i], walk->never_blocks,
                                             walk->dependencies);
    check->cycle = weft_dependencies_find_cycle(walk->dependencies);
}

/* The graph keeps one bit for a dependency, so its cause is found by walking again. */
static void find_causes(Walk walk, WeftRouteCheck *check)
{
    uint32_t lane_count = walk.routing->lane_count;
    g_autofree uint32_t *places =
        g_new0(uint32_t, (size_t)walk.routing->fabric->port_count * lane_count);
    check->causes = g_new(WeftHostPair, check->cycle->len);
    for (guint i = 0; i < check->cycle->len; i++) {
        WeftChannel channel = g_array_index(check->cycle, WeftChannel, i);
        places[channel.port * lane_count + channel.lane] = i + 1;
        check->causes[i] = (WeftHostPair){ WEFT_NONE, WEFT_NONE };
    }
    walk.places = places;
    walk.explained = check;
    walk.steps = 0;
    g_auto(WeftRouteCheck)
        again = { .pairs_by_length = g_array_new(false, true, sizeof(uint64_t)) };
    walk_to_all(&walk, &again);
}

static uint32_t *pick_senders(const WeftFabric *fabric)
{
    uint32_t *host_on = g_new0(uint32_t, 2 * (size_t)fabric->switch_count);
    for (uint32_t host = 0, last = fabric->host_count - 1; host < fabric->host_count; host++) {
        host_on[2 * (size_t)weft_host_switch(fabric, host)] = host;
        host_on[2 * (size_t)weft_host_switch(fabric, last - host) + 1] = last - host;
    }
    return host_on;
}

WeftRouteCheck weft_check_routes(const WeftRouting *routing, const bool *never_blocks)
{
    const WeftFabric *fabric = routing->fabric;
    WeftRouteCheck check = { .losses = g_array_new(false, false, sizeof(WeftLoss)),
                             .pairs_by_length = g_array_new(false, true, sizeof(uint64_t)),
                             .busiest_port = WEFT_NONE };
    uint32_t plane_count = 0;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    count_pairs_across_planes(fabric, planes, plane_count, &check);
    size_t channels = (size_t)fabric->port_count * routing->lane_count;
    double bytes = weft_dependencies_bytes(routing) +
                   (double)(channels * (sizeof(Use) + sizeof(Arrival) + 3 * sizeof(Frame)));
    if (channels >= LOST || !weft_memory_check(bytes, "the check", NULL))
        return check;

    g_autoptr(WeftDependencies) dependencies = weft_dependencies_new(routing);
    g_autofree uint32_t *hosts_on = weft_hosts_by_switch(fabric);
    g_autofree uint32_t *host_on = pick_senders(fabric);
    g_autofree WeftLoss *losses = g_new0(WeftLoss, 2 * (size_t)fabric->switch_count);
    g_autofree Use *uses = g_new0(Use, channels);
    g_autofree Arrival *arrivals = g_new0(Arrival, routing->waypoint_count ? channels : 0);
    g_autofree Frame *stack = g_new0(Frame, channels);
    g_autofree double *paths = g_new0(double, fabric->port_count);
    g_autoptr(GArray) nexts = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) finished = g_array_new(false, false, sizeof(uint32_t));
    Walk walk = { routing,
                  never_blocks,
                  dependencies,
                  planes,
                  hosts_on,
                  host_on,
                  uses,
                  paths,
                  .nexts = nexts,
                  .finished = finished,
                  .stack = stack,
                  .arrivals = arrivals,
                  .losses = losses };
    check.is_complete = walk_to_all(&walk, &check);
    if (check.is_complete)
        sum_up(&walk, &check);
    if (check.cycle)
        find_causes(walk, &check);
    return check;
}

void weft_route_check_clear(WeftRouteCheck *check)
{
    g_clear_pointer(&check->cycle, g_array_unref);
    g_clear_pointer(&check->causes, g_free);
    g_clear_pointer(&check->losses, g_array_unref);
    g_clear_pointer(&check->pairs_by_length, g_array_unref);
    g_clear_pointer(&check->paths, g_free);
}
