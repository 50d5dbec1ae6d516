/* A port waits because the buffer at the far end is full, so waiting spreads against the traffic.
 * The root is where it stops: at a host that takes its packets slowly, or at a link that is full.
 * The ports that wait longest are usually victims, far from there. */
#include "fabric/counters/congestion_trees.h"

/* To blame a switch or a link between two, some input must wait this much. */
static const double SEVERE_SHARE = 0.25;
/* Links between switches may be nearly full in health, so a root among them must be more so. */
static const double BRIMMING_SHARE = 0.95;
static const double DOMINANCE = 1.5;

typedef struct {
    const WeftFabric *fabric;
    const WeftPortTime *times;
    GArray *roots;
    uint32_t *trees;  /* for each switch, the index of the root that it leads to, or WEFT_NONE */
    bool *is_passage; /* for each port: it is full only with what a later root carries too */
} Forest;

static bool leads_to_host(const WeftFabric *fabric, uint32_t port)
{
    uint32_t far = weft_neighbour(fabric, port);
    return far != WEFT_NONE && !weft_is_switch(fabric, far);
}

/* What the links into a switch and out of it did. */
typedef struct {
    uint32_t full_inputs, held_outputs, full_outputs;
    uint32_t full_trunks; /* those of the full outputs that lead to switches */
    uint32_t full_output; /* the last of all those */
    double worst_input_wait;
} Pressure;

static Pressure pressure_on(const Forest *forest, uint32_t at)
{
    const WeftFabric *fabric = forest->fabric;
    Pressure pressure = { 0 };
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        if (fabric->ports[port].peer == WEFT_NONE)
            continue;
        const WeftPortTime *out = &forest->times[port];
        const WeftPortTime *in = &forest->times[fabric->ports[port].peer];
        pressure.full_inputs += in->is_full;
        pressure.held_outputs += out->is_held;
        pressure.full_outputs += out->is_full;
        pressure.full_trunks += out->is_full && !leads_to_host(fabric, port);
        if (out->is_full)
            pressure.full_output = port;
        if (in->is_held)
            pressure.worst_input_wait = MAX(pressure.worst_input_wait, in->waiting);
    }
    return pressure;
}

/* Traffic to one host may fill every link of its last steps, and queue before the first. The last
 * names the cause. */
static uint32_t follow_full_links(Forest *forest, uint32_t port)
{
    for (;;) {
        uint32_t next = weft_neighbour(forest->fabric, port);
        if (!weft_is_switch(forest->fabric, next) || forest->is_passage[port])
            return port;
        Pressure pressure = pressure_on(forest, next);
        if (pressure.full_outputs != 1 || pressure.full_inputs != 1)
            return port;
        forest->is_passage[port] = true;
        port = pressure.full_output;
    }
}

static void add_root(Forest *forest, WeftCongestionCause cause, uint32_t at, uint32_t port)
{
    WeftCongestionRoot root = { cause, at, port, g_array_new(false, false, sizeof(uint32_t)) };
    if (forest->trees[at] == WEFT_NONE)
        forest->trees[at] = forest->roots->len;
    g_array_append_val(forest->roots, root);
}

/* Whether a switch's inputs queue for this output. One flow may cross at full rate and have no part
 * in the congestion, so a full output that a full input can feed counts only for want of another.
 */
static bool is_queued_for(const Forest *forest, const Pressure *pressure, uint32_t port)
{
    const WeftPortTime *time = &forest->times[port];
    if (!time->is_full || !time->stands_out || pressure->worst_input_wait == 0)
        return false;
    bool may_pass = pressure->full_outputs <= pressure->full_inputs;
    if (leads_to_host(forest->fabric, port))
        return pressure->full_outputs - pressure->full_trunks > pressure->full_inputs ||
               (pressure->held_outputs == 0 && pressure->full_trunks == 0);
    return time->sending + time->waiting >= BRIMMING_SHARE &&
           pressure->worst_input_wait >= SEVERE_SHARE && !(may_pass && pressure->held_outputs > 0);
}

/* A port that is slower than the fabric says looks neither full nor held. It shows if it carries
 * clearly more than its switch's other ports. */
static uint32_t dominant_output(const Forest *forest, uint32_t at)
{
    const WeftFabric *fabric = forest->fabric;
    uint32_t best = fabric->first_port[at];
    double next_best = 0;
    for (uint32_t port = best; port < fabric->first_port[at + 1]; port++) {
        if (fabric->ports[port].peer != WEFT_NONE && !forest->times[port].has_data)
            return WEFT_NONE;
        if (port == best)
            continue;
        next_best = MAX(next_best, MIN(forest->times[port].sending, forest->times[best].sending));
        if (forest->times[port].sending > forest->times[best].sending)
            best = port;
    }
    return forest->times[best].sending > DOMINANCE * next_best ? best : WEFT_NONE;
}

