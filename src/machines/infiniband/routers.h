/* What routers do to packets, and the addresses that take packets to them. */
#pragma once

#include "machines/infiniband/state.h"

/* Sets plan->subnets, and gives routers a kind of their own. Call it once switches have theirs. */
bool weft_ib_plan_routers(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);

/* The upper half of a host's GID. */
uint64_t weft_ib_subnet_prefix(const WeftIbPlan *plan, uint32_t host);

/* For a destination in another subnet, adds a GRH and puts a router's LID in place of its own. */
void weft_ib_address_router(const WeftIbPlan *plan, uint32_t source, uint32_t destination,
                            WeftIbHeader *header);

/* If the port is a router's, gives the packet its LRH for the next subnet. */
void weft_ib_leave_router(const WeftIbRun *run, uint32_t port, WeftPacket *packet);

void weft_ib_describe_subnets(const WeftIbRun *run, json_t *result);
