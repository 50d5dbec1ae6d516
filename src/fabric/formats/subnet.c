#include "fabric/formats/subnet.h"

#include <inttypes.h>

static void free_record(void *record)
{
    g_hash_table_unref(((WeftRecord *)record)->ends);
    g_free(record);
}

WeftSubnet *weft_subnet_new(const WeftText *text)
{
    WeftSubnet subnet = {
        .text = text,
        .reports = g_array_new(false, false, sizeof(WeftPortReport)),
        .records = g_ptr_array_new_with_free_func(free_record),
        .ends = g_ptr_array_new_with_free_func(g_free),
        .records_by_id = g_hash_table_new(g_str_hash, g_str_equal),
        .strings = g_string_chunk_new(1 << 16),
    };
    return g_memdup2(&subnet, sizeof subnet);
}

void weft_subnet_free(WeftSubnet *subnet)
{
    g_array_unref(subnet->reports);
    g_ptr_array_unref(subnet->records);
    g_ptr_array_unref(subnet->ends);
    g_hash_table_unref(subnet->records_by_id);
    g_string_chunk_free(subnet->strings);
    g_free(subnet);
}

void weft_tally(WeftTally *seen, size_t line)
{
    if (seen->count++ == 0)
        seen->first_line = line;
}

char *weft_record_id(WeftRecordKind kind, uint64_t guid)
{
    static const char letters[] = { [WEFT_RECORD_SWITCH] = 'S',
                                    [WEFT_RECORD_ADAPTER] = 'H',
                                    [WEFT_RECORD_AGGREGATION_NODE] = 'H',
                                    [WEFT_RECORD_ROUTER] = 'R' };
    return g_strdup_printf("%c-%016" PRIx64, letters[kind], guid);
}

WeftRecord *weft_subnet_add_record(WeftSubnet *subnet, WeftRecord record, GError **error)
{
    if (record.port_count < 1 || record.port_count > WEFT_MAX_RADIX) {
        weft_refuse_line(error, subnet->text, record.line, "\"%s\" must have from 1 to %d ports",
                         record.id, WEFT_MAX_RADIX);
        return NULL;
    }
    WeftRecord *known = g_hash_table_lookup(subnet->records_by_id, record.id);
    /* When the dumps of two planes are joined, an adapter on both has a record in each. */
    if (known && known->kind == record.kind && record.kind != WEFT_RECORD_SWITCH)
        return known;
    if (known) {
        weft_refuse_line(error, subnet->text, record.line,
                         "\"%s\" already has a record, on line %zu; keep one dump of each subnet",
                         record.id, known->line);
        return NULL;
    }
    record.ends = g_hash_table_new(NULL, NULL);
    WeftRecord *added = g_memdup2(&record, sizeof record);
    g_ptr_array_add(subnet->records, added);
    g_hash_table_insert(subnet->records_by_id, (char *)added->id, added);
    return added;
}

const WeftCableEnd *weft_record_end(const WeftRecord *record, uint32_t port_number)
{
    return g_hash_table_lookup(record->ends, GUINT_TO_POINTER(port_number));
}

bool weft_subnet_add_end(WeftSubnet *subnet, WeftCableEnd end, GError **error)
{
    uint32_t number = end.identity.port_number;
    if (number < 1 || number > end.record->port_count)
        return weft_refuse_line(error, subnet->text, end.line,
                                "\"%s\" has no port %u: line %zu gives it ports 1 to %u",
                                end.record->id, number, end.record->line, end.record->port_count);
    const WeftCableEnd *known = weft_record_end(end.record, number);
    if (known)
        return weft_refuse_line(error, subnet->text, end.line,
                                "port %u of \"%s\" is already cabled, on line %zu", number,
                                end.record->id, known->line);
    end.port = WEFT_NONE;
    WeftCableEnd *added = g_memdup2(&end, sizeof end);
    g_ptr_array_add(subnet->ends, added);
    g_hash_table_insert(end.record->ends, GUINT_TO_POINTER(number), added);
    return true;
}

bool weft_subnet_add_cable(WeftSubnet *subnet, WeftCableEnd near, WeftCableEnd far, GError **error)
{
    near.far_id = far.record->id;
    near.far_port_number = far.identity.port_number;
    far.far_id = near.record->id;
    far.far_port_number = near.identity.port_number;
    far.speed = near.speed;
    far.type = near.type;
    return weft_subnet_add_end(subnet, near, error) && weft_subnet_add_end(subnet, far, error);
}

static bool leads_to(const WeftCableEnd *end, const WeftCableEnd *far)
{
    return g_str_equal(end->far_id, far->record->id) &&
           end->far_port_number == far->identity.port_number;
}

bool weft_subnet_add_cable_once(WeftSubnet *subnet, WeftCableEnd near, WeftCableEnd far,
                                GError **error)
{
    const WeftCableEnd *ends[] = { &near, &far };
    for (size_t i = 0; i < 2; i++) {
        const WeftCableEnd *end = ends[i], *other = ends[!i];
        const WeftCableEnd *known = weft_record_end(end->record, end->identity.port_number);
        if (known)
            return leads_to(known, other) ||
                   weft_refuse_line(error, subnet->text, end->line,
                                    "this line cables \"%s\"[%u] to \"%s\"[%u], but line %zu "
                                    "cables it to \"%s\"[%u]; correct one of them",
                                    end->record->id, end->identity.port_number, other->record->id,
                                    other->identity.port_number, known->line, known->far_id,
                                    known->far_port_number);
    }
    return weft_subnet_add_cable(subnet, near, far, error);
}

static bool join_end(const WeftSubnet *subnet, WeftCableEnd *end, GError **error)
{
    const WeftText *text = subnet->text;
    const WeftRecord *record = g_hash_table_lookup(subnet->records_by_id, end->far_id);
    if (!record)
        return weft_refuse_line(error, text, end->line,
                                "this cable leads to \"%s\", which has no record; " WEFT_INCOMPLETE,
                                end->far_id);
    const WeftCableEnd *far = weft_record_end(record, end->far_port_number);
    if (!far)
        return weft_refuse_line(error, text, end->line,
                                "this cable has one end: the record of \"%s\", on line %zu, lists "
                                "nothing on port %u; " WEFT_INCOMPLETE,
                                record->id, record->line, end->far_port_number);
    if (far == end)
        return weft_refuse_line(error, text, end->line, "this port is cabled to itself");
    if (!leads_to(far, end))
        return weft_refuse_line(error, text, end->line,
                                "this cable leads to \"%s\"[%u], but line %zu cables that port to "
                                "\"%s\"[%u]; " WEFT_INCOMPLETE,
                                record->id, end->far_port_number, far->line, far->far_id,
                                far->far_port_number);
    if (record->kind != WEFT_RECORD_SWITCH && end->record->kind != WEFT_RECORD_SWITCH)
        return weft_refuse_line(
            error, text, end->line,
            "\"%s\" and \"%s\" are cabled back to back, and weft needs a switch "
            "between hosts; remove that cable, or model the pair as switch:2",
            end->record->id, record->id);
    end->far = far;
    return true;
}

bool weft_subnet_join(WeftSubnet *subnet, GError **error)
{
    for (guint i = 0; i < subnet->ends->len; i++)
        if (!join_end(subnet, subnet->ends->pdata[i], error))
            return false;
    return true;
}
