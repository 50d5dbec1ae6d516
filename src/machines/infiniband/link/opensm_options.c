/* OpenSM refuses no opensm.conf. It passes over what it cannot read, and cuts numbers to fit. */
#include "machines/infiniband/link/opensm_options.h"

#include "base/findings.h"
#include "machines/infiniband/link/numbers.h"
#include "machines/infiniband/link/partitions.h"
#include "machines/infiniband/link/qos.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_OP_VLS_CODE = 5,
    MOST_LMC = 7,
    PORT_MASK_DIGITS = 64,
};

typedef enum {
    AS_WRITTEN,
    OTHERWISE, /* the value is not what it seems */
    SKIPPED,   /* an earlier value holds */
} Reading;

/* Sets `value`, unless the option is to be unset. */
typedef Reading ReadValue(const char *text, uint64_t most, char **value);

static char *decimal(uint64_t number)
{
    return g_strdup_printf("%" PRIu64, number);
}

static Reading read_text(const char *text, G_GNUC_UNUSED uint64_t most, char **value)
{
    *value = g_str_equal(text, "(null)") ? NULL : g_strdup(text);
    return AS_WRITTEN;
}

static Reading read_flag(const char *text, G_GNUC_UNUSED uint64_t most, char **value)
{
    bool is_true = g_str_equal(text, "TRUE");
    *value = g_strdup(is_true ? "TRUE" : "FALSE");
    return is_true || g_ascii_strcasecmp(text, "FALSE") == 0 ? AS_WRITTEN : OTHERWISE;
}

/* A leading zero makes it octal. */
static Reading reading_of(const char *text, uint64_t number)
{
    return g_ascii_strtoull(text, NULL, strpbrk(text, "xX") ? 16 : 10) == number ? AS_WRITTEN
                                                                                 : OTHERWISE;
}

static Reading read_number(const char *text, uint64_t most, char **value)
{
    uint64_t number = 0;
    if (!weft_ib_parse_number(text + (*text == '+'), "number", most, &number, NULL))
        return SKIPPED;
    *value = decimal(number);
    return reading_of(text, number);
}

/* A byte, of which a port keeps only the low bits. */
static Reading read_bits(const char *text, uint64_t mask, char **value)
{
    uint64_t number = 0;
    if (!weft_ib_parse_number(text, "number", UINT8_MAX, &number, NULL))
        return SKIPPED;
    *value = decimal(number & mask);
    return reading_of(text, number & mask);
}

static Reading read_op_vls(const char *text, uint64_t most, char **value)
{
    uint64_t code = 0;
    if (!weft_ib_parse_number(text, "number", UINT8_MAX, &code, NULL))
        return SKIPPED;
    /* To a port, 0 means that it is to stay as it is. */
    code = code ? MIN(code, most) : most;
    *value = decimal(code);
    return reading_of(text, code);
}

/* One that is out of range leaves the default, as -1 is meant to. */
static Reading read_or_unset(const char *text, uint64_t most, char **value)
{
    uint64_t number = 0;
    if (!weft_ib_parse_number(text + (*text == '-'), "number", INT32_MAX, &number, NULL))
        return SKIPPED;
    if (*text == '-')
        return AS_WRITTEN;
    return number > most ? OTHERWISE : read_number(text, most, value);
}

static Reading read_enforcement(const char *text, G_GNUC_UNUSED uint64_t most, char **value)
{
    bool is_known = false;
    for (size_t i = 0; weft_ib_enforcement_at(i); i++)
        is_known |= g_str_equal(text, weft_ib_enforcement_at(i));
    *value = g_strdup(is_known ? text : "both");
    return is_known ? AS_WRITTEN : OTHERWISE;
}

