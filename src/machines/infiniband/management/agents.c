#include "machines/infiniband/management/agents.h"

#include "fabric/names.h"

#include <string.h>

enum {
    PHYSICAL_POLLING = 2,
    PHYSICAL_LINK_UP = 5,
    NOTICE_URGENT = 1,
    TRAP_LINK_STATE_CHANGED = 128,
};

/* A request at a device. Its datagram becomes the answer. */
typedef struct {
    WeftIbManagement *management;
    const WeftFabric *fabric;
    WeftIbAgent *agent;
    uint32_t device, in_port;
    bool is_switch, is_set;
    WeftIbMad *mad;
} Visit;

void weft_ib_agents_init(WeftIbManagement *management)
{
    const WeftIbPlan *plan = management->run->plan;
    const WeftFabric *fabric = plan->fabric;
    bool is_configured = !management->plan->discovers;
    for (uint32_t port = 0; port < fabric->port_count; port++)
        management->port_states[port] = fabric->ports[port].peer == WEFT_NONE ? WEFT_IB_PORT_DOWN
                                        : is_configured                       ? WEFT_IB_PORT_ACTIVE
                                                        : WEFT_IB_PORT_INITIALIZE;
    for (uint32_t device = 0; is_configured && device < weft_device_count(fabric); device++)
        management->agents[device] = (WeftIbAgent){
            .lid = weft_ib_device_lid(plan, device),
            .manager_lid = weft_ib_host_lid(plan, weft_ib_manager_host(management->plan, device)),
            .top_lid = (uint16_t)weft_ib_top_lid(plan),
            .lmc = weft_is_switch(fabric, device) ? 0 : (uint8_t)plan->lmc,
            .has_been_active = true,
        };
}

static uint32_t port_numbered(const Visit *visit, uint32_t number)
{
    return visit->fabric->first_port[visit->device] + (visit->is_switch ? number - 1 : 0);
}

static void answer_node_info(const Visit *visit)
{
    WeftIbMad *mad = visit->mad;
    uint64_t guid = weft_ib_node_guid(visit->device);
    weft_ib_mad_set(mad, WEFT_IB_NODE_BASE_VERSION, 1);
    weft_ib_mad_set(mad, WEFT_IB_NODE_CLASS_VERSION, 1);
    weft_ib_mad_set(mad, WEFT_IB_NODE_TYPE,
                    visit->is_switch ? WEFT_IB_NODE_IS_SWITCH : WEFT_IB_NODE_IS_ADAPTER);
    weft_ib_mad_set(mad, WEFT_IB_NODE_PORT_COUNT, weft_radix(visit->fabric, visit->device));
    weft_ib_mad_set(mad, WEFT_IB_NODE_SYSTEM_GUID, guid);
    weft_ib_mad_set(mad, WEFT_IB_NODE_GUID, guid);
    weft_ib_mad_set(mad, WEFT_IB_NODE_PORT_GUID, guid + !visit->is_switch);
    weft_ib_mad_set(mad, WEFT_IB_NODE_LOCAL_PORT,
                    weft_local_port(visit->fabric, visit->in_port) + 1);
}

static void answer_switch_info(const Visit *visit)
{
    WeftIbAgent *agent = visit->agent;
    WeftIbMad *mad = visit->mad;
    if (visit->is_set)
        agent->top_lid = (uint16_t)weft_ib_mad_get(mad, WEFT_IB_SWITCH_TOP_LID);
    if (visit->is_set && weft_ib_mad_get(mad, WEFT_IB_SWITCH_STATE_CHANGED)) {
        agent->has_state_changed = false;
        agent->traps_left = 0;
    }
    weft_ib_mad_set(mad, WEFT_IB_SWITCH_TABLE_CAPACITY, WEFT_IB_LAST_UNICAST_LID + 1);
    weft_ib_mad_set(mad, WEFT_IB_SWITCH_TOP_LID, agent->top_lid);
    weft_ib_mad_set(mad, WEFT_IB_SWITCH_STATE_CHANGED, agent->has_state_changed);
}

