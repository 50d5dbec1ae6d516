/* What a capture keeps of InfiniBand's packets, and the records that it makes of them. */
#pragma once

#include "machines/capture/capture.h"
#include "machines/infiniband/state.h"

#define WEFT_IB_CAPTURE_FILE_KEY "infiniband.capture.file"

/* Its context is the WeftIbPlan. */
extern const WeftCaptureFormat weft_ib_capture_format;

/* For a WeftPolicy's `sending`, after all that changes the packet. */
void weft_ib_capture_packet(const WeftIbRun *run, const WeftZone *zone, uint32_t port,
                            const WeftPacket *packet);
