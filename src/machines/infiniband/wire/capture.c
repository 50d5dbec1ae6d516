#include "machines/infiniband/wire/capture.h"
#include "machines/infiniband/management/mad.h"
#include "machines/infiniband/management/management.h"

#include "base/output_file.h"
#include "fabric/names.h"
#include "machines/infiniband/routers.h"
#include "machines/infiniband/wire/erf.h"

enum {
    NOT_CAPTURED = UINT8_MAX,
    HOP_LIMIT = 64,
    FILLER = 'w', /* Wireshark would take zeros for the headers of storage protocols */
    EXPERIMENTAL_ETHER_TYPE = 0x88b5,
};

struct WeftIbCapturePlan {
    WeftTime start_ps;
    uint32_t most_packets;
    uint8_t interfaces[]; /* for each sending port: what the file calls it, or NOT_CAPTURED */
};

/* Enough to build the packet's bytes, which waits until it is known to be among the earliest. */
typedef struct {
    WeftTime time_ps;
    uint32_t port, source, destination;
    uint8_t vl;
    WeftIbHeader header;
} Sighting;

/* What one partition has seen. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) GArray *sightings;
    WeftTime last_wanted_ps;
    uint64_t seen;
} Log;

struct WeftIbCapture {
    const WeftIbPlan *plan;
    uint32_t log_count;
    Log *logs;
};

static bool choose_ports(WeftIbCapturePlan *capture, const WeftFabric *fabric, const char *list,
                         GError **error)
{
    g_autoptr(GArray) ports = weft_find_each(fabric, list, weft_find_cabled_port, error);
    if (!ports)
        return false;
    for (guint i = 0; i < ports->len; i++) {
        uint32_t port = g_array_index(ports, uint32_t, i);
        if (capture->interfaces[port] != NOT_CAPTURED)
            continue;
        capture->interfaces[port] = (uint8_t)(2 * i % WEFT_ERF_INTERFACES);
        capture->interfaces[fabric->ports[port].peer] = (uint8_t)(capture->interfaces[port] + 1);
    }
    return true;
}

static bool check_file(const char *path, const WeftSettings *settings, GError **error)
{
    /* The ending also keeps it from replacing a scenario, a fabric or a result. */
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_str_has_suffix(lower, ".pcap"))
        return weft_refuse(error, "the name %s must end in .pcap", path);
    if (weft_settings_count(settings, "run.seeds") > 1)
        return weft_refuse(error, "each seed would write over the last; leave out run.seeds, and "
                                  "choose one with run.seed");
    return weft_check_writable(path, error);
}

bool weft_ib_plan_capture(WeftIbPlan *plan, GError **error)
{
    const WeftSettings *settings = plan->settings;
    const char *path = weft_settings_text(settings, WEFT_IB_CAPTURE_FILE_KEY);
    if (!*path)
        return true;
    if (!check_file(path, settings, error)) {
        g_prefix_error(error, WEFT_IB_CAPTURE_FILE_KEY ": ");
        return false;
    }
    WeftIbCapturePlan *capture = plan->capture =
        g_malloc(sizeof(WeftIbCapturePlan) + plan->fabric->port_count);
    capture->start_ps = weft_settings_time_ps(settings, "infiniband.capture.start");
    capture->most_packets = (uint32_t)weft_settings_count(settings, "infiniband.capture.packets");
    memset(capture->interfaces, NOT_CAPTURED, plan->fabric->port_count);
    if (choose_ports(capture, plan->fabric,
                     weft_settings_text(settings, "infiniband.capture.ports"), error))
        return true;
    g_prefix_error(error, "infiniband.capture.ports: ");
    return false;
}

WeftIbCapture *weft_ib_capture_new(const WeftIbRun *run)
{
    if (!run->plan->capture)
        return NULL;
    WeftIbCapture *capture = g_new(WeftIbCapture, 1);
    *capture = (WeftIbCapture){
        .plan = run->plan,
        .log_count = run->partition_count,
        .logs = g_aligned_alloc(run->partition_count, sizeof(Log), _Alignof(Log)),
    };
    for (uint32_t i = 0; i < capture->log_count; i++)
        capture->logs[i] = (Log){ g_array_new(false, false, sizeof(Sighting)), WEFT_NEVER, 0 };
    return capture;
}

void weft_ib_capture_free(WeftIbCapture *capture)
{
    if (!capture)
        return;
    for (uint32_t i = 0; i < capture->log_count; i++)
        g_array_unref(capture->logs[i].sightings);
    g_aligned_free(capture->logs);
    g_free(capture);
}

