#include "scenario/description.h"

#include "scenario/private.h"

#include <math.h>

const WeftSettings *weft_testbed_settings(const WeftTestbed *testbed)
{
    return testbed->settings;
}

static uint32_t salt_of_pair(const WeftFlowDraws *draws, uint32_t source, uint32_t destination)
{
    return weft_pair_salt(draws->context, source, destination, draws->traffic_class);
}

WeftFlowDraws weft_testbed_draws(const WeftTestbed *testbed, uint32_t traffic_class)
{
    const WeftMachineBehaviour *behaviour = testbed->machine->behaviour;
    if (behaviour && behaviour->flow_draws)
        return behaviour->flow_draws(testbed->machine_plan, traffic_class);
    return (WeftFlowDraws){ .count = testbed->transport.keeps_to_paths,
                            .salt = salt_of_pair,
                            .context = &testbed->transport,
                            .traffic_class = traffic_class };
}

WeftRoutedGraph weft_testbed_routed(const WeftTestbed *testbed)
{
    bool is_planned = testbed->machine_plan || !testbed->machine->behaviour;
    WeftFlowDraws hashes = is_planned && testbed->transport.keeps_to_paths
                               ? weft_testbed_draws(testbed, 0)
                               : (WeftFlowDraws){ 0 };
    return (WeftRoutedGraph){ testbed->outer,
                              testbed->fabric,
                              testbed->damage,
                              testbed->routing,
                              testbed->network.bits_per_s,
                              testbed->network.full_load_bits_per_s,
                              hashes };
}

WeftTrafficMix weft_testbed_mix(const WeftTestbed *testbed)
{
    return (WeftTrafficMix){ testbed->classes, testbed->class_count, testbed->sender_count,
                             testbed->sender_bits_per_s };
}

WeftMachineTraits weft_testbed_machine(const WeftTestbed *testbed)
{
    const WeftNetworkParameters *network = &testbed->network;
    const char *key = testbed->machine->extra_routes_key;
    return (WeftMachineTraits){ .name = testbed->machine->name,
                                .adds_routes =
                                    key && weft_settings_count(testbed->settings, key) > 0,
                                .cures = testbed->machine->cures,
                                .has_own_transport = testbed->machine->behaviour != NULL,
                                .reroutes_itself = network->reroutes_itself,
                                .times_visits = network->kinds[0].is_timed,
                                .drops_when_full = network->kinds[0].drops_when_full,
                                .shares_buffers = network->sharing.pool_bytes != NULL,
                                .has_pfc = network->sharing.pauses,
                                .loses_corrupt_packets =
                                    network->bit_error_rate > 0 && !network->links_resend };
}

double weft_testbed_setup_s(const WeftTestbed *testbed)
{
    return testbed->setup_s;
}

double weft_seconds_since(gint64 start_us)
{
    return (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
}

const char *weft_testbed_forewarning(const WeftTestbed *testbed)
{
    json_t *warning = json_array_get(testbed->deadlock_risk, 0);
    return g_strcmp0(json_string_value(json_object_get(warning, "code")), WEFT_CAN_DEADLOCK) == 0
               ? json_string_value(json_object_get(warning, "message"))
               : NULL;
}

static const WeftTrafficClass *first_follower(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (testbed->classes[i].follows_load)
            return &testbed->classes[i];
    return NULL;
}

bool weft_testbed_follows_load(const WeftTestbed *testbed)
{
    return first_follower(testbed) != NULL;
}

double weft_testbed_load(const WeftTestbed *testbed)
{
    const WeftTrafficClass *follower = first_follower(testbed);
    return (follower ? follower : testbed->classes)->traffic.load;
}

double weft_testbed_full_load(const WeftTestbed *testbed)
{
    uint32_t host = testbed->classes[0].traffic.demand.members[0];
    double links = testbed->network.bits_per_s[weft_host_port(testbed->fabric, host)] /
                   testbed->network.full_load_bits_per_s[host];
    return CLAMP(round(links), 1, WEFT_MOST_LOAD);
}

double weft_testbed_load_ceiling(const WeftTestbed *testbed)
{
    double ceiling = weft_testbed_full_load(testbed);
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (testbed->classes[i].follows_load && testbed->classes[i].bound.is_known)
            ceiling = fmin(ceiling, testbed->classes[i].bound.load);
    return ceiling;
}

bool weft_testbed_is_finite(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (weft_class_is_job(&testbed->classes[i]))
            return true;
    return false;
}

bool weft_testbed_has_application(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (testbed->classes[i].traffic.graph)
            return true;
    return false;
}

double weft_testbed_offered_load(const WeftTestbed *testbed, double load)
{
    double sum = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++)
        sum += weft_class_load(&testbed->classes[i], load) *
               (testbed->classes[i].sender_bits_per_s / testbed->sender_bits_per_s);
    return sum;
}
