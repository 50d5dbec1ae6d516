/* The GUIDs by which dumps and forwarding tables name a fabric's ports. */
#pragma once

#include "base/error.h"
#include "fabric/inventory.h"

typedef struct {
    /* Of each device, then of each attachment. Only the description, GUIDs, LID and LMC are set. */
    WeftIdentity *identities;
    uint32_t count;
    GStringChunk *strings;
} WeftPortAddresses;

/* GUIDs that the fabric lacks are those that it gets when written for ibsim. */
WeftPortAddresses *weft_port_addresses_new(const WeftFabric *fabric, GError **error);
void weft_port_addresses_free(WeftPortAddresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPortAddresses, weft_port_addresses_free)

static inline const WeftAttachment *weft_attachment(const WeftFabric *fabric, uint32_t address)
{
    return &g_array_index(fabric->inventory->attachments, WeftAttachment,
                          address - weft_device_count(fabric));
}
