#include "calibration/doubts.h"

#include "base/findings.h"

#include <math.h>

/* Ratios of times, at the largest size. Healthy clusters that are badly tuned reach a third of
 * their fabric's rate; a quarter is a node that uses one adapter of four, or none of them by RDMA.
 */
#define FAR_BELOW 3.8
#define WELL_BELOW 1.7
#define TOO_FAST 1.2
#define LEAST_LARGE_BYTES (8 << 20)

#define POOR_FIT 0.15

/* NULL unless bandwidth and not latency sets the time of the largest size. */
static const WeftTiming *bandwidth_timing(const WeftBenchmark *benchmark)
{
    const WeftTiming *all = (const WeftTiming *)(void *)benchmark->timings->data;
    const WeftTiming *end = all + benchmark->timings->len, *largest = all, *smaller = NULL;
    for (const WeftTiming *at = all; at < end; at++)
        if (at->bytes > largest->bytes ||
            (at->bytes == largest->bytes && at->time_us < largest->time_us))
            largest = at;
    for (const WeftTiming *at = all; at < end; at++)
        if (at->bytes <= largest->bytes / 2 && (!smaller || at->bytes > smaller->bytes))
            smaller = at;
    bool grows = !smaller || largest->time_us / smaller->time_us >
                                 pow((double)largest->bytes / (double)smaller->bytes, 0.7);
    return largest->bytes >= LEAST_LARGE_BYTES && grows ? largest : NULL;
}

/* "a.log:7: allreduce of 8 GiB on 2 nodes reached 3.15 GB/s, where this fabric ... 190 GB/s" */
static char *contrast(const WeftTrial *trial, const WeftBenchmark *benchmark,
                      const WeftTiming *timing, double model_ps)
{
    WeftCollective collective = weft_trial_collective(trial);
    double bus_bytes = weft_collective_bus_bytes(&collective);
    return g_strdup_printf("%s: %s of %s on %u node%s has a bus bandwidth of %.3g GB/s, where this "
                           "fabric should give %.3g GB/s",
                           benchmark->source, weft_collective_name(benchmark->kind),
                           weft_show_size((double)timing->bytes).text, benchmark->nodes,
                           benchmark->nodes == 1 ? "" : "s", bus_bytes / timing->time_us / 1000,
                           bus_bytes / model_ps * 1000);
}

bool weft_is_far_below_fabric(const WeftTrials *trials, const WeftBenchmark *benchmark,
                              json_t *warnings)
{
    const WeftTiming *timing = bandwidth_timing(benchmark);
    if (!timing)
        return false;
    const WeftTrial *trial = weft_trial_of(trials, benchmark, timing->bytes);
    double slowdown = timing->time_us * 1e6 / trial->uncalibrated.time_ps;
    if (slowdown < WELL_BELOW)
        return false;
    g_autofree char *figures = contrast(trial, benchmark, timing, trial->uncalibrated.time_ps);
    const char *checks =
        benchmark->nodes == 1
            ? "Check that NCCL used NVLink, and that node.rate is the machine's"
            : "Check with NCCL_DEBUG=INFO that NCCL used RDMA and not sockets or IPoIB, GPUDirect "
              "and every adapter, and that link.rate and the rails are the machine's";
    if (slowdown >= FAR_BELOW)
        weft_add_finding(
            warnings, "far-below-fabric",
            "%s. That is far below it, %.0f times slower, so the run was not fitted. %s", figures,
            slowdown, checks);
    else
        weft_add_finding(warnings, "below-fabric",
                         "%s. It was fitted, so predictions will be as slow. %s", figures, checks);
    return slowdown >= FAR_BELOW;
}

static void doubt_speed(const WeftTrials *trials, const WeftBenchmark *benchmark, json_t *warnings)
{
    const WeftTiming *timing = bandwidth_timing(benchmark);
    const WeftTrial *trial = timing ? weft_trial_of(trials, benchmark, timing->bytes) : NULL;
    if (!trial)
        return;
    double fastest_ps = fmin(trial->calibrated.time_ps, trial->uncalibrated.time_ps);
    if (fastest_ps < TOO_FAST * timing->time_us * 1e6)
        return;
    g_autofree char *figures = contrast(trial, benchmark, timing, fastest_ps);
    weft_add_finding(warnings, "above-fabric",
                     "%s. Check link.rate, the rails and node.rate; if the site uses SHARP, set "
                     "collective.algorithm=in-switch",
                     figures);
}

void weft_doubt_fit(const WeftTrials *trials, const GPtrArray *fitted, double median_error,
                    json_t *warnings)
{
    if (median_error > POOR_FIT)
        weft_add_finding(warnings, "poor-fit",
                         "the fit is off by a median of %.0f%%, and predictions will be no better. "
                         "Check the fabric's description, and measure from the smallest sizes up",
                         100 * median_error);
    uint32_t fewest = UINT32_MAX, most = 0;
    for (unsigned i = 0; i < fitted->len; i++) {
        const WeftBenchmark *benchmark = fitted->pdata[i];
        doubt_speed(trials, benchmark, warnings);
        fewest = MIN(fewest, benchmark->nodes);
        most = MAX(most, benchmark->nodes);
    }
    if (most == 1)
        weft_add_finding(warnings, "no-network",
                         "every run is on a single host, so the network's costs keep their "
                         "defaults. If these were meant as one run over several, nccl-tests was "
                         "built without MPI: build it with 'make MPI=1'");
    else if (most == fewest)
        weft_add_finding(warnings, "one-node-count",
                         "every run is on %u nodes, which does not show how times grow with "
                         "nodes; add runs on other numbers of them",
                         most);
}
