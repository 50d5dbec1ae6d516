/* How long each class of traffic waited for each output of a switch. */
#pragma once

#include "network/network.h"

typedef struct {
    double wait_ps; /* of all its packets together */
    uint64_t bytes;
} WeftLinkUse;

/* WEFT_NONE for a packet of no class. */
typedef uint32_t WeftClassifier(const WeftPacket *packet);

/* Before the run begins. Only then is anything counted. */
void weft_network_count_waits(WeftNetwork *network, uint32_t class_count, WeftClassifier *classify);

/* One for each class. */
const WeftLinkUse *weft_network_link_uses(const WeftNetwork *network, uint32_t port);

/* For a packet that leaves a switch now. */
void weft_count_wait(const WeftZone *zone, uint32_t port, const WeftPacket *packet);
