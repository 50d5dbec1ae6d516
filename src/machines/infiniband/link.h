/* The link layer at each port: virtual lanes and their arbitration, checks and counters. */
#pragma once

#include "machines/infiniband/state.h"

/* The VL of a service level on leaving a port. VL15 means that the packet is dropped. */
uint32_t weft_ib_vl_of(const WeftIbPlan *plan, uint32_t port, uint32_t sl);

/* The P_Key that a host puts in the packets of one class of traffic. */
uint16_t weft_ib_pkey_of(const WeftIbPlan *plan, uint32_t host, uint32_t traffic_class);

/* Sets the plan's VLs and the network's lanes and buffers. It must come before the other parts'. */
bool weft_ib_link_plan(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);
void weft_ib_link_plan_free(struct WeftIbLinkPlan *link);

void weft_ib_links_start(WeftIbRun *run);
void weft_ib_links_report(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps,
                          json_t *result);
void weft_ib_links_free(struct WeftIbLinks *links);

/* The link layer's share of a WeftPolicy's hooks. Each goes before any other part's. */
bool weft_ib_link_inspect(void *context, WeftZone *zone, uint32_t index);
bool weft_ib_link_inspect_at_host(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet);
/* For a switch or a host. It changes nothing: a lane's turn is used up when its packet is sent. */
uint32_t weft_ib_link_choose_lanes(void *context, uint32_t port, uint32_t ready_lanes);
void weft_ib_link_sending(void *context, WeftZone *zone, uint32_t port, WeftPacket *packet);
void weft_ib_link_dropping(void *context, uint32_t port, const WeftPacket *packet,
                           WeftDropCause cause);

/* Whether no port has anything to check, mark or arbitrate. */
bool weft_ib_links_are_quiet(const WeftIbPlan *plan);
