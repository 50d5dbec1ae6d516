#include "machines/infiniband/header.h"

uint32_t weft_ib_local_wire_bytes(const WeftRdmaHeader *header)
{
    enum {
        RAW_HEADER_BYTES = 4
    };
    uint32_t padded_bytes = weft_rdma_padded_bytes(header);
    if (header->is_raw)
        return WEFT_IB_LRH_BYTES + RAW_HEADER_BYTES + padded_bytes + WEFT_IB_VCRC_BYTES +
               WEFT_IB_DELIMITER_BYTES;
    WeftRdmaLayout has = weft_rdma_layout(header->opcode);
    int extended_bytes = 4 * has.rdeth + 8 * has.deth + 16 * has.reth + 28 * has.atomic_eth +
                         4 * has.aeth + 8 * has.atomic_ack_eth + 4 * has.immediate;
    return (uint32_t)(WEFT_IB_LOCAL_OVERHEAD_BYTES + extended_bytes) + padded_bytes;
}
