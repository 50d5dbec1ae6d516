/* ibdiagnet2.net_dump: a heading for each switch, and a row for each of its ports. An adapter is
 * seen only from its switch, and far ports go by the labels on their panels. */
#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"

#include <string.h>

#define HEADING "\"(.*)\"\\h*,[^,\\n]*,\\h*0x([0-9a-f]{1,16})\\h*,\\h*LID\\h+(\\d{1,5})\\h*$"
#define CELL "\\h*([^:\"]*?)\\h*:"
#define NEAR_END "^" CELL "\\h*([1-9]\\d{0,2})\\h*:" CELL CELL
/* The columns between a lane's speed and the far GUID vary with the version. */
#define CABLED_PORT                                                                                \
    NEAR_END "[^:]*:" CELL CELL "[^\"]*?\\h*0x([0-9a-f]{1,16})\\h*:" CELL                          \
             "\\h*(\\d{0,5})\\h*:\\h*\"(.*)\"$"
#define UNCABLED_PORT NEAR_END "(?:(?!0x)[^\":])*+(?::(?:(?!0x)[^\":])*+){6,}(?:\"\")?$"
#define LIKE_A_ROW "^\"|^[\\w/]+\\h*:\\h*\\d+\\h*(?::|$)|:.*\"$"

enum {
    LONGEST_LINE = 1024,
    MOST_ADAPTER_PORTS = 4,
};

enum {
    LABEL = 1,
    NUMBER,
    STATE,
    PHYSICAL_STATE,
    WIDTH,
    LANE_SPEED,
    FAR_GUID,
    FAR_LABEL,
    FAR_LID,
    FAR_DESCRIPTION,
};

typedef struct {
    WeftCableEnd near;
    char **fields;
} Row;

typedef struct {
    WeftSubnet *subnet;
    WeftRecord *current;
    GArray *cabled;      /* of Row */
    GHashTable *numbers; /* of the switches' ports, by label_key */
} Reader;

static char *label_key(const WeftRecord *record, const char *label)
{
    return g_strjoin(" ", record->id, label, NULL);
}

static bool read_heading(Reader *reader, char **fields, size_t line, GError **error)
{
    WeftRecord record = { .kind = WEFT_RECORD_SWITCH,
                          .identity = { .description = fields[1],
                                        .guid = g_ascii_strtoull(fields[2], NULL, 16),
                                        .lid = (uint16_t)g_ascii_strtoull(fields[3], NULL, 10) },
                          .port_count = 1,
                          .line = line };
    reader->current = weft_subnet_discover(reader->subnet, record, error);
    return reader->current &&
           (reader->current->line == line ||
            weft_refuse_line(error, reader->subnet->text, line,
                             "line %zu already lists this switch; keep one dump of each subnet",
                             reader->current->line));
}

static bool refuse_damaged(Reader *reader, G_GNUC_UNUSED char **fields, size_t line, GError **error)
{
    return weft_refuse_line(error, reader->subnet->text, line,
                            "this line is cut short, wrapped or edited, or lacks its switch's "
                            "heading; copy the file again");
}

static bool read_port(Reader *reader, char **fields, size_t line, GError **error)
{
    WeftRecord *record = reader->current;
    if (!record)
        return refuse_damaged(reader, fields, line, error);
    uint32_t number = (uint32_t)g_ascii_strtoull(fields[NUMBER], NULL, 10);
    record->port_count = MAX(record->port_count, number);
    g_hash_table_insert(reader->numbers, label_key(record, fields[LABEL]),
                        GUINT_TO_POINTER(number));
    weft_subnet_report_port(
        reader->subnet, record, number,
        (WeftPortStatus){ .state = fields[STATE], .physical_state = fields[PHYSICAL_STATE] });
    if (g_strv_length(fields) > FAR_DESCRIPTION) {
        Row row = { { .record = record, .identity.port_number = number, .line = line },
                    g_strdupv(fields) };
        g_array_append_val(reader->cabled, row);
    }
    return true;
}

