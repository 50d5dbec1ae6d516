/* What a backend measures, beside the counts of stats/counts.h. */
#pragma once

#include "config/classes.h"
#include "stats/counts.h"

enum {
    WEFT_LINKS_A_JOB = 5,
};

typedef struct {
    uint32_t port;
    double wait_ps;
    uint64_t bytes[WEFT_MAX_CLASSES]; /* that each class sent through the port */
} WeftLinkWait;

/* Where a job's traffic waited. */
typedef struct {
    double all_ps;
    WeftLinkWait longest[WEFT_LINKS_A_JOB];
} WeftJobWaits;

/* Links come in the order of their ports, and the first of equals is ranked first. */
void weft_job_waits_add(WeftJobWaits *waits, uint32_t port, double wait_ps);

/* What hosts have made and not yet sent. */
typedef struct {
    double total_bytes, worst_host_bytes;
} WeftHostBacklogs;

/* What faults have cost so far. */
typedef struct {
    uint64_t dead_link_drops;
    int64_t unanswered_losses; /* less those resent or given up; 0 if nothing is ever resent */
    bool awaits_routes;
} WeftOutage;

typedef struct {
    uint64_t packets_in_flight, events;
    WeftTime recovery_ps; /* if the machine reroutes itself: its longest, -1 or WEFT_NEVER */
    json_t *machine;      /* its own part of the result, or NULL */
    json_t *groups;       /* that combined in switches, or NULL */
} WeftFinalState;
