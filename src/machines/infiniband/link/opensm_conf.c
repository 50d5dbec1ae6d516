#include "machines/infiniband/link/opensm_conf.h"

#include "base/findings.h"
#include "base/text.h"
#include "machines/infiniband/link/numbers.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *name, *value;
    size_t line;
} Option;

typedef struct {
    const WeftMachineSetup *setup;
    const WeftText *text;
    json_t *warnings;
    WeftSettings *trial; /* where a value is tried, since a suggestion must be valid */
    bool has_qos;
    uint64_t control_map, controlled_sls;
} Reader;

#define SWITCH_CC "cc_sw_cong_setting_"
#define ADAPTER_CC "cc_ca_cong_setting_"

enum {
    CCTI_TIMER_UNIT_NS = 1024,
};

/* Those whose keys are named otherwise. Each counts only if its bit of the control map is set. */
static const struct {
    const char *option, *key;
    unsigned bit;
} marking_options[] = {
    { SWITCH_CC "victim_mask", "infiniband.marking.victim_mask", 0 },
    { SWITCH_CC "threshold", "infiniband.marking.threshold", 2 },
    { SWITCH_CC "packet_size", "infiniband.marking.packet_size", 2 },
    { SWITCH_CC "marking_rate", "infiniband.marking.rate", 4 },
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

/* These change nothing that is simulated. */
static const char *const idle_options[] = {
    "qos_policy_file",
    "cc_key",
    "cc_max_outstanding_mads",
    "cc_sw_cong_setting_control_map",
    "cc_ca_cong_setting_control_map",
    NULL,
};

static void clear_option(void *item)
{
    Option *option = item;
    g_free(option->name);
    g_free(option->value);
}

static char *unquoted(const char *start)
{
    g_autofree char *value = g_strstrip(g_strndup(start, strcspn(start, "#")));
    size_t length = strlen(value);
    bool is_quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return is_quoted ? g_strndup(value + 1, length - 2) : g_steal_pointer(&value);
}

static GArray *split_options(const WeftText *text, GError **error)
{
    g_autoptr(GArray) options = g_array_new(false, false, sizeof(Option));
    g_array_set_clear_func(options, clear_option);
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        g_autofree char *line = g_strndup(lines.start, lines.length);
        if (!*line || *line == '#')
            continue;
        size_t length = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length == 0 || (line[length] && !g_ascii_isspace(line[length]))) {
            weft_refuse_line(error, text, lines.number,
                             "expected an option, a space and its value, such as 'qos TRUE'");
            return NULL;
        }
        Option option = { g_ascii_strdown(line, (gssize)length), unquoted(line + length),
                          lines.number };
        g_array_append_val(options, option);
    }
    return g_steal_pointer(&options);
}

/* What `opensm --create-config` writes for an option that is not set. */
static bool is_unset(const Option *option)
{
    return g_ascii_strcasecmp(option->value, "(null)") == 0 ||
           (g_str_has_suffix(option->name, "max_vls") && g_str_equal(option->value, "0")) ||
           (g_str_has_suffix(option->name, "high_limit") && g_str_equal(option->value, "-1"));
}

static bool is_zero(const Option *option)
{
    return strspn(option->value, "0x: \t") == strlen(option->value);
}

static bool ignore(const Reader *reader, const Option *option, const char *reason)
{
    weft_add_finding(reader->warnings, "unused-option", "%s:%zu: %s has no effect, since %s",
                     reader->text->name, option->line, option->name, reason);
    return true;
}

static bool suggest(const Reader *reader, const char *key, const char *value, GError **error)
{
    const WeftSetting *setting = weft_settings_find(reader->trial, key, NULL);
    uint64_t number = 0;
    bool is_count = setting->type == WEFT_SETTING_COUNT;
    if (is_count && !weft_ib_parse_number(value, "value for this option",
                                          (uint64_t)setting->maximum, &number, error))
        return false;
    g_autofree char *text = is_count ? g_strdup_printf("%" PRIu64, number) : g_strdup(value);
    if (!weft_settings_set(reader->trial, key, text, error))
        return false;
    weft_settings_suggest(reader->setup->settings, key, text);
    for (uint32_t i = 0; i < reader->setup->transport->class_count; i++)
        weft_settings_suggest(reader->setup->class_settings[i], key, text);
    return true;
}

static bool parse_flag(const Option *option, bool *is_true, GError **error)
{
    *is_true = g_ascii_strcasecmp(option->value, "TRUE") == 0;
    return *is_true || g_ascii_strcasecmp(option->value, "FALSE") == 0 ||
           weft_refuse(error, "%s must be TRUE or FALSE", option->name);
}

/* The options that decide whether others count, wherever in the file they stand. */
static bool read_switch(Reader *reader, const Option *option, GError **error)
{
    if (g_str_equal(option->name, "qos"))
        return parse_flag(option, &reader->has_qos, error);
    if (g_str_equal(option->name, SWITCH_CC "control_map"))
        return weft_ib_parse_number(option->value, "control map", UINT32_MAX, &reader->control_map,
                                    error);
    if (g_str_equal(option->name, ADAPTER_CC "control_map"))
        return weft_ib_parse_number(option->value, "control map", UINT16_MAX,
                                    &reader->controlled_sls, error);
    g_autofree char *key = g_strconcat("infiniband.", option->name, NULL);
    return !g_strv_contains(plain_options, option->name) ||
           suggest(reader, key, option->value, error);
}

