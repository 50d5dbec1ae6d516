/* The Ethernet switch: the ethernet.* settings, as parameters of network/sharing.h. */
#pragma once

#include "machines/machine.h"

/* For WeftMachine.overruled_keys. */
#define WEFT_ETHERNET_OVERRULED_KEYS                                                               \
    "switch.buffer", "switch.overflow", "switch.queueing", "switch.arbiter"

/* As those of config/declaring.h. */
#define WEFT_WITH_PFC "model=roce and roce.pfc=true"
#define WEFT_WITH_LOSSY_ETHERNET "model=uec, or model=roce and roce.pfc=false"

/* What a machine asks of its switches. The settings overrule it. */
typedef struct {
    uint32_t frame_bytes; /* its longest packet, with WEFT_FRAME_GAP_BYTES */
    bool has_pfc;
    /* Without PFC. */
    uint32_t trimmed_bytes; /* on the wire; 0 if its hosts cannot use a trimmed packet */
    WeftThreshold queue;    /* of an output; 0 for the dynamic threshold */
    WeftMarking marking;
} WeftEthernetSwitches;

extern const WeftSetting weft_ethernet_settings[];

/* Fills in setup->network->sharing, and its lanes. */
bool weft_ethernet_plan_switches(const WeftMachineSetup *setup, WeftEthernetSwitches wanted,
                                 GError **error);

/* The group of lanes on which a host sends a class's packets. That for control is
 * sharing.priority_count. */
uint32_t weft_ethernet_lane_group(const WeftMachineSetup *setup, uint32_t traffic_class);