static Reading read_port_mask(const char *text, G_GNUC_UNUSED uint64_t most, char **value)
{
    const char *digits = text + (g_ascii_strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return SKIPPED;
    *value = g_strdup_printf("0x%.*s", PORT_MASK_DIGITS, digits);
    return strlen(digits) > PORT_MASK_DIGITS ? OTHERWISE : AS_WRITTEN;
}

/* In a table, any one character ends a number, and where there is none it is 0. */
static uint32_t take_number(const char **at, char separator, uint32_t modulus, Reading *reading)
{
    char *end;
    uint64_t written = g_ascii_strtoull(*at, &end, 0);
    g_autofree char *digits = g_strndup(*at, (size_t)(end - *at));
    uint32_t number = (uint32_t)written % modulus;
    if (!*digits || (*end && *end != separator) || reading_of(digits, number) == OTHERWISE)
        *reading = OTHERWISE;
    *at = end + (*end != '\0');
    return number;
}

static Reading read_table(const char *text, uint64_t entries, char **value)
{
    if (g_str_equal(text, "(null)"))
        return AS_WRITTEN;
    bool has_weights = entries == WEFT_IB_ARBITRATION_ENTRIES;
    Reading reading = AS_WRITTEN;
    GString *table = g_string_new(NULL);
    for (uint64_t i = 0; i < entries && (i == 0 || *text); i++) {
        uint32_t vl = take_number(&text, has_weights ? ':' : ',',
                                  WEFT_IB_MANAGEMENT_VL + !has_weights, &reading);
        g_string_append_printf(table, "%s%u", i ? "," : "", vl);
        if (has_weights)
            g_string_append_printf(table, ":%u", take_number(&text, ',', UINT8_MAX + 1, &reading));
    }
    *value = g_string_free(table, false);
    return *text ? OTHERWISE : reading;
}

typedef struct {
    const char *pattern; /* of names; the first that fits counts */
    ReadValue *read;
    uint64_t most;
    const char *initial; /* OpenSM's default, where a run without the file has another */
    bool is_for_each_sl;
} Kind;

static const Kind kinds[] = {
    { "qos", .read = read_flag },
    { "congestion_control", .read = read_flag },
    { "no_partition_enforcement", .read = read_flag },
    { "part_enforce", read_enforcement, .initial = "both" },
    { "packet_life_time", read_bits, 31, .initial = "18" },
    { "head_of_queue_lifetime", read_bits, 31, .initial = "18" },
    { "leaf_head_of_queue_lifetime", read_bits, 31, .initial = "16" },
    { "vl_stall_count", read_bits, .most = 7 },
    { "leaf_vl_stall_count", read_bits, .most = 7 },
    { "max_op_vls", read_op_vls, .most = MOST_OP_VLS_CODE },
    { "lmc", read_or_unset, .most = MOST_LMC },
    { "routing_engine", .read = read_text },
    { "partition_config_file", .read = read_text },
    { "qos_*max_vls", read_number, .most = UINT32_MAX },
    { "qos_*high_limit", read_or_unset, .most = UINT8_MAX },
    { "qos_*vlarb_*", read_table, .most = WEFT_IB_ARBITRATION_ENTRIES },
    { "qos_*sl2vl", read_table, .most = WEFT_IB_SERVICE_LEVELS },
    { "qos_*", .read = read_text },
    { WEFT_IB_SWITCH_CC "control_map", read_number, .most = UINT32_MAX },
    { WEFT_IB_SWITCH_CC "victim_mask", .read = read_port_mask },
    { WEFT_IB_SWITCH_CC "threshold", read_bits, .most = 15 },
    { WEFT_IB_SWITCH_CC "packet_size", read_number, .most = UINT8_MAX },
    { WEFT_IB_SWITCH_CC "marking_rate", read_number, .most = UINT16_MAX },
    { WEFT_IB_ADAPTER_CC "control_map", read_number, .most = UINT16_MAX },
    { WEFT_IB_ADAPTER_CC "ccti_timer", read_number, UINT16_MAX, .is_for_each_sl = true },
    { WEFT_IB_ADAPTER_CC "ccti_*", read_number, UINT8_MAX, .is_for_each_sl = true },
    { WEFT_IB_ADAPTER_CC "trigger_threshold", read_number, UINT8_MAX, .is_for_each_sl = true },
    { "cc_*", .read = read_text },
};

static const Kind *kind_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_pattern_match_simple(kinds[i].pattern, name))
            return &kinds[i];
    return NULL;
}

typedef struct {
    const WeftText *text;
    json_t *warnings;
    GArray *options;
    GHashTable *places; /* in `options`, from 1, by name and service level */
} Reader;

