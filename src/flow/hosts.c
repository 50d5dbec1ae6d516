/* Takes messages from the workload, and gives them back when they have arrived. */
#include "flow/simulation.h"

#include <math.h>

/* Of a pattern, whose later messages stay with it. A host of packets has the same limits. */
enum {
    MOST_DESTINATIONS = 64,
    MOST_MESSAGES = 1024,
    MOST_MESSAGES_IN_LINE = 2,
};

static uint32_t fetch(WeftFlows *flows, uint32_t host, uint32_t traffic_class,
                      WeftNextMessage *next)
{
    WeftClassState *class = &flows->classes[traffic_class];
    const WeftFlowClass *costs = &flows->plan->classes[traffic_class];
    WeftMessage message = { 0 };
    if (!next || !next(class->source.context, host, &message))
        return WEFT_NO_ITEM;
    message.traffic_class = traffic_class;
    message.more_receivers += class->source.more_receivers;
    class->latest_message_ps = MAX(class->latest_message_ps, message.created_ps);
    uint32_t index = weft_pool_take(&flows->parcels);
    *weft_parcel_at(flows, index) = (WeftParcel){ message, .ready_ps = message.created_ps };
    /* One that is combined counts when its result comes. */
    bool is_combined =
        message.addressing == WEFT_TO_GROUP && costs->tree(costs, &message)->combines;
    if (message.addressing != WEFT_IN_PHASES && !is_combined && !message.envelope.continues)
        class->counts.begun_messages += 1 + (uint64_t)message.more_receivers;
    return index;
}

/* Messages start a picosecond apart at least, which keeps their order. */
static void pay_to_send(WeftFlows *flows, WeftParcel *parcel)
{
    const WeftFlowClass *class = &flows->plan->classes[parcel->message.traffic_class];
    WeftFlowHost *host = &flows->hosts[parcel->message.source];
    WeftSendCost cost = class->send_cost(class, &parcel->message);
    WeftTime start_ps = MAX(parcel->ready_ps, host->next_start_ps);
    if (!parcel->message.envelope.is_endless)
        host->next_start_ps = start_ps + MAX(cost.gap_ps, parcel->message.envelope.is_empty);
    parcel->ready_ps = start_ps + cost.delay_ps;
    parcel->trips = cost.trips;
}

static void dispatch(WeftFlows *flows, uint32_t index)
{
    WeftParcel *parcel = weft_parcel_at(flows, index);
    const WeftMessage *message = &parcel->message;
    const WeftFlowClass *class = &flows->plan->classes[message->traffic_class];
    if (message->addressing == WEFT_IN_PHASES) {
        weft_set_alarm(flows, message->created_ps, weft_join_call, index);
        return;
    }
    parcel->tree = class->tree ? class->tree(class, message) : NULL;
    if (parcel->tree || !weft_stays_in_node(flows->plan->nodes, message))
        pay_to_send(flows, parcel);
    if (parcel->tree && parcel->tree->combines)
        weft_set_alarm(flows, parcel->ready_ps, weft_join_combining, index);
    else if (message->envelope.is_empty && !parcel->tree)
        weft_set_alarm(flows, parcel->ready_ps, weft_send_signal, index);
    else
        weft_send_by_connection(flows, index);
}

static bool has_room(const WeftMessageSource *source, const WeftOutbox *outbox)
{
    if (source->has_envelopes)
        return true;
    return outbox->connection_count < MOST_DESTINATIONS &&
           outbox->parcel_count <
               (source->interleaved_bytes ? MOST_MESSAGES : MOST_MESSAGES_IN_LINE);
}

/* Returns when to come again, if nothing happens before. */
static WeftTime empty_outbox(WeftFlows *flows, uint32_t host, uint32_t traffic_class)
{
    const WeftMessageSource *source = &flows->classes[traffic_class].source;
    WeftOutbox *outbox = &flows->outboxes[(size_t)host * flows->class_count + traffic_class];
    for (uint32_t parcel; (parcel = fetch(flows, host, traffic_class, source->next_in_node));)
        dispatch(flows, parcel);
    while (outbox->held || (outbox->held = fetch(flows, host, traffic_class, source->next))) {
        WeftTime created_ps = weft_parcel_at(flows, outbox->held)->message.created_ps;
        if (created_ps > flows->now_ps)
            return created_ps;
        if (!has_room(source, outbox))
            break;
        dispatch(flows, outbox->held);
        outbox->held = WEFT_NO_ITEM;
    }
    return WEFT_NEVER;
}

