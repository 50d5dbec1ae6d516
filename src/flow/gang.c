#include "flow/gang.h"

#include "base/random.h"
#include "fabric/names.h"
#include "flow/costs.h"
#include "flow/rehearsal.h"
#include "flow/shifts.h"

enum {
    /* A smaller clique is followed pair by pair, which shows whom its queues hold up. */
    LEAST_MERGED_MEMBERS = 17,
};

typedef struct {
    WeftGang *gang;
    WeftSurvey *survey;
    const WeftFlowClass *class;
    const WeftMessage *part;
    const WeftPhase *phase;

    /* Sums over the pairs, each with one of its messages. */
    double pair_count, sending_ps, lead_ps, gaps_ps;
    double combining_ps; /* the least that the slowest group in the switches needs */
} Maker;

double weft_scale_to_sender(WeftSurvey *survey, WeftFootprint *footprint)
{
    const WeftLeg *end = footprint->legs + footprint->leg_count;
    double most = 0;
    for (const WeftLeg *leg = footprint->legs; leg < end; leg++)
        if (leg->kind != WEFT_LEG_ACK && weft_leaves_host(survey->links, leg->link))
            most = fmax(most, survey->loads[leg->link] += leg->share);
    weft_survey_forget(survey, footprint);
    weft_footprint_scale(footprint, 1 / most);
    return most;
}

static double wire_share(const Maker *maker, uint64_t bytes)
{
    double each = fmax((double)bytes / (double)maker->phase->turns, 1);
    return weft_wire_bytes(each, maker->class->mtu_bytes, maker->class->overhead_bytes) / each;
}

static WeftPair pair_of(const Maker *maker, WeftTransfer transfer)
{
    bool is_in_node =
        weft_share_a_node(maker->survey->links, transfer.source, transfer.destination);
    return (WeftPair){ transfer.source, transfer.destination,
                       weft_random_vary(maker->part->salt ^ transfer.source, transfer.destination),
                       (double)MAX(transfer.bytes, 1) *
                           (is_in_node ? 1 : wire_share(maker, transfer.bytes)) };
}

/* Routes it by itself, into the survey's batch. It stands for `count` pairs in the sums of how long
 * a message takes on an idle network. */
static void time_pairs(Maker *maker, WeftTransfer transfer, double count)
{
    WeftSurvey *survey = maker->survey;
    weft_footprint_empty(&survey->batch);
    weft_route_pair(survey->router, maker->class, pair_of(maker, transfer), &survey->batch);
    maker->pair_count += count;
    if (maker->phase->pace != WEFT_PACE_FREE)
        maker->sending_ps += count * weft_busiest_ps(weft_survey_busiest(survey, &survey->batch)) /
                             (double)maker->phase->turns;
    if (weft_share_a_node(survey->links, transfer.source, transfer.destination))
        return;
    WeftMessage message = { .bytes = transfer.bytes / maker->phase->turns,
                            .source = weft_endpoint_host(transfer.source),
                            .destination = weft_endpoint_host(transfer.destination),
                            .traffic_class = maker->part->traffic_class };
    WeftSendCost cost = maker->class->send_cost(maker->class, &message);
    double delay_ps =
        cost.trips ? weft_footprint_journey(&survey->batch, survey->links, maker->class).delay_ps
                   : 0;
    maker->lead_ps += count * weft_lead_ps(cost, delay_ps);
    maker->gaps_ps += count * (double)cost.gap_ps;
}

static void add_transfer(Maker *maker, WeftTransfer transfer)
{
    if (transfer.source == transfer.destination)
        return;
    WeftFootprint *footprint = &maker->gang->footprint;
    time_pairs(maker, transfer, 1);
    weft_footprint_append(footprint, &maker->survey->batch);
    weft_route_acks(maker->survey->router, maker->class, pair_of(maker, transfer), footprint);
    maker->gang->payload_bytes += transfer.bytes;
}

