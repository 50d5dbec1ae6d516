#include "flow/simulation.h"

typedef struct {
    WeftAlarm *ring;
    uint32_t item;
} Alarm;

void weft_set_alarm(WeftFlows *flows, WeftTime time_ps, WeftAlarm *ring, uint32_t item)
{
    uint32_t index = weft_pool_take(&flows->alarms);
    *(Alarm *)weft_pool_at(&flows->alarms, index) = (Alarm){ ring, item };
    weft_heap_set(&flows->alarm_times, index, CLAMP(time_ps, flows->now_ps, WEFT_END_OF_TIME));
}

static void start_class(WeftFlows *flows, uint32_t index)
{
    const WeftTrafficClass *class = &weft_testbed_mix(flows->workload->testbed).classes[index];
    const WeftFlowClass *costs = &flows->plan->classes[index];
    if (weft_class_is_steady(class) && !flows->workload->substitutes) {
        weft_set_alarm(flows, class->traffic.start_ps, weft_start_steady, index);
        return;
    }
    WeftMessage least = { .traffic_class = index };
    WeftCarriage carriage = { .grain_bytes = costs->mtu_bytes,
                              .piece_bytes = WEFT_END_OF_TIME,
                              .host_delay_ps = costs->send_cost(costs, &least).delay_ps,
                              .nodes = flows->plan->nodes,
                              .takes_flows = true };
    flows->classes[index].source = weft_workload_start(flows->workload, index, carriage, 1);
}

void *weft_flows_new(WeftWorkload *workload, const WeftWorld *world G_GNUC_UNUSED,
                     uint32_t *threads)
{
    WeftFlows *flows = g_new0(WeftFlows, 1);
    *threads = 1;
    flows->workload = workload;
    flows->plan = weft_testbed_flow_plan(workload->testbed);
    flows->routed = weft_testbed_routed(workload->testbed);
    flows->class_count = weft_testbed_mix(workload->testbed).class_count;
    weft_links_init(&flows->links, workload->testbed);
    flows->router = weft_router_new(&flows->links, &flows->routed);
    weft_survey_init(&flows->survey, &flows->links, flows->router);
    flows->fluid = weft_fluid_new(&flows->links, flows->class_count, flows);
    weft_pool_init(&flows->alarms, sizeof(Alarm));
    weft_pool_init(&flows->parcels, sizeof(WeftParcel));
    size_t host_count = flows->routed.fabric->host_count;
    flows->classes = g_new0(WeftClassState, flows->class_count);
    flows->hosts = g_new0(WeftFlowHost, host_count);
    flows->outboxes = g_new0(WeftOutbox, host_count * flows->class_count);
    flows->connections = weft_connections_new();
    flows->calls = weft_calls_new();
    flows->combinings = weft_combinings_new();
    flows->steady = weft_steady_new();
    for (uint32_t i = 0; i < flows->class_count; i++)
        if (!weft_is_silent(workload, i))
            start_class(flows, i);
    weft_workload_occupy(workload, (WeftHeldHosts){ 0 });
    weft_set_alarm(flows, 0, weft_visit_all_hosts, 0);
    weft_await_faults(flows);
    return flows;
}

void weft_flows_free(void *context)
{
    WeftFlows *flows = context;
    g_array_unref(flows->steady);
    weft_combinings_free(flows->combinings);
    weft_calls_free(flows->calls);
    weft_connections_free(flows->connections);
    g_free(flows->outboxes);
    g_free(flows->hosts);
    g_free(flows->classes);
    weft_pool_clear(&flows->parcels);
    weft_pool_clear(&flows->alarms);
    weft_heap_clear(&flows->alarm_times);
    weft_footprint_clear(&flows->footprint);
    weft_fluid_free(flows->fluid);
    weft_survey_clear(&flows->survey);
    weft_router_free(flows->router);
    weft_links_clear(&flows->links);
    g_free(flows);
}

WeftTime weft_flows_next_event_ps(const void *context)
{
    const WeftFlows *flows = context;
    WeftTime fluid_ps = weft_fluid_next_ps(flows->fluid);
    return MIN(fluid_ps, weft_heap_least(&flows->alarm_times));
}

static void ring_next(WeftFlows *flows)
{
    uint32_t index = weft_heap_pop(&flows->alarm_times);
    Alarm alarm = *(const Alarm *)weft_pool_at(&flows->alarms, index);
    weft_pool_give_back(&flows->alarms, index);
    alarm.ring(flows, alarm.item);
}

static void move_to(WeftFlows *flows, WeftTime now_ps)
{
    flows->now_ps = now_ps;
    weft_fluid_advance(flows->fluid, now_ps);
}

void weft_flows_run(void *context, WeftTime from_ps G_GNUC_UNUSED, WeftTime until_ps)
{
    WeftFlows *flows = context;
    for (WeftTime now_ps; (now_ps = weft_flows_next_event_ps(flows)) < until_ps; flows->events++) {
        move_to(flows, now_ps);
        if (weft_fluid_next_end_ps(flows->fluid) == now_ps)
            weft_fluid_end_next(flows->fluid);
        else if (weft_heap_least(&flows->alarm_times) == now_ps)
            ring_next(flows);
        else
            weft_fluid_share(flows->fluid);
    }
    move_to(flows, MAX(until_ps, flows->now_ps));
}
