#include "run/depths.h"

#include "scenario/watched_ports.h"

struct WeftDepthWatch {
    WeftWatchedPorts watched;
    uint32_t port_count; /* that are sampled: those named, or all */
    WeftTime step_ps;
    size_t step_count; /* that have their rows */
    uint32_t *bytes;   /* by step, then port; zero where another rank holds it */
};

WeftDepthWatch *weft_depth_watch_new(const WeftTestbed *testbed)
{
    WeftWatchedPorts watched;
    if (!weft_watched_ports(testbed, &watched, NULL) || watched.count == 0)
        return NULL;
    uint32_t port_count =
        watched.are_named ? watched.count : weft_host_port(weft_testbed_routed(testbed).fabric, 0);
    WeftDepthWatch *watch = g_new(WeftDepthWatch, 1);
    *watch = (WeftDepthWatch){ watched, port_count, weft_timeline_step_ps(1),
                               .bytes = g_new(uint32_t, (size_t)port_count * WEFT_TIMELINE_STEPS) };
    return watch;
}

void weft_depth_watch_free(WeftDepthWatch *watch)
{
    g_free(watch->bytes);
    g_free(watch);
}

static uint32_t *row_at(const WeftDepthWatch *watch, size_t step)
{
    return watch->bytes + step * watch->port_count;
}

static size_t row_bytes(const WeftDepthWatch *watch)
{
    return watch->port_count * sizeof *watch->bytes;
}

static uint32_t port_at(const WeftDepthWatch *watch, uint32_t index)
{
    return watch->watched.are_named ? watch->watched.ports[index] : index;
}

static bool holds_packets(WeftNetworkCounts counts)
{
    uint64_t gone = counts.delivered + counts.combined;
    for (size_t cause = 0; cause < WEFT_DROP_CAUSE_COUNT; cause++)
        gone += counts.dropped[cause];
    return counts.created + counts.copied > gone;
}

static void coarsen(WeftDepthWatch *watch, WeftTime step_ps)
{
    for (; watch->step_ps < step_ps; watch->step_ps *= 2) {
        watch->step_count /= 2;
        for (size_t step = 0; step < watch->step_count; step++)
            memcpy(row_at(watch, step), row_at(watch, 2 * step + 1), row_bytes(watch));
    }
}

/* The steps that had no sample found the network empty. */
static void fill_with_zeros(WeftDepthWatch *watch, size_t step_count)
{
    for (; watch->step_count < step_count; watch->step_count++)
        memset(row_at(watch, watch->step_count), 0, row_bytes(watch));
}

void weft_depth_watch_sample(WeftDepthWatch *watch, const WeftBackend *backend,
                             const void *simulation, WeftTime step_ps, WeftTime now_ps)
{
    /* An empty network needs no sample, so an idle end costs no resolution. */
    if (now_ps % step_ps != 0 || !holds_packets(backend->network_counts(simulation)))
        return;
    coarsen(watch, step_ps);
    size_t step = (size_t)(now_ps / step_ps) - 1;
    fill_with_zeros(watch, step);
    watch->step_count = step + 1;
    uint32_t range = watch->watched.are_named ? 1 : watch->port_count;
    for (uint32_t i = 0; i < watch->port_count; i += range)
        backend->queued_bytes(simulation, port_at(watch, i), range, &row_at(watch, step)[i]);
}

/* Takes its sum out. WEFT_NONE if nothing ever waited for the rest. */
static uint32_t take_deepest(uint64_t *sums, uint32_t count)
{
    uint32_t deepest = 0;
    for (uint32_t i = 1; i < count; i++)
        deepest = sums[i] > sums[deepest] ? i : deepest;
    uint64_t sum = sums[deepest];
    sums[deepest] = 0;
    return sum > 0 ? deepest : WEFT_NONE;
}

WeftDepths *weft_depth_watch_finish(WeftDepthWatch *watch, const WeftWorld *world, WeftTime end_ps)
{
    coarsen(watch, weft_timeline_step_ps(end_ps));
    uint32_t sample_count = (uint32_t)(end_ps / watch->step_ps);
    fill_with_zeros(watch, sample_count);
    g_autofree uint64_t *sums = g_new0(uint64_t, watch->port_count);
    for (size_t step = 0; step < sample_count; step++)
        for (uint32_t i = 0; i < watch->port_count; i++)
            sums[i] += row_at(watch, step)[i];
    weft_world_sum(world, sums, watch->port_count * sizeof *sums);
    WeftDepths *depths = g_malloc0(sizeof *depths + watch->watched.count * sizeof *depths->ports);
    *depths = (WeftDepths){ .step_ps = watch->step_ps, .sample_count = sample_count };
    for (; depths->port_count < watch->watched.count; depths->port_count++) {
        uint32_t index =
            watch->watched.are_named ? depths->port_count : take_deepest(sums, watch->port_count);
        if (index == WEFT_NONE)
            break;
        WeftPortDepths *own = &depths->ports[depths->port_count];
        own->port = port_at(watch, index);
        for (size_t step = 0; step < sample_count; step++)
            own->bytes[step] = row_at(watch, step)[index];
        weft_world_sum(world, own->bytes, sizeof own->bytes);
    }
    return depths;
}
