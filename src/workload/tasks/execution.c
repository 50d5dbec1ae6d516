#include "workload/tasks/state.h"

static WeftTaskHost *new_host(WeftExecution *execution, uint32_t number, uint32_t first_rank)
{
    const WeftTaskPlan *plan = execution->plan;
    WeftTaskHost *host = weft_array_reserve(1, sizeof *host);
    *host = (WeftTaskHost){
        .execution = execution,
        .graph = plan->graph,
        .number = number,
        .first_rank = first_rank,
        .now_ps = plan->start_ps,
        .matcher = { .tasks = plan->graph->tasks, .forms = plan->wildcard_forms },
    };
    return host;
}

WeftExecution *weft_execution_new(const WeftTaskPlan *plan, WeftCarriage carriage,
                                  uint32_t host_count, uint32_t partition_count)
{
    const WeftTaskGraph *graph = plan->graph;
    if (carriage.takes_flows)
        carriage.piece_bytes = UINT64_MAX;
    WeftExecution *execution = g_new(WeftExecution, 1);
    *execution = (WeftExecution){
        .plan = plan,
        .host_count = host_count,
        .partition_count = partition_count,
        .carriage = carriage,
        .hosts = g_new0(WeftTaskHost *, host_count),
        .ranks = g_new0(WeftRankState, graph->rank_count),
        .prerequisites = weft_array_new(graph->task_count, sizeof(uint32_t)),
        .spans = graph->is_timed ? g_new0(WeftTaskSpan, graph->task_count) : NULL,
        .activations = g_new0(uint32_t, graph->trigger_count),
        .sent = weft_array_new(graph->channel_count, sizeof(uint32_t)),
        .presented = weft_array_new(graph->channel_count, sizeof(uint32_t)),
        .partitions = weft_array_new(partition_count, sizeof(WeftPartitionCounts)),
    };
    return execution;
}

void weft_execution_occupy(WeftExecution *execution, WeftHeldHosts held)
{
    const WeftTaskPlan *plan = execution->plan;
    execution->world = held.world;
    for (uint32_t rank = 0; rank < plan->graph->rank_count; rank++) {
        for (uint32_t rail = 0; rail < plan->rail_count; rail++) {
            uint32_t number = weft_rank_host(plan, rank, rail);
            if (!execution->hosts[number] && weft_is_held(&held, number))
                execution->hosts[number] = new_host(execution, number, rank);
        }
        WeftTaskHost *host = execution->hosts[plan->hosts[rank]];
        if (!host)
            continue;
        execution->ranks[rank].end_ps = execution->ranks[rank].round_clock_ps = plan->start_ps;
        weft_rank_begin(host, rank);
    }
}

static void free_host(WeftTaskHost *host)
{
    weft_agenda_clear(&host->agenda);
    weft_outbox_clear(&host->outbox);
    weft_outbox_clear(&host->node_outbox);
    weft_matcher_clear(&host->matcher);
    g_clear_pointer(&host->arrived_pieces, g_hash_table_unref);
    g_clear_pointer(&host->early_sends, g_hash_table_unref);
    g_clear_pointer(&host->participations, g_hash_table_unref);
    g_clear_pointer(&host->kernel_calls, g_hash_table_unref);
    g_clear_pointer(&host->cpus, g_hash_table_unref);
    g_clear_pointer(&host->departures, g_array_unref);
    g_aligned_free(host);
}

void weft_execution_free(WeftExecution *execution)
{
    for (uint32_t i = 0; i < execution->host_count; i++)
        g_clear_pointer(&execution->hosts[i], free_host);
    g_free(execution->hosts);
    g_free(execution->ranks);
    g_aligned_free(execution->prerequisites);
    g_free(execution->spans);
    g_free(execution->activations);
    g_aligned_free(execution->sent);
    g_aligned_free(execution->presented);
    g_aligned_free(execution->partitions);
    g_free(execution);
}

static void catch_up(void *context, uint32_t partition, WeftTime now_ps, uint32_t number)
{
    const WeftExecution *execution = context;
    WeftTaskHost *host = execution->hosts[number];
    if (!host)
        return;
    host->counts = &execution->partitions[partition].counts;
    weft_host_catch_up(host, now_ps);
}

static WeftTime wake_ps(void *context, uint32_t number)
{
    const WeftTaskHost *host = ((const WeftExecution *)context)->hosts[number];
    return host ? weft_agenda_next_ps(&host->agenda) : WEFT_NEVER;
}

/* The bodies of an abridged pipeline go side by side, and its last pieces queue behind them. */
static bool awaits_departure(const WeftCarriage *carriage, const WeftMessage *message)
{
    bool is_body = message->envelope.continues && message->bytes > carriage->grain_bytes;
    return carriage->takes_flows && !is_body;
}

static bool take_from(WeftTaskHost *host, WeftOutbox *outbox, WeftMessage *message)
{
    void *owner = NULL;
    if (!weft_outbox_take(outbox, host->now_ps - host->execution->carriage.host_delay_ps, message,
                          &owner))
        return false;
    if (owner && awaits_departure(&host->execution->carriage, message)) {
        weft_departures_await(host, message, owner);
    } else if (owner) {
        weft_participation_advance(host, owner);
        weft_host_catch_up(host, host->now_ps);
    }
    return true;
}

static bool next_message(void *context, uint32_t number, WeftMessage *message)
{
    WeftTaskHost *host = ((const WeftExecution *)context)->hosts[number];
    return host && take_from(host, &host->outbox, message);
}

