/* Asking the performance and baseboard agents, from the manager's host, as perfquery would. */
#pragma once

#include "machines/infiniband/counters.h"
#include "machines/infiniband/management/state.h"

typedef struct WeftIbQueries WeftIbQueries;

WeftIbQueries *weft_ib_queries_new(WeftIbManagement *management);
void weft_ib_queries_free(WeftIbQueries *queries);

/* Sends what is due, and returns when to call again: WEFT_NEVER once all is done. */
WeftTime weft_ib_queries_advance(WeftIbQueries *queries, WeftTime now_ps);
void weft_ib_queries_receive(WeftIbQueries *queries, const WeftIbMad *response, WeftTime now_ps);

/* An entry for each port, and then for each chassis. */
json_t *weft_ib_queries_to_json(const WeftIbQueries *queries);
