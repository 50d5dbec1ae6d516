/* The devices, ports and cables in ibdiagnet2.db_csv. */
#include "fabric/formats/db_tables.h"
#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"

#include <inttypes.h>

enum {
    MOST_COLUMNS = 9,
    MOST_LMC = 7,
};

typedef struct {
    WeftSubnet *subnet;
    GHashTable *records; /* by GUID */
    /* The row that is being read. */
    const WeftDbTable *table;
    size_t columns[MOST_COLUMNS], row, line;
} Reader;

typedef bool RowReader(Reader *reader, GError **error);

static bool read_number(const Reader *reader, size_t column, uint64_t most, uint64_t *value,
                        GError **error)
{
    return weft_db_number(reader->table, reader->row, reader->columns[column], most, value, error);
}

static const char *const node_headings[] = { "NodeGUID", "NodeType", "NumPorts", "NodeDesc", NULL };

static bool read_node(Reader *reader, GError **error)
{
    static const WeftRecordKind kinds[] = { [1] = WEFT_RECORD_ADAPTER,
                                            WEFT_RECORD_SWITCH,
                                            WEFT_RECORD_ROUTER };
    uint64_t guid, type, ports;
    if (!read_number(reader, 0, UINT64_MAX, &guid, error) ||
        !read_number(reader, 1, G_N_ELEMENTS(kinds) - 1, &type, error) ||
        !read_number(reader, 2, WEFT_MAX_RADIX, &ports, error))
        return false;
    if (!guid || !type)
        return weft_refuse_line(error, reader->subnet->text, reader->line,
                                "this node has no GUID or no type; " WEFT_INCOMPLETE);
    const char *description = weft_db_text(reader->table, reader->row, reader->columns[3]);
    WeftRecord node = { .kind = kinds[type],
                        .identity = { .description = description, .guid = guid },
                        .port_count = (uint32_t)ports,
                        .line = reader->line };
    WeftRecord *record = weft_subnet_discover(reader->subnet, node, error);
    if (record)
        g_hash_table_insert(reader->records, &record->identity.guid, record);
    return record != NULL;
}

/* From a column of GUIDs, and the port numbers of the next. */
static bool read_end(const Reader *reader, size_t column, WeftCableEnd *end, GError **error)
{
    uint64_t guid, number;
    if (!read_number(reader, column, UINT64_MAX, &guid, error) ||
        !read_number(reader, column + 1, WEFT_MAX_RADIX, &number, error))
        return false;
    *end = (WeftCableEnd){ .record = g_hash_table_lookup(reader->records, &guid),
                           .identity.port_number = (uint32_t)number,
                           .line = reader->line };
    if (!end->record)
        weft_refuse_line(error, reader->subnet->text, reader->line,
                         "the table NODES lacks 0x%016" PRIx64 "; " WEFT_INCOMPLETE, guid);
    return end->record != NULL;
}

static const char *const link_headings[] = { "NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2",
                                             NULL };

static bool read_link(Reader *reader, GError **error)
{
    WeftCableEnd near, far;
    return read_end(reader, 0, &near, error) && read_end(reader, 2, &far, error) &&
           weft_subnet_add_cable_once(reader->subnet, near, far, error);
}

static const char *width_name(uint64_t code)
{
    static const char *const names[] = { "1x", "4x", "8x", "12x", "2x" };
    for (size_t bit = 0; bit < G_N_ELEMENTS(names); bit++)
        if (code == 1U << bit)
            return names[bit];
    return "";
}

/* An extended speed leaves a bit of the basic ones set, so the fastest counts. */
static const char *speed_name(uint64_t code)
{
    static const struct {
        unsigned bit;
        const char *name;
    } speeds[] = { { 24, "XDR" },   { 11, "NDR" }, { 10, "HDR" }, { 9, "EDR" }, { 8, "FDR" },
                   { 16, "FDR10" }, { 2, "QDR" },  { 1, "DDR" },  { 0, "SDR" } };
    uint64_t known = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(speeds); i++)
        known |= 1U << speeds[i].bit;
    for (size_t i = 0; !(code & ~known) && i < G_N_ELEMENTS(speeds); i++)
        if (code >> speeds[i].bit & 1)
            return speeds[i].name;
    return "";
}