/* A total order, since a port starts one packet at a time. */
static int compare_sightings(const void *first, const void *second)
{
    const Sighting *a = first, *b = second;
    if (a->time_ps != b->time_ps)
        return a->time_ps < b->time_ps ? -1 : 1;
    return (a->port > b->port) - (a->port < b->port);
}

static void keep_earliest(GArray *sightings, uint32_t count)
{
    g_array_sort(sightings, compare_sightings);
    g_array_set_size(sightings, MIN(sightings->len, count));
}

static uint8_t vl_of_lane(const WeftIbPlan *plan, uint32_t lane)
{
    if (lane == plan->management_lane)
        return WEFT_IB_MANAGEMENT_VL;
    return (uint8_t)(lane / plan->network->routing->lane_count);
}

void weft_ib_capture_packet(WeftIbCapture *capture, const WeftZone *zone, uint32_t port,
                            const WeftPacket *packet)
{
    const WeftIbCapturePlan *wanted = capture->plan->capture;
    if (wanted->interfaces[port] == NOT_CAPTURED || zone->now_ps < wanted->start_ps)
        return;
    Log *log = &capture->logs[zone->partition->index];
    log->seen++;
    if (zone->now_ps > log->last_wanted_ps)
        return;
    Sighting sighting = {
        .time_ps = zone->now_ps,
        .port = port,
        .source = packet->source,
        .destination = packet->destination,
        .vl = vl_of_lane(capture->plan, packet->out_lane),
        .header = *weft_ib_header(packet),
    };
    g_array_append_val(log->sightings, sighting);
    /* A partition's devices take their turns only roughly in order of time, so the first packets
     * seen are not always the earliest. */
    if (log->sightings->len == 2 * wanted->most_packets) {
        keep_earliest(log->sightings, wanted->most_packets);
        log->last_wanted_ps =
            g_array_index(log->sightings, Sighting, wanted->most_packets - 1).time_ps;
    }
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

static void add_packet(WeftErfFile *file, const WeftIbPlan *plan, const Sighting *sighting)
{
    const WeftIbHeader *header = &sighting->header;
    WeftIbFrame frame = {
        .header = *header,
        .vl = sighting->vl,
        .ether_type = EXPERIMENTAL_ETHER_TYPE,
    };
    if (header->rdma.opcode != WEFT_RDMA_CNP)
        memset(frame.payload, FILLER, header->rdma.payload_bytes);
    if (header->has_grh) {
        frame.grh.hop_limit = (uint8_t)(HOP_LIMIT - header->routers_crossed);
        frame.grh.source = host_gid(plan, sighting->source);
        frame.grh.destination = weft_ib_is_multicast(header)
                                    ? group_gid(plan, header)
                                    : host_gid(plan, sighting->destination);
    }
    if (header->is_mad) {
        weft_ib_encode_mad(&header->mad, frame.payload);
        weft_ib_return_path(plan, plan->fabric->ports[sighting->port].device, &header->mad,
                            frame.payload + WEFT_IB_MAD_RETURN_PATH_AT);
        frame.header.details.extended = (WeftRdmaExtendedHeaders){
            .q_key = header->details.destination_qp ? WEFT_IB_GENERAL_SERVICES_Q_KEY : 0,
        };
    }
    weft_erf_add(file, sighting->time_ps, plan->capture->interfaces[sighting->port], &frame);
}

static void write_file(const WeftIbPlan *plan, const GArray *sightings, GError **error)
{
    WeftErfFile *file = weft_erf_open();
    for (unsigned i = 0; i < sightings->len; i++)
        add_packet(file, plan, &g_array_index(sightings, Sighting, i));
    weft_erf_close(file, weft_settings_text(plan->settings, WEFT_IB_CAPTURE_FILE_KEY), error);
}

bool weft_ib_capture_finish(WeftIbCapture *capture, const WeftWorld *world, json_t *result,
                            GError **error)
{
    if (!capture)
        return true;
    const WeftIbPlan *plan = capture->plan;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Sighting));
    uint64_t seen = 0;
    for (const Log *log = capture->logs; log < capture->logs + capture->log_count; log++) {
        g_array_append_vals(all, log->sightings->data, log->sightings->len);
        keep_earliest(all, plan->capture->most_packets);
        seen += log->seen;
    }
    weft_world_gather(world, all);
    keep_earliest(all, plan->capture->most_packets);
    weft_world_sum(world, &seen, sizeof seen);
    json_object_set_new(result, "capture",
                        json_pack("{s:I, s:I}", "packets", (json_int_t)all->len, "omitted",
                                  (json_int_t)(seen - all->len)));
    if (weft_world_rank(world) == 0)
        write_file(plan, all, error);
    return weft_world_agree(world, error);
}
