#include "scenario/slurm_table.h"

#include <string.h>

#define ADVICE "use squeue -o '%%i|%%j|%%T|%%N' or sacct -X -P -o JobID,JobName,State,NodeList"

enum {
    MOST_ROWS_TRIED = 10000,
};

static const char *const *const headings[WEFT_SLURM_FIELDS] = {
    [WEFT_SLURM_ID] = (const char *const[]){ "jobid", "jobidraw", NULL },
    [WEFT_SLURM_NODE_LIST] = (const char *const[]){ "nodelist", "nodelist(reason)", NULL },
    [WEFT_SLURM_NAME] = (const char *const[]){ "name", "jobname", NULL },
    [WEFT_SLURM_STATE] = (const char *const[]){ "st", "state", NULL },
    [WEFT_SLURM_NODE_COUNT] = (const char *const[]){ "nodes", "nnodes", NULL },
};

typedef struct {
    char *header, *rule; /* the lines themselves; sacct alone prints a rule */
    char separator;      /* a space stands for any run of blanks */
    guint width;
    int columns[WEFT_SLURM_FIELDS]; /* -1 if absent */
} Layout;

/* Commas and blanks do not part a host list's brackets, nor a reason's parentheses. */
static size_t cell_length(const char *at, char separator)
{
    const char *close = *at == '(' && separator != '|' ? strchr(at, ')') : NULL;
    size_t length = close ? (size_t)(close - at) : 0;
    for (bool bracketed = false; at[length]; length++) {
        if (separator == ' ' ? g_ascii_isspace(at[length]) : at[length] == separator && !bracketed)
            break;
        bracketed = separator == ',' && (at[length] == '[' || (bracketed && at[length] != ']'));
    }
    return length;
}

static GPtrArray *split_cells(const char *at, char separator)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (bool has_more = true; has_more;) {
        at += separator == ' ' ? strspn(at, " \t") : 0;
        size_t length = cell_length(at, separator);
        g_ptr_array_add(cells, g_strstrip(g_strndup(at, length)));
        has_more = at[length];
        at += length + has_more;
    }
    return cells;
}

/* sacct counts bytes, and leaves a cell blank if it has no value. */
static GPtrArray *cut_by_rule(const WeftLines *line, const char *rule)
{
    const char *start = line->start;
    while (start > line->text->chars && start[-1] != '\n')
        start--;
    size_t length = (size_t)(line->start - start) + line->length;
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0, width; rule[at]; at += width + strspn(rule + at + width, " ")) {
        width = strspn(rule + at, "-");
        size_t from = MIN(at, length);
        g_ptr_array_add(
            cells, g_strstrip(g_utf8_make_valid(start + from, (gssize)MIN(width, length - from))));
    }
    return cells;
}

static void read_header(Layout *layout, const char *line)
{
    const char *separator = strpbrk(line, "|,;\t");
    layout->separator = *(separator ? separator : " ");
    g_autofree char *lower = g_ascii_strdown(line, -1);
    g_autoptr(GPtrArray) cells = split_cells(lower, layout->separator);
    layout->width = cells->len;
    for (int field = 0; field < WEFT_SLURM_FIELDS; field++) {
        layout->columns[field] = -1;
        for (guint i = cells->len; i-- > 0;)
            if (g_strv_contains(headings[field], cells->pdata[i]))
                layout->columns[field] = (int)i;
    }
}

/* Joins a column's cell with those that follow, until the row is no wider than the header. */
static void join_surplus(GPtrArray *cells, const Layout *layout, int column)
{
    if (column < 0 || cells->len <= layout->width)
        return;
    guint surplus = cells->len - layout->width;
    GString *joined = g_string_new(cells->pdata[column]);
    for (guint i = 1; i <= surplus; i++)
        g_string_append_printf(joined, "%c%s", layout->separator,
                               (char *)cells->pdata[(guint)column + i]);
    g_ptr_array_remove_range(cells, (guint)column, surplus + 1);
    g_ptr_array_insert(cells, column, g_string_free(joined, false));
}

/* Among blanks, the empty node list of a job that waits leaves no cell. */
static void restore_empty_list(GPtrArray *cells, const Layout *layout)
{
    int list = layout->columns[WEFT_SLURM_NODE_LIST], state = layout->columns[WEFT_SLURM_STATE];
    if (layout->separator != ' ' || cells->len + 1 != layout->width)
        return;
    const char *word = state < 0 ? "" : cells->pdata[state - (state > list)];
    if ((guint)list == cells->len || g_str_equal(word, "PD") || g_str_equal(word, "PENDING"))
        g_ptr_array_insert(cells, list, g_strdup(""));
}

