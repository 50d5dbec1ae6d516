#include "machines/infiniband/counters.h"

#include "fabric/names.h"
#include "machines/infiniband/link/state.h"
#include "network/inspection/traffic.h"

#include <string.h>

enum {
    MOST_LISTED_PORTS = 1000,
};

void weft_ib_count_error(const WeftIbRun *run, uint32_t port, WeftIbCounter counter)
{
    run->links->errors[port].counts[counter]++;
}

static uint64_t data_words(uint64_t wire_bytes, uint64_t packets)
{
    return (wire_bytes - packets * (WEFT_IB_VCRC_BYTES + WEFT_IB_DELIMITER_BYTES)) /
           WEFT_IB_WORD_BYTES;
}

WeftIbCounters weft_ib_read_counters(const WeftIbRun *run, const WeftZone *zone, uint32_t port,
                                     WeftTime now_ps)
{
    const WeftIbPort *own = &run->links->ports[port];
    WeftPortTraffic traffic = weft_port_traffic(zone, port);
    WeftLinkCounts link = weft_link_counts(zone, port, now_ps);
    WeftIbCounters counters = { {
        [WEFT_IB_PORT_XMIT_DATA] = data_words(link.bytes, traffic.sent_packets),
        [WEFT_IB_PORT_RCV_DATA] = data_words(traffic.received_bytes, traffic.received_packets),
        [WEFT_IB_PORT_XMIT_PKTS] = traffic.sent_packets,
        [WEFT_IB_PORT_RCV_PKTS] = traffic.received_packets,
        [WEFT_IB_PORT_XMIT_WAIT] = (uint64_t)link.stall_ps / WEFT_IB_TICK_PS,
        [WEFT_IB_PORT_UNICAST_XMIT_PKTS] = traffic.sent_packets - own->multicast_sent,
        [WEFT_IB_PORT_UNICAST_RCV_PKTS] = traffic.received_packets - own->multicast_received,
        [WEFT_IB_PORT_MULTICAST_XMIT_PKTS] = own->multicast_sent,
        [WEFT_IB_PORT_MULTICAST_RCV_PKTS] = own->multicast_received,
    } };
    memcpy(counters.values, run->links->errors[port].counts, sizeof run->links->errors->counts);
    const WeftTime *down_ps = zone->parameters.down_ps;
    counters.values[WEFT_IB_LINK_DOWNED_COUNTER] = down_ps && down_ps[port] <= now_ps;
    return counters;
}

WeftIbCounters weft_ib_final_counters(const WeftIbRun *run, const WeftNetwork *network,
                                      uint32_t port, WeftTime now_ps)
{
    if (!weft_network_holds(network, run->plan->fabric->ports[port].device))
        return (WeftIbCounters){ 0 };
    return weft_ib_read_counters(run, network->zones, port, now_ps);
}

typedef struct {
    uint32_t port; /* first, to sort by */
    WeftIbCounters counters;
} Reading;

static bool has_errors(const WeftIbCounters *counters)
{
    for (WeftIbCounter counter = 0; counter < WEFT_IB_ERROR_COUNTER_COUNT; counter++)
        if (counters->values[counter] > 0)
            return true;
    return false;
}

static json_t *errors_to_json(const WeftFabric *fabric, const Reading *reading)
{
    g_autofree char *name = weft_port_name(fabric, reading->port);
    json_t *errors = json_pack("{s:s}", "port", name);
    for (WeftIbCounter counter = 0; counter < WEFT_IB_ERROR_COUNTER_COUNT; counter++)
        if (reading->counters.values[counter] > 0)
            json_object_set_new(errors, weft_ib_counter_name(counter),
                                json_integer((json_int_t)reading->counters.values[counter]));
    return errors;
}

void weft_ib_report_counters(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps,
                             json_t *result)
{
    const WeftFabric *fabric = run->plan->fabric;
    WeftIbCounters sum = { 0 };
    g_autoptr(GArray) faulty = g_array_new(false, false, sizeof(Reading));
    json_int_t port_count = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        Reading reading = { port, weft_ib_final_counters(run, network, port, now_ps) };
        for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
            sum.values[counter] += reading.counters.values[counter];
        if (has_errors(&reading.counters) && port_count++ < MOST_LISTED_PORTS)
            g_array_append_val(faulty, reading);
    }
    weft_world_sum(run->world, &sum, sizeof sum);
    weft_world_sum(run->world, &port_count, sizeof port_count);
    weft_world_gather(run->world, faulty);
    g_array_sort(faulty, weft_compare_numbers);
    json_t *totals = json_object(), *ports = json_array();
    for (guint i = 0; i < MIN(faulty->len, MOST_LISTED_PORTS); i++)
        json_array_append_new(ports, errors_to_json(fabric, &g_array_index(faulty, Reading, i)));
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        json_object_set_new(totals, weft_ib_counter_name(counter),
                            json_integer((json_int_t)sum.values[counter]));
    json_object_set_new(result, "counters", totals);
    json_object_set_new(result, "ports_with_errors_count", json_integer(port_count));
    json_object_set_new(result, "ports_with_errors", ports);
}
