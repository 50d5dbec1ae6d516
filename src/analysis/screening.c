/* The estimate: each switch beside a failure spreads the paths that it sent that way, and those
 * that came from there, over its other links to the same level. Adaptive routing spreads those of a
 * link over all that leave its subtree. */
#include "analysis/screening.h"

#include "analysis/jobs/share.h"
#include "fabric/distance.h"

#include <math.h>

typedef struct {
    const WeftDamage *damage;
    const WeftFabric *fabric;
    const double *paths, *bits_per_s;
    uint32_t *levels;
    uint32_t *depths;   /* of each switch, from the first of its plane */
    double *partners;   /* by switch: the other hosts that one of its own can reach */
    uint32_t cut_off;   /* already */
    double most_strain; /* paths for each bit a second, on any link */
    const bool *is_counted;
    uint32_t counted;
    double *pooled_strains; /* optional, by port: on the rest of its bundle, if it fails */
} Screen;

static bool joins_switches(const WeftFabric *fabric, uint32_t port)
{
    return weft_is_switch(fabric, weft_neighbour(fabric, port));
}

static bool leads_to_counted_host(const Screen *screen, uint32_t port)
{
    uint32_t next = weft_neighbour(screen->fabric, port), switches = screen->fabric->switch_count;
    return next != WEFT_NONE && next >= switches &&
           weft_is_counted(screen->is_counted, next - switches);
}

static uint32_t count_cut_off(const Screen *screen, const WeftDamage *damage)
{
    uint32_t count = 0;
    for (uint32_t host = 0; damage->start.is_cut_off && host < damage->whole->host_count; host++)
        count += damage->start.is_cut_off[host] && weft_is_counted(screen->is_counted, host);
    return count;
}

static void survey_planes(Screen *screen)
{
    const WeftFabric *fabric = screen->fabric;
    uint32_t plane_count, root_count = 0;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *roots = g_new0(uint32_t, plane_count);
    g_autofree uint32_t *hosts_in = g_new0(uint32_t, plane_count);
    g_autofree uint32_t *order = g_new0(uint32_t, fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        hosts_in[planes[weft_host_switch(fabric, host)]] +=
            weft_is_counted(screen->is_counted, host);
        screen->counted += weft_is_counted(screen->is_counted, host);
    }
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        screen->partners[at] = hosts_in[planes[at]] - 1.0;
        if (planes[at] == root_count)
            roots[root_count++] = at;
    }
    weft_switch_distances(fabric, roots, root_count, screen->depths, order);
}

static double find_most_strain(const Screen *screen)
{
    const WeftFabric *fabric = screen->fabric;
    double most = 0;
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        if (!joins_switches(fabric, port) && !leads_to_counted_host(screen, port))
            continue;
        double paths = joins_switches(fabric, port) ? screen->paths[port]
                                                    : screen->partners[fabric->ports[port].device];
        most = fmax(most, paths / screen->bits_per_s[port]);
    }
    return most;
}

/* A spine that lacks cables is no bottleneck while its neighbours can take the load. */
static void pool_links(Screen *screen, const WeftTestbed *testbed, const WeftAnatomy *anatomy)
{
    g_auto(WeftCluster) cluster = weft_cluster_new(testbed, anatomy, NULL);
    screen->most_strain = 0;
    for (guint i = 0; i < cluster.bundles->len; i++) {
        const WeftBundle *bundle = weft_bundle(&cluster, i);
        double rate = weft_bundle_rate(&cluster, bundle, cluster.rates);
        double paths = weft_bundle_load(&cluster, bundle, (WeftDemands){ screen->paths, NULL });
        if (bundle->host != WEFT_NONE && rate > 0)
            paths = weft_is_counted(screen->is_counted, bundle->host) *
                    screen->partners[weft_host_switch(screen->fabric, bundle->host)];
        if (rate > 0)
            screen->most_strain = fmax(screen->most_strain, paths / rate / cluster.host_bits_per_s);
        for (guint k = 0; k < bundle->ports->len; k++) {
            uint32_t port = weft_bundle_port(bundle, k);
            double left = rate - cluster.rates[port];
            screen->pooled_strains[port] = screen->pooled_strains[weft_far_port(&cluster, port)] =
                left > 0 ? paths / left / cluster.host_bits_per_s : 0;
        }
    }
}

/* Only a switch's one link towards its root can be a bridge. */
static bool may_be_bridge(const Screen *screen, uint32_t port)
{
    const WeftFabric *fabric = screen->fabric;
    uint32_t near = fabric->ports[port].device, far = weft_neighbour(fabric, port), ways = 0;
    if (screen->depths[near] == screen->depths[far])
        return false;
    uint32_t at = screen->depths[near] > screen->depths[far] ? near : far;
    for (uint32_t own = fabric->first_port[at]; own < fabric->first_port[at + 1]; own++)
        ways += joins_switches(fabric, own) &&
                screen->depths[weft_neighbour(fabric, own)] < screen->depths[at];
    return ways == 1;
}

/* At the switch of `port`, which loses that link, or with `loses_switch` all that run beside it. A
 * `moved` share of their paths still needs a way. */
