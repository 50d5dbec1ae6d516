/* Changes the links' rates, and later the routes, at their times. */
#include "flow/simulation.h"

static const WeftLinkChange *next_change(const WeftFlows *flows)
{
    const GArray *changes = flows->plan->changes;
    return flows->changes_made < changes->len
               ? &g_array_index(changes, WeftLinkChange, flows->changes_made)
               : NULL;
}

/* NULL if the last routes are in force. */
static const WeftStage *next_stage(const WeftFlows *flows)
{
    return flows->plan->reroute_ps == WEFT_NEVER
               ? NULL
               : weft_damage_stage(flows->routed.damage, flows->stage + 1);
}

static void change_cable(WeftFlows *flows, WeftLinkChange change)
{
    uint32_t peer = flows->routed.fabric->ports[change.port].peer;
    if (peer == WEFT_NONE)
        return;
    weft_fluid_change_link(flows->fluid, change.port, change);
    weft_fluid_change_link(flows->fluid, peer, change);
}

static void apply(WeftFlows *flows, uint32_t unused G_GNUC_UNUSED)
{
    for (const WeftLinkChange *change;
         (change = next_change(flows)) && change->time_ps <= flows->now_ps; flows->changes_made++)
        change_cable(flows, *change);
    const WeftStage *stage;
    for (; (stage = next_stage(flows)) && stage->time_ps + flows->plan->reroute_ps <= flows->now_ps;
         flows->stage++)
        weft_router_take_stage(flows->router, stage);
    weft_calls_forget_routes(flows->calls);
    bool awaits_routes = stage && stage->time_ps <= flows->now_ps;
    weft_fluid_reroute(flows->fluid,
                       awaits_routes ? stage->time_ps + flows->plan->reroute_ps : WEFT_NEVER);
    weft_await_faults(flows);
}

void weft_await_faults(WeftFlows *flows)
{
    const WeftLinkChange *change = next_change(flows);
    const WeftStage *stage = next_stage(flows);
    WeftTime change_ps = change ? change->time_ps : WEFT_NEVER;
    WeftTime stage_ps = stage ? stage->time_ps + flows->plan->reroute_ps : WEFT_NEVER;
    if (change || stage)
        weft_set_alarm(flows, MIN(change_ps, stage_ps), apply, 0);
}
