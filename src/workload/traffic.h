/* One class of traffic, be it synthetic, a collective, a motif or a trace: its settings applied to
 * one fabric. */
#pragma once

#include "workload/collective.h"
#include "workload/patterns.h"
#include "workload/placement.h"
#include "workload/sizes.h"
#include "workload/tasks/graph.h"

#define WEFT_BARRIER_SIZE "8B"
/* The load counts in one link's rate, and a host of some machines drives up to this many. */
#define WEFT_MOST_LOAD 6

typedef enum {
    WEFT_ARRIVALS_POISSON,
    WEFT_ARRIVALS_CONSTANT,
    WEFT_ARRIVALS_BURSTY,
} WeftArrivals;

typedef struct {
    const WeftPattern *pattern;
    WeftDemand demand;
    uint32_t sender_count;
    WeftSizes sizes;
    WeftArrivals arrivals;
    double burst_messages;
    double load;
    /* From each sender, or for an echoed pattern in all. 0 if the traffic never ends. */
    uint64_t message_count;
    bool repeats_endlessly; /* a collective or motif that is background: traffic.endless */
    uint64_t seed;
    /* Without hosts if nothing asked for one: the members are then the ranks, in their order. */
    WeftPlacement placement;
    WeftTime start_ps;             /* job.start: no rank does anything earlier */
    WeftCollective collective;     /* of no kind if the pattern is not one */
    const WeftTaskGraph *graph;    /* NULL for synthetic traffic */
    WeftTaskGraph *own_graph;      /* the same, unless it is a trace that the settings keep */
    struct WeftTraining *training; /* which owns the graph; NULL without motif.model */
} WeftTraffic;

extern const WeftSetting weft_traffic_settings[];

/* Whether the settings describe a job: traffic that ends. */
bool weft_traffic_ends(const WeftSettings *settings);

/* Resolves the automatic settings among them. Fails with WEFT_ERROR_FAULT if some host would have
 * to send to one that it cannot reach. */
bool weft_traffic_init(WeftTraffic *traffic, const WeftHostPool *pool, WeftSettings *settings,
                       GError **error);
/* Takes out the marked hosts, if any, and silences those that had only one of them to send to.
 * Fails with WEFT_ERROR_FAULT if no sender is left. */
bool weft_traffic_exclude(WeftTraffic *traffic, const bool *is_cut_off, GError **error);
/* For a collective, once its hosts are settled. `grid` is NULL unless they fill one. */
bool weft_traffic_plan_collective(WeftTraffic *traffic, const WeftGrid *grid, uint32_t grain_bytes,
                                  const WeftAlgorithm *const *machines_own, WeftSettings *settings,
                                  GError **error);
/* The second step, once the senders' mean link rate is known. */
bool weft_traffic_set_load(WeftTraffic *traffic, double host_bits_per_s, double full_load,
                           WeftSettings *settings, GError **error);
bool weft_check_load(double load, double full_load, GError **error);
void weft_traffic_clear(WeftTraffic *traffic);

static inline bool weft_traffic_is_multicast(const WeftSettings *settings)
{
    return g_str_equal(weft_settings_text(settings, "traffic.pattern"), "multicast");
}

static inline bool weft_is_sender(const WeftDemand *demand, uint32_t member)
{
    return demand->partners[member] != WEFT_NONE || demand->partner_share < 1;
}
