#include "machines/ethernet/capture.h"

#include "machines/capture/capture.h"
#include "machines/ethernet/frames.h"
#include "network/state.h"

#include <pcap/dlt.h>

enum {
    FIRST_IP = 10 << 24 | 1,
    FIRST_DYNAMIC_PORT = 0xc000,
    TIME_TO_LIVE = 64,
    CONTROL_DSCP = 48,
    DSCPS_A_CLASS = 8,
};

#define FIRST_LOCAL_MAC UINT64_C(0x020000000000)

typedef struct {
    WeftSighting seen;
    WeftPauseNews news; /* a pause frame if it has any */
    WeftRoceFrame frame;
} Sighting;

static void size_frame(const void *context, const WeftRdmaProfile *profile G_GNUC_UNUSED,
                       WeftPacket *packet)
{
    const WeftRdmaPlan *adapters = ((const WeftEthernetPlan *)context)->adapters;
    const WeftRdmaHeader *header = weft_rdma_header(adapters, packet);
    packet->bytes = weft_rdma_padded_bytes(header) + adapters->link.overhead_bytes[header->opcode];
}

bool weft_roce_plan_capture(WeftEthernetPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    if (!weft_plan_capture("roce", plan->fabric, plan->settings, &plan->capture, error))
        return false;
    if (!plan->capture)
        return true;
    plan->adapters->has_long_packets = plan->adapters->shows_psns = true;
    plan->adapters->link.frame = size_frame;
    for (uint32_t i = 0; i < plan->adapters->class_count; i++)
        plan->priorities[weft_ethernet_lane_group(setup, i)] =
            (uint8_t)weft_settings_count(setup->class_settings[i], "ethernet.priority");
    return true;
}

/* A routing's further lanes take the classes after their priority. */
static unsigned class_of_lane(const WeftEthernetPlan *plan, uint32_t lane)
{
    uint32_t width = plan->network->routing->lane_count;
    return (plan->priorities[lane / width] + lane % width) % WEFT_PFC_CLASSES;
}

static void note_packet(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    const WeftEthernetRun *run = context;
    const WeftEthernetPlan *plan = run->plan;
    Sighting *sighting =
        weft_capture_note(run->capture, zone->partition->index, port, zone->now_ps);
    if (!sighting)
        return;
    bool is_control = packet->is_urgent;
    bool may_be_marked = !is_control && plan->network->sharing.marking.probability > 0;
    uint32_t routers = packet->hops + weft_is_switch(plan->fabric, zone->device);
    sighting->frame = (WeftRoceFrame){
        .source_mac = FIRST_LOCAL_MAC + port,
        .destination_mac = FIRST_LOCAL_MAC + plan->fabric->ports[port].peer,
        .source_ip = FIRST_IP + packet->source,
        .destination_ip = FIRST_IP + packet->destination,
        .source_port = (uint16_t)(FIRST_DYNAMIC_PORT | packet->salt),
        .dscp = (uint8_t)(is_control ? CONTROL_DSCP
                                     : DSCPS_A_CLASS * class_of_lane(plan, packet->out_lane)),
        .time_to_live = (uint8_t)(TIME_TO_LIVE - MIN(routers, TIME_TO_LIVE - 1)),
        .ecn = packet->is_marked ? WEFT_ECN_CONGESTED
               : may_be_marked   ? WEFT_ECN_CAPABLE
                                 : WEFT_ECN_NOT_CAPABLE,
        .header = *weft_rdma_header(plan->adapters, packet),
        .details = *weft_rdma_details(plan->adapters, packet),
    };
}

static void note_pause(void *context, WeftZone *zone, WeftPauseFrame pause)
{
    const WeftEthernetRun *run = context;
    Sighting *sighting = (pause.is_new ? weft_capture_note : weft_capture_find)(
        run->capture, zone->partition->index, pause.port, pause.start_ps);
    if (!sighting)
        return;
    uint8_t bit = (uint8_t)(1u << class_of_lane(run->plan, pause.lane));
    sighting->news.paused = (uint8_t)((sighting->news.paused & ~bit) | (pause.resumes ? 0 : bit));
    sighting->news.resumed |= pause.resumes ? bit : 0;
}

static WeftPcapFile *open_file(void)
{
    return weft_pcap_open(DLT_EN10MB, WEFT_MOST_FRAME_BYTES);
}

static void add_frame(WeftPcapFile *file, const void *context G_GNUC_UNUSED,
                      const WeftSighting *seen)
{
    const Sighting *sighting = (const Sighting *)seen;
    uint8_t bytes[WEFT_MOST_FRAME_BYTES];
    size_t length = sighting->news.paused || sighting->news.resumed
                        ? weft_encode_pause(FIRST_LOCAL_MAC + seen->port, sighting->news, bytes)
                        : weft_encode_roce(sighting->frame, bytes);
    weft_pcap_add(file, seen->time_ps, bytes, length);
}

static uint32_t class_of_long(const WeftPacket *packet)
{
    const WeftRdmaHeader *header =
        (const void *)((const char *)packet + WEFT_RDMA_LONG_HEADER_OFFSET);
    return header->traffic_class;
}

void weft_roce_start_capture(WeftEthernetRun *run, uint32_t partition_count,
                             WeftMachineParts *parts)
{
    static const WeftCaptureFormat format = { sizeof(Sighting), open_file, add_frame };
    run->capture = weft_capture_new(run->plan->capture, partition_count, &format, NULL);
    if (!run->capture)
        return;
    parts->class_of = class_of_long;
    parts->policy = (WeftPolicy){
        .sending = note_packet,
        .pausing = note_pause,
        .context = run,
        .header_bytes = WEFT_RDMA_LONG_PACKET_BYTES - sizeof(WeftPacket) - sizeof(WeftPacketExtra),
    };
}
