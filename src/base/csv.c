#include "base/csv.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TITLE_LINES = 200,
    LONGEST_HEADER = 1 << 16,
    SAMPLED_ROWS = 20,
    MOST_UNREAD_NAMED = 20,
};

#define ABSENT SIZE_MAX
#define DIGITS "0123456789"
#define REMARKS "notes?|comments?|remarks?"

struct WeftCsv {
    const WeftText *text;
    const WeftCsvColumn *columns;
    size_t column_count;
    GRegex **synonyms; /* of each column, or NULL */
    char separator;
    char decimal_mark; /* 0 if the table does not show one */
    GStringChunk *strings;
    GPtrArray *cells; /* row after row */
    GArray *rows;
    GPtrArray *headings; /* for each header, those of the columns */
    GPtrArray *unread;   /* headings */
};

typedef struct {
    size_t line;
    size_t first_heading;
} Row;

/* A spreadsheet would run these, even between quotes. Looking past apostrophes lets the reader
 * take off exactly the one that the writer put on. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " '")];
    return first && strchr("=+-@", first);
}

void weft_csv_write_text(GString *out, const char *text)
{
    g_autofree char *printable = weft_printable(text);
    g_autoptr(GString) cell = g_string_new(printable);
    if (looks_like_formula(printable))
        g_string_prepend_c(cell, '\'');
    /* Many spreadsheets are set to split at semicolons. */
    if (strpbrk(cell->str, ",;\"")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(out, "\"%s\"", cell->str);
    } else {
        g_string_append(out, cell->str);
    }
}

typedef struct {
    const char *at;
    char separator;
    size_t line;
} Scanner;

static bool scan_quoted(Scanner *scanner, GString *cell)
{
    for (scanner->at++; *scanner->at; scanner->at++) {
        if (*scanner->at == '"' && *++scanner->at != '"')
            return true;
        scanner->line += *scanner->at == '\n';
        g_string_append_c(cell, *scanner->at);
    }
    return false;
}

static char *clean_copy(GString *cell)
{
    g_string_replace(cell, "\u00a0", " ", 0);
    const char *text = g_strstrip(cell->str);
    return g_strdup(text + (*text == '\'' && looks_like_formula(text)));
}

/* The cells of the next row, or NULL if a quote does not close at the end of a cell. */
static GPtrArray *scan_row(Scanner *scanner)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) cell = g_string_new(NULL);
    const char ends[] = { scanner->separator, '\n', '\0' };
    for (char end = scanner->separator; end == scanner->separator;) {
        g_string_truncate(cell, 0);
        scanner->at += strspn(scanner->at, " ");
        bool is_quoted = *scanner->at == '"';
        if (is_quoted && !scan_quoted(scanner, cell))
            return NULL;
        size_t length = strcspn(scanner->at, ends);
        if (is_quoted && strspn(scanner->at, " \t") < length)
            return NULL;
        g_string_append_len(cell, scanner->at, (gssize)length);
        g_ptr_array_add(cells, clean_copy(cell));
        end = scanner->at[length];
        scanner->at += length + (end != '\0');
    }
    scanner->line++;
    return g_steal_pointer(&cells);
}

static bool is_heading(const char *cell, const char *heading)
{
    for (;; cell++, heading++) {
        while (*cell && !g_ascii_isalnum(*cell))
            cell++;
        while (*heading && !g_ascii_isalnum(*heading))
            heading++;
        if (!*cell || g_ascii_tolower(*cell) != g_ascii_tolower(*heading))
            return !*cell && !*heading;
    }
}

static size_t find_heading(const GPtrArray *cells, size_t from, const char *heading)
{
    for (size_t i = from; i < cells->len; i++)
        if (is_heading(cells->pdata[i], heading))
            return i;
    return ABSENT;
}

static GRegex *compile_headings(const char *expression)
{
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", expression);
    return g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

static bool is_among(const char *heading, const GRegex *headings)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (; *heading; heading++)
        if (g_ascii_isalnum(*heading))
            g_string_append_c(bare, *heading);
    return g_regex_match(headings, bare->str, 0, NULL);
}

