/* The groups of hosts that combine in the switches of an ordinary fabric, each with its tree. */
#pragma once

#include "network/combining/combining.h"
#include "workload/in_switch/algorithm.h"

enum {
    WEFT_MAX_GROUPS = 1024,
};

typedef struct {
    uint32_t traffic_class, communicator;
    const char *class_name; /* may be NULL */
    uint32_t *hosts, host_count;
    uint32_t window_packets;
    WeftReduction reductions[WEFT_COLLECTIVE_KIND_COUNT];
    uint32_t *up_ports; /* by switch */
    WeftCombiningTree *tree;
    WeftCombiningGroup combining;
} WeftGroup;

typedef struct {
    const WeftFabric *fabric;
    WeftTime combine_ps;
    GPtrArray *list;    /* of WeftGroup */
    uint32_t *trees_at; /* on the cable of each port */
} WeftGroups;

/* Gives a collective's communicator a group, unless it has one or the algorithm needs none. Under
 * NCCL each rail gets one. The
 * first makes `*groups`. Each is counted in the network's parameters. */
bool weft_groups_add(WeftGroups **groups, WeftNetworkParameters *network, uint32_t traffic_class,
                     const char *class_name, const WeftCollective *collective, GError **error);
/* NULL if there is none. */
WeftGroup *weft_groups_find(const WeftGroups *groups, uint32_t traffic_class,
                            uint32_t communicator);
void weft_groups_free(WeftGroups *groups);
