/* The checks at a port's receiver, and the counter that each dropped packet raises. */
#include "machines/infiniband/link.h"
#include "machines/infiniband/link/state.h"
#include "network/switch/admission.h"

static void count_if_multicast(const WeftIbRun *run, uint32_t port, const WeftPacket *packet)
{
    if (weft_ib_is_multicast(weft_ib_header(packet)))
        run->links->ports[port].multicast_received++;
}

/* Returns the check that the packet fails, if any. */
static const WeftIbCheck *receive(const WeftIbRun *run, uint32_t port, const WeftPacket *packet)
{
    count_if_multicast(run, port, packet);
    uint8_t defect = weft_ib_header(packet)->defect;
    if (!defect && weft_packet_extra(packet)->is_corrupt)
        defect = WEFT_IB_BAD_CRC;
    if (!defect)
        return NULL;
    run->links->errors[port].failed_checks[defect]++;
    return &weft_ib_checks[defect];
}

static bool drop_at_switch(const WeftIbRun *run, WeftZone *zone, uint32_t index, uint32_t port,
                           WeftIbCounter counter, WeftDropCause cause)
{
    weft_ib_count_error(run, port, counter);
    weft_drop_admitted(zone, index, cause);
    return false;
}

/* A port that faces a host holds that host's P_Keys. */
static bool enforce_partitions(const WeftIbRun *run, WeftZone *zone, uint32_t index)
{
    const WeftIbPartitions *partitions = &run->plan->link->partitions;
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftIbHeader *header = weft_ib_header(packet);
    if (partitions->enforcement & WEFT_IB_ENFORCE_IN &&
        weft_output(zone, packet->in_port)->flags & WEFT_PORT_TO_HOST &&
        !weft_ib_may_send(partitions, packet->source, header))
        return drop_at_switch(run, zone, index, packet->in_port, WEFT_IB_PORT_RCV_CONSTRAINT_ERRORS,
                              WEFT_DROP_PARTITION);
    WeftSocket socket = zone->sockets[packet->destination];
    if (partitions->enforcement & WEFT_IB_ENFORCE_OUT && socket.device == zone->device &&
        !weft_ib_is_multicast(header) &&
        !weft_ib_may_receive(partitions, packet->destination, header))
        return drop_at_switch(run, zone, index, socket.port, WEFT_IB_PORT_XMIT_CONSTRAINT_ERRORS,
                              WEFT_DROP_PARTITION);
    return true;
}

bool weft_ib_link_inspect(void *context, WeftZone *zone, uint32_t index)
{
    const WeftIbRun *run = context;
    const WeftIbLinkPlan *link = run->plan->link;
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftIbHeader *header = weft_ib_header(packet);
    const WeftIbCheck *failed = receive(run, packet->in_port, packet);
    if (failed)
        return drop_at_switch(run, zone, index, packet->in_port, failed->at_switch, failed->cause);
    if (header->is_vl15)
        return true;
    if (link->qos[WEFT_IB_SWITCH_PORT].vl_of[header->sl] == WEFT_IB_MANAGEMENT_VL)
        return drop_at_switch(run, zone, index, packet->in_port,
                              WEFT_IB_PORT_RCV_SWITCH_RELAY_ERRORS, WEFT_DROP_NO_LANE);
    return !link->partitions.keys || enforce_partitions(run, zone, index);
}

static bool drop_at_host(const WeftIbRun *run, WeftZone *zone, uint32_t port, WeftIbCounter counter,
                         WeftDropCause cause)
{
    weft_ib_count_error(run, port, counter);
    zone->counts.dropped[cause]++;
    return false;
}

bool weft_ib_link_inspect_at_host(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    const WeftIbRun *run = context;
    const WeftIbPartitions *partitions = &run->plan->link->partitions;
    const WeftIbCheck *failed = receive(run, port, packet);
    if (failed)
        return drop_at_host(run, zone, port, failed->at_host, failed->cause);
    uint32_t host = zone->device - zone->fabric->switch_count;
    if (partitions->keys && !weft_ib_may_receive(partitions, host, weft_ib_header(packet)))
        return drop_at_host(run, zone, port, WEFT_IB_PORT_RCV_CONSTRAINT_ERRORS,
                            WEFT_DROP_PARTITION);
    return true;
}

void weft_ib_link_dropping(void *context, uint32_t port, const WeftPacket *packet,
                           WeftDropCause cause)
{
    const WeftIbRun *run = context;
    WeftIbCounter counter = WEFT_IB_PORT_XMIT_DISCARDS;
    if (cause == WEFT_DROP_BUFFER_FULL) {
        counter = packet->in_lane == run->plan->management_lane
                      ? WEFT_IB_VL15_DROPPED
                      : WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS;
        if (run->plan->groups)
            count_if_multicast(run, port, packet);
    }
    weft_ib_count_error(run, port, counter);
}
