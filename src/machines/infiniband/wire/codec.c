#include "machines/infiniband/wire/codec.h"

#include "machines/capture/fields.h"
#include "machines/infiniband/management/mad.h"
#include "machines/infiniband/wire/crc.h"

enum {
    NEXT_IS_RAW = 0,
    NEXT_IS_RAW_IPV6 = 1,
    NEXT_IS_BTH = 2,
    NEXT_IS_GRH = 3,
    GRH_VERSION = 6,
    GRH_NEXT_IS_BTH = 0x1b,

    MAD_VERSION = 1,
    MAD_METHOD_RESPONSE = 0x80,
    MAD_STATUS_RETURNING = 0x8000,
    MAD_DATA_AT = 64,
    MAD_PATH_AT = 128,
};

/* What the headers say of the packet's own shape. */
typedef struct {
    uint8_t next_header, pad_bytes;
    uint16_t words;        /* from the LRH up to the VCRC */
    uint16_t routed_bytes; /* from the BTH up to the VCRC */
} Shape;

static void walk_lrh(WeftCursor *cursor, WeftIbFrame *frame, Shape *shape)
{
    WEFT_CARRY(4, frame->vl);
    weft_reserved(cursor, 4); /* version 0 */
    WEFT_CARRY(4, frame->header.sl);
    weft_reserved(cursor, 2);
    WEFT_CARRY(2, shape->next_header);
    WEFT_CARRY(16, frame->header.dlid);
    weft_reserved(cursor, 5);
    WEFT_CARRY(11, shape->words);
    WEFT_CARRY(16, frame->header.slid);
}

static void walk_grh(WeftCursor *cursor, WeftIbFrame *frame, Shape *shape)
{
    weft_field(cursor, 4, GRH_VERSION);
    WEFT_CARRY(8, frame->grh.traffic_class);
    WEFT_CARRY(20, frame->grh.flow_label);
    WEFT_CARRY(16, shape->routed_bytes);
    weft_field(cursor, 8, GRH_NEXT_IS_BTH);
    WEFT_CARRY(8, frame->grh.hop_limit);
    WEFT_CARRY(64, frame->grh.source.prefix);
    WEFT_CARRY(64, frame->grh.source.guid);
    WEFT_CARRY(64, frame->grh.destination.prefix);
    WEFT_CARRY(64, frame->grh.destination.guid);
}

/* Returns where the payload starts. */
static size_t walk_headers(WeftCursor *cursor, WeftIbFrame *frame, Shape *shape)
{
    walk_lrh(cursor, frame, shape);
    frame->header.rdma.is_raw = shape->next_header < NEXT_IS_BTH;
    frame->header.has_grh = shape->next_header == NEXT_IS_GRH;
    if (frame->header.rdma.is_raw) {
        weft_reserved(cursor, 16);
        WEFT_CARRY(16, frame->ether_type);
        return cursor->bit / 8;
    }
    if (frame->header.has_grh)
        walk_grh(cursor, frame, shape);
    WeftIbHeader *header = &frame->header;
    WeftBthExtras extras = { header->pkey, shape->pad_bytes, frame->is_solicited,
                             frame->is_migrated };
    weft_walk_transport_headers(cursor, &header->rdma, &header->details, &extras);
    header->pkey = extras.pkey;
    shape->pad_bytes = extras.pad_bytes;
    frame->is_solicited = extras.is_solicited;
    frame->is_migrated = extras.is_migrated;
    return cursor->bit / 8;
}

static Shape shape_of(const WeftIbHeader *header)
{
    uint32_t bytes = weft_ib_wire_bytes(header) - WEFT_IB_DELIMITER_BYTES - WEFT_IB_VCRC_BYTES;
    uint8_t before_transport = header->has_grh ? NEXT_IS_GRH : NEXT_IS_BTH;
    return (Shape){
        .next_header = header->rdma.is_raw ? NEXT_IS_RAW : before_transport,
        .pad_bytes = (uint8_t)(-header->rdma.payload_bytes & 3),
        .words = (uint16_t)(bytes / 4),
        .routed_bytes = (uint16_t)(bytes - WEFT_IB_LRH_BYTES - WEFT_IB_GRH_BYTES),
    };
}

size_t weft_ib_encode(const WeftIbFrame *frame, uint8_t bytes[static WEFT_IB_MAX_FRAME_BYTES])
{
    Shape shape = shape_of(&frame->header);
    size_t vcrc_at = 4 * (size_t)shape.words, icrc_at = vcrc_at - WEFT_IB_ICRC_BYTES;
    memset(bytes, 0, vcrc_at);
    WeftIbFrame walked = *frame;
    size_t payload_at = walk_headers(&(WeftCursor){ .out = bytes }, &walked, &shape);
    memcpy(bytes + payload_at, frame->payload, frame->header.rdma.payload_bytes);
    if (!frame->header.rdma.is_raw) {
        uint32_t icrc = GUINT32_TO_LE(weft_ib_icrc(bytes, icrc_at, frame->header.has_grh));
        memcpy(bytes + icrc_at, &icrc, sizeof icrc);
    }
    uint16_t vcrc = GUINT16_TO_LE(weft_ib_vcrc(bytes, vcrc_at));
    memcpy(bytes + vcrc_at, &vcrc, sizeof vcrc);
    return vcrc_at + sizeof vcrc;
}

