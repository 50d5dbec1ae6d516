/* A machine's costs in plain figures, for the flow backend. */
#pragma once

#include "config/classes.h"
#include "routing/analysis/channel_load.h"
#include "workload/message.h"

/* The link that leaves a port. */
typedef struct {
    /* Of full packets, headers included, that it can keep up: less than its rate where framing,
     * credit, servers, resends or a host hold it back. 0 if it is uncabled. */
    double bits_per_s;
    /* From a packet's head entering it until the head may enter the next link, or until the host at
     * its end has it. The sender's host.delay is not in it. */
    WeftTime delay_ps;
} WeftFlowLink;

/* From a time on, a cable carries less, both ways; nothing if it has failed. */
typedef struct {
    WeftTime time_ps;
    uint32_t port;
    double bits_per_s;     /* as in WeftFlowLink */
    double own_bits_per_s; /* the link's rate itself */
} WeftLinkChange;

/* What one message costs its sender. */
typedef struct {
    WeftTime delay_ps; /* from its making until it may leave; pipelined */
    WeftTime gap_ps;   /* from its start until the host's next may start */
    uint32_t trips;    /* there and back, that a handshake makes first */
} WeftSendCost;

/* A tree of links in which switches combine or copy a group's messages. */
typedef struct {
    uint32_t *ports; /* each carries the whole message once */
    uint32_t port_count;
    /* If it combines, each of the hosts gives a message, and the flow begins when all have. Each
     * message is then delivered to its own source. Otherwise one message is copied to each host. */
    bool combines;
    /* The first receiver_count get the data. The others only learn that it is over: theirs is
     * delivered with no bytes and as one that `continues`, and counts as no message. */
    uint32_t *hosts;
    uint32_t host_count, receiver_count;
    WeftTime delay_ps; /* of the longest way up and down, but for the sender's cost */
    uint32_t mtu_bytes, overhead_bytes;
    double most_bits_per_s; /* of payload, that its window and its switches allow */
} WeftFlowTree;

typedef struct WeftFlowTrees WeftFlowTrees;

typedef struct WeftFlowClass WeftFlowClass;
struct WeftFlowClass {
    uint32_t mtu_bytes, overhead_bytes; /* of a packet */
    double typical_bytes;               /* of a message */
    double ack_share;                   /* bytes that go back for each that goes out */
    uint64_t window_bytes;              /* of payload, unacknowledged at a host; 0 for no limit */
    double pair_bits_per_s;             /* the most from one host to another, as in WeftFlowLink */
    WeftTime resend_ps;                 /* after a loss; WEFT_NEVER if nothing is resent */
    /* Each pair of hosts numbers its own packets. So a loss holds up no other pair, and where
     * packets keep their order the next that arrives shows it, without a timeout. */
    bool resends_by_pair;
    bool stalls_on_loss; /* its window lets no such packet follow */
    /* Classes of different groups share no buffers, and divide a full link by their weights. */
    uint8_t lane_group;
    double lane_weight;
    WeftFlowDraws draws;   /* where a pair of hosts keeps to a few paths */
    bool draws_by_message; /* without those: each message keeps to one, and not each packet */
    WeftSendCost (*send_cost)(const WeftFlowClass *class, const WeftMessage *message);
    /* Optional: for a message to a group or to several receivers. NULL if it takes
     * none. Several messages of a group are given the same. */
    const WeftFlowTree *(*tree)(const WeftFlowClass *class, const WeftMessage *message);
    const void *context;  /* of send_cost */
    WeftFlowTrees *trees; /* what `tree` keeps */
};

typedef struct {
    WeftFlowLink *links; /* of each port */
    GArray *changes;     /* of WeftLinkChange, earliest first */
    WeftTime reroute_ps; /* from a failure until the next stage's routes hold */
    bool stores_and_forwards;
    /* A full buffer holds up all that shares its lane: no congestion
     * control slows the senders first. */
    bool has_back_pressure;
    bool senders_steer;    /* their sprayed packets avoid the paths that are congested */
    uint32_t buffer_bytes; /* of a lane */
    bool exceeds_subnet;   /* the machine could not address all its devices */

    const uint32_t *nodes; /* as in WeftCarriage */
    uint32_t slot_count;   /* see fabric/endpoint.h */
    double node_bits_per_s;
    WeftTime node_delay_ps; /* from a message's making until it has arrived, but for its bytes */

    WeftFlowClass classes[WEFT_MAX_CLASSES];
} WeftFlowPlan;
