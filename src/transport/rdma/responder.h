/* The half of a queue pair that carries out requests, in order and once each, and answers them. */
#pragma once

#include "transport/rdma/queue_pair.h"

/* False if a request before this one is missing. */
bool weft_rdma_take_request(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);
/* Gives up waiting for what is missing before this one. */
void weft_rdma_miss_request(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);

/* Tells the sender of a packet with FECN, in an ACK if there is one to carry it. */
void weft_rdma_echo_fecn(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);

/* Fills in what is particular to the next reply packet, and changes nothing. */
void weft_rdma_describe_reply(const WeftAdapter *adapter, const WeftQp *qp, WeftPacket *packet,
                              WeftRdmaHeader *header);
void weft_rdma_note_reply_sent(WeftAdapter *adapter, WeftQp *qp, const WeftRdmaHeader *header);

/* NULL unless all these bytes are registered, with all of `access`. */
WeftRdmaRegion *weft_rdma_find_region(const WeftAdapter *adapter, uint32_t r_key, uint64_t address,
                                      uint64_t bytes, unsigned access);
uint64_t *weft_rdma_region_word(WeftRdmaRegion *region, uint64_t address);
