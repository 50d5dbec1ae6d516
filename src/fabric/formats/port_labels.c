#include "fabric/formats/port_labels.h"

#include "fabric/fabric.h"

#define NUMBER "(\\d{1,4})"
#define ADAPTER_PORT "(?|[/:\\h]+(?:U1/)?(?:port\\h*|p)?" NUMBER "|())"

typedef enum {
    PLAIN,
    CAGE,
    BLADE,
    CHIP,
    ADAPTER,
} Form;

static const struct {
    Form form;
    bool of_switch, of_host;
    const char *pattern;
} forms[] = {
    { PLAIN, true, true, "(?:(?:ib\\h*)?port|p|U1/P)?[\\h_#]*" NUMBER },
    { PLAIN, true, false, "(?:swp|ethernet|(?:ib|eth|ethernet)\\h*1/)" NUMBER },
    /* A cage of a Quantum-2 switch holds two ports. */
    { CAGE, true, false, "(?|(?:port\\h*|ib)?1/" NUMBER "/([12])|sw" NUMBER "p([12]))" },
    { BLADE, true, false, "blade\\h*" NUMBER "[_\\h]*port\\h*" NUMBER "/" NUMBER },
    { ADAPTER, true, true, "(" WEFT_ADAPTER_NAME ")" ADAPTER_PORT },
    { CHIP, true, false, "([a-z]+\\d*(?:/U\\d+)?)/P" NUMBER },
    { ADAPTER, false, true, "([a-z][\\w.\\h-]*?)" ADAPTER_PORT },
};

struct WeftLabelReader {
    GRegex *patterns[G_N_ELEMENTS(forms)];
    GStringChunk *strings;
};

WeftLabelReader *weft_label_reader_new(void)
{
    WeftLabelReader *reader = g_new(WeftLabelReader, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *whole = g_strconcat("^", forms[i].pattern, "$", NULL);
        reader->patterns[i] = g_regex_new(whole, G_REGEX_CASELESS, 0, NULL);
    }
    reader->strings = g_string_chunk_new(1 << 10);
    return reader;
}

void weft_label_reader_free(WeftLabelReader *reader)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        g_regex_unref(reader->patterns[i]);
    g_string_chunk_free(reader->strings);
    g_free(reader);
}

static uint32_t number_in(const char *digits)
{
    return (uint32_t)g_ascii_strtoull(digits, NULL, 10);
}

static WeftPortLabel label_of(GStringChunk *strings, Form form, char **fields)
{
    if (form == PLAIN)
        return (WeftPortLabel){ .number = number_in(fields[1]) };
    if (form == CAGE)
        return (WeftPortLabel){ .number = 2 * number_in(fields[1]) + number_in(fields[2]) - 2 };
    if (form == ADAPTER)
        return (WeftPortLabel){ .number = *fields[2] ? number_in(fields[2]) : 1,
                                .adapter = g_string_chunk_insert_const(strings, fields[1]) };
    g_autofree char *chip =
        form == BLADE ? g_strdup_printf("L%02u/U%u", number_in(fields[1]), number_in(fields[2]))
                      : g_ascii_strup(fields[1], -1);
    return (WeftPortLabel){ .number = number_in(fields[form == BLADE ? 3 : 2]),
                            .chip = g_string_chunk_insert_const(strings, chip) };
}

bool weft_read_port_label(WeftLabelReader *reader, const char *text, bool is_of_host,
                          WeftPortLabel *label)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!(is_of_host ? forms[i].of_host : forms[i].of_switch) ||
            !g_regex_match(reader->patterns[i], text, 0, &match))
            continue;
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        *label = label_of(reader->strings, forms[i].form, fields);
        return label->number >= 1 && label->number <= WEFT_MAX_RADIX;
    }
    return false;
}
