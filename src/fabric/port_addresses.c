#include "fabric/port_addresses.h"

#include "fabric/formats/subnet.h"
#include "fabric/names.h"

static WeftIdentity identify(GStringChunk *strings, const WeftRecord *record,
                             const WeftIdentity *port)
{
    return (WeftIdentity){
        .description = g_string_chunk_insert(strings, record->identity.description),
        .guid = record->identity.guid,
        .port_guid = port->port_guid ? port->port_guid : record->identity.guid,
        .lid = port->lid,
        .lmc = port->lmc,
    };
}

/* The switches are a listed subnet's first records. */
static WeftIdentity identify_far_end(GStringChunk *strings, const WeftSubnet *subnet,
                                     const WeftFabric *fabric, uint32_t port)
{
    const WeftRecord *near = subnet->records->pdata[fabric->ports[port].device];
    const WeftCableEnd *end =
        g_hash_table_lookup(near->ends, GUINT_TO_POINTER(weft_port_number(fabric, port)));
    return identify(strings, end->far->record, &end->far->identity);
}

WeftPortAddresses *weft_port_addresses_new(const WeftFabric *fabric, GError **error)
{
    /* A rate that has no name is no obstacle here. */
    g_autofree WeftLinkType *unstated = g_new0(WeftLinkType, fabric->link_type_count);
    WeftFabric plain = *fabric;
    plain.link_types = unstated;
    WeftText source = { .name = (char *)"the fabric" };
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(&source);
    if (!weft_subnet_list(subnet, &plain, true, error))
        return NULL;

    WeftPortAddresses *addresses = g_new(WeftPortAddresses, 1);
    uint32_t devices = weft_device_count(fabric);
    addresses->count = devices + (fabric->inventory ? fabric->inventory->attachments->len : 0);
    addresses->identities = g_new(WeftIdentity, addresses->count);
    addresses->strings = g_string_chunk_new(4096);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        const WeftRecord *record = subnet->records->pdata[at];
        addresses->identities[at] = identify(addresses->strings, record, &record->identity);
    }
    for (uint32_t i = fabric->switch_count; i < addresses->count; i++) {
        uint32_t port = i < devices ? fabric->ports[fabric->first_port[i]].peer
                                    : weft_attachment(fabric, i)->switch_port;
        addresses->identities[i] = identify_far_end(addresses->strings, subnet, fabric, port);
    }
    return addresses;
}

void weft_port_addresses_free(WeftPortAddresses *addresses)
{
    if (!addresses)
        return;
    g_free(addresses->identities);
    g_string_chunk_free(addresses->strings);
    g_free(addresses);
}