static double strain_beside(const Screen *screen, uint32_t port, bool loses_switch, double moved)
{
    const WeftFabric *fabric = screen->fabric;
    uint32_t at = fabric->ports[port].device, far = weft_neighbour(fabric, port);
    struct {
        double out, in, bits_per_s;
    } level = { 0 }, all = { 0 };
    for (uint32_t own = fabric->first_port[at]; own < fabric->first_port[at + 1]; own++) {
        if (!joins_switches(fabric, own))
            continue;
        uint32_t next = weft_neighbour(fabric, own);
        bool is_lost = loses_switch ? next == far : own == port;
        double out = screen->paths[own] * (is_lost ? moved : 1);
        double in = screen->paths[fabric->ports[own].peer] * (is_lost ? moved : 1);
        double bits_per_s = is_lost ? 0 : screen->bits_per_s[own];
        all.out += out;
        all.in += in;
        all.bits_per_s += bits_per_s;
        if (screen->levels[next] == screen->levels[far]) {
            level.out += out;
            level.in += in;
            level.bits_per_s += bits_per_s;
        }
    }
    if (level.bits_per_s == 0)
        level = all;
    return level.bits_per_s > 0 ? fmax(level.out, level.in) / level.bits_per_s : 0;
}

static double screen_link(const Screen *screen, WeftPossibleFailure *failure)
{
    uint32_t port = weft_fault_port(screen->fabric, &failure->fault);
    uint32_t peer = screen->fabric->ports[port].peer;
    failure->pairs_crossing = screen->paths[port] + screen->paths[peer];
    if (screen->pooled_strains && screen->pooled_strains[port] > 0)
        return screen->pooled_strains[port];
    return fmax(strain_beside(screen, port, false, 1), strain_beside(screen, peer, false, 1));
}

static double screen_switch(const Screen *screen, WeftPossibleFailure *failure)
{
    const WeftFabric *fabric = screen->fabric;
    uint32_t at = failure->fault.at;
    double leaving = 0, hosts = 0, strain = 0;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        if (joins_switches(fabric, port))
            leaving += screen->paths[port];
        else
            hosts += leads_to_counted_host(screen, port);
    }
    failure->pairs_crossing = leaving + hosts * screen->partners[at];
    double passing = fmax(leaving - hosts * (screen->partners[at] + 1 - hosts), 0);
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
        if (joins_switches(fabric, port) && leaving > 0)
            strain = fmax(strain,
                          strain_beside(screen, fabric->ports[port].peer, true, passing / leaving));
    return strain;
}

static void screen_one(const Screen *screen, WeftPossibleFailure *failure)
{
    bool is_link = failure->fault.local_port != WEFT_NONE;
    if (!is_link || may_be_bridge(screen, weft_fault_port(screen->fabric, &failure->fault))) {
        g_autoptr(WeftDamage) damage = weft_damage_with(screen->damage, failure->fault);
        failure->hosts_cut_off = count_cut_off(screen, damage) - screen->cut_off;
    }
    double strain = is_link ? screen_link(screen, failure) : screen_switch(screen, failure);
    double connected = screen->counted - screen->cut_off;
    failure->pressure = strain / screen->most_strain;
    failure->kept_share = (1 - failure->hosts_cut_off / connected) / fmax(failure->pressure, 1);
}

static void clear_candidate(void *failure)
{
    g_free(((WeftPossibleFailure *)failure)->refusal);
}

static bool is_dead(const WeftDamage *damage, uint32_t at)
{
    for (guint i = weft_count_faults(damage->faults, 0); i-- > 0;) {
        const WeftFault *fault = &g_array_index(damage->faults, WeftFault, i);
        if (fault->at == at && fault->local_port == WEFT_NONE)
            return true;
    }
    return false;
}

static GArray *list_candidates(const WeftDamage *damage, bool of_links)
{
    const WeftStage *start = weft_damage_stage(damage, 0);
    const WeftFabric *outer = start ? start->outer : damage->outer;
    GArray *failures = g_array_new(false, false, sizeof(WeftPossibleFailure));
    g_array_set_clear_func(failures, clear_candidate);
    for (uint32_t at = 0; at < outer->switch_count; at++) {
        WeftPossibleFailure failure = { .fault = { .at = at, .local_port = WEFT_NONE } };
        if (!of_links && !is_dead(damage, at))
            g_array_append_val(failures, failure);
        for (uint32_t port = outer->first_port[at]; of_links && port < outer->first_port[at + 1];
             port++) {
            failure.fault.local_port = weft_local_port(outer, port);
            if (joins_switches(outer, port) && port < outer->ports[port].peer)
                g_array_append_val(failures, failure);
        }
    }
    return failures;
}

GArray *weft_screen_failures(const WeftTestbed *testbed, const WeftAnatomy *anatomy,
                             const WeftRouteCheck *check, bool of_links, unsigned threads)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    g_autofree uint32_t *levels = weft_switch_levels(routed.fabric);
    g_autofree uint32_t *depths = g_new0(uint32_t, routed.fabric->switch_count);
    g_autofree double *partners = g_new0(double, routed.fabric->switch_count);
    Screen screen = { routed.damage, routed.fabric, check->paths, routed.bits_per_s,
                      levels,        depths,        partners,     .is_counted = check->is_counted };
    screen.cut_off = count_cut_off(&screen, routed.damage);
    survey_planes(&screen);
    screen.most_strain = find_most_strain(&screen);
    bool is_pooled =
        of_links && anatomy->tiers.is_tree && routed.routing->selection == WEFT_SELECT_LEAST_LOADED;
    g_autofree double *pooled_strains = screen.pooled_strains =
        is_pooled ? g_new0(double, routed.fabric->port_count) : NULL;
    if (pooled_strains)
        pool_links(&screen, testbed, anatomy);
    GArray *failures = list_candidates(routed.damage, of_links);
    guint done = 0;
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (guint i = 0; i < failures->len; i++) {
        screen_one(&screen, &g_array_index(failures, WeftPossibleFailure, i));
#pragma omp critical(weft_steps)
        weft_report_step(weft_settings_steps(weft_testbed_settings(testbed)),
                         of_links ? "screening links" : "screening switches", ++done,
                         failures->len);
    }
    return failures;
}
