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
    return WEFT_IB_LOCAL_OVERHEAD_BYTES + weft_rdma_extended_bytes(header->opcode) + padded_bytes;
}
