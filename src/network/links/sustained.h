/* What a link does for an endless train of equal packets, worked out and not simulated. */
#pragma once

#include "network/parameters.h"

/* Of the packets' own bytes, if the cabled link that leaves a port runs at bits_per_s. */
double weft_link_sustained_bits_per_s(const WeftNetworkParameters *parameters, uint32_t port,
                                      double bits_per_s, uint32_t packet_bytes);

typedef struct {
    double share;        /* that credit allows of what the link could carry; 1 or more if all */
    double needed_bytes; /* in each lane's buffer, for all */
} WeftCreditLimit;

WeftCreditLimit weft_link_credit_limit(const WeftNetworkParameters *parameters, uint32_t port,
                                       uint32_t packet_bytes);

/* From a packet's head entering it until that may enter the next link, or its host has it. */
WeftTime weft_link_hop_ps(const WeftNetworkParameters *parameters, uint32_t port);
