#include "machines/bluegene/tree/use.h"

#include "base/error.h"
#include "workload/patterns.h"

#define IN_SWITCH "in-switch"

static bool has(const WeftSettings *settings, const char *key, const char *value)
{
    return g_ascii_strcasecmp(weft_settings_text(settings, key), value) == 0;
}

static WeftCollectiveKind kind_of(const WeftSettings *settings)
{
    return weft_pattern_at(weft_settings_choice(settings, "traffic.pattern"))->collective;
}

WeftBgUse weft_bg_use(const WeftSettings *settings)
{
    WeftCollectiveKind kind = kind_of(settings);
    bool asks_for_tree = has(settings, "bluegene.network", "tree");
    if (kind == WEFT_NO_COLLECTIVE)
        return asks_for_tree ? WEFT_BG_TRANSFER : WEFT_BG_ON_TORUS;
    bool is_on_offer = kind == WEFT_ALLREDUCE || kind == WEFT_BROADCAST || kind == WEFT_BARRIER;
    if (!is_on_offer || has(settings, "bluegene.network", "torus") ||
        !(weft_settings_is_auto(settings, "collective.algorithm") ||
          has(settings, "collective.algorithm", IN_SWITCH)))
        return WEFT_BG_ON_TORUS;
    return kind == WEFT_BARRIER && !asks_for_tree ? WEFT_BG_BARRIER : WEFT_BG_COLLECTIVE;
}

static WeftAluOperation operation_of(const WeftSettings *settings)
{
    if (weft_settings_is_auto(settings, "collective.operation"))
        return kind_of(settings) == WEFT_BARRIER ? WEFT_ALU_AND : WEFT_ALU_SUM;
    return (WeftAluOperation)weft_settings_choice(settings, "collective.operation");
}

static WeftValueType type_of(const WeftSettings *settings)
{
    if (kind_of(settings) == WEFT_ALLREDUCE)
        return (WeftValueType)weft_settings_choice(settings, "collective.type");
    return kind_of(settings) == WEFT_BARRIER ? WEFT_VALUE_BIT : WEFT_VALUE_BYTE;
}

bool weft_bg_check_use(const WeftSettings *settings, GError **error)
{
    if (weft_bg_use(settings) == WEFT_BG_ON_TORUS)
        return !has(settings, "bluegene.network", "tree") ||
               weft_refuse(error, "bluegene.network: the tree runs allreduce, broadcast and "
                                  "barrier by the algorithm " IN_SWITCH ", and no other "
                                  "collective; leave it at auto");
    WeftAluOperation operation = operation_of(settings);
    WeftValueType type = type_of(settings);
    if (type == WEFT_VALUE_BIT && operation != WEFT_ALU_AND && operation != WEFT_ALU_OR)
        return weft_refuse(error, "collective.operation: a barrier combines one bit; choose and, "
                                  "or or");
    if (type == WEFT_VALUE_FLOAT64 && operation >= WEFT_ALU_AND)
        return weft_refuse(error, "collective.operation: float64 has no bitwise operations; choose "
                                  "sum, min or max, or another collective.type");
    return true;
}

WeftReduction weft_bg_reduction(const WeftCollective *collective)
{
    const WeftSettings *settings = collective->settings;
    return (WeftReduction){ type_of(settings),
                            collective->kind == WEFT_BROADCAST ? WEFT_ALU_SUM
                                                               : operation_of(settings),
                            collective->seed, collective->rank_count };
}

uint64_t weft_bg_pass_bytes(const WeftCollective *collective, WeftPass pass)
{
    if (collective->kind == WEFT_BARRIER)
        return 1;
    WeftReduction reduction = weft_bg_reduction(collective);
    return collective->bytes / weft_value_bytes(reduction.type) * weft_word_bytes(&reduction, pass);
}

/* In each pass a rank gives its words to the tree, and waits for the result. */
static bool combine_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                         WeftStep *step)
{
    WeftReduction reduction = weft_bg_reduction(collective);
    uint32_t pass = (uint32_t)(index / 2);
    if (pass == weft_pass_count(&reduction))
        return false;
    if (index % 2)
        *step = (WeftStep){ .kind = WEFT_STEP_RECEIVE, .tag = pass, .count = 1 };
    else
        *step = (WeftStep){
            .kind = WEFT_STEP_SEND,
            .tag = pass,
            .addressing = WEFT_TO_GROUP,
            .peer = rank,
            .bytes = weft_bg_pass_bytes(collective, weft_pass_of(&reduction, pass)),
        };
    return true;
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

const WeftAlgorithm weft_bg_tree_allreduce = { IN_SWITCH, WEFT_ALLREDUCE, combine_step,
                                               .fits = fits };
const WeftAlgorithm weft_bg_tree_broadcast = { IN_SWITCH, WEFT_BROADCAST, broadcast_step,
                                               .fits = fits };
const WeftAlgorithm weft_bg_tree_barrier = { IN_SWITCH, WEFT_BARRIER, combine_step, .fits = fits };
