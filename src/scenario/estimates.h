/* Estimates, for planning a run. No result is computed from them. */
#pragma once

#include "scenario/description.h"

double weft_testbed_message_gap_ps(const WeftTestbed *testbed, double load); /* at one sender */
double weft_testbed_message_bytes(const WeftTestbed *testbed);
double weft_testbed_packet_bytes(const WeftTestbed *testbed);
double weft_testbed_traversals_per_ps(const WeftTestbed *testbed, double load);
double weft_testbed_far_latency_ps(const WeftTestbed *testbed);
/* As weft_testbed_traversals_per_ps, less what buffers too small for their links hold back. */
double weft_testbed_carried_traversals_per_ps(const WeftTestbed *testbed, double load);

double weft_class_packet_bytes(const WeftTestbed *testbed, const WeftTrafficClass *class);
/* Of a finite workload, at one sender: about how many times traffic.size it sends. */
double weft_class_message_count(const WeftTrafficClass *class);
/* At one sender. */
double weft_class_message_gap_ps(const WeftTrafficClass *class, double load);

/* At one sender, of the message that the average byte is in. Such messages make the queues. */
double weft_class_sending_ps(const WeftTrafficClass *class);
/* About how long its queues remember their state: a message's latency, but for the time on wires.
 */
double weft_class_memory_ps(const WeftTestbed *testbed, const WeftTrafficClass *class,
                            double mean_latency_ps);

/* What it delivers in all, and when it would end were the network no hindrance. 0 if it is endless.
 */
double weft_job_bytes(const WeftTrafficClass *class);
WeftTime weft_job_least_end_ps(const WeftTrafficClass *class);

typedef struct {
    WeftTime first_ps, last_ps; /* WEFT_NEVER if there is none */
} WeftFaultSpan;

/* When parts fail or slow down during a run, from some time on. */
WeftFaultSpan weft_fault_span(const WeftTestbed *testbed, WeftTime from_ps);
