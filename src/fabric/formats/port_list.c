#include "fabric/formats/port_list.h"

#include <inttypes.h>

enum {
    LONGEST_LINE = 1024,
};

WeftListedPort weft_listed_port(const char *guid, const char *lid, const char *number,
                                char *description)
{
    return (WeftListedPort){ .guid = g_ascii_strtoull(guid, NULL, 16),
                             .lid = (uint32_t)g_ascii_strtoull(lid, NULL, 10),
                             .number = (uint32_t)g_ascii_strtoull(number, NULL, 10),
                             .description = g_strstrip(description) };
}

bool weft_port_list_add(WeftPortList *list, WeftPortRow row)
{
    const char **strings[] = {
        &row.near.description, &row.far.description,       &row.rate,
        &row.status.state,     &row.status.physical_state, &row.status.could_be
    };
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (*strings[i])
            *strings[i] = g_string_chunk_insert_const(list->subnet->strings, *strings[i]);
    row.line = list->line;
    g_array_append_val(list->rows, row);
    return row.near.guid && row.near.number >= 1 && row.near.number <= WEFT_MAX_RADIX &&
           row.near.lid <= UINT16_MAX;
}

static WeftPortRow *row_at(const WeftPortList *list, guint index)
{
    return &g_array_index(list->rows, WeftPortRow, index);
}

/* Other lines, such as prompts, can be passed over: were one a port, its cable would lack an end.
 */
static bool read_line(WeftPortList *list, const WeftLines *line, const WeftPortLineKind *kinds,
                      const GPtrArray *patterns)
{
    list->line = line->number;
    for (guint i = 0; i < patterns->len && line->length <= LONGEST_LINE; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(patterns->pdata[i], line->start, (gssize)line->length, 0, 0, &match,
                                NULL))
            continue;
        if (i == patterns->len - 1) {
            weft_tally(&list->subnet->errors, line->number);
            return true;
        }
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        return kinds[i].read && kinds[i].read(list, fields);
    }
    return true;
}

static bool read_lines(WeftPortList *list, const WeftPortLineKind *kinds, size_t kind_count)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i <= kind_count; i++)
        g_ptr_array_add(patterns, g_regex_new(i < kind_count ? kinds[i].pattern : WEFT_ERROR_LINE,
                                              G_REGEX_ANCHORED | G_REGEX_CASELESS, 0, NULL));
    for (WeftLines lines = weft_lines(list->subnet->text); weft_lines_next(&lines);)
        if (!read_line(list, &lines, kinds, patterns))
            return false;
    return true;
}

/* Only a switch has one GUID for several ports. */
static void infer_kinds(const WeftPortList *list, GHashTable *rows_by_guid)
{
    for (guint i = 0; i < list->rows->len; i++) {
        WeftPortRow *row = row_at(list, i);
        WeftPortRow *first = g_hash_table_lookup(rows_by_guid, &row->near.guid);
        if (row->kind == WEFT_RECORD_ADAPTER &&
            g_str_has_suffix(row->near.description, WEFT_AGGREGATION_SUFFIX))
            row->kind = WEFT_RECORD_AGGREGATION_NODE;
        if (!first)
            g_hash_table_insert(rows_by_guid, &row->near.guid, row);
        else if (row->lacks_kind && row->near.number != first->near.number)
            row->kind = first->kind = WEFT_RECORD_SWITCH;
    }
}

/* Without headings, the ports of one adapter are known by their description and by GUIDs that count
 * up with their numbers. */
static char *device_key(const WeftPortRow *row)
{
    if (row->kind == WEFT_RECORD_SWITCH)
        return g_strdup_printf("switch %" PRIx64, row->near.guid);
    if (row->heading_line)
        return g_strdup_printf("line %zu", row->heading_line);
    return g_strdup_printf("%d %" PRIx64 " %s", (int)row->kind, row->near.guid - row->near.number,
                           row->near.description);
}

static WeftRecord *add_record(WeftSubnet *subnet, const WeftPortRow *row, GError **error)
{
    bool is_switch = row->kind == WEFT_RECORD_SWITCH;
    g_autofree char *id = weft_record_id(row->kind, row->near.guid);
    WeftRecord record = { .kind = row->kind,
                          .id = g_string_chunk_insert(subnet->strings, id),
                          .identity = { .description = row->near.description,
                                        .guid = is_switch ? row->near.guid : 0,
                                        .lid = is_switch ? (uint16_t)row->near.lid : 0 },
                          .port_count = 1,
                          .line = row->line };
    return weft_subnet_add_record(subnet, record, error);
}

static bool add_records(const WeftPortList *list, GError **error)
{
    g_autoptr(GHashTable) records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < list->rows->len; i++) {
        WeftPortRow *row = row_at(list, i);
        g_autofree char *key = device_key(row);
        row->record = g_hash_table_lookup(records, key);
        if (!row->record) {
            row->record = add_record(list->subnet, row, error);
            if (!row->record)
                return false;
            g_hash_table_insert(records, g_steal_pointer(&key), row->record);
        }
        row->record->port_count = MAX(row->record->port_count, row->near.number);
    }
    return true;
}

