/* A port waits because the buffer at the far end is full, so waiting spreads against the traffic.
 * The root is where it stops: at a host that takes its packets slowly, or at a link that is full.
 * The ports that wait longest are usually victims, far from there. */
#include "fabric/counters/findings.h"
#include "fabric/counters/port_times.h"
#include "fabric/inspection/finding.h"
#include "fabric/names.h"

/* To blame a switch or a link between two, some input must wait this much. */
static const double SEVERE_SHARE = 0.25;
/* Links between switches may be nearly full in health, so a root among them must be more so. */
static const double BRIMMING_SHARE = 0.95;
static const double DOMINANCE = 1.5;

typedef enum {
    SLOW_RECEIVER,
    FULL_LINK,
    SLOW_PORT,
    UNKNOWN_PORT
} Cause;

static const struct {
    const char *name, *fault; /* of the device at the far end */
} CAUSES[] = {
    [SLOW_RECEIVER] = { "slow-receiver", "is slow to take its packets" },
    [FULL_LINK] = { "full-link", "is sent more than this link can carry" },
    [SLOW_PORT] = { "slow-port", "seems to take less than this link's rate" },
    [UNKNOWN_PORT] = { "unknown-port", NULL },
};

typedef struct {
    Cause cause;
    uint32_t device, port; /* a switch, and its output if that is known */
    GArray *victims;       /* of ports */
} Root;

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

static void add_root(Forest *forest, Cause cause, uint32_t at, uint32_t port)
{
    Root root = { cause, at, port, g_array_new(false, false, sizeof(uint32_t)) };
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
        add_root(forest, port == WEFT_NONE ? UNKNOWN_PORT : SLOW_PORT, at, port);
    } else if (at < far) {
        add_root(forest, SLOW_PORT, at, port);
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
            add_root(forest, forest->times[port].is_held ? SLOW_RECEIVER : FULL_LINK,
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
                g_array_append_val(g_array_index(forest->roots, Root, forest->trees[at]).victims,
                                   input);
            if (weft_is_switch(fabric, from) && forest->trees[from] == WEFT_NONE) {
                forest->trees[from] = forest->trees[at];
                g_array_append_val(queue, from);
            }
        }
    }
}

static WeftLabel describe_time(const WeftPortTime *time)
{
    if (!time->is_held)
        return weft_label("sends %.0f%% of the time", 100 * time->sending);
    if (time->has_data)
        return weft_label("waits %.0f%% of the time", 100 * time->waiting);
    return weft_label("waits %s", weft_show_time(time->waiting_s * (double)WEFT_PS_PER_S).text);
}

static double waiting_of(const Forest *forest, const GArray *ports)
{
    double links = 0;
    for (guint i = 0; i < ports->len; i++)
        links += forest->times[g_array_index(ports, uint32_t, i)].waiting;
    return links;
}

static void add_timed_cable(json_t *finding, const Forest *forest, uint32_t port)
{
    weft_finding_add_cable(finding, forest->fabric, port, describe_time(&forest->times[port]).text);
}

static void report_victims(json_t *finding, const Forest *forest, const GArray *victims)
{
    if (victims->len == 0)
        return;
    json_t *effect = weft_report_finding(
        weft_finding_effects(finding), "congestion-victims", WEFT_SEVERITY_WARNING,
        waiting_of(forest, victims), "%u port%s for credit behind it, through no fault of %s own",
        victims->len, victims->len == 1 ? " waits" : "s wait", victims->len == 1 ? "its" : "their");
    for (guint i = 0; i < victims->len; i++)
        add_timed_cable(effect, forest, g_array_index(victims, uint32_t, i));
}

static json_t *report_switch(json_t *findings, const Forest *forest, const Root *root, double cost)
{
    g_autofree char *name = weft_short_name(forest->fabric, root->device);
    json_t *finding = weft_report_finding(findings, "congested-port", WEFT_SEVERITY_WARNING, cost,
                                          "congestion starts at %s: the links into it wait, and "
                                          "the counters do not show for which of its ports",
                                          name);
    weft_finding_advise(finding, "Read its ports with perfquery -x -l -a, and check their rates.");
    weft_finding_add_device(finding, forest->fabric, root->device);
    return finding;
}

static const char *advice_on(Cause cause, bool is_to_host)
{
    if (cause == FULL_LINK)
        return is_to_host ? "Spread what is sent to that host, or turn on congestion control."
                          : "Balance the routes, or turn on adaptive routing.";
    return is_to_host ? "Check that host's link rate, its PCIe width and speed, and its load."
                      : "Check that link's rate and its retransmissions.";
}

static json_t *report_port(json_t *findings, const Forest *forest, const Root *root, double cost)
{
    const WeftFabric *fabric = forest->fabric;
    uint32_t far = weft_neighbour(fabric, root->port);
    g_autofree char *name = weft_short_port_name(fabric, root->port);
    g_autofree char *far_name = weft_short_name(fabric, far);
    const WeftPortTime *time = &forest->times[root->port];
    json_t *finding =
        weft_report_finding(findings, "congested-port", WEFT_SEVERITY_WARNING, cost + time->waiting,
                            "congestion starts at %s, which %s: %s %s", name,
                            describe_time(time).text, far_name, CAUSES[root->cause].fault);
    weft_finding_advise(finding, "%s", advice_on(root->cause, leads_to_host(fabric, root->port)));
    if (!weft_is_switch(fabric, far))
        weft_finding_add_device(finding, fabric, far);
    add_timed_cable(finding, forest, root->port);
    return finding;
}

void weft_find_congestion_trees(const WeftMeasuredCounters *measured, const double *bits_per_s,
                                json_t *findings)
{
    const WeftFabric *fabric = measured->fabric;
    g_autofree WeftPortTime *times = weft_port_times(measured, bits_per_s);
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(Root));
    g_autofree uint32_t *trees = g_new(uint32_t, fabric->switch_count);
    g_autofree bool *is_passage = g_new0(bool, fabric->port_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        trees[at] = WEFT_NONE;
    Forest forest = { fabric, times, roots, trees, is_passage };
    find_roots(&forest);
    find_victims(&forest);
    for (guint i = 0; i < roots->len; i++) {
        const Root *root = &g_array_index(roots, Root, i);
        json_t *finding = (root->cause == UNKNOWN_PORT ? report_switch : report_port)(
            findings, &forest, root, waiting_of(&forest, root->victims));
        json_object_set_new(finding, "cause", json_string(CAUSES[root->cause].name));
        report_victims(finding, &forest, root->victims);
        g_array_unref(root->victims);
    }
}
