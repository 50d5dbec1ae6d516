#include "workload/tasks/plan.h"

#include "config/declaring.h"
#include "workload/nccl/costs.h"
#include "workload/tasks/builder.h"
#include "workload/tasks/crews.h"
#include "workload/tasks/matcher.h"

const WeftSetting weft_mpi_settings[] = {
    { "mpi.eager_limit", WEFT_SETTING_SIZE, "65535B", 0, (double)WEFT_MAX_TASK_BYTES,
      .is_per_class = true, .needs = WEFT_WITH_APPLICATION,
      .help = "largest send of a trace or motif that goes without waiting for its receive" },
    { 0 },
};

static WeftTaskPlan *new_plan(const WeftTaskGraph *graph, const WeftCollective *world,
                              WeftTime start_ps)
{
    WeftTaskPlan *plan = g_new(WeftTaskPlan, 1);
    *plan = (WeftTaskPlan){ .graph = graph,
                            .hosts = world->hosts,
                            .seats = world->seats,
                            .rail_count = 1,
                            .start_ps = start_ps,
                            .seed = world->seed,
                            .collectives = g_new0(const WeftCollective *, graph->call_count),
                            .communicator_hosts = g_new0(uint32_t *, graph->communicator_count),
                            .communicator_seats = g_new0(WeftSeat *, graph->communicator_count) };
    return plan;
}

static guint hash_call(const void *key)
{
    const WeftCall *call = key;
    return ((g_int64_hash(&call->bytes) * 31 + call->kind) * 8191 + call->communicator) * 131071 +
           call->root + g_direct_hash(call->uneven);
}

static gboolean are_alike(const void *first, const void *second)
{
    const WeftCall *a = first, *b = second;
    return a->kind == b->kind && a->communicator == b->communicator && a->root == b->root &&
           a->bytes == b->bytes && a->uneven == b->uneven;
}

static void free_collective(void *collective)
{
    weft_collective_clear(collective);
    g_free(collective);
}

static const uint32_t *hosts_of(WeftTaskPlan *plan, uint32_t number)
{
    const WeftCommunicator *communicator = &plan->graph->communicators[number];
    if (!plan->communicator_hosts[number]) {
        plan->communicator_hosts[number] = g_new(uint32_t, communicator->size);
        for (uint32_t i = 0; i < communicator->size; i++)
            plan->communicator_hosts[number][i] = plan->hosts[communicator->ranks[i]];
    }
    return plan->communicator_hosts[number];
}

static const WeftSeat *seats_of(WeftTaskPlan *plan, const WeftSeat *all, uint32_t number)
{
    const WeftCommunicator *communicator = &plan->graph->communicators[number];
    if (all && !plan->communicator_seats[number]) {
        plan->communicator_seats[number] = g_new(WeftSeat, communicator->size);
        for (uint32_t i = 0; i < communicator->size; i++)
            plan->communicator_seats[number][i] = all[communicator->ranks[i]];
    }
    return plan->communicator_seats[number];
}

static const WeftCollective *plan_call(WeftTaskPlan *plan, const WeftCollective *world,
                                       const WeftAlgorithm *const *machines_own,
                                       const WeftCall *call, GError **error)
{
    WeftCollective *collective = g_hash_table_lookup(plan->own_collectives, call);
    if (collective)
        return collective;
    collective = g_memdup2(world, sizeof *world);
    g_hash_table_insert(plan->own_collectives, g_memdup2(call, sizeof *call), collective);
    collective->kind = call->kind;
    collective->root = call->root;
    collective->communicator = call->communicator;
    collective->bytes = call->bytes;
    collective->uneven = call->uneven;
    collective->rank_count = plan->graph->communicators[call->communicator].size;
    collective->is_subgroup = collective->rank_count < world->rank_count;
    collective->hosts = hosts_of(plan, call->communicator);
    collective->seats = seats_of(plan, world->seats, call->communicator);
    if (collective->rank_count != world->rank_count ||
        memcmp(collective->hosts, world->hosts, world->rank_count * sizeof *world->hosts) != 0)
        collective->grid = (WeftGrid){ 0 };
    if (!plan->graph->communicators[call->communicator].is_pair)
        return weft_collective_choose(collective, machines_own, error) ? collective : NULL;
    collective->algorithm = &weft_handover;
    return collective;
}

