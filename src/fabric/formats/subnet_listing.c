/* From the graph back to a subnet's records, for the writers of InfiniBand's formats. */
#include "base/memory.h"
#include "fabric/formats/subnet.h"
#include "fabric/names.h"

#include <string.h>

enum {
    MOST_PORTS = 254,
    LONGEST_DESCRIPTION = 63,
    /* ibsim gives a port its node's GUID plus its number. */
    GUID_STEP = 256,
};

/* The range for locally administered addresses, which no vendor uses. */
#define FIRST_INVENTED_GUID UINT64_C(0x0200000000000000)

typedef struct {
    const WeftFabric *fabric;
    WeftSubnet *subnet;
    bool plain_descriptions;
    uint64_t last_guid;
    WeftRecord **records; /* of each device */
} Lister;

static const char *keep(const Lister *lister, char *text)
{
    const char *kept = g_string_chunk_insert(lister->subnet->strings, text);
    g_free(text);
    return kept;
}

static const char *id_of(const Lister *lister, WeftRecordKind kind, uint64_t guid)
{
    return keep(lister, weft_record_id(kind, guid));
}

static const char *describe(const Lister *lister, WeftRecordKind kind, const WeftIdentity *identity)
{
    bool was_discovered = identity->guid && identity->description;
    g_autofree char *whole =
        weft_printable(was_discovered ? identity->description : identity->name);
    const char *end;
    g_utf8_validate_len(whole, MIN(strlen(whole), LONGEST_DESCRIPTION), &end);
    char *text = g_strstrip(g_strndup(whole, (size_t)(end - whole)));
    if (lister->plain_descriptions)
        g_strdelimit(text, "\"", '\'');
    /* Only its description tells an aggregation node from a host. */
    bool says_aggregation = g_str_has_suffix(text, WEFT_AGGREGATION_SUFFIX);
    if (kind == WEFT_RECORD_ADAPTER && says_aggregation)
        *strrchr(text, ' ') = '_';
    const char *description = keep(lister, text);
    return kind == WEFT_RECORD_AGGREGATION_NODE && !says_aggregation
               ? "SHARP" WEFT_AGGREGATION_SUFFIX
               : description;
}

static WeftRecord *record_with_guid(const Lister *lister, WeftRecordKind kind, uint64_t guid)
{
    return g_hash_table_lookup(lister->subnet->records_by_id, id_of(lister, kind, guid));
}

/* The ports of one adapter share a GUID, and so a record. */
static WeftRecord *record_for(Lister *lister, WeftRecordKind kind, WeftIdentity identity,
                              uint32_t port_count, GError **error)
{
    if (port_count > MOST_PORTS) {
        weft_refuse(error, "'%s' has %u ports, and an InfiniBand device has at most %d",
                    identity.name, port_count, MOST_PORTS);
        return NULL;
    }
    WeftRecord *known = record_with_guid(lister, kind, identity.guid);
    if (known && known->kind == kind && kind != WEFT_RECORD_SWITCH &&
        !g_hash_table_contains(known->ends, GUINT_TO_POINTER(identity.port_number))) {
        known->port_count = MAX(known->port_count, port_count);
        return known;
    }
    identity.description = describe(lister, kind, &identity);
    while (!identity.guid || record_with_guid(lister, kind, identity.guid))
        identity.guid = lister->last_guid += GUID_STEP;
    WeftRecord record = { .kind = kind,
                          .id = id_of(lister, kind, identity.guid),
                          .identity = identity,
                          .port_count = MAX(port_count, 1) };
    return weft_subnet_add_record(lister->subnet, record, error);
}

static WeftIdentity identity_of(const Lister *lister, uint32_t device)
{
    const WeftFabric *fabric = lister->fabric;
    if (fabric->inventory)
        return fabric->inventory->devices[device];
    WeftIdentity identity = { .name = keep(lister, weft_device_name(fabric, device)) };
    if (!weft_is_switch(fabric, device)) {
        identity.node = keep(lister, weft_host_node(fabric, device - fabric->switch_count));
        identity.host_class = weft_host_class(fabric, device - fabric->switch_count);
        identity.port_number = 1;
    }
    return identity;
}

