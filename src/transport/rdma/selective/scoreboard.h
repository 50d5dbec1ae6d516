/* The sender of selective repeat: it knows the fate of each packet that is not yet acknowledged. */
#pragma once

#include "transport/rdma/queue_pair.h"
#include "transport/rdma/selective/entropies.h"

enum {
    WEFT_FIRST_SENDINGS = 4,
};

typedef enum {
    WEFT_SENDING_IN_FLIGHT,
    WEFT_SENDING_LOST, /* and to be sent again */
    WEFT_SENDING_ARRIVED,
} WeftSendingFate;

/* The latest copy of a packet. */
typedef struct {
    WeftRdmaWork *work;
    WeftTime sent_ps;
    uint16_t before, after; /* among those of its fate: the low bits of their PSNs */
    uint8_t fate, copy, entropy;
    bool wants_ack; /* and is in flight */
} WeftSending;

typedef struct {
    uint32_t count;
    uint16_t first, last;
} WeftSendingList;

/* It exists while a connection has work, and a little longer if that met congestion. */
struct WeftScoreboard {
    WeftSending *ring;     /* by PSN, from acked_psn to fresh_psn */
    uint32_t capacity;     /* a power of two */
    uint32_t asking_count; /* of the packets in flight, those that want an ACK */
    WeftSendingList lists[WEFT_SENDING_ARRIVED]; /* by fate, oldest first */
    WeftTime answered_ps; /* when the latest packet that caused an ACK left */
    WeftTime timed_out_ps;
    WeftEntropies entropies;
    WeftSending first_ring[WEFT_FIRST_SENDINGS];
};

/* As in WeftRecovery. */
void weft_scoreboard_send(WeftAdapter *adapter, WeftQp *qp, WeftPacket *packet);
void weft_scoreboard_time_out(WeftAdapter *adapter, WeftQp *qp);

void weft_scoreboard_take_sack(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);

/* Only prefetches. */
void weft_scoreboard_foresee(const WeftQp *qp, bool is_answered, bool follows_pointers);

/* Frees what is not from a stock. */
void weft_scoreboard_clear(WeftScoreboard *board);
