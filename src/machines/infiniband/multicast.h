/* Multicast groups. Each class of multicast traffic is one, with its own LID and tree. */
#pragma once

#include "machines/infiniband/state.h"
#include "routing/trees/multicast_tree.h"

/* Needs the plan's VLs. Leaves plan->groups NULL if there are none. */
bool weft_ib_plan_groups(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);
void weft_ib_groups_free(struct WeftIbGroups *groups);

/* Addresses a packet to the group of its class of traffic. */
void weft_ib_address_group(const WeftIbPlan *plan, WeftPacket *packet, WeftIbHeader *header);

/* Queues the packet on each port of its group but the one that it came by. Returns WEFT_TAKEN. */
uint32_t weft_ib_forward_multicast(const WeftIbRun *run, WeftZone *zone, uint32_t index);

void weft_ib_describe_groups(const WeftIbPlan *plan, json_t *result);

const WeftMulticastTree *weft_ib_group_tree(const WeftIbPlan *plan, uint32_t traffic_class);
