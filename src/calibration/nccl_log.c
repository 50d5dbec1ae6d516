#include "calibration/nccl_log.h"

#include "base/findings.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_LINE = 1000, /* of which the rest is not looked at */
};

/* A launcher may put anything before a line, so no pattern is anchored. */
#define ROW_START                                                                                  \
    "(?<![\\w.,])(?<size>\\d{1,16})\\s+(?<count>\\d{1,16})\\s+"                                    \
    "(?<type>u?int\\d*|char|half|b?float\\d*|double|fp?8\\w*)(?![a-z])"
#define BANDWIDTH "\\d{1,6}[.,]\\d{1,2}"

enum {
    ROW,
    CUT_ROW,
    RANK,
    HEADING,
    PROGRAM,
    COMMAND,
    PATTERN_COUNT
};

static const char *const patterns[PATTERN_COUNT] = {
    [ROW] = ROW_START "\\s+(?:(?<operation>[a-z]+)\\s+)?(?:(?<root>-?\\d+)\\s+)?"
                      "(?<time>\\d{1,12}(?:[.,]\\d{1,4})?(?:e\\+\\d\\d)?)\\s+"
                      "(?<algbw>" BANDWIDTH ")\\s+(?<busbw>" BANDWIDTH ")\\s+(?<checks>\\S.*)",
    [CUT_ROW] = ROW_START,
    [RANK] = "\\bRank\\s+(?<rank>\\d{1,7})\\s+(?:Group\\s+(?<group>\\d+)\\s+)?Pid\\s+\\d+\\s+"
             "on\\s+(?<host>\\S+)\\s+device",
    [HEADING] = "\\b(?:size\\s+count|(?<old>bytes\\s+N))\\s+type\\s+(?<operation>redop)?"
                "(?<cpu>.*cputime)?",
    [PROGRAM] = "Collective test starting:\\s*(?<name>\\S+)",
    [COMMAND] = "(?<name>[a-z_]+)_perf(?:\\b|_)|\\s-t\\s+(?<name>[a-z_]+)",
};

typedef struct {
    const WeftText *text;
    GRegex *patterns[PATTERN_COUNT];
    GPtrArray *tables;
    size_t line, row_count;
    size_t cut_rows, first_cut_line;
} Reader;

static void free_table(void *data)
{
    WeftNcclTable *table = data;
    g_array_unref(table->rows);
    g_hash_table_unref(table->hosts);
    g_free(table->program);
    g_free(table->first_host);
    g_free(table);
}

static WeftNcclTable *last_table(const Reader *reader)
{
    return reader->tables->pdata[reader->tables->len - 1];
}

static WeftNcclTable *add_table(Reader *reader)
{
    WeftNcclTable *table = g_new0(WeftNcclTable, 1);
    table->rows = g_array_new(false, false, sizeof(WeftNcclRow));
    table->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_add(reader->tables, table);
    return table;
}

/* The table that a line above the rows describes. */
static WeftNcclTable *coming_table(Reader *reader)
{
    return last_table(reader)->rows->len > 0 ? add_table(reader) : last_table(reader);
}

static bool has_part(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text;
}

typedef struct {
    double value, rounding;
} Printed;

static Printed number_of(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_strdelimit(g_match_info_fetch_named(match, name), ",", '.');
    const char *point = strchr(text, '.'), *exponent = strchr(text, 'e');
    double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
    double power = exponent ? g_ascii_strtod(exponent + 1, NULL) : 0;
    return (Printed){ g_ascii_strtod(text, NULL), 0.501 * pow(10, power - decimals) };
}

static double element_bytes(const GMatchInfo *match)
{
    g_autofree char *type = g_match_info_fetch_named(match, "type");
    const char *digits = strpbrk(type, "123456789");
    if (digits)
        return (double)g_ascii_strtoull(digits, NULL, 10) / 8;
    switch (g_ascii_tolower(*type)) {
    case 'c':
        return 1;
    case 'h':
    case 'b':
        return 2;
    default:
        return g_ascii_tolower(*type) == 'd' ? 8 : 4;
    }
}

/* What follows the first bus bandwidth is as wide for in place as for out of place. */
static void note_checks(WeftNcclTable *table, const GMatchInfo *match)
{
    g_autofree char *checks = g_match_info_fetch_named(match, "checks");
    g_auto(GStrv) cells = g_regex_split_simple("\\s+", checks, G_REGEX_RAW, 0);
    if (g_strv_length(cells) < 5)
        return;
    g_autofree char *rest = g_ascii_strup(checks + strlen(cells[0]), -1);
    table->checks_out_of_place = g_ascii_isdigit(*checks) && !strchr(cells[0], '.');
    table->checks_in_place = table->checks_out_of_place && !strstr(rest, "N/A");
}

static void note_columns(WeftNcclTable *table, const GMatchInfo *match)
{
    g_autofree char *operation = g_match_info_fetch_named(match, "operation");
    g_autofree char *root = g_match_info_fetch_named(match, "root");
    table->has_operation = *operation && g_ascii_strcasecmp(operation, "none") != 0;
    table->has_root_column = *root;
    table->has_root = g_ascii_isdigit(*root);
    note_checks(table, match);
}

/* Early versions give an allgather its bus bandwidth in both columns. */
static bool is_consistent(double bytes, Printed time_us, Printed algorithm, Printed bus)
{
    double gigabytes_per_s = bytes / time_us.value / 1000;
    double slack = algorithm.rounding + gigabytes_per_s * (time_us.rounding / time_us.value + 0.01);
    return algorithm.value <= gigabytes_per_s + slack &&
           algorithm.value >= gigabytes_per_s / (algorithm.value == bus.value ? 2 : 1) - slack;
}

