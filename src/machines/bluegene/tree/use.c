#include "machines/bluegene/tree/use.h"

#include "base/error.h"
#include "workload/patterns.h"

static bool has(const WeftSettings *settings, const char *key, const char *value)
{
    return g_ascii_strcasecmp(weft_settings_text(settings, key), value) == 0;
}

static WeftCollectiveKind kind_of(const WeftSettings *settings)
{
    return weft_chosen_pattern(settings)->collective;
}

/* A node gives the tree one contribution, and takes one result. */
static bool shares_nodes(const WeftSettings *settings)
{
    return weft_settings_count(settings, "job.ranks_per_host") > 1 &&
           (weft_settings_is_auto(settings, "job.ranks") ||
            weft_settings_count(settings, "job.ranks") > 1);
}

WeftBgUse weft_bg_use(const WeftSettings *settings)
{
    WeftCollectiveKind kind = kind_of(settings);
    bool asks_for_tree = has(settings, "bluegene.network", "tree");
    if (kind == WEFT_NO_COLLECTIVE)
        return asks_for_tree ? WEFT_BG_TRANSFER : WEFT_BG_ON_TORUS;
    bool is_on_offer = kind == WEFT_ALLREDUCE || kind == WEFT_BROADCAST || kind == WEFT_BARRIER;
    if (!is_on_offer || shares_nodes(settings) || has(settings, "bluegene.network", "torus") ||
        !(weft_settings_is_auto(settings, "collective.algorithm") ||
          has(settings, "collective.algorithm", WEFT_IN_SWITCH)))
        return WEFT_BG_ON_TORUS;
    return kind == WEFT_BARRIER && !asks_for_tree ? WEFT_BG_BARRIER : WEFT_BG_COLLECTIVE;
}

bool weft_bg_check_use(const WeftSettings *settings, GError **error)
{
    if (kind_of(settings) && shares_nodes(settings) &&
        (has(settings, "bluegene.network", "tree") ||
         has(settings, "collective.algorithm", WEFT_IN_SWITCH)))
        return weft_refuse(
            error, "job.ranks_per_host: a collective on the tree takes one rank from each node; "
                   "set it to 1, or leave bluegene.network and collective.algorithm at auto");
    if (weft_bg_use(settings) == WEFT_BG_ON_TORUS)
        return !has(settings, "bluegene.network", "tree") ||
               weft_refuse(error, "bluegene.network: the tree runs allreduce, broadcast and "
                                  "barrier by the algorithm " WEFT_IN_SWITCH ", and no other "
                                  "collective; leave it at auto");
    return weft_check_reduction(settings, kind_of(settings), error);
}

static bool broadcast_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                           WeftStep *step)
{
    if (rank == collective->root)
        *step = (WeftStep){ .kind = WEFT_STEP_SEND,
                            .addressing = WEFT_TO_GROUP,
                            .peer = rank,
                            .more_receivers = collective->rank_count - 2,
                            .bytes = collective->bytes };
    else
        *step = (WeftStep){ .kind = WEFT_STEP_RECEIVE, .count = 1 };
    return index == 0;
}

static bool fits(const WeftCollective *collective, GError **error)
{
    return weft_bg_use(collective->settings) != WEFT_BG_ON_TORUS ||
           weft_refuse(error, "it needs the tree, and bluegene.network is torus");
}

const WeftAlgorithm weft_bg_tree_allreduce = { WEFT_IN_SWITCH, WEFT_ALLREDUCE, weft_combining_step,
                                               .fits = fits };
const WeftAlgorithm weft_bg_tree_broadcast = { WEFT_IN_SWITCH, WEFT_BROADCAST, broadcast_step,
                                               .fits = fits };
const WeftAlgorithm weft_bg_tree_barrier = { WEFT_IN_SWITCH, WEFT_BARRIER, weft_combining_step,
                                             .fits = fits };
