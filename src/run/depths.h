/* Samples the bytes that wait for switches' ports, at the end of each step of the timelines. */
#pragma once

#include "backend/backend.h"
#include "results/depths.h"

typedef struct WeftDepthWatch WeftDepthWatch;

/* NULL if run.queues asks for none. */
WeftDepthWatch *weft_depth_watch_new(const WeftTestbed *testbed);
void weft_depth_watch_free(WeftDepthWatch *watch);

/* At any pause; step_ps never falls. Collective. */
void weft_depth_watch_sample(WeftDepthWatch *watch, const WeftBackend *backend,
                             const void *simulation, WeftTime step_ps, WeftTime now_ps);

/* Collective. The caller frees them. */
WeftDepths *weft_depth_watch_finish(WeftDepthWatch *watch, const WeftWorld *world, WeftTime end_ps);