/* A port rises one state at a time. A repeated request finds it there already. */
static void raise_port(const Visit *visit, uint32_t port, WeftIbPortState wanted)
{
    WeftIbPortState state = visit->management->port_states[port];
    if (wanted > state + 1) {
        visit->mad->status = WEFT_IB_STATUS_INVALID_VALUE;
    } else if (wanted > state) {
        visit->management->port_states[port] = (uint8_t)wanted;
        visit->agent->has_been_active |= wanted == WEFT_IB_PORT_ACTIVE;
    }
}

static void answer_addresses(const Visit *visit)
{
    WeftIbAgent *agent = visit->agent;
    if (visit->is_set) {
        agent->lid = (uint16_t)weft_ib_mad_get(visit->mad, WEFT_IB_PORT_LID);
        agent->manager_lid = (uint16_t)weft_ib_mad_get(visit->mad, WEFT_IB_PORT_MANAGER_LID);
        agent->lmc = (uint8_t)weft_ib_mad_get(visit->mad, WEFT_IB_PORT_LMC);
    }
    weft_ib_mad_set(visit->mad, WEFT_IB_PORT_LID, agent->lid);
    weft_ib_mad_set(visit->mad, WEFT_IB_PORT_MANAGER_LID, agent->manager_lid);
    weft_ib_mad_set(visit->mad, WEFT_IB_PORT_LMC, agent->lmc);
}

/* A switch's own port 0 has its LID, and no link. */
static void answer_port_info(const Visit *visit)
{
    WeftIbMad *mad = visit->mad;
    WeftIbPortState state = WEFT_IB_PORT_ACTIVE;
    if (!visit->is_switch || mad->modifier == 0)
        answer_addresses(visit);
    if (mad->modifier > 0) {
        uint32_t port = port_numbered(visit, mad->modifier);
        if (visit->is_set)
            raise_port(visit, port, (WeftIbPortState)weft_ib_mad_get(mad, WEFT_IB_PORT_STATE));
        state = visit->management->port_states[port];
    }
    weft_ib_mad_set(mad, WEFT_IB_PORT_STATE, state);
    weft_ib_mad_set(mad, WEFT_IB_PORT_PHYSICAL_STATE,
                    state == WEFT_IB_PORT_DOWN ? PHYSICAL_POLLING : PHYSICAL_LINK_UP);
    weft_ib_mad_set(mad, WEFT_IB_PORT_LOCAL_PORT,
                    weft_local_port(visit->fabric, visit->in_port) + 1);
}

static void answer_table(const Visit *visit)
{
    uint8_t *block = weft_ib_table(visit->management->tables, visit->device) +
                     (size_t)visit->mad->modifier * WEFT_IB_TABLE_BLOCK_LIDS;
    if (visit->is_set)
        memcpy(block, visit->mad->data, WEFT_IB_TABLE_BLOCK_LIDS);
    memcpy(visit->mad->data, block, WEFT_IB_TABLE_BLOCK_LIDS);
}

unsigned weft_ib_counter_field(WeftIbCounter counter)
{
    static const uint16_t offsets[WEFT_IB_PORT_XMIT_WAIT + 1] = {
        32, 48, 56, 64, 80, 96, 112, 128, 136, 152, 156, 160, 176, 192, 224, 256, 288, 320,
    };
    return WEFT_IB_FIELD((unsigned)offsets[counter], g_bit_storage(weft_ib_counter_limit(counter)));
}

static void answer_counters(const Visit *visit, WeftTime now_ps)
{
    uint32_t number = (uint32_t)weft_ib_mad_get(visit->mad, WEFT_IB_COUNTERS_PORT_SELECT);
    WeftIbCounters counters = weft_ib_read_counters(visit->management->run, visit->agent->zone,
                                                    port_numbered(visit, number), now_ps);
    for (WeftIbCounter counter = 0; counter <= WEFT_IB_PORT_XMIT_WAIT; counter++)
        weft_ib_mad_set(visit->mad, weft_ib_counter_field(counter), counters.values[counter]);
}

