#include "run/pauses.h"

#include "network/inspection/deadlock.h"

#include <math.h>

enum {
    /* Some hundredths of a second of work. */
    TRAVERSALS_BETWEEN_REPORTS = 1 << 18,
    /* How often a machine that is recovering from a fault is asked whether it has finished. */
    RECOVERY_WATCH_PS = 1000 * 1000,
};

/* Pauses the engine wherever a link slows down. */
static void run_through_slowdowns(WeftSimulation *simulation, WeftTime until_ps)
{
    const GArray *slowdowns = simulation->testbed->slowdowns;
    WeftEngine *engine = weft_network_engine(simulation->network);
    for (WeftTime paused_ps = 0; simulation->slowdowns < slowdowns->len; simulation->slowdowns++) {
        WeftSlowdown next = g_array_index(slowdowns, WeftSlowdown, simulation->slowdowns);
        if (next.time_ps >= until_ps)
            break;
        if (next.time_ps > paused_ps)
            weft_engine_run(engine, next.time_ps);
        paused_ps = next.time_ps;
        weft_network_slow_cable(simulation->network, next.port, next.bits_per_s);
    }
    weft_engine_run(engine, until_ps);
}

/* NULL if the last is in force. */
static const WeftStage *next_stage(const WeftSimulation *simulation)
{
    return weft_damage_stage(simulation->testbed->damage, simulation->reroutes + 1);
}

static void take_next_routes(WeftSimulation *simulation, WeftTime now_ps)
{
    const WeftStage *stage = next_stage(simulation);
    weft_network_reroute(simulation->network, stage->routing, stage->planes, now_ps);
    simulation->reroutes++;
}

/* Pauses the engine a fixed delay after each fault. */
static void run_through_delays(WeftSimulation *simulation, WeftTime until_ps)
{
    WeftTime delay_ps =
        weft_settings_time_ps(simulation->testbed->settings, "faults.reroute_delay");
    for (const WeftStage *stage;
         (stage = next_stage(simulation)) && stage->time_ps + delay_ps < until_ps;) {
        run_through_slowdowns(simulation, stage->time_ps + delay_ps);
        take_next_routes(simulation, stage->time_ps + delay_ps);
    }
}

/* Pauses it at fixed times after a fault, until the machine has dealt with that. */
static void run_through_recoveries(WeftSimulation *simulation, WeftTime now_ps, WeftTime until_ps)
{
    const WeftMachineBehaviour *behaviour = simulation->testbed->machine->behaviour;
    for (const WeftStage *stage; (stage = next_stage(simulation));) {
        now_ps = MAX(now_ps, stage->time_ps) + RECOVERY_WATCH_PS - 1;
        now_ps -= now_ps % RECOVERY_WATCH_PS;
        if (now_ps >= until_ps)
            return;
        run_through_slowdowns(simulation, now_ps);
        WeftTime mended_ps = behaviour->mended_until_ps(simulation->machine_run);
        if (mended_ps == WEFT_NEVER)
            return;
        while ((stage = next_stage(simulation)) && stage->time_ps <= mended_ps)
            take_next_routes(simulation, now_ps);
        WeftTime earliest_ps = weft_engine_earliest_ps(weft_network_engine(simulation->network));
        now_ps = CLAMP(earliest_ps, now_ps, until_ps) + 1;
    }
}

/* Pauses the engine wherever new routes are due. */
static void run_through_reroutes(WeftSimulation *simulation, WeftTime from_ps, WeftTime until_ps)
{
    if (simulation->testbed->network.reroutes_itself)
        run_through_recoveries(simulation, from_ps, until_ps);
    else if (next_stage(simulation))
        run_through_delays(simulation, until_ps);
    run_through_slowdowns(simulation, until_ps);
}

/* A packet dropped at its first switch makes no traversal, but costs as much. */
double weft_simulation_traversals(const WeftSimulation *simulation)
{
    WeftNetworkCounts counts = weft_network_counts(simulation->network);
    return (double)(counts.switch_traversals + counts.created - counts.delivered);
}

/* Beside background traffic the work goes with the simulated time, even while the jobs compute. */
static double share_done(const WeftSimulation *simulation, WeftTime now_ps)
{
    double time_share = (double)now_ps / (double)MAX(simulation->expected_end_ps, 1);
    if (!weft_testbed_is_finite(simulation->testbed))
        return time_share;
    double bytes = 0;
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (weft_class_is_job(&simulation->testbed->classes[i]))
            bytes += (double)weft_transport_counts_of(simulation->transport, i).received_bytes;
    double byte_share = bytes / fmax(simulation->expected_bytes, 1);
    if (!weft_has_background(simulation))
        return byte_share;
    return byte_share == 0 && time_share < 1 ? time_share : fmin(time_share, byte_share);
}

