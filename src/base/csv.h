/* Tables as spreadsheets save them. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Headings are compared by their letters and digits alone, so "Length (m)" is length_m. */
typedef struct {
    const char *heading;
    bool is_required;
    /* Such as "length". Without this column, a heading that begins so is refused, not left out. */
    const char *quantity;
    /* Without this heading, another will do if its letters and digits match this expression. */
    const char *also;
    /* Failing that, so will a column whose first cells all pass this test. */
    bool (*holds)(const char *cell);
    const char *unit; /* that may follow a number */
} WeftCsvColumn;

typedef struct WeftCsv WeftCsv;

/* Reads the rows below the header, which may be parted by commas, semicolons or tabs. Titles above
 * it and blank rows are left out. The text and the columns must outlive the table;
 * below, `column` is an index into them. */
WeftCsv *weft_csv_read(const WeftText *text, const WeftCsvColumn *columns, size_t column_count,
                       GError **error);
void weft_csv_free(WeftCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCsv, weft_csv_free)

/* Whether one of the first lines has all the required headings. */
bool weft_csv_has_header(const WeftText *text, const WeftCsvColumn *columns, size_t column_count);

size_t weft_csv_row_count(const WeftCsv *csv);
size_t weft_csv_line(const WeftCsv *csv, size_t row);

/* A warning that names the other columns that hold more than remarks, or NULL. */
char *weft_csv_describe_unread(const WeftCsv *csv);

/* As the header above this row spells it; "" if it lacks the column. */
const char *weft_csv_heading(const WeftCsv *csv, size_t row, size_t column);

/* Without surrounding blanks; "" if the cell or its column is missing. The table owns it. */
const char *weft_csv_text(const WeftCsv *csv, size_t row, size_t column);

/* Numbers of zero or more, such as 2,5 or $1,200.50. An empty cell is refused, and so is 1,200
 * unless the table's other numbers show what the comma means. */
bool weft_csv_real(const WeftCsv *csv, size_t row, size_t column, double *value, GError **error);
bool weft_csv_count(const WeftCsv *csv, size_t row, size_t column, uint32_t *count, GError **error);

/* Refuses with "FILE:LINE: HEADING: cause", and returns false. */
bool weft_csv_refuse(GError **error, const WeftCsv *csv, size_t row, size_t column,
                     const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Appends one cell that a spreadsheet will take as text, and weft_csv_text gives back. */
void weft_csv_write_text(GString *out, const char *text);

/* Whether the letters and digits of a heading match all of an expression, in any letter case. */
bool weft_heading_matches(const char *heading, const char *expression);

/* Whether a cell labels a row of sums: "Total", "Subtotal:", "Grand total". */
bool weft_is_total(const char *cell);