static bool name_speed(WeftLinkType type, WeftLinkSpeed *speed, GError **error)
{
    *speed = type.named;
    return speed->width || type.bits_per_s == 0 || weft_name_link_speed(type.bits_per_s, speed) ||
           weft_refuse(error, "no InfiniBand link runs at %s; set a rate such as link.rate=4xEDR",
                       weft_format_rate(type.bits_per_s).text);
}

static WeftCableEnd switch_end(const Lister *lister, uint32_t port)
{
    return (WeftCableEnd){ .record = lister->records[lister->fabric->ports[port].device],
                           .identity.port_number = weft_port_number(lister->fabric, port) };
}

static bool add_cable(Lister *lister, uint32_t port, WeftCableEnd far, uint32_t link_type,
                      GError **error)
{
    return name_speed(lister->fabric->link_types[link_type], &far.speed, error) &&
           weft_subnet_add_cable(lister->subnet, far, switch_end(lister, port), error);
}

static bool add_endpoint(Lister *lister, WeftRecordKind kind, WeftIdentity identity,
                         uint32_t switch_port, uint32_t link_type, GError **error)
{
    WeftRecord *record = record_for(lister, kind, identity, identity.port_number, error);
    if (!record)
        return false;
    if (!identity.port_guid)
        identity.port_guid = record->identity.guid + identity.port_number;
    WeftCableEnd end = { .record = record, .identity = identity, .stated = identity };
    return add_cable(lister, switch_port, end, link_type, error);
}

static bool add_switches(Lister *lister, GError **error)
{
    const WeftFabric *fabric = lister->fabric;
    for (uint32_t device = 0; device < fabric->switch_count; device++) {
        WeftIdentity identity = identity_of(lister, device);
        lister->records[device] =
            record_for(lister, WEFT_RECORD_SWITCH, identity, weft_radix(fabric, device), error);
        if (!lister->records[device])
            return false;
        lister->records[device]->stated = identity;
    }
    uint32_t switch_ports = weft_host_port(fabric, 0);
    for (uint32_t port = 0; port < switch_ports; port++) {
        WeftPort at = fabric->ports[port];
        if (port < at.peer && at.peer < switch_ports &&
            !add_cable(lister, port, switch_end(lister, at.peer), at.link_type, error))
            return false;
    }
    return true;
}

static bool add_endpoints(Lister *lister, GError **error)
{
    const WeftFabric *fabric = lister->fabric;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        WeftPort port = fabric->ports[weft_host_port(fabric, host)];
        if (!add_endpoint(lister, WEFT_RECORD_ADAPTER, identity_of(lister, port.device), port.peer,
                          port.link_type, error))
            return false;
    }
    for (guint i = 0; fabric->inventory && i < fabric->inventory->attachments->len; i++) {
        WeftAttachment other = g_array_index(fabric->inventory->attachments, WeftAttachment, i);
        WeftRecordKind kind =
            other.kind == WEFT_ROUTER ? WEFT_RECORD_ROUTER : WEFT_RECORD_AGGREGATION_NODE;
        if (!add_endpoint(lister, kind, other.identity, other.switch_port, other.link_type, error))
            return false;
    }
    return true;
}

bool weft_subnet_list(WeftSubnet *subnet, const WeftFabric *fabric, bool plain_descriptions,
                      GError **error)
{
    const double bytes_a_port = 1000; /* with its share of the records, and of the text */
    if (!weft_memory_check(fabric->port_count * bytes_a_port, "listing the fabric", error))
        return false;
    g_autofree WeftRecord **records = g_new0(WeftRecord *, fabric->switch_count);
    Lister lister = { fabric, subnet, plain_descriptions, FIRST_INVENTED_GUID, records };
    return add_switches(&lister, error) && add_endpoints(&lister, error) &&
           weft_subnet_join(subnet, error);
}
