/* Matching devices by their GUIDs and names. */
#include "fabric/diff/pairing.h"

#include <inttypes.h>

/* What a device is known by, or NULL. The caller frees it. */
typedef char *Key(const WeftMarks *marks);

/* weft numbers the devices of a plan in order when it writes a dump, so that one device more
 * shifts the GUIDs of all the rest. No vendor uses their range. */
static bool is_invented(uint64_t guid)
{
    return guid >> 48 == 0x0200;
}

static char *guid_key(uint64_t guid, uint32_t port)
{
    return guid && !is_invented(guid) ? g_strdup_printf("%" PRIx64 " %u", guid, port) : NULL;
}

static char *by_port_guid(const WeftMarks *marks)
{
    return guid_key(marks->port_guid, 0);
}

static char *by_guid_and_port(const WeftMarks *marks)
{
    return guid_key(marks->guid, marks->adapter_port);
}

static char *by_guid(const WeftMarks *marks)
{
    return guid_key(marks->guid, 0);
}

static char *by_name(const WeftMarks *marks)
{
    return g_strdup(marks->name);
}

static char *by_short_name(const WeftMarks *marks)
{
    return g_strdup(marks->short_name);
}

static char *by_node_and_port(const WeftMarks *marks)
{
    return marks->node ? g_strdup_printf("%s %u", marks->node, marks->adapter_port) : NULL;
}

static char *by_node(const WeftMarks *marks)
{
    return g_strdup(marks->node);
}

/* The unmatched devices by kind and key. A key that several have leads to WEFT_NONE. */
static GHashTable *index_devices(const WeftMatch *match, int side, Key *key_of)
{
    const WeftWiring *wiring = match->sides[side];
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t device = 0; device < wiring->device_count; device++) {
        const WeftMarks *marks = &wiring->marks[device];
        g_autofree char *key = weft_is_matched(match, side, device) ? NULL : key_of(marks);
        if (!key)
            continue;
        /* Some formats cannot tell a router from a host. */
        char *whole = g_strdup_printf("%d %s", marks->kind == WEFT_KIND_SWITCH, key);
        bool repeats = g_hash_table_contains(index, whole);
        g_hash_table_insert(index, whole, GUINT_TO_POINTER(repeats ? WEFT_NONE : device));
    }
    return index;
}

static void match_by(WeftMatch *match, Key *key_of, WeftBasis basis)
{
    g_autoptr(GHashTable) plan = index_devices(match, WEFT_PLANNED, key_of);
    g_autoptr(GHashTable) dump = index_devices(match, WEFT_FOUND, key_of);
    GHashTableIter keys;
    void *key, *planned, *found;
    for (g_hash_table_iter_init(&keys, plan); g_hash_table_iter_next(&keys, &key, &planned);)
        if (g_hash_table_lookup_extended(dump, key, NULL, &found) &&
            GPOINTER_TO_UINT(planned) != WEFT_NONE && GPOINTER_TO_UINT(found) != WEFT_NONE)
            weft_match_join(match, GPOINTER_TO_UINT(planned), GPOINTER_TO_UINT(found), basis);
}

/* Slurm and edge lists cannot name a spec's hosts. */
static uint32_t nameable(const WeftMatch *match, int side)
{
    const WeftWiring *wiring = match->sides[side];
    return match->compares_ports ? wiring->device_count : wiring->switch_count;
}

/* A real leaf1 need not be a spec's leaf1. The names count if the other fabric was evidently built
 * from the spec: three quarters of the devices have them, and as many cables are in place. */