bool weft_heading_matches(const char *heading, const char *expression)
{
    g_autoptr(GRegex) headings = compile_headings(expression);
    return is_among(heading, headings);
}

bool weft_is_total(const char *cell)
{
    return weft_heading_matches(cell, ".*totals?|(sub|grand)?total.*|sum|summe|gesamt");
}

static size_t find_column(const WeftCsv *csv, const GPtrArray *cells, size_t column)
{
    const GRegex *synonyms = csv->synonyms[column];
    size_t place = find_heading(cells, 0, csv->columns[column].heading);
    for (size_t i = 0; place == ABSENT && synonyms && i < cells->len; i++)
        if (is_among(cells->pdata[i], synonyms))
            place = i;
    return place;
}

typedef struct {
    Scanner start;
    size_t found, required; /* headings */
} Header;

static size_t count_required(const WeftCsv *csv, const GPtrArray *cells)
{
    size_t found = 0;
    for (size_t i = 0; cells && i < csv->column_count; i++)
        found += csv->columns[i].is_required && find_column(csv, cells, i) != ABSENT;
    return found;
}

/* The first line with the most required headings. Excel's "sep=;" is a title like any other. */
static Header find_header(const WeftCsv *csv)
{
    Header best = { 0 };
    for (size_t i = 0; i < csv->column_count; i++)
        best.required += csv->columns[i].is_required;
    WeftLines lines = weft_lines(csv->text);
    /* Leading tabs are empty cells, so a line starts where the last one ended. */
    for (const char *start = lines.rest; lines.number < MOST_TITLE_LINES && weft_lines_next(&lines);
         start = lines.rest) {
        g_autofree char *line = g_strndup(start, MIN((size_t)(lines.rest - start), LONGEST_HEADER));
        for (const char *separator = ",;\t"; *separator; separator++) {
            g_autoptr(GPtrArray) cells = scan_row(&(Scanner){ line, *separator, 0 });
            size_t found = count_required(csv, cells);
            if (found > best.found)
                best = (Header){ { start, *separator, lines.number }, found, best.required };
        }
    }
    return best;
}

static bool refuse_missing_header(const WeftCsv *csv, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < csv->column_count; i++)
        if (csv->columns[i].is_required)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", csv->columns[i].heading);
    return weft_refuse(error, "%s has no header in its first %d lines; add a row with: %s",
                       csv->text->name, MOST_TITLE_LINES, list->str);
}

static bool check_no_other_unit(const WeftCsv *csv, const GPtrArray *header, size_t line,
                                const WeftCsvColumn *column, GError **error)
{
    for (guint i = 0; column->quantity && i < header->len; i++)
        if (g_ascii_strncasecmp(header->pdata[i], column->quantity, strlen(column->quantity)) == 0)
            return weft_refuse_line(error, csv->text, line,
                                    "the column '%.100s' would not be read; call it '%s', with "
                                    "figures in that unit, or give it another name",
                                    (const char *)header->pdata[i], column->heading);
    return true;
}

static bool is_placed(const WeftCsv *csv, const size_t *places, size_t place)
{
    for (size_t i = 0; i < csv->column_count; i++)
        if (places[i] == place)
            return true;
    return false;
}

static bool column_holds(Scanner below, size_t place, bool (*holds)(const char *cell))
{
    bool has_any = false;
    for (int row = 0; row < SAMPLED_ROWS && *below.at; row++) {
        g_autoptr(GPtrArray) cells = scan_row(&below);
        const char *cell = cells && place < cells->len ? cells->pdata[place] : "";
        if (!cells || (*cell && !holds(cell)))
            return false;
        has_any |= *cell != '\0';
    }
    return has_any;
}

