#include "machines/infiniband/management/hosts.h"

#include "machines/infiniband/link.h"
#include "machines/infiniband/management/agents.h"
#include "machines/infiniband/management/manager.h"
#include "machines/infiniband/management/queries.h"

static WeftIbAgent *agent_of(const WeftIbManagement *management, uint32_t host)
{
    return &management->agents[management->run->plan->fabric->switch_count + host];
}

/* NULL if none runs there. */
static WeftIbManager *manager_on(const WeftIbManagement *management, uint32_t host)
{
    uint32_t seat = management->plan->seat_of[management->run->plan->fabric->switch_count + host];
    return seat != WEFT_NONE && weft_ib_seat_host(management->plan, seat) == host
               ? management->managers[seat]
               : NULL;
}

static void open_letter(WeftIbManagement *management, uint32_t host, const WeftIbLetter *letter,
                        WeftTime now_ps)
{
    const WeftIbHeader *header = &letter->header;
    if (header->mad.method == WEFT_IB_GET || header->mad.method == WEFT_IB_SET)
        weft_ib_agents_receive(management, weft_host_port(management->run->plan->fabric, host),
                               header, now_ps);
    else if (header->is_vl15)
        weft_ib_manager_receive(manager_on(management, host), letter, now_ps);
    else
        weft_ib_queries_receive(management->queries, &header->mad, now_ps);
}

/* The manager reaches its own host's agent by a route of no hops. */
static WeftIbLetter *take_local_letter(GQueue *outbox, WeftTime now_ps)
{
    const WeftIbLetter *first = g_queue_peek_head(outbox);
    bool is_due = first && first->ready_ps <= now_ps &&
                  first->header.mad.management_class == WEFT_IB_CLASS_DIRECTED &&
                  first->header.mad.hop_count == 0;
    return is_due ? g_queue_pop_head(outbox) : NULL;
}

/* Returns when there will be more to do. */
static WeftTime run_programs(WeftIbManagement *management, uint32_t host, WeftTime now_ps)
{
    WeftIbAgent *agent = agent_of(management, host);
    WeftIbManager *manager = manager_on(management, host);
    for (;;) {
        WeftTime due_ps = manager ? weft_ib_manager_advance(manager, now_ps) : WEFT_NEVER;
        g_autofree WeftIbLetter *letter = take_local_letter(&agent->outboxes[true], now_ps);
        if (letter)
            open_letter(management, host, letter, now_ps);
        else if (agent->has_been_active && host == management->plan->host)
            return MIN(due_ps, weft_ib_queries_advance(management->queries, now_ps));
        else
            return due_ps;
    }
}

/* Replaces `offer` by an outbox's first datagram if that can go now, and else says why not. */
static bool offer_letter(const WeftIbManagement *management, uint32_t host, GQueue *outbox,
                         WeftTime now_ps, const WeftLane *lanes, WeftOffer *offer)
{
    const WeftIbPlan *plan = management->run->plan;
    const WeftIbLetter *letter = g_queue_peek_head(outbox);
    if (!letter)
        return false;
    if (letter->ready_ps > now_ps) {
        offer->ready_ps = MIN(offer->ready_ps, letter->ready_ps);
        return false;
    }
    uint32_t bytes = weft_ib_wire_bytes(&letter->header);
    uint32_t lane = letter->header.is_vl15 ? plan->management_lane
                                           : weft_ib_vl_of(plan, weft_host_port(plan->fabric, host),
                                                           letter->header.sl);
    if (lanes[lane].credit_bytes < bytes) {
        offer->awaits_credit = true;
        return false;
    }
    *offer = (WeftOffer){ .ready_ps = now_ps, .bytes = bytes, .lane = (uint8_t)lane };
    agent_of(management, host)->offered = outbox;
    return true;
}

static WeftOffer offer(const WeftLayer *layer, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    WeftIbManagement *management = layer->context;
    WeftIbAgent *agent = agent_of(management, host);
    WeftOffer own = { .ready_ps = host == management->plan->host || manager_on(management, host)
                                      ? run_programs(management, host, now_ps)
                                      : WEFT_NEVER };
    agent->offered = NULL;
    if (offer_letter(management, host, &agent->outboxes[true], now_ps, lanes, &own) ||
        offer_letter(management, host, &agent->outboxes[false], now_ps, lanes, &own) ||
        !agent->has_been_active)
        return own;
    WeftOffer other = weft_inner_offer(layer, partition, now_ps, host, lanes);
    other.ready_ps = MIN(other.ready_ps, own.ready_ps);
    other.awaits_credit |= own.awaits_credit;
    return other;
}

static bool take(void *context, uint32_t partition G_GNUC_UNUSED, WeftTime now_ps G_GNUC_UNUSED,
                 uint32_t host, WeftPacket *packet)
{
    WeftIbManagement *management = context;
    GQueue *outbox = agent_of(management, host)->offered;
    if (!outbox)
        return false;
    g_autofree WeftIbLetter *letter = g_queue_pop_head(outbox);
    *packet = (WeftPacket){ 0 };
    weft_ib_seal(management, management->run->plan->fabric->switch_count + host, letter, packet);
    packet->source = host;
    return true;
}

static bool owns(const void *context G_GNUC_UNUSED, const WeftPacket *packet)
{
    return weft_ib_header(packet)->is_mad;
}

static bool receive(void *management, uint32_t partition G_GNUC_UNUSED, WeftTime now_ps,
                    const WeftPacket *packet)
{
    open_letter(management, packet->destination,
                &(WeftIbLetter){ now_ps, packet->created_ps, *weft_ib_header(packet) }, now_ps);
    return true;
}

WeftLayer weft_ib_management_layer(WeftIbManagement *management)
{
    return (WeftLayer){ offer, take, owns, receive, .context = management };
}

bool weft_ib_inspect_at_managed_host(void *run, WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    if (!weft_ib_link_inspect_at_host(run, zone, port, packet))
        return false;
    WeftIbManagement *management = ((WeftIbRun *)run)->management;
    management->agents[zone->device].zone = zone;
    return true;
}
