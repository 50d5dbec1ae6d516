/* A port's counters as perfquery prints them. */
#pragma once

#include "machines/infiniband/counters.h"

/* Appends what `perfquery LID NUMBER` prints, or `perfquery -x LID NUMBER`. */
void weft_ib_print_counters(GString *out, const WeftIbCounters *counters, uint32_t lid,
                            uint32_t port_number, bool is_extended);
/* A port's name, its counters, and the text that perfquery prints for them. */
json_t *weft_ib_port_counters_to_json(const WeftIbPlan *plan, uint32_t port,
                                      const WeftIbCounters *counters, bool is_extended);
