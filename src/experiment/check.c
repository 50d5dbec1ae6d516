#include "experiment/check.h"

#include "experiment/impact.h"
#include "experiment/link_results.h"
#include "experiment/registry.h"
#include "experiment/route_source.h"
#include "experiment/warnings.h"
#include "fabric/distance.h"
#include "fabric/inspection/inspection.h"
#include "fabric/metrics.h"
#include "fabric/names.h"
#include "fabric/planes.h"
#include "routing/check.h"

#include <inttypes.h>
#include <math.h>

static WeftRouteCheck check_testbed(const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    g_autofree bool *never_blocks = g_new0(bool, testbed->fabric->switch_count);
    for (uint32_t at = 0; at < testbed->fabric->switch_count; at++)
        never_blocks[at] = network->classes[network->class_of[at]].drops_when_full;
    return weft_check_routes(testbed->routing, never_blocks);
}

/* A host whose own switch is dead is reported as cut off, and counts in no pair. */
static void recount_unreachable(const WeftTestbed *testbed, WeftRouteCheck *check)
{
    const WeftFabric *fabric = testbed->fabric;
    uint32_t plane_count;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *hosts_in = g_new0(uint32_t, fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        check->unreachable_pairs -=
            2 * (uint64_t)(host - hosts_in[planes[weft_host_switch(fabric, host)]]++);
    WeftReach reach = testbed->damage->start;
    check->unreachable_pairs += reach.unreachable_pairs;
    if (reach.unreachable_pairs > 0) {
        check->unreachable_source = reach.source;
        check->unreachable_destination = reach.destination;
    }
}

static json_t *list_faults(const WeftFabric *fabric, const WeftRouteCheck *check)
{
    json_t *faults = json_array();
    if (check->cycle) {
        g_autofree char *cycle = weft_describe_cycle(fabric, check->cycle);
        weft_add_finding(
            faults, "can-deadlock",
            "the routes can deadlock: each of these %u links may wait for the next: %s",
            check->cycle->len, cycle);
    }
    if (check->unreachable_pairs) {
        g_autofree char *from =
            weft_device_name(fabric, fabric->switch_count + check->unreachable_source);
        g_autofree char *to =
            weft_device_name(fabric, fabric->switch_count + check->unreachable_destination);
        weft_add_finding(faults, "unreachable",
                         "%" PRIu64 " ordered pairs of hosts have no route, such as %s to %s",
                         check->unreachable_pairs, from, to);
    }
    return faults;
}

static json_t *verdict(const WeftRouting *routing, const WeftRouteCheck *check)
{
    if (check->is_complete)
        return json_boolean(!check->cycle);
    return routing->is_deadlock_free ? json_true() : json_null();
}

static void add_paths(json_t *document, const WeftFabric *fabric, const WeftRouteCheck *check)
{
    double paths = check->most_paths, nearest = round(paths);
    json_t *most = fabs(paths - nearest) <= 1e-9 * paths ? json_integer((json_int_t)nearest)
                                                         : json_real(paths);
    json_object_set_new(document, "longest_path_links",
                        check->is_complete ? json_integer(check->longest_path_links) : json_null());
    json_object_set(document, "max_paths_per_link", check->is_complete ? most : json_null());
    json_decref(most);
    json_object_set_new(document, "busiest_link", weft_cable_ends(fabric, check->busiest_port));
}

static void add_planes(json_t *document, const WeftDamage *damage)
{
    uint32_t count;
    g_free(weft_host_planes(damage->outer, &count));
    json_object_set_new(document, "planes", json_integer(count));
    if (damage->has_joined_planes)
        weft_add_finding(
            json_object_get(document, "warnings"), "planes",
            "the fabric has %u planes that meet only at nodes; any two nodes share one, "
            "so only pairs within a plane are checked",
            count);
}

json_t *weft_check(const WeftSubject *subject, GError **error)
{
    g_autoptr(WeftTestbed) testbed =
        weft_testbed_new_idle(subject->fabric, subject->settings, error);
    if (!testbed)
        return NULL;
    const WeftFabric *fabric = testbed->fabric;
    g_auto(WeftRouteCheck) check = check_testbed(testbed);
    if (testbed->damage->faults->len > 0 || testbed->damage->has_joined_planes)
        recount_unreachable(testbed, &check);
    json_t *document = weft_document_new(testbed->settings);
    weft_testbed_describe(testbed, document);
    json_object_set_new(document, "deadlock_free", verdict(testbed->routing, &check));
    json_object_set_new(document, "cycle",
                        check.cycle ? weft_cycle_to_json(fabric, check.cycle) : json_array());
    json_object_set_new(document, "unreachable_pairs",
                        json_integer((json_int_t)check.unreachable_pairs));
    add_paths(document, fabric, &check);
    json_object_set_new(document, "faults", list_faults(fabric, &check));
    json_t *warnings = weft_fabric_warnings(subject->fabric);
    weft_warn_of_tables(testbed, warnings);
    weft_inspect_cabling(subject->fabric, warnings);
    if (!check.is_complete)
        weft_add_finding(warnings, "check-skipped",
                         "the fabric is too large to follow every route, so the verdict rests on "
                         "the design of %s routing alone",
                         testbed->routing->name);
    json_object_set_new(document, "warnings", warnings);
    weft_damage_describe(testbed->damage, 0, document);
    add_planes(document, testbed->damage);
    json_object_set_new(document, "impact",
                        weft_impact_to_json(testbed, &check, subject->settings));
    return document;
}
