/* The output of perfquery and ibqueryerrors, and ibdiagnet2.pm. Sites collect these in loops, among
 * prompts and complaints, so lines of no known form are passed over, and the forms may be mixed. */
#include "fabric/counters/private.h"

#include <string.h>

typedef struct {
    WeftCounterFile *file;
    const WeftText *text;
    size_t line;
    WeftReading *block;                         /* that the lines of counters belong to, or NULL */
    bool is_extended;                           /* that block is of perfquery -x */
    bool lists_errors, lists_data, has_summary; /* of ibqueryerrors */
} Reader;

/* Steps over blanks and these words, in any letter case, if they come next. */
static bool skip(const char **at, const char *words)
{
    const char *start = *at + strspn(*at, " \t");
    if (g_ascii_strncasecmp(start, words, strlen(words)) != 0)
        return false;
    *at = start + strlen(words);
    return true;
}

/* Decimal, or hexadecimal after 0x. */
static bool scan_number(const char **at, uint64_t most, uint64_t *value)
{
    bool is_hexadecimal = skip(at, "0x");
    const char *digits = *at + strspn(*at, " \t");
    size_t length = strspn(digits, is_hexadecimal ? "0123456789abcdefABCDEF" : "0123456789");
    char copy[24] = "";
    if (length >= sizeof copy || !strchr(" \t:]", digits[length]))
        return false;
    memcpy(copy, digits, length);
    *at = digits + length;
    return g_ascii_string_to_unsigned(copy, is_hexadecimal ? 16 : 10, 0, most, value, NULL);
}

static bool start_block(Reader *reader, const char *format, WeftReading reading, GError **error)
{
    reading.line = reader->line;
    if (!reader->file->format)
        reader->file->format = format;
    reader->is_extended = false;
    reader->block = weft_add_reading(reader->file, reading, error);
    return reader->block != NULL;
}

static bool read_value(Reader *reader, WeftCounterName name, const char *at, GError **error)
{
    const char *spelling = weft_ib_counter_name(name.counter);
    uint64_t value;
    if (!reader->block)
        return weft_refuse_line(error, reader->text, reader->line,
                                "%s has no heading above it that names its port", spelling);
    if (skip(&at, "NA") || skip(&at, "N/A"))
        return true;
    if (!scan_number(&at, UINT64_MAX, &value))
        return weft_refuse_line(error, reader->text, reader->line,
                                "%s must be a whole number of at most 64 bits", spelling);
    weft_sample_set(&reader->block->sample, name.counter, value,
                    name.is_wide || reader->is_extended);
    return true;
}

/* "# Port extended counters: Lid 12 port 1 (CapMask: 0x5300)", from after the first colon. */
static bool read_perfquery_heading(Reader *reader, const char *at, bool is_extended, GError **error)
{
    uint64_t lid, number, capabilities;
    if (!skip(&at, "Lid") || !scan_number(&at, UINT16_MAX, &lid) || !skip(&at, "port") ||
        !scan_number(&at, WEFT_ALL_PORTS, &number))
        return weft_refuse_line(error, reader->text, reader->line,
                                "this heading of perfquery has no LID and port, as in 'Lid 12 "
                                "port 1'");
    capabilities = skip(&at, "(CapMask:") ? g_ascii_strtoull(at, NULL, 16) : 0;
    reader->file->is_simulated = capabilities == WEFT_IB_SIMULATED_CAPABILITIES;
    WeftReading reading = { .lid = (uint32_t)lid, .port_number = (uint32_t)number };
    if (!start_block(reader, "perfquery", reading, error))
        return false;
    reader->is_extended = is_extended;
    return true;
}

