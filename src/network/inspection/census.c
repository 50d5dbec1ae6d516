#include "network/inspection/census.h"

#include "network/combining/combining.h"

typedef struct {
    void (*visit)(void *context, const WeftWaiter *waiter);
    void *context;
    WeftWaiter waiter;
} Census;

static void visit_list(Census *census, uint32_t first, uint32_t output, uint32_t leader)
{
    WeftWaiter *waiter = &census->waiter;
    for (uint32_t index = first; index; index = waiter->packet->next) {
        waiter->packet = weft_packet(waiter->zone, index);
        waiter->leader = weft_packet(waiter->zone, leader ? leader : index);
        waiter->output = output;
        census->visit(census->context, waiter);
    }
}

static void visit_output(Census *census, uint32_t port)
{
    WeftWaiter *waiter = &census->waiter;
    const WeftZone *zone = waiter->zone;
    waiter->output = port;
    for (uint32_t queue = weft_output(zone, port)->first_queue; queue;
         queue = weft_packet(zone, queue)->next_queue) {
        uint32_t index = queue;
        do {
            index = weft_packet(zone, index)->next;
            waiter->packet = waiter->leader = weft_packet(zone, index);
            census->visit(census->context, waiter);
        } while (index != queue);
    }
}

static void visit_input(Census *census, uint32_t port)
{
    const WeftZone *zone = census->waiter.zone;
    for (uint32_t lane = 0; lane < zone->parameters.lane_count; lane++) {
        const WeftInputLane *queue = weft_input_lane(zone, port, lane);
        visit_list(census, queue->behind_head.first, queue->head ? queue->output : WEFT_NONE,
                   queue->head);
    }
}

static void visit_station(Census *census, uint32_t port)
{
    const WeftStation *station = &census->waiter.zone->stations[port];
    visit_list(census, station->waiting.first, WEFT_NONE, WEFT_NO_ITEM);
    for (uint32_t server = 0; server < WEFT_MAX_SERVERS; server++)
        visit_list(census, station->serving[server], WEFT_NONE, WEFT_NO_ITEM);
}

void weft_visit_waiters(const WeftNetwork *network,
                        void (*visit)(void *context, const WeftWaiter *waiter), void *context)
{
    const WeftFabric *fabric = network->zones->fabric;
    Census census = { .visit = visit, .context = context };
    for (uint32_t device = 0; device < fabric->switch_count; device++) {
        const WeftZone *zone = weft_zone_of(network, device);
        if (!zone)
            continue;
        census.waiter = (WeftWaiter){ .zone = zone, .device = device, .is_undecided = true };
        visit_list(&census, zone->undecided[device].list.first, WEFT_NONE, WEFT_NO_ITEM);
        census.waiter.is_undecided = false;
        for (uint32_t port = fabric->first_port[device]; port < fabric->first_port[device + 1];
             port++) {
            visit_output(&census, port);
            if (zone->inputs)
                visit_input(&census, port);
            if (zone->stations)
                visit_station(&census, port);
            for (uint32_t group = 0; group < zone->parameters.combining_groups; group++)
                visit_list(&census, weft_held_operands(zone, port, group)->first, WEFT_NONE,
                           WEFT_NO_ITEM);
        }
    }
}

static void count_waiter(void *count, const WeftWaiter *waiter)
{
    (void)waiter;
    ++*(uint64_t *)count;
}

uint64_t weft_network_packets_in_flight(const WeftNetwork *network)
{
    uint64_t count = 0;
    weft_visit_waiters(network, count_waiter, &count);
    weft_world_sum(network->world, &count, sizeof count);
    static const WeftEventKind kinds[] = { WEFT_EVENT_ARRIVAL, WEFT_EVENT_CAUGHT_UP,
                                           WEFT_EVENT_DEPOSIT, WEFT_EVENT_COMBINE,
                                           WEFT_EVENT_DELIVERY };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        count += weft_engine_events_pending(network->engine, kinds[i]);
    return count;
}
