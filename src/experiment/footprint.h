/* About how much memory a run needs: to refuse it, or to decide how many fit side by side. */
#pragma once

#include "experiment/run.h"

/* The hosts' share, which is known before the fabric is built. */
double weft_testbed_hosts_bytes(const WeftTestbed *testbed, double host_count);
/* The share of the ranks of jobs, which is known once they are placed. */
double weft_testbed_ranks_bytes(const WeftTestbed *testbed);
double weft_testbed_run_bytes(const WeftTestbed *testbed);

/* The most that this process has used so far. */
int64_t weft_peak_rss_bytes(void);
