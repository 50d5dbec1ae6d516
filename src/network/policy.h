/* Where a machine may depart from the one switch model. Every part is optional. Each is called from
 * the partition of the device concerned, which is zone->device. */
#pragma once

#include "network/packet.h"
#include "stats/counts.h"

typedef struct WeftZone WeftZone;

/* Returned in place of a port for a packet that has been dropped, copied or consumed. */
#define WEFT_TAKEN (UINT32_MAX - 1)

/* How a packet chooses by the state of its candidates, and waits while it can take none. */
typedef struct WeftSelector {
    /* Among zone->hops. As weft_select. */
    uint32_t (*choose)(WeftZone *zone, WeftPacket *packet, size_t hop_count);
    /* A lane that undecided packets may wait for has gained room. */
    void (*offer_room)(WeftZone *zone, uint32_t port, uint32_t lane);
    /* Optional: its link has fallen free; and they have all been routed afresh. */
    void (*offer_link)(WeftZone *zone, uint32_t port);
    void (*reconsidered)(WeftZone *zone);
    bool reads_all_outputs; /* which are then prefetched */
} WeftSelector;

/* A packet waits until a link is free too, and sees the room in levels. */
extern const WeftSelector weft_free_links;

/* What network/combining/combining.h asks of those whose packets it combines. */
typedef struct {
    /* NULL for other traffic. */
    const struct WeftCombiningGroup *(*group_of)(void *context, const WeftPacket *packet);
    /* Readies a result, or a copy of one, for the port that it will leave by. Returns its lane. */
    uint8_t (*prepare)(void *context, const WeftZone *zone, WeftPacket *packet, uint32_t port);
    /* Optional: the root turns a result round, so long after its last operand was created. */
    void (*turning)(void *context, const WeftPacket *result, WeftTime since_ps);
    void *context;
    size_t operands_offset; /* of the WeftOperands, in the policy's header */
    bool has_memory;        /* of its own to hold packets in, so they free their buffers at once */
    WeftTime delay_ps;      /* of an operand in that memory */
} WeftCombiner;

/* News of one lane, in a frame of priority flow control. */
typedef struct {
    WeftTime start_ps;
    uint32_t port, lane;
    bool resumes;
    bool is_new; /* or else it joins a frame that has yet to start */
} WeftPauseFrame;

typedef struct {
    /* A packet has reached a switch, with its bit errors. False if it was dropped or consumed. */
    bool (*inspect)(void *context, WeftZone *zone, uint32_t index);
    /* In place of weft_select_with_detour, which it may call. */
    uint32_t (*select)(void *context, WeftZone *zone, uint32_t index);
    /* Which lanes an output may serve next, of several that have a packet and credit for it. */
    uint32_t (*choose_lanes)(void *context, uint32_t port, uint32_t ready_lanes);
    /* A packet starts on its out_lane of a link, from a switch or a host. */
    void (*sending)(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet);
    void (*pausing)(void *context, WeftZone *zone, WeftPauseFrame frame);
    /* A packet has reached a host. To refuse it, count the drop and return false. */
    bool (*inspect_at_host)(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet);
    /* The network itself drops a packet: at an input that is full, or at an output. */
    void (*dropping)(void *context, uint32_t port, const WeftPacket *packet, WeftDropCause cause);
    /* A WEFT_EVENT_POLICY that the device posted to itself. */
    void (*wake)(void *context, WeftZone *zone);
    /* A port's link has failed, and what waited for it is dropped. Both ends are told. */
    void (*link_down)(void *context, WeftZone *zone, uint32_t port);
    void *context;
    WeftCombiner combiner;
    size_t header_bytes; /* that each packet carries for it, after its WeftPacketExtra */
} WeftPolicy;