static GPtrArray *read_cells(const Layout *layout, const WeftLines *line, const char *row,
                             GError **error)
{
    g_autoptr(GPtrArray) cells =
        layout->rule ? cut_by_rule(line, layout->rule) : split_cells(row, layout->separator);
    restore_empty_list(cells, layout);
    /* A name may hold anything, but with commas it cannot be told from a host list. */
    if (layout->separator != ',')
        join_surplus(cells, layout, layout->columns[WEFT_SLURM_NAME]);
    else if (layout->columns[WEFT_SLURM_NODE_LIST] + 1 == (int)layout->width)
        join_surplus(cells, layout, layout->columns[WEFT_SLURM_NODE_LIST]);
    /* A line loses the tabs at its end. */
    while (layout->separator == '\t' && cells->len < layout->width)
        g_ptr_array_add(cells, g_strdup(""));
    if (cells->len == layout->width)
        return g_steal_pointer(&cells);
    weft_refuse_line(error, line->text, line->number,
                     "the row has %u columns and the header %u; " ADVICE, cells->len,
                     layout->width);
    return NULL;
}

static void layout_clear(Layout *layout)
{
    g_free(layout->header);
    g_free(layout->rule);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

static bool is_state(const char *cell)
{
    return g_regex_match_simple(
        "^(R|PD|CG|CF|CD|CA|F|TO|NF|OOM|PR|S|ST|RUNNING|PENDING|COMPLETING|CONFIGURING|COMPLETED|"
        "CANCELLED( by \\d+|\\+)?|FAILED|TIMEOUT|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|SUSPENDED|"
        "STOPPED|REQUEUED)$",
        cell, G_REGEX_RAW, 0);
}

/* That of a row with a job's number, one cell that must be its nodes, and perhaps a state; or of
 * one in squeue's usual columns. Otherwise NULL. */
static char *implied_header(const char *row)
{
    char separator = row[strspn(row, G_CSET_DIGITS "_+")];
    if (!g_ascii_isdigit(*row) || !separator || !strchr("|; \t", separator))
        return NULL;
    g_autoptr(GPtrArray) cells = split_cells(row, separator);
    if (separator == ' ' && cells->len == 8 && is_state(cells->pdata[4]) &&
        g_regex_match_simple(" [\\d-]+:[\\d:]+ +\\d+ +\\S+$", row, G_REGEX_RAW, 0))
        return g_strdup("jobid partition name user st time nodes nodelist");
    g_autoptr(GString) header = g_string_new("jobid");
    guint states = 0, lists = 0;
    for (guint i = 1; i < cells->len && states < 2 && lists < 2; i++) {
        const char *cell = cells->pdata[i];
        bool is_end = !*cell && i + 1 == cells->len, has_state = is_state(cell);
        states += has_state;
        lists += !has_state && !is_end;
        g_string_append_printf(header, "%c%s", separator,
                               is_end      ? ""
                               : has_state ? "state"
                                           : "nodelist");
    }
    return states < 2 && lists == 1 ? g_strdup(header->str) : NULL;
}

/* A job that waits may have no cell for its nodes, so later rows are tried too. */
static bool infer_header(Layout *layout, const WeftText *text)
{
    WeftLines line = weft_lines(text);
    for (int tried = 0; !layout->header && tried < MOST_ROWS_TRIED && weft_lines_next(&line);
         tried++) {
        g_autofree char *row = g_strndup(line.start, line.length);
        layout->header = implied_header(row);
    }
    if (layout->header)
        read_header(layout, layout->header);
    return layout->header;
}

/* Titles, such as the date of squeue -l, come before it. */
static bool find_header(Layout *layout, WeftLines *line, GError **error)
{
    while (weft_lines_next(line)) {
        g_autofree char *row = g_strndup(line->start, line->length);
        read_header(layout, row);
        if (layout->columns[WEFT_SLURM_ID] < 0)
            continue;
        layout->header = g_steal_pointer(&row);
        return layout->columns[WEFT_SLURM_NODE_LIST] >= 0 ||
               weft_refuse_line(error, line->text, line->number,
                                "the jobs have no NodeList column; " ADVICE);
    }
    *line = weft_lines(line->text);
    return infer_header(layout, line->text) ||
           weft_refuse(error,
                       "%s has no header with JOBID and NODELIST, and its rows do not show which "
                       "column has the nodes; " ADVICE,
                       line->text->name);
}

bool weft_read_slurm_table(const WeftText *text, WeftSlurmRowReader *read_row, void *context,
                           GError **error)
{
    g_auto(Layout) layout = { 0 };
    WeftLines line = weft_lines(text);
    if (!find_header(&layout, &line, error))
        return false;
    while (weft_lines_next(&line)) {
        g_autofree char *row = g_strndup(line.start, line.length);
        if (!*row || g_strcmp0(row, layout.header) == 0 || g_str_has_prefix(row, "CLUSTER: "))
            continue;
        if (!row[strspn(row, "- ")]) {
            g_free(layout.rule);
            layout.rule = g_steal_pointer(&row);
            continue;
        }
        g_autoptr(GPtrArray) cells = read_cells(&layout, &line, row, error);
        if (!cells)
            return false;
        const char *fields[WEFT_SLURM_FIELDS];
        for (int field = 0; field < WEFT_SLURM_FIELDS; field++)
            fields[field] = layout.columns[field] < 0 ? NULL : cells->pdata[layout.columns[field]];
        if (!read_row(context, &line, fields, error))
            return false;
    }
    return true;
}
