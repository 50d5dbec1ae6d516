#include "results/parts.h"

#include "base/json_values.h"

static json_t *count_lost_messages(const WeftTestbed *testbed, const WeftPooled *pooled)
{
    const WeftTransportCounts *counts = &pooled->all_transport;
    /* With background traffic a run ends while messages are still on their way. */
    if (weft_testbed_is_finite(testbed) && !pooled->deadlocked &&
        pooled->jobs.begun_messages == counts->begun_messages)
        return weft_json_count(counts->begun_messages - counts->messages);
    return counts->untraced_losses ? json_null() : weft_json_count(counts->lost_messages);
}

static json_t *time_to_reroute(const WeftOutcome *outcome, WeftTime end_ps)
{
    const WeftTestbed *testbed = outcome->testbed;
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const GArray *faults = routed.damage->faults;
    guint count = weft_count_faults(faults, end_ps);
    WeftTime last_ps = count ? g_array_index(faults, WeftFault, count - 1).time_ps : 0;
    /* Given tables stay as they are, unless an algorithm takes over. */
    if (last_ps == 0 || weft_damage_stage(routed.damage, 1)->routing->given)
        return json_null();
    WeftTime recovery_ps = outcome->final.recovery_ps;
    if (weft_testbed_machine(testbed).reroutes_itself)
        return recovery_ps >= 0 && recovery_ps != WEFT_NEVER &&
                       !weft_asks_for_flows(weft_testbed_settings(testbed))
                   ? weft_json_ns((double)recovery_ps)
                   : json_null();
    WeftTime delay_ps =
        weft_settings_time_ps(weft_testbed_settings(testbed), "faults.reroute_delay");
    return last_ps + delay_ps < end_ps ? json_real((double)delay_ps / WEFT_PS_PER_NS) : json_null();
}

void weft_add_fault_cost(json_t *document, const WeftOutcome *first, const WeftPooled *pooled)
{
    const WeftDamage *damage = weft_testbed_routed(first->testbed).damage;
    WeftTime end_ps = first->window->start_ps + first->window->length_ps;
    size_t hosts_cut_off = weft_damage_describe(damage, end_ps, document);
    const uint64_t *dropped = pooled->all_network.dropped;
    json_t *cost = json_null();
    if (weft_count_faults(damage->faults, end_ps) > 0)
        cost = json_pack(
            "{so so so so}", "hosts_cut_off", weft_json_count(hosts_cut_off), "packets_lost",
            weft_json_count(dropped[WEFT_DROP_LINK_DOWN] + dropped[WEFT_DROP_NO_ROUTE]),
            "messages_lost", count_lost_messages(first->testbed, pooled), "rerouted_after_ns",
            time_to_reroute(first, end_ps));
    json_object_set_new(document, "fault_cost", cost);
}
