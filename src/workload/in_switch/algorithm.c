#include "workload/in_switch/algorithm.h"

#include "base/error.h"
#include "config/declaring.h"

/* In the order of WeftAluOperation. */
static WEFT_CHOICES(operation_at, "sum", "min", "max", "and", "or", "xor");

/* In the order of WeftValueType. */
static WEFT_CHOICES(type_at, "int32", "int64", "float64");

const WeftSetting weft_in_switch_settings[] = {
    { "collective.operation", WEFT_SETTING_CHOICE, "auto", .choices = operation_at,
      .needs = "collective.algorithm=in-switch",
      .help = "what switches do to the values; auto: sum, but and for a barrier",
      .is_per_class = true },
    { "collective.type", WEFT_SETTING_CHOICE, "int32", .choices = type_at,
      .needs = "collective.algorithm=in-switch", .help = "the values of a reduction in switches",
      .is_per_class = true },
    { "collective.window", WEFT_SETTING_COUNT, "256", 1, 4096, .needs = WEFT_WITH_GROUPS,
      .help = "packets that a host may have in a group's tree of switches, on ordinary links",
      .is_per_class = true },
    { "switch.combine_delay", WEFT_SETTING_TIME, "0ns", 0, 1e12, .needs = WEFT_WITH_GROUPS,
      .help = "pipelined time that a switch takes to combine packets on ordinary links" },
    { 0 },
};

static WeftAluOperation operation_of(const WeftSettings *settings, WeftCollectiveKind kind)
{
    if (kind == WEFT_BROADCAST || weft_settings_is_auto(settings, "collective.operation"))
        return kind == WEFT_BARRIER ? WEFT_ALU_AND : WEFT_ALU_SUM;
    return (WeftAluOperation)weft_settings_choice(settings, "collective.operation");
}

static WeftValueType type_of(const WeftSettings *settings, WeftCollectiveKind kind)
{
    if (kind == WEFT_ALLREDUCE || kind == WEFT_REDUCE)
        return (WeftValueType)weft_settings_choice(settings, "collective.type");
    return kind == WEFT_BARRIER ? WEFT_VALUE_BIT : WEFT_VALUE_BYTE;
}

bool weft_check_reduction(const WeftSettings *settings, WeftCollectiveKind kind, GError **error)
{
    WeftAluOperation operation = operation_of(settings, kind);
    WeftValueType type = type_of(settings, kind);
    if (type == WEFT_VALUE_BIT && operation != WEFT_ALU_AND && operation != WEFT_ALU_OR)
        return weft_refuse(error, "collective.operation: a barrier combines one bit; choose and, "
                                  "or or");
    if (type == WEFT_VALUE_FLOAT64 && operation >= WEFT_ALU_AND)
        return weft_refuse(error, "collective.operation: float64 has no bitwise operations; choose "
                                  "sum, min or max, or another collective.type");
    return true;
}

WeftReduction weft_reduction_of(const WeftCollective *collective)
{
    return (WeftReduction){ type_of(collective->settings, collective->kind),
                            operation_of(collective->settings, collective->kind), collective->seed,
                            collective->rank_count };
}

uint64_t weft_pass_bytes(const WeftCollective *collective, WeftPass pass)
{
    if (pass == WEFT_PASS_VALUES)
        return collective->kind == WEFT_BARRIER ? 1 : collective->bytes;
    WeftReduction reduction = weft_reduction_of(collective);
    return collective->bytes / weft_value_bytes(reduction.type) * weft_word_bytes(&reduction, pass);
}

bool weft_combining_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                         WeftStep *step)
{
    WeftReduction reduction = weft_reduction_of(collective);
    uint32_t pass = (uint32_t)(index / 2);
    if (pass == weft_pass_count(&reduction))
        return false;
    if (index % 2)
        *step = (WeftStep){ .kind = WEFT_STEP_RECEIVE, .tag = pass, .count = 1 };
    else
        *step = (WeftStep){ .kind = WEFT_STEP_SEND,
                            .tag = pass,
                            .addressing = WEFT_TO_GROUP,
                            .peer = rank,
                            .bytes = weft_pass_bytes(collective, weft_pass_of(&reduction, pass)) };
    return true;
}

static bool aggregation_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                             WeftStep *step)
{
    bool has_step = weft_combining_step(collective, rank, index, step);
    step->peer = collective->root;
    step->route = (uint8_t)collective->kind;
    return has_step;
}

static bool fits(const WeftCollective *collective, GError **error)
{
    WeftReduction reduction = weft_reduction_of(collective);
    if (weft_pass_count(&reduction) > 1)
        return weft_refuse(error, "these switches add only integers; collective.type=int64 takes "
                                  "the time of float64");
    return weft_check_reduction(collective->settings, collective->kind, error);
}

static bool is_never_automatic(const WeftCollective *collective G_GNUC_UNUSED)
{
    return false;
}

#define AGGREGATION(kind)                                                                          \
    &(const WeftAlgorithm)                                                                         \
    {                                                                                              \
        WEFT_IN_SWITCH, kind, aggregation_step, .fits = fits, .suits = is_never_automatic          \
    }

const WeftAlgorithm *const weft_aggregation_algorithms[] = {
    AGGREGATION(WEFT_ALLREDUCE),
    AGGREGATION(WEFT_REDUCE),
    AGGREGATION(WEFT_BROADCAST),
    AGGREGATION(WEFT_BARRIER),
    NULL,
};

bool weft_asks_for_in_switch(const WeftSettings *settings)
{
    return !g_ascii_strcasecmp(weft_settings_text(settings, "collective.algorithm"),
                               WEFT_IN_SWITCH);
}

bool weft_is_aggregation(const WeftAlgorithm *algorithm)
{
    return algorithm && algorithm->step == aggregation_step;
}
