#include "routing/given/dump.h"

#include "base/memory.h"
#include "routing/given/scan.h"

#include <inttypes.h>

#define ACCEPTED "give opensm-lfts.dump, or the output of dump_fts or ibroute"

enum {
    LINES_BETWEEN_CHECKS = 1 << 16,
};

typedef struct {
    WeftDump *dump;
    WeftLines lines;
    WeftDumpTable *table; /* NULL between tables */
    bool is_in_multicast;
    uint32_t *listed_by; /* for each LID, the last table that had it, counted from 1 */
    size_t routed_count; /* of the table's lines */
    size_t line_count;   /* that are not blank */
} Reader;

G_GNUC_PRINTF(2, 3) static void note_flaw(Reader *reader, const char *format, ...)
{
    if (reader->table->flaw)
        return;
    va_list values;
    va_start(values, format);
    reader->table->flaw = g_strdup_vprintf(format, values);
    va_end(values);
    reader->table->flaw_line = reader->lines.number;
}

static bool open_table(Reader *reader, const char *at, GError **error)
{
    uint64_t lid = 0, guid = 0;
    if (weft_scan_past(&at, "of switch") && weft_scan_words(&at, "lid") &&
        !weft_scan_number(&at, WEFT_LAST_UNICAST_LID, &lid))
        lid = 0;
    if (!weft_scan_past(&at, "guid") || !weft_scan_number(&at, UINT64_MAX, &guid))
        return weft_refuse_line(error, reader->lines.text, reader->lines.number,
                                "this table's heading has no switch GUID; the file may be cut "
                                "short, so dump it again");
    GArray *tables = reader->dump->tables;
    WeftDumpTable table = { .guid = guid,
                            .lid = (uint16_t)lid,
                            .line = reader->lines.number,
                            .last_line = reader->lines.number,
                            .entries = g_array_new(false, false, sizeof(WeftDumpEntry)) };
    g_array_append_val(tables, table);
    reader->table = &g_array_index(tables, WeftDumpTable, tables->len - 1);
    reader->is_in_multicast = false;
    reader->routed_count = 0;
    return true;
}

static void note_owner(Reader *reader, uint64_t port_guid, uint32_t lid)
{
    WeftDumpPort *port = g_hash_table_lookup(reader->dump->ports, &port_guid);
    if (!port) {
        port = g_memdup2(&(WeftDumpPort){ port_guid, lid, 1 }, sizeof *port);
        g_hash_table_add(reader->dump->ports, port);
    }
    uint32_t first = MIN(port->first_lid, lid),
             end = MAX(port->first_lid + port->lid_count, lid + 1);
    if (end - first <= port->lid_count + 1)
        *port = (WeftDumpPort){ port_guid, first, end - first };
    else
        note_flaw(reader, "port 0x%016" PRIx64 " has LID %u, but LID %u further up", port_guid, lid,
                  port->first_lid);
}

static void read_entry(Reader *reader, const char *at)
{
    WeftDumpTable *table = reader->table;
    uint64_t lid, number, port_guid;
    table->last_line = reader->lines.number;
    if (!weft_scan_number(&at, WEFT_LAST_UNICAST_LID, &lid) ||
        !weft_scan_number(&at, WEFT_NO_ENTRY, &number)) {
        note_flaw(reader, "a line is not a LID and a port");
        return;
    }
    if (number == WEFT_NO_ENTRY || lid == 0)
        return;
    reader->routed_count++;
    if (reader->listed_by[lid] == reader->dump->tables->len) {
        note_flaw(reader, "LID %u (0x%04x) is repeated, and its first entry is used", (unsigned)lid,
                  (unsigned)lid);
        return;
    }
    reader->listed_by[lid] = reader->dump->tables->len;
    WeftDumpEntry entry = { (uint16_t)lid, (uint8_t)number };
    g_array_append_val(table->entries, entry);
    reader->dump->top_lid = MAX(reader->dump->top_lid, entry.lid);
    if (number == 0 && table->lid == 0)
        table->lid = entry.lid;
    if (weft_scan_past(&at, "portguid") && weft_scan_number(&at, UINT64_MAX, &port_guid) &&
        port_guid)
        note_owner(reader, port_guid, entry.lid);
}

/* Only "valid lids" are counted lines. OpenSM closes with its top LID. */
static void read_ending(Reader *reader, const char *at)
{
    uint64_t count;
    if (!weft_scan_number(&at, UINT32_MAX, &count)) {
        reader->table->ends_in_error |= weft_scan_past(&at, "iberror");
        return;
    }
    bool counts_lines = weft_scan_words(&at, "valid");
    if (!weft_scan_words(&at, "lids dumped"))
        return;
    if (counts_lines && count != reader->routed_count)
        note_flaw(reader, "it has %zu entries, but its closing line counts %" PRIu64,
                  reader->routed_count, count);
    reader->table->is_closed = true;
    reader->table = NULL;
}

/* Arrays grow by doubling, and a table or a port takes a few small blocks. */
static bool check_room(const Reader *reader, GError **error)
{
    const WeftDump *dump = reader->dump;
    double bytes = 2.0 * sizeof(WeftDumpEntry) * (double)reader->line_count +
                   256.0 * (dump->tables->len + g_hash_table_size(dump->ports));
    return weft_memory_check(bytes, "the set of forwarding tables", error);
}

static bool read_line(void *data, const WeftLines *line, GError **error)
{
    Reader *reader = data;
    if (line->length == 0)
        return true;
    if (++reader->line_count % LINES_BETWEEN_CHECKS == 0 && !check_room(reader, error))
        return false;
    reader->lines = *line;
    const char *at = reader->lines.start;
    bool is_entry = at[0] == '0' && g_ascii_tolower(at[1]) == 'x';
    if (is_entry && reader->table) {
        read_entry(reader, at);
    } else if (is_entry) {
        return reader->is_in_multicast ||
               weft_refuse_line(error, reader->lines.text, reader->lines.number,
                                "this entry is in no table: no plain 'Unicast lids' heading is "
                                "above it; " ACCEPTED);
    } else if (weft_scan_words(&at, "unicast lids")) {
        return open_table(reader, at, error);
    } else if (weft_scan_words(&at, "multicast mlids")) {
        reader->table = NULL;
        reader->is_in_multicast = true;
    } else if (reader->table) {
        read_ending(reader, at);
    }
    return true;
}

static void clear_table(void *item)
{
    WeftDumpTable *table = item;
    g_array_unref(table->entries);
    g_free(table->flaw);
}

WeftDump *weft_dump_read(const char *path, GError **error)
{
    g_autoptr(WeftDump) dump = g_new0(WeftDump, 1);
    dump->tables = g_array_new(false, false, sizeof(WeftDumpTable));
    g_array_set_clear_func(dump->tables, clear_table);
    dump->ports = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree uint32_t *listed_by = g_new0(uint32_t, WEFT_LAST_UNICAST_LID + 1);
    Reader reader = { .dump = dump, .listed_by = listed_by };
    dump->text = weft_text_scan(path, read_line, &reader, error);
    if (!dump->text)
        return NULL;
    if (dump->tables->len > 0)
        return g_steal_pointer(&dump);
    weft_refuse(error, "%s holds no forwarding table, which begins 'Unicast lids'; " ACCEPTED,
                dump->text->name);
    return NULL;
}

void weft_dump_free(WeftDump *dump)
{
    g_array_unref(dump->tables);
    g_hash_table_unref(dump->ports);
    weft_text_free(dump->text);
    g_free(dump);
}
