/* Congestion trees as findings. */
#include "fabric/counters/congestion_trees.h"
#include "fabric/counters/findings.h"
#include "fabric/inspection/finding.h"
#include "fabric/names.h"

static const struct {
    const char *name, *fault; /* of the device at the far end */
} CAUSES[] = {
    [WEFT_SLOW_RECEIVER] = { "slow-receiver", "is slow to take its packets" },
    [WEFT_FULL_LINK] = { "full-link", "is sent more than this link can carry" },
    [WEFT_SLOW_PORT] = { "slow-port", "seems to take less than this link's rate" },
    [WEFT_UNKNOWN_PORT] = { "unknown-port", NULL },
};

typedef struct {
    const WeftFabric *fabric;
    const WeftPortTime *times;
} TimedFabric;

static WeftLabel describe_time(const WeftPortTime *time)
{
    if (!time->is_held)
        return weft_label("sends %.0f%% of the time", 100 * time->sending);
    if (time->has_data)
        return weft_label("waits %.0f%% of the time", 100 * time->waiting);
    return weft_label("waits %s", weft_show_time(time->waiting_s * (double)WEFT_PS_PER_S).text);
}

static double waiting_of(const TimedFabric *timed, const GArray *ports)
{
    double links = 0;
    for (guint i = 0; i < ports->len; i++)
        links += timed->times[g_array_index(ports, uint32_t, i)].waiting;
    return links;
}

static void add_timed_cable(json_t *finding, const TimedFabric *timed, uint32_t port)
{
    weft_finding_add_cable(finding, timed->fabric, port, describe_time(&timed->times[port]).text);
}

static void report_victims(json_t *finding, const TimedFabric *timed, const GArray *victims)
{
    if (victims->len == 0)
        return;
    json_t *effect = weft_report_finding(
        weft_finding_effects(finding), "congestion-victims", WEFT_SEVERITY_WARNING,
        waiting_of(timed, victims), "%u port%s for credit behind it, through no fault of %s own.",
        victims->len, victims->len == 1 ? " waits" : "s wait", victims->len == 1 ? "its" : "their");
    for (guint i = 0; i < victims->len; i++)
        add_timed_cable(effect, timed, g_array_index(victims, uint32_t, i));
}

static json_t *report_switch(json_t *findings, const TimedFabric *timed,
                             const WeftCongestionRoot *root, double cost)
{
    g_autofree char *name = weft_short_name(timed->fabric, root->device);
    json_t *finding = weft_report_finding(findings, "congested-port", WEFT_SEVERITY_WARNING, cost,
                                          "Congestion starts at %s: the links into it wait, and "
                                          "the counters do not show for which of its ports.",
                                          name);
    weft_finding_advise(finding, "Read its ports with perfquery -x -l -a, and check their rates.");
    weft_finding_add_device(finding, timed->fabric, root->device);
    return finding;
}

static const char *advice_on(WeftCongestionCause cause, bool is_to_host)
{
    if (cause == WEFT_FULL_LINK)
        return is_to_host ? "Spread what is sent to that host, or turn on congestion control."
                          : "Balance the routes, or turn on adaptive routing.";
    return is_to_host ? "Check that host's link rate, its PCIe width and speed, and its load."
                      : "Check that link's rate and its retransmissions.";
}

static json_t *report_port(json_t *findings, const TimedFabric *timed,
                           const WeftCongestionRoot *root, double cost)
{
    const WeftFabric *fabric = timed->fabric;
    uint32_t far = weft_neighbour(fabric, root->port);
    g_autofree char *name = weft_short_port_name(fabric, root->port);
    g_autofree char *far_name = weft_short_name(fabric, far);
    const WeftPortTime *time = &timed->times[root->port];
    json_t *finding =
        weft_report_finding(findings, "congested-port", WEFT_SEVERITY_WARNING, cost + time->waiting,
                            "Congestion starts at %s, which %s: %s %s.", name,
                            describe_time(time).text, far_name, CAUSES[root->cause].fault);
    weft_finding_advise(finding, "%s", advice_on(root->cause, !weft_is_switch(fabric, far)));
    if (!weft_is_switch(fabric, far))
        weft_finding_add_device(finding, fabric, far);
    add_timed_cable(finding, timed, root->port);
    return finding;
}

void weft_find_congestion_trees(const WeftMeasuredCounters *measured, const double *bits_per_s,
                                json_t *findings)
{
    g_autofree WeftPortTime *times = weft_port_times(measured, bits_per_s);
    g_autoptr(GArray) roots = weft_congestion_roots(measured->fabric, times);
    TimedFabric timed = { measured->fabric, times };
    for (guint i = 0; i < roots->len; i++) {
        const WeftCongestionRoot *root = &g_array_index(roots, WeftCongestionRoot, i);
        json_t *finding = (root->cause == WEFT_UNKNOWN_PORT ? report_switch : report_port)(
            findings, &timed, root, waiting_of(&timed, root->victims));
        json_object_set_new(finding, "cause", json_string(CAUSES[root->cause].name));
        report_victims(finding, &timed, root->victims);
    }
}
