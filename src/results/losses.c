#include "results/parts.h"

#include "base/findings.h"

#include <inttypes.h>

static const struct {
    const char *how, *cure;
} causes[WEFT_DROP_CAUSE_COUNT] = {
    [WEFT_DROP_BUFFER_FULL] = { "found a buffer full",
                                "raise switch.buffer, or set switch.overflow=wait" },
    [WEFT_DROP_QUEUE_FULL] = { "found a leaf's queue full", NULL },
    [WEFT_DROP_CORRUPT] = { "were corrupt",
                            "lower link.error_rate or packet.mtu, or set link.retry=true" },
    [WEFT_DROP_EXPIRED] = { "were too old", "raise packet.lifetime" },
    [WEFT_DROP_LINK_DOWN] = { "met a failed link", NULL },
    [WEFT_DROP_HEAD_OF_QUEUE] = { "waited too long in a switch", NULL },
    [WEFT_DROP_LANE_STALLED] = { "met a stalled lane", NULL },
    [WEFT_DROP_MALFORMED] = { "were malformed", NULL },
    [WEFT_DROP_NO_LANE] = { "had no lane for their service level", NULL },
    [WEFT_DROP_PARTITION] = { "left their partition", NULL },
    [WEFT_DROP_NO_ROUTE] = { "had no route", NULL },
    [WEFT_DROP_NO_HEADROOM] = { "overran PFC's headroom", "leave ethernet.pfc.headroom out" },
};

/* A packet that its link sent again was not lost. */
static uint64_t count_lost(const WeftNetworkCounts *counts, WeftDropCause cause)
{
    return counts->dropped[cause] - (cause == WEFT_DROP_CORRUPT ? counts->link_resends : 0);
}

/* A machine's injected errors count under the same causes, and general settings do not cure them.
 */
static const char *find_cure(WeftMachineTraits machine, WeftDropCause cause)
{
    if (cause == WEFT_DROP_BUFFER_FULL && machine.shares_buffers)
        return "raise ethernet.buffer or ethernet.queue, or use model=roce with roce.pfc=true";
    if ((cause == WEFT_DROP_CORRUPT && !machine.loses_corrupt_packets) ||
        (cause == WEFT_DROP_BUFFER_FULL && !machine.drops_when_full))
        return NULL;
    return causes[cause].cure ? causes[cause].cure : machine.cures[cause];
}

static void append_main_cause(GString *text, const WeftTestbed *testbed,
                              const WeftNetworkCounts *counts)
{
    WeftDropCause worst = 0;
    for (WeftDropCause cause = 0; cause < WEFT_DROP_CAUSE_COUNT; cause++)
        if (count_lost(counts, cause) > count_lost(counts, worst))
            worst = cause;
    if (count_lost(counts, worst) == 0)
        return;
    g_string_append_printf(text, "; packets were dropped most often because they %s",
                           causes[worst].how);
    const char *cure = find_cure(weft_testbed_machine(testbed), worst);
    if (cure)
        g_string_append_printf(text, ": %s", cure);
}

static bool has_lost_a_packet_for_good(const WeftTransportCounts *counts)
{
    return counts->received_bytes < counts->sent_bytes ||
           (counts->lost_packets > 0 && counts->resent_packets == 0);
}

bool weft_warn_of_losses(const WeftTestbed *testbed, const WeftPooled *pooled, json_t *warnings)
{
    const WeftTransportCounts *counts = &pooled->jobs;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!weft_testbed_is_finite(testbed))
        return false;
    /* A signal, such as a request to send, counts as no message. */
    if (counts->messages < counts->begun_messages)
        g_string_printf(text, "%" PRIu64 " of %" PRIu64 " messages",
                        counts->begun_messages - counts->messages, counts->begun_messages);
    else if (pooled->has_stuck_ranks && has_lost_a_packet_for_good(counts))
        g_string_assign(text, "parts of messages");
    else
        return false;
    g_string_append(text, " were lost, so the workload did not complete");
    append_main_cause(text, testbed, &pooled->all_network);
    if (!weft_testbed_machine(testbed).has_own_transport)
        g_string_append(text, "; transport.window and transport.retries govern resending");
    weft_add_finding(warnings, WEFT_MESSAGES_LOST, "%s", text->str);
    return true;
}
