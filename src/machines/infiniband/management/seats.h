/* Where subnet managers run. Each plane is a subnet, and has its own. */
#pragma once

#include "machines/infiniband/management/state.h"

/* Sets `seats` and `seat_of`. Unless infiniband.sm.host is moved, each plane takes the first host
 * that its faults leave with the most others, and `host` follows. */
void weft_ib_seat_managers(const WeftIbPlan *plan, WeftIbManagementPlan *own);

/* For infiniband.sm.host: refuses a link that is down, or for discovery any second subnet. */
bool weft_ib_check_seats(const WeftIbPlan *plan, GError **error);

/* Refuses ports that no directed route reaches from their manager. */
bool weft_ib_check_reach(const WeftIbPlan *plan, GError **error);
