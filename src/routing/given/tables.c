#include "routing/given/tables.h"

#include "base/findings.h"
#include "base/memory.h"
#include "fabric/distance.h"
#include "fabric/names.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_LMC = 7,
    MOST_DAMAGE_WARNINGS = 20,
};

#define ANOTHER_FABRIC "%s holds the tables of another fabric: "

typedef struct {
    const WeftFabric *fabric;
    const WeftText *text;
    const WeftDump *dump;
    WeftGivenTables *tables;
    const WeftDumpTable **table_of; /* each switch; NULL if it has none */
    uint32_t matched_count;
    const WeftDumpTable *stranger; /* the first that is of no switch here */
} Matcher;

static WeftIdentity stated(const WeftFabric *fabric, uint32_t device)
{
    return fabric->inventory ? fabric->inventory->devices[device] : (WeftIdentity){ 0 };
}

static bool is_unicast(uint32_t lid)
{
    return lid > 0 && lid <= WEFT_LAST_UNICAST_LID;
}

/* A LID identifies only a switch that has no GUID to contradict it. */
static void index_switches(const Matcher *matcher, GHashTable *by_guid, GHashTable *by_lid)
{
    for (uint32_t at = 0; at < matcher->fabric->switch_count; at++) {
        WeftIdentity *identity = &matcher->tables->addresses->identities[at];
        g_hash_table_insert(by_guid, &identity->guid, &matcher->table_of[at]);
        g_hash_table_insert(by_guid, &identity->port_guid, &matcher->table_of[at]);
        if (!stated(matcher->fabric, at).guid && is_unicast(identity->lid))
            g_hash_table_insert(by_lid, GUINT_TO_POINTER(identity->lid), &matcher->table_of[at]);
    }
}

static bool match_switches(Matcher *matcher, GError **error)
{
    g_autoptr(GHashTable) by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_lid = g_hash_table_new(NULL, NULL);
    index_switches(matcher, by_guid, by_lid);
    for (guint i = 0; i < matcher->dump->tables->len; i++) {
        const WeftDumpTable *table = &g_array_index(matcher->dump->tables, WeftDumpTable, i);
        const WeftDumpTable **place = g_hash_table_lookup(by_guid, &table->guid);
        if (!place)
            place = g_hash_table_lookup(by_lid, GUINT_TO_POINTER(table->lid));
        if (place && *place)
            return weft_refuse_line(error, matcher->text, table->line,
                                    "switch 0x%016" PRIx64 " already has a table, on line %zu; "
                                    "keep one dump in the file",
                                    table->guid, (*place)->line);
        if (place)
            *place = table;
        else if (!matcher->stranger)
            matcher->stranger = table;
        matcher->matched_count += place != NULL;
    }
    return true;
}

/* A switch or two may have come or gone between the dumps, but not most of them. */
static bool check_switches(const Matcher *matcher, GError **error)
{
    const char *file = matcher->text->name;
    uint32_t matched = matcher->matched_count, listed = matcher->dump->tables->len;
    WeftIdentity first = stated(matcher->fabric, 0);
    if (matched == 0 && !first.guid && !is_unicast(first.lid))
        return weft_refuse(error,
                           "the fabric has no GUIDs or LIDs to match the tables in %s by; give "
                           "the output of ibnetdiscover or iblinkinfo as the fabric",
                           file);
    if (2 * matched <= listed && matcher->stranger)
        return weft_refuse(error,
                           ANOTHER_FABRIC "%u of its %u switches are not in this one, such as "
                                          "0x%016" PRIx64 " on line %zu",
                           file, listed - matched, listed, matcher->stranger->guid,
                           matcher->stranger->line);
    if (2 * matched < matcher->fabric->switch_count)
        return weft_refuse(error,
                           "%s has tables for only %u of the %u switches, so it is cut short or of "
                           "another fabric; dump_fts prints them all",
                           file, matched, matcher->fabric->switch_count);
    if (matcher->stranger)
        weft_add_finding(matcher->tables->warnings, "unused-table",
                         "%s:%zu: switch 0x%016" PRIx64
                         " is not in the fabric; tables left out: %u",
                         file, matcher->stranger->line, matcher->stranger->guid, listed - matched);
    return true;
}

