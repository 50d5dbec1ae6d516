/* The senders and links whose rates depend on one another, copied into arrays. */
#pragma once

#include "flow/fluid_state.h"

/* What a sender puts into a queue, for a rate of 1. */
typedef struct {
    double share;
    uint32_t queue;
} WeftTerm;

/* A turn, or a group of lanes. */
typedef struct {
    double rate;
    double allowed; /* if it wanted more, and others kept their rates */
    double weight;
    float count; /* of the queues in switches that it stands for */
    uint32_t lane;
    uint32_t input; /* a lane, or past the lanes a rival */
    uint32_t term;  /* the latest that was added */
    bool is_held;   /* it is its lane's credit that allows no more, and not its link */
} WeftQueue;

/* Of a link. */
typedef struct {
    double growth;  /* the factor by which the queues that it feeds let its rate grow */
    uint32_t limit; /* the queue that lets it grow least, or WEFT_NONE */
    uint32_t first_queue, end_queue;
    uint32_t link;
    uint8_t number;
    uint8_t visit;
} WeftContestLane;

typedef struct {
    double rate, ceiling;
    double growth;
    double last_move, most_move; /* logarithms of factors */
    uint32_t limit;
    uint32_t sender;
    uint32_t first_term, end_term;
} WeftRival;

typedef struct {
    uint32_t link;
    uint32_t first_lane, end_lane; /* by their numbers */
} WeftContestLink;

struct WeftContest {
    uint32_t number;
    GArray *links, *lanes, *queues, *rivals, *terms;
    GArray *order; /* of the lanes: each before those that feed it, except on a cycle */
    bool has_cycle, adapts, has_acks;
    size_t leg_count;
    double group_weights[WEFT_MAX_LANES];
};

/* Starts from the stale links, which it leaves fresh. */
void weft_contest_gather(WeftFluid *fluid);
/* Again, once footprints have been balanced. */
void weft_contest_list_terms(WeftFluid *fluid);

#define WEFT_CONTEST_ITEMS(array, Type) ((Type *)(void *)(array)->data)
