#include "machines/infiniband/addresses.h"

#include "machines/infiniband/routers.h"

void weft_ib_address(const WeftIbPlan *plan, uint32_t source, uint32_t destination, uint32_t flow,
                     WeftIbHeader *header)
{
    header->slid = weft_ib_host_lid(plan, source);
    header->dlid = weft_ib_drawn_lid(plan, destination, flow);
    if (plan->subnets)
        weft_ib_address_router(plan, source, destination, header);
}
