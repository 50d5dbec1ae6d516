#include "machines/capture/fields.h"

uint64_t weft_field(WeftCursor *cursor, unsigned width, uint64_t value)
{
    uint64_t carried = 0;
    for (; width > 0; width--, cursor->bit++) {
        size_t byte = cursor->bit / 8, shift = 7 - cursor->bit % 8;
        uint64_t bit =
            (cursor->in ? (uint64_t)cursor->in[byte] >> shift : value >> (width - 1)) & 1;
        if (cursor->out)
            cursor->out[byte] |= (uint8_t)(bit << shift);
        carried = carried << 1 | bit;
    }
    return carried;
}

static void walk_bth(WeftCursor *cursor, WeftRdmaHeader *header, WeftRdmaDetails *details,
                     WeftBthExtras *extras)
{
    WEFT_CARRY(8, header->opcode);
    WEFT_CARRY_FLAG(extras->is_solicited);
    WEFT_CARRY_FLAG(extras->is_migrated);
    WEFT_CARRY(2, extras->pad_bytes);
    weft_reserved(cursor, 4); /* version 0 */
    WEFT_CARRY(16, extras->pkey);
    WEFT_CARRY_FLAG(header->fecn);
    WEFT_CARRY_FLAG(header->becn);
    weft_reserved(cursor, 6);
    WEFT_CARRY(24, details->destination_qp);
    WEFT_CARRY_FLAG(header->wants_ack);
    weft_reserved(cursor, 7);
    header->psn = weft_field(cursor, 24, header->psn) & 0xffffff;
}

static void walk_extended_headers(WeftCursor *cursor, WeftRdmaHeader *header,
                                  WeftRdmaDetails *details)
{
    WeftRdmaLayout has = weft_rdma_layout(header->opcode);
    WeftRdmaExtendedHeaders *extended = &details->extended;
    if (has.rdeth) {
        weft_reserved(cursor, 8);
        WEFT_CARRY(24, extended->ee_context);
    }
    if (has.deth) {
        WEFT_CARRY(32, extended->q_key);
        weft_reserved(cursor, 8);
        WEFT_CARRY(24, details->source_qp);
    }
    if (has.reth || has.atomic_eth) {
        WEFT_CARRY(64, extended->address);
        WEFT_CARRY(32, extended->r_key);
    }
    if (has.reth)
        WEFT_CARRY(32, extended->dma_bytes);
    if (has.aeth) {
        WEFT_CARRY(8, header->syndrome);
        WEFT_CARRY(24, extended->msn);
    }
    if (has.atomic_eth || has.atomic_ack_eth)
        WEFT_CARRY(64, extended->swap_or_add);
    if (has.atomic_eth)
        WEFT_CARRY(64, extended->compare);
    if (has.immediate)
        WEFT_CARRY(32, extended->immediate);
}

void weft_walk_transport_headers(WeftCursor *cursor, WeftRdmaHeader *header,
                                 WeftRdmaDetails *details, WeftBthExtras *extras)
{
    walk_bth(cursor, header, details, extras);
    walk_extended_headers(cursor, header, details);
}
