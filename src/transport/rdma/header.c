#include "transport/rdma/header.h"

static bool is_one_of(unsigned operation, uint32_t operations)
{
    return operations >> operation & 1;
}

WeftRdmaLayout weft_rdma_layout(uint8_t opcode)
{
    unsigned service = opcode & WEFT_RDMA_SERVICE_MASK, operation = opcode - service;
    if (service == WEFT_RDMA_CNP)
        return (WeftRdmaLayout){ 0 };
    bool is_response = weft_rdma_is_response(operation);
    return (WeftRdmaLayout){
        .rdeth = service == WEFT_RDMA_RD,
        .deth = service == WEFT_RDMA_UD || (service == WEFT_RDMA_RD && !is_response),
        .reth = is_one_of(operation, 1 << WEFT_RDMA_WRITE_FIRST | 1 << WEFT_RDMA_WRITE_ONLY |
                                         1 << WEFT_RDMA_WRITE_ONLY_IMMEDIATE |
                                         1 << WEFT_RDMA_READ_REQUEST),
        .atomic_eth = operation == WEFT_RDMA_COMPARE_SWAP || operation == WEFT_RDMA_FETCH_ADD,
        .aeth = is_response && operation != WEFT_RDMA_READ_RESPONSE_MIDDLE,
        .atomic_ack_eth = operation == WEFT_RDMA_ATOMIC_ACK,
        .immediate = is_one_of(operation, 1 << WEFT_RDMA_SEND_LAST_IMMEDIATE |
                                              1 << WEFT_RDMA_SEND_ONLY_IMMEDIATE |
                                              1 << WEFT_RDMA_WRITE_LAST_IMMEDIATE |
                                              1 << WEFT_RDMA_WRITE_ONLY_IMMEDIATE),
    };
}

uint32_t weft_rdma_extended_bytes(uint8_t opcode)
{
    WeftRdmaLayout has = weft_rdma_layout(opcode);
    return 4u * has.rdeth + 8u * has.deth + 16u * has.reth + 28u * has.atomic_eth + 4u * has.aeth +
           8u * has.atomic_ack_eth + 4u * has.immediate;
}
