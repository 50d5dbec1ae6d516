#include "scenario/flow_limits.h"

#include "scenario/estimates.h"
#include "scenario/private.h"

enum {
    /* From which flows are held to the times of packets. */
    LONG_MESSAGE_BYTES = 256 << 10,
};

static const char *const idle_keys[] = {
    "collective.operation", "packet.lifetime",      "run.batches",
    "run.budget",           "run.precision",        "run.queues",
    "switch.arbiter",       "switch.drops_corrupt", NULL,
};

static bool is_among(const char *key, const char *const *prefixes)
{
    for (; prefixes && *prefixes; prefixes++)
        if (g_str_has_prefix(key, *prefixes))
            return true;
    return false;
}

bool weft_flows_ignore(const WeftTestbed *testbed, const char *key)
{
    const WeftMachineFlows *own = testbed->machine->flows;
    return testbed->flow_plan &&
           (is_among(key, idle_keys) || (own && is_among(key, own->idle_keys)));
}

static bool check_machine_keys(const WeftTestbed *testbed, GError **error)
{
    const WeftMachine *machine = testbed->machine;
    for (const WeftSetting *own = machine->settings; machine->flows && own && own->name; own++) {
        if (!is_among(own->name, machine->flows->refused_keys))
            continue;
        for (uint32_t i = 0; i < testbed->class_count; i++)
            if (weft_settings_is_chosen(testbed->classes[i].settings, own->name))
                return weft_refuse_flows(error, own->name, "have no packets for it to act on",
                                         "leave it out");
    }
    return true;
}

bool weft_check_flow_settings(const WeftTestbed *testbed, GError **error)
{
    const WeftSettings *settings = testbed->settings;
    if (testbed->process_count > 1)
        return weft_refuse_flows(error, "mpirun", "are worked out by one process",
                                 "start weft without it");
    if (weft_settings_real(settings, "link.error_rate") > 0 &&
        !weft_settings_flag(settings, "link.retry"))
        return weft_refuse_flows(error, "link.error_rate", "cannot tell which packets are lost",
                                 "set link.error_rate=0 or link.retry=true");
    if (weft_switches_drop_when_full(settings))
        return weft_refuse_flows(error, "switch.overflow", "cannot tell which packets are lost",
                                 "choose wait");
    if (testbed->transport.window_packets && testbed->transport.timer != WEFT_TIMER_PER_PACKET)
        return weft_refuse_flows(error, "transport.timer", "resend nothing that was not lost",
                                 "choose per-packet");
    if (weft_settings_choice(settings, "switch.queueing") == WEFT_QUEUEING_FIFO)
        return weft_refuse_flows(error, "switch.queueing", "know no blocking at the head of a line",
                                 "choose voq");
    return check_machine_keys(testbed, error);
}

/* The `sizes` of a trace or motif tell little. A message there takes a send and a receive. */
static double typical_bytes(const WeftTrafficClass *class)
{
    const WeftTaskGraph *graph = class->traffic.graph;
    return graph ? 2 * weft_job_bytes(class) / (double)graph->repeats / graph->task_count
                 : class->traffic.sizes.mean_bytes;
}

static bool has_long_messages(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (weft_class_is_job(&testbed->classes[i]) &&
            typical_bytes(&testbed->classes[i]) >= LONG_MESSAGE_BYTES)
            return true;
    return false;
}

bool weft_flows_would_answer(const WeftTestbed *testbed)
{
    if (testbed->flow_plan || !has_long_messages(testbed) || weft_testbed_forewarning(testbed) ||
        !weft_check_flow_settings(testbed, NULL))
        return false;
    WeftFlowPlan *plan = weft_flow_plan_new(testbed, NULL);
    if (!plan)
        return false;
    weft_flow_plan_free(plan);
    return true;
}
