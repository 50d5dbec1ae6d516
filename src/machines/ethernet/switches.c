#include "machines/ethernet/switches.h"

#include <math.h>

enum {
    PRIORITY_COUNT = 8,
    RESERVED_FRAMES = 2,
    RESUME_FRAMES = 2, /* as in Zhu et al. (2015) */
};

#define WITH_ETHERNET "model=roce or uec"

const WeftSetting weft_ethernet_settings[] = {
    { "ethernet.buffer", WEFT_SETTING_SIZE, "auto", 1, 1e12, .needs = WITH_ETHERNET,
      .help = "buffer that a switch's ports share; auto: for each port, as in a chip of its rate" },
    { "ethernet.alpha", WEFT_SETTING_REAL, "1", 1.0 / 1024, 1024, .needs = WITH_ETHERNET,
      .help = "a queue may hold this times the free part of the shared buffer" },
    { "ethernet.queue", WEFT_SETTING_SIZE, "auto", 1, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WEFT_WITH_LOSSY_ETHERNET,
      .help = "without PFC, a fixed limit on an output's queue; auto: the model's, else by alpha" },
    { "ethernet.trimming", WEFT_SETTING_FLAG, "true", .needs = "model=uec",
      .help = "whether a full queue cuts a packet to its header, rather than drop it" },
    { "ethernet.priority", WEFT_SETTING_COUNT, "0", 0, PRIORITY_COUNT - 1, .is_per_class = true,
      .needs = WITH_ETHERNET, .help = "each priority has its own queues and pauses" },
    { "ethernet.pfc.pause", WEFT_SETTING_SIZE, "auto", 1, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WEFT_WITH_PFC,
      .help = "bytes held from one input, beyond which its sender is paused; auto: by alpha" },
    { "ethernet.pfc.resume", WEFT_SETTING_SIZE, "auto", 0, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WEFT_WITH_PFC,
      .help = "bytes held at which the sender may resume; auto: two frames below the pause" },
    { "ethernet.pfc.headroom", WEFT_SETTING_SIZE, "auto", 0, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WEFT_WITH_PFC,
      .help = "room for what arrives after a pause; auto: enough for each cable's delay and rate" },
    { "ethernet.ecn.min", WEFT_SETTING_SIZE, "auto", 0, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WITH_ETHERNET,
      .help = "queue beyond which packets may be marked; auto: the model's, by the port's rate" },
    { "ethernet.ecn.max", WEFT_SETTING_SIZE, "auto", 0, WEFT_LONGEST_QUEUE_BYTES,
      .needs = WITH_ETHERNET,
      .help = "queue beyond which all are marked; auto: the model's, by the port's rate" },
    { "ethernet.ecn.probability", WEFT_SETTING_REAL, "auto", 0, 1, .needs = WITH_ETHERNET,
      .help = "chance of a mark at ecn.max; 0: no marks at all; auto: the model's" },
    { 0 },
};

/* Broadcom's data-centre chips, each at the rate that it was mostly sold for. All are recalled. */
static const struct {
    double bits_per_s, mebibytes, ports;
} chips[] = {
    { 10e9, 9, 64 },    /* Trident+ */
    { 40e9, 12, 32 },   /* Trident 2 */
    { 100e9, 42, 64 },  /* Tomahawk 2 */
    { 200e9, 64, 64 },  /* Tomahawk 3 */
    { 400e9, 114, 64 }, /* Tomahawk 4 */
    { 800e9, 165, 64 }, /* Tomahawk 5 */
};

/* A chip's faster ports can be split into slower ones, which divide their buffer. */
static double usual_port_bytes(double bits_per_s)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(chips) && chips[i].bits_per_s < bits_per_s)
        i++;
    double share = fmax(bits_per_s, chips[0].bits_per_s) / chips[i].bits_per_s;
    return share * chips[i].mebibytes * (1 << 20) / chips[i].ports;
}

static uint32_t bytes_or(const WeftSettings *settings, const char *key, uint32_t auto_bytes)
{
    return weft_settings_is_auto(settings, key) ? auto_bytes
                                                : (uint32_t)weft_settings_bytes(settings, key);
}

static WeftThreshold threshold_or(const WeftSettings *settings, const char *key,
                                  WeftThreshold usual)
{
    return weft_settings_is_auto(settings, key) ? usual
                                                : (WeftThreshold){ bytes_or(settings, key, 0), 0 };
}

