#include "fabric/counters/findings.h"
#include "fabric/inspection/finding.h"
#include "fabric/names.h"

#include <inttypes.h>

enum {
    /* As in the sample error_thresholds of infiniband-diags. */
    FEWEST_ERRORS = 10,
    FEWEST_DOWNS_OF_UNKNOWN_AGE = 10,
    /* A host's link goes down for a reboot, and may again when its driver loads. */
    FEWEST_DOWNS = 3,
};

static const double WORST_BIT_ERROR_RATE = 1e-12; /* that InfiniBand allows */

static uint64_t downs_at(const WeftMeasuredCounters *measured, uint32_t port)
{
    return port == WEFT_NONE ? 0 : measured->ports[port].values[WEFT_IB_LINK_DOWNED_COUNTER];
}

static uint64_t downs_of_cable(const WeftMeasuredCounters *measured, uint32_t port)
{
    return MAX(downs_at(measured, port), downs_at(measured, measured->fabric->ports[port].peer));
}

static bool is_host_port(const WeftFabric *fabric, uint32_t port)
{
    return port != WEFT_NONE && port >= weft_host_port(fabric, 0);
}

/* A switch, or the first host of a node: what reboots as one. */
static uint32_t machine_of(const WeftFabric *fabric, uint32_t port)
{
    uint32_t device = fabric->ports[port].device;
    return weft_is_switch(fabric, device)
               ? device
               : fabric->switch_count +
                     weft_first_host_of_node(fabric, device - fabric->switch_count);
}

/* A reboot takes down all of a machine's cables, so it has had no more than the steadiest has. */
typedef struct {
    uint64_t fewest_downs;
    uint32_t cable_count;
} Machine;

static Machine *survey_machines(const WeftMeasuredCounters *measured)
{
    const WeftFabric *fabric = measured->fabric;
    Machine *machines = g_new0(Machine, weft_device_count(fabric));
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (fabric->ports[port].peer == WEFT_NONE)
            continue;
        Machine *machine = &machines[machine_of(fabric, port)];
        uint64_t downs = downs_of_cable(measured, port);
        machine->fewest_downs = machine->cable_count++ ? MIN(machine->fewest_downs, downs) : downs;
    }
    return machines;
}

