/* A switch's uplinks against those of its peers: the switches of its level that are cabled to most
 * of its parents. It counts among them. */
#include "fabric/inspection/rules.h"
#include "fabric/names.h"

enum {
    GUESSES_IN_A_MESSAGE = 4,
};

typedef struct {
    uint32_t at, cables, usual_cables;
} Parent;

typedef struct {
    const WeftTiers *tiers;
    uint32_t at;
    GArray *peers;   /* of uint32_t */
    GArray *parents; /* of Parent: its own, and those that its peers usually have */
    uint32_t uplinks, usual_uplinks;
} Family;

static bool is_above(const WeftTiers *tiers, uint32_t device, uint32_t at)
{
    return weft_is_switch(tiers->fabric, device) && tiers->levels[device] > tiers->levels[at];
}

static GArray *count_uplinks(const WeftTiers *tiers, uint32_t at, uint32_t *total)
{
    const GArray *neighbours = tiers->neighbours->pdata[at];
    GArray *parents = g_array_new(false, false, sizeof(WeftCount));
    for (guint i = 0; i < neighbours->len; i++) {
        WeftCount cables = g_array_index(neighbours, WeftCount, i);
        if (is_above(tiers, cables.value, at)) {
            g_array_append_val(parents, cables);
            *total += cables.count;
        }
    }
    return parents;
}

static uint32_t peer_at(const Family *family, guint index)
{
    return g_array_index(family->peers, uint32_t, index);
}

static void find_peers(Family *family)
{
    const WeftTiers *tiers = family->tiers;
    g_autoptr(GArray) own = count_uplinks(tiers, family->at, &family->uplinks);
    g_autoptr(GArray) kin = weft_cabled_to(tiers, own);
    for (guint i = 0; i < kin->len; i++) {
        WeftCount shared = g_array_index(kin, WeftCount, i);
        if (tiers->levels[shared.value] == tiers->levels[family->at] && 2 * shared.count > own->len)
            weft_numbers_add(family->peers, shared.value);
    }
}

static uint32_t usual_cables(const Family *family, uint32_t parent)
{
    g_autoptr(GArray) cables = weft_numbers_new();
    for (guint i = 0; i < family->peers->len; i++)
        weft_numbers_add(
            cables, weft_count_of(family->tiers->neighbours->pdata[parent], peer_at(family, i)));
    return weft_upper_median(cables);
}

static void find_parents(Family *family)
{
    g_autoptr(GArray) totals = weft_numbers_new(), all = weft_numbers_new();
    for (guint i = 0; i < family->peers->len; i++) {
        uint32_t total = 0;
        g_autoptr(GArray) parents = count_uplinks(family->tiers, peer_at(family, i), &total);
        weft_numbers_add(totals, total);
        for (guint j = 0; j < parents->len; j++)
            weft_numbers_add(all, g_array_index(parents, WeftCount, j).value);
    }
    family->usual_uplinks = weft_upper_median(totals);
    g_autoptr(GArray) parents = weft_count_each(all);
    for (guint i = 0; i < parents->len; i++) {
        uint32_t at = g_array_index(parents, WeftCount, i).value;
        Parent parent = { at, weft_count_of(family->tiers->neighbours->pdata[at], family->at),
                          usual_cables(family, at) };
        if (parent.cables > 0 || parent.usual_cables > 0)
            g_array_append_val(family->parents, parent);
    }
}

/* Votes for each free port of `at` with the same number as one by which `like` reaches `far`. */
static void vote(GArray *votes, const WeftFabric *fabric, uint32_t at, uint32_t like, uint32_t far,
                 GHashTable *guessed)
{
    for (uint32_t local = 0; local < MIN(weft_radix(fabric, at), weft_radix(fabric, like));
         local++) {
        uint32_t port = fabric->first_port[at] + local;
        if (weft_neighbour(fabric, fabric->first_port[like] + local) == far &&
            fabric->ports[port].peer == WEFT_NONE &&
            !g_hash_table_contains(guessed, GUINT_TO_POINTER(port)))
            weft_numbers_add(votes, port);
    }
}

/* The port with most votes, or without any the switch alone. */
static void append_end(GString *message, json_t *ports, const WeftFabric *fabric, uint32_t at,
                       GArray *votes, GHashTable *guessed)
{
    uint32_t port = weft_most_common(votes);
    g_autofree char *name =
        port == WEFT_NONE ? weft_device_name(fabric, at) : weft_port_name(fabric, port);
    g_string_append(message, name);
    if (port != WEFT_NONE) {
        g_hash_table_add(guessed, GUINT_TO_POINTER(port));
        json_array_append_new(ports, json_string(name));
    }
}