/* The file's comments come first, since LIDs may have changed between the two dumps. */
static WeftDumpPort find_lids(const Matcher *matcher, uint32_t device, const bool *is_owned)
{
    const WeftIdentity *identity = &matcher->tables->addresses->identities[device];
    const WeftDumpPort *port = g_hash_table_lookup(matcher->dump->ports, &identity->port_guid);
    if (port)
        return *port;
    if (weft_is_switch(matcher->fabric, device) && matcher->table_of[device])
        return (WeftDumpPort){ .first_lid = matcher->table_of[device]->lid, .lid_count = 1 };
    WeftIdentity own = stated(matcher->fabric, device);
    if (!is_unicast(own.lid) || (is_owned[own.lid] && own.port_guid))
        return (WeftDumpPort){ 0 };
    return (WeftDumpPort){ .first_lid = own.lid, .lid_count = 1u << MIN(own.lmc, MOST_LMC) };
}

static void match_lids(const Matcher *matcher)
{
    WeftGivenTables *tables = matcher->tables;
    g_autofree bool *is_owned = g_new0(bool, WEFT_LAST_UNICAST_LID + 1);
    GHashTableIter ports;
    g_hash_table_iter_init(&ports, matcher->dump->ports);
    for (WeftDumpPort *port; g_hash_table_iter_next(&ports, (void **)&port, NULL);)
        memset(is_owned + port->first_lid, true, port->lid_count);
    tables->lmc = MOST_LMC;
    tables->top_lid = matcher->dump->top_lid;
    for (uint32_t device = 0; device < weft_device_count(matcher->fabric); device++) {
        WeftDumpPort port = find_lids(matcher, device, is_owned);
        tables->lids[device] = (uint16_t)port.first_lid;
        if (port.first_lid == 0)
            continue;
        tables->top_lid = MAX(tables->top_lid, port.first_lid + port.lid_count - 1);
        if (!weft_is_switch(matcher->fabric, device))
            tables->lmc = MIN(tables->lmc, g_bit_storage(port.lid_count) - 1);
    }
}

static bool give_spare_lids(const Matcher *matcher, GError **error)
{
    const WeftFabric *fabric = matcher->fabric;
    WeftGivenTables *tables = matcher->tables;
    uint32_t step = 1u << tables->lmc, unknown_hosts = 0;
    tables->first_spare_lid = tables->top_lid + 1;
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        if (tables->lids[device])
            continue;
        uint32_t lid = (tables->top_lid / step + 1) * step;
        tables->lids[device] = (uint16_t)lid;
        tables->top_lid = lid + step - 1;
        unknown_hosts += !weft_is_switch(fabric, device);
    }
    if (2 * unknown_hosts > fabric->host_count && g_hash_table_size(matcher->dump->ports) == 0)
        return weft_refuse(error,
                           "%s names no port GUIDs, and the fabric has no LIDs to match its "
                           "entries by; dump the tables without -n",
                           tables->file);
    if (2 * unknown_hosts > fabric->host_count)
        return weft_refuse(error, ANOTHER_FABRIC "it does not list %u of this one's %u hosts",
                           tables->file, unknown_hosts, fabric->host_count);
    return tables->top_lid <= WEFT_LAST_UNICAST_LID ||
           weft_refuse(error, "%s leaves no LIDs for the devices that it does not list",
                       tables->file);
}

static bool fill_entries(const Matcher *matcher, GError **error)
{
    WeftGivenTables *tables = matcher->tables;
    size_t bytes = (size_t)matcher->fabric->switch_count * (tables->top_lid + 1);
    if (!weft_memory_check((double)bytes, "the set of forwarding tables", error))
        return false;
    tables->entries = memset(g_malloc(bytes), WEFT_NO_ENTRY, bytes);
    for (uint32_t at = 0; at < matcher->fabric->switch_count; at++) {
        const WeftDumpTable *table = matcher->table_of[at];
        for (guint i = 0; table && i < table->entries->len; i++) {
            WeftDumpEntry entry = g_array_index(table->entries, WeftDumpEntry, i);
            weft_given_row(tables, at)[entry.lid] = entry.port_number;
        }
    }
    return true;
}

/* GUIDs may agree by chance, as ibsim's do. The ports that the hosts are on will not. */
static bool check_last_hops(const Matcher *matcher, GError **error)
{
    const WeftFabric *fabric = matcher->fabric;
    const WeftGivenTables *tables = matcher->tables;
    uint32_t wrong = 0, listed = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t port = fabric->ports[weft_host_port(fabric, host)].peer;
        uint32_t number = weft_given_row(
            tables, fabric->ports[port].device)[tables->lids[fabric->switch_count + host]];
        listed += number != WEFT_NO_ENTRY;
        wrong += number != WEFT_NO_ENTRY && number != weft_port_number(fabric, port);
    }
    return 2 * wrong <= listed ||
           weft_refuse(error,
                       ANOTHER_FABRIC "%u of %u hosts are not on the ports where it has them",
                       tables->file, wrong, fabric->host_count);
}

