/* The transport's state, shared by the files of this folder. */
#pragma once

#include "base/pair_key.h"
#include "transport/stack.h"

typedef struct {
    WeftMessage message;
    uint64_t unsent_bytes; /* 0 if there is no message */
    uint32_t message_number;
    uint8_t turn, offered; /* in a host's first sender: the class to try first, and the one found */
} WeftSender;

typedef struct {
    WeftTransportCounts counts;
    WeftTally latencies, responses;
} WeftClassAccounts;

/* What one partition keeps for its hosts. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftClassAccounts *classes;
    GHashTable *partial_bytes; /* by source and message number; packets may overtake each other */
} WeftLedger;

typedef struct WeftWindows WeftWindows;
typedef struct WeftRota WeftRota;

struct WeftTransport {
    WeftTransportParameters parameters;
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    bool has_envelopes;        /* some source has, so packets need their WeftPacketExtra */
    const WeftLayer *diverter; /* NULL, or the layer that takes messages to groups */
    const WeftWorld *world;
    uint32_t partition_count, host_count;
    uint32_t interleaved_classes; /* a bit for each that has rotas */
    WeftSender *senders;
    WeftRota *rotas; /* NULL, or one for each sender; with nodes, then as many for their links */
    WeftLedger *ledgers;
    WeftWindows *windows; /* NULL without acknowledgements */
    WeftEndpoints base;
    WeftLayer layers[WEFT_MOST_LAYERS];
    WeftLayer port; /* only leads to the outermost layer */
    /* For transport/node_mail.h, or else NULL. */
    WeftNetwork *network;
    WeftSender *node_senders;
};
