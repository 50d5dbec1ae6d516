#include "machines/bluegene/tree/run.h"

#include "fabric/names.h"
#include "machines/bluegene/injection.h"
#include "machines/bluegene/tree/vectors.h"
#include "network/selection/selection.h"
#include "transport/messages.h"
#include "transport/segments.h"

enum {
    FOR_TORUS = WEFT_MAX_CLASSES,
};

typedef struct {
    uint8_t turn, offered; /* classes of traffic */
} Host;

/* A packet's header is its WeftOperands, and its `sequence` the offset of those in the message. A
 * transfer's operands are bytes that are only counted. */
typedef struct WeftBgTreeRun {
    const WeftBgTreePlan *plan;
    Host *hosts;
    WeftBgVectors *vectors[WEFT_MAX_CLASSES];
    WeftTime one_way_ps[WEFT_MAX_CLASSES]; /* each written by its root's partition */
} Tree;

static void lay_out_next(const WeftBgTreeClass *class, const WeftSender *sender,
                         WeftOperands *operands)
{
    uint32_t word_bytes =
        class->use == WEFT_BG_TRANSFER
            ? 1
            : weft_word_bytes(&class->reduction,
                              weft_pass_of(&class->reduction, sender->message_number - 1));
    uint64_t bytes = MIN(sender->unsent_bytes, WEFT_BG_TREE_PAYLOAD_BYTES);
    *operands = (WeftOperands){ .word_bytes = (uint8_t)word_bytes,
                                .word_count = (uint16_t)(bytes / word_bytes) };
}

static uint32_t payload_bytes(const WeftOperands *operands)
{
    return (uint32_t)operands->word_bytes * operands->word_count;
}

static uint32_t packet_bytes(const WeftBgTreePlan *plan, const WeftBgTreeClass *class,
                             const WeftOperands *operands)
{
    return class->use == WEFT_BG_BARRIER ? 1
                                         : weft_bg_tree_packet_bytes(plan, payload_bytes(operands));
}

static WeftOffer offer_class(const WeftBgTreePlan *plan, const WeftSender *sender, WeftTime now_ps,
                             const WeftLane *lanes)
{
    if (!sender || sender->message.created_ps > now_ps)
        return (WeftOffer){ .ready_ps = sender ? sender->message.created_ps : WEFT_NEVER };
    const WeftBgTreeClass *class = &plan->classes[sender->message.traffic_class];
    WeftOperands layout;
    lay_out_next(class, sender, &layout);
    WeftOffer own = { .ready_ps = now_ps,
                      .bytes = packet_bytes(plan, class, &layout),
                      .lane = weft_bg_host_lane(class->use) };
    /* Room for a full packet, or one class's small packets could starve another's large ones. */
    if (lanes[own.lane].credit_bytes < weft_bg_tree_packet_bytes(plan, WEFT_BG_TREE_PAYLOAD_BYTES))
        return (WeftOffer){ .ready_ps = WEFT_NEVER, .awaits_credit = true };
    return own;
}

static WeftOffer offer(const WeftLayer *layer, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftBgRun *run = layer->context;
    const Tree *tree = run->tree;
    Host *state = &tree->hosts[host];
    WeftOffer waiting = { .ready_ps = WEFT_NEVER };
    for (uint32_t i = 0; i < tree->plan->class_count; i++) {
        uint32_t class = (state->turn + i) % tree->plan->class_count;
        if (tree->plan->classes[class].use == WEFT_BG_ON_TORUS)
            continue;
        WeftOffer own =
            offer_class(tree->plan, weft_transport_sender(run->transport, partition, host, class),
                        now_ps, lanes);
        state->offered = (uint8_t) class;
        if (own.ready_ps <= now_ps)
            return own;
        waiting.ready_ps = MIN(waiting.ready_ps, own.ready_ps);
        waiting.awaits_credit |= own.awaits_credit;
    }
    state->offered = FOR_TORUS;
    WeftOffer torus = weft_inner_offer(layer, partition, now_ps, host, lanes);
    if (torus.ready_ps <= now_ps)
        return torus;
    return (WeftOffer){ .ready_ps = MIN(waiting.ready_ps, torus.ready_ps),
                        .awaits_credit = waiting.awaits_credit || torus.awaits_credit };
}

static WeftBgPiece piece_of(const WeftPacket *packet, uint32_t partition, uint32_t host)
{
    const WeftOperands *operands = weft_packet_header(packet);
    return (WeftBgPiece){ partition, host, (packet->message_number >> WEFT_CLASS_BITS) - 1,
                          weft_packet_extra(packet)->sequence / operands->word_bytes };
}

static bool take(void *context, uint32_t partition, WeftTime now_ps G_GNUC_UNUSED, uint32_t host,
                 WeftPacket *packet)
{
    const WeftBgRun *run = context;
    const Tree *tree = run->tree;
    uint32_t class = tree->hosts[host].offered;
    if (class == FOR_TORUS)
        return false;
    tree->hosts[host].turn = (uint8_t)(class + 1);
    WeftSender *sender = weft_transport_sender(run->transport, partition, host, class);
    WeftOperands *operands = weft_packet_header(packet);
    lay_out_next(&tree->plan->classes[class], sender, operands);
    weft_packet_extra(packet)->sequence = sender->message.bytes - sender->unsent_bytes;
    weft_segment_cut_bytes(run->transport, partition, sender, payload_bytes(operands), packet);
    packet->bytes = packet_bytes(tree->plan, &tree->plan->classes[class], operands);
    if (tree->vectors[class])
        weft_bg_contribute(tree->vectors[class], piece_of(packet, partition, host), operands);
    return true;
}

