#include "results/fault_cost.h"

#include "base/json_values.h"
#include "results/summary.h"

static json_t *count_lost_messages(const WeftTestbed *testbed, const WeftPooled *pooled)
{
    const WeftTransportCounts *counts = &pooled->all_transport;
    /* With background traffic a run ends while messages are still on their way. */
    if (weft_testbed_is_finite(testbed) && !pooled->deadlocked &&
        pooled->jobs.begun_messages == counts->begun_messages)
        return weft_json_count(counts->begun_messages - counts->messages);
    return counts->untraced_losses ? json_null() : weft_json_count(counts->lost_messages);
}

/* The longest that a subnet manager took, or null if it never finished. */
static json_t *longest_recovery(json_t *recoveries)
{
    json_t *longest = NULL;
    for (size_t i = 0; i < json_array_size(recoveries); i++) {
        json_t *duration = weft_json_at(json_array_get(recoveries, i), "duration_ns");
        if (json_is_null(duration))
            return duration;
        if (json_number_value(duration) >= json_number_value(longest))
            longest = duration;
    }
    return longest ? json_incref(longest) : json_null();
}

static json_t *time_to_reroute(const WeftTestbed *testbed, WeftTime end_ps, json_t *document)
{
    WeftRoutedGraph routed = weft_testbed_routed(testbed);
    const GArray *faults = routed.damage->faults;
    guint count = weft_count_faults(faults, end_ps);
    WeftTime last_ps = count ? g_array_index(faults, WeftFault, count - 1).time_ps : 0;
    /* Given tables stay as they are, unless an algorithm takes over. */
    if (last_ps == 0 || weft_damage_stage(routed.damage, 1)->routing->given)
        return json_null();
    if (weft_testbed_machine(testbed).reroutes_itself)
        return longest_recovery(weft_json_at(document, "infiniband.management.recoveries"));
    WeftTime delay_ps =
        weft_settings_time_ps(weft_testbed_settings(testbed), "faults.reroute_delay");
    return last_ps + delay_ps < end_ps ? json_real((double)delay_ps / WEFT_PS_PER_NS) : json_null();
}

json_t *weft_fault_cost_to_json(const WeftTestbed *testbed, const WeftPooled *pooled,
                                WeftTime end_ps, json_t *document)
{
    if (weft_count_faults(weft_testbed_routed(testbed).damage->faults, end_ps) == 0)
        return json_null();
    const uint64_t *dropped = pooled->all_network.dropped;
    return json_pack("{so so so so}", "hosts_cut_off",
                     weft_json_count(json_array_size(json_object_get(document, "cut_off_hosts"))),
                     "packets_lost",
                     weft_json_count(dropped[WEFT_DROP_LINK_DOWN] + dropped[WEFT_DROP_NO_ROUTE]),
                     "messages_lost", count_lost_messages(testbed, pooled), "rerouted_after_ns",
                     time_to_reroute(testbed, end_ps, document));
}
