/* A packet's headers, as fields. They become bytes only for a capture. */
#pragma once

#include "transport/rdma/header.h"

enum {
    WEFT_IB_LRH_BYTES = 8,
    WEFT_IB_GRH_BYTES = 40,
    WEFT_IB_BTH_BYTES = 12,
    WEFT_IB_ICRC_BYTES = 4,
    WEFT_IB_VCRC_BYTES = 2,
    WEFT_IB_DELIMITER_BYTES = 2,
    WEFT_IB_LOCAL_OVERHEAD_BYTES = WEFT_IB_LRH_BYTES + WEFT_IB_BTH_BYTES + WEFT_IB_ICRC_BYTES +
                                   WEFT_IB_VCRC_BYTES + WEFT_IB_DELIMITER_BYTES,
    WEFT_IB_CREDIT_BLOCK_BYTES = 64,
    WEFT_IB_MOST_CREDIT_BYTES = 2048 * WEFT_IB_CREDIT_BLOCK_BYTES,
    WEFT_IB_MAD_BYTES = 256,
    WEFT_IB_MAD_DATA_BYTES = 64,    /* of a subnet management packet */
    WEFT_IB_MAX_DIRECTED_HOPS = 47, /* of the 63 on the wire, so that a packet fits 256 bytes */
    WEFT_IB_SERVICE_LEVELS = 16,
    WEFT_IB_MANAGEMENT_VL = 15,

    WEFT_IB_LAST_UNICAST_LID = 0xbfff,
    WEFT_IB_FIRST_MULTICAST_LID = 0xc000,
    WEFT_IB_PERMISSIVE_LID = 0xffff,
    WEFT_IB_DEFAULT_PKEY = 0xffff,
};

/* A management datagram, which is a UD send to queue pair 0 or 1. */
typedef struct {
    uint32_t transaction, modifier;
    uint16_t attribute, status;
    uint8_t management_class, method, hop_pointer, hop_count;
    uint8_t path[WEFT_IB_MAX_DIRECTED_HOPS + 1]; /* port numbers, from index 1 */
    uint8_t data[WEFT_IB_MAD_DATA_BYTES];
} WeftIbMad;

/* With a GRH, the GIDs are those of the packet's source and destination hosts, or of its group. */
typedef struct {
    union {
        WeftRdmaDetails details;
        WeftIbMad mad; /* in its `datagram` */
    };
    WeftRdmaHeader rdma;
    uint16_t dlid, slid, pkey;
    uint8_t sl;
    uint8_t routers_crossed; /* each has lowered the GRH's hop limit */
    uint8_t defect;          /* injected, for a receiver's check to find */
    bool has_grh : 1, is_mad : 1, is_vl15 : 1;
} WeftIbHeader;

G_STATIC_ASSERT(sizeof(WeftIbMad) <= WEFT_RDMA_DATAGRAM_BYTES);
G_STATIC_ASSERT(WEFT_RDMA_DETAILS_OFFSET + offsetof(WeftIbHeader, rdma) ==
                WEFT_RDMA_LONG_HEADER_OFFSET);
G_STATIC_ASSERT(WEFT_RDMA_DETAILS_OFFSET + sizeof(WeftIbHeader) <= WEFT_RDMA_LONG_PACKET_BYTES);

/* Only a long packet has one. */
static inline WeftIbHeader *weft_ib_header(const WeftPacket *packet)
{
    return (void *)((char *)packet + WEFT_RDMA_DETAILS_OFFSET);
}

static inline bool weft_ib_is_multicast(const WeftIbHeader *header)
{
    return header->dlid >= WEFT_IB_FIRST_MULTICAST_LID && header->dlid != WEFT_IB_PERMISSIVE_LID;
}

/* What a packet without a GRH takes of a link: headers, padded payload, CRCs and delimiters. */
uint32_t weft_ib_local_wire_bytes(const WeftRdmaHeader *header);

static inline uint32_t weft_ib_wire_bytes(const WeftIbHeader *header)
{
    bool has_grh = header->has_grh && !header->rdma.is_raw;
    return weft_ib_local_wire_bytes(&header->rdma) + (has_grh ? WEFT_IB_GRH_BYTES : 0);
}