static bool read_lines(Reader *reader, GError **error)
{
    static const struct {
        const char *pattern;
        bool (*read)(Reader *reader, char **fields, size_t line, GError **error);
    } kinds[] = { { "^" HEADING, read_heading },
                  { CABLED_PORT, read_port },
                  { UNCABLED_PORT, read_port },
                  { LIKE_A_ROW, refuse_damaged } };
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_ptr_array_add(patterns,
                        g_regex_new(kinds[i].pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    for (WeftLines lines = weft_lines(reader->subnet->text); weft_lines_next(&lines);) {
        g_autofree char *line = g_strndup(lines.start, MIN(lines.length, LONGEST_LINE));
        for (guint i = 0; *line != '#' && i < patterns->len; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (!g_regex_match(patterns->pdata[i], line, 0, &match))
                continue;
            g_auto(GStrv) fields = g_match_info_fetch_all(match);
            if (!kinds[i].read(reader, fields, lines.number, error))
                return false;
            break;
        }
    }
    return true;
}

/* What has no heading is an adapter, unless the file has lost a switch. */
static bool add_adapter_cable(const Reader *reader, const Row *row, WeftCableEnd near,
                              GError **error)
{
    char **fields = row->fields;
    const char *slash = strrchr(fields[FAR_LABEL], '/');
    uint64_t number = 0, guid = g_ascii_strtoull(fields[FAR_GUID], NULL, 16);
    if (g_ascii_isdigit(*fields[FAR_LABEL]) && slash &&
        !g_str_has_prefix(fields[FAR_LABEL], "1/1/"))
        slash = NULL;
    if (!g_ascii_string_to_unsigned(slash ? slash + 1 : fields[FAR_LABEL], 10, 1,
                                    MOST_ADAPTER_PORTS, &number, NULL) ||
        g_str_has_prefix(fields[FAR_DESCRIPTION], "MF0;"))
        return weft_refuse_line(
            error, reader->subnet->text, near.line,
            "this cable leads to the switch \"%s\", which has no heading; " WEFT_INCOMPLETE,
            fields[FAR_DESCRIPTION]);
    WeftRecord adapter = { .kind = WEFT_RECORD_ADAPTER,
                           .identity = { .description = fields[FAR_DESCRIPTION], .guid = guid },
                           .port_count = 1,
                           .line = near.line };
    WeftCableEnd far = { .record = weft_subnet_discover(reader->subnet, adapter, error),
                         .identity = { .port_number = (uint32_t)number,
                                       .lid =
                                           (uint16_t)g_ascii_strtoull(fields[FAR_LID], NULL, 10) },
                         .line = near.line };
    if (!far.record)
        return false;
    far.record->port_count = MAX(far.record->port_count, far.identity.port_number);
    return weft_subnet_add_cable(reader->subnet, near, far, error);
}

static bool add_row(const Reader *reader, const Row *row, GError **error)
{
    WeftSubnet *subnet = reader->subnet;
    WeftCableEnd end = row->near;
    end.speed = weft_subnet_speed(subnet, row->fields[WIDTH], row->fields[LANE_SPEED], end.line);
    g_autofree char *id =
        weft_record_id(WEFT_RECORD_SWITCH, g_ascii_strtoull(row->fields[FAR_GUID], NULL, 16));
    const WeftRecord *far = g_hash_table_lookup(subnet->records_by_id, id);
    if (!far)
        return add_adapter_cable(reader, row, end, error);
    g_autofree char *key = label_key(far, row->fields[FAR_LABEL]);
    end.far_id = far->id;
    end.far_port_number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->numbers, key));
    if (!end.far_port_number)
        return weft_refuse_line(error, subnet->text, end.line,
                                "the switch on line %zu lists no port %s; " WEFT_INCOMPLETE,
                                far->line, row->fields[FAR_LABEL]);
    return weft_subnet_add_end(subnet, end, error);
}

static void clear_row(void *row)
{
    g_strfreev(((Row *)row)->fields);
}

static WeftFabric *read_net_dump(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    g_autoptr(GArray) cabled = g_array_new(false, false, sizeof(Row));
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(cabled, clear_row);
    subnet->names = names;
    Reader reader = { .subnet = subnet, .cabled = cabled, .numbers = numbers };
    if (!read_lines(&reader, error))
        return NULL;
    for (guint i = 0; i < cabled->len; i++)
        if (!add_row(&reader, &g_array_index(cabled, Row, i), error))
            return NULL;
    return weft_subnet_join(subnet, error) ? weft_subnet_build(subnet, error) : NULL;
}

const WeftFormat weft_net_dump_format = {
    .name = "ibdiagnet2.net_dump",
    .summary = "ibdiagnet's list of each switch's ports",
    .signature = "^\\h*" HEADING,
    .read = read_net_dump,
};