static void merge_clique(Maker *maker, const uint32_t *hosts, WeftClique clique)
{
    g_autofree uint32_t *sorted = g_memdup2(hosts, clique.count * sizeof *hosts);
    qsort(sorted, clique.count, sizeof *sorted, weft_compare_numbers);
    g_autofree WeftMember *members = g_new(WeftMember, clique.count);
    WeftCrowd crowd = { members, .wire_share = wire_share(maker, clique.bytes) };
    uint64_t pairs = 0;
    for (uint32_t first = 0, end = 1; first < clique.count; first = end++) {
        while (end < clique.count && sorted[end] == sorted[first])
            end++;
        double ranks = end - first;
        members[crowd.count++] =
            (WeftMember){ sorted[first], ranks * (double)MAX(clique.bytes, 1), ranks };
        pairs += (uint64_t)(end - first) * (clique.count - (end - first));
    }
    if (pairs == 0)
        return;
    maker->gang->payload_bytes += pairs * clique.bytes;
    time_pairs(maker, (WeftTransfer){ sorted[0], sorted[clique.count - 1], clique.bytes },
               (double)pairs);
    weft_route_clique(maker->survey, maker->class, crowd, &maker->gang->footprint);
}

static void add_clique(Maker *maker, WeftClique clique)
{
    const uint32_t *hosts = weft_clique_members(maker->phase, clique);
    if (clique.count >= LEAST_MERGED_MEMBERS) {
        merge_clique(maker, hosts, clique);
        return;
    }
    for (uint32_t from = 0; from < clique.count; from++)
        for (uint32_t to = 0; to < clique.count; to++)
            add_transfer(maker, (WeftTransfer){ hosts[from], hosts[to], clique.bytes });
}

/* Returns the time that the phase then needs, or 0 if the links' loads alone tell that. */
static double allow_for_unfairness(const Maker *maker)
{
    WeftGang *gang = maker->gang;
    WeftUnfairness found = weft_find_unfairness(maker->survey, maker->part->traffic_class,
                                                maker->phase, &gang->footprint, gang->bytes);
    WeftBusiest busiest = found.busiest;
    if (found.needed_ps <= weft_busiest_ps(busiest) * gang->bytes * 1.001)
        return 0;
    bool is_at_hosts = busiest.between_switches_ps < busiest.at_hosts_ps / 2;
    gang->wait_ps = is_at_hosts ? 0 : found.needed_ps - busiest.at_hosts_ps * gang->bytes;
    return found.needed_ps;
}

static void set_pace(const Maker *maker)
{
    WeftGang *gang = maker->gang;
    const WeftPhase *phase = maker->phase;
    const WeftLinks *links = maker->survey->links;
    WeftJourney journey = weft_footprint_journey(&gang->footprint, links, maker->class);
    double latency_ps = journey.delay_ps + maker->lead_ps / maker->pair_count;
    double hop_ps =
        latency_ps +
        (phase->is_shifted
             ? weft_mean_shift_ps(
                   maker->survey, maker->class, phase,
                   wire_share(maker, g_array_index(phase->cliques, WeftClique, 0).bytes))
             : maker->sending_ps / maker->pair_count);
    double hops = (double)MAX(phase->hops, 1);
    /* With every sender as busy as the busiest, there would be so many of them. */
    double senders = gang->footprint.sent_share;
    double least_ps = maker->gaps_ps / maker->pair_count * (double)phase->message_count / senders;
    if (phase->pace == WEFT_PACE_RING)
        least_ps = fmax(least_ps, hops * hop_ps - latency_ps);
    else if (phase->is_shifted)
        least_ps = fmax(least_ps, hops * (hop_ps - latency_ps));
    else if (phase->pace == WEFT_PACE_FREE)
        least_ps = fmax(least_ps, allow_for_unfairness(maker));
    gang->run_bytes = gang->bytes / (phase->pace == WEFT_PACE_RING ? hops : 1);
    gang->most_bytes_per_ps =
        fmin(least_ps > 0 ? gang->bytes / least_ps : (double)INFINITY,
             weft_window_bytes_per_ps(maker->class, journey.delay_ps,
                                      links->bytes_per_ps[gang->footprint.legs->link]));
    gang->delay_ps =
        llround(latency_ps + (phase->pace == WEFT_PACE_PIPELINE ? (hops - 1) * hop_ps : 0));
    gang->hops = journey.hops;
}

