/* What the files of this folder share. */
#pragma once

#include "base/random.h"
#include "machines/infiniband/management/mad.h"
#include "machines/infiniband/tables.h"

typedef struct WeftIbManagementPlan {
    uint32_t host;     /* infiniband.sm.host, which sends the queries */
    GArray *seats;     /* of uint32_t: each manager's host; NULL unless datagrams are sent */
    uint32_t *seat_of; /* each device's manager, or WEFT_NONE */
    bool discovers, reroutes, sends_datagrams, counts_extended;
    char *obstacle; /* to the rerouting that was asked for, so that routes change by themselves */
    /* The routing fits no table. Datagrams follow tables of shortest paths, which the manager loads
     * as it would the real thing, while data follow the routing. */
    bool has_stand_in_tables;
    GArray *later_routes; /* of WeftLaterRoutes */
    uint32_t most_outstanding, retries, salt;
    WeftTime timeout_ps, routing_ps, agent_ps, query_ps;
    GArray *counted_ports, *queried_ports, *queried_devices; /* of uint32_t */
} WeftIbManagementPlan;

/* A datagram that waits to leave its device. */
typedef struct {
    WeftTime ready_ps;
    WeftTime cause_ps; /* of a trap, for the accounts alone */
    WeftIbHeader header;
} WeftIbLetter;

/* What a device holds for management. */
typedef struct {
    GQueue outboxes[2]; /* of WeftIbLetter, by is_vl15 */
    GQueue *offered;    /* by a host: the outbox, or NULL if the offer was its adapter's */
    WeftTime busy_until_ps;
    uint16_t lid, manager_lid, top_lid;
    uint8_t lmc;
    bool has_been_active; /* a host */
    const WeftZone *zone; /* known once a datagram has come over a link */

    /* A switch's news of a link. */
    bool has_state_changed;
    uint32_t trap_transaction, traps_left;
    WeftTime changed_ps, trap_due_ps;
} WeftIbAgent;

/* A run has this only if datagrams may be sent. */
typedef struct WeftIbManagement {
    const WeftIbRun *run;
    const WeftIbManagementPlan *plan;
    WeftIbTables *tables;
    WeftIbAgent *agents;  /* for each device */
    uint8_t *port_states; /* of WeftIbPortState */

    /* Each of these belongs to its own host. */
    struct WeftIbManager **managers; /* by seat */
    struct WeftIbQueries *queries;
} WeftIbManagement;

static inline uint32_t weft_ib_seat_host(const WeftIbManagementPlan *plan, uint32_t seat)
{
    return g_array_index(plan->seats, uint32_t, seat);
}

/* The host of a device's manager. Where no host is up, infiniband.sm.host stands in. */
static inline uint32_t weft_ib_manager_host(const WeftIbManagementPlan *plan, uint32_t device)
{
    return plan->seat_of[device] == WEFT_NONE ? plan->host
                                              : weft_ib_seat_host(plan, plan->seat_of[device]);
}

static inline void weft_ib_post(WeftIbManagement *management, uint32_t device, WeftIbLetter letter)
{
    g_queue_push_tail(&management->agents[device].outboxes[letter.header.is_vl15],
                      g_memdup2(&letter, sizeof letter));
}

/* Makes a zeroed packet carry a datagram. The network wants a host at each end, so the manager's
 * stands in until a switch sends the packet to another. */
static inline void weft_ib_seal(const WeftIbManagement *management, uint32_t device,
                                const WeftIbLetter *letter, WeftPacket *packet)
{
    packet->created_ps = letter->cause_ps;
    packet->source = packet->destination = weft_ib_manager_host(management->plan, device);
    packet->bytes = weft_ib_wire_bytes(&letter->header);
    packet->salt = weft_random_vary(management->plan->salt, letter->header.mad.transaction);
    *weft_ib_header(packet) = letter->header;
}
