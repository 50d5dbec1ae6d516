#include "backend/workload.h"

static WeftMessageSource start_traffic(WeftWorkload *workload, uint32_t traffic_class,
                                       WeftCarriage carriage, uint32_t partition_count)
{
    uint32_t host_count = weft_testbed_routed(workload->testbed).fabric->host_count;
    const WeftTrafficClass *class = &weft_testbed_mix(workload->testbed).classes[traffic_class];
    if (class->tasks) {
        workload->executions[traffic_class] =
            weft_execution_new(class->tasks, carriage, host_count, partition_count);
        return weft_execution_source(workload->executions[traffic_class]);
    }
    workload->generators[traffic_class] =
        weft_generator_new(&class->traffic, weft_class_load(class, workload->load), host_count);
    return weft_generator_source(workload->generators[traffic_class]);
}

WeftMessageSource weft_workload_start(WeftWorkload *workload, uint32_t traffic_class,
                                      WeftCarriage carriage, uint32_t partition_count)
{
    if (workload->substitutes)
        return workload->substitutes[traffic_class];
    WeftMessageSource source = start_traffic(workload, traffic_class, carriage, partition_count);
    if (workload->is_logged)
        workload->logs[traffic_class] = weft_message_log_new(
            &source, traffic_class, weft_testbed_routed(workload->testbed).fabric->host_count);
    return source;
}

void weft_workload_occupy(WeftWorkload *workload, WeftHeldHosts held)
{
    const double *host_bits_per_s = weft_testbed_routed(workload->testbed).full_load_bits_per_s;
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        if (workload->executions[i])
            weft_execution_occupy(workload->executions[i], held);
        else if (workload->generators[i])
            weft_generator_occupy(workload->generators[i], held, host_bits_per_s);
}

void weft_workload_clear(WeftWorkload *workload)
{
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++) {
        g_clear_pointer(&workload->generators[i], weft_generator_free);
        g_clear_pointer(&workload->executions[i], weft_execution_free);
        g_clear_pointer(&workload->logs[i], weft_message_log_free);
    }
}
