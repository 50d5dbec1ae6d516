/* A table with a row for each cable. Racks, labels, lengths and media are for people, and are not
 * read. */
#include "fabric/formats/cable_list.h"

#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"

#include <math.h>

const WeftCsvColumn weft_cable_columns[] = {
    { .heading = "cable" },
    { .heading = "from_rack" },
    { .heading = "from_unit" },
    { "from_device", .is_required = true },
    { "from_port", .is_required = true },
    { .heading = "from_label" },
    { "from_kind", .is_required = true },
    { .heading = "from_ports" },
    { .heading = "to_rack" },
    { .heading = "to_unit" },
    { "to_device", .is_required = true },
    { "to_port", .is_required = true },
    { .heading = "to_label" },
    { "to_kind", .is_required = true },
    { .heading = "to_ports" },
    { .heading = "length_m" },
    { .heading = "medium" },
    { .heading = "rate" },
    { "delay_ns", .quantity = "delay" },
    { .heading = "node" },
    { .heading = "class" },
};

const char *weft_cable_end_kind(size_t kind)
{
    static const char *const names[] = {
        [WEFT_RECORD_SWITCH] = "switch",
        [WEFT_RECORD_ADAPTER] = "host",
        [WEFT_RECORD_AGGREGATION_NODE] = "aggregation",
        [WEFT_RECORD_ROUTER] = "router",
    };
    return kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}

typedef struct {
    WeftSubnet *subnet;
    const WeftCsv *csv;
    size_t row;
} Reader;

static const char *cell(const Reader *reader, size_t column)
{
    return weft_csv_text(reader->csv, reader->row, column);
}

static bool read_choice(const Reader *reader, size_t column, WeftNameAt *names, const char *what,
                        size_t *index, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return weft_find_name(names, what, cell(reader, column), index, &cause) ||
           weft_csv_refuse(error, reader->csv, reader->row, column, "%s", cause->message);
}

static bool read_port_number(const Reader *reader, size_t column, uint32_t *number, GError **error)
{
    return weft_csv_count(reader->csv, reader->row, column, number, error) &&
           ((*number >= 1 && *number <= WEFT_MAX_RADIX) ||
            weft_csv_refuse(error, reader->csv, reader->row, column,
                            "ports are numbered from 1 to %d, not %u", WEFT_MAX_RADIX, *number));
}

static WeftRecord *read_device(const Reader *reader, size_t side, GError **error)
{
    const char *name = cell(reader, side + WEFT_END_DEVICE);
    size_t kind = 0;
    if (!*name) {
        weft_csv_refuse(error, reader->csv, reader->row, side + WEFT_END_DEVICE,
                        "the cell is empty; name the device, or delete the row");
        return NULL;
    }
    if (!read_choice(reader, side + WEFT_END_KIND, weft_cable_end_kind, "kind", &kind, error))
        return NULL;
    WeftRecord *known = g_hash_table_lookup(reader->subnet->records_by_id, name);
    if (known && known->kind != kind) {
        weft_csv_refuse(error, reader->csv, reader->row, side + WEFT_END_KIND,
                        "line %zu gives '%s' the kind %s; give each device a name of its own",
                        known->line, name, weft_cable_end_kind(known->kind));
        return NULL;
    }
    WeftRecord record = { .kind = (WeftRecordKind)kind,
                          .id = name,
                          .port_count = 1,
                          .line = weft_csv_line(reader->csv, reader->row) };
    return known ? known : weft_subnet_add_record(reader->subnet, record, error);
}

static bool read_host(const Reader *reader, WeftIdentity *stated, GError **error)
{
    size_t host_class = 0;
    if (*cell(reader, WEFT_CABLE_CLASS) &&
        !read_choice(reader, WEFT_CABLE_CLASS, weft_host_class_at, "class", &host_class, error))
        return false;
    stated->host_class = weft_host_class_at(host_class);
    if (*cell(reader, WEFT_CABLE_NODE))
        stated->node = cell(reader, WEFT_CABLE_NODE);
    return true;
}

