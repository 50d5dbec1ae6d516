/* About how much memory a run needs: to refuse it, or to decide how many fit side by side. */
#pragma once

#include "scenario/description.h"

/* The hosts' share, which is known before the fabric is built. */
double weft_testbed_hosts_bytes(const WeftTestbed *testbed, double host_count);
/* The share of the ranks of jobs, which is known once they are placed. */
double weft_testbed_ranks_bytes(const WeftTestbed *testbed);
double weft_testbed_run_bytes(const WeftTestbed *testbed);

/* `asked`, or for 0 as many as the machine can run. */
unsigned weft_usable_threads(unsigned asked);

/* How many of run_count runs, at least one, go side by side on those threads. */
unsigned weft_runs_side_by_side(unsigned asked_threads, unsigned run_count, double run_bytes);

/* The most that this process has used so far. */
int64_t weft_peak_rss_bytes(void);
