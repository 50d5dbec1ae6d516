#include "scenario/damage.h"

#include "base/findings.h"
#include "fabric/distance.h"
#include "fabric/metrics.h"
#include "fabric/names.h"
#include "fabric/planes.h"

enum {
    MOST_FAULT_TIMES = 64, /* each has routes of its own */
};

static WeftReach find_reach(const WeftDamage *damage, WeftTime time_ps);

static void clear_stage(void *item)
{
    WeftStage *stage = item;
    weft_routing_free(stage->routing);
    weft_remnant_free(stage->outer);
    weft_remnant_free(stage->whole);
    g_free(stage->planes);
}

static void add_stage(WeftDamage *damage, WeftTime time_ps)
{
    uint32_t plane_count;
    WeftStage stage = { .time_ps = time_ps,
                        .outer = weft_remnant_at(damage->faults, damage->outer, time_ps),
                        .whole = weft_remnant_at(damage->faults, damage->whole, time_ps) };
    stage.planes = weft_switch_planes(stage.whole, &plane_count);
    g_array_append_val(damage->stages, stage);
}

static bool is_host_link(const WeftFabric *fabric, const WeftFault *fault)
{
    return fault->local_port != WEFT_NONE &&
           !weft_is_switch(
               fabric, weft_neighbour(fabric, fabric->first_port[fault->at] + fault->local_port));
}

static bool check_parts(const WeftDamage *damage, const GArray *faults, const char *key,
                        GError **error)
{
    for (guint i = 0; i < faults->len && damage->whole != damage->outer; i++)
        if (is_host_link(damage->outer, &g_array_index(faults, WeftFault, i)))
            return weft_refuse(error,
                               "%s: this model builds its own links into each "
                               "node, so only those between switches can fail",
                               key);
    return true;
}

static bool add_stages(WeftDamage *damage, GError **error)
{
    damage->down_ps = weft_fault_times(damage->faults, damage->whole);
    add_stage(damage, 0);
    for (guint i = 0; i < damage->faults->len; i++) {
        const WeftFault *fault = &g_array_index(damage->faults, WeftFault, i);
        if (fault->time_ps == weft_damage_stage(damage, damage->stages->len - 1)->time_ps)
            continue;
        if (damage->stages->len > MOST_FAULT_TIMES)
            return weft_refuse(error, "faults may come at up to %d different times",
                               MOST_FAULT_TIMES);
        add_stage(damage, fault->time_ps);
    }
    damage->start = find_reach(damage, 0);
    return true;
}

static WeftDamage *start_damage(const WeftFabric *outer, const WeftFabric *whole, GArray *faults)
{
    WeftDamage *damage = g_new(WeftDamage, 1);
    *damage = (WeftDamage){ outer, whole, faults,
                            .stages = g_array_new(false, false, sizeof(WeftStage)) };
    g_array_set_clear_func(damage->stages, clear_stage);
    return damage;
}

WeftDamage *weft_damage_new(const WeftFabric *outer, const WeftFabric *whole,
                            const WeftSettings *settings, GError **error)
{
    GArray *faults = weft_read_faults(outer, settings, error);
    if (!faults)
        return NULL;
    g_autoptr(WeftDamage) damage = start_damage(outer, whole, faults);
    damage->has_joined_planes = weft_planes_meet_at_nodes(outer);
    damage->degraded = weft_read_degraded(outer, settings, faults, error);
    if (!damage->degraded || !check_parts(damage, faults, "faults.links", error) ||
        !check_parts(damage, damage->degraded, "faults.degraded", error))
        return NULL;
    return faults->len == 0 || add_stages(damage, error) ? g_steal_pointer(&damage) : NULL;
}

WeftDamage *weft_damage_with(const WeftDamage *damage, WeftFault fault)
{
    GArray *faults = g_array_new(false, false, sizeof(WeftFault));
    g_array_append_vals(faults, damage->faults->data, weft_count_faults(damage->faults, 0));
    g_array_append_val(faults, fault);
    WeftDamage *worse = start_damage(damage->outer, damage->whole, faults);
    worse->degraded = g_array_new(false, false, sizeof(WeftFault));
    worse->has_joined_planes = damage->has_joined_planes;
    add_stages(worse, NULL);
    return worse;
}