static bool read_qos(const Reader *reader, const Option *option, GError **error)
{
    g_autofree char *key = g_strconcat("infiniband.", option->name, NULL);
    if (!weft_settings_find(reader->trial, key, NULL))
        return ignore(reader, option, "weft does not model it");
    return reader->has_qos ? suggest(reader, key, option->value, error)
                           : ignore(reader, option, "the file does not say 'qos TRUE'");
}

/* The file gives a service level and its value. The adapters have one value for all. */
static bool read_ccti(const Reader *reader, const Option *option, GError **error)
{
    size_t length = strcspn(option->value, " \t");
    g_autofree char *first = g_strndup(option->value, length);
    bool is_timer = g_str_has_suffix(option->name, "timer");
    uint64_t sl, value;
    if (!weft_ib_parse_number(first, "service level", 15, &sl, error) ||
        !weft_ib_parse_number(option->value + length, "value to follow the service level",
                              is_timer ? UINT16_MAX : UINT8_MAX, &value, error))
        return false;
    if (!(reader->controlled_sls >> sl & 1))
        return value == 0 ||
               ignore(reader, option, "its bit of " ADAPTER_CC "control_map is not set");
    if (sl != weft_settings_count(reader->setup->class_settings[0], "infiniband.sl"))
        return ignore(reader, option, "every class takes the value of the first one's SL");
    if (is_timer && value == 0)
        return ignore(reader, option, "weft's timer cannot be stopped");
    g_autofree char *text = is_timer ? g_strdup_printf("%" PRIu64 "ns", value * CCTI_TIMER_UNIT_NS)
                                     : g_strdup_printf("%" PRIu64, value);
    return suggest(reader, is_timer ? "infiniband.ccti_timer" : "infiniband.ccti_increase", text,
                   error);
}

static bool read_congestion(const Reader *reader, const Option *option, GError **error)
{
    if (!weft_settings_flag(reader->setup->settings, "infiniband.congestion_control"))
        return true;
    if (g_str_equal(option->name, ADAPTER_CC "ccti_timer") ||
        g_str_equal(option->name, ADAPTER_CC "ccti_increase"))
        return read_ccti(reader, option, error);
    for (size_t i = 0; i < G_N_ELEMENTS(marking_options); i++) {
        if (!g_str_equal(option->name, marking_options[i].option))
            continue;
        if (reader->control_map >> marking_options[i].bit & 1)
            return suggest(reader, marking_options[i].key, option->value, error);
        return is_zero(option) ||
               ignore(reader, option, "its bit of " SWITCH_CC "control_map is not set");
    }
    return is_zero(option) || ignore(reader, option, "weft does not model it");
}

static bool read_dependent(Reader *reader, const Option *option, GError **error)
{
    if (is_unset(option) || g_strv_contains(idle_options, option->name))
        return true;
    if (g_str_has_prefix(option->name, "qos_"))
        return read_qos(reader, option, error);
    if (g_str_has_prefix(option->name, "cc_"))
        return read_congestion(reader, option, error);
    bool is_off = false;
    if (g_str_equal(option->name, "no_partition_enforcement") &&
        !parse_flag(option, &is_off, error))
        return false;
    return !is_off || suggest(reader, "infiniband.part_enforce", "off", error);
}

static bool read_each(Reader *reader, const GArray *options,
                      bool (*read)(Reader *, const Option *, GError **), GError **error)
{
    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        g_autoptr(GError) cause = NULL;
        if (!read(reader, option, &cause))
            return weft_refuse_line(error, reader->text, option->line, "%s", cause->message);
    }
    return true;
}

static bool concerns_links(const GArray *options)
{
    for (guint i = 0; i < options->len; i++) {
        const char *name = g_array_index(options, Option, i).name;
        if (g_str_has_prefix(name, "qos") || g_str_has_prefix(name, "cc_") ||
            g_strv_contains(plain_options, name))
            return true;
    }
    return false;
}

bool weft_ib_apply_opensm_conf(const WeftMachineSetup *setup, json_t *warnings, GError **error)
{
    const char *path = weft_settings_text(setup->settings, "infiniband.opensm_conf");
    if (!*path)
        return true;
    g_autoptr(WeftText) text = weft_text_read(path, error);
    g_autoptr(GArray) options = text ? split_options(text, error) : NULL;
    if (!options)
        return false;
    if (!concerns_links(options))
        weft_add_finding(warnings, "unused-option",
                         "%s has no option for QoS, lifetimes or congestion", text->name);
    g_autoptr(WeftSettings) trial = weft_settings_copy(setup->settings);
    Reader reader = { .setup = setup, .text = text, .warnings = warnings, .trial = trial };
    return read_each(&reader, options, read_switch, error) &&
           read_each(&reader, options, read_dependent, error);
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