/* Marks the roots among its ports. Returns whether its inputs wait, and no port shows why. */
static bool examine_switch(Forest *forest, uint32_t at, bool *is_root)
{
    const WeftFabric *fabric = forest->fabric;
    Pressure pressure = pressure_on(forest, at);
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        const WeftPortTime *time = &forest->times[port];
        if (time->is_held && time->stands_out && leads_to_host(fabric, port))
            is_root[port] = true;
        else if (is_queued_for(forest, &pressure, port))
            is_root[follow_full_links(forest, port)] = true;
    }
    return pressure.worst_input_wait >= SEVERE_SHARE && !pressure.held_outputs &&
           !pressure.full_outputs;
}

/* The only port of a switch that leads to another of these, or WEFT_NONE. */
static uint32_t link_among(const WeftFabric *fabric, const bool *switches, uint32_t at)
{
    uint32_t found = WEFT_NONE, count = 0;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t far = weft_neighbour(fabric, port);
        if (far != at && weft_is_switch(fabric, far) && switches[far]) {
            found = port;
            count++;
        }
    }
    return count == 1 ? found : WEFT_NONE;
}

/* A slow cable holds up the switches at both its ends, and is one root. */
static void explain_switch(Forest *forest, const bool *is_unexplained, uint32_t at)
{
    const WeftFabric *fabric = forest->fabric;
    uint32_t port = link_among(fabric, is_unexplained, at);
    uint32_t far = port == WEFT_NONE ? WEFT_NONE : weft_neighbour(fabric, port);
    if (far == WEFT_NONE || link_among(fabric, is_unexplained, far) == WEFT_NONE) {
        port = dominant_output(forest, at);
        add_root(forest, port == WEFT_NONE ? WEFT_UNKNOWN_PORT : WEFT_SLOW_PORT, at, port);
    } else if (at < far) {
        add_root(forest, WEFT_SLOW_PORT, at, port);
        forest->trees[far] = forest->trees[at];
    }
}

static void find_roots(Forest *forest)
{
    const WeftFabric *fabric = forest->fabric;
    g_autofree bool *is_root = g_new0(bool, fabric->port_count);
    g_autofree bool *is_unexplained = g_new0(bool, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        is_unexplained[at] = examine_switch(forest, at, is_root);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (is_unexplained[at])
            explain_switch(forest, is_unexplained, at);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (is_root[port] && !forest->is_passage[port])
            add_root(forest, forest->times[port].is_held ? WEFT_SLOW_RECEIVER : WEFT_FULL_LINK,
                     fabric->ports[port].device, port);
}

/* Breadth first from all roots at once, so each victim goes to the nearest. */
static void find_victims(Forest *forest)
{
    const WeftFabric *fabric = forest->fabric;
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (forest->trees[at] != WEFT_NONE)
            g_array_append_val(queue, at);
    for (guint next = 0; next < queue->len; next++) {
        uint32_t at = g_array_index(queue, uint32_t, next);
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
            uint32_t input = fabric->ports[port].peer, from = weft_neighbour(fabric, port);
            if (input == WEFT_NONE || !(forest->times[input].is_held || forest->is_passage[input]))
                continue;
            if (forest->times[input].is_held)
                g_array_append_val(
                    g_array_index(forest->roots, WeftCongestionRoot, forest->trees[at]).victims,
                    input);
            if (weft_is_switch(fabric, from) && forest->trees[from] == WEFT_NONE) {
                forest->trees[from] = forest->trees[at];
                g_array_append_val(queue, from);
            }
        }
    }
}

static void clear_root(void *root)
{
    g_array_unref(((WeftCongestionRoot *)root)->victims);
}

GArray *weft_congestion_roots(const WeftFabric *fabric, const WeftPortTime *times)
{
    g_autofree uint32_t *trees = g_new(uint32_t, fabric->switch_count);
    g_autofree bool *is_passage = g_new0(bool, fabric->port_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        trees[at] = WEFT_NONE;
    Forest forest = { fabric, times, g_array_new(false, false, sizeof(WeftCongestionRoot)), trees,
                      is_passage };
    g_array_set_clear_func(forest.roots, clear_root);
    find_roots(&forest);
    find_victims(&forest);
    return forest.roots;
}
