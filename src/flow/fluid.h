/* Traffic as a fluid. A *stream* moves bytes over a footprint, at one rate until something changes.
 * The rates are found anew only where a change can be felt, and changes that come close together
 * are dealt with at once. */
#pragma once

#include "backend/measurements.h"
#include "flow/footprint.h"

typedef struct WeftFluid WeftFluid;

/* What a stream is for. All are given the fluid's context, and the stream's `item`. */
typedef struct {
    /* Under the routes now in force. The stream copies it. */
    const WeftFootprint *(*route)(void *context, uint32_t item);
    /* Its load has all left. This must give it another, or stop it. */
    void (*end)(void *context, uint32_t item);
    /* Optional: the bytes that wait behind its load, to go the same way. */
    double (*backlog)(void *context, uint32_t item);
} WeftStreamOwner;

typedef struct {
    double bytes;   /* by which the footprint's shares count; may be infinite */
    double payload; /* that each of them stands for */
} WeftLoad;

typedef struct {
    const WeftStreamOwner *owner;
    uint32_t item;
    uint32_t traffic_class;
    uint32_t host; /* that sends it in turn with its others of the class, or WEFT_NONE */
    double most_bytes_per_ps;
    double run_bytes; /* that a sender sends before it waits for them to arrive */
    /* What a byte takes of its host's window, which is for all of the host's streams together. */
    double window_ps;
    bool has_free_pairs; /* it is the traffic of many pairs of hosts, which wait for no other */
} WeftStreamTerms;

typedef struct {
    double sent_bytes, lost_bytes;
} WeftPayload;

WeftFluid *weft_fluid_new(WeftLinks *links, uint32_t class_count, void *context);
void weft_fluid_free(WeftFluid *fluid);

/* No stream may end before that. */
void weft_fluid_advance(WeftFluid *fluid, WeftTime now_ps);
WeftTime weft_fluid_next_end_ps(const WeftFluid *fluid);
void weft_fluid_end_next(WeftFluid *fluid);
/* When the rates must be found anew. All else that happens at that time should come first. */
WeftTime weft_fluid_next_sharing_ps(const WeftFluid *fluid);
void weft_fluid_share(WeftFluid *fluid);

static inline WeftTime weft_fluid_next_ps(const WeftFluid *fluid)
{
    WeftTime end_ps = weft_fluid_next_end_ps(fluid), sharing_ps = weft_fluid_next_sharing_ps(fluid);
    return MIN(end_ps, sharing_ps);
}

uint32_t weft_stream_start(WeftFluid *fluid, WeftStreamTerms terms, const WeftFootprint *footprint,
                           WeftLoad load);
/* Of its present load, which the fluid's own sums then leave out. */
WeftPayload weft_stream_unload(WeftFluid *fluid, uint32_t stream_index);
/* These two come after that. */
void weft_stream_reload(WeftFluid *fluid, uint32_t stream_index, WeftLoad load);
void weft_stream_stop(WeftFluid *fluid, uint32_t stream_index);
/* Of its present load, so far. */
WeftPayload weft_stream_payload(const WeftFluid *fluid, uint32_t stream_index);

/* The same for all the streams of a class. */
WeftPayload weft_fluid_payload(const WeftFluid *fluid, uint32_t traffic_class);

/* One way of a cable. */
void weft_fluid_change_link(WeftFluid *fluid, uint32_t port, WeftLinkChange change);
/* After such changes, or new routes. While the next are due, at `routes_ps` and not WEFT_NEVER, a
 * stream that would lose bytes waits if its class resends. */
void weft_fluid_reroute(WeftFluid *fluid, WeftTime routes_ps);
/* How many streams have met a dead link, and how many wait to resend. */
WeftOutage weft_fluid_outage(const WeftFluid *fluid);

/* For a delay that the fluid does not see. The legs that are limits divide it by their shares. */
void weft_fluid_add_wait(WeftFluid *fluid, uint32_t traffic_class, const WeftFootprint *footprint,
                         double wait_ps);

/* As in WeftBackend. */
void weft_fluid_count_links(WeftFluid *fluid, const double *first_bits_per_s,
                            WeftLinkCounts *links);
WeftJobWaits weft_fluid_waits(WeftFluid *fluid, uint32_t traffic_class);
/* What a class's streams could have sent in the time that they have lost at full links. */
double weft_fluid_held_bytes(WeftFluid *fluid, uint32_t traffic_class);

double weft_fluid_memory_bytes(const WeftFluid *fluid);