static bool follows_spec(const WeftMatch *match)
{
    const WeftWiring *planned = match->sides[WEFT_PLANNED];
    uint64_t named = 0, ends = 0, ends_in_place = 0;
    for (uint32_t device = 0; device < planned->device_count; device++)
        named += weft_is_matched(match, WEFT_PLANNED, device);
    g_autoptr(WeftPairing) pairing = weft_pairing_new(match);
    weft_pair_same_neighbours(pairing);
    for (uint32_t port = 0; port < planned->port_count; port++) {
        uint32_t far = weft_wiring_neighbour(planned, port);
        if (far == WEFT_NONE || !weft_is_matched(match, WEFT_PLANNED, far) ||
            !weft_is_matched(match, WEFT_PLANNED, planned->ports[port].device) ||
            weft_is_unstated(pairing, WEFT_PLANNED, port))
            continue;
        ends++;
        ends_in_place += weft_is_in_place(pairing, WEFT_PLANNED, port) &&
                         weft_is_in_place(pairing, WEFT_PLANNED, planned->ports[port].peer);
    }
    const uint64_t ends_of_one_swap = 4;
    uint64_t devices = MIN(nameable(match, WEFT_PLANNED), nameable(match, WEFT_FOUND));
    return 4 * named >= 3 * devices && ends - ends_in_place <= MAX(ends / 4, ends_of_one_swap);
}

static bool has_guid(const WeftMarks *marks)
{
    return marks->guid && !is_invented(marks->guid);
}

static bool has_name(const WeftMarks *marks)
{
    return marks->name;
}

/* Whether most devices that have such a mark were matched by it, or by a better one. */
static bool identifies(const WeftMatch *match, WeftDeviceKind kind, bool (*has)(const WeftMarks *),
                       WeftBasis basis)
{
    uint64_t marked[2] = { 0 }, matched = 0;
    for (int side = 0; side < 2; side++) {
        for (uint32_t device = 0; device < match->sides[side]->device_count; device++) {
            const WeftMarks *marks = &match->sides[side]->marks[device];
            if (marks->kind != kind || !has(marks))
                continue;
            marked[side]++;
            matched += side == WEFT_PLANNED && weft_is_matched(match, side, device) &&
                       match->basis[device] <= basis;
        }
    }
    return matched > 0 && 2 * matched >= MIN(marked[WEFT_PLANNED], marked[WEFT_FOUND]);
}

WeftMatch *weft_match_identities(const WeftWiring *planned, const WeftWiring *found)
{
    g_autoptr(WeftMatch) match = weft_match_new(planned, found);
    match_by(match, by_port_guid, WEFT_BY_GUID);
    match_by(match, by_guid_and_port, WEFT_BY_GUID);
    match_by(match, by_guid, WEFT_BY_GUID);
    match_by(match, by_name, WEFT_BY_NAME);
    match_by(match, by_short_name, WEFT_BY_NAME);
    match_by(match, by_node_and_port, WEFT_BY_NAME);
    match_by(match, by_node, WEFT_BY_NAME);
    if ((!planned->fabric->inventory || !found->fabric->inventory) && !follows_spec(match))
        return weft_match_new(planned, found);
    for (WeftDeviceKind kind = 0; kind < WEFT_KIND_COUNT; kind++) {
        match->guids_identify[kind] = identifies(match, kind, has_guid, WEFT_BY_GUID);
        match->names_identify[kind] = identifies(match, kind, has_name, WEFT_BY_NAME);
    }
    return g_steal_pointer(&match);
}

bool weft_identities_differ(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    const WeftMarks *was = &match->sides[WEFT_PLANNED]->marks[planned];
    const WeftMarks *is = &match->sides[WEFT_FOUND]->marks[found];
    bool are_partners = match->partner[WEFT_PLANNED][planned] == found;
    if (are_partners && match->basis[planned] == WEFT_BY_GUID)
        return false;
    if (match->guids_identify[was->kind] && has_guid(was) && has_guid(is))
        return was->guid != is->guid;
    if ((are_partners && match->basis[planned] == WEFT_BY_NAME) ||
        (was->node && g_strcmp0(was->node, is->node) == 0))
        return false;
    return match->names_identify[was->kind] && was->name && is->name;
}
