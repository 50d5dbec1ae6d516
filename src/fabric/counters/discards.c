#include "fabric/counters/findings.h"
#include "fabric/inspection/finding.h"
#include "fabric/names.h"

#include <inttypes.h>

enum {
    FEWEST_DISCARDS = 100, /* a reboot or a new route drops a few */
};

static uint64_t discards_at(const WeftMeasuredCounters *measured, uint32_t port)
{
    return measured->ports[port].values[WEFT_IB_PORT_XMIT_DISCARDS];
}

static int most_first(const void *first, const void *second, void *measured)
{
    uint64_t a = discards_at(measured, *(const uint32_t *)first);
    uint64_t b = discards_at(measured, *(const uint32_t *)second);
    return (a < b) - (a > b);
}

static char *describe(const WeftMeasuredCounters *measured, uint32_t port)
{
    bool is_stuck = weft_counter_in(measured->ports[port].saturated, WEFT_IB_PORT_XMIT_DISCARDS);
    return g_strdup_printf("%sPortXmitDiscards %" PRIu64 "%s", measured->is_growth ? "new " : "",
                           discards_at(measured, port), is_stuck ? " or more" : "");
}

void weft_find_discards(const WeftMeasuredCounters *measured, json_t *findings)
{
    const WeftFabric *fabric = measured->fabric;
    g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (discards_at(measured, port) >= FEWEST_DISCARDS)
            g_array_append_val(ports, port);
    if (ports->len == 0)
        return;
    g_array_sort_with_data(ports, most_first, (void *)measured);
    g_autofree char *worst = weft_short_port_name(fabric, g_array_index(ports, uint32_t, 0));
    g_autofree char *most = describe(measured, g_array_index(ports, uint32_t, 0));
    json_t *finding = weft_report_finding(findings, "packets-discarded", WEFT_SEVERITY_NOTE, 0,
                                          "%u port%s discarded packets: %s%s at %s.", ports->len,
                                          ports->len == 1 ? " has" : "s have",
                                          ports->len == 1 ? "" : "the most is ", most, worst);
    weft_finding_advise(finding,
                        "See whether the far end was down or stalled, or has a smaller MTU.");
    for (guint i = 0; i < ports->len; i++) {
        uint32_t port = g_array_index(ports, uint32_t, i);
        g_autofree char *note = describe(measured, port);
        weft_finding_add_cable(finding, fabric, port, note);
    }
}
