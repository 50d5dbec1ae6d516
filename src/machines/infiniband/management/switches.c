#include "machines/infiniband/management/switches.h"

#include "machines/infiniband/forwarding.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/management/agents.h"
#include "network/switch/switch.h"
#include "network/switch/switch_ends.h"

static void wake_at(WeftZone *zone, WeftTime time_ps)
{
    if (time_ps != WEFT_NEVER)
        weft_post_own(zone, time_ps, WEFT_EVENT_POLICY, zone->fabric->first_port[zone->device], 0);
}

/* The hop pointer counts the link that a directed datagram is on, from the manager. */
static uint32_t directed_port(const WeftIbManagement *management, const WeftZone *zone,
                              const WeftIbMad *mad)
{
    if (mad->method == WEFT_IB_GET_RESPONSE)
        return weft_ib_return_port(zone->fabric,
                                   weft_ib_manager_host(management->plan, zone->device), mad,
                                   mad->hop_pointer);
    return zone->fabric->first_port[zone->device] + mad->path[mad->hop_pointer] - 1;
}

static bool has_arrived(const WeftIbManagement *management, uint32_t device,
                        const WeftIbHeader *header)
{
    const WeftIbMad *mad = &header->mad;
    if (mad->management_class != WEFT_IB_CLASS_DIRECTED)
        return header->dlid == management->agents[device].lid;
    return mad->method != WEFT_IB_GET_RESPONSE && mad->hop_pointer == mad->hop_count;
}

uint32_t weft_ib_forward_datagram(WeftIbManagement *management, WeftZone *zone, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    WeftIbHeader *header = weft_ib_header(packet);
    if (has_arrived(management, zone->device, header)) {
        management->agents[zone->device].zone = zone;
        wake_at(zone, weft_ib_agents_receive(management, packet->in_port, header, zone->now_ps));
        weft_switch_consume(zone, index);
        return WEFT_TAKEN;
    }
    uint32_t port;
    if (header->mad.management_class == WEFT_IB_CLASS_DIRECTED) {
        int step = header->mad.method == WEFT_IB_GET_RESPONSE ? -1 : 1;
        header->mad.hop_pointer = (uint8_t)(header->mad.hop_pointer + step);
        port = directed_port(management, zone, &header->mad);
    } else {
        port = weft_ib_look_up(management->tables, zone, header->dlid);
    }
    port = weft_ib_leave_by(management->run, zone, index, port);
    if (port != WEFT_TAKEN)
        weft_address_to_peer(zone, packet, port);
    return port;
}

static void send_letter(const WeftIbManagement *management, WeftZone *zone,
                        const WeftIbLetter *letter)
{
    const WeftIbPlan *plan = management->run->plan;
    const WeftIbHeader *header = &letter->header;
    uint32_t port = header->mad.management_class == WEFT_IB_CLASS_DIRECTED
                        ? directed_port(management, zone, &header->mad)
                        : weft_ib_look_up(management->tables, zone, header->dlid);
    if (port == WEFT_NONE || !weft_ib_port_may_send(management, port, header))
        return;
    uint32_t index = weft_switch_make(zone);
    weft_ib_seal(management, zone->device, letter, weft_packet(zone, index));
    uint32_t lane = header->is_vl15 ? plan->management_lane : weft_ib_vl_of(plan, port, header->sl);
    weft_switch_send(zone, index, (WeftChannel){ port, lane });
}

void weft_ib_wake_agents(void *run, WeftZone *zone)
{
    WeftIbManagement *management = ((WeftIbRun *)run)->management;
    WeftIbAgent *agent = &management->agents[zone->device];
    wake_at(zone, weft_ib_agents_trap(management, zone->device, zone->now_ps));
    for (size_t i = G_N_ELEMENTS(agent->outboxes); i-- > 0;) {
        GQueue *outbox = &agent->outboxes[i];
        while (outbox->head && ((WeftIbLetter *)outbox->head->data)->ready_ps <= zone->now_ps) {
            g_autofree WeftIbLetter *letter = g_queue_pop_head(outbox);
            send_letter(management, zone, letter);
        }
    }
}

void weft_ib_note_link_down(void *run, WeftZone *zone, uint32_t port)
{
    WeftIbManagement *management = ((WeftIbRun *)run)->management;
    management->port_states[port] = WEFT_IB_PORT_DOWN;
    /* A link that was never up is no news. */
    if (!weft_is_switch(zone->fabric, zone->device) || zone->now_ps == 0)
        return;
    weft_ib_agents_note_change(management, zone->device, zone->now_ps);
    wake_at(zone, zone->now_ps + management->plan->agent_ps);
}
