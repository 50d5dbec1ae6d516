/* A packet's headers, as fields. They become bytes only for a capture. */
#pragma once

#include "network/packet.h"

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
    WEFT_IB_MAD_BYTES = 256,
    WEFT_IB_MAD_DATA_BYTES = 64,    /* of a subnet management packet */
    WEFT_IB_MAX_DIRECTED_HOPS = 47, /* of the 63 on the wire, so that a packet fits 256 bytes */
    WEFT_IB_SERVICE_LEVELS = 16,
    WEFT_IB_MANAGEMENT_VL = 15,

    WEFT_IB_LAST_UNICAST_LID = 0xbfff,
    WEFT_IB_FIRST_MULTICAST_LID = 0xc000,
    WEFT_IB_PERMISSIVE_LID = 0xffff,
    WEFT_IB_DEFAULT_PKEY = 0xffff,
    WEFT_IB_MULTICAST_QP = 0xffffff,
};

/* An opcode is one of these plus an operation. Raw packets have no transport header. */
typedef enum {
    WEFT_IB_RC = 0x00,
    WEFT_IB_UC = 0x20,
    WEFT_IB_RD = 0x40,
    WEFT_IB_UD = 0x60,
    WEFT_IB_CNP = 0x80,
    WEFT_IB_SERVICE_MASK = 0xe0,
} WeftIbService;

typedef enum {
    WEFT_IB_SEND_FIRST,
    WEFT_IB_SEND_MIDDLE,
    WEFT_IB_SEND_LAST,
    WEFT_IB_SEND_LAST_IMMEDIATE,
    WEFT_IB_SEND_ONLY,
    WEFT_IB_SEND_ONLY_IMMEDIATE,
    WEFT_IB_WRITE_FIRST,
    WEFT_IB_WRITE_MIDDLE,
    WEFT_IB_WRITE_LAST,
    WEFT_IB_WRITE_LAST_IMMEDIATE,
    WEFT_IB_WRITE_ONLY,
    WEFT_IB_WRITE_ONLY_IMMEDIATE,
    WEFT_IB_READ_REQUEST,
    WEFT_IB_READ_RESPONSE_FIRST,
    WEFT_IB_READ_RESPONSE_MIDDLE,
    WEFT_IB_READ_RESPONSE_LAST,
    WEFT_IB_READ_RESPONSE_ONLY,
    WEFT_IB_ACK,
    WEFT_IB_ATOMIC_ACK,
    WEFT_IB_COMPARE_SWAP,
    WEFT_IB_FETCH_ADD,
} WeftIbOperation;

typedef struct {
    uint32_t ee_context;       /* RDETH */
    uint32_t q_key;            /* DETH */
    uint32_t immediate;        /* ImmDt */
    uint32_t msn;              /* AETH */
    uint32_t r_key, dma_bytes; /* RETH, AtomicETH */
    uint64_t address;
    uint64_t swap_or_add, compare; /* an atomic ACK has the original value in the first */
} WeftIbExtendedHeaders;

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
    /* A datagram has no envelope and takes its room, which keeps a packet to 256 bytes. */
    union {
        struct {
            WeftEnvelope envelope; /* that of the packet's WeftPacketExtra */
            WeftIbExtendedHeaders extended;
        };
        WeftIbMad mad;
    };
    uint32_t destination_qp, source_qp, psn;
    uint16_t dlid, slid, pkey;
    uint16_t payload_bytes;  /* without padding */
    uint16_t more_receivers; /* than one, that a multicast packet has yet to reach */
    uint8_t routers_crossed; /* each has lowered the GRH's hop limit */
    uint8_t opcode, sl;
    uint8_t syndrome;      /* AETH */
    uint8_t traffic_class; /* of the scenario */
    uint8_t defect;        /* injected, for a receiver's check to find */
    bool has_grh : 1, is_raw : 1, is_mad : 1, is_vl15 : 1, wants_ack : 1, fecn : 1, becn : 1;
    bool is_part : 1; /* see WeftIbWork */
} WeftIbHeader;

enum {
    WEFT_IB_HEADER_OFFSET = sizeof(WeftPacket) + offsetof(WeftPacketExtra, envelope),
    WEFT_IB_PACKET_BYTES = WEFT_IB_HEADER_OFFSET + sizeof(WeftIbHeader),
};

static inline WeftIbHeader *weft_ib_header(const WeftPacket *packet)
{
    return (void *)((char *)packet + WEFT_IB_HEADER_OFFSET);
}

static inline bool weft_ib_is_multicast(const WeftIbHeader *header)
{
    return header->dlid >= WEFT_IB_FIRST_MULTICAST_LID && header->dlid != WEFT_IB_PERMISSIVE_LID;
}

/* The extended headers that an opcode carries, in their order on the wire. */
typedef struct {
    bool rdeth : 1, deth : 1, reth : 1, atomic_eth : 1, aeth : 1, atomic_ack_eth : 1, immediate : 1;
} WeftIbLayout;

WeftIbLayout weft_ib_layout(uint8_t opcode);

/* What the packet takes of a link: headers, padded payload, CRCs and delimiters. */
uint32_t weft_ib_wire_bytes(const WeftIbHeader *header);
