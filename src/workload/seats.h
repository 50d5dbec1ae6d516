/* Where a rank sits: which adapter it sends by, and which others it reaches without one. */
#pragma once

#include "config/settings.h"
#include "fabric/endpoint.h"

/* Nodes and domains are told by their lowest hosts, so their numbers have gaps. */
typedef struct {
    uint32_t host;   /* its adapter, which other ranks of its node may share */
    uint32_t node;   /* the machine that it is in */
    uint32_t domain; /* ranks with the same talk at node.rate; see node.domain */
    uint32_t place;  /* which GPU of its node it is, from 0; without GPUs, its host's rail */
    uint32_t slot;   /* which of its host's GPUs it is, if they have links of their own; else 0 */
    bool borrows;    /* its own adapter is absent or cut off, and the host is a neighbouring one */
} WeftSeat;

/* For ranks that are given as hosts. The caller frees the array. */
WeftSeat *weft_seats_on_hosts(const WeftFabric *fabric, const WeftSettings *settings,
                              const uint32_t *hosts, uint32_t rank_count);
