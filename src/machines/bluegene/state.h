/* What the parts of the Blue Gene/L model share. Each part keeps its own state behind a pointer. */
#pragma once

#include "machines/machine.h"
#include "network/state.h"

/* The lanes of a torus link. A packet from a priority FIFO is routed at its first switch as if it
 * had come in on the priority lane, and any other as if on lane 0. */
enum {
    WEFT_BG_ADAPTIVE_LANES = 2,
    WEFT_BG_ESCAPE_LANE = 2,
    WEFT_BG_PRIORITY_LANE = 3,
    WEFT_BG_TORUS_LANES = 4,
};

/* The lanes of the link from a host are its injection FIFOs, the normal ones first. */
enum {
    WEFT_BG_NORMAL_FIFOS = 6,
    WEFT_BG_FIFOS = 8,
};

enum {
    WEFT_BG_MOST_DIMENSIONS = 3,
    WEFT_BG_CHUNK_BYTES = 32, /* also a token */
    WEFT_BG_PACKET_BYTES = 256,
};

/* Fixed for a scenario. */
typedef struct {
    const WeftFabric *fabric;
    const WeftSettings *settings;
    const WeftNetworkParameters *network;
    uint32_t priority_classes; /* a bit for each class of traffic */
    uint32_t tree_classes;     /* likewise: those that the torus does not carry */
    struct WeftBgTreePlan *tree;
} WeftBgPlan;

/* One run. Its arrays are shared, but a partition touches only the items of its own devices. */
typedef struct {
    const WeftBgPlan *plan;
    WeftTransport *transport;
    uint32_t partition_count;

    struct WeftBgInjector *injectors; /* for each host */
    struct WeftBgTreeRun *tree;
} WeftBgRun;
