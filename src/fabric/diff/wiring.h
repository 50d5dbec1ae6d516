/* A fabric as a comparison sees it: routers are devices too, and each device keeps only those
 * names and GUIDs that could identify it in another file. */
#pragma once

#include "fabric/inventory.h"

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
    const char *short_name;  /* as a plan has it, likewise: "leaf3", or "core/l1/u2" for a chip */
    const char *box;         /* the director that a chip is in, likewise */
    const char *shared_description; /* of a host that has no name of its own */
    uint64_t guid, port_guid;
    uint32_t adapter_port;
    bool is_beyond_plan; /* the other fabric is a plan, and need not have it */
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
    GRegex *chip_name;
    GStringChunk *strings;
} WeftWiring;

/* The fabric itself or, of a plan with directors, that of their chips. */
static inline const WeftFabric *weft_stated_cabling(const WeftFabric *fabric)
{
    return fabric->inventory && fabric->inventory->by_chips ? fabric->inventory->by_chips : fabric;
}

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
