/* Queue pairs as a program uses them. A payload is only a length, but atomics carry real values.
 * Call these between runs of the engine. What they make lasts as long as the run. */
#pragma once

#include "network/network.h"

/* The first four are in the order of their opcodes. */
typedef enum {
    WEFT_RDMA_QP_RC,
    WEFT_RDMA_QP_UC,
    WEFT_RDMA_QP_RD,
    WEFT_RDMA_QP_UD,
    WEFT_RDMA_QP_RAW,
} WeftQpType;

typedef enum {
    WEFT_RDMA_VERB_SEND,
    WEFT_RDMA_VERB_SEND_IMMEDIATE,
    WEFT_RDMA_VERB_WRITE,
    WEFT_RDMA_VERB_WRITE_IMMEDIATE,
    WEFT_RDMA_VERB_READ,
    WEFT_RDMA_VERB_COMPARE_SWAP,
    WEFT_RDMA_VERB_FETCH_ADD,
} WeftVerb;

typedef enum {
    WEFT_RDMA_SUCCESS,
    WEFT_RDMA_FLUSHED, /* its queue pair had failed */
    WEFT_RDMA_RETRIES_EXCEEDED,
    WEFT_RDMA_RNR_RETRIES_EXCEEDED,
    WEFT_RDMA_LOCAL_LENGTH_ERROR,
    WEFT_RDMA_REMOTE_INVALID_REQUEST,
    WEFT_RDMA_REMOTE_ACCESS_ERROR,
    WEFT_RDMA_STATUS_COUNT,
} WeftRdmaStatus;

typedef enum {
    WEFT_RDMA_REMOTE_WRITE = 1,
    WEFT_RDMA_REMOTE_READ = 2,
    WEFT_RDMA_REMOTE_ATOMIC = 4,
} WeftRdmaAccess;

typedef struct {
    WeftQpType type;
    uint8_t sl;
    uint8_t timeout;              /* 4.096 us times 2 to this power; 0 for never */
    uint8_t retries, rnr_retries; /* 7 RNR retries are endless */
    uint8_t rnr_timer;            /* the code of the wait that it asks of a sender */
    uint32_t q_key;
    uint32_t first_psn;
    double static_bits_per_s; /* 0 for no limit */
} WeftQpAttributes;

typedef struct {
    uint64_t id;
    WeftVerb verb;
    uint32_t bytes, immediate;
    uint32_t r_key; /* with the address, for RDMA and atomics */
    uint64_t address;
    uint64_t swap_or_add, compare;
    uint32_t host, qp_number, q_key; /* the destination, for RD, UD and raw */
} WeftRdmaRequest;

typedef struct {
    uint64_t id;
    WeftRdmaStatus status;
    WeftTime time_ps;
    uint32_t bytes;
    uint64_t original; /* the word that an atomic found */
    /* Of a receive. */
    bool is_receive, has_immediate;
    uint32_t immediate, source_host, source_qp;
} WeftRdmaCompletion;

typedef struct WeftRdma WeftRdma;

/* One host's adapter, opened at the time up to which the engine has run. */
typedef struct {
    WeftRdma *rdma;
    WeftNetwork *network;
    uint32_t host;
    const WeftTime *now_ps;
} WeftRdmaDevice;

typedef struct WeftQp WeftQp;
typedef struct WeftCq WeftCq;

WeftCq *weft_rdma_create_cq(const WeftRdmaDevice *device);

/* Takes the oldest completion, if there is one. */
bool weft_rdma_poll(WeftCq *cq, WeftRdmaCompletion *completion);

/* Returns the R_Key of zeroed memory whose addresses start at 0. `access` has WeftRdmaAccess bits.
 */
uint32_t weft_rdma_register_memory(const WeftRdmaDevice *device, uint64_t bytes, unsigned access);

/* A word that atomics act on. NULL unless it is aligned and registered. */
uint64_t *weft_rdma_memory_word(const WeftRdmaDevice *device, uint32_t r_key, uint64_t address);

WeftQp *weft_rdma_create_qp(const WeftRdmaDevice *device, const WeftQpAttributes *attributes,
                            WeftCq *send_cq, WeftCq *receive_cq, GError **error);
uint32_t weft_rdma_qp_number(const WeftQp *qp);

/* Two new queue pairs, both RC or both UC. */
bool weft_rdma_connect(WeftQp *one, WeftQp *other, GError **error);

bool weft_rdma_post_send(const WeftRdmaDevice *device, WeftQp *qp, const WeftRdmaRequest *request,
                         GError **error);
void weft_rdma_post_receive(const WeftRdmaDevice *device, WeftQp *qp, uint64_t id, uint32_t bytes);