/* Whether a host, or another switch's table, sends a device's packets to this switch. */
static bool gets_packets_for(const Matcher *matcher, uint32_t at, uint32_t device)
{
    const WeftFabric *fabric = matcher->fabric;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t far = weft_neighbour(fabric, port);
        if (far != WEFT_NONE &&
            (!weft_is_switch(fabric, far) ||
             weft_given_port(matcher->tables, fabric, far, device, 0) == fabric->ports[port].peer))
            return true;
    }
    return false;
}

/* What is wrong with a table, or an empty text. OpenSM leaves out LIDs that never come this way. */
static GString *find_damage(const Matcher *matcher, uint32_t at, const uint32_t *planes)
{
    const WeftFabric *fabric = matcher->fabric;
    const WeftGivenTables *tables = matcher->tables;
    const WeftDumpTable *table = matcher->table_of[at];
    uint32_t missing = 0, example = 0;
    for (uint32_t device = weft_device_count(fabric); device-- > 0;) {
        bool is_host = !weft_is_switch(fabric, device);
        uint32_t home = is_host ? weft_host_switch(fabric, device - fabric->switch_count) : device;
        uint32_t lid = tables->lids[device];
        if (planes[home] != planes[at] || lid >= tables->first_spare_lid ||
            weft_given_row(tables, at)[lid] != WEFT_NO_ENTRY)
            continue;
        missing++;
        example = is_host && gets_packets_for(matcher, at, device) ? lid : example;
    }
    GString *damage = g_string_new(NULL);
    if (table->flaw)
        g_string_append_printf(damage, "; %s", table->flaw);
    if (example)
        g_string_append_printf(damage, "; LIDs missing: %u, such as %u", missing, example);
    if (!table->is_closed && (damage->len > 0 || !table->ends_in_error))
        g_string_append_printf(damage, "; it stops on line %zu with no closing line",
                               table->last_line);
    return damage;
}

static void report_damage(const Matcher *matcher)
{
    WeftGivenTables *tables = matcher->tables;
    uint32_t damaged = 0;
    g_autofree uint32_t *planes = weft_switch_planes(matcher->fabric, NULL);
    for (uint32_t at = 0; at < matcher->fabric->switch_count; at++) {
        const WeftDumpTable *table = matcher->table_of[at];
        g_autoptr(GString) damage = table ? find_damage(matcher, at, planes) : NULL;
        if ((damage && damage->len == 0) || damaged++ >= MOST_DAMAGE_WARNINGS)
            continue;
        g_autofree char *name = weft_device_name(matcher->fabric, at);
        if (damage)
            weft_add_finding(tables->warnings, "damaged-table",
                             "%s:%zu: the table of %s (LID %u) is damaged:%s", tables->file,
                             table->flaw ? table->flaw_line : table->line, name, tables->lids[at],
                             damage->str + 1);
        else
            weft_add_finding(tables->warnings, "missing-table",
                             "%s has no table for %s, so it forwards nothing", tables->file, name);
    }
    if (damaged > MOST_DAMAGE_WARNINGS)
        weft_add_finding(tables->warnings, "damaged-table",
                         "%s: %u more tables are damaged or missing", tables->file,
                         damaged - MOST_DAMAGE_WARNINGS);
}

WeftGivenTables *weft_given_tables_read(const WeftFabric *fabric, const char *path, GError **error)
{
    g_autoptr(WeftDump) dump = weft_dump_read(path, error);
    if (!dump)
        return NULL;
    g_autoptr(WeftGivenTables) tables = g_new0(WeftGivenTables, 1);
    tables->file = g_strdup(dump->text->name);
    tables->warnings = json_array();
    tables->lids = g_new0(uint16_t, weft_device_count(fabric));
    tables->addresses = weft_port_addresses_new(fabric, error);
    g_autofree const WeftDumpTable **table_of = g_new0(const WeftDumpTable *, fabric->switch_count);
    Matcher matcher = { fabric, dump->text, dump, tables, .table_of = table_of };
    if (!tables->addresses || !match_switches(&matcher, error) || !check_switches(&matcher, error))
        return NULL;
    match_lids(&matcher);
    if (!give_spare_lids(&matcher, error) || !fill_entries(&matcher, error) ||
        !check_last_hops(&matcher, error))
        return NULL;
    report_damage(&matcher);
    return g_steal_pointer(&tables);
}

void weft_given_tables_free(WeftGivenTables *tables)
{
    if (!tables)
        return;
    g_free(tables->file);
    weft_port_addresses_free(tables->addresses);
    g_free(tables->lids);
    g_free(tables->entries);
    json_decref(tables->warnings);
    g_free(tables);
}