static bool owns(const void *context, const WeftPacket *packet)
{
    const Tree *tree = ((const WeftBgRun *)context)->tree;
    return tree->plan->classes[weft_segment_class(packet)].use != WEFT_BG_ON_TORUS;
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftBgRun *run = context;
    const Tree *tree = run->tree;
    uint32_t class = weft_segment_class(packet);
    const WeftOperands *operands = weft_packet_header(packet);
    if (tree->vectors[class])
        weft_bg_note_result(tree->vectors[class], piece_of(packet, partition, packet->destination),
                            operands);
    /* A tree has one path between two hosts, so the last packet comes last. */
    bool is_last =
        weft_packet_extra(packet)->sequence + payload_bytes(operands) == packet->message_bytes;
    return weft_segment_accept(run->transport, partition, now_ps, packet, payload_bytes(operands),
                               is_last);
}

static uint32_t select_output(void *context, WeftZone *zone, uint32_t index)
{
    const WeftBgTreePlan *plan = ((WeftBgRun *)context)->tree->plan;
    WeftPacket *packet = weft_packet(zone, index);
    if (plan->classes[weft_segment_class(packet)].use == WEFT_BG_ON_TORUS)
        return weft_select_with_detour(zone, packet);
    if (zone->device == packet->destination_switch) {
        packet->out_lane = weft_bg_host_lane(WEFT_BG_TRANSFER);
        return zone->sockets[packet->destination].port;
    }
    packet->out_lane = WEFT_BG_TRANSFER_LANE;
    return zone->fabric->first_port[zone->device] + plan->wiring.tree_port +
           weft_bg_tree_step(&plan->wiring, zone->device, packet->destination_switch);
}

static const WeftCombiningGroup *group_of(void *tree, const WeftPacket *packet)
{
    const WeftBgTreeClass *class = &((Tree *)tree)->plan->classes[weft_segment_class(packet)];
    return class->route ? &class->group : NULL;
}

static uint8_t lane_of(void *tree, const WeftZone *zone, WeftPacket *packet, uint32_t port)
{
    return weft_output(zone, port)->flags & WEFT_PORT_TO_HOST
               ? weft_bg_host_lane(((Tree *)tree)->plan->classes[weft_segment_class(packet)].use)
               : WEFT_BG_COLLECTIVE_LANE;
}

static void note_turn(void *tree, const WeftPacket *result, WeftTime since_ps)
{
    WeftTime *one_way_ps = &((Tree *)tree)->one_way_ps[weft_segment_class(result)];
    if (*one_way_ps == 0)
        *one_way_ps = since_ps;
}

void weft_bg_start_tree(WeftBgRun *run, WeftMachineParts *parts)
{
    const WeftBgTreePlan *plan = run->plan->tree;
    if (!plan)
        return;
    uint32_t host_count = run->plan->fabric->host_count;
    Tree *tree = run->tree = g_new(Tree, 1);
    *tree = (Tree){ .plan = plan, .hosts = g_new0(Host, host_count) };
    for (uint32_t i = 0; i < plan->class_count; i++)
        if (plan->classes[i].route)
            tree->vectors[i] =
                weft_bg_vectors_new(&plan->classes[i], host_count, run->partition_count);
    parts->layer = (WeftLayer){ offer, take, owns, receive, weft_bg_lose, .context = run };
    parts->policy.select = select_output;
    parts->policy.context = run;
    parts->policy.combiner = (WeftCombiner){
        .group_of = group_of, .prepare = lane_of, .turning = note_turn, .context = tree
    };
    parts->policy.header_bytes =
        MAX(parts->policy.header_bytes, sizeof(WeftOperands) + plan->operand_bytes);
}

static json_t *collective_to_json(const WeftBgRun *run, uint32_t number)
{
    const WeftBgTreeClass *class = &run->tree->plan->classes[number];
    weft_bg_vectors_share(run->tree->vectors[number], run->transport->world,
                          run->plan->fabric->host_count);
    g_autofree char *root = weft_device_name(run->plan->fabric, class->route->root);
    json_t *entry =
        json_pack("{s:s?, s:s, s:s, s:i, s:i, s:f}", "class",
                  weft_settings_class_name(run->plan->settings, number), "network",
                  class->use == WEFT_BG_BARRIER ? "barrier" : "tree", "root", root, "depth",
                  (int)class->route->depth, "passes", (int)weft_pass_count(&class->reduction),
                  "one_way_ns", (double)run->tree->one_way_ps[number] / WEFT_PS_PER_NS);
    weft_bg_describe_vectors(run->tree->vectors[number], entry);
    return entry;
}

void weft_bg_describe_tree(const WeftBgRun *run, json_t *result)
{
    if (!run->tree)
        return;
    weft_world_sum(run->transport->world, run->tree->one_way_ps, sizeof run->tree->one_way_ps);
    json_t *collectives = json_array();
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        if (run->tree->vectors[i])
            json_array_append_new(collectives, collective_to_json(run, i));
    json_object_set_new(result, "tree",
                        json_pack("{s:i, s:o}", "io_nodes", (int)run->tree->plan->wiring.io_count,
                                  "collectives", collectives));
}

void weft_bg_free_tree(WeftBgRun *run)
{
    if (!run->tree)
        return;
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        weft_bg_vectors_free(run->tree->vectors[i]);
    g_free(run->tree->hosts);
    g_free(run->tree);
}