static void answer_chassis(const Visit *visit)
{
    WeftIbMad *mad = visit->mad;
    uint32_t port_count = weft_radix(visit->fabric, visit->device), ports_up = 0;
    for (uint32_t number = 1; number <= port_count; number++)
        ports_up +=
            visit->management->port_states[port_numbered(visit, number)] != WEFT_IB_PORT_DOWN;
    weft_ib_mad_set(mad, WEFT_IB_VPD_PORT_COUNT, port_count);
    weft_ib_mad_set(mad, WEFT_IB_VPD_PORTS_UP, ports_up);
    g_autofree char *name =
        visit->is_switch
            ? weft_device_name(visit->fabric, visit->device)
            : weft_host_node(visit->fabric, visit->device - visit->fabric->switch_count);
    g_strlcpy((char *)&mad->data[WEFT_IB_VPD_NAME_BYTE], name,
              sizeof mad->data - WEFT_IB_VPD_NAME_BYTE);
}

static void answer(const Visit *visit, WeftTime now_ps)
{
    const WeftIbMad *mad = visit->mad;
    if (mad->management_class == WEFT_IB_CLASS_PERFORMANCE)
        answer_counters(visit, now_ps);
    else if (mad->management_class == WEFT_IB_CLASS_BASEBOARD)
        answer_chassis(visit);
    else if (mad->attribute == WEFT_IB_NODE_INFO)
        answer_node_info(visit);
    else if (mad->attribute == WEFT_IB_SWITCH_INFO)
        answer_switch_info(visit);
    else if (mad->attribute == WEFT_IB_PORT_INFO)
        answer_port_info(visit);
    else
        answer_table(visit);
}

WeftTime weft_ib_agents_receive(WeftIbManagement *management, uint32_t port,
                                const WeftIbHeader *request, WeftTime now_ps)
{
    const WeftFabric *fabric = management->run->plan->fabric;
    uint32_t device = fabric->ports[port].device;
    WeftIbAgent *agent = &management->agents[device];
    WeftIbMad mad = request->mad;
    if (mad.method == WEFT_IB_TRAP_REPRESS) {
        if (mad.transaction == agent->trap_transaction)
            agent->traps_left = 0;
        return WEFT_NEVER;
    }
    answer(&(Visit){ management, fabric, agent, device, port, weft_is_switch(fabric, device),
                     mad.method == WEFT_IB_SET, &mad },
           now_ps);
    mad.method = WEFT_IB_GET_RESPONSE;
    agent->busy_until_ps = MAX(agent->busy_until_ps, now_ps) + management->plan->agent_ps;
    weft_ib_post(management, device,
                 (WeftIbLetter){ .ready_ps = agent->busy_until_ps,
                                 .header = weft_ib_mad_header(&mad, agent->lid, request->slid) });
    return agent->busy_until_ps;
}

void weft_ib_agents_note_change(WeftIbManagement *management, uint32_t device, WeftTime now_ps)
{
    WeftIbAgent *agent = &management->agents[device];
    agent->has_state_changed = true;
    if (agent->manager_lid == 0)
        return;
    if (agent->traps_left == 0)
        agent->changed_ps = now_ps;
    agent->trap_transaction++;
    agent->traps_left = management->plan->retries + 1;
    agent->trap_due_ps = now_ps + management->plan->agent_ps;
}

WeftTime weft_ib_agents_trap(WeftIbManagement *management, uint32_t device, WeftTime now_ps)
{
    WeftIbAgent *agent = &management->agents[device];
    if (agent->traps_left == 0 || agent->trap_due_ps > now_ps)
        return WEFT_NEVER;
    WeftIbMad mad = { .transaction = agent->trap_transaction,
                      .attribute = WEFT_IB_NOTICE,
                      .management_class = WEFT_IB_CLASS_SUBNET,
                      .method = WEFT_IB_TRAP };
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_IS_GENERIC, 1);
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_TYPE, NOTICE_URGENT);
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_PRODUCER, WEFT_IB_NODE_IS_SWITCH);
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_TRAP_NUMBER, TRAP_LINK_STATE_CHANGED);
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_ISSUER_LID, agent->lid);
    weft_ib_mad_set(&mad, WEFT_IB_NOTICE_SWITCH_LID, agent->lid);
    weft_ib_post(management, device,
                 (WeftIbLetter){ now_ps, agent->changed_ps,
                                 weft_ib_mad_header(&mad, agent->lid, agent->manager_lid) });
    agent->trap_due_ps = now_ps + management->plan->timeout_ps;
    return --agent->traps_left > 0 ? agent->trap_due_ps : WEFT_NEVER;
}
