#include "machines/infiniband/link/opensm_conf.h"

#include "base/findings.h"
#include "machines/infiniband/link/opensm_options.h"
#include "machines/infiniband/link/qos.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const WeftMachineSetup *setup;
    const WeftText *text;
    json_t *warnings;
    const GArray *options;
} Reader;

enum {
    CCTI_TIMER_UNIT_NS = 1024,
};

/* Those whose keys are named otherwise. Each counts only if its bit of the control map is set. */
static const struct {
    const char *option, *key;
    unsigned bit;
} marking_options[] = {
    { WEFT_IB_SWITCH_CC "victim_mask", "infiniband.marking.victim_mask", 0 },
    { WEFT_IB_SWITCH_CC "threshold", "infiniband.marking.threshold", 2 },
    { WEFT_IB_SWITCH_CC "packet_size", "infiniband.marking.packet_size", 2 },
    { WEFT_IB_SWITCH_CC "marking_rate", "infiniband.marking.rate", 4 },
};

static const char *const plain_options[] = {
    "max_op_vls",
    "packet_life_time",
    "head_of_queue_lifetime",
    "leaf_head_of_queue_lifetime",
    "vl_stall_count",
    "leaf_vl_stall_count",
    "part_enforce",
    "congestion_control",
    NULL,
};

/* These change nothing by themselves. */
static const char *const idle_options[] = {
    "cc_key",
    "cc_max_outstanding_mads",
    "cc_sw_cong_setting_control_map",
    "cc_ca_cong_setting_control_map",
    NULL,
};

static bool is_true(const Reader *reader, const char *name)
{
    const WeftIbOption *option = weft_ib_find_option(reader->options, name);
    return option && g_str_equal(option->value, "TRUE");
}

static uint64_t number_in(const WeftIbOption *option)
{
    return option ? g_ascii_strtoull(option->value, NULL, 10) : 0;
}

static bool has_bit(const Reader *reader, const char *map, unsigned bit)
{
    return number_in(weft_ib_find_option(reader->options, map)) >> bit & 1;
}

static void ignore(const Reader *reader, const WeftIbOption *option, const char *reason)
{
    weft_add_finding(reader->warnings, "unused-option", "%s:%zu: %s has no effect, since %s",
                     reader->text->name, option->line, option->name, reason);
}

/* What `opensm --create-config` writes for many options that are not set. */
static void ignore_unless_zero(const Reader *reader, const WeftIbOption *option, const char *reason)
{
    if (option->value[strspn(option->value, "0x: \t")])
        ignore(reader, option, reason);
}

static void suggest(const Reader *reader, const char *key, const char *value)
{
    weft_settings_suggest(reader->setup->settings, key, value);
    for (uint32_t i = 0; i < reader->setup->transport->class_count; i++)
        weft_settings_suggest(reader->setup->class_settings[i], key, value);
}

static void warn_if_table_is_short(const Reader *reader, const WeftIbOption *option)
{
    g_auto(GStrv) vls = g_strsplit(option->value, ",", 0);
    uint64_t highest = 0;
    for (uint32_t i = 0; i < reader->setup->transport->class_count; i++)
        highest =
            MAX(highest, weft_settings_count(reader->setup->class_settings[i], "infiniband.sl"));
    if (highest >= g_strv_length(vls))
        weft_add_finding(reader->warnings, WEFT_IB_AS_OPENSM,
                         "%s:%zu: %s ends before SL %" PRIu64 ", so OpenSM maps that to VL0",
                         reader->text->name, option->line, option->name, highest);
}

static void apply_qos(const Reader *reader, const WeftIbOption *option, const char *key)
{
    if (g_str_has_suffix(option->name, "max_vls")) {
        if (number_in(option) > 0 && number_in(option) < WEFT_IB_MANAGEMENT_VL)
            ignore(reader, option, "OpenSM never applies it; max_op_vls limits the VLs");
    } else if (!weft_settings_find(reader->setup->settings, key, NULL)) {
        ignore(reader, option, "weft does not model it");
    } else if (!is_true(reader, "qos")) {
        ignore(reader, option, "the file does not say 'qos TRUE'");
    } else {
        suggest(reader, key, option->value);
        if (g_str_has_suffix(option->name, "sl2vl"))
            warn_if_table_is_short(reader, option);
    }
}

