#include "experiment/simulation.h"

#include "experiment/background.h"
#include "experiment/estimates.h"
#include "network/deadlock.h"
#include "transport/segments.h"
#include "transport/waking.h"

#include <math.h>

enum {
    /* With less to do in a window, a thread loses more at the barrier than it gains. */
    TRAVERSALS_TO_PAY_FOR_A_THREAD = 100,
    /* Some hundredths of a second of work. */
    TRAVERSALS_BETWEEN_REPORTS = 1 << 18,
};

static uint32_t choose_threads(const WeftTestbed *testbed, double load, uint32_t asked)
{
    double in_window =
        weft_testbed_traversals_per_ps(testbed, load) * (double)testbed->network.shortest_delay_ps;
    double worthwhile = fmin(in_window / TRAVERSALS_TO_PAY_FOR_A_THREAD,
                             weft_threads_that_fit(g_get_num_processors()));
    uint32_t threads = asked ? asked : (uint32_t)fmax(worthwhile, 1);
    return MIN(threads, MIN(testbed->fabric->switch_count, WEFT_MAX_PARTITIONS));
}

/* mpirun gives each rank a core, so there a second thread must be asked for. */
static uint32_t choose_rank_threads(const WeftTestbed *testbed, const WeftRunOptions *options)
{
    uint32_t most =
        MIN(testbed->fabric->switch_count, WEFT_MAX_WORLD_PARTITIONS) / options->world->size;
    return (uint32_t)weft_world_minimum(options->world, MAX(MIN(options->threads, most), 1));
}

static WeftMessageSource start_source(WeftSimulation *simulation, uint32_t index)
{
    const WeftTestbed *testbed = simulation->testbed;
    const WeftFabric *fabric = testbed->fabric;
    const WeftTrafficClass *class = &testbed->classes[index];
    if (class->tasks) {
        simulation->executions[index] =
            weft_execution_new(class->tasks, &testbed->transport, index, fabric->host_count,
                               simulation->partition_count);
        return weft_execution_source(simulation->executions[index]);
    }
    simulation->generators[index] = weft_generator_new(
        &class->traffic, weft_class_load(class, simulation->load), fabric->host_count);
    return weft_generator_source(simulation->generators[index]);
}

/* Only the network knows which hosts this rank holds, and it is made last. */
static void occupy_hosts(const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    weft_transport_occupy(simulation->transport, simulation->network, testbed->fabric->host_count);
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (simulation->executions[i])
            weft_execution_occupy(simulation->executions[i], simulation->network);
        else if (simulation->generators[i])
            weft_generator_occupy(simulation->generators[i], simulation->network,
                                  testbed->network.full_load_bits_per_s);
    if (simulation->aggregation)
        weft_aggregation_occupy(simulation->aggregation, simulation->network);
    if (simulation->machine_run && testbed->machine->behaviour->occupy)
        testbed->machine->behaviour->occupy(simulation->machine_run, simulation->network);
}

WeftSimulation *weft_simulation_new(const WeftTestbed *testbed, double load,
                                    const WeftRunOptions *options)
{
    gint64 start_us = g_get_monotonic_time();
    const WeftFabric *fabric = testbed->fabric;
    WeftSimulation *simulation = g_new0(WeftSimulation, 1);
    simulation->testbed = testbed;
    simulation->load = load;
    simulation->is_probe = options->is_probe;
    simulation->progress = options->progress;
    simulation->stride_ps = weft_timeline_step_ps(1);
    simulation->world = options->world;
    simulation->threads = options->world ? choose_rank_threads(testbed, options)
                                         : choose_threads(testbed, load, options->threads);
    simulation->partition_count = simulation->threads * weft_world_size(options->world);
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    for (uint32_t i = 0; i < testbed->class_count; i++)
        sources[i] = options->silent_classes >> i & 1
                         ? (WeftMessageSource){ .next = weft_no_message }
                         : start_source(simulation, i);
    simulation->transport = weft_transport_new(&testbed->transport, fabric->host_count,
                                               simulation->partition_count, sources);
    double gap_ps = fmin(weft_testbed_message_gap_ps(testbed, load), (double)WEFT_PS_PER_S);
    WeftTrafficHint hint = { weft_testbed_packet_bytes(testbed), (WeftTime)gap_ps };
    WeftMachineParts parts = { .endpoints = weft_transport_endpoints(simulation->transport),
                               .class_of = weft_segment_class };
    if (testbed->machine_plan)
        simulation->machine_run = testbed->machine->behaviour->start(
            testbed->machine_plan, simulation->transport, simulation->partition_count, &parts);
    if (testbed->groups)
        simulation->aggregation = weft_aggregation_new(
            testbed->groups, simulation->transport, parts.carrier, &parts.endpoints, &parts.policy);
    parts.endpoints = weft_transport_wake_sources(simulation->transport, parts.endpoints);
    simulation->network = weft_network_new(&testbed->network, simulation->partition_count,
                                           simulation->world, parts.endpoints, parts.policy, hint);
    occupy_hosts(simulation);
    if (weft_testbed_is_finite(testbed) && !options->silent_classes)
        weft_network_count_waits(simulation->network, testbed->class_count, parts.class_of);
    simulation->setup_s = weft_seconds_since(start_us);
    return simulation;
}