static void clear_option(void *item)
{
    WeftIbOption *option = item;
    g_free(option->name);
    g_free(option->value);
}

static void keep(Reader *reader, WeftIbOption option)
{
    char *key = g_strdup_printf("%s %u", option.name, option.sl);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(reader->places, key));
    if (!place)
        place = g_array_set_size(reader->options, reader->options->len + 1)->len;
    g_hash_table_insert(reader->places, key, GUINT_TO_POINTER(place));
    clear_option(&g_array_index(reader->options, WeftIbOption, place - 1));
    g_array_index(reader->options, WeftIbOption, place - 1) = option;
}

static Reading read_value(const Kind *kind, const char *text, WeftIbOption *option)
{
    if (!kind->is_for_each_sl)
        return kind->read(text, kind->most, &option->value);
    size_t length = strcspn(text, " \t");
    option->sl = (uint8_t)g_ascii_strtoull(text, NULL, 0);
    return option->sl < WEFT_IB_SERVICE_LEVELS
               ? kind->read(text + length + strspn(text + length, " \t"), kind->most,
                            &option->value)
               : SKIPPED;
}

static const char *unquoted(char *value)
{
    size_t length = strlen(g_strstrip(value));
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* Vendors' builds of OpenSM have many more options, so an unknown name alone is no fault. */
static void warn_if_misspelt(const Reader *reader, const char *name, size_t line)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (kind_of(lower) || lower[strspn(lower, G_CSET_a_2_z G_CSET_DIGITS "_")])
        weft_add_finding(reader->warnings, WEFT_IB_AS_OPENSM,
                         "%s:%zu: OpenSM passes over '%.60s'; an option is a name in lower case, a "
                         "space and a value, such as 'qos TRUE'",
                         reader->text->name, line, name);
}

static void read_line(Reader *reader, char *line, size_t number)
{
    line[strcspn(line, "#")] = '\0';
    g_autofree char *name = g_strndup(line, strcspn(line, " \t"));
    const char *text = unquoted(line + strlen(name));
    const Kind *kind = strpbrk(name, "=:" G_CSET_A_2_Z) ? NULL : kind_of(name);
    if (!kind) {
        warn_if_misspelt(reader, name, number);
        return;
    }
    WeftIbOption option = { .line = number };
    Reading reading = read_value(kind, text, &option);
    if (reading == SKIPPED) {
        weft_add_finding(reader->warnings, WEFT_IB_AS_OPENSM,
                         "%s:%zu: OpenSM passes over this line, since '%.60s' is no value of %s",
                         reader->text->name, number, text, name);
        return;
    }
    if (reading == OTHERWISE)
        weft_add_finding(reader->warnings, WEFT_IB_AS_OPENSM,
                         "%s:%zu: OpenSM takes '%s %.100s' for %s%s", reader->text->name, number,
                         name, text, option.value ? option.value : "its default",
                         kind->read == read_flag ? "; only TRUE, in capitals, is true" : "");
    option.name = g_steal_pointer(&name);
    keep(reader, option);
}

GArray *weft_ib_read_options(const WeftText *text, json_t *warnings)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = { text, warnings, g_array_new(false, true, sizeof(WeftIbOption)), places };
    g_array_set_clear_func(reader.options, clear_option);
    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (kind->initial)
            keep(&reader, (WeftIbOption){ .name = g_strdup(kind->pattern),
                                          .value = g_strdup(kind->initial) });
    if (text->had_byte_order_mark && g_ascii_isalpha(*text->chars))
        weft_add_finding(warnings, WEFT_IB_OPENSM_WOULD_REJECT,
                         "%s:1: OpenSM would pass over this line, for the byte-order mark before "
                         "it; save the file without one",
                         text->name);
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        g_autofree char *line = g_strndup(lines.start, lines.length);
        read_line(&reader, line, lines.number);
    }
    return reader.options;
}

const WeftIbOption *weft_ib_find_option(const GArray *options, const char *name)
{
    for (guint i = 0; i < options->len; i++) {
        const WeftIbOption *option = &g_array_index(options, WeftIbOption, i);
        if (option->value && g_str_equal(option->name, name))
            return option;
    }
    return NULL;
}
