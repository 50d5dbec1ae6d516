#include "workload/size_cdf.h"

#include "workload/sizes.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LINE_BYTES = 1000,
};

/* By which the last share may miss the whole. */
static const double rounding = 1e-4;

typedef struct {
    const WeftText *text;
    uint64_t unit_bytes;
    GArray *points;
    size_t line, last_line;
    bool has_percent_signs;
} Reader;

/* A comma parts cells only where no semicolon or tab does, and blanks only where nothing else does.
 * Empty cells and a comment are left out. */
static GStrv split(char *line)
{
    line[strcspn(line, "#")] = '\0';
    g_strchomp(line);
    const char *separators = strpbrk(line, ";\t") ? ";\t" : strchr(line, ',') ? "," : " ";
    GStrv cells = g_strsplit_set(g_strdelimit(line, "\"", ' '), separators, -1);
    char **kept = cells;
    for (char **cell = cells; *cell; cell++) {
        if (*g_strstrip(*cell))
            *kept++ = *cell;
        else
            g_free(*cell);
    }
    *kept = NULL;
    return cells;
}

static bool read_size(const Reader *reader, const char *cell, uint64_t *bytes, GError **error)
{
    double count;
    if (weft_parse_real(cell, &count, NULL))
        count *= (double)MAX(reader->unit_bytes, 1);
    else if (weft_parse_size(cell, bytes, error))
        count = (double)*bytes;
    else
        return false;
    if (!(count >= 0 && count <= (double)WEFT_LARGEST_MESSAGE_BYTES))
        return weft_refuse(error, "a message holds up to %s, not '%s'",
                           weft_format_size(WEFT_LARGEST_MESSAGE_BYTES).text, cell);
    /* Many files begin at a size of 0. */
    *bytes = (uint64_t)fmax(round(count), 1);
    return true;
}

/* No share reaches a thousand, so a comma in one is a decimal point. */
static bool read_share(Reader *reader, char *cell, double *share, GError **error)
{
    if (g_str_has_suffix(cell, "%")) {
        cell[strlen(cell) - 1] = '\0';
        reader->has_percent_signs = true;
    }
    return weft_parse_real(g_strchomp(g_strdelimit(cell, ",", '.')), share, error) &&
           (*share >= 0 || weft_refuse(error, "a share cannot be below 0"));
}

static bool check_columns(const Reader *reader, GStrv cells, GError **error)
{
    guint count = g_strv_length(cells);
    if (count == 3 && g_str_equal(cells[1], "1"))
        return reader->unit_bytes ||
               weft_refuse(error, "three columns are ns-2's, whose sizes are often packets; set "
                                  "traffic.size_unit to 1460B for pFabric's files, or to 1B");
    return count == 2 ||
           weft_refuse(error, "expected a size and its cumulative share, as in '10000 0.15'");
}

static bool add_point(Reader *reader, GStrv cells, GError **error)
{
    WeftSizeShare point = { 0 };
    if (!check_columns(reader, cells, error) || !read_size(reader, cells[0], &point.bytes, error) ||
        !read_share(reader, cells[g_strv_length(cells) - 1], &point.share_so_far, error))
        return false;
    GArray *points = reader->points;
    WeftSizeShare last =
        points->len ? g_array_index(points, WeftSizeShare, points->len - 1) : point;
    if (point.bytes < last.bytes)
        return weft_refuse(error, "the size is below that of line %zu; sizes must rise",
                           reader->last_line);
    if (point.share_so_far < last.share_so_far)
        return weft_refuse(error, "the share is below that of line %zu; shares are cumulative",
                           reader->last_line);
    g_array_append_val(points, point);
    reader->last_line = reader->line;
    return true;
}

/* Above the first point may stand titles, headings and, in Homa's files, the mean. */
static bool is_preamble(const char *line, GStrv cells)
{
    double number;
    if (!cells[1])
        return weft_parse_real(line, &number, NULL) || !g_ascii_isdigit(*cells[0]);
    for (char **cell = cells; *cell; cell++)
        if (!strchr("0123456789.-+", **cell))
            return !g_ascii_isdigit(*cells[0]) || !weft_parse_real(cells[0], &number, NULL);
    return false;
}

static bool read_line(Reader *reader, const WeftLines *lines, GError **error)
{
    reader->line = lines->number;
    if (lines->length > MOST_LINE_BYTES && *lines->start != '#')
        return weft_refuse(error, "the line is too long for a size and a share");
    g_autofree char *line = g_strndup(lines->start, lines->length);
    g_auto(GStrv) cells = split(line);
    return !cells[0] || (reader->points->len == 0 && is_preamble(line, cells)) ||
           add_point(reader, cells, error);
}

/* Also drops the sizes at either end that are never drawn. */
static bool scale_shares(const Reader *reader, GError **error)
{
    GArray *points = reader->points;
    if (points->len == 0)
        return weft_refuse(error, "%s has no lines of a size and its cumulative share",
                           reader->text->name);
    WeftSizeShare *all = (WeftSizeShare *)(void *)points->data;
    double whole = all[points->len - 1].share_so_far;
    if (fabs(whole / 100 - 1) > rounding &&
        (reader->has_percent_signs || fabs(whole - 1) > rounding))
        return weft_refuse_line(error, reader->text, reader->last_line,
                                "the shares end at %g; in the second column they must rise to %s",
                                whole, reader->has_percent_signs ? "100%" : "1 or 100");
    guint first = 0, end = 0;
    for (bool is_whole = false; !is_whole; end++) {
        is_whole = all[end].share_so_far == whole;
        all[end].share_so_far /= whole;
        first = all[end].share_so_far == 0 ? end : first;
    }
    g_array_remove_range(g_array_set_size(points, end), 0, first);
    return true;
}

GArray *weft_read_size_cdf(const char *path, uint64_t unit_bytes, GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(WeftSizeShare));
    Reader reader = { text, unit_bytes, .points = points };
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        if (!read_line(&reader, &lines, error)) {
            g_prefix_error(error, "%s:%zu: ", text->name, lines.number);
            return NULL;
        }
    }
    return scale_shares(&reader, error) ? g_steal_pointer(&points) : NULL;
}
