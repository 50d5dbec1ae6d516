#include "analysis/impact.h"

#include "analysis/congestion.h"
#include "analysis/scope.h"
#include "base/json_values.h"
#include "fabric/metrics.h"
#include "fabric/planes.h"
#include "scenario/deadlock_risk.h"

#include <math.h>

/* Returns how many hosts are not idle, those alone in their planes included. */
static uint32_t enlist_hosts(WeftDemand *demand, const WeftTestbed *testbed, const bool *is_idle)
{
    const WeftFabric *whole = weft_testbed_routed(testbed).damage->whole;
    uint32_t plane_count, connected = 0;
    g_autofree uint32_t *planes = weft_host_planes(whole, &plane_count);
    g_autofree uint32_t *sizes = g_new0(uint32_t, plane_count);
    g_autofree uint32_t *places = g_new0(uint32_t, plane_count);
    for (uint32_t host = 0; host < whole->host_count; host++)
        sizes[planes[host]] += !is_idle[host];
    for (uint32_t plane = 0; plane < plane_count; plane++) {
        places[plane] = demand->member_count;
        demand->member_count += sizes[plane] > 1 ? sizes[plane] : 0;
        connected += sizes[plane];
    }
    for (uint32_t host = 0; host < whole->host_count; host++) {
        if (sizes[planes[host]] < 2 || is_idle[host])
            continue;
        uint32_t place = places[planes[host]]++;
        demand->members[place] = host;
        demand->partners[place] = WEFT_NONE;
        demand->planes[place] = planes[host];
    }
    return connected;
}

/* The share of the members' pairs that have a route. Given tables do not mend after a fault. */
static double routed_share(const WeftRouting *routing, const WeftDemand *demand)
{
    if (!routing->may_lack_routes)
        return 1;
    const WeftFabric *fabric = routing->fabric;
    g_autofree bool *is_member = g_new0(bool, fabric->host_count);
    for (uint32_t i = 0; i < demand->member_count; i++)
        is_member[demand->members[i]] = true;
    g_auto(WeftRouteCheck) check = weft_check_routes_among(routing, NULL, is_member);
    if (!check.is_complete)
        return 1;
    double pairs = 0, routed = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++)
        routed += check.paths[weft_host_port(fabric, host)];
    for (uint32_t first = 0, end; first < demand->member_count; first = end) {
        end = weft_demand_plane_end(demand, first);
        pairs += (end - first) * (end - first - 1.0);
    }
    return fmin(routed / pairs, 1);
}

WeftUniformBound weft_uniform_bound(const WeftTestbed *testbed, const WeftRouting *routing,
                                    const WeftDamage *damage, const bool *is_counted)
{
    g_autofree bool *is_idle = weft_idle_hosts(damage, is_counted);
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const WeftFabric *fabric = routed.fabric;
    const double *full_loads = routed.full_load_bits_per_s;
    g_autofree uint32_t *members = g_new0(uint32_t, fabric->host_count);
    g_autofree uint32_t *partners = g_new0(uint32_t, fabric->host_count);
    g_autofree uint32_t *planes = g_new0(uint32_t, fabric->host_count);
    WeftDemand demand = {
        .members = members, .partners = partners, .planes = planes, .draws = routed.hashes
    };
    WeftUniformBound uniform = { .hosts = enlist_hosts(&demand, testbed, is_idle) };
    if (demand.member_count == 0)
        return uniform;
    g_autofree double *capacities =
        g_memdup2(routed.bits_per_s, fabric->port_count * sizeof *capacities);
    memcpy(&capacities[weft_host_port(fabric, 0)], full_loads,
           fabric->host_count * sizeof *capacities);
    WeftBound bound = weft_throughput_bound(routing, &demand, capacities);
    uniform.load = bound.is_known ? bound.load : (double)NAN;
    for (uint32_t i = 0; i < demand.member_count; i++)
        uniform.full_bits_per_s += full_loads[members[i]];
    uniform.full_bits_per_s *= routed_share(routing, &demand);
    uniform.bits_per_s = uniform.load * uniform.full_bits_per_s;
    return uniform;
}

static WeftSettings *without_faults(const WeftSettings *settings)
{
    static const char *const keys[] = { "faults.links", "faults.switches", "faults.degraded" };
    WeftSettings *intact = weft_settings_copy(settings);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        weft_settings_set(intact, keys[i], "0", NULL);
    return intact;
}

static json_t *state_to_json(const WeftTestbed *testbed, const WeftRouteCheck *check)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    WeftUniformBound bound =
        weft_uniform_bound(testbed, routed.routing, routed.damage, check->is_counted);
    /* The check follows larger fabrics than the bound does, and an even split is exact for routes
     * that ignore the load. */
    if (isnan(bound.load) && check->is_complete && !routed.routing->detours_are_optional &&
        routed.routing->selection == WEFT_SELECT_RANDOM) {
        bound.load = 1 / fmax(weft_highest_link_load(testbed, check), 1);
        bound.bits_per_s = bound.load * bound.full_bits_per_s;
    }
    return json_pack("{so so so so so}", "hosts", weft_json_count(bound.hosts),
                     "max_paths_per_link",
                     check->is_complete ? json_real(check->most_paths) : json_null(),
                     "busiest_link", weft_cable_ends(routed.fabric, check->busiest_port),
                     "bound_load", weft_json_measure(bound.load), "throughput_gbps",
                     weft_json_measure(bound.bits_per_s / 1e9));
}

json_t *weft_impact_to_json(const WeftTestbed *testbed, const WeftRouteCheck *check,
                            const WeftSettings *settings)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const WeftDamage *damage = routed.damage;
    if (weft_count_faults(damage->faults, 0) + weft_count_faults(damage->degraded, 0) == 0)
        return json_null();
    g_autoptr(WeftSettings) intact_settings = without_faults(settings);
    g_autoptr(WeftTestbed) intact = weft_testbed_new_idle(routed.outer, intact_settings, NULL);
    json_t *before = json_null();
    if (intact) {
        g_auto(WeftRouteCheck) intact_check = weft_testbed_check_routes(
            intact, weft_testbed_routed(intact).routing, check->is_counted);
        before = state_to_json(intact, &intact_check);
    }
    return json_pack("{so so}", "before", before, "after", state_to_json(testbed, check));
}
