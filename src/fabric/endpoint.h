/* An endpoint is a host and one of the GPUs that share it, in one number. A host's first GPU has
 * slot 0, so the number of a host is also an endpoint. */
#pragma once

#include "fabric/fabric.h"

static inline uint32_t weft_endpoint(uint32_t host, uint32_t slot)
{
    return slot * WEFT_MAX_HOSTS + host;
}

static inline uint32_t weft_endpoint_host(uint32_t endpoint)
{
    return endpoint % WEFT_MAX_HOSTS;
}

static inline uint8_t weft_endpoint_slot(uint32_t endpoint)
{
    return (uint8_t)(endpoint / WEFT_MAX_HOSTS);
}

/* Its place among all endpoints, where every host has so many slots. */
static inline uint32_t weft_endpoint_index(uint32_t endpoint, uint32_t slot_count)
{
    return weft_endpoint_host(endpoint) * slot_count + weft_endpoint_slot(endpoint);
}

/* Whether a node's own links join the two. `nodes` has each host's domain, or is NULL. */
static inline bool weft_are_linked_in_node(const uint32_t *nodes, uint32_t one, uint32_t other)
{
    return nodes && one != other &&
           nodes[weft_endpoint_host(one)] == nodes[weft_endpoint_host(other)];
}
