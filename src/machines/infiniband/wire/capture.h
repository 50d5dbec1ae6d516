/* Recording the packets that cross chosen ports, for a file that Wireshark reads. */
#pragma once

#include "machines/infiniband/state.h"

#define WEFT_IB_CAPTURE_FILE_KEY "infiniband.capture.file"

typedef struct WeftIbCapturePlan WeftIbCapturePlan;
typedef struct WeftIbCapture WeftIbCapture;

/* Sets plan->capture, to be freed with g_free, if the settings name a file. */
bool weft_ib_plan_capture(WeftIbPlan *plan, GError **error);

/* NULL if the plan has no capture. */
WeftIbCapture *weft_ib_capture_new(const WeftIbRun *run);
void weft_ib_capture_free(WeftIbCapture *capture);

/* For a WeftPolicy's `sending`, after all that changes the packet. */
void weft_ib_capture_packet(WeftIbCapture *capture, const WeftZone *zone, uint32_t port,
                            const WeftPacket *packet);

/* Writes the file, and adds `capture` to the result. */
bool weft_ib_capture_finish(WeftIbCapture *capture, const WeftWorld *world, json_t *result,
                            GError **error);
