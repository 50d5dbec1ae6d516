#include "fabric/formats/db_tables.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

struct WeftDbTable {
    const WeftText *text;
    const char *name;
    GStringChunk *strings;
    GPtrArray *cells; /* the headings, then row after row */
    GArray *lines;    /* of size_t: the headings', then each row's */
    size_t width;
};

/* A spreadsheet pads every line with commas. */
static bool is_mark(const WeftLines *line, const char *prefix, const char *name)
{
    size_t prefix_length = strlen(prefix), length = prefix_length + strlen(name);
    return g_ascii_strncasecmp(line->start, prefix, prefix_length) == 0 &&
           g_ascii_strncasecmp(line->start + prefix_length, name, strlen(name)) == 0 &&
           length + strspn(line->start + length, ",") == line->length;
}

static bool find_mark(WeftLines *lines, const char *prefix, const char *name)
{
    while (weft_lines_next(lines))
        if (is_mark(lines, prefix, name))
            return true;
    return false;
}

bool weft_db_has_table(const WeftText *text, const char *name)
{
    WeftLines lines = weft_lines(text);
    return find_mark(&lines, "START_", name);
}

/* The tool does not escape quotes, so only one before a comma or the line's end closes a cell. */
static void split_line(WeftDbTable *table, const WeftLines *line)
{
    char *cell = g_string_chunk_insert_len(table->strings, line->start, (gssize)line->length);
    while (cell) {
        cell += strspn(cell, " ");
        char *comma = *cell == '"' ? strstr(cell + 1, "\",") : strchr(cell, ',');
        if (comma) {
            comma += *comma == '"';
            *comma = '\0';
        }
        size_t length = strlen(g_strchomp(cell));
        if (length >= 2 && *cell == '"' && cell[length - 1] == '"') {
            cell[length - 1] = '\0';
            cell++;
        }
        g_ptr_array_add(table->cells, cell);
        cell = comma ? comma + 1 : NULL;
    }
}

static bool add_row(WeftDbTable *table, const WeftLines *line, GError **error)
{
    guint first = table->cells->len;
    split_line(table, line);
    g_array_append_val(table->lines, line->number);
    size_t width = table->cells->len - first;
    if (first == 0)
        table->width = width;
    if (width == table->width + 1 && !*(char *)table->cells->pdata[table->cells->len - 1])
        g_ptr_array_set_size(table->cells, (int)(first + --width));
    return width == table->width ||
           weft_refuse_line(error, table->text, line->number,
                            "this row has %zu cells, and the headings of %s are %zu; take the "
                            "file as ibdiagnet wrote it",
                            width, table->name, table->width);
}

static bool read_rows(WeftDbTable *table, WeftLines start, GError **error)
{
    const double bytes_a_character = 9; /* a cell may be one comma, and takes a pointer */
    WeftLines end = start;
    if (!find_mark(&end, "END_", table->name))
        return weft_refuse_line(error, table->text, start.number,
                                "the table %s has no END_%s; the file is truncated, so copy it "
                                "again in full",
                                table->name, table->name);
    WeftLines again = start;
    if (find_mark(&again, "START_", table->name))
        return weft_refuse_line(error, table->text, again.number,
                                "line %zu already starts the table %s; give the file of one run",
                                start.number, table->name);
    if (!weft_memory_check((double)(end.start - start.start) * bytes_a_character, table->text->name,
                           error))
        return false;
    for (WeftLines lines = start; weft_lines_next(&lines) && lines.number < end.number;)
        if (strspn(lines.start, ",") < lines.length && *lines.start != '#' &&
            !add_row(table, &lines, error))
            return false;
    return table->width > 0 || weft_refuse_line(error, table->text, start.number,
                                                "the table %s has no headings", table->name);
}

WeftDbTable *weft_db_table_read(const WeftText *text, const char *name, GError **error)
{
    WeftLines start = weft_lines(text);
    if (!find_mark(&start, "START_", name)) {
        weft_refuse(error, "%s has no table %s; give the whole of ibdiagnet2.db_csv", text->name,
                    name);
        return NULL;
    }
    g_autoptr(WeftDbTable) table = g_new(WeftDbTable, 1);
    *table = (WeftDbTable){ .text = text,
                            .strings = g_string_chunk_new(1 << 16),
                            .cells = g_ptr_array_new(),
                            .lines = g_array_new(false, false, sizeof(size_t)) };
    table->name = g_string_chunk_insert(table->strings, name);
    return read_rows(table, start, error) ? g_steal_pointer(&table) : NULL;
}

void weft_db_table_free(WeftDbTable *table)
{
    g_string_chunk_free(table->strings);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->lines);
    g_free(table);
}

size_t weft_db_row_count(const WeftDbTable *table)
{
    return table->lines->len - 1;
}

size_t weft_db_line(const WeftDbTable *table, size_t row)
{
    return g_array_index(table->lines, size_t, row + 1);
}

size_t weft_db_column(const WeftDbTable *table, const char *heading)
{
    for (size_t column = 0; column < table->width; column++)
        if (g_ascii_strcasecmp(table->cells->pdata[column], heading) == 0)
            return column;
    return WEFT_DB_NO_COLUMN;
}

bool weft_db_require_columns(const WeftDbTable *table, const char *const *headings, size_t *columns,
                             GError **error)
{
    for (size_t i = 0; headings[i]; i++) {
        columns[i] = weft_db_column(table, headings[i]);
        if (columns[i] == WEFT_DB_NO_COLUMN)
            return weft_refuse_line(error, table->text, g_array_index(table->lines, size_t, 0),
                                    "the table %s has no column %s", table->name, headings[i]);
    }
    return true;
}

const char *weft_db_text(const WeftDbTable *table, size_t row, size_t column)
{
    return column == WEFT_DB_NO_COLUMN ? ""
                                       : table->cells->pdata[(row + 1) * table->width + column];
}

bool weft_db_is_stated(const WeftDbTable *table, size_t row, size_t column)
{
    static const char *const marks[] = { "", "N/A", "NA", "-1", "0xfffffffffffffffe" };
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_ascii_strcasecmp(weft_db_text(table, row, column), marks[i]) == 0)
            return false;
    return true;
}

bool weft_db_number(const WeftDbTable *table, size_t row, size_t column, uint64_t most,
                    uint64_t *value, GError **error)
{
    const char *cell = weft_db_text(table, row, column);
    bool is_hexadecimal = g_ascii_strncasecmp(cell, "0x", 2) == 0;
    *value = 0;
    return !weft_db_is_stated(table, row, column) ||
           g_ascii_string_to_unsigned(is_hexadecimal ? cell + 2 : cell, is_hexadecimal ? 16 : 10, 0,
                                      most, value, NULL) ||
           weft_refuse_line(error, table->text, weft_db_line(table, row),
                            "%s: '%.40s' is no whole number from 0 to %" PRIu64,
                            (const char *)table->cells->pdata[column], cell, most);
}
