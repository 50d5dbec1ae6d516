/* Where a job's traffic waited. */
#pragma once

#include "config/classes.h"

enum {
    WEFT_LINKS_A_JOB = 5,
};

typedef struct {
    uint32_t port;
    double wait_ps;
    uint64_t bytes[WEFT_MAX_CLASSES]; /* that each class sent through the port */
} WeftLinkWait;

typedef struct {
    double all_ps;
    WeftLinkWait longest[WEFT_LINKS_A_JOB];
} WeftJobWaits;