/* Returns the time from a piece's making until the switches' answer has come, but for its bytes. */
static double add_combined(Maker *maker, WeftMessage message)
{
    WeftGang *gang = maker->gang;
    const WeftFlowClass *class = maker->class;
    message.traffic_class = maker->part->traffic_class;
    const WeftFlowTree *tree = class->tree(class, &message);
    double wire_bytes = (double)message.bytes * wire_share(maker, message.bytes);
    weft_footprint_add_tree(&gang->footprint, maker->survey->links, class, tree, wire_bytes);
    gang->footprint.sent_share += wire_bytes * tree->host_count;
    gang->payload_bytes += message.bytes * tree->receiver_count;
    maker->combining_ps =
        fmax(maker->combining_ps, weft_sending_ps((double)message.bytes, tree->most_bits_per_s));
    message.bytes /= maker->phase->turns;
    return (double)(tree->delay_ps + class->send_cost(class, &message).delay_ps);
}

static double crossings_ps(const Maker *maker)
{
    WeftSurvey *survey = maker->survey;
    double sum_ps = 0;
    for (guint i = 0; i < maker->phase->crossings->len; i++) {
        WeftCrossing crossing = g_array_index(maker->phase->crossings, WeftCrossing, i);
        WeftTransfer piece = crossing.message;
        WeftMessage message = { .bytes = piece.bytes,
                                .source = piece.source,
                                .destination = piece.destination,
                                .traffic_class = maker->part->traffic_class,
                                .is_registered = true };
        weft_footprint_empty(&survey->batch);
        weft_route_pair(survey->router, maker->class, pair_of(maker, piece), &survey->batch);
        double delay_ps =
            weft_footprint_journey(&survey->batch, survey->links, maker->class).delay_ps;
        sum_ps +=
            crossing.count *
            (delay_ps + weft_lead_ps(maker->class->send_cost(maker->class, &message), delay_ps));
    }
    return sum_ps;
}

static void keep_own_pace(const Maker *maker, double answer_ps)
{
    WeftGang *gang = maker->gang;
    const WeftPhase *phase = maker->phase;
    bool is_ring = phase->pace == WEFT_PACE_OWN_RING;
    double chain_ps = crossings_ps(maker) + answer_ps;
    double least_ps =
        fmax(phase->least_ps, is_ring ? phase->circuit_ps + chain_ps : maker->combining_ps);
    gang->delay_ps = llround(phase->delay_ps + (is_ring ? 0 : chain_ps) +
                             (gang->footprint.leg_count == 0 ? least_ps : 0));
    if (gang->footprint.leg_count == 0)
        return;
    gang->run_bytes = gang->bytes / (double)phase->turns;
    gang->most_bytes_per_ps = gang->bytes / least_ps;
    gang->hops = weft_footprint_journey(&gang->footprint, maker->survey->links, maker->class).hops;
}

void weft_gang_init(WeftGang *gang, WeftSurvey *survey, const WeftFlowClass *class,
                    const WeftMessage *part, const WeftPhase *phase)
{
    *gang = (WeftGang){ .message_count = phase->message_count };
    weft_footprint_empty(&gang->footprint);
    Maker maker = { gang, survey, class, part, phase, .pair_count = 0 };
    for (guint i = 0; i < phase->transfers->len; i++)
        add_transfer(&maker, g_array_index(phase->transfers, WeftTransfer, i));
    for (guint i = 0; i < phase->cliques->len; i++)
        add_clique(&maker, g_array_index(phase->cliques, WeftClique, i));
    double answer_ps = 0;
    for (guint i = 0; i < phase->combined->len; i++)
        answer_ps =
            fmax(answer_ps, add_combined(&maker, g_array_index(phase->combined, WeftMessage, i)));
    if (gang->footprint.leg_count > 0)
        gang->bytes = weft_scale_to_sender(survey, &gang->footprint);
    if (phase->pace >= WEFT_PACE_OWN_RING)
        keep_own_pace(&maker, answer_ps);
    else if (gang->footprint.leg_count > 0)
        set_pace(&maker);
}