void weft_simulation_report_progress(const WeftSimulation *simulation, WeftTime now_ps)
{
    double share = fmin(share_done(simulation, now_ps), 1);
    if (simulation->progress.report)
        simulation->progress.report(simulation->progress.context, share);
}

/* Reports progress if enough has been done, and fits the stride to the work that one holds. */
static void end_stride(WeftSimulation *simulation, WeftTime now_ps, WeftTime step_ps)
{
    double traversals = weft_simulation_traversals(simulation) - simulation->reported_traversals;
    if (traversals < TRAVERSALS_BETWEEN_REPORTS) {
        if (simulation->stride_ps < step_ps)
            simulation->stride_ps *= 2;
        return;
    }
    if (traversals > 4 * TRAVERSALS_BETWEEN_REPORTS)
        simulation->stride_ps =
            weft_timeline_step_ps(simulation->stride_ps / 2 * WEFT_TIMELINE_STEPS);
    simulation->reported_traversals += traversals;
    weft_simulation_report_progress(simulation, now_ps);
}

/* Pauses the engine after each step of the timelines, which so cost nothing for each packet, and
 * after each stride within a long step. */
static void run_engine(WeftSimulation *simulation, WeftTime from_ps, WeftTime until_ps)
{
    if (simulation->is_probe || from_ps >= until_ps) {
        run_through_reroutes(simulation, from_ps, until_ps);
        return;
    }
    WeftTime step_ps = weft_timeline_step_ps(until_ps);
    while (from_ps < until_ps) {
        WeftTime stride_ps = MIN(simulation->stride_ps, step_ps);
        WeftTime pause_ps = MIN((from_ps / stride_ps + 1) * stride_ps, until_ps);
        run_through_reroutes(simulation, from_ps, pause_ps);
        for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
            weft_timeline_record(&simulation->delivered_bytes[i], step_ps, from_ps,
                                 weft_transport_counts_of(simulation->transport, i).received_bytes);
        end_stride(simulation, pause_ps, step_ps);
        from_ps = pause_ps;
    }
}

/* Returns the first multiple of WEFT_JOB_WATCH_PS that finds the jobs over, or is not before
 * until_ps. */
static WeftTime run_while_jobs_last(WeftSimulation *simulation, WeftJobWatch *watch,
                                    WeftTime until_ps)
{
    const WeftEngine *engine = weft_network_engine(simulation->network);
    /* New routes wake a network that had no event to come. */
    bool may_skip = !weft_has_later_faults(simulation->testbed->damage);
    WeftTime now_ps = simulation->now_ps;
    while (now_ps < until_ps && !weft_jobs_are_over(watch, simulation)) {
        if (may_skip)
            now_ps = CLAMP(weft_engine_earliest_ps(engine), now_ps, until_ps - 1);
        WeftTime next_ps = (now_ps / WEFT_JOB_WATCH_PS + 1) * WEFT_JOB_WATCH_PS;
        run_engine(simulation, now_ps, next_ps);
        now_ps = next_ps;
    }
    return now_ps;
}

void weft_simulation_advance(WeftSimulation *simulation, WeftTime until_ps, WeftJobWatch *watch)
{
    if (until_ps >= WEFT_END_OF_TIME) {
        weft_refuse(&simulation->error,
                    "the run would last beyond %s of simulated time; raise link.rate or "
                    "traffic.load, or lower traffic.size or traffic.messages",
                    weft_show_time((double)WEFT_END_OF_TIME).text);
        return;
    }
    gint64 start_us = g_get_monotonic_time();
    if (watch)
        until_ps = run_while_jobs_last(simulation, watch, until_ps);
    else
        run_engine(simulation, simulation->now_ps, until_ps);
    simulation->wall_s += weft_seconds_since(start_us);
    simulation->now_ps = until_ps;
    /* Old and new routes together may close a cycle that neither has alone. */
    if (!simulation->testbed->routing->is_deadlock_free || simulation->reroutes > 0)
        simulation->deadlock = weft_network_find_deadlock(simulation->network);
    /* A pool that grows holds its old and its new array at once. */
    weft_memory_check(3 * weft_network_packet_bytes(simulation->network),
                      "the backlog that switch.buffer lets into the network", &simulation->error);
    weft_world_agree(simulation->world, &simulation->error);
}

void weft_simulation_doubt_routing(WeftSimulation *simulation)
{
    if (!weft_simulation_has_stopped(simulation))
        simulation->deadlock = weft_network_find_deadlock(simulation->network);
}