/* The file gives a value for each service level. The adapters have one for all. */
static void apply_ccti(const Reader *reader, const WeftIbOption *option)
{
    bool is_timer = g_str_has_suffix(option->name, "timer");
    g_autofree char *time =
        g_strdup_printf("%" PRIu64 "ns", number_in(option) * CCTI_TIMER_UNIT_NS);
    if (!has_bit(reader, WEFT_IB_ADAPTER_CC "control_map", option->sl))
        ignore_unless_zero(reader, option,
                           "its bit of " WEFT_IB_ADAPTER_CC "control_map is not set");
    else if (option->sl != weft_settings_count(reader->setup->class_settings[0], "infiniband.sl"))
        ignore(reader, option, "every class takes the value of the first one's SL");
    else if (!is_timer)
        suggest(reader, "infiniband.ccti_increase", option->value);
    else if (number_in(option) == 0)
        ignore(reader, option, "weft's timer cannot be stopped");
    else
        suggest(reader, "infiniband.ccti_timer", time);
}

static void apply_congestion(const Reader *reader, const WeftIbOption *option)
{
    size_t marking = 0;
    while (marking < G_N_ELEMENTS(marking_options) &&
           !g_str_equal(option->name, marking_options[marking].option))
        marking++;
    if (!weft_settings_flag(reader->setup->settings, "infiniband.congestion_control"))
        ignore_unless_zero(reader, option, "congestion control is off");
    else if (g_str_equal(option->name, WEFT_IB_ADAPTER_CC "ccti_timer") ||
             g_str_equal(option->name, WEFT_IB_ADAPTER_CC "ccti_increase"))
        apply_ccti(reader, option);
    else if (marking == G_N_ELEMENTS(marking_options))
        ignore_unless_zero(reader, option, "weft does not model it");
    else if (has_bit(reader, WEFT_IB_SWITCH_CC "control_map", marking_options[marking].bit))
        suggest(reader, marking_options[marking].key, option->value);
    else
        ignore_unless_zero(reader, option,
                           "its bit of " WEFT_IB_SWITCH_CC "control_map is not set");
}

/* Every opensm.conf names these files, which need not exist. Another name shows that one does. */
static bool names_own_file(const WeftIbOption *option, const char *usual)
{
    return !g_str_has_suffix(option->value, usual);
}

static void apply_option(const Reader *reader, const WeftIbOption *option)
{
    const char *name = option->name;
    g_autofree char *key = g_strconcat("infiniband.", name, NULL);
    if (g_str_equal(name, "qos_policy_file")) {
        if (is_true(reader, "qos") && names_own_file(option, "/qos-policy.conf"))
            ignore(reader, option, "weft takes each class's service level from infiniband.sl");
    } else if (g_str_equal(name, "partition_config_file")) {
        if (names_own_file(option, "/partitions.conf") &&
            !*weft_settings_text(reader->setup->settings, "infiniband.partitions_conf"))
            ignore(reader, option, "infiniband.partitions_conf does not give that file");
    } else if (g_str_has_prefix(name, "qos_")) {
        apply_qos(reader, option, key);
    } else if (g_str_has_prefix(name, "cc_") && !g_strv_contains(idle_options, name)) {
        apply_congestion(reader, option);
    }
}