void weft_simulation_free(WeftSimulation *simulation)
{
    weft_network_free(simulation->network);
    g_clear_pointer(&simulation->aggregation, weft_aggregation_free);
    if (simulation->machine_run)
        simulation->testbed->machine->behaviour->free_run(simulation->machine_run);
    weft_transport_free(simulation->transport);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++) {
        g_clear_pointer(&simulation->generators[i], weft_generator_free);
        g_clear_pointer(&simulation->executions[i], weft_execution_free);
    }
    g_clear_pointer(&simulation->deadlock, g_array_unref);
    g_clear_error(&simulation->error);
    g_free(simulation);
}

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

/* Pauses the engine wherever new routes are due. */
static void run_through_reroutes(WeftSimulation *simulation, WeftTime until_ps)
{
    const WeftTestbed *testbed = simulation->testbed;
    WeftTime delay_ps = weft_has_later_faults(testbed->damage)
                            ? weft_settings_time_ps(testbed->settings, "faults.reroute_delay")
                            : 0;
    const WeftStage *stage;
    while (!testbed->network.reroutes_itself &&
           (stage = weft_damage_stage(testbed->damage, simulation->reroutes + 1)) &&
           stage->time_ps + delay_ps < until_ps) {
        run_through_slowdowns(simulation, stage->time_ps + delay_ps);
        weft_network_reroute(simulation->network, stage->routing, stage->planes,
                             stage->time_ps + delay_ps);
        simulation->reroutes++;
    }
    run_through_slowdowns(simulation, until_ps);
}

/* A packet dropped at its first switch makes no traversal, but costs as much. */
static double count_traversals(const WeftSimulation *simulation)
{
    WeftNetworkCounts counts = weft_network_counts(simulation->network);
    return (double)(counts.switch_traversals + counts.created - counts.delivered);
}

static double share_done(const WeftSimulation *simulation, WeftTime now_ps)
{
    if (!weft_testbed_is_finite(simulation->testbed))
        return (double)now_ps / (double)MAX(simulation->expected_end_ps, 1);
    double bytes = 0;
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (weft_class_is_job(&simulation->testbed->classes[i]))
            bytes += (double)weft_transport_counts_of(simulation->transport, i).received_bytes;
    return bytes / simulation->expected_bytes;
}

static void report_progress(const WeftSimulation *simulation, WeftTime now_ps)
{
    double share = fmin(share_done(simulation, now_ps), 1);
    if (simulation->progress.report)
        simulation->progress.report(simulation->progress.context, share);
}

/* Reports progress if enough has been done, and fits the stride to the work that one holds. */
static void end_stride(WeftSimulation *simulation, WeftTime now_ps, WeftTime step_ps)
{
    double traversals = count_traversals(simulation) - simulation->reported_traversals;
    if (traversals < TRAVERSALS_BETWEEN_REPORTS) {
        if (simulation->stride_ps < step_ps)
            simulation->stride_ps *= 2;
        return;
    }
    if (traversals > 4 * TRAVERSALS_BETWEEN_REPORTS)
        simulation->stride_ps =
            weft_timeline_step_ps(simulation->stride_ps / 2 * WEFT_TIMELINE_STEPS);
    simulation->reported_traversals += traversals;
    report_progress(simulation, now_ps);
}

/* Pauses the engine after each step of the timelines, which so cost nothing for each packet, and
 * after each stride within a long step. */