static void place_by_content(WeftCsv *csv, const GPtrArray *header, Scanner below, size_t *places)
{
    for (size_t i = 0; i < csv->column_count; i++) {
        bool (*holds)(const char *) = csv->columns[i].holds;
        for (size_t place = 0; holds && places[i] == ABSENT && place < header->len; place++)
            if (!is_placed(csv, places, place) && column_holds(below, place, holds))
                places[i] = place;
        const char *heading = places[i] == ABSENT ? "" : header->pdata[places[i]];
        g_ptr_array_add(csv->headings, g_string_chunk_insert_const(csv->strings, heading));
    }
}

static bool place_columns(const WeftCsv *csv, const GPtrArray *header, size_t line, size_t *places,
                          GError **error)
{
    for (size_t i = 0; i < csv->column_count; i++) {
        const char *heading = csv->columns[i].heading;
        places[i] = find_column(csv, header, i);
        if (places[i] == ABSENT && csv->columns[i].is_required)
            return weft_refuse_line(error, csv->text, line, "the header has no column '%s'; add it",
                                    heading);
        if (places[i] == ABSENT && !check_no_other_unit(csv, header, line, &csv->columns[i], error))
            return false;
        if (places[i] != ABSENT && find_heading(header, places[i] + 1, heading) != ABSENT)
            return weft_refuse_line(error, csv->text, line,
                                    "the header has two columns '%s'; rename one", heading);
    }
    return true;
}

static char *without_spaces_and_currency(const char *text)
{
    GString *bare = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (g_unichar_type(character) == G_UNICODE_CURRENCY_SYMBOL)
            continue;
        /* A space within the digits parts thousands, and so does a Swiss apostrophe. */
        g_string_append_unichar(
            bare, g_unichar_isspace(character) || character == '\'' ? ' ' : character);
    }
    return g_strstrip(g_string_free(bare, false));
}

/* Reads a number on the assumption that its decimal mark is `mark`; NAN if it cannot be. */
static double read_number(const char *bare, char mark)
{
    size_t length = strspn(bare, DIGITS);
    g_autoptr(GString) plain = g_string_new_len(bare, (gssize)length);
    const char *at = bare + length;
    if (length >= 1 && length <= 3 && *bare != '0')
        for (; *at && *at != mark && strchr("., ", *at) && strspn(at + 1, DIGITS) == 3; at += 4)
            g_string_append_len(plain, at + 1, 3);
    if (*at == mark)
        g_string_append_printf(plain, ".%s", at + 1);
    else if (!*at || g_ascii_tolower(*at) == 'e')
        g_string_append(plain, at);
    else
        return NAN;
    char *end;
    double value = g_ascii_strtod(plain->str, &end);
    return end > plain->str && !*end && isfinite(value) ? value : (double)NAN;
}

static char find_decimal_mark(const WeftCsv *csv)
{
    bool has_point = false, has_comma = false;
    for (guint i = 0; i < csv->cells->len; i++) {
        if (!strpbrk(csv->cells->pdata[i], ".,"))
            continue;
        g_autofree char *bare = without_spaces_and_currency(csv->cells->pdata[i]);
        bool by_point = !isnan(read_number(bare, '.')), by_comma = !isnan(read_number(bare, ','));
        has_point |= by_point && !by_comma;
        has_comma |= by_comma && !by_point;
    }
    if (has_point == has_comma)
        return '\0';
    return has_point ? '.' : ',';
}

bool weft_csv_real(const WeftCsv *csv, size_t row, size_t column, double *value, GError **error)
{
    const char *text = weft_csv_text(csv, row, column);
    const char *unit = csv->columns[column].unit;
    g_autofree char *bare = without_spaces_and_currency(text);
    size_t length = strlen(bare), unit_length = unit ? strlen(unit) : 0;
    if (unit && length > unit_length &&
        g_ascii_strcasecmp(bare + length - unit_length, unit) == 0) {
        bare[length - unit_length] = '\0';
        g_strchomp(bare);
    }
    double by_point = read_number(bare, '.'), by_comma = read_number(bare, ',');
    if (isnan(by_point) && isnan(by_comma))
        return weft_csv_refuse(error, csv, row, column,
                               "'%.80s' is not a number of zero or more; write it like 12 or 2.5",
                               text);
    bool is_ambiguous = !isnan(by_point) && !isnan(by_comma) && by_point != by_comma;
    /* Where commas part the cells, a point is a decimal point unless the table shows otherwise. */
    if (is_ambiguous && !csv->decimal_mark && (csv->separator != ',' || strchr(bare, ',')))
        return weft_csv_refuse(error, csv, row, column,
                               "'%.80s' may be %g or %g; write it without a thousands separator, "
                               "or with other than three decimals",
                               text, fmin(by_point, by_comma), fmax(by_point, by_comma));
    *value = isnan(by_point) || (is_ambiguous && csv->decimal_mark == ',') ? by_comma : by_point;
    return true;
}

