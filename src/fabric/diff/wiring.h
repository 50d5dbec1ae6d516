/* A fabric as a comparison sees it: routers are devices too, and each device keeps only those
 * names and GUIDs that could identify it in another file. */
#pragma once

#include "fabric/fabric.h"

typedef enum {
    WEFT_KIND_SWITCH,
    WEFT_KIND_HOST,
    WEFT_KIND_ROUTER,
    WEFT_KIND_COUNT,
} WeftDeviceKind;

/* What is not known is 0 or NULL. */
typedef struct {
    WeftDeviceKind kind;
    const char *label;       /* what the fabric calls it */
    const char *name, *node; /* in lower case */
    uint64_t guid, port_guid;
    uint32_t adapter_port;
} WeftMarks;

/* Devices and ports are numbered as in the fabric, and the routers follow. */
typedef struct {
    const WeftFabric *fabric;
    uint32_t switch_count, device_count, port_count;
    uint32_t *first_port;
    WeftPort *ports;
    bool *is_parallel; /* of each port: an earlier one of its device has the same neighbour */
    WeftMarks *marks;
    bool states_ports, states_cable_counts;
    GStringChunk *strings;
} WeftWiring;

WeftWiring *weft_wiring_new(const WeftFabric *fabric);
void weft_wiring_free(WeftWiring *wiring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftWiring, weft_wiring_free)

/* Makes it a plan that says which devices to join, but not on which ports. */
void weft_wiring_forget_ports(WeftWiring *wiring);

/* As printed beside the port. */
uint32_t weft_wiring_port_number(const WeftWiring *wiring, uint32_t port);

static inline uint32_t weft_wiring_radix(const WeftWiring *wiring, uint32_t device)
{
    return wiring->first_port[device + 1] - wiring->first_port[device];
}

static inline uint32_t weft_wiring_local_port(const WeftWiring *wiring, uint32_t port)
{
    return port - wiring->first_port[wiring->ports[port].device];
}

/* WEFT_NONE if the port is uncabled. */
static inline uint32_t weft_wiring_neighbour(const WeftWiring *wiring, uint32_t port)
{
    uint32_t peer = wiring->ports[port].peer;
    return peer == WEFT_NONE ? WEFT_NONE : wiring->ports[peer].device;
}