void weft_damage_free(WeftDamage *damage)
{
    if (!damage)
        return;
    g_array_unref(damage->stages);
    g_array_unref(damage->faults);
    g_clear_pointer(&damage->degraded, g_array_unref);
    g_free(damage->down_ps);
    g_free(damage->start.is_cut_off);
    g_free(damage);
}

bool weft_has_drawn_fault(const GArray *faults)
{
    for (guint i = 0; i < faults->len; i++)
        if (g_array_index(faults, WeftFault, i).is_drawn)
            return true;
    return false;
}

/* For each host, the plane that it is left in; a number past the switches' if it is alone for want
 * of a link; or WEFT_NONE if its switch is dead. */
static uint32_t *find_pieces(const WeftDamage *damage, WeftTime time_ps)
{
    const WeftFabric *whole = damage->whole;
    const WeftStage *stage = weft_damage_stage(damage, damage->stages->len - 1);
    while (stage->time_ps > time_ps)
        stage--;
    g_autofree bool *is_dead = g_new0(bool, whole->switch_count);
    for (guint i = 0; i < damage->faults->len; i++) {
        const WeftFault *fault = &g_array_index(damage->faults, WeftFault, i);
        is_dead[fault->at] |= fault->local_port == WEFT_NONE && fault->time_ps <= time_ps;
    }
    uint32_t *pieces = g_new0(uint32_t, whole->host_count);
    for (uint32_t host = 0; host < whole->host_count; host++) {
        uint32_t node = host / (whole->host_count / damage->outer->host_count);
        pieces[host] = is_dead[weft_host_switch(damage->outer, node)] ? WEFT_NONE
                       : damage->down_ps[weft_host_port(whole, host)] <= time_ps
                           ? whole->switch_count + host
                           : stage->planes[weft_host_switch(whole, host)];
    }
    return pieces;
}

/* Hosts in different planes of the intact fabric count as a pair unless those planes are joined. */
static void count_unreachable(WeftReach *reach, const WeftDamage *damage, const uint32_t *pieces,
                              const uint32_t *sizes, const uint32_t *planes)
{
    const WeftFabric *whole = damage->whole;
    g_autofree uint32_t *groups = g_new0(uint32_t, whole->host_count);
    g_autofree uint32_t *alive = g_new0(uint32_t, whole->switch_count);
    for (uint32_t host = 0; host < whole->host_count; host++) {
        groups[host] = damage->has_joined_planes ? planes[weft_host_switch(whole, host)] : 0;
        alive[groups[host]] += pieces[host] != WEFT_NONE;
    }
    for (uint32_t host = whole->host_count; host-- > 0;) {
        uint32_t lost = pieces[host] == WEFT_NONE ? 0 : alive[groups[host]] - sizes[pieces[host]];
        reach->unreachable_pairs += lost;
        if (lost > 0)
            reach->source = host;
    }
    for (uint32_t host = whole->host_count; host-- > 0;)
        if (pieces[host] != WEFT_NONE && pieces[host] != pieces[reach->source] &&
            groups[host] == groups[reach->source])
            reach->destination = host;
}

static WeftReach find_reach(const WeftDamage *damage, WeftTime time_ps)
{
    const WeftFabric *whole = damage->whole;
    WeftReach reach = { .is_cut_off = g_new0(bool, whole->host_count) };
    g_autofree uint32_t *pieces = find_pieces(damage, time_ps);
    g_autofree uint32_t *sizes = g_new0(uint32_t, weft_device_count(whole));
    for (uint32_t host = 0; host < whole->host_count; host++)
        if (pieces[host] != WEFT_NONE)
            sizes[pieces[host]]++;

    uint32_t plane_count;
    g_autofree uint32_t *planes = weft_switch_planes(whole, &plane_count);
    count_unreachable(&reach, damage, pieces, sizes, planes);
    g_autofree uint32_t *largest = g_new0(uint32_t, plane_count);
    g_autofree uint32_t *most_hosts = g_new0(uint32_t, plane_count);
    for (uint32_t host = 0; host < whole->host_count; host++) {
        uint32_t plane = planes[weft_host_switch(whole, host)];
        if (pieces[host] < whole->switch_count && sizes[pieces[host]] > most_hosts[plane]) {
            most_hosts[plane] = sizes[pieces[host]];
            largest[plane] = pieces[host];
        }
    }
    for (uint32_t host = 0; host < whole->host_count; host++) {
        reach.is_cut_off[host] = pieces[host] != largest[planes[weft_host_switch(whole, host)]];
        reach.is_split |= reach.is_cut_off[host] && pieces[host] < whole->switch_count;
    }
    return reach;
}

