/* The hosts that take part in a class of traffic: the steps of weft_traffic_init that fill in its
 * demand. */
#pragma once

#include "workload/traffic.h"

/* Each is left without a partner. A placed job's are in the order of its ranks. */
bool weft_choose_members(WeftTraffic *traffic, const WeftHostPool *pool,
                         const WeftSettings *settings, GError **error);
/* By the traffic's pattern. It also counts the senders, and checks their reach. */
bool weft_pair_up_members(WeftTraffic *traffic, const WeftPatternInput *input, GError **error);
/* Fails with WEFT_ERROR_FAULT unless cables join them all. */
bool weft_check_members_reach(const WeftDemand *demand, const WeftFabric *fabric, GError **error);
/* The last step: sorts a placed job's members, and turns its root into a rank. */
bool weft_settle_placement(WeftTraffic *traffic, const WeftFabric *fabric, GError **error);