bool weft_csv_count(const WeftCsv *csv, size_t row, size_t column, uint32_t *count, GError **error)
{
    double value = 0;
    if (!weft_csv_real(csv, row, column, &value, error))
        return false;
    if (value != floor(value) || value >= UINT32_MAX)
        return weft_csv_refuse(error, csv, row, column, "'%.80s' is not a whole number below %u",
                               weft_csv_text(csv, row, column), UINT32_MAX);
    *count = (uint32_t)value;
    return true;
}

static bool is_blank_from(const GPtrArray *cells, size_t first)
{
    for (size_t i = first; i < cells->len; i++)
        if (*(const char *)cells->pdata[i])
            return false;
    return true;
}

static void add_row(WeftCsv *csv, const GPtrArray *cells, const size_t *places, size_t line)
{
    for (size_t i = 0; i < csv->column_count; i++) {
        const char *cell = places[i] < cells->len ? cells->pdata[places[i]] : "";
        g_ptr_array_add(csv->cells, g_string_chunk_insert(csv->strings, cell));
    }
    Row row = { line, csv->headings->len - csv->column_count };
    g_array_append_val(csv->rows, row);
}

/* The places of the columns that are neither read nor remarks. */
static GArray *find_unread(const WeftCsv *csv, const GPtrArray *header, const size_t *places)
{
    GArray *unread = g_array_new(false, false, sizeof(size_t));
    for (size_t place = 0; place < header->len; place++)
        if (!is_placed(csv, places, place) && !weft_heading_matches(header->pdata[place], REMARKS))
            g_array_append_val(unread, place);
    return unread;
}

/* A column counts from its first cell that is not empty, and then leaves `unread`. */
static void note_unread(WeftCsv *csv, const GPtrArray *header, const GPtrArray *cells,
                        GArray *unread)
{
    for (guint i = 0; i < unread->len && csv->unread->len <= MOST_UNREAD_NAMED;) {
        size_t place = g_array_index(unread, size_t, i);
        if (place >= cells->len)
            return;
        if (!*(const char *)cells->pdata[place]) {
            i++;
            continue;
        }
        const char *heading = header->pdata[place];
        g_autofree char *name =
            *heading ? g_strdup_printf("'%s'", heading) : g_strdup_printf("number %zu", place + 1);
        char *kept = g_string_chunk_insert_const(csv->strings, name);
        if (!g_ptr_array_find(csv->unread, kept, NULL))
            g_ptr_array_add(csv->unread, kept);
        g_array_remove_index(unread, i);
    }
}

static bool read_rows(WeftCsv *csv, Header header, GError **error)
{
    g_autofree size_t *places = g_new0(size_t, csv->column_count);
    g_autoptr(GPtrArray) headings = NULL;
    g_autoptr(GArray) unread = NULL;
    size_t width = 0;
    for (Scanner scanner = header.start; *scanner.at;) {
        size_t line = scanner.line;
        g_autoptr(GPtrArray) cells = scan_row(&scanner);
        if (!cells)
            return weft_refuse_line(error, csv->text, line,
                                    "a quote opens a cell and does not close at its end; within "
                                    "quotes, write a quote twice");
        /* Tables that were joined, or printed in pages, repeat their header. */
        if (!width || count_required(csv, cells) == header.required) {
            width = cells->len;
            if (!place_columns(csv, cells, line, places, error))
                return false;
            place_by_content(csv, cells, scanner, places);
            g_clear_pointer(&headings, g_ptr_array_unref);
            g_clear_pointer(&unread, g_array_unref);
            headings = g_ptr_array_ref(cells);
            unread = find_unread(csv, cells, places);
        } else if (!is_blank_from(cells, width)) {
            return weft_refuse_line(error, csv->text, line,
                                    "this row has more cells than the header's %zu; put quotes "
                                    "around a cell that holds the separator",
                                    width);
        } else if (!is_blank_from(cells, 0)) {
            add_row(csv, cells, places, line);
            note_unread(csv, headings, cells, unread);
        }
    }
    return true;
}