static bool read_end(const Reader *reader, size_t side, WeftCableEnd *end, GError **error)
{
    uint32_t ports = 0;
    end->line = weft_csv_line(reader->csv, reader->row);
    end->record = read_device(reader, side, error);
    if (!end->record ||
        !read_port_number(reader, side + WEFT_END_PORT, &end->identity.port_number, error) ||
        (*cell(reader, side + WEFT_END_PORTS) &&
         !read_port_number(reader, side + WEFT_END_PORTS, &ports, error)))
        return false;
    if (ports && end->identity.port_number > ports)
        return weft_csv_refuse(error, reader->csv, reader->row, side + WEFT_END_PORT,
                               "'%s' has no port %u: this row gives it %u ports", end->record->id,
                               end->identity.port_number, ports);
    end->record->port_count = MAX(end->record->port_count, MAX(ports, end->identity.port_number));
    return end->record->kind != WEFT_RECORD_ADAPTER || read_host(reader, &end->stated, error);
}

static bool read_link_type(const Reader *reader, WeftLinkType *type, GError **error)
{
    const double longest_delay_ns = 1e9;
    const char *rate = cell(reader, WEFT_CABLE_RATE);
    g_autoptr(GError) cause = NULL;
    if (*rate && !weft_parse_rate(rate, &type->bits_per_s, &cause))
        return weft_csv_refuse(error, reader->csv, reader->row, WEFT_CABLE_RATE, "%s",
                               cause->message);
    weft_parse_link_speed(rate, &type->named, NULL);
    if (!*cell(reader, WEFT_CABLE_DELAY))
        return true;
    double delay_ns = 0;
    if (!weft_csv_real(reader->csv, reader->row, WEFT_CABLE_DELAY, &delay_ns, error))
        return false;
    type->delay_ps = llround(fmin(delay_ns, longest_delay_ns) * WEFT_PS_PER_NS);
    return (type->delay_ps > 0 && delay_ns <= longest_delay_ns) ||
           weft_csv_refuse(error, reader->csv, reader->row, WEFT_CABLE_DELAY,
                           "a delay runs from 0.001 to %.0f; leave the cell empty if it is unknown",
                           longest_delay_ns);
}

/* Such as a total of the lengths. */
static bool is_remark(const Reader *reader)
{
    for (size_t column = 0; column < WEFT_CABLE_COLUMNS; column++)
        if (weft_cable_columns[column].is_required && *cell(reader, column))
            return false;
    return true;
}

static WeftFabric *read_cable_list(const WeftText *text, G_GNUC_UNUSED WeftNameMap *names,
                                   GError **error)
{
    g_autoptr(WeftCsv) csv = weft_csv_read(text, weft_cable_columns, WEFT_CABLE_COLUMNS, error);
    if (!csv)
        return NULL;
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    for (Reader reader = { subnet, csv, 0 }; reader.row < weft_csv_row_count(csv); reader.row++) {
        if (is_remark(&reader))
            continue;
        WeftCableEnd from = { 0 }, to = { 0 };
        if (!read_end(&reader, WEFT_CABLE_FROM, &from, error) ||
            !read_end(&reader, WEFT_CABLE_TO, &to, error) ||
            !read_link_type(&reader, &from.type, error) ||
            !weft_subnet_add_cable(subnet, from, to, error))
            return NULL;
    }
    return weft_subnet_join(subnet, error) ? weft_subnet_build(subnet, error) : NULL;
}

const WeftFormat weft_cable_list_format = {
    .name = "cable list",
    .summary = "what weft topo --to cables writes, also as a spreadsheet saves it",
    .signature = "^(?=.*\\b(from|to)[\\W_]?device)(?=.*\\b(from|to)[\\W_]?port)",
    .read = read_cable_list,
};