static const WeftCollective *plan_crew_call(WeftTaskPlan *plan, const WeftCollective *world,
                                            const WeftCall *call, GError **error)
{
    WeftCollective *whole = g_hash_table_lookup(plan->own_collectives, call);
    if (whole)
        return whole;
    const WeftCommunicator *crew = &plan->graph->communicators[call->communicator];
    g_autofree const WeftCollective **parts = g_new(const WeftCollective *, crew->group_count);
    for (uint32_t i = 0; i < crew->group_count; i++) {
        WeftCall part = *call;
        part.communicator = crew->groups[i];
        parts[i] = plan_call(plan, world, NULL, &part, error);
        if (!parts[i])
            return NULL;
    }
    whole = weft_side_by_side_new(parts, crew->group_count);
    g_hash_table_insert(plan->own_collectives, g_memdup2(call, sizeof *call), whole);
    return whole;
}

WeftTaskPlan *weft_task_plan_new(const WeftTaskGraph *graph, const WeftCollective *world,
                                 const WeftAlgorithm *const *machines_own, WeftTime start_ps,
                                 GError **error)
{
    g_autoptr(WeftTaskPlan) plan = new_plan(graph, world, start_ps);
    plan->is_application = true;
    plan->eager_bytes = weft_settings_bytes(world->settings, "mpi.eager_limit");
    if (weft_uses_nccl(world->settings))
        plan->nccl_sends = weft_nccl_sends_new(world->settings, world->links);
    plan->own_collectives = g_hash_table_new_full(hash_call, are_alike, g_free, free_collective);
    for (uint32_t i = 0; i < graph->task_count; i++)
        if (graph->tasks[i].kind == WEFT_TASK_RECEIVE)
            plan->wildcard_forms |= (uint8_t)(1u << weft_wildcard_form(&graph->tasks[i]));
    uint32_t kinds = 0;
    for (uint32_t i = 0; i < graph->call_count; i++)
        if (!graph->communicators[graph->calls[i].communicator].is_pair)
            kinds |= 1u << graph->calls[i].kind;
    /* The setting may be meant for another class, or another trace of a sweep. */
    if (kinds && !weft_collective_check_algorithm(world->settings, kinds, machines_own, error))
        return NULL;
    for (uint32_t i = 0; i < graph->call_count; i++) {
        const WeftCall *call = &graph->calls[i];
        plan->collectives[i] = graph->communicators[call->communicator].group_count
                                   ? plan_crew_call(plan, world, call, error)
                                   : plan_call(plan, world, machines_own, call, error);
        if (!plan->collectives[i])
            return NULL;
    }
    return g_steal_pointer(&plan);
}

WeftTaskPlan *weft_task_plan_rounds(const WeftCollective *collective, uint64_t rounds,
                                    WeftTime start_ps)
{
    g_autoptr(WeftTaskBuilder) builder =
        weft_task_builder_new(weft_collective_name(collective->kind), collective->rank_count);
    WeftTask task = { .kind = WEFT_TASK_COLLECTIVE, .collective = collective->kind };
    for (; task.rank < collective->rank_count; task.rank++)
        weft_task_builder_add(builder, &task);
    weft_task_builder_repeat(builder, rounds);
    WeftTaskGraph *graph = weft_task_builder_finish(builder, NULL);
    WeftTaskPlan *plan = new_plan(graph, collective, start_ps);
    plan->own_graph = graph;
    plan->collectives[0] = collective;
    return plan;
}

GArray *weft_task_plan_omissions(const WeftTaskPlan *plan)
{
    const WeftTaskGraph *graph = plan->graph;
    GArray *omissions = g_array_new(false, false, sizeof(WeftOmission));
    g_array_append_vals(omissions, graph->omissions, graph->omission_count);
    WeftOmission shared = { "sends whose nic has no host of its own (they share one)", 0 };
    for (uint32_t i = 0; graph->last_nic >= plan->rail_count && i < graph->task_count; i++)
        shared.count +=
            graph->tasks[i].kind == WEFT_TASK_SEND && graph->tasks[i].nic >= plan->rail_count;
    return g_array_append_vals(omissions, &shared, shared.count > 0);
}

void weft_task_plan_free(WeftTaskPlan *plan)
{
    for (uint32_t i = 0; i < plan->graph->communicator_count; i++) {
        g_free(plan->communicator_hosts[i]);
        g_free(plan->communicator_seats[i]);
    }
    g_free(plan->communicator_seats);
    g_free(plan->communicator_hosts);
    g_free(plan->collectives);
    g_free(plan->nccl_sends);
    g_clear_pointer(&plan->own_collectives, g_hash_table_unref);
    g_clear_pointer(&plan->own_graph, weft_task_graph_free);
    g_free(plan);
}