static bool next_in_node(void *context, uint32_t number, WeftMessage *message)
{
    WeftTaskHost *host = ((const WeftExecution *)context)->hosts[number];
    return host && take_from(host, &host->node_outbox, message);
}

static void sent(void *context, const WeftMessage *message)
{
    weft_departures_note(((const WeftExecution *)context)->hosts[message->source], message);
}

static bool completes(void *context, const WeftMessage *piece)
{
    WeftTaskHost *host = ((const WeftExecution *)context)->hosts[piece->destination];
    return host ? weft_mail_completes(host, piece) : !piece->envelope.continues;
}

static bool delivered(void *context, const WeftMessage *message, WeftTime now_ps)
{
    WeftTaskHost *host = ((const WeftExecution *)context)->hosts[message->destination];
    if (!host)
        return false;
    uint64_t parcel_count = host->parcel_count;
    WeftTime next_ps = weft_agenda_next_ps(&host->agenda);
    weft_mail_receive(host, message);
    weft_host_catch_up(host, now_ps);
    return host->parcel_count != parcel_count || weft_agenda_next_ps(&host->agenda) != next_ps;
}

WeftMessageSource weft_execution_source(WeftExecution *execution)
{
    return (WeftMessageSource){ .next = next_message,
                                .delivered = delivered,
                                .context = execution,
                                .has_envelopes = true,
                                .completes = completes,
                                .catch_up = catch_up,
                                .wake_ps = wake_ps,
                                .foresee_visits = weft_execution_foresee,
                                .next_in_node = next_in_node,
                                .sent = sent };
}

void weft_execution_stop(WeftExecution *execution)
{
    execution->is_stopped = true;
}

bool weft_execution_has_finished(const WeftExecution *execution)
{
    bool has_finished = true;
    for (uint32_t rank = 0; has_finished && rank < execution->plan->graph->rank_count; rank++) {
        const WeftTaskHost *host = execution->hosts[execution->plan->hosts[rank]];
        has_finished = !host || (execution->ranks[rank].unfinished == 0 &&
                                 weft_outbox_is_empty(&host->outbox));
    }
    return weft_world_minimum(execution->world, has_finished);
}

WeftTime weft_execution_end_ps(const WeftExecution *execution)
{
    WeftTime end_ps = execution->plan->start_ps;
    for (uint32_t i = 0; i < execution->host_count; i++)
        if (execution->hosts[i])
            end_ps = MAX(end_ps, execution->hosts[i]->end_ps);
    return weft_world_maximum(execution->world, end_ps);
}

WeftTime weft_execution_planned_ps(const WeftExecution *execution)
{
    WeftTime planned_ps = weft_execution_end_ps(execution);
    for (uint32_t i = 0; i < execution->host_count; i++)
        if (execution->hosts[i] && execution->hosts[i]->agenda.count > 0)
            planned_ps = MAX(planned_ps, weft_agenda_next_ps(&execution->hosts[i]->agenda));
    return weft_world_maximum(execution->world, planned_ps);
}

void weft_execution_counts_add(WeftExecutionCounts *sum, const WeftExecutionCounts *counts)
{
    sum->messages += counts->messages;
    sum->bytes += counts->bytes;
    sum->collectives += counts->collectives;
    weft_tally_merge(&sum->flow_times, &counts->flow_times);
}

static void merge_counts(void *sum, const void *counts)
{
    weft_execution_counts_add(sum, counts);
}

WeftRankState *weft_execution_all_ranks(const WeftExecution *execution)
{
    size_t bytes = execution->plan->graph->rank_count * sizeof(WeftRankState);
    WeftRankState *ranks = g_memdup2(execution->ranks, bytes);
    weft_world_sum(execution->world, ranks, bytes);
    return ranks;
}

WeftTaskSpan *weft_execution_spans(const WeftExecution *execution)
{
    size_t bytes = execution->plan->graph->task_count * sizeof(WeftTaskSpan);
    WeftTaskSpan *spans = g_memdup2(execution->spans, bytes);
    weft_world_sum(execution->world, spans, bytes);
    return spans;
}

WeftExecutionTotals *weft_execution_totals(const WeftExecution *execution)
{
    WeftExecutionTotals *totals = g_new0(WeftExecutionTotals, 1);
    for (uint32_t i = 0; i < execution->partition_count; i++)
        weft_execution_counts_add(&totals->counts, &execution->partitions[i].counts);
    weft_world_merge(execution->world, &totals->counts, sizeof totals->counts, merge_counts);
    g_autofree WeftRankState *ranks = weft_execution_all_ranks(execution);
    totals->has_finished = weft_execution_has_finished(execution);
    uint32_t rank_count = execution->plan->graph->rank_count;
    WeftTime end_ps = weft_execution_end_ps(execution), longest_ps = -1;
    const uint32_t *stand_ins = execution->plan->graph->stand_ins;
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        const WeftRankState *state = &ranks[stand_ins ? stand_ins[rank] : rank];
        WeftTime length_ps = MIN(state->end_ps, end_ps) - execution->plan->start_ps;
        WeftRankTimes own = { (double)state->computed_ps,
                              (double)(length_ps - state->computed_ps) };
        totals->mean.computing_ps += own.computing_ps;
        totals->mean.waiting_ps += own.waiting_ps;
        if (length_ps > longest_ps) {
            longest_ps = length_ps;
            totals->slowest = own;
            totals->slowest_rank = rank;
        }
    }
    totals->mean.computing_ps /= rank_count;
    totals->mean.waiting_ps /= rank_count;
    return totals;
}
