#include "machines/ethernet/frames.h"

#include "machines/capture/fields.h"

#include <zlib.h>

enum {
    SHORTEST_BYTES = 60,
    IP_AT = 14,
    UDP_AT = IP_AT + 20,
    BTH_AT = UDP_AT + 8,

    ETHER_TYPE_IPV4 = 0x0800,
    ETHER_TYPE_MAC_CONTROL = 0x8808,
    IP_VERSION_AND_WORDS = 0x45,
    IP_DONT_FRAGMENT = 0x4000,
    IP_PROTOCOL_UDP = 17,
    IP_CHECKSUM_AT = IP_AT + 10,
    ROCE_UDP_PORT = 4791,
    ROCE_CNP_OPCODE = 0x81,
    DEFAULT_PKEY = 0xffff,
    PFC_OPCODE = 0x0101,
    LONGEST_PAUSE_QUANTA = 0xffff,
};

#define MAC_CONTROL_ADDRESS UINT64_C(0x0180c2000001)

static void put_ethernet(WeftCursor *cursor, uint64_t to, uint64_t from, unsigned type)
{
    weft_field(cursor, 48, to);
    weft_field(cursor, 48, from);
    weft_field(cursor, 16, type);
}

static void put_ip(WeftCursor *cursor, const WeftRoceFrame *frame, size_t end)
{
    weft_field(cursor, 8, IP_VERSION_AND_WORDS);
    weft_field(cursor, 6, frame->dscp);
    weft_field(cursor, 2, frame->ecn);
    weft_field(cursor, 16, end - IP_AT);
    weft_reserved(cursor, 16); /* what is never fragmented needs no identity */
    weft_field(cursor, 16, IP_DONT_FRAGMENT);
    weft_field(cursor, 8, frame->time_to_live);
    weft_field(cursor, 8, IP_PROTOCOL_UDP);
    weft_reserved(cursor, 16);
    weft_field(cursor, 32, frame->source_ip);
    weft_field(cursor, 32, frame->destination_ip);
    uint32_t sum = 0;
    for (size_t at = IP_AT; at < UDP_AT; at += 2)
        sum += (uint32_t)cursor->out[at] << 8 | cursor->out[at + 1];
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    weft_field(&(WeftCursor){ .out = cursor->out, .bit = (size_t)8 * IP_CHECKSUM_AT }, 16, ~sum);
}

/* Ones stand for the LRH that is not there, and for all that a switch may change: the DSCP and ECN,
 * the time to live, both checksums, and the BTH's congestion bits. */
static uint32_t invariant_crc(const uint8_t *bytes, size_t end)
{
    static const size_t variant[] = { IP_AT + 1,  IP_AT + 8,  IP_CHECKSUM_AT, IP_CHECKSUM_AT + 1,
                                      UDP_AT + 6, UDP_AT + 7, BTH_AT + 4 };
    const size_t lrh_at = IP_AT - 8;
    uint8_t masked[BTH_AT + WEFT_ROCE_BTH_BYTES];
    memcpy(masked, bytes, sizeof masked);
    memset(masked, 0xff, IP_AT);
    for (size_t i = 0; i < G_N_ELEMENTS(variant); i++)
        masked[variant[i]] = 0xff;
    return (uint32_t)crc32_z(crc32_z(0, masked + lrh_at, sizeof masked - lrh_at),
                             bytes + sizeof masked, end - sizeof masked);
}

/* Returns where the ICRC goes. */
static size_t put_transport(WeftRoceFrame *frame, uint8_t *bytes)
{
    WeftRdmaHeader *header = &frame->header;
    bool is_cnp = header->opcode == WEFT_RDMA_CNP;
    /* The IP header carries the mark, and only a CNP has the bit that answers it. */
    header->fecn = false;
    header->becn |= is_cnp;
    WeftCursor cursor = { .out = bytes + BTH_AT };
    WeftBthExtras extras = { DEFAULT_PKEY, .pad_bytes = -header->payload_bytes & 3 };
    weft_walk_transport_headers(&cursor, header, &frame->details, &extras);
    size_t payload_at = BTH_AT + cursor.bit / 8;
    if (is_cnp) {
        bytes[BTH_AT] = ROCE_CNP_OPCODE;
        return payload_at + WEFT_ROCE_CNP_RESERVED_BYTES;
    }
    memset(bytes + payload_at, WEFT_FILLER, header->payload_bytes);
    return payload_at + weft_rdma_padded_bytes(header);
}

size_t weft_encode_roce(WeftRoceFrame frame, uint8_t bytes[static WEFT_MOST_FRAME_BYTES])
{
    memset(bytes, 0, WEFT_MOST_FRAME_BYTES);
    size_t icrc_at = put_transport(&frame, bytes), end = icrc_at + WEFT_ROCE_ICRC_BYTES;
    WeftCursor cursor = { .out = bytes };
    put_ethernet(&cursor, frame.destination_mac, frame.source_mac, ETHER_TYPE_IPV4);
    put_ip(&cursor, &frame, end);
    weft_field(&cursor, 16, frame.source_port);
    weft_field(&cursor, 16, ROCE_UDP_PORT);
    weft_field(&cursor, 16, end - UDP_AT);
    uint32_t icrc = GUINT32_TO_LE(invariant_crc(bytes, icrc_at));
    memcpy(bytes + icrc_at, &icrc, sizeof icrc);
    return MAX(end, SHORTEST_BYTES);
}

size_t weft_encode_pause(uint64_t source_mac, WeftPauseNews news,
                         uint8_t bytes[static WEFT_MOST_FRAME_BYTES])
{
    memset(bytes, 0, SHORTEST_BYTES);
    WeftCursor cursor = { .out = bytes };
    put_ethernet(&cursor, MAC_CONTROL_ADDRESS, source_mac, ETHER_TYPE_MAC_CONTROL);
    weft_field(&cursor, 16, PFC_OPCODE);
    weft_field(&cursor, 16, news.paused | news.resumed);
    for (unsigned class = 0; class < WEFT_PFC_CLASSES; class ++)
        weft_field(&cursor, 16, news.paused >> class & 1 ? LONGEST_PAUSE_QUANTA : 0);
    return SHORTEST_BYTES;
}