static void note_cut_row(Reader *reader)
{
    if (reader->cut_rows++ == 0)
        reader->first_cut_line = reader->line;
}

static bool read_row(Reader *reader, const GMatchInfo *match, GError **error)
{
    double bytes = number_of(match, "size").value, count = number_of(match, "count").value;
    if (bytes == 0 || count == 0)
        return true;
    Printed time_us = number_of(match, "time"), bus = number_of(match, "busbw");
    if (time_us.value < 1e-3 || time_us.value > 1e12 ||
        !is_consistent(bytes, time_us, number_of(match, "algbw"), bus)) {
        note_cut_row(reader);
        return true;
    }
    if (++reader->row_count > WEFT_MOST_MEASURED_POINTS)
        return weft_refuse_line(error, reader->text, reader->line,
                                "there may be at most %d timings", WEFT_MOST_MEASURED_POINTS);
    WeftNcclRow row = {
        { (uint64_t)bytes, time_us.value },
        bytes / (count * element_bytes(match)),
        (bus.value - bus.rounding) * (time_us.value - time_us.rounding) * 1000 / bytes,
        (bus.value + bus.rounding) * (time_us.value + time_us.rounding) * 1000 / bytes,
    };
    WeftNcclTable *table = last_table(reader);
    if (table->rows->len == 0) {
        table->line = reader->line;
        note_columns(table, match);
    }
    g_array_append_val(table->rows, row);
    return true;
}

static void read_rank(WeftNcclTable *table, const GMatchInfo *match)
{
    uint32_t rank = (uint32_t)number_of(match, "rank").value;
    char *host = g_match_info_fetch_named(match, "host");
    if (!table->first_host)
        table->first_host = g_strdup(host);
    unsigned on_host = GPOINTER_TO_UINT(g_hash_table_lookup(table->hosts, host));
    g_hash_table_insert(table->hosts, host, GUINT_TO_POINTER(on_host + 1));
    table->listed_ranks++;
    table->highest_rank = MAX(table->highest_rank, rank);
    table->first_ranks += rank == 0;
    table->is_split |= number_of(match, "group").value > 0;
}

static bool read_heading(Reader *reader, const GMatchInfo *match, GError **error)
{
    if (has_part(match, "old"))
        return weft_refuse_line(error, reader->text, reader->line,
                                "this layout is of nccl-tests 1, whose sizes and times mean other "
                                "things; measure with version 2");
    if (has_part(match, "cpu"))
        return weft_refuse_line(error, reader->text, reader->line,
                                "cputime is the time to launch a collective, not to finish it; "
                                "measure again without -C 1");
    coming_table(reader)->heads_operation = has_part(match, "operation");
    return true;
}

static void read_name(Reader *reader, int pattern, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    if (pattern == PROGRAM) {
        WeftNcclTable *table = coming_table(reader);
        g_free(table->program);
        table->program = g_steal_pointer(&name);
    } else if (weft_collective_named_in(name) &&
               !strstr(g_match_info_get_string(match), "concluded")) {
        coming_table(reader)->mentioned = weft_collective_named_in(name);
    }
}

static bool read_line(Reader *reader, const char *line, GError **error)
{
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(reader->patterns[pattern], line, 0, &match))
            continue;
        if (pattern == ROW)
            return read_row(reader, match, error);
        if (pattern == HEADING)
            return read_heading(reader, match, error);
        if (pattern == CUT_ROW)
            note_cut_row(reader);
        else if (pattern == RANK)
            read_rank(coming_table(reader), match);
        else
            read_name(reader, pattern, match);
        break;
    }
    return true;
}

/* Without the codes that colour a terminal, and with a page's hard spaces made plain. */
static char *plain_line(const WeftLines *lines)
{
    GString *line = g_string_new_len(lines->start, (gssize)MIN(lines->length, LONGEST_LINE));
    for (char *code; (code = strstr(line->str, "\x1b["));) {
        size_t length = 2 + strspn(code + 2, "0123456789;");
        g_string_erase(line, code - line->str, (gssize)(length + (code[length] != '\0')));
    }
    g_string_replace(line, "\xc2\xa0", " ", 0);
    return g_string_free(line, false);
}

GPtrArray *weft_read_nccl_log(const WeftText *text, json_t *warnings, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(free_table);
    Reader reader = { .text = text, .tables = tables };
    for (int i = 0; i < PATTERN_COUNT; i++)
        reader.patterns[i] =
            g_regex_new(patterns[i], G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DUPNAMES, 0, NULL);
    add_table(&reader);
    bool is_sound = true;
    for (WeftLines lines = weft_lines(text); is_sound && weft_lines_next(&lines);) {
        g_autofree char *line = plain_line(&lines);
        reader.line = lines.number;
        is_sound = read_line(&reader, line, error);
    }
    for (int i = 0; i < PATTERN_COUNT; i++)
        g_regex_unref(reader.patterns[i]);
    if (last_table(&reader)->rows->len == 0)
        g_ptr_array_remove_index(tables, tables->len - 1);
    if (reader.cut_rows > 0)
        weft_add_finding(warnings, "broken-rows",
                         "%s:%zu: this row is cut short, mixed with other output or at odds with "
                         "its own bandwidth; rows left out for that: %zu",
                         text->name, reader.first_cut_line, reader.cut_rows);
    return is_sound ? g_steal_pointer(&tables) : NULL;
}
