#include "stats/counts.h"

void weft_network_counts_add(WeftNetworkCounts *sum, const WeftNetworkCounts *counts, int sign)
{
    uint64_t times = (uint64_t)sign;
    sum->created += times * counts->created;
    sum->copied += times * counts->copied;
    sum->combined += times * counts->combined;
    sum->delivered += times * counts->delivered;
    sum->switch_traversals += times * counts->switch_traversals;
    sum->delivered_hops += times * counts->delivered_hops;
    for (size_t cause = 0; cause < WEFT_DROP_CAUSE_COUNT; cause++)
        sum->dropped[cause] += times * counts->dropped[cause];
    sum->link_resends += times * counts->link_resends;
    sum->timed_visits += times * counts->timed_visits;
    sum->slow_services += times * counts->slow_services;
    sum->queue_delay_ps += (WeftWideSum)sign * counts->queue_delay_ps;
    sum->timed_visit_ps += (WeftWideSum)sign * counts->timed_visit_ps;
}

void weft_queue_counts_add(WeftQueueCounts *sum, const WeftQueueCounts *counts, int sign)
{
    uint64_t times = (uint64_t)sign;
    sum->pauses += times * counts->pauses;
    sum->paused_ps += sign * counts->paused_ps;
    sum->marks += times * counts->marks;
    sum->trims += times * counts->trims;
    sum->drops += times * counts->drops;
}

void weft_transport_counts_add(WeftTransportCounts *sum, const WeftTransportCounts *counts,
                               int sign)
{
    uint64_t times = (uint64_t)sign;
    sum->begun_messages += times * counts->begun_messages;
    sum->messages += times * counts->messages;
    sum->lost_messages += times * counts->lost_messages;
    sum->untraced_losses += times * counts->untraced_losses;
    sum->message_bytes += times * counts->message_bytes;
    sum->sent_bytes += times * counts->sent_bytes;
    sum->received_bytes += times * counts->received_bytes;
    sum->forsaken_bytes += times * counts->forsaken_bytes;
    sum->valid_packets += times * counts->valid_packets;
    sum->duplicate_packets += times * counts->duplicate_packets;
    sum->lost_packets += times * counts->lost_packets;
    sum->resent_packets += times * counts->resent_packets;
    sum->abandoned_packets += times * counts->abandoned_packets;
    sum->acks += times * counts->acks;
    sum->latency_sum_ps += (WeftWideSum)sign * counts->latency_sum_ps;
    sum->last_delivery_ps = MAX(sum->last_delivery_ps, counts->last_delivery_ps);
    sum->last_payload_ps = MAX(sum->last_payload_ps, counts->last_payload_ps);
    sum->last_loss_ps = MAX(sum->last_loss_ps, counts->last_loss_ps);
}
