#include "workload/planes.h"

#include "fabric/names.h"
#include "fabric/planes.h"

/* WEFT_NONE if the key names no host; the pattern then refuses any wrong name. */
static uint32_t plane_named(const WeftPatternInput *input, const uint32_t *planes, const char *key)
{
    if (weft_settings_is_auto(input->settings, key))
        return WEFT_NONE;
    g_autoptr(GArray) hosts =
        weft_select_hosts(input->fabric, weft_settings_text(input->settings, key), NULL);
    return hosts && hosts->len > 0 ? planes[g_array_index(hosts, uint32_t, 0)] : WEFT_NONE;
}

static uint32_t largest_plane(const WeftDemand *demand, const uint32_t *planes,
                              uint32_t plane_count)
{
    g_autofree uint32_t *sizes = g_new0(uint32_t, plane_count);
    uint32_t largest = 0;
    for (uint32_t i = 0; i < demand->member_count; i++)
        sizes[planes[demand->members[i]]]++;
    for (uint32_t plane = 1; plane < plane_count; plane++)
        if (sizes[plane] > sizes[largest])
            largest = plane;
    return largest;
}

static bool is_one_affair(const WeftPattern *pattern)
{
    return pattern->usual_messages || g_str_equal(pattern->name, "multicast");
}

/* WEFT_NONE if every plane can have the pattern to itself. */
static uint32_t only_plane(const WeftPattern *pattern, const WeftPatternInput *input,
                           const uint32_t *planes, uint32_t plane_count)
{
    uint32_t plane = plane_named(input, planes, "traffic.destination");
    if (plane == WEFT_NONE)
        plane = plane_named(input, planes, "traffic.source");
    if (plane == WEFT_NONE && is_one_affair(pattern))
        plane = largest_plane(input->demand, planes, plane_count);
    return plane;
}

/* Pairs up `count` members that follow those of the demand, and adds them to it. */
static bool add_plane(const WeftPattern *pattern, const WeftPatternInput *input, uint32_t plane,
                      uint32_t count, GError **error)
{
    WeftDemand *demand = input->demand;
    uint32_t first = demand->member_count;
    WeftDemand part = { .member_count = count,
                        .members = demand->members + first,
                        .partners = demand->partners + first,
                        .partner_share = 1,
                        .include_self = demand->include_self };
    WeftPatternInput own = *input;
    own.demand = &part;
    own.seed += plane;
    if (!pattern->pair_up(&own, error)) {
        g_autofree char *name =
            weft_device_name(input->fabric, input->fabric->switch_count + part.members[0]);
        g_prefix_error(error, "hosts talk only within their planes; in that of %s, ", name);
        return false;
    }
    for (uint32_t i = 0; i < part.member_count; i++) {
        part.partners[i] += part.partners[i] == WEFT_NONE ? 0 : first;
        demand->planes[first + i] = plane;
    }
    demand->member_count += part.member_count;
    demand->partner_share = part.partner_share;
    demand->include_self = part.include_self;
    demand->is_multicast = part.is_multicast;
    return true;
}

bool weft_pair_up_in_planes(const WeftPattern *pattern, const WeftPatternInput *input,
                            GError **error)
{
    WeftDemand *demand = input->demand;
    uint32_t plane_count, chosen_count = demand->member_count;
    g_autofree uint32_t *planes = weft_host_planes(input->fabric, &plane_count);
    g_autofree uint32_t *chosen = g_memdup2(demand->members, chosen_count * sizeof *chosen);
    uint32_t only = only_plane(pattern, input, planes, plane_count);
    demand->planes = g_new0(uint32_t, chosen_count);
    demand->member_count = 0;
    for (uint32_t plane = 0; plane < plane_count; plane++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < chosen_count && (only == WEFT_NONE || only == plane); i++)
            if (planes[chosen[i]] == plane)
                demand->members[demand->member_count + count++] = chosen[i];
        if (count > !demand->include_self && !add_plane(pattern, input, plane, count, error))
            return false;
    }
    return true;
}