/* Installers cable peers alike, and parents alike, so those show which ports it belongs in. */
static char *guess_cable(const Family *family, uint32_t parent, json_t *ports, GHashTable *guessed)
{
    const WeftFabric *fabric = family->tiers->fabric;
    g_autoptr(GArray) near = weft_numbers_new(), far = weft_numbers_new();
    for (guint i = 0; i < family->peers->len; i++)
        vote(near, fabric, family->at, peer_at(family, i), parent, guessed);
    for (guint i = 0; i < family->parents->len; i++)
        vote(far, fabric, parent, g_array_index(family->parents, Parent, i).at, family->at,
             guessed);
    GString *cable = g_string_new(NULL);
    append_end(cable, ports, fabric, family->at, near, guessed);
    g_string_append(cable, " to ");
    append_end(cable, ports, fabric, parent, far, guessed);
    return g_string_free(cable, false);
}

static uint32_t count_shortfall(const Family *family)
{
    uint32_t shortfall = 0;
    for (guint i = 0; i < family->parents->len; i++) {
        Parent parent = g_array_index(family->parents, Parent, i);
        shortfall += parent.usual_cables - MIN(parent.cables, parent.usual_cables);
    }
    return shortfall;
}

static void guess_cables(const Family *family, GString *message, json_t *ports)
{
    g_autoptr(GHashTable) guessed = g_hash_table_new(NULL, NULL);
    uint32_t count = 0;
    for (guint i = 0; i < family->parents->len; i++) {
        Parent parent = g_array_index(family->parents, Parent, i);
        for (uint32_t cables = parent.cables; cables < parent.usual_cables; cables++, count++) {
            g_autofree char *cable = guess_cable(family, parent.at, ports, guessed);
            if (count < GUESSES_IN_A_MESSAGE)
                g_string_append_printf(message, "%s%s", count ? ", " : "; likely missing: ", cable);
        }
    }
    if (count > GUESSES_IN_A_MESSAGE)
        g_string_append_printf(message, ", and %u more", count - GUESSES_IN_A_MESSAGE);
}

static void warn_of_missing(const Family *family, json_t *warnings)
{
    g_autofree char *name = weft_device_name(family->tiers->fabric, family->at);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s has %u uplink%s where its peers have %u", name, family->uplinks,
                    weft_plural(family->uplinks), family->usual_uplinks);
    json_t *ports = json_array();
    /* With under half of them, it was probably built so. */
    if (2 * family->uplinks >= family->usual_uplinks &&
        count_shortfall(family) == family->usual_uplinks - family->uplinks)
        guess_cables(family, message, ports);
    weft_add_finding_at(warnings, "missing-uplinks", ports, message->str);
}

/* Cables that are dealt in turn over the parents may differ by one, but leave none out. */
static void warn_if_uneven(const Family *family, json_t *warnings)
{
    const WeftFabric *fabric = family->tiers->fabric;
    const Parent *over = NULL, *under = NULL;
    for (guint i = 0; i < family->parents->len; i++) {
        const Parent *parent = &g_array_index(family->parents, Parent, i);
        if (parent->cables > parent->usual_cables && (!over || parent->cables > over->cables))
            over = parent;
        if (parent->cables < parent->usual_cables && (!under || parent->cables < under->cables))
            under = parent;
    }
    if (!over || !under ||
        (over->usual_cables > 0 && under->cables > 0 && over->cables < under->cables + 2))
        return;
    g_autoptr(GArray) ports = weft_numbers_new();
    for (uint32_t port = fabric->first_port[family->at]; port < fabric->first_port[family->at + 1];
         port++)
        if (weft_neighbour(fabric, port) == over->at)
            weft_numbers_add(ports, port);
    g_autofree char *name = weft_device_name(family->tiers->fabric, family->at);
    g_autofree char *more = weft_device_name(fabric, over->at);
    g_autofree char *fewer = weft_device_name(fabric, under->at);
    weft_warn_of_cables(warnings, fabric, ports, "uneven-uplinks",
                        "%s has %u cable%s to %s and %u to %s, where its peers have %u and %u",
                        name, under->cables, weft_plural(under->cables), fewer, over->cables, more,
                        under->usual_cables, over->usual_cables);
}

static void clear_family(void *item)
{
    Family *family = item;
    g_array_unref(family->peers);
    g_array_unref(family->parents);
}

static int worst_first(const void *first, const void *second)
{
    const Family *a = first, *b = second;
    return (int)(a->uplinks * b->usual_uplinks) - (int)(b->uplinks * a->usual_uplinks);
}

void weft_inspect_uplinks(const WeftTiers *tiers, json_t *warnings)
{
    g_autoptr(GArray) lacking = g_array_new(false, false, sizeof(Family));
    g_array_set_clear_func(lacking, clear_family);
    for (uint32_t at = 0; at < tiers->fabric->switch_count; at++) {
        Family family = { .tiers = tiers,
                          .at = at,
                          .peers = weft_numbers_new(),
                          .parents = g_array_new(false, false, sizeof(Parent)) };
        find_peers(&family);
        if (family.peers->len > 1)
            find_parents(&family);
        if (family.uplinks < family.usual_uplinks) {
            g_array_append_val(lacking, family);
        } else {
            warn_if_uneven(&family, warnings);
            clear_family(&family);
        }
    }
    g_array_sort(lacking, worst_first);
    for (guint i = 0; i < lacking->len; i++)
        warn_of_missing(&g_array_index(lacking, Family, i), warnings);
}
