#include "routing/given/levels.h"

#include "base/findings.h"
#include "fabric/names.h"
#include "routing/given/scan.h"
#include "routing/service_levels.h"

#include <inttypes.h>

enum {
    UNLISTED = UINT8_MAX,
    DROPPING_LANE = 15,
};

/* Devices by a number that several may share: the ports of one adapter have one node GUID, and
 * each plane has its own LIDs. */
typedef struct {
    GHashTable *first;
    uint32_t *next;
    uint64_t *keys;
} Index;

static Index index_new(uint32_t count)
{
    return (Index){ g_hash_table_new(g_int64_hash, g_int64_equal), g_new(uint32_t, count),
                    g_new(uint64_t, count) };
}

static void index_clear(Index *index)
{
    g_hash_table_unref(index->first);
    g_free(index->next);
    g_free(index->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

static uint32_t index_find(const Index *index, uint64_t key)
{
    const uint64_t *found = g_hash_table_lookup(index->first, &key);
    return found ? (uint32_t)(found - index->keys) : WEFT_NONE;
}

static void index_add(Index *index, uint32_t item, uint64_t key)
{
    index->keys[item] = key;
    index->next[item] = index_find(index, key);
    g_hash_table_add(index->first, &index->keys[item]);
}

static bool ends_line(const char *at)
{
    at += strspn(at, " \t");
    return *at == '\0' || *at == '\n' || *at == '#';
}

static bool starts_with_digit(const WeftLines *lines)
{
    return lines->length > 0 && g_ascii_isdigit(*lines->start);
}

static bool read_pairs(const WeftRouting *routing, const WeftText *text, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    const WeftIdentity *hosts = routing->given->addresses->identities + fabric->switch_count;
    g_auto(Index) by_node = index_new(fabric->host_count);
    g_auto(Index) by_port = index_new(fabric->host_count);
    g_auto(Index) by_lid = index_new(fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        index_add(&by_node, host, hosts[host].guid);
        index_add(&by_port, host, hosts[host].port_guid);
        index_add(&by_lid, host, routing->given->lids[fabric->switch_count + host]);
    }
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        const char *at = lines.start;
        uint64_t guid, lid, level;
        if (!weft_scan_words(&(const char *){ at }, "0x") || lines.length == 0)
            continue;
        if (!weft_scan_number(&at, UINT64_MAX, &guid) ||
            !weft_scan_number(&at, WEFT_LAST_UNICAST_LID, &lid) ||
            !weft_scan_number(&at, WEFT_SERVICE_LEVELS - 1, &level) || !ends_line(at))
            return weft_refuse_line(error, text, lines.number,
                                    "expected a source's GUID, a destination's LID and a service "
                                    "level from 0 to 15, as in '0x100000 5 1'");
        const Index *sources = index_find(&by_node, guid) != WEFT_NONE ? &by_node : &by_port;
        for (uint32_t from = index_find(sources, guid); from != WEFT_NONE;
             from = sources->next[from])
            for (uint32_t to = index_find(&by_lid, lid); to != WEFT_NONE; to = by_lid.next[to])
                *weft_service_level(routing->service_levels, from, to) = (uint8_t)level;
    }
    return true;
}

/* Gives level 0 to the pairs that the file leaves out. Between the hosts of one switch, no level
 * matters. */
static bool settle_unlisted(const WeftRouting *routing, const WeftText *text, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    uint64_t pairs = 0, unlisted = 0;
    for (uint32_t to = 0; to < fabric->host_count; to++) {
        for (uint32_t from = 0; from < fabric->host_count; from++) {
            uint8_t *level = weft_service_level(routing->service_levels, from, to);
            bool matters = weft_host_switch(fabric, from) != weft_host_switch(fabric, to);
            pairs += matters;
            unlisted += matters && *level == UNLISTED;
            *level = *level == UNLISTED ? 0 : *level;
        }
    }
    if (unlisted > 0 && unlisted == pairs)
        return weft_refuse(error,
                           "%s lists no pair of this fabric's hosts; each line is a source's node "
                           "GUID, a destination's LID and a service level, as in '0x100000 5 1'",
                           text->name);
    g_autofree char *file = g_utf8_make_valid(text->name, -1);
    if (unlisted > 0)
        weft_add_finding(routing->given->warnings, "missing-service-levels",
                         "%s leaves out %" PRIu64 " of %" PRIu64
                         " pairs of hosts on different switches, which get level 0",
                         file, unlisted, pairs);
    return true;
}

static bool read_levels(const WeftRouting *routing, const char *path, GError **error)
{
    WeftServiceLevels *levels = routing->service_levels;
    g_autoptr(WeftText) text = weft_text_read(path, error);
    memset(levels->levels, UNLISTED, levels->row_count * routing->fabric->host_count);
    return text && read_pairs(routing, text, error) && settle_unlisted(routing, text, error);
}

static bool read_map(const WeftRouting *routing, uint32_t device, const WeftLines *lines,
                     GError **error)
{
    const char *at = lines->start;
    uint64_t in = 0, out = 0, lane = 0;
    uint8_t map[WEFT_SERVICE_LEVELS];
    uint32_t radix = weft_radix(routing->fabric, device);
    bool is_sound = weft_scan_number(&at, UINT8_MAX, &in) &&
                    weft_scan_number(&at, UINT8_MAX, &out) && weft_scan_words(&at, ":");
    for (size_t level = 0; level < WEFT_SERVICE_LEVELS; level++) {
        is_sound = is_sound && weft_scan_number(&at, DROPPING_LANE, &lane);
        map[level] = (uint8_t)lane;
    }
    if (!is_sound || !ends_line(at))
        return weft_refuse_line(error, lines->text, lines->number,
                                "expected two ports, a colon and 16 lanes from 0 to 15");
    if (in > 0 && in <= radix && out > 0 && out <= radix)
        memcpy(weft_service_lane_map(routing->service_levels,
                                     routing->fabric->first_port[device] + (uint32_t)in - 1,
                                     (uint32_t)out - 1),
               map, sizeof map);
    return true;
}

static bool check_all_mapped(const WeftFabric *fabric, const bool *is_mapped, const WeftText *text,
                             GError **error)
{
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        if (is_mapped[at])
            continue;
        g_autofree char *name = weft_device_name(fabric, at);
        return weft_refuse(error,
                           "%s has no SL-to-VL map for %s; give the whole opensm-sl2vl.dump that "
                           "'opensm -Q' wrote for this fabric",
                           text->name, name);
    }
    return true;
}

