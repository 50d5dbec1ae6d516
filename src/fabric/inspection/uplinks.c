/* A switch's uplinks against those of its peers: the switches of its level that are cabled to most
 * of its parents. It counts among them. */
#include "fabric/inspection/rules.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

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
static WeftNamedEnd elect_end(const WeftFabric *fabric, uint32_t at, GArray *votes,
                              GHashTable *guessed)
{
    uint32_t port = weft_most_common(votes);
    if (port != WEFT_NONE)
        g_hash_table_add(guessed, GUINT_TO_POINTER(port));
    return (WeftNamedEnd){ fabric->inventory->devices[at].name,
                           port == WEFT_NONE ? 0 : weft_port_number(fabric, port) };
}

/* Installers cable peers alike, and parents alike, so those show which ports it belongs in. */
static void guess_cable(const Family *family, uint32_t parent, json_t *finding, GHashTable *guessed)
{
    const WeftFabric *fabric = family->tiers->fabric;
    g_autoptr(GArray) near = weft_numbers_new(), far = weft_numbers_new();
    for (guint i = 0; i < family->peers->len; i++)
        vote(near, fabric, family->at, peer_at(family, i), parent, guessed);
    for (guint i = 0; i < family->parents->len; i++)
        vote(far, fabric, parent, g_array_index(family->parents, Parent, i).at, family->at,
             guessed);
    weft_finding_add_row(finding, elect_end(fabric, family->at, near, guessed),
                         elect_end(fabric, parent, far, guessed), "likely missing");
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

static void guess_cables(const Family *family, json_t *finding)
{
    g_autoptr(GHashTable) guessed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < family->parents->len; i++) {
        Parent parent = g_array_index(family->parents, Parent, i);
        for (uint32_t cables = parent.cables; cables < parent.usual_cables; cables++)
            guess_cable(family, parent.at, finding, guessed);
    }
}

/* With under half of them, it may have been built so. */
static bool is_thin(const Family *family)
{
    return 2 * family->uplinks < family->usual_uplinks;
}

static void warn_of_missing(const Family *family, json_t *findings)
{
    const WeftFabric *fabric = family->tiers->fabric;
    g_autofree char *name = weft_short_name(fabric, family->at);
    uint32_t lacking = family->usual_uplinks - family->uplinks;
    json_t *finding =
        weft_report_finding(findings, "missing-uplinks", WEFT_SEVERITY_WARNING, lacking,
                            "%s has %u uplink%s where its peers have %u.", name, family->uplinks,
                            weft_plural(family->uplinks), family->usual_uplinks);
    weft_finding_advise(finding, is_thin(family) ? "Add uplinks, unless it was built so."
                                                 : "Reseat or replace each missing cable.");
    weft_finding_add_device(finding, fabric, family->at);
    if (!is_thin(family) && count_shortfall(family) == lacking)
        guess_cables(family, finding);
}

/* Cables that are dealt in turn over the parents may differ by one, but leave none out. */
static void warn_if_uneven(const Family *family, json_t *findings)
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
    g_autofree char *name = weft_short_name(fabric, family->at);
    g_autofree char *more = weft_short_name(fabric, over->at);
    g_autofree char *fewer = weft_short_name(fabric, under->at);
    json_t *finding = weft_report_finding(
        findings, "uneven-uplinks", WEFT_SEVERITY_WARNING, under->usual_cables - under->cables,
        "%s has %u cable%s to %s and %u to %s. Its peers have %u and %u.", name, under->cables,
        weft_plural(under->cables), fewer, over->cables, more, under->usual_cables,
        over->usual_cables);
    weft_finding_advise(finding, "Move the surplus from %s to %s.", more, fewer);
    weft_finding_add_device(finding, fabric, family->at);
    weft_finding_add_cables(finding, fabric, ports);
}

/* A switch for management or storage is judged only if it is cabled like its peers. */
void weft_inspect_uplinks(const WeftInspection *inspection)
{
    const WeftTiers *tiers = &inspection->anatomy->tiers;
    uint32_t unlike = 0;
    for (uint32_t at = 0; at < tiers->fabric->switch_count; at++) {
        g_autoptr(GArray) peers = weft_numbers_new(),
                          parents = g_array_new(false, false, sizeof(Parent));
        Family family = { .tiers = tiers, .at = at, .peers = peers, .parents = parents };
        find_peers(&family);
        if (peers->len > 1)
            find_parents(&family);
        bool is_short = family.uplinks < family.usual_uplinks;
        if (!inspection->anatomy->serves_compute[at] &&
            (is_thin(&family) ||
             count_shortfall(&family) > (is_short ? family.usual_uplinks - family.uplinks : 0)))
            unlike++;
        else if (is_short)
            warn_of_missing(&family, inspection->findings);
        else
            warn_if_uneven(&family, inspection->findings);
    }
    if (unlike > 0)
        weft_leave_unjudged(
            inspection,
            "The uplinks of %u switch%s for management or storage, cabled unlike the rest.", unlike,
            unlike == 1 ? "" : "es");
}