static WeftCsv *new_table(const WeftText *text, const WeftCsvColumn *columns, size_t column_count)
{
    WeftCsv *csv = g_new(WeftCsv, 1);
    *csv = (WeftCsv){
        .text = text,
        .columns = columns,
        .column_count = column_count,
        .synonyms = g_new0(GRegex *, column_count),
        .strings = g_string_chunk_new(1 << 16),
        .cells = g_ptr_array_new(),
        .rows = g_array_new(false, false, sizeof(Row)),
        .headings = g_ptr_array_new(),
        .unread = g_ptr_array_new(),
    };
    for (size_t i = 0; i < column_count; i++)
        csv->synonyms[i] = columns[i].also ? compile_headings(columns[i].also) : NULL;
    return csv;
}

bool weft_csv_has_header(const WeftText *text, const WeftCsvColumn *columns, size_t column_count)
{
    g_autoptr(WeftCsv) csv = new_table(text, columns, column_count);
    Header header = find_header(csv);
    return header.found == header.required;
}

WeftCsv *weft_csv_read(const WeftText *text, const WeftCsvColumn *columns, size_t column_count,
                       GError **error)
{
    g_autoptr(WeftCsv) csv = new_table(text, columns, column_count);
    Header header = find_header(csv);
    csv->separator = header.start.separator;
    if (!(header.found ? read_rows(csv, header, error) : refuse_missing_header(csv, error)))
        return NULL;
    csv->decimal_mark = find_decimal_mark(csv);
    return g_steal_pointer(&csv);
}

void weft_csv_free(WeftCsv *csv)
{
    for (size_t i = 0; i < csv->column_count; i++)
        g_clear_pointer(&csv->synonyms[i], g_regex_unref);
    g_free(csv->synonyms);
    g_string_chunk_free(csv->strings);
    g_ptr_array_unref(csv->cells);
    g_array_unref(csv->rows);
    g_ptr_array_unref(csv->headings);
    g_ptr_array_unref(csv->unread);
    g_free(csv);
}

size_t weft_csv_row_count(const WeftCsv *csv)
{
    return csv->rows->len;
}

size_t weft_csv_line(const WeftCsv *csv, size_t row)
{
    return g_array_index(csv->rows, Row, row).line;
}

char *weft_csv_describe_unread(const WeftCsv *csv)
{
    guint count = csv->unread->len;
    if (count == 0)
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               i < MOST_UNREAD_NAMED ? (const char *)csv->unread->pdata[i]
                                                     : "and more");
    return g_strdup_printf("the column%s %s of %s %s not read", count == 1 ? "" : "s", list->str,
                           csv->text->name, count == 1 ? "is" : "are");
}

const char *weft_csv_heading(const WeftCsv *csv, size_t row, size_t column)
{
    return csv->headings->pdata[g_array_index(csv->rows, Row, row).first_heading + column];
}

const char *weft_csv_text(const WeftCsv *csv, size_t row, size_t column)
{
    return csv->cells->pdata[row * csv->column_count + column];
}

bool weft_csv_refuse(GError **error, const WeftCsv *csv, size_t row, size_t column,
                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return weft_refuse_line(error, csv->text, weft_csv_line(csv, row), "%s: %s",
                            csv->columns[column].heading, cause);
}
