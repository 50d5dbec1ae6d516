/* The table PM_INFO of ibdiagnet2.db_csv. */
#include "fabric/counters/private.h"
#include "fabric/formats/db_tables.h"

/* A counter's column and those of its twins of 64 bits, which come later and so prevail. */
static const char *const suffixes[] = { "", "Ext", "Extended" };

typedef struct {
    size_t guid, port_number;
    size_t counters[WEFT_IB_COUNTER_COUNT][G_N_ELEMENTS(suffixes)];
} Columns;

static bool find_columns(const WeftDbTable *table, Columns *columns, GError **error)
{
    size_t keys[2];
    if (!weft_db_require_columns(table, (const char *[]){ "NodeGUID", "PortNumber", NULL }, keys,
                                 error))
        return false;
    columns->guid = keys[0];
    columns->port_number = keys[1];
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
            g_autofree char *heading =
                g_strconcat(weft_ib_counter_name(counter), suffixes[i], NULL);
            columns->counters[counter][i] = weft_db_column(table, heading);
        }
    return true;
}

static bool read_row(const WeftDbTable *table, const Columns *columns, size_t row,
                     WeftReading *reading, GError **error)
{
    uint64_t value;
    if (!weft_db_number(table, row, columns->guid, UINT64_MAX, &reading->guid, error) ||
        !weft_db_number(table, row, columns->port_number, WEFT_ALL_PORTS, &value, error))
        return false;
    reading->port_number = (uint32_t)value;
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
            size_t column = columns->counters[counter][i];
            if (!weft_db_is_stated(table, row, column))
                continue;
            if (!weft_db_number(table, row, column, UINT64_MAX, &value, error))
                return false;
            weft_sample_set(&reading->sample, counter, value, i > 0);
        }
    return true;
}

bool weft_read_counter_table(WeftCounterFile *file, const WeftText *text, GError **error)
{
    g_autoptr(WeftDbTable) table = weft_db_table_read(text, "PM_INFO", error);
    Columns columns;
    if (!table || !find_columns(table, &columns, error))
        return false;
    file->format = "db_csv";
    for (size_t row = 0; row < weft_db_row_count(table); row++) {
        WeftReading reading = { .line = weft_db_line(table, row) };
        if (!weft_db_is_stated(table, row, columns.guid) ||
            !weft_db_is_stated(table, row, columns.port_number))
            return weft_refuse_line(error, text, reading.line,
                                    "this row has no NodeGUID or no PortNumber");
        if (!read_row(table, &columns, row, &reading, error) ||
            !weft_add_reading(file, reading, error))
            return false;
    }
    return true;
}
