/* The state of the traffic between a window's batches, and whether it shows a steady run. */
#pragma once

#include "run/window.h"

/* One class at the start of a window, or after a batch. */
typedef struct {
    WeftTransportCounts counts;
    double total_bytes, worst_host_bytes, network_bytes; /* made and not yet delivered */
} WeftSample;

/* Each class has a sample more than there are batches, side by side. Takes the one at `index`. */
void weft_samples_take(const WeftRun *run, WeftSample *samples, size_t count, size_t index);

/* Fills in the latency's estimates and the verdicts on backlogs, of a window that has ended. */
void weft_samples_judge(const WeftTestbed *testbed, const WeftSample *samples, size_t count,
                        WeftWindow *window);
