#include "machines/infiniband/wire/capture.h"
#include "machines/infiniband/management/mad.h"
#include "machines/infiniband/management/management.h"

#include "machines/capture/fields.h"
#include "machines/infiniband/routers.h"
#include "machines/infiniband/wire/erf.h"

enum {
    HOP_LIMIT = 64,
    EXPERIMENTAL_ETHER_TYPE = 0x88b5,
};

typedef struct {
    WeftSighting seen;
    uint32_t source, destination;
    uint8_t vl;
    WeftIbHeader header;
} Sighting;

static uint8_t vl_of_lane(const WeftIbPlan *plan, uint32_t lane)
{
    if (lane == plan->management_lane)
        return WEFT_IB_MANAGEMENT_VL;
    return (uint8_t)(lane / plan->network->routing->lane_count);
}

void weft_ib_capture_packet(const WeftIbRun *run, const WeftZone *zone, uint32_t port,
                            const WeftPacket *packet)
{
    Sighting *sighting =
        weft_capture_note(run->capture, zone->partition->index, port, zone->now_ps);
    if (sighting)
        *sighting = (Sighting){ sighting->seen, packet->source, packet->destination,
                                vl_of_lane(run->plan, packet->out_lane), *weft_ib_header(packet) };
}

static WeftIbGid host_gid(const WeftIbPlan *plan, uint32_t host)
{
    uint64_t port_guid = weft_ib_node_guid(plan->fabric->switch_count + host) + 1;
    return (WeftIbGid){ weft_ib_subnet_prefix(plan, host), port_guid };
}

/* A transient group, whose scope is the site if there are routers and else the subnet. */
static WeftIbGid group_gid(const WeftIbPlan *plan, const WeftIbHeader *header)
{
    uint64_t start = plan->subnets ? 0xff15 : 0xff12;
    return (WeftIbGid){ start << 48, header->dlid - WEFT_IB_FIRST_MULTICAST_LID + 1u };
}

static void add_packet(WeftPcapFile *file, const void *context, const WeftSighting *seen)
{
    const WeftIbPlan *plan = context;
    const Sighting *sighting = (const Sighting *)seen;
    const WeftIbHeader *header = &sighting->header;
    WeftIbFrame frame = {
        .header = *header,
        .vl = sighting->vl,
        .ether_type = EXPERIMENTAL_ETHER_TYPE,
    };
    if (header->rdma.opcode != WEFT_RDMA_CNP)
        memset(frame.payload, WEFT_FILLER, header->rdma.payload_bytes);
    if (header->has_grh) {
        frame.grh.hop_limit = (uint8_t)(HOP_LIMIT - header->routers_crossed);
        frame.grh.source = host_gid(plan, sighting->source);
        frame.grh.destination = weft_ib_is_multicast(header)
                                    ? group_gid(plan, header)
                                    : host_gid(plan, sighting->destination);
    }
    if (header->is_mad) {
        weft_ib_encode_mad(&header->mad, frame.payload);
        weft_ib_return_path(plan, plan->fabric->ports[seen->port].device, &header->mad,
                            frame.payload + WEFT_IB_MAD_RETURN_PATH_AT);
        frame.header.details.extended = (WeftRdmaExtendedHeaders){
            .q_key = header->details.destination_qp ? WEFT_IB_GENERAL_SERVICES_Q_KEY : 0,
        };
    }
    weft_erf_add(file, seen->time_ps, seen->interface, &frame);
}

const WeftCaptureFormat weft_ib_capture_format = { sizeof(Sighting), weft_erf_open, add_packet };
