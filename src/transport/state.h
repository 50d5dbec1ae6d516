/* The transport's state, shared by the files of this folder. */
#pragma once

#include "base/pair_key.h"
#include "transport/transport.h"

typedef struct {
    WeftMessage message;
    uint64_t unsent_bytes; /* 0 if there is no message */
    uint32_t message_number;
    uint8_t turn, offered; /* in a host's first sender: the class to try first, and the one found */
} WeftSender;

typedef struct {
    uint32_t next;
    uint32_t destination, salt, message_number;
    uint64_t sequence;
    WeftTime created_ps;
} WeftPendingAck;

typedef struct {
    WeftTransportCounts counts;
    WeftTally latencies, responses;
} WeftClassAccounts;

/* What one partition keeps for its hosts. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftClassAccounts *classes;
    GHashTable *partial_bytes; /* by source and message number; packets may overtake each other */
    GHashTable *receipts;      /* by pair of hosts; see transport/receipts.h */
    GHashTable *begun;         /* by pair of hosts, a GQueue of messages in partial_bytes */
    WeftPool acks;
} WeftTransportZone;

typedef struct WeftWindows WeftWindows;
typedef struct WeftRota WeftRota;

/* Takes the messages to groups, so that the endpoints never see them. */
typedef struct {
    void (*divert)(void *context, uint32_t partition, const WeftMessage *message);
    void *context;
} WeftDiversion;

struct WeftTransport {
    WeftTransportParameters parameters;
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    bool has_envelopes;      /* some source has, so packets need their WeftPacketExtra */
    WeftDiversion diversion; /* optional */
    const WeftWorld *world;
    uint32_t zone_count, host_count;
    uint32_t interleaved_classes; /* a bit for each that has rotas */
    WeftSender *senders;
    WeftRota *rotas; /* NULL, or one for each sender; with nodes, then as many for their links */
    WeftTransportZone *zones;
    WeftWindows *windows;  /* NULL without acknowledgements */
    WeftEndpoints wrapped; /* by transport/waking.h */
    /* For transport/node_mail.h, or else NULL. */
    WeftNetwork *network;
    WeftSender *node_senders;
};