/* A bit for each that some class has. */
static uint32_t used_priorities(const WeftMachineSetup *setup)
{
    uint32_t used = 0;
    for (size_t i = 0; i < WEFT_MAX_CLASSES && setup->demands[i]; i++)
        used |= 1u << weft_settings_count(setup->class_settings[i], "ethernet.priority");
    return MAX(used, 1);
}

uint32_t weft_ethernet_lane_group(const WeftMachineSetup *setup, uint32_t traffic_class)
{
    uint64_t priority =
        weft_settings_count(setup->class_settings[traffic_class], "ethernet.priority");
    return (uint32_t)__builtin_popcount(used_priorities(setup) & ((1u << priority) - 1));
}

static bool plan_lanes(const WeftMachineSetup *setup, GError **error)
{
    WeftNetworkParameters *network = setup->network;
    uint32_t width = setup->routing->lane_count;
    uint32_t priority_count = (uint32_t)__builtin_popcount(used_priorities(setup));
    if (setup->routing->bubble_lanes)
        return weft_refuse(error, "routing.bubble: the rule counts credits, and Ethernet has none; "
                                  "set routing.bubble=off");
    if (!weft_network_settle_lanes(network, setup->settings, error))
        return false;
    if (network->lane_count > width)
        return weft_refuse(error,
                           "switch.lanes: Ethernet gives each priority the %u that %s routing "
                           "needs; leave it out, and part classes by ethernet.priority",
                           width, setup->routing->name);
    if ((priority_count + 1) * width > WEFT_MAX_LANES)
        return weft_refuse(error,
                           "%s routing needs %u lanes for control and as many for each of %u "
                           "priorities, and a link has %d; use fewer values of ethernet.priority, "
                           "or another routing.algorithm",
                           setup->routing->name, width, priority_count, WEFT_MAX_LANES);
    network->sharing.priority_count = priority_count;
    network->lane_count = (priority_count + 1) * width;
    network->urgent_lanes = ((1u << width) - 1) << priority_count * width;
    network->keeps_lane_groups = true;
    return true;
}

static bool plan_pauses(WeftSharing *sharing, const WeftSettings *settings, GError **error)
{
    sharing->pause_bytes = bytes_or(settings, "ethernet.pfc.pause", 0);
    sharing->headroom_bytes = bytes_or(settings, "ethernet.pfc.headroom", WEFT_NONE);
    sharing->resume_bytes = RESUME_FRAMES * sharing->frame_bytes;
    if (weft_settings_is_auto(settings, "ethernet.pfc.resume"))
        return true;
    uint32_t resume_at_bytes = bytes_or(settings, "ethernet.pfc.resume", 0);
    if (resume_at_bytes >= sharing->pause_bytes)
        return weft_refuse(error, "ethernet.pfc.resume: set ethernet.pfc.pause to more than its %s",
                           weft_format_size(resume_at_bytes).text);
    sharing->resume_bytes = sharing->pause_bytes - resume_at_bytes;
    return true;
}

static bool plan_queues(WeftSharing *sharing, const WeftSettings *settings,
                        WeftEthernetSwitches wanted, GError **error)
{
    sharing->queue = threshold_or(settings, "ethernet.queue", wanted.queue);
    if (weft_settings_flag(settings, "ethernet.trimming"))
        sharing->trimmed_bytes = wanted.trimmed_bytes;
    if (bytes_or(settings, "ethernet.queue", UINT32_MAX) >= sharing->frame_bytes)
        return true;
    return weft_refuse(error,
                       "ethernet.queue: %s cannot hold a frame of %s; raise it, or lower "
                       "packet.mtu",
                       weft_format_size(sharing->queue.bytes).text,
                       weft_format_size(sharing->frame_bytes).text);
}

static bool plan_marking(WeftNetworkParameters *network, const WeftSettings *settings,
                         WeftMarking usual, GError **error)
{
    WeftMarking *marking = &network->sharing.marking;
    marking->least = threshold_or(settings, "ethernet.ecn.min", usual.least);
    marking->most = threshold_or(settings, "ethernet.ecn.max", usual.most);
    marking->probability = weft_settings_is_auto(settings, "ethernet.ecn.probability")
                               ? usual.probability
                               : weft_settings_real(settings, "ethernet.ecn.probability");
    double rates[] = { network->slowest_bits_per_s, network->fastest_bits_per_s };
    for (size_t i = 0; i < G_N_ELEMENTS(rates) && marking->probability > 0; i++) {
        uint32_t least_bytes = weft_threshold_bytes(marking->least, rates[i]);
        uint32_t most_bytes = weft_threshold_bytes(marking->most, rates[i]);
        if (least_bytes > most_bytes)
            return weft_refuse(
                error, "ethernet.ecn.min is %s, above ethernet.ecn.max of %s; set both",
                weft_format_size(least_bytes).text, weft_format_size(most_bytes).text);
    }
    return true;
}

