#include "machines/bluegene/bluegene.h"

#include "machines/bluegene/broadcast.h"
#include "machines/bluegene/flows.h"
#include "machines/bluegene/injection.h"
#include "machines/bluegene/nodes.h"
#include "machines/bluegene/presets.h"
#include "machines/bluegene/routes.h"
#include "machines/bluegene/torus.h"
#include "machines/bluegene/tree/plan.h"
#include "machines/bluegene/tree/run.h"

static void free_plan(void *context)
{
    WeftBgPlan *plan = context;
    weft_bg_tree_plan_free(plan->tree);
    g_free(plan);
}

static void *make_plan(const WeftMachineSetup *setup, GError **error)
{
    WeftBgPlan *plan = g_new0(WeftBgPlan, 1);
    plan->fabric = setup->fabric;
    plan->settings = setup->settings;
    plan->network = setup->network;
    for (uint32_t i = 0; i < setup->transport->class_count; i++)
        setup->network->has_lines |= setup->collectives[i]->algorithm == &weft_bg_deposit_broadcast;
    if (!weft_bg_plan_torus(plan, setup, error) || !weft_bg_plan_tree(plan, setup, error)) {
        free_plan(plan);
        return NULL;
    }
    return plan;
}

/* A policy doubles the size of every packet, so a part sets one only in a run that needs it. */
static void *start(const void *plan, WeftTransport *transport, uint32_t partition_count,
                   WeftMachineParts *parts)
{
    WeftBgRun *run = g_new0(WeftBgRun, 1);
    run->plan = plan;
    run->transport = transport;
    run->partition_count = partition_count;
    parts->endpoints = weft_bg_start_injection(run);
    weft_bg_start_tree(run, parts);
    return run;
}

static json_t *finish(void *context, const WeftNetwork *network G_GNUC_UNUSED,
                      WeftTime now_ps G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    const WeftBgRun *run = context;
    json_t *result =
        json_pack("{s:s}", "preset", weft_settings_text(run->plan->settings, "bluegene.preset"));
    weft_bg_describe_torus(run->plan, result);
    weft_bg_describe_tree(run, result);
    return result;
}

static void free_run(void *context)
{
    WeftBgRun *run = context;
    g_aligned_free(run->injectors);
    weft_bg_free_tree(run);
    g_free(run);
}

static const WeftMachineBehaviour behaviour = {
    .plan = make_plan,
    .free_plan = free_plan,
    .start = start,
    .finish = finish,
    .free_run = free_run,
};

static const WeftAlgorithm *const algorithms[] = { &weft_bg_tree_allreduce, &weft_bg_tree_broadcast,
                                                   &weft_bg_tree_barrier,
                                                   &weft_bg_deposit_broadcast, NULL };

const WeftMachine weft_bluegene = {
    .name = "bluegene",
    .settings = weft_bluegene_settings,
    .apply_preset = weft_bg_apply_preset,
    .expand = weft_bg_build,
    .expand_routed = weft_bg_build_torus,
    .route = weft_bg_route,
    .behaviour = &behaviour,
    .flows = &weft_bg_flows,
    .algorithms = algorithms,
};
