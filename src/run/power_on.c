#include "run/power_on.h"

#include "network/links/host_port.h"
#include "run/pauses.h"

#define WATCH_PS (10000 * WEFT_PS_PER_NS)

static void postpone_traffic(const WeftSimulation *simulation, WeftTime start_ps)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (simulation->generators[i])
            weft_generator_postpone(simulation->generators[i], start_ps);
}

void weft_simulation_power_on(WeftSimulation *simulation)
{
    const WeftMachineBehaviour *machine = simulation->testbed->machine->behaviour;
    if (!machine || !machine->is_starting || !machine->is_starting(simulation->machine_run))
        return;
    postpone_traffic(simulation, WEFT_NEVER);
    const WeftEngine *engine = weft_network_engine(simulation->network);
    while (!weft_simulation_has_stopped(simulation) &&
           machine->is_starting(simulation->machine_run)) {
        WeftTime next_ps = weft_engine_earliest_ps(engine);
        if (next_ps == WEFT_NEVER)
            return;
        weft_simulation_advance(simulation,
                                (MAX(next_ps, simulation->now_ps) / WATCH_PS + 1) * WATCH_PS, NULL);
    }
    simulation->origin_ps = simulation->now_ps;
    postpone_traffic(simulation, simulation->now_ps);
    for (uint32_t host = 0; host < simulation->testbed->fabric->host_count; host++)
        if (weft_network_holds_host(simulation->network, host))
            weft_host_wake(simulation->network, host, simulation->now_ps);
}