/* "Port=1 Lid=0x0001 GUID=0x248a0703000011ef Device=4119 Port Name=...", from after "Port=". */
static bool read_pm_heading(Reader *reader, const char *at, GError **error)
{
    uint64_t lid, number, guid;
    if (!scan_number(&at, WEFT_ALL_PORTS, &number) || !skip(&at, "Lid=") ||
        !scan_number(&at, UINT16_MAX, &lid) || !skip(&at, "GUID=") ||
        !scan_number(&at, UINT64_MAX, &guid))
        return weft_refuse_line(error, reader->text, reader->line,
                                "expected a heading such as 'Port=1 Lid=0x0001 GUID=0x2000'");
    WeftReading reading = { .guid = guid, .lid = (uint32_t)lid, .port_number = (uint32_t)number };
    return start_block(reader, "pm", reading, error);
}

/* "GUID 0x2000 port 3: [SymbolErrorCounter == 12] ...", from after "GUID". */
static bool read_query_line(Reader *reader, const char *at, GError **error)
{
    uint64_t guid, number = WEFT_ALL_PORTS;
    if (!scan_number(&at, UINT64_MAX, &guid) || !skip(&at, "port") ||
        !(skip(&at, "ALL") || scan_number(&at, WEFT_ALL_PORTS, &number)))
        return weft_refuse_line(
            error, reader->text, reader->line,
            "expected a line such as 'GUID 0x2000 port 3: [PortRcvErrors == 1]'");
    WeftReading reading = { .guid = guid, .port_number = (uint32_t)number };
    if (!start_block(reader, "ibqueryerrors", reading, error))
        return false;
    while ((at = strchr(at, '['))) {
        size_t length = strcspn(++at, "=[]");
        const char *value = at + length;
        WeftCounterName name;
        if (!skip(&value, "==") || value[strcspn(value, "[]")] != ']')
            return weft_refuse_line(error, reader->text, reader->line, "this line is cut short");
        if (weft_find_counter(at, length, &name) && !read_value(reader, name, value, error))
            return false;
    }
    reader->lists_errors |= (reader->block->sample.stated & WEFT_ALARM_COUNTERS) != 0;
    reader->block = NULL;
    return true;
}

static bool read_comment(Reader *reader, const char *at, GError **error)
{
    const char *colon = strchr(at, ':'), *after = colon ? colon + 1 : "";
    if (skip(&at, "# Summary:") && strstr(at, "nodes checked"))
        reader->has_summary = true;
    else if (skip(&at, "Port counters:"))
        return read_perfquery_heading(reader, at, false, error);
    else if (skip(&at, "Port extended counters:"))
        return read_perfquery_heading(reader, at, true, error);
    else if (skip(&at, "Port") && skip(&after, "Lid"))
        /* Another of perfquery's attributes, whose counters are not a port's totals. */
        return start_block(reader, "perfquery", (WeftReading){ 0 }, error);
    return true;
}

static bool read_line(Reader *reader, const char *line, GError **error)
{
    const char *at = line;
    if (skip(&at, "#"))
        return read_comment(reader, at, error);
    if (skip(&at, "Port="))
        return read_pm_heading(reader, at, error);
    if (skip(&at, "GUID "))
        return read_query_line(reader, at, error);
    reader->lists_data |= skip(&at, "Data Counters for");
    size_t length = strcspn(line, ":=");
    WeftCounterName name;
    if (!line[length] || !weft_find_counter(line, length, &name))
        return true;
    at = line + length + 1;
    return read_value(reader, name, at + strspn(at, "."), error);
}

bool weft_read_counter_listing(WeftCounterFile *file, const WeftText *text, GError **error)
{
    Reader reader = { .file = file, .text = text };
    g_autoptr(GString) line = g_string_new(NULL);
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        reader.line = lines.number;
        g_string_append_len(g_string_truncate(line, 0), lines.start, (gssize)lines.length);
        if (!read_line(&reader, line->str, error))
            return false;
    }
    /* With --counters, ibqueryerrors does not look for errors. */
    file->omits_zeros = reader.lists_errors || (reader.has_summary && !reader.lists_data);
    if (!file->format)
        file->format = "ibqueryerrors";
    return true;
}