/* LIDs alone will not do: they repeat between planes, and are 0 or 65535 until assigned. */
static char *cable_key(const WeftListedPort *from, const WeftListedPort *to)
{
    return g_strdup_printf("%u %u %s\n%u %u %s", from->lid, from->number, from->description,
                           to->lid, to->number, to->description);
}

static bool find_far_guids(const WeftPortList *list, GError **error)
{
    g_autoptr(GHashTable) cables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < list->rows->len; i++) {
        WeftPortRow *row = row_at(list, i);
        if (!row->far.number || row->far.guid)
            continue;
        g_autofree char *key = cable_key(&row->near, &row->far);
        const WeftPortRow *twin = g_hash_table_lookup(cables, key);
        if (twin)
            return weft_refuse_line(error, list->subnet->text, row->line,
                                    "this cable has the same LIDs, ports and names as that on line "
                                    "%zu; keep one dump of each subnet, or save iblinkinfo -l, "
                                    "which gives GUIDs",
                                    twin->line);
        g_hash_table_insert(cables, g_steal_pointer(&key), row);
    }
    for (guint i = 0; i < list->rows->len; i++) {
        WeftPortRow *row = row_at(list, i);
        if (!row->far.number || row->far.guid)
            continue;
        g_autofree char *key = cable_key(&row->far, &row->near);
        const WeftPortRow *far = g_hash_table_lookup(cables, key);
        row->far.guid = far ? far->near.guid : 0;
    }
    return true;
}

static bool add_end(WeftSubnet *subnet, const WeftPortRow *row, const WeftPortRow *far,
                    GError **error)
{
    if (!far)
        return weft_refuse_line(error, subnet->text, row->line,
                                "this cable has one end: no line leads back from port %u of "
                                "\"%s\"; " WEFT_INCOMPLETE,
                                row->far.number, row->far.description);
    if (far->near.lid != row->far.lid || !g_str_equal(far->near.description, row->far.description))
        return weft_refuse_line(error, subnet->text, row->line,
                                "this cable leads to \"%s\" with LID %u, but line %zu has that as "
                                "\"%s\" with LID %u; " WEFT_INCOMPLETE,
                                row->far.description, row->far.lid, far->line,
                                far->near.description, far->near.lid);
    WeftCableEnd end = { .record = row->record,
                         .identity = { .port_number = row->near.number,
                                       .port_guid = row->near.guid,
                                       .lid = (uint16_t)row->near.lid },
                         .far_id = far->record->id,
                         .far_port_number = row->far.number,
                         .line = row->line };
    if (!weft_parse_link_speed(row->rate, &end.speed, NULL))
        weft_tally(&subnet->rates_unknown, row->line);
    return weft_subnet_add_end(subnet, end, error);
}

static bool add_ends(const WeftPortList *list, GHashTable *rows_by_guid, GError **error)
{
    for (guint i = 0; i < list->rows->len; i++) {
        const WeftPortRow *row = row_at(list, i);
        if (row->far.number &&
            !add_end(list->subnet, row, g_hash_table_lookup(rows_by_guid, &row->far.guid), error))
            return false;
    }
    return true;
}

/* Discovery reaches a switch only by a cable, so this shows a damaged GUID or a filtered dump. */
static bool check_switches_are_cabled(const WeftSubnet *subnet, GError **error)
{
    for (guint i = 0; i < subnet->records->len; i++) {
        const WeftRecord *record = subnet->records->pdata[i];
        if (record->kind == WEFT_RECORD_SWITCH && g_hash_table_size(record->ends) == 0)
            return weft_refuse_line(error, subnet->text, record->line,
                                    "the switch \"%s\" has no cable; " WEFT_INCOMPLETE, record->id);
    }
    return true;
}

WeftFabric *weft_port_list_read(const WeftText *text, WeftNameMap *names,
                                const WeftPortLineKind *kinds, size_t kind_count,
                                const char *command, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    subnet->names = names;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(WeftPortRow));
    g_autoptr(GHashTable) rows_by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
    WeftPortList list = { .subnet = subnet, .rows = rows };
    if (!read_lines(&list, kinds, kind_count) || rows->len == 0) {
        weft_refuse_line(error, subnet->text, list.line,
                         "this line is cut short, wrapped, coloured or edited; save the dump "
                         "again, with %s > FILE",
                         command);
        return NULL;
    }
    infer_kinds(&list, rows_by_guid);
    if (!add_records(&list, error) || !find_far_guids(&list, error) ||
        !add_ends(&list, rows_by_guid, error) || !weft_subnet_join(subnet, error) ||
        !check_switches_are_cabled(subnet, error))
        return NULL;
    for (guint i = 0; i < rows->len; i++) {
        const WeftPortRow *row = row_at(&list, i);
        if (row->status.state)
            weft_subnet_report_port(subnet, row->record, row->near.number, row->status);
    }
    return weft_subnet_build(subnet, error);
}