/* Adapters' maps are passed over: no cycle goes through a host's link. */
static bool read_maps(const WeftRouting *routing, const char *path, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return false;
    g_auto(Index) switches = index_new(fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        index_add(&switches, at, routing->given->addresses->identities[at].port_guid);
    g_autofree bool *is_mapped = g_new0(bool, fabric->switch_count);
    uint32_t device = WEFT_NONE;
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        const char *at = lines.start;
        uint64_t guid;
        if (starts_with_digit(&lines) && device != WEFT_NONE) {
            if (!read_map(routing, device, &lines, error))
                return false;
            is_mapped[device] = true;
        } else if (lines.length > 0 && g_ascii_isalpha(*at)) {
            device = weft_scan_words(&at, "switch") && weft_scan_number(&at, UINT64_MAX, &guid)
                         ? index_find(&switches, guid)
                         : WEFT_NONE;
        }
    }
    return check_all_mapped(fabric, is_mapped, text, error);
}

/* A bit for each lane that some level in use takes from an input to another switch. */
static uint32_t lanes_from(const WeftRouting *routing, uint32_t in_port, uint32_t used_levels)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t at = fabric->ports[in_port].device, lanes = 0;
    for (uint32_t out = 0; out < weft_radix(fabric, at); out++) {
        if (!weft_is_switch(fabric, weft_neighbour(fabric, fabric->first_port[at] + out)))
            continue;
        const uint8_t *map = weft_service_lane_map(routing->service_levels, in_port, out);
        for (uint32_t level = 0; level < WEFT_SERVICE_LEVELS; level++)
            lanes |= (used_levels >> level & 1) << map[level];
    }
    return lanes;
}

static bool count_lanes(WeftRouting *routing, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    const WeftServiceLevels *levels = routing->service_levels;
    uint32_t used_levels = 0;
    for (size_t i = 0; i < levels->row_count * fabric->host_count; i++)
        used_levels |= 1u << levels->levels[i];
    uint32_t lanes = levels->maps ? 0 : used_levels;
    for (uint32_t port = 0; levels->maps && port < weft_host_port(fabric, 0); port++)
        if (fabric->ports[port].peer != WEFT_NONE)
            lanes |= lanes_from(routing, port, used_levels);
    routing->lane_count = g_bit_storage(lanes);
    return routing->lane_count <= DROPPING_LANE ||
           weft_refuse(error, "a service level in use maps to VL15, which carries no data; check "
                              "routing.service_levels and routing.sl2vl");
}

bool weft_read_service_levels(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    const char *levels = weft_settings_text(settings, "routing.service_levels");
    const char *maps = weft_settings_text(settings, "routing.sl2vl");
    if (!*levels && !*maps)
        return true;
    return weft_service_levels_attach(routing, false, error) &&
           (!*levels || read_levels(routing, levels, error)) &&
           (!*maps || read_maps(routing, maps, error)) && count_lanes(routing, error);
}