json_t *weft_failed_part_to_json(const WeftFabric *fabric, const WeftFault *fault)
{
    bool is_link = fault->local_port != WEFT_NONE;
    uint32_t port = is_link ? fabric->first_port[fault->at] + fault->local_port : WEFT_NONE;
    g_autofree char *name =
        is_link ? weft_port_name(fabric, port) : weft_device_name(fabric, fault->at);
    return json_pack("{ss ss so}", "kind", is_link ? "link" : "switch", "name", name, "ports",
                     weft_cable_ends(fabric, port));
}

static json_t *list_faults(const WeftFabric *fabric, const GArray *faults, WeftTime time_ps)
{
    json_t *list = json_array();
    for (guint i = 0, count = weft_count_faults(faults, time_ps); i < count; i++) {
        const WeftFault *fault = &g_array_index(faults, WeftFault, i);
        json_t *entry = weft_failed_part_to_json(fabric, fault);
        json_object_set_new(entry, "time_ns", json_real((double)fault->time_ps / WEFT_PS_PER_NS));
        if (fault->share > 0)
            json_object_set_new(entry, "share", json_real(fault->share));
        else if (fault->slower.bits_per_s > 0)
            json_object_set_new(entry, "rate_gbps", json_real(fault->slower.bits_per_s / 1e9));
        json_array_append_new(list, entry);
    }
    return list;
}

static WeftTime next_time_ps(const GArray *faults, WeftTime time_ps)
{
    guint count = weft_count_faults(faults, time_ps);
    return count < faults->len ? g_array_index(faults, WeftFault, count).time_ps : WEFT_NEVER;
}

static void describe_reach(const WeftDamage *damage, WeftTime time_ps, json_t *hosts,
                           json_t *document)
{
    WeftReach reach = find_reach(damage, time_ps);
    g_autofree bool *is_cut_off = reach.is_cut_off;
    for (uint32_t host = 0; host < damage->whole->host_count; host++) {
        if (!is_cut_off[host])
            continue;
        g_autofree char *name = weft_device_name(damage->whole, damage->whole->switch_count + host);
        json_array_append_new(hosts, json_string(name));
    }
    if (!json_object_get(document, "unreachable_pairs"))
        json_object_set_new(document, "unreachable_pairs",
                            json_integer((json_int_t)reach.unreachable_pairs));
    if (json_array_size(hosts) > 0)
        weft_add_finding(json_object_get(document, "warnings"),
                         reach.is_split ? "fabric-split" : "hosts-cut-off",
                         "the faults %scut off %zu of %u hosts, such as %s",
                         reach.is_split ? "split the fabric and " : "", json_array_size(hosts),
                         damage->whole->host_count, json_string_value(json_array_get(hosts, 0)));
}

size_t weft_damage_describe(const WeftDamage *damage, WeftTime time_ps, json_t *document)
{
    json_t *hosts = json_array();
    json_object_set_new(document, "failures", list_faults(damage->outer, damage->faults, time_ps));
    json_object_set_new(document, "degraded",
                        list_faults(damage->outer, damage->degraded, time_ps));
    json_object_set_new(document, "cut_off_hosts", hosts);
    if (damage->faults->len > 0)
        describe_reach(damage, time_ps, hosts, document);
    WeftTime next_ps =
        MIN(next_time_ps(damage->faults, time_ps), next_time_ps(damage->degraded, time_ps));
    if (next_ps != WEFT_NEVER)
        weft_add_finding(json_object_get(document, "warnings"), "faults-to-come",
                         "this result is as of %s, so it leaves out the faults from %s on",
                         weft_show_time((double)time_ps).text,
                         weft_show_time((double)next_ps).text);
    return json_array_size(hosts);
}
