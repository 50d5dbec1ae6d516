/* Combining on a generic fat tree, on the same links and lane as other traffic. */
#include "base/alu.h"
#include "fabric/open.h"
#include "network/combining/combining.h"
#include "scenario/private.h"
#include "scenario/registry.h"
#include "scenario/testbed.h"
#include "support/support.h"

enum {
    HOSTS = 16,
    PACKETS = 400, /* from each host: operands and unicast by turns */
    PACKET_BYTES = 256,
    BUFFER_PACKETS = 4,
    LATE_HOST = 5,
};

static const WeftTime late_ps = 1000000 * WEFT_PS_PER_NS;

typedef struct {
    WeftCombiningGroup group;
    uint32_t sent[HOSTS], sums[HOSTS], unicasts[HOSTS];
} Hosts;

static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    if (((Hosts *)context)->sent[host] == PACKETS)
        return (WeftOffer){ .ready_ps = WEFT_NEVER };
    return (WeftOffer){ .ready_ps = host == LATE_HOST ? late_ps : 0, .bytes = PACKET_BYTES };
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    uint32_t number = ((Hosts *)context)->sent[host]++;
    *packet = (WeftPacket){ .message_number = number,
                            .source = host,
                            .destination = (host + 7) % HOSTS,
                            .bytes = PACKET_BYTES,
                            .salt = number };
    WeftOperands *operands = weft_packet_header(packet);
    *operands = (WeftOperands){ .operation = WEFT_ALU_SUM, .word_bytes = 4, .word_count = 1 };
    weft_set_operand(operands, 0, (WeftWord)number * host - 1000);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    Hosts *hosts = context;
    if (packet->message_number % 2) {
        hosts->unicasts[packet->destination]++;
        return false;
    }
    int64_t number = 2 * (int64_t)hosts->sums[packet->destination]++;
    assert_true(weft_operand(weft_packet_header(packet), 0) ==
                number * HOSTS * (HOSTS - 1) / 2 - (int64_t)1000 * HOSTS);
    return false;
}

static const WeftCombiningGroup *group_of(void *context, const WeftPacket *packet)
{
    return packet->message_number % 2 ? NULL : &((Hosts *)context)->group;
}

static uint8_t first_lane(void *context, const WeftZone *zone, WeftPacket *packet, uint32_t port)
{
    return 0;
}

/* Each switch's first uplink. */
static WeftCombiningTree *span(const WeftFabric *fabric)
{
    g_autofree uint32_t *up_ports = g_new(uint32_t, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        up_ports[at] = WEFT_NONE;
        for (uint32_t port = fabric->first_port[at + 1]; port-- > fabric->first_port[at];)
            if (weft_neighbour(fabric, port) > at &&
                weft_is_switch(fabric, weft_neighbour(fabric, port)))
                up_ports[at] = port;
    }
    uint8_t roles[HOSTS];
    memset(roles, WEFT_BRANCH_CONTRIBUTES | WEFT_BRANCH_RECEIVES, sizeof roles);
    return weft_combining_tree_new(fabric, up_ports, roles);
}

/* Returns the packets in flight. */
static uint64_t run_until(WeftNetwork *network, WeftTime time_ps)
{
    weft_engine_run(weft_network_engine(network), time_ps);
    WeftNetworkCounts counts = weft_network_counts(network);
    uint64_t in_flight = weft_network_packets_in_flight(network);
    assert_int_equal(counts.created + counts.copied,
                     counts.delivered + counts.combined + in_flight);
    return in_flight;
}

static void a_late_host_holds_the_others_back(void **state)
{
    g_autoptr(WeftFabric) fabric = weft_fabric_generate("fattree:ports=4,hosts=16", NULL);
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    assert_true(weft_settings_set(settings, "switch.buffer", "1KiB", NULL));
    g_autoptr(WeftTestbed) testbed = weft_testbed_new_idle(fabric, settings, NULL);
    g_autoptr(WeftCombiningTree) tree = span(fabric);
    assert_int_equal(tree->depth, 2);
    testbed->network.combining_groups = 1;
    Hosts hosts = { .group = { .tree = tree } };
    WeftNetwork *network = weft_network_new(
        &testbed->network, 1, NULL, (WeftEndpoints){ offer, take, receive, .context = &hosts },
        (WeftPolicy){
            .combiner = { .group_of = group_of, .prepare = first_lane, .context = &hosts },
            .header_bytes = sizeof(WeftOperands) + 4 },
        (WeftTrafficHint){ PACKET_BYTES, 0 });

    /* At most a buffer at the end of each link up the tree: from 16 hosts, 8 leaves and 4 spines.
     */
    assert_in_range(run_until(network, late_ps / 2), HOSTS, (16 + 8 + 4) * BUFFER_PACKETS);
    assert_int_equal(hosts.sums[0], 0);
    run_until(network, late_ps + 2000 * WEFT_PS_PER_NS);
    assert_int_equal(run_until(network, 2 * late_ps), 0);
    for (uint32_t host = 0; host < HOSTS; host++) {
        assert_int_equal(hosts.sums[host], PACKETS / 2);
        assert_int_equal(hosts.unicasts[host], PACKETS / 2);
    }
    weft_network_free(network);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_late_host_holds_the_others_back) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