static int compare_counts(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Nodes of one adapter are held against the others, for a cluster is rebooted as a whole. */
static uint64_t usual_downs_of_hosts(const WeftMeasuredCounters *measured)
{
    const WeftFabric *fabric = measured->fabric;
    g_autofree uint64_t *downs = g_new0(uint64_t, fabric->host_count + 1);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        downs[host] = downs_of_cable(measured, weft_host_port(fabric, host));
    qsort(downs, fabric->host_count, sizeof *downs, compare_counts);
    return downs[fabric->host_count > 1 ? (fabric->host_count - 1) / 2 : fabric->host_count];
}

typedef struct {
    const WeftMeasuredCounters *measured;
    const Machine *machines;
    uint64_t usual_host_downs;
} Survey;

static uint64_t reboots_behind(const Survey *survey, uint32_t port)
{
    if (port == WEFT_NONE)
        return 0;
    const WeftFabric *fabric = survey->measured->fabric;
    const Machine *machine = &survey->machines[machine_of(fabric, port)];
    if (machine->cable_count > 1)
        return machine->fewest_downs;
    return is_host_port(fabric, port) ? survey->usual_host_downs : 0;
}

static bool has_flapped(const Survey *survey, uint32_t port)
{
    if (port == WEFT_NONE)
        return false;
    const WeftMeasuredCounters *measured = survey->measured;
    uint32_t peer = measured->fabric->ports[port].peer;
    /* A switch's total holds every reboot of the host since who knows when. The host's does not. */
    bool holds_reboots =
        !measured->is_growth && (peer == WEFT_NONE || is_host_port(measured->fabric, peer));
    uint64_t reboots = MAX(reboots_behind(survey, port), reboots_behind(survey, peer));
    uint64_t downs = downs_at(measured, port);
    if (weft_counter_in(measured->ports[port].saturated, WEFT_IB_LINK_DOWNED_COUNTER))
        return downs > 0;
    return downs - MIN(downs, reboots) >=
           (holds_reboots ? FEWEST_DOWNS_OF_UNKNOWN_AGE : FEWEST_DOWNS);
}

static double errors_at(const WeftPortCounts *counts)
{
    double errors = 0;
    for (WeftIbCounter counter = 0; counter < WEFT_IB_ERROR_COUNTER_COUNT; counter++)
        if (weft_counter_in(WEFT_LINK_FAULT_COUNTERS, counter))
            errors += (double)counts->values[counter];
    return errors;
}

/* A few bad packets matter if they are among few, unless the link went down under them. */
static bool has_errors(const WeftMeasuredCounters *measured, uint32_t port)
{
    const WeftPortCounts *counts = &measured->ports[port];
    double bits = (double)counts->values[WEFT_IB_PORT_RCV_DATA] * WEFT_IB_WORD_BYTES * 8;
    bool is_past_counting =
        weft_grown_counters(counts) & counts->saturated & WEFT_LINK_FAULT_COUNTERS;
    return errors_at(counts) >= FEWEST_ERRORS || is_past_counting ||
           (weft_is_counted_whole(counts, WEFT_IB_PORT_RCV_DATA) &&
            downs_of_cable(measured, port) == 0 &&
            (double)counts->values[WEFT_IB_PORT_RCV_ERRORS] > WORST_BIT_ERROR_RATE * bits);
}

/* Adds to the text, and gives the same as JSON. */
static json_t *describe_end(GString *text, const WeftMeasuredCounters *measured, uint32_t port)
{
    json_t *values = json_object();
    for (WeftIbCounter counter = 0; port != WEFT_NONE && counter < WEFT_IB_ERROR_COUNTER_COUNT;
         counter++) {
        const WeftPortCounts *counts = &measured->ports[port];
        if (!weft_counter_in(WEFT_CABLE_COUNTERS, counter) || counts->values[counter] == 0)
            continue;
        g_string_append_printf(text, "%s%s %" PRIu64 "%s",
                               json_object_size(values) ? ", "
                               : text->len              ? "; "
                                                        : "",
                               weft_ib_counter_name(counter), counts->values[counter],
                               weft_counter_in(counts->saturated, counter) ? " or more" : "");
        json_object_set_new(values, weft_ib_counter_name(counter),
                            json_integer((json_int_t)MIN(counts->values[counter], INT64_MAX)));
    }
    if (json_object_size(values) > 0) {
        g_autofree char *name = weft_short_port_name(measured->fabric, port);
        g_string_append_printf(text, " at %s", name);
    }
    return values;
}

static char *name_cable(const WeftFabric *fabric, uint32_t port)
{
    uint32_t peer = fabric->ports[port].peer;
    g_autofree char *near = weft_short_port_name(fabric, port);
    g_autofree char *far = peer == WEFT_NONE ? NULL : weft_short_port_name(fabric, peer);
    return far ? g_strdup_printf("The link %s - %s", near, far)
               : g_strdup_printf("The link at %s, now down,", near);
}

static void report_cable(const WeftMeasuredCounters *measured, uint32_t port, bool flaps,
                         json_t *findings)
{
    const WeftFabric *fabric = measured->fabric;
    g_autoptr(GString) counts = g_string_new(NULL);
    json_t *near = describe_end(counts, measured, port);
    json_t *far = describe_end(counts, measured, fabric->ports[port].peer);
    g_autofree char *cable = name_cable(fabric, port);
    json_t *finding = weft_report_finding(findings, flaps ? "link-flapping" : "link-errors",
                                          WEFT_SEVERITY_WARNING, 1, "%s %s: %s%s.", cable,
                                          flaps ? "keeps going down" : "has errors",
                                          measured->is_growth ? "new " : "", counts->str);
    weft_finding_advise(
        finding, "%s",
        measured->is_growth
            ? "Reseat and clean both ends; if it goes on, replace the cable."
            : "Read the counters again; if they grow, reseat or replace the cable.");
    json_object_update_new(weft_finding_add_cable(finding, fabric, port, counts->str),
                           json_pack("{s:o, s:o}", "from_counters", near, "to_counters", far));
}

typedef struct {
    uint32_t port;
    bool flaps;
    double count; /* of its downs if it flaps, and else of its errors */
} BadLink;

static int worst_first(const void *first, const void *second)
{
    const BadLink *a = first, *b = second;
    return a->flaps != b->flaps ? b->flaps - a->flaps
                                : (a->count < b->count) - (a->count > b->count);
}

void weft_find_bad_links(const WeftMeasuredCounters *measured, json_t *findings)
{
    const WeftFabric *fabric = measured->fabric;
    g_autofree Machine *machines = survey_machines(measured);
    Survey survey = { measured, machines, usual_downs_of_hosts(measured) };
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(BadLink));
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t peer = fabric->ports[port].peer;
        if (peer < port)
            continue;
        BadLink link = { .port = port,
                         .flaps = has_flapped(&survey, port) || has_flapped(&survey, peer) };
        link.count = link.flaps ? (double)downs_of_cable(measured, port)
                                : errors_at(&measured->ports[port]) +
                                      (peer == WEFT_NONE ? 0 : errors_at(&measured->ports[peer]));
        if (link.flaps ||
            (peer != WEFT_NONE && (has_errors(measured, port) || has_errors(measured, peer))))
            g_array_append_val(links, link);
    }
    g_array_sort(links, worst_first);
    for (guint i = 0; i < links->len; i++)
        report_cable(measured, g_array_index(links, BadLink, i).port,
                     g_array_index(links, BadLink, i).flaps, findings);
}
