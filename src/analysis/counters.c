#include "analysis/counters.h"

#include "base/findings.h"
#include "fabric/counters/findings.h"
#include "fabric/inspection/finding.h"

/* A bad cable trains to a lower rate, and either fault makes traffic queue for it. */
static const char *const CAUSES[] = { "slow-link", "narrow-link", "link-errors", "link-flapping",
                                      NULL };

static void note_cause(json_t *causes_by_port, json_t *finding)
{
    json_t *ports = json_object_get(finding, "ports");
    if (!g_strv_contains(CAUSES, weft_finding_code(finding)) || !weft_finding_effects(finding))
        return;
    for (size_t i = 0; i < json_array_size(ports); i++)
        json_object_set(causes_by_port, json_string_value(json_array_get(ports, i)), finding);
}

/* Each goes beneath an earlier finding about its cable, if there is one. */
static void add_beneath_causes(json_t *warnings, json_t *findings)
{
    g_autoptr(json_t) causes_by_port = json_object();
    for (size_t i = 0; i < json_array_size(warnings); i++)
        note_cause(causes_by_port, json_array_get(warnings, i));
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        const char *port = json_string_value(json_array_get(json_object_get(finding, "ports"), 0));
        json_t *cause = port ? json_object_get(causes_by_port, port) : NULL;
        json_array_append(cause ? weft_finding_effects(cause) : warnings, finding);
        if (!cause)
            note_cause(causes_by_port, finding);
    }
}

bool weft_add_counter_findings(json_t *document, const WeftTestbed *testbed,
                               const char *const *paths, GError **error)
{
    if (!paths)
        return true;
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    if (routed.damage->whole->port_count != routed.outer->port_count)
        return weft_refuse(error, "--counters reads InfiniBand's counters, which model=%s has not",
                           weft_testbed_machine(testbed).name);
    json_t *warnings = json_object_get(document, "warnings");
    uint64_t lmc = weft_settings_count(weft_testbed_settings(testbed), "infiniband.lmc");
    g_autoptr(WeftMeasuredCounters) measured =
        weft_measured_counters_read(routed.outer, paths, (uint32_t)lmc, warnings, error);
    if (!measured)
        return false;
    g_autoptr(json_t) findings = json_array();
    weft_find_bad_links(measured, findings);
    weft_find_congestion_trees(measured, routed.bits_per_s, findings);
    add_beneath_causes(warnings, findings);
    weft_find_discards(measured, warnings);
    json_object_set(document, "counters", measured->summary);
    return true;
}
