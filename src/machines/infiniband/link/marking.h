/* The switches' side of congestion control: which packets get FECN. */
#pragma once

#include "machines/infiniband/state.h"

enum {
    WEFT_IB_MASK_PORTS = 256,
};

typedef struct {
    bool is_on;
    uint32_t threshold_bytes, least_packet_bytes;
    uint32_t one_in;
    bool marks_as_victim[WEFT_IB_MASK_PORTS]; /* by port number */
} WeftIbMarking;

bool weft_ib_check_port_mask(const char *text, GError **error);

WeftIbMarking weft_ib_plan_marking(const WeftIbPlan *plan, const WeftMachineSetup *setup);

/* For a packet that starts on a data lane of a switch's port. */
bool weft_ib_should_mark(const WeftIbMarking *marking, const WeftZone *zone, uint32_t port,
                         const WeftPacket *packet);
