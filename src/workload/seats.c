#include "workload/seats.h"

#include "fabric/domains.h"
#include "fabric/names.h"

WeftSeat *weft_seats_on_hosts(const WeftFabric *fabric, const WeftSettings *settings,
                              const uint32_t *hosts, uint32_t rank_count)
{
    g_autofree uint32_t *domains = weft_host_domains(fabric, settings);
    WeftSeat *seats = g_new(WeftSeat, rank_count);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        seats[rank] = (WeftSeat){ hosts[rank],
                                  weft_first_host_of_node(fabric, hosts[rank]),
                                  domains[hosts[rank]],
                                  weft_host_rail(fabric, hosts[rank]),
                                  0,
                                  false };
    return seats;
}
