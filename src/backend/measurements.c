#include "backend/measurements.h"

#include <string.h>

void weft_job_waits_add(WeftJobWaits *waits, uint32_t port, double wait_ps)
{
    WeftLinkWait *longest = waits->longest;
    waits->all_ps += wait_ps;
    for (size_t i = 0; i < WEFT_LINKS_A_JOB; i++) {
        if (wait_ps > longest[i].wait_ps) {
            memmove(&longest[i + 1], &longest[i], (WEFT_LINKS_A_JOB - 1 - i) * sizeof *longest);
            longest[i] = (WeftLinkWait){ .port = port, .wait_ps = wait_ps };
            return;
        }
    }
}