static void report_state(const Reader *reader, const WeftCableEnd *port, uint64_t state,
                         uint64_t physical)
{
    static const char *const states[] = { "", "Down", "Initialize", "Armed", "Active" };
    static const char *const physical_states[] = {
        "Unknown",           "Sleep",  "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
        "LinkErrorRecovery", "PhyTest"
    };
    physical = physical < G_N_ELEMENTS(physical_states) ? physical : 0;
    if (state > 0 && state < G_N_ELEMENTS(states))
        weft_subnet_report_port(reader->subnet, port->record, port->identity.port_number,
                                (WeftPortStatus){ .state = states[state],
                                                  .physical_state = physical_states[physical] });
}

static const char *const port_headings[] = {
    "NodeGuid",      "PortNum",       "PortGuid",  "LID",          "LMC",
    "LinkWidthActv", "LinkSpeedActv", "PortState", "PortPhyState", NULL
};

static bool read_port(Reader *reader, GError **error)
{
    WeftCableEnd port;
    uint64_t guid, lid, lmc, width, speed, state, physical;
    if (!read_end(reader, 0, &port, error) || !read_number(reader, 2, UINT64_MAX, &guid, error) ||
        !read_number(reader, 3, UINT16_MAX, &lid, error) ||
        !read_number(reader, 4, MOST_LMC, &lmc, error) ||
        !read_number(reader, 5, UINT32_MAX, &width, error) ||
        !read_number(reader, 6, UINT32_MAX, &speed, error) ||
        !read_number(reader, 7, UINT8_MAX, &state, error) ||
        !read_number(reader, 8, UINT8_MAX, &physical, error))
        return false;
    uint32_t number = port.identity.port_number;
    if (number > port.record->port_count)
        return weft_refuse_line(error, reader->subnet->text, reader->line,
                                "\"%s\" has no port %u; " WEFT_INCOMPLETE, port.record->id, number);
    WeftCableEnd *end = g_hash_table_lookup(port.record->ends, GUINT_TO_POINTER(number));
    WeftIdentity *addressed = end ? &end->identity : &port.identity;
    if (number == 0)
        addressed = &port.record->identity;
    else
        report_state(reader, &port, state, physical);
    addressed->port_guid = guid;
    addressed->lid = (uint16_t)lid;
    addressed->lmc = (uint8_t)lmc;
    if (end)
        end->speed =
            weft_subnet_speed(reader->subnet, width_name(width), speed_name(speed), reader->line);
    return true;
}

static bool read_table(Reader *reader, const char *name, const char *const *headings,
                       RowReader *read_row, GError **error)
{
    g_autoptr(WeftDbTable) table = weft_db_table_read(reader->subnet->text, name, error);
    if (!table || !weft_db_require_columns(table, headings, reader->columns, error))
        return false;
    reader->table = table;
    for (reader->row = 0; reader->row < weft_db_row_count(table); reader->row++) {
        reader->line = weft_db_line(table, reader->row);
        if (!read_row(reader, error))
            return false;
    }
    return true;
}

static WeftFabric *read_db_csv(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    g_autoptr(GHashTable) records = g_hash_table_new(g_int64_hash, g_int64_equal);
    subnet->names = names;
    Reader reader = { .subnet = subnet, .records = records };
    if (!read_table(&reader, "NODES", node_headings, read_node, error) ||
        !read_table(&reader, "LINKS", link_headings, read_link, error) ||
        !read_table(&reader, "PORTS", port_headings, read_port, error) ||
        !weft_subnet_join(subnet, error))
        return NULL;
    return weft_subnet_build(subnet, error);
}

const WeftFormat weft_db_csv_format = {
    .name = "ibdiagnet2.db_csv",
    .summary = "ibdiagnet's database",
    .signature = WEFT_DB_SIGNATURE,
    .read = read_db_csv,
};
