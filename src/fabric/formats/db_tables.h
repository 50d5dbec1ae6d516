/* The tables of ibdiagnet2.db_csv, each between the lines START_NAME and END_NAME. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Some line of such a file matches this. */
#define WEFT_DB_SIGNATURE "^START_(?:NODES|PORTS|LINKS|PM_INFO|PM_DELTA)[\\h,]*$"
#define WEFT_DB_NO_COLUMN SIZE_MAX

typedef struct WeftDbTable WeftDbTable;

bool weft_db_has_table(const WeftText *text, const char *name);

/* Refuses a table that is absent, repeated or cut short. The text must outlive it. */
WeftDbTable *weft_db_table_read(const WeftText *text, const char *name, GError **error);
void weft_db_table_free(WeftDbTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDbTable, weft_db_table_free)

size_t weft_db_row_count(const WeftDbTable *table);
size_t weft_db_line(const WeftDbTable *table, size_t row);

/* By its heading, in any letter case; WEFT_DB_NO_COLUMN if there is none. */
size_t weft_db_column(const WeftDbTable *table, const char *heading);
/* Finds a column for each of the headings, which end with NULL, or refuses the table. */
bool weft_db_require_columns(const WeftDbTable *table, const char *const *headings, size_t *columns,
                             GError **error);

/* Without its quotes; "" for WEFT_DB_NO_COLUMN. The table owns it. */
const char *weft_db_text(const WeftDbTable *table, size_t row, size_t column);

/* Whether a cell is neither empty nor marked as unsupported, as by N/A. */
bool weft_db_is_stated(const WeftDbTable *table, size_t row, size_t column);

/* Decimal, or hexadecimal after 0x. A cell that states nothing gives 0. */
bool weft_db_number(const WeftDbTable *table, size_t row, size_t column, uint64_t most,
                    uint64_t *value, GError **error);