static void run_engine(WeftSimulation *simulation, WeftTime from_ps, WeftTime until_ps)
{
    if (simulation->is_probe || from_ps >= until_ps) {
        run_through_reroutes(simulation, until_ps);
        return;
    }
    WeftTime step_ps = weft_timeline_step_ps(until_ps);
    while (from_ps < until_ps) {
        WeftTime stride_ps = MIN(simulation->stride_ps, step_ps);
        WeftTime pause_ps = MIN((from_ps / stride_ps + 1) * stride_ps, until_ps);
        run_through_reroutes(simulation, pause_ps);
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

/* With a watch, it stops short once the jobs are over. */
static void advance(WeftSimulation *simulation, WeftTime until_ps, WeftJobWatch *watch)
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

/* A window begins as a copy of the running totals, and ends as their growth since. */
static WeftWindow *open_window(WeftSimulation *simulation)
{
    const WeftFabric *fabric = simulation->testbed->fabric;
    uint32_t class_count = simulation->testbed->class_count;
    WeftWindow *window = g_malloc0(sizeof *window + class_count * sizeof *window->classes);
    window->start_ps = simulation->now_ps;
    window->network = weft_network_counts(simulation->network);
    window->all.latency_ps.ci95 = NAN;
    for (uint32_t i = 0; i < class_count; i++) {
        window->classes[i].transport = weft_transport_counts_of(simulation->transport, i);
        window->classes[i].latency_ps.ci95 = NAN;
    }
    window->links = g_new(WeftLinkCounts, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        window->links[port] = weft_network_link_counts(simulation->network, port, window->start_ps);
    return window;
}

static double receivers_of(const WeftSimulation *simulation, uint32_t traffic_class)
{
    return weft_demand_receivers(&simulation->testbed->classes[traffic_class].traffic.demand);
}

static void close_class(WeftSimulation *simulation, WeftWindow *window, uint32_t traffic_class)
{
    WeftTrafficWindow *own = &window->classes[traffic_class];
    WeftTransportCounts before = own->transport;
    own->transport = weft_transport_counts_of(simulation->transport, traffic_class);
    weft_transport_counts_add(&own->transport, &before, -1);
    /* An application's last act need not be a delivery. */
    if (simulation->executions[traffic_class])
        own->transport.last_delivery_ps =
            MAX(own->transport.last_delivery_ps,
                weft_execution_end_ps(simulation->executions[traffic_class]));
    weft_transport_take_times(simulation->transport, traffic_class, &own->latencies,
                              &own->responses);
    own->accepted_bytes =
        (double)own->transport.received_bytes / receivers_of(simulation, traffic_class);
    window->all.accepted_bytes += own->accepted_bytes;
    weft_transport_counts_add(&window->all.transport, &own->transport, 1);
    if (weft_class_is_job(&simulation->testbed->classes[traffic_class]))
        weft_transport_counts_add(&window->jobs, &own->transport, 1);
    weft_tally_merge(&window->all.latencies, &own->latencies);
    weft_tally_merge(&window->all.responses, &own->responses);
}

/* What a routing claims of itself is checked too, if only once a window. */
static void doubt_the_routing(WeftSimulation *simulation)
{
    if (!weft_simulation_has_stopped(simulation))
        simulation->deadlock = weft_network_find_deadlock(simulation->network);
}

static WeftWindow *close_window(WeftSimulation *simulation, WeftWindow *window)
{
    doubt_the_routing(simulation);
    window->length_ps = simulation->now_ps - window->start_ps;
    window->network = weft_network_counts_since(simulation->network, &window->network);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        close_class(simulation, window, i);
    for (uint32_t port = 0; port < simulation->testbed->fabric->port_count; port++) {
        WeftLinkCounts now =
            weft_network_link_counts(simulation->network, port, simulation->now_ps);
        window->links[port].bytes = now.bytes - window->links[port].bytes;
        window->links[port].stall_ps = now.stall_ps - window->links[port].stall_ps;
        window->links[port].slowed_ps = now.slowed_ps - window->links[port].slowed_ps;
    }
    weft_world_sum(simulation->world, window->links,
                   simulation->testbed->fabric->port_count * sizeof *window->links);
    return window;
}

void weft_window_free(WeftWindow *window)
{
    g_free(window->links);
    g_free(window);
}

/* One class at the start of a window, or after a batch. */
typedef struct {
    WeftTransportCounts counts;
    double total_bytes, worst_host_bytes, network_bytes; /* made and not yet delivered */
} Sample;

/* What each host has made and not yet sent. The caller frees it. */
static double *list_backlog_bytes(const WeftSimulation *simulation, uint32_t traffic_class)
{
    const WeftTestbed *testbed = simulation->testbed;
    const WeftFabric *fabric = testbed->fabric;
    double load = weft_class_load(&testbed->classes[traffic_class], simulation->load);
    double *bytes = g_new0(double, fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        if (!weft_network_holds(simulation->network, fabric->switch_count + host))
            continue;
        WeftBacklog backlog =
            weft_transport_backlog(simulation->transport, host, traffic_class, simulation->now_ps);
        /* The messages after the oldest are not drawn yet, so they count at their mean rate. */
        double bits_per_s = testbed->network.full_load_bits_per_s[host];
        bytes[host] = (double)backlog.unsent_bytes +
                      (double)backlog.age_ps / weft_sending_ps(1, load * bits_per_s);
    }
    weft_world_sum(simulation->world, bytes, fabric->host_count * sizeof *bytes);
    return bytes;
}

static Sample sample_class(const WeftSimulation *simulation, uint32_t traffic_class)
{
    WeftTransportCounts counts = weft_transport_counts_of(simulation->transport, traffic_class);
    Sample sample = { .counts = counts };
    sample.total_bytes = sample.network_bytes =
        (double)(int64_t)(counts.sent_bytes - counts.received_bytes - counts.forsaken_bytes) /
        receivers_of(simulation, traffic_class);
    /* Added in the hosts' order, so that the rounding does not depend on the ranks. */
    g_autofree double *bytes = list_backlog_bytes(simulation, traffic_class);
    for (uint32_t host = 0; host < simulation->testbed->fabric->host_count; host++) {
        sample.total_bytes += bytes[host];
        sample.worst_host_bytes = fmax(sample.worst_host_bytes, bytes[host]);
    }
    return sample;
}

/* Each class has count + 1 samples, side by side. */
static void sample_classes(const WeftSimulation *simulation, Sample *samples, size_t count,
                           size_t index)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        samples[i * (count + 1) + index] = sample_class(simulation, i);
}

static void judge_backlog(const Sample *samples, size_t count, double noise_bytes,
                          WeftTime length_ps, WeftTrafficWindow *own)
{
    g_autofree double *total = g_new(double, 3 * count);
    double *worst_host = total + count, *in_network = total + 2 * count;
    for (size_t i = 0; i < count; i++) {
        total[i] = samples[i].total_bytes;
        worst_host[i] = samples[i].worst_host_bytes;
        in_network[i] = samples[i].network_bytes;
    }
    own->backlog_grows = weft_keeps_growing(total, count, noise_bytes) ||
                         weft_keeps_growing(worst_host, count, noise_bytes);
    own->network_fills = weft_keeps_growing(in_network, count, noise_bytes);
    own->backlog_bytes_per_ps =
        (samples[count - 1].total_bytes - samples[0].total_bytes) / (double)length_ps;
}

static void judge_window(const WeftTestbed *testbed, const Sample *samples, size_t count,
                         WeftWindow *window)
{
    g_autofree WeftBatch *all = g_new0(WeftBatch, count);
    g_autofree WeftBatch *batches = g_new0(WeftBatch, count);
    for (uint32_t i = 0; i < testbed->class_count; i++, samples += count + 1) {
        WeftTrafficWindow *own = &window->classes[i];
        for (size_t batch = 0; batch < count; batch++) {
            WeftTransportCounts counts = samples[batch + 1].counts;
            weft_transport_counts_add(&counts, &samples[batch].counts, -1);
            batches[batch] = (WeftBatch){ (double)counts.latency_sum_ps, (double)counts.messages };
            all[batch].sum += batches[batch].sum;
            all[batch].count += batches[batch].count;
        }
        own->latency_ps = weft_batch_means(batches, count);
        judge_backlog(samples, count + 1, 4 * testbed->classes[i].traffic.sizes.mean_bytes,
                      window->length_ps, own);
        window->all.backlog_grows |= own->backlog_grows;
        window->all.network_fills |= own->network_fills;
        window->all.backlog_bytes_per_ps += own->backlog_bytes_per_ps;
    }
    window->all.latency_ps = weft_batch_means(all, count);
}

bool weft_simulation_is_overspent(const WeftSimulation *simulation)
{
    return simulation->most_traversals > 0 &&
           count_traversals(simulation) > simulation->most_traversals;
}

static bool may_go_on(const WeftSimulation *simulation)
{
    return !weft_simulation_has_stopped(simulation) && !weft_simulation_is_overspent(simulation);
}

static void run_batch(WeftSimulation *simulation, WeftTime until_ps)
{
    WeftTime start_ps = simulation->now_ps;
    double earlier_traversals = count_traversals(simulation);
    advance(simulation, until_ps, NULL);
    simulation->traversals_per_ps =
        (count_traversals(simulation) - earlier_traversals) / (double)MAX(until_ps - start_ps, 1);
    report_progress(simulation, until_ps);
}

static WeftTime batch_end_ps(WeftTime start_ps, WeftTime length_ps, size_t batch, size_t count)
{
    return start_ps + (WeftTime)((WeftWideSum)length_ps * batch / count);
}

/* It pauses where a window would, since the pauses decide when a deadlock is found. */
void weft_simulation_pass(WeftSimulation *simulation, WeftTime length_ps)
{
    size_t count = weft_settings_count(simulation->testbed->settings, "run.batches");
    WeftTime start_ps = simulation->now_ps;
    for (size_t i = 1; i <= count && may_go_on(simulation); i++)
        run_batch(simulation, batch_end_ps(start_ps, length_ps, i, count));
    if (length_ps > 0)
        doubt_the_routing(simulation);
    g_autofree WeftTally *unwanted = g_new0(WeftTally, 1);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        weft_transport_take_times(simulation->transport, i, unwanted, unwanted);
}

WeftWindow *weft_simulation_watch(WeftSimulation *simulation, WeftTime length_ps)
{
    size_t count = weft_settings_count(simulation->testbed->settings, "run.batches");
    g_autofree Sample *samples = g_new0(Sample, simulation->testbed->class_count * (count + 1));
    WeftWindow *window = open_window(simulation);
    sample_classes(simulation, samples, count, 0);
    for (size_t i = 1; i <= count && may_go_on(simulation); i++) {
        run_batch(simulation, batch_end_ps(window->start_ps, length_ps, i, count));
        sample_classes(simulation, samples, count, i);
    }
    close_window(simulation, window);
    if (may_go_on(simulation))
        judge_window(simulation->testbed, samples, count, window);
    return window;
}

WeftTime weft_traffic_end_ps(const WeftTransportCounts *counts)
{
    return counts->messages == counts->begun_messages
               ? counts->last_delivery_ps
               : MAX(counts->last_delivery_ps, counts->last_loss_ps);
}

/* The pauses are for progress and the search for a deadlock. Their times do not depend on the
 * partitions, and so neither does the time at which one is found. */
static WeftTime next_pause_ps(const WeftSimulation *simulation)
{
    return simulation->now_ps + simulation->now_ps / 8 + 100 * WEFT_PS_PER_NS;
}

/* False if the jobs stalled, and the background has been stopped so that the network can drain. */
static bool run_beside_background(WeftSimulation *simulation)
{
    WeftJobWatch watch = weft_watch_jobs(simulation);
    while (!weft_simulation_has_stopped(simulation) && !weft_jobs_are_over(&watch, simulation)) {
        if (weft_jobs_have_stalled(&watch, simulation)) {
            weft_stop_background(simulation);
            return false;
        }
        advance(simulation, next_pause_ps(simulation), &watch);
        report_progress(simulation, simulation->now_ps);
    }
    return true;
}

WeftWindow *weft_simulation_finish(WeftSimulation *simulation)
{
    const WeftEngine *engine = weft_network_engine(simulation->network);
    double least_ps = 0;
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++) {
        const WeftTrafficClass *class = &simulation->testbed->classes[i];
        double count = weft_class_message_count(class);
        simulation->expected_bytes += count * class->traffic.sender_count *
                                      class->traffic.sizes.mean_bytes * receivers_of(simulation, i);
        least_ps = fmax(least_ps, (double)class->traffic.start_ps +
                                      count * weft_class_message_gap_ps(class, 1));
    }
    WeftWindow *window = open_window(simulation);
    /* What cannot end in time even at full load is refused now, not after years of running. */
    if (least_ps >= (double)WEFT_END_OF_TIME)
        advance(simulation, WEFT_END_OF_TIME, NULL);
    bool has_background = weft_has_background(simulation);
    if (has_background && run_beside_background(simulation))
        return close_window(simulation, window);
    window->background_stopped_ps = has_background ? simulation->now_ps : 0;
    while (!weft_simulation_has_stopped(simulation) &&
           weft_engine_earliest_ps(engine) != WEFT_NEVER) {
        advance(simulation, next_pause_ps(simulation), NULL);
        report_progress(simulation, simulation->now_ps);
    }
    close_window(simulation, window);
    if (!simulation->deadlock)
        window->length_ps =
            MAX(weft_traffic_end_ps(&window->all.transport), window->background_stopped_ps);
    return window;
}