/* Of one switch. */
typedef struct {
    double usual_bytes, set_aside_bytes;
} Memory;

static Memory measure_memory(const WeftNetworkParameters *network, uint32_t at)
{
    const WeftFabric *fabric = network->routing->fabric;
    const WeftSharing *sharing = &network->sharing;
    uint32_t data_lanes = sharing->priority_count * network->routing->lane_count;
    Memory memory = { 0 };
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        memory.usual_bytes += usual_port_bytes(network->bits_per_s[port]);
        if (fabric->ports[port].peer == WEFT_NONE)
            continue;
        memory.set_aside_bytes += (double)network->lane_count * sharing->reserve_bytes;
        if (sharing->pauses)
            memory.set_aside_bytes += (double)data_lanes * weft_headroom_bytes(network, port);
    }
    return memory;
}

/* Where long cables would take most of a usual buffer, a deeper switch is bought. */
static bool plan_pools(WeftNetworkParameters *network, const WeftSettings *settings, GError **error)
{
    uint32_t switch_count = network->routing->fabric->switch_count;
    bool is_usual = weft_settings_is_auto(settings, "ethernet.buffer");
    double stated_bytes = is_usual ? 0 : (double)weft_settings_bytes(settings, "ethernet.buffer");
    double most_set_aside_bytes = 0;
    network->sharing.pool_bytes = g_new(uint64_t, switch_count);
    for (uint32_t at = 0; at < switch_count; at++) {
        Memory memory = measure_memory(network, at);
        double bytes =
            is_usual ? fmax(memory.usual_bytes - memory.set_aside_bytes, memory.usual_bytes / 2)
                     : fmax(stated_bytes - memory.set_aside_bytes, 0);
        network->sharing.pool_bytes[at] = (uint64_t)bytes;
        most_set_aside_bytes = fmax(most_set_aside_bytes, memory.set_aside_bytes);
    }
    return is_usual || stated_bytes >= most_set_aside_bytes ||
           weft_refuse(error,
                       "ethernet.buffer: %s is less than a switch sets aside for its queues' "
                       "reserves%s; raise it to at least %.0fKiB",
                       weft_settings_text(settings, "ethernet.buffer"),
                       network->sharing.pauses ? " and PFC's headroom" : "",
                       ceil(most_set_aside_bytes / 1024));
}

/* Estimates know only a lane's own buffer, so they are told of a port's part of the shared one. */
static void plan_kind(WeftNetworkParameters *network)
{
    double round_trip_bytes = (double)weft_pause_loop_ps(network, network->longest_delay_ps) /
                              weft_sending_ps(1, network->fastest_bits_per_s);
    double bytes = usual_port_bytes(network->fastest_bits_per_s) + round_trip_bytes +
                   network->sharing.reserve_bytes;
    network->kinds[0].buffer_key = "ethernet.buffer";
    network->kinds[0].buffer_bytes = (uint32_t)fmin(bytes, WEFT_LONGEST_QUEUE_BYTES);
    network->kinds[0].drops_when_full = !network->sharing.pauses;
    network->queueing = WEFT_QUEUEING_VOQ;
    network->arbiter = WEFT_ARBITER_ROUND_ROBIN;
}

bool weft_ethernet_plan_switches(const WeftMachineSetup *setup, WeftEthernetSwitches wanted,
                                 GError **error)
{
    WeftNetworkParameters *network = setup->network;
    const WeftSettings *settings = setup->settings;
    if (network->kinds[0].service_ps > 0)
        return weft_refuse(error, "switch.service: an Ethernet switch has no servers; use "
                                  "switch.delay, or model=generic");
    network->sharing = (WeftSharing){ .frame_bytes = wanted.frame_bytes,
                                      .reserve_bytes = RESERVED_FRAMES * wanted.frame_bytes,
                                      .alpha = weft_settings_real(settings, "ethernet.alpha"),
                                      .pauses = wanted.has_pfc };
    if (!plan_lanes(setup, error) || !plan_marking(network, settings, wanted.marking, error) ||
        !(wanted.has_pfc ? plan_pauses(&network->sharing, settings, error)
                         : plan_queues(&network->sharing, settings, wanted, error)))
        return false;
    plan_kind(network);
    return plan_pools(network, settings, error);
}