static void wake(WeftFlows *flows, uint32_t host)
{
    if (flows->hosts[host].wake_ps != flows->now_ps)
        return;
    flows->hosts[host].wake_ps = 0;
    weft_visit_host(flows, host);
}

static void catch_up(WeftFlows *flows, uint32_t host, uint32_t traffic_class)
{
    const WeftMessageSource *source = &flows->classes[traffic_class].source;
    if (source->catch_up)
        source->catch_up(source->context, 0, flows->now_ps, host);
}

void weft_visit_host(WeftFlows *flows, uint32_t host)
{
    WeftTime wake_ps = WEFT_NEVER;
    for (uint32_t i = 0; i < flows->class_count; i++) {
        const WeftMessageSource *source = &flows->classes[i].source;
        catch_up(flows, host, i);
        WeftTime due_ps = empty_outbox(flows, host, i);
        WeftTime own_ps = source->wake_ps ? source->wake_ps(source->context, host) : WEFT_NEVER;
        wake_ps = MIN(wake_ps, MIN(due_ps, own_ps));
    }
    WeftTime *set_ps = &flows->hosts[host].wake_ps;
    if (wake_ps == WEFT_NEVER || (*set_ps > 0 && *set_ps <= wake_ps))
        return;
    *set_ps = CLAMP(wake_ps, flows->now_ps, WEFT_END_OF_TIME);
    weft_set_alarm(flows, wake_ps, wake, host);
}

void weft_visit_all_hosts(WeftFlows *flows, uint32_t unused G_GNUC_UNUSED)
{
    for (uint32_t host = 0; host < flows->routed.fabric->host_count; host++)
        weft_visit_host(flows, host);
}

void weft_report_sent(WeftFlows *flows, uint32_t parcel)
{
    WeftMessage message = weft_parcel_at(flows, parcel)->message;
    const WeftMessageSource *source = &flows->classes[message.traffic_class].source;
    if (source->sent) {
        catch_up(flows, message.source, message.traffic_class);
        source->sent(source->context, &message);
    }
    weft_visit_host(flows, message.source);
}

static void count_arrival(WeftFlows *flows, const WeftParcel *parcel)
{
    const WeftMessage *message = &parcel->message;
    WeftClassState *class = &flows->classes[message->traffic_class];
    if (!message->envelope.is_empty) {
        class->counts.message_bytes += message->bytes;
        class->counts.last_delivery_ps = class->counts.last_payload_ps = flows->now_ps;
    }
    const WeftMessageSource *source = &class->source;
    if (source->completes ? !source->completes(source->context, message)
                          : message->envelope.continues)
        return;
    class->counts.messages++;
    class->counts.latency_sum_ps += (uint64_t)(flows->now_ps - message->created_ps);
    weft_tally_add(&class->latencies, flows->now_ps - message->created_ps);
    flows->delivered.count++;
    flows->delivered.hops += (double)parcel->hops;
}

void weft_deliver(WeftFlows *flows, uint32_t index)
{
    WeftParcel parcel = *weft_parcel_at(flows, index);
    const WeftMessage *message = &parcel.message;
    const WeftMessageSource *source = &flows->classes[message->traffic_class].source;
    weft_pool_give_back(&flows->parcels, index);
    catch_up(flows, message->destination, message->traffic_class);
    if (message->addressing != WEFT_IN_PHASES)
        count_arrival(flows, &parcel);
    if (source->delivered) {
        source->delivered(source->context, message, flows->now_ps);
        weft_visit_host(flows, message->destination);
    }
}

double weft_count_load(WeftFlows *flows, uint32_t traffic_class, uint64_t bytes, WeftPayload moved)
{
    WeftTransportCounts *counts = &flows->classes[traffic_class].counts;
    double lost_share = moved.lost_bytes > 0 ? fmin(moved.lost_bytes / moved.sent_bytes, 1) : 0;
    uint64_t lost_bytes = MIN((uint64_t)ceil(lost_share * (double)bytes), bytes);
    counts->sent_bytes += bytes;
    counts->received_bytes += bytes - lost_bytes;
    counts->forsaken_bytes += lost_bytes;
    if (lost_share > 0)
        counts->last_loss_ps = flows->now_ps;
    return lost_share;
}

void weft_lose(WeftFlows *flows, uint32_t parcel, uint32_t receivers)
{
    const WeftMessage *message = &weft_parcel_at(flows, parcel)->message;
    WeftTransportCounts *counts = &flows->classes[message->traffic_class].counts;
    counts->lost_messages += message->envelope.continues ? 0 : receivers;
    counts->last_loss_ps = flows->now_ps;
    weft_pool_give_back(&flows->parcels, parcel);
}
