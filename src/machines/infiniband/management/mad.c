#include "machines/infiniband/management/mad.h"

#define FIRST_GUID UINT64_C(0x0200000000000100)

enum {
    GUID_STEP = 256,
};

uint64_t weft_ib_mad_get(const WeftIbMad *mad, unsigned field)
{
    uint64_t value = 0;
    for (unsigned bit = field >> 8, end = bit + (field & 0xff); bit < end; bit++)
        value = value << 1 | (mad->data[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

void weft_ib_mad_set(WeftIbMad *mad, unsigned field, uint64_t value)
{
    unsigned first = field >> 8, bits = field & 0xff;
    value = MIN(value, UINT64_MAX >> (64 - bits));
    for (unsigned bit = first + bits; bit-- > first; value >>= 1) {
        unsigned mask = 0x80u >> bit % 8;
        mad->data[bit / 8] = (uint8_t)((mad->data[bit / 8] & ~mask) | (value & 1 ? mask : 0));
    }
}

WeftIbHeader weft_ib_mad_header(const WeftIbMad *mad, uint16_t slid, uint16_t dlid)
{
    bool is_directed = mad->management_class == WEFT_IB_CLASS_DIRECTED;
    bool is_for_subnet = is_directed || mad->management_class == WEFT_IB_CLASS_SUBNET;
    WeftIbHeader header = {
        .details.destination_qp = !is_for_subnet,
        .details.source_qp = !is_for_subnet,
        .dlid = is_directed ? WEFT_IB_PERMISSIVE_LID : dlid,
        .slid = is_directed ? WEFT_IB_PERMISSIVE_LID : slid,
        .pkey = WEFT_IB_DEFAULT_PKEY,
        .rdma.payload_bytes = WEFT_IB_MAD_BYTES,
        .rdma.opcode = WEFT_RDMA_UD + WEFT_RDMA_SEND_ONLY,
        .is_mad = true,
        .is_vl15 = is_for_subnet,
    };
    header.mad = *mad;
    return header;
}

uint32_t weft_ib_return_port(const WeftFabric *fabric, uint32_t host, const WeftIbMad *mad,
                             uint32_t hops)
{
    uint32_t port = weft_host_port(fabric, host);
    for (uint32_t hop = 1; hop <= hops; hop++)
        port =
            fabric->ports[fabric->first_port[fabric->ports[port].device] + mad->path[hop] - 1].peer;
    return port;
}

uint64_t weft_ib_node_guid(uint32_t device)
{
    return FIRST_GUID + (uint64_t)device * GUID_STEP;
}

uint32_t weft_ib_device_with_guid(uint64_t guid)
{
    return (uint32_t)((guid - FIRST_GUID) / GUID_STEP);
}
