#include "machines/infiniband/adapter/profile.h"

#include "machines/infiniband/adapter/pacing.h"
#include "machines/infiniband/adapter/queue_pair.h"
#include "machines/infiniband/link.h"
#include "workload/traffic.h"

#define TIMEOUT_UNIT_PS INT64_C(4096000)
#define RNR_UNIT_PS INT64_C(10000000)

enum {
    DEFAULT_Q_KEY = 0x11111111,
};

const char *weft_ib_service_at(size_t index)
{
    static const char *const names[] = { "rc", "uc", "rd", "ud", "raw", NULL };
    return names[index];
}

const char *weft_ib_operation_at(size_t index)
{
    static const char *const names[] = { "send", "send-immediate", "write",     "write-immediate",
                                         "read", "compare-swap",   "fetch-add", NULL };
    return names[index];
}

uint8_t weft_ib_request_opcode(WeftIbQpType type, WeftIbVerb verb, bool is_first, bool is_last)
{
    unsigned service = (unsigned)MIN(type, WEFT_IB_QP_UD) * WEFT_IB_UC;
    if (verb == WEFT_IB_VERB_READ)
        return (uint8_t)(service + WEFT_IB_READ_REQUEST);
    if (weft_ib_fetches(verb))
        return (uint8_t)(service + WEFT_IB_COMPARE_SWAP + (verb == WEFT_IB_VERB_FETCH_ADD));
    unsigned place = is_first ? WEFT_IB_SEND_FIRST : WEFT_IB_SEND_MIDDLE;
    if (is_last)
        place = (unsigned)(is_first ? WEFT_IB_SEND_ONLY : WEFT_IB_SEND_LAST) +
                (verb == WEFT_IB_VERB_SEND_IMMEDIATE || verb == WEFT_IB_VERB_WRITE_IMMEDIATE);
    return (uint8_t)(service + place + (verb >= WEFT_IB_VERB_WRITE ? WEFT_IB_WRITE_FIRST : 0));
}

bool weft_ib_check_attributes(const WeftIbPlan *plan, uint32_t host,
                              const WeftIbQpAttributes *attributes, GError **error)
{
    if (attributes->sl >= WEFT_IB_SERVICE_LEVELS || attributes->timeout > 31 ||
        attributes->rnr_timer > 31 || attributes->retries > 7 || attributes->rnr_retries > 7)
        return weft_refuse(error, "a service level ends at 15, a timer at 31 and retries at 7");
    if (weft_ib_vl_of(plan, weft_host_port(plan->fabric, host), attributes->sl) ==
        WEFT_IB_MANAGEMENT_VL)
        return weft_refuse(error,
                           "infiniband.sl: adapters map SL %u to VL15, so they could send nothing; "
                           "choose another SL",
                           attributes->sl);
    if (attributes->type == WEFT_IB_QP_UC && plan->adapters->reorders)
        return weft_refuse(error,
                           "infiniband.service: uc takes a late packet for a lost one, and %s "
                           "routing reorders packets; use rc, or a routing.algorithm that ignores "
                           "the load",
                           plan->network->routing->name);
    return true;
}

static bool check_verb(WeftIbQpType type, WeftIbVerb verb, GError **error)
{
    static const WeftIbVerb last_verbs[] = {
        [WEFT_IB_QP_RC] = WEFT_IB_VERB_FETCH_ADD, [WEFT_IB_QP_UC] = WEFT_IB_VERB_WRITE_IMMEDIATE,
        [WEFT_IB_QP_RD] = WEFT_IB_VERB_FETCH_ADD, [WEFT_IB_QP_UD] = WEFT_IB_VERB_SEND_IMMEDIATE,
        [WEFT_IB_QP_RAW] = WEFT_IB_VERB_SEND,
    };
    return verb <= last_verbs[type] ||
           weft_refuse(error, "infiniband.operation: the %s service has no %s; use rc or rd",
                       weft_ib_service_at(type), weft_ib_operation_at(verb));
}