static void apply_options(const Reader *reader)
{
    for (const char *const *name = plain_options; *name; name++) {
        const WeftIbOption *option = weft_ib_find_option(reader->options, *name);
        g_autofree char *key = g_strconcat("infiniband.", *name, NULL);
        if (option)
            suggest(reader, key, option->value);
    }
    if (is_true(reader, "no_partition_enforcement"))
        suggest(reader, "infiniband.part_enforce", "off");
    bool has_any = false;
    for (guint i = 0; i < reader->options->len; i++) {
        const WeftIbOption *option = &g_array_index(reader->options, WeftIbOption, i);
        has_any |= option->line > 0;
        if (option->value)
            apply_option(reader, option);
    }
    if (!has_any)
        weft_add_finding(reader->warnings, "unused-option",
                         "%s has no option for QoS, lifetimes, congestion or routing",
                         reader->text->name);
}

static GStrv split_engines(const WeftIbOption *option)
{
    return g_strsplit_set(option ? option->value : "", ", \t", 0);
}

static void warn_of_other_routing(const Reader *reader)
{
    const WeftIbOption *option = weft_ib_find_option(reader->options, "routing_engine");
    g_auto(GStrv) engines = split_engines(option);
    const WeftRouting *routing = reader->setup->network->routing;
    if (*engines && !routing->given && !g_str_equal(*engines, routing->name))
        weft_add_finding(reader->warnings, "unused-option",
                         "%s:%zu: the routing is %s, not %.60s: routing.algorithm overrides that "
                         "engine, or weft lacks it, or it cannot route this fabric",
                         reader->text->name, option->line, routing->name, *engines);
}

bool weft_ib_apply_opensm_conf(const WeftMachineSetup *setup, json_t *warnings, GError **error)
{
    const char *path = weft_settings_text(setup->settings, "infiniband.opensm_conf");
    if (!*path)
        return true;
    g_autoptr(WeftText) text = weft_text_read_even_if_empty(path, error);
    if (!text)
        return false;
    g_autoptr(GArray) options = weft_ib_read_options(text, warnings);
    Reader reader = { .setup = setup, .text = text, .warnings = warnings, .options = options };
    apply_options(&reader);
    if (setup->network)
        warn_of_other_routing(&reader);
    return true;
}

WeftSettings *weft_ib_with_opensm_conf(const WeftSettings *settings)
{
    WeftSettings *copy = weft_settings_copy(settings);
    WeftTransportParameters transport = { .class_count = 1 };
    WeftMachineSetup setup = { .settings = copy, .class_settings = &copy, .transport = &transport };
    g_autoptr(json_t) warnings = json_array();
    weft_ib_apply_opensm_conf(&setup, warnings, NULL);
    return copy;
}

static GArray *read_quietly(const WeftSettings *settings)
{
    const char *path = weft_settings_text(settings, "infiniband.opensm_conf");
    g_autoptr(WeftText) text = *path ? weft_text_read(path, NULL) : NULL;
    g_autoptr(json_t) warnings = json_array();
    return text ? weft_ib_read_options(text, warnings)
                : g_array_new(false, false, sizeof(WeftIbOption));
}

void weft_ib_suggest_opensm_lmc(WeftSettings *settings)
{
    g_autoptr(GArray) options = read_quietly(settings);
    const WeftIbOption *lmc = weft_ib_find_option(options, "lmc");
    if (lmc)
        weft_settings_suggest(settings, "infiniband.lmc", lmc->value);
}

GStrv weft_ib_opensm_engines(const WeftSettings *settings)
{
    /* OpenSM's dor follows port numbers, and weft's the coordinates of a generated grid. */
    static const char *const shared[] = { "minhop", "updn", "ftree", "dfsssp", "ar_updn", NULL };
    g_autoptr(GArray) options = read_quietly(settings);
    g_auto(GStrv) listed = split_engines(weft_ib_find_option(options, "routing_engine"));
    g_autoptr(GStrvBuilder) engines = g_strv_builder_new();
    bool is_open = weft_settings_is_auto(settings, "routing.algorithm") &&
                   !*weft_settings_text(settings, "routing.tables");
    for (char **engine = listed; is_open && *engine; engine++)
        if (g_strv_contains(shared, *engine))
            g_strv_builder_add(engines, *engine);
    return g_strv_builder_end(engines);
}
