/* What was measured over a stretch of simulated time. */
#pragma once

#include "stats/batches.h"
#include "stats/counts.h"

/* Why a window cannot tell whether its traffic is steady. */
typedef enum {
    WEFT_DOUBT_NONE,
    WEFT_DOUBT_DRIFTING,
    WEFT_DOUBT_BRIEF,
    WEFT_DOUBT_FILLING,
    WEFT_DOUBT_HIDDEN_OVERLOAD,
} WeftDoubt;

/* What happened to one class of traffic, or to all, during a window. */
typedef struct {
    WeftTransportCounts transport;
    WeftTally latencies, responses;
    WeftEstimate latency_ps;
    bool backlog_grows; /* of all hosts together, or of the one farthest behind */
    WeftDoubt doubt;
    bool network_fills;
    bool hosts_fall_behind; /* the backlog grows without the part that is in the network */
    double backlog_bytes_per_ps;
    double accepted_bytes; /* received, but of multicast the mean over its receivers */
} WeftTrafficWindow;

/* What happened during one stretch of simulated time. */
typedef struct {
    WeftTime start_ps, length_ps;
    WeftTime warmup_ps; /* of traffic, before the start */
    WeftNetworkCounts network;
    WeftLinkCounts *links;          /* for each port; zero where another rank holds it */
    WeftQueueCounts *queues;        /* likewise; NULL unless packets cross shared buffers */
    WeftTransportCounts jobs;       /* of all together */
    WeftTime background_stopped_ps; /* 0 unless the jobs stalled beside it */
    WeftTrafficWindow all;
    WeftTrafficWindow classes[];
} WeftWindow;

/* A finite workload's last delivery, or its last loss if that is later and a message is missing. */
WeftTime weft_traffic_end_ps(const WeftTransportCounts *counts);

void weft_window_free(WeftWindow *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftWindow, weft_window_free)