bool weft_ib_check_request(const WeftIbPlan *plan, WeftIbQpType type, WeftIbVerb verb,
                           uint64_t bytes, GError **error)
{
    if (!check_verb(type, verb, error))
        return false;
    if (verb > WEFT_IB_VERB_READ && bytes != WEFT_IB_ATOMIC_BYTES)
        return weft_refuse(error, "traffic.size: %s acts on 8B, not %s; set traffic.size=8B",
                           weft_ib_operation_at(verb), weft_format_size(bytes).text);
    if (weft_ib_is_datagram(type) && bytes > plan->adapters->mtu_bytes)
        return weft_refuse(error,
                           "traffic.size: a %s message is one packet, and %s is more than "
                           "packet.mtu, %s; lower the size, or use rc or uc",
                           weft_ib_service_at(type), weft_format_size(bytes).text,
                           weft_format_size(plan->adapters->mtu_bytes).text);
    if (bytes > WEFT_IB_LARGEST_REQUEST_BYTES)
        return weft_refuse(error,
                           "traffic.size: a request holds 2GiB at most, not %s, and only traffic "
                           "on rc or rd is split",
                           weft_format_size(bytes).text);
    return true;
}

static WeftIbProfile read_profile(WeftSettings *settings, uint32_t traffic_class)
{
    bool is_multicast = weft_traffic_is_multicast(settings);
    weft_settings_resolve(settings, "infiniband.service", is_multicast ? "ud" : "rc");
    bool has_static_rate = !weft_settings_is_auto(settings, "infiniband.static_rate");
    return (WeftIbProfile){
        .attributes = {
            .type = (WeftIbQpType)weft_settings_choice(settings, "infiniband.service"),
            .sl = (uint8_t)weft_settings_count(settings, "infiniband.sl"),
            .timeout = (uint8_t)weft_settings_count(settings, "infiniband.timeout"),
            .retries = (uint8_t)weft_settings_count(settings, "infiniband.retries"),
            .rnr_retries = (uint8_t)weft_settings_count(settings, "infiniband.rnr_retries"),
            .rnr_timer = (uint8_t)weft_settings_count(settings, "infiniband.rnr_timer"),
            .q_key = DEFAULT_Q_KEY,
            .static_bits_per_s =
                has_static_rate ? weft_settings_bits_per_s(settings, "infiniband.static_rate") : 0,
        },
        .traffic_class = traffic_class,
        .is_multicast = is_multicast,
        .verb = (WeftIbVerb)weft_settings_choice(settings, "infiniband.operation"),
        .send_queue = (uint32_t)weft_settings_count(settings, "infiniband.send_queue"),
        .receive_queue = (uint32_t)weft_settings_count(settings, "infiniband.receive_queue"),
        .receive_interval_ps = weft_settings_time_ps(settings, "infiniband.receive_interval"),
    };
}

static uint32_t wire_bytes(WeftIbQpType type, uint8_t opcode, uint64_t payload_bytes)
{
    WeftIbHeader header = { .opcode = opcode,
                            .payload_bytes = (uint16_t)payload_bytes,
                            .is_raw = type == WEFT_IB_QP_RAW };
    return weft_ib_wire_bytes(&header);
}

static bool check_buffer(const WeftIbPlan *plan, const WeftIbProfile *profile,
                         uint64_t message_bytes, GError **error)
{
    WeftIbQpType type = profile->attributes.type;
    uint32_t bytes = wire_bytes(type, weft_ib_request_opcode(type, profile->verb, true, true),
                                MIN(message_bytes, plan->adapters->mtu_bytes));
    bytes += profile->is_multicast || plan->subnets ? WEFT_IB_GRH_BYTES : 0;
    const WeftSwitchKind *kind = &plan->network->kinds[0];
    return bytes <= kind->buffer_bytes ||
           weft_refuse(error, "%s: %s cannot hold a packet of %s; raise it, or lower packet.mtu",
                       kind->buffer_key, weft_format_size(kind->buffer_bytes).text,
                       weft_format_size(bytes).text);
}

static bool check_profile(const WeftIbPlan *plan, const WeftIbProfile *profile,
                          const WeftSettings *settings, GError **error)
{
    WeftSizes sizes;
    WeftIbQpType type = profile->attributes.type;
    if (profile->is_multicast && type != WEFT_IB_QP_UD)
        return weft_refuse(error, "infiniband.service: multicast needs ud, not %s",
                           weft_ib_service_at(type));
    if (plan->subnets && type == WEFT_IB_QP_RAW)
        return weft_refuse(
            error,
            "infiniband.service: raw packets have no GRH, so routers cannot forward them; use ud");
    if (!weft_parse_sizes(weft_settings_text(settings, "traffic.size"), &sizes, error))
        return false;
    /* Only a reliable service can vouch for all the parts of a message that is split. */
    uint64_t most_bytes = weft_ib_is_reliable(type) ? WEFT_IB_LARGEST_REQUEST_BYTES : UINT64_MAX;
    return weft_ib_check_attributes(plan, 0, &profile->attributes, error) &&
           weft_ib_check_request(plan, type, profile->verb, MIN(sizes.largest_bytes, most_bytes),
                                 error) &&
           weft_ib_check_request(plan, type, profile->verb, MIN(sizes.smallest_bytes, most_bytes),
                                 error) &&
           check_buffer(plan, profile, sizes.largest_bytes, error);
}

