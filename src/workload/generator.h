/* Makes each host's messages, one at a time as they are asked for. A host that falls behind holds
 * only the time of its next one. */
#pragma once

#include "workload/source.h"
#include "workload/traffic.h"

typedef struct WeftGenerator WeftGenerator;

/* The traffic must outlive the generator. */
WeftGenerator *weft_generator_new(const WeftTraffic *traffic, double load, uint32_t host_count);
/* Before the run: starts those hosts. host_bits_per_s has each host's link rate. */
void weft_generator_occupy(WeftGenerator *generator, WeftHeldHosts held,
                           const double *host_bits_per_s);
/* At a pause, before any message is made: those hosts begin at this time, or never. */
void weft_generator_postpone(WeftGenerator *generator, WeftTime start_ps);
void weft_generator_free(WeftGenerator *generator);

/* At a pause of the engine: whether no host has a message to come. */
bool weft_generator_is_spent(const WeftGenerator *generator);

WeftMessageSource weft_generator_source(WeftGenerator *generator);
