#include "machines/bluegene/flows.h"

#include "machines/bluegene/nodes.h"
#include "machines/bluegene/tree/plan.h"
#include "machines/flow_trees.h"

/* Strict priority, in the terms of weights. */
static const double priority_weight = 1e4;

/* The passes of one collective differ only in their sizes. */
static bool identify_route(const WeftMessage *message, uint64_t *key)
{
    *key = message->bytes;
    return true;
}

/* The padding of a message's last packet is spread over all of them. */
static uint32_t overhead_bytes(const WeftBgTreePlan *plan, uint64_t bytes)
{
    uint64_t full_packets = (bytes - 1) / WEFT_BG_TREE_PAYLOAD_BYTES;
    uint32_t rest = (uint32_t)(bytes - full_packets * WEFT_BG_TREE_PAYLOAD_BYTES);
    uint32_t padding = weft_bg_tree_packet_bytes(plan, rest) - rest - WEFT_BG_TREE_HEADER_BYTES;
    return WEFT_BG_TREE_HEADER_BYTES + (uint32_t)(padding / (full_packets + 1));
}

static void draw_route(const void *context, const WeftMessage *message, WeftTreeDraft *draft)
{
    const WeftBgTreePlan *plan = context;
    const WeftBgTreeClass *class = &plan->classes[message->traffic_class];
    WeftFlowTree *tree = &draft->tree;
    tree->combines = class->collective->kind != WEFT_BROADCAST;
    tree->mtu_bytes = WEFT_BG_TREE_PAYLOAD_BYTES;
    tree->overhead_bytes = class->use == WEFT_BG_BARRIER ? 0 : overhead_bytes(plan, message->bytes);
    tree->delay_ps = weft_draft_combining(draft, class->route, WEFT_NONE, WEFT_NONE, 0) -
                     draft->network->host_delay_ps;
}

static const WeftTreeMaker route_trees = { identify_route, draw_route };

/* The tree is reached without the message layer, and so without host.delay. */
static WeftSendCost no_cost(const WeftFlowClass *class G_GNUC_UNUSED,
                            const WeftMessage *message G_GNUC_UNUSED)
{
    return (WeftSendCost){ 0 };
}

/* Messages to one node go through one FIFO, in which a packet keeps its room until its tail has
 * left on a link of the torus. */
static double fifo_bits_per_s(const WeftBgPlan *plan, uint32_t packet_bytes)
{
    const WeftSwitchKind *kind = &plan->network->kinds[0];
    WeftLinkType link = weft_bg_torus_link(plan->settings);
    double loop_ps =
        (double)(2 * link.delay_ps + kind->delay_ps) +
        weft_sending_ps(weft_framed_bytes(&plan->network->framing, packet_bytes), link.bits_per_s);
    uint32_t packets = kind->buffer_bytes / weft_charge_bytes(kind, packet_bytes);
    return 8.0 * packets * packet_bytes * WEFT_PS_PER_S / loop_ps;
}

static void adapt_to_torus(const WeftBgPlan *plan, bool has_priority, WeftFlowClass *class)
{
    const WeftFraming *framing = &plan->network->framing;
    uint32_t packet_bytes =
        (uint32_t)MIN(class->typical_bytes, class->mtu_bytes) + class->overhead_bytes;
    class->ack_share = (double)framing->ack_bytes / weft_framed_bytes(framing, packet_bytes);
    class->pair_bits_per_s = fifo_bits_per_s(plan, packet_bytes);
    class->lane_group = has_priority;
    class->lane_weight = has_priority ? priority_weight : 1;
}

static bool adapt(const void *context, const WeftDemand *const *demands, WeftFlowPlan *flows,
                  GError **error)
{
    const WeftBgPlan *plan = context;
    for (uint32_t i = 0; demands[i]; i++) {
        WeftFlowClass *class = &flows->classes[i];
        WeftBgUse use = plan->tree ? plan->tree->classes[i].use : WEFT_BG_ON_TORUS;
        if (use == WEFT_BG_TRANSFER)
            return weft_refuse_flows(error, "bluegene.network", "take the tree only in collectives",
                                     "leave it at auto");
        if (use == WEFT_BG_ON_TORUS) {
            adapt_to_torus(plan, plan->priority_classes >> i & 1, class);
        } else {
            class->send_cost = no_cost;
            weft_flow_class_take_trees(class, plan->network, &route_trees, plan->tree);
        }
    }
    return true;
}

const WeftMachineFlows weft_bg_flows = {
    .adapt = adapt,
    .idle_keys = (const char *const[]){ "bluegene.through_share", NULL },
};