WeftTime weft_ib_timeout_ps(unsigned code)
{
    return code ? TIMEOUT_UNIT_PS << code : 0;
}

WeftTime weft_ib_rnr_wait_ps(unsigned code)
{
    if (code == 1)
        return RNR_UNIT_PS;
    WeftTime even_ps = RNR_UNIT_PS << (code ? code / 2 : 16);
    return code % 2 ? even_ps * 3 / 2 : even_ps;
}

static void note_waits(WeftTransportParameters *transport, const WeftIbProfile *profile)
{
    const WeftIbQpAttributes *attributes = &profile->attributes;
    if (!weft_ib_is_reliable(attributes->type))
        return;
    transport->own_timeout_ps =
        MAX(transport->own_timeout_ps, weft_ib_timeout_ps(attributes->timeout));
    if (profile->receive_interval_ps > 0)
        transport->own_pause_ps =
            MAX(transport->own_pause_ps, weft_ib_rnr_wait_ps(attributes->rnr_timer));
}

static bool check_transport(const WeftTransportParameters *transport, GError **error)
{
    uint32_t mtu_bytes = transport->mtu_bytes;
    if (mtu_bytes < 256 || mtu_bytes > 4096 || mtu_bytes & (mtu_bytes - 1))
        return weft_refuse(error,
                           "packet.mtu: InfiniBand has 256B, 512B, 1KiB, 2KiB and 4KiB, not %s",
                           weft_format_size(mtu_bytes).text);
    if (transport->window_packets > 0)
        return weft_refuse(error, "transport.window: InfiniBand has its own acknowledgements; "
                                  "leave it at 0, and choose an infiniband.service");
    return true;
}

static WeftTransportCost cost_of(const WeftIbProfile *profile)
{
    WeftTransportCost cost = { 0 };
    if (!weft_ib_is_datagram(profile->attributes.type))
        cost.peer_bytes = sizeof(WeftIbSlot);
    /* A read's one request goes against its data, as an ACK would. */
    if (weft_ib_is_reliable(profile->attributes.type))
        cost.packets_to_an_ack =
            weft_ib_fetches(profile->verb) ? UINT32_MAX : WEFT_IB_PACKETS_TO_AN_ACK;
    return cost;
}

bool weft_ib_plan_adapters(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    WeftTransportParameters *transport = setup->transport;
    if (!check_transport(transport, error))
        return false;
    const WeftRouting *routing = setup->network->routing;
    WeftIbAdapterPlan *adapters = plan->adapters =
        g_malloc0(sizeof *adapters + transport->class_count * sizeof(WeftIbProfile));
    *adapters = (WeftIbAdapterPlan){
        .mtu_bytes = transport->mtu_bytes,
        .seed = transport->seed,
        .reorders = routing->selection == WEFT_SELECT_LEAST_LOADED || routing->detours_are_optional,
        .throttle = weft_ib_plan_throttle(plan, transport->mtu_bytes),
        .class_count = transport->class_count,
    };
    transport->overhead_bytes = UINT32_MAX;
    for (uint32_t i = 0; i < adapters->class_count; i++) {
        adapters->profiles[i] = read_profile(setup->class_settings[i], i);
        if (!check_profile(plan, &adapters->profiles[i], setup->class_settings[i], error))
            return false;
        note_waits(transport, &adapters->profiles[i]);
        if (setup->runs_tasks[i] && weft_ib_fetches(adapters->profiles[i].verb))
            return weft_refuse(
                error,
                "infiniband.operation: the ranks of a collective, trace or motif push their data, "
                "so it needs a send or a write");
        transport->costs[i] = cost_of(&adapters->profiles[i]);
        /* The least, so that the bound on throughput stays one. */
        WeftIbQpType type = adapters->profiles[i].attributes.type;
        uint8_t opcode = weft_ib_request_opcode(type, WEFT_IB_VERB_SEND, true, true);
        uint32_t grh_bytes = adapters->profiles[i].is_multicast ? WEFT_IB_GRH_BYTES : 0;
        transport->overhead_bytes =
            MIN(transport->overhead_bytes, wire_bytes(type, opcode, 0) + grh_bytes);
    }
    return true;
}
