/* Descriptions repeat and may be blank, so names and nodes have to be derived with care. */
#include "fabric/formats/subnet.h"

#include <string.h>

enum {
    MOST_ADAPTERS_IN_A_NODE = 16,
};

typedef struct {
    GStringChunk *strings;
    GHashTable *uses;  /* of each description */
    GHashTable *taken; /* names */
    GRegex *factory_description;
} Namer;

static const char *description_or_id(const WeftRecord *record)
{
    const char *description = record->identity.description;
    return description && *description ? description : record->id;
}

static guint uses_of(const Namer *namer, const char *description)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(namer->uses, description));
}

/* `port_number` is 0 unless the name must tell the ports of one adapter apart. */
static const char *unique_name(Namer *namer, const WeftRecord *record, uint32_t port_number)
{
    g_autoptr(GString) name = g_string_new(description_or_id(record));
    bool reads_as_host_number =
        record->kind == WEFT_RECORD_ADAPTER && strspn(name->str, "0123456789") == name->len;
    if (uses_of(namer, name->str) > 1 || reads_as_host_number)
        g_string_append_printf(name, " %s", record->id);
    if (port_number)
        g_string_append_printf(name, " port %u", port_number);
    while (g_hash_table_contains(namer->taken, name->str))
        g_string_append_c(name, '+');
    char *kept = g_string_chunk_insert(namer->strings, name->str);
    g_hash_table_add(namer->taken, kept);
    return kept;
}

static bool names_no_machine(const Namer *namer, const WeftRecord *adapter)
{
    const char *description = description_or_id(adapter);
    return description == adapter->id ||
           g_regex_match(namer->factory_description, description, 0, NULL);
}

/* No machine has two of "mlx5_0". A bare name may be that of all its adapters, unless they are too
 * many or share a switch. */
static void part_namesakes(const Namer *namer, const WeftSubnet *subnet)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) parted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < subnet->ends->len; i++) {
        const WeftCableEnd *end = subnet->ends->pdata[i];
        const char *description = description_or_id(end->record);
        guint uses = uses_of(namer, description);
        if (end->record->kind != WEFT_RECORD_ADAPTER || uses < 2 || end->record->is_renamed ||
            names_no_machine(namer, end->record))
            continue;
        char *place = g_strjoin("\n", description, end->far_id, NULL);
        const WeftRecord *neighbour = g_hash_table_lookup(places, place);
        g_hash_table_insert(places, place, end->record);
        if (strpbrk(description, " \t") || uses > MOST_ADAPTERS_IN_A_NODE ||
            (neighbour && neighbour != end->record))
            g_hash_table_add(parted, (char *)description);
    }
    for (guint i = 0; i < subnet->records->len; i++) {
        WeftRecord *record = subnet->records->pdata[i];
        record->is_alone =
            !record->is_renamed && g_hash_table_contains(parted, description_or_id(record));
    }
}

static const char *node_name(Namer *namer, const WeftRecord *adapter)
{
    const char *description = description_or_id(adapter);
    if (adapter->is_alone || names_no_machine(namer, adapter))
        return adapter->id;
    return g_string_chunk_insert_len(namer->strings, description,
                                     (gssize)strcspn(description, " \t"));
}

/* A map holds adapters' GUIDs, and some dumps only their ports'. An adapter's GUID is its port's
 * or, unless another port has that one, its port's less the port's number. */
static const char *name_by_port(WeftNameMap *map, const WeftCableEnd *end, GHashTable *port_guids)
{
    uint64_t guid = end->identity.port_guid, base = guid - end->identity.port_number;
    const char *name = weft_name_map_find(map, guid);
    if (name || !guid || g_hash_table_contains(port_guids, &base))
        return name;
    return weft_name_map_find(map, base);
}

static void apply_name_map(const WeftSubnet *subnet)
{
    g_autoptr(GHashTable) port_guids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < subnet->ends->len; i++)
        g_hash_table_add(port_guids, &((WeftCableEnd *)subnet->ends->pdata[i])->identity.port_guid);
    for (guint i = 0; i < subnet->ends->len; i++) {
        WeftCableEnd *end = subnet->ends->pdata[i];
        WeftRecord *record = end->record;
        const char *name = record->identity.guid
                               ? weft_name_map_find(subnet->names, record->identity.guid)
                               : name_by_port(subnet->names, end, port_guids);
        if (name) {
            record->identity.description = name;
            record->is_renamed = true;
            record->stated.name = end->stated.name = end->stated.node = NULL;
        }
    }
}

void weft_subnet_name(WeftSubnet *subnet)
{
    if (subnet->names)
        apply_name_map(subnet);
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRegex) factory_description =
        g_regex_new(WEFT_FACTORY_DESCRIPTION, G_REGEX_RAW, 0, NULL);
    Namer namer = { subnet->strings, uses, taken, factory_description };
    for (guint i = 0; i < subnet->records->len; i++) {
        const char *description = description_or_id(subnet->records->pdata[i]);
        g_hash_table_insert(uses, (char *)description,
                            GUINT_TO_POINTER(uses_of(&namer, description) + 1));
    }
    part_namesakes(&namer, subnet);
    for (guint i = 0; i < subnet->records->len; i++) {
        WeftRecord *record = subnet->records->pdata[i];
        if (record->kind == WEFT_RECORD_SWITCH)
            record->identity.name = unique_name(&namer, record, 0);
    }
    for (guint i = 0; i < subnet->ends->len; i++) {
        WeftCableEnd *end = subnet->ends->pdata[i];
        if (end->record->kind == WEFT_RECORD_SWITCH)
            continue;
        bool several = g_hash_table_size(end->record->ends) > 1;
        end->identity.name =
            unique_name(&namer, end->record, several ? end->identity.port_number : 0);
        if (end->record->kind == WEFT_RECORD_ADAPTER)
            end->identity.node = node_name(&namer, end->record);
    }
}
