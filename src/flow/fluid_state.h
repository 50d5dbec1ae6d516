/* What the parts of the fluid share. Rates are in bytes a picosecond. */
#pragma once

#include "base/pool.h"
#include "flow/batch.h"
#include "flow/fluid.h"
#include "flow/heap.h"

#include <math.h>

/* Rates that differ by less are the same. */
#define WEFT_RATE_TOLERANCE 1e-5

/* A queue at a link's output: what comes from one lane of another link, or from one sender. */
typedef struct {
    _Alignas(8) uint32_t next, previous; /* at its link */
    uint32_t input;                      /* a link, or WEFT_NONE */
    uint32_t sender;                     /* if it has no input */
    uint32_t legs;
    uint32_t queue; /* in the latest contest */
    float queues;   /* that it stands for */
    uint8_t lane, input_lane;
} WeftTurn;

/* Streams that have one rate. A host gives its messages turns, and under back-pressure one that is
 * held up holds up the rest. */
typedef struct {
    double use; /* of what its streams could send alone; 0 before its first contest */
    uint32_t first_stream, stream_count;
    uint32_t home;           /* in WeftFluid.host_senders, or WEFT_NONE */
    uint32_t contest, place; /* the latest that it took part in */
} WeftSender;

typedef struct {
    WeftFootprint footprint;
    WeftStreamTerms terms;
    WeftLoad left;
    WeftLoad load; /* as it was given */
    WeftPayload moved;
    double rate, ack_rate;
    double free_rate;       /* that its ceiling and its hosts' links allow */
    double lost_share;      /* for want of a route, or on dead links */
    double uncounted_bytes; /* that its links' accounts lack */
    double wait_share;      /* of its time, that it loses at `root` */
    WeftTime since_ps, loaded_ps;
    double uncounted_wait_ps; /* that it has lost at its legs that are limits instead */
    bool has_limits;
    uint32_t root;
    uint32_t sender;         /* WEFT_NO_ITEM while it waits to resend */
    uint32_t next, previous; /* of its sender */
    bool is_used;
} WeftStream;

typedef struct {
    uint32_t first_turn;
    uint32_t contest, place; /* the latest that it took part in */
    bool is_tight;           /* some rate depends on who else uses it */
    bool is_held;            /* a lane of it waits for credit */
    bool is_stale;
} WeftLinkState;

/* A sum that grows steadily. */
typedef struct {
    double amount, rate;
    WeftTime since_ps;
} WeftMeter;

typedef struct {
    WeftMeter sent, lost;
    uint32_t stream_count;
} WeftClassMeters;

typedef struct WeftContest WeftContest;

struct WeftFluid {
    WeftLinks *links;
    uint32_t class_count;
    void *context;
    WeftTime now_ps;

    WeftPool streams, senders, turns;
    uint32_t *host_senders; /* by host and class */
    WeftHeap ends;          /* of streams */
    size_t leg_count;

    WeftLinkState *states;
    double *loads, *ack_loads; /* of each link */
    double *shares;            /* of each link; all 0 between uses */

    GArray *stale_links;
    WeftBatch batch;
    size_t changed_legs; /* of the streams that have come or gone in it */
    WeftContest *contest;

    WeftTime routes_ps; /* when those around a fault are due, or WEFT_NEVER */
    WeftOutage outage;

    WeftClassMeters meters[WEFT_MAX_CLASSES];
    double *bytes, *waits_ps; /* by link and class */
    WeftMeter *stalls_ps;     /* of each link */
    WeftTime counted_ps;      /* when the links' bytes were last complete */
    GHashTable *slowings;     /* of links whose rate has changed */
};

static inline WeftStream *weft_stream_at(const WeftFluid *fluid, uint32_t index)
{
    return (WeftStream *)(void *)fluid->streams.items + index;
}

static inline WeftSender *weft_sender_at(const WeftFluid *fluid, uint32_t index)
{
    return (WeftSender *)(void *)fluid->senders.items + index;
}

static inline WeftTurn *weft_turn_at(const WeftFluid *fluid, uint32_t index)
{
    return (WeftTurn *)(void *)fluid->turns.items + index;
}

static inline double weft_meter_read(WeftMeter meter, WeftTime now_ps)
{
    return meter.amount + meter.rate * (double)(now_ps - meter.since_ps);
}

static inline void weft_meter_set(WeftMeter *meter, double rate, WeftTime now_ps)
{
    *meter = (WeftMeter){ weft_meter_read(*meter, now_ps), rate, now_ps };
}

/* What acknowledgements leave of a link. */
static inline double weft_link_room(const WeftFluid *fluid, uint32_t link)
{
    double whole = weft_link_capacity(fluid->links, link);
    return MAX(whole - fluid->ack_loads[link], whole / 16);
}

/* fluid.c */
void weft_stream_set_rate(WeftFluid *fluid, uint32_t stream_index, double rate);
void weft_stream_book_acks(WeftFluid *fluid, WeftStream *stream, double rate);

/* turns.c: gives the stream a sender and each of its legs a turn, or takes them back. */
void weft_stream_join(WeftFluid *fluid, uint32_t stream_index);
void weft_stream_leave(WeftFluid *fluid, uint32_t stream_index);

/* spray.c: as the stream comes, with 1, and as it goes, with -1. */
void weft_stream_spray(WeftFluid *fluid, const WeftStream *stream, double sign);

/* ledger.c */
void weft_ledger_open(WeftFluid *fluid);
void weft_ledger_close(WeftFluid *fluid);
/* Brings the stream's own sums up to now. */
void weft_stream_settle(WeftFluid *fluid, WeftStream *stream);
/* The same, and its links' too. */
void weft_stream_count(WeftFluid *fluid, WeftStream *stream);
/* From now on it loses that share of its time, because of that link. */
void weft_stream_blame(WeftFluid *fluid, WeftStream *stream, uint32_t root, double wait_share);
/* Before the stream's rate, load or lost share changes, with -1; after that, with 1. */
void weft_stream_meter(WeftFluid *fluid, const WeftStream *stream, double sign);
void weft_ledger_note_rate(WeftFluid *fluid, uint32_t link, double own_bits_per_s);

/* contest.c */
WeftContest *weft_contest_new(const WeftFlowPlan *plan, uint32_t class_count);
void weft_contest_free(WeftContest *contest);