static bool is_known(uint8_t opcode)
{
    unsigned operation = opcode & ~(unsigned)WEFT_RDMA_SERVICE_MASK;
    switch (opcode & WEFT_RDMA_SERVICE_MASK) {
    case WEFT_RDMA_RC:
    case WEFT_RDMA_RD:
        return operation <= WEFT_RDMA_FETCH_ADD;
    case WEFT_RDMA_UC:
        return operation <= WEFT_RDMA_WRITE_ONLY_IMMEDIATE;
    case WEFT_RDMA_UD:
        return operation == WEFT_RDMA_SEND_ONLY || operation == WEFT_RDMA_SEND_ONLY_IMMEDIATE;
    default:
        return opcode == WEFT_RDMA_CNP;
    }
}

static bool check_crcs(const uint8_t *bytes, size_t vcrc_at, const WeftIbHeader *header,
                       GError **error)
{
    uint16_t vcrc = GUINT16_TO_LE(weft_ib_vcrc(bytes, vcrc_at));
    if (memcmp(bytes + vcrc_at, &vcrc, sizeof vcrc) != 0)
        return weft_refuse(error, "the packet's VCRC is wrong");
    if (header->rdma.is_raw)
        return true;
    size_t icrc_at = vcrc_at - WEFT_IB_ICRC_BYTES;
    uint32_t icrc = GUINT32_TO_LE(weft_ib_icrc(bytes, icrc_at, header->has_grh));
    return memcmp(bytes + icrc_at, &icrc, sizeof icrc) == 0 ||
           weft_refuse(error, "the packet's ICRC is wrong");
}

bool weft_ib_decode(const uint8_t *bytes, size_t length, WeftIbFrame *frame, GError **error)
{
    /* The headers of a packet that was cut short read as zeros. */
    uint8_t whole[WEFT_IB_MAX_FRAME_BYTES] = { 0 };
    memcpy(whole, bytes, MIN(length, sizeof whole));
    *frame = (WeftIbFrame){ 0 };
    Shape shape = { 0 };
    WeftIbHeader *header = &frame->header;
    size_t payload_at = walk_headers(&(WeftCursor){ .in = whole }, frame, &shape);
    if (shape.next_header == NEXT_IS_RAW_IPV6 || !is_known(header->rdma.opcode))
        return weft_refuse(error, "the packet is of a kind that the model does not have");

    size_t vcrc_at = 4 * (size_t)shape.words;
    size_t overhead = payload_at + shape.pad_bytes + (header->rdma.is_raw ? 0 : WEFT_IB_ICRC_BYTES);
    if (length != vcrc_at + WEFT_IB_VCRC_BYTES || vcrc_at < overhead ||
        vcrc_at - overhead > WEFT_IB_MAX_PAYLOAD_BYTES ||
        (header->has_grh && shape.routed_bytes != vcrc_at - WEFT_IB_LRH_BYTES - WEFT_IB_GRH_BYTES))
        return weft_refuse(error, "the packet's length, %zu bytes, disagrees with its headers",
                           length);
    header->rdma.payload_bytes = (uint16_t)(vcrc_at - overhead);
    header->is_vl15 = frame->vl == WEFT_IB_MANAGEMENT_VL;
    memcpy(frame->payload, whole + payload_at, header->rdma.payload_bytes);
    return check_crcs(whole, vcrc_at, header, error);
}

void weft_ib_encode_mad(const WeftIbMad *mad, uint8_t payload[static WEFT_IB_MAD_BYTES])
{
    bool is_directed = mad->management_class == WEFT_IB_CLASS_DIRECTED;
    bool is_returning = is_directed && mad->method & MAD_METHOD_RESPONSE;
    memset(payload, 0, WEFT_IB_MAD_BYTES);
    WeftCursor *cursor = &(WeftCursor){ .out = payload };
    weft_field(cursor, 8, MAD_VERSION);
    weft_field(cursor, 8, mad->management_class);
    weft_field(cursor, 8, MAD_VERSION);
    weft_field(cursor, 8, mad->method);
    weft_field(cursor, 16, mad->status | (is_returning ? MAD_STATUS_RETURNING : 0u));
    weft_field(cursor, 8, is_directed ? mad->hop_pointer : 0);
    weft_field(cursor, 8, is_directed ? mad->hop_count : 0);
    weft_field(cursor, 64, mad->transaction);
    weft_field(cursor, 16, mad->attribute);
    weft_reserved(cursor, 16);
    weft_field(cursor, 32, mad->modifier);
    memcpy(payload + MAD_DATA_AT, mad->data, sizeof mad->data);
    if (!is_directed)
        return;
    weft_reserved(cursor, 64); /* no M_Key */
    /* The route is directed from end to end, so neither end has a LID. */
    weft_field(cursor, 16, WEFT_IB_PERMISSIVE_LID);
    weft_field(cursor, 16, WEFT_IB_PERMISSIVE_LID);
    memcpy(payload + MAD_PATH_AT, mad->path, sizeof mad->path);
}
