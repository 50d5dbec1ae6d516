#include "machines/infiniband/management/manager.h"

#include "machines/infiniband/management/requests.h"
#include "machines/infiniband/management/survey.h"

#include <string.h>

enum {
    /* That fail one after another, before the manager waits for a new trap. */
    MOST_FAILED_SWEEPS = 8,
};

/* Each begins when every request of the one before has been answered. Hosts become active last, so
 * that their first packets find the whole subnet ready. */
typedef enum {
    DISCOVERING,
    ROUTING,
    ADDRESSING,
    LOADING,
    ARMING,
    ACTIVATING_SWITCHES,
    ACTIVATING_HOSTS,
    IDLE,
} Phase;

/* From the start of the run, or from a trap, until a sweep gets through. Times that it has not
 * reached are WEFT_NEVER. */
typedef struct {
    WeftTime cause_ps, noticed_ps, discovered_ps, ended_ps;
    uint32_t sweeps, traps, switches, hosts, blocks;
    const char *algorithm;
    WeftIbRequestCounts requests;
} Episode;

struct WeftIbManager {
    WeftIbManagement *management;
    const WeftIbPlan *plan;
    WeftIbRequests requests;
    WeftIbSurvey survey;
    Phase phase;
    uint32_t failed_sweeps;
    WeftTime routed_ps, mended_until_ps;
    WeftIbTables *wanted, *loaded;
    uint32_t *last_traps; /* a transaction, by LID */
    GArray *episodes;
    GError *error;
};

static Episode *episode(const WeftIbManager *manager)
{
    return &g_array_index(manager->episodes, Episode, manager->episodes->len - 1);
}

/* A LID follows from a GUID, so that a device keeps it whatever else is missing. */
static uint16_t lid_for(const WeftIbManager *manager, const WeftIbNode *node)
{
    return weft_ib_device_lid(manager->plan, weft_ib_device_with_guid(node->guid));
}

static uint16_t own_lid(const WeftIbManager *manager)
{
    return lid_for(manager, manager->survey.nodes->pdata[0]);
}

static uint8_t *block_of(const WeftIbTables *tables, const WeftIbNode *node, size_t block)
{
    return weft_ib_table(tables, weft_ib_device_with_guid(node->guid)) +
           block * WEFT_IB_TABLE_BLOCK_LIDS;
}

/* The one port of a node that has LIDs. */
static uint8_t addressed_port(const WeftIbNode *node)
{
    return node->is_switch ? 0 : 1;
}

static void compose_port_info(const WeftIbManager *manager, const WeftIbNode *node,
                              const WeftIbRequest *request, WeftIbMad *mad)
{
    weft_ib_mad_set(mad, WEFT_IB_PORT_STATE, request->detail);
    if (request->modifier != addressed_port(node))
        return;
    weft_ib_mad_set(mad, WEFT_IB_PORT_LID, lid_for(manager, node));
    weft_ib_mad_set(mad, WEFT_IB_PORT_MANAGER_LID, own_lid(manager));
    weft_ib_mad_set(mad, WEFT_IB_PORT_LMC, node->is_switch ? 0 : manager->plan->lmc);
}

/* A request's subject is a node. Its detail is the port beyond which NodeInfo is wanted, or the
 * state that PortInfo sets. */
static uint16_t compose(void *owner, const WeftIbRequest *request, WeftIbMad *mad)
{
    WeftIbManager *manager = owner;
    mad->management_class = WEFT_IB_CLASS_DIRECTED;
    if (request->subject == WEFT_NONE)
        return WEFT_IB_PERMISSIVE_LID;
    const WeftIbNode *node = manager->survey.nodes->pdata[request->subject];
    weft_ib_direct(node, request->attribute == WEFT_IB_NODE_INFO ? request->detail : 0, mad);
    if (request->method == WEFT_IB_GET)
        return WEFT_IB_PERMISSIVE_LID;
    if (request->attribute == WEFT_IB_PORT_INFO) {
        compose_port_info(manager, node, request, mad);
    } else if (request->attribute == WEFT_IB_SWITCH_INFO) {
        weft_ib_mad_set(mad, WEFT_IB_SWITCH_TOP_LID, weft_ib_top_lid(manager->plan));
        weft_ib_mad_set(mad, WEFT_IB_SWITCH_STATE_CHANGED, 1);
    } else {
        memcpy(mad->data, block_of(manager->wanted, node, request->modifier), sizeof mad->data);
        /* Until the answer comes the block is unknown. No true one is all port 0. */
        memset(block_of(manager->loaded, node, request->modifier), 0, sizeof mad->data);
    }
    return WEFT_IB_PERMISSIVE_LID;
}

static void ask(WeftIbManager *manager, const WeftIbNode *node, WeftIbMethod method,
                uint16_t attribute, size_t modifier, uint8_t detail)
{
    weft_ib_requests_add(&manager->requests,
                         (WeftIbRequest){ node ? node->index : WEFT_NONE, attribute,
                                          (uint16_t)modifier, (uint8_t)method, detail });
}

static void start_sweep(WeftIbManager *manager)
{
    weft_ib_requests_cancel(&manager->requests);
    weft_ib_survey_clear(&manager->survey);
    manager->survey = weft_ib_survey_new();
    manager->phase = DISCOVERING;
    episode(manager)->sweeps++;
    ask(manager, NULL, WEFT_IB_GET, WEFT_IB_NODE_INFO, 0, 0);
}

static void stop(WeftIbManager *manager)
{
    weft_ib_requests_cancel(&manager->requests);
    manager->phase = IDLE;
    episode(manager)->requests = manager->requests.counts;
}

/* The fabric is not as it was found, or too many datagrams are lost. */
static void fail_sweep(WeftIbManager *manager)
{
    if (++manager->failed_sweeps < MOST_FAILED_SWEEPS)
        start_sweep(manager);
    else
        stop(manager);
}

static void start_episode(WeftIbManager *manager, WeftTime cause_ps, WeftTime now_ps)
{
    const WeftIbPlan *plan = manager->plan;
    if (!manager->loaded)
        manager->loaded =
            weft_ib_tables_new(plan, plan->management->discovers ? NULL : plan->tables);
    Episode fresh = { cause_ps, now_ps, WEFT_NEVER, WEFT_NEVER, .algorithm = NULL };
    g_array_append_val(manager->episodes, fresh);
    manager->requests.counts = (WeftIbRequestCounts){ 0 };
}

WeftIbManager *weft_ib_manager_new(WeftIbManagement *management, uint32_t host)
{
    const WeftIbPlan *plan = management->run->plan;
    WeftIbManager *manager = g_new(WeftIbManager, 1);
    *manager = (WeftIbManager){
        .management = management,
        .plan = plan,
        .requests = weft_ib_requests_new(management, host, compose, manager),
        .survey = weft_ib_survey_new(),
        .phase = IDLE,
        .last_traps = g_new0(uint32_t, weft_ib_top_lid(plan) + 1),
        .episodes = g_array_new(false, false, sizeof(Episode)),
    };
    if (management->plan->discovers) {
        start_episode(manager, 0, 0);
        start_sweep(manager);
    }
    return manager;
}

void weft_ib_manager_free(WeftIbManager *manager)
{
    weft_ib_requests_clear(&manager->requests);
    weft_ib_survey_clear(&manager->survey);
    g_free(manager->wanted);
    g_free(manager->loaded);
    g_free(manager->last_traps);
    g_array_unref(manager->episodes);
    g_clear_error(&manager->error);
    g_free(manager);
}

static void learn_node(WeftIbManager *manager, WeftIbNode *parent, uint8_t port,
                       const WeftIbMad *mad)
{
    const WeftIbNode *node = weft_ib_survey_add(&manager->survey, parent, port, mad);
    if (node && node->is_switch)
        ask(manager, node, WEFT_IB_GET, WEFT_IB_SWITCH_INFO, 0, 0);
    else if (node)
        ask(manager, node, WEFT_IB_GET, WEFT_IB_PORT_INFO, 1, 0);
}

/* A change is cleared before the ports are read, so that a later one is reported anew. */
static void learn_switch(WeftIbManager *manager, const WeftIbNode *node, WeftIbMethod method,
                         const WeftIbMad *mad)
{
    if (method == WEFT_IB_GET &&
        (weft_ib_mad_get(mad, WEFT_IB_SWITCH_STATE_CHANGED) ||
         weft_ib_mad_get(mad, WEFT_IB_SWITCH_TOP_LID) != weft_ib_top_lid(manager->plan))) {
        ask(manager, node, WEFT_IB_SET, WEFT_IB_SWITCH_INFO, 0, 0);
        return;
    }
    for (unsigned port = 0; port <= node->port_count; port++)
        ask(manager, node, WEFT_IB_GET, WEFT_IB_PORT_INFO, port, 0);
}

static void learn_port(WeftIbManager *manager, WeftIbNode *node, const WeftIbMad *mad)
{
    WeftIbFoundPort *port = &node->ports[mad->modifier];
    port->state = (uint8_t)weft_ib_mad_get(mad, WEFT_IB_PORT_STATE);
    if (mad->modifier == addressed_port(node)) {
        node->lid = (uint16_t)weft_ib_mad_get(mad, WEFT_IB_PORT_LID);
        node->manager_lid = (uint16_t)weft_ib_mad_get(mad, WEFT_IB_PORT_MANAGER_LID);
    }
    if (manager->phase == DISCOVERING && mad->modifier > 0 && port->state > WEFT_IB_PORT_DOWN &&
        !port->peer && node->hop_count < WEFT_IB_MAX_DIRECTED_HOPS)
        ask(manager, node, WEFT_IB_GET, WEFT_IB_NODE_INFO, 0, (uint8_t)mad->modifier);
}

static void receive_response(WeftIbManager *manager, const WeftIbMad *mad)
{
    WeftIbRequest request;
    if (!weft_ib_requests_match(&manager->requests, mad, &request))
        return;
    WeftIbNode *node =
        request.subject == WEFT_NONE ? NULL : manager->survey.nodes->pdata[request.subject];
    if (mad->status != 0) {
        fail_sweep(manager);
    } else if (!node || request.attribute == WEFT_IB_NODE_INFO) {
        learn_node(manager, node, request.detail, mad);
    } else if (request.attribute == WEFT_IB_SWITCH_INFO) {
        learn_switch(manager, node, request.method, mad);
    } else if (request.attribute == WEFT_IB_PORT_INFO) {
        learn_port(manager, node, mad);
    } else {
        memcpy(block_of(manager->loaded, node, request.modifier), mad->data, sizeof mad->data);
        episode(manager)->blocks++;
    }
}

static void receive_trap(WeftIbManager *manager, const WeftIbLetter *letter, WeftTime now_ps)
{
    const WeftIbHeader *trap = &letter->header;
    WeftIbLetter repress = { now_ps,
                             .header = weft_ib_mad_header(&trap->mad, trap->dlid, trap->slid) };
    repress.header.mad.method = WEFT_IB_TRAP_REPRESS;
    weft_ib_post(manager->management, manager->requests.device, repress);
    if (manager->last_traps[trap->slid] >= trap->mad.transaction || manager->error)
        return;
    manager->last_traps[trap->slid] = trap->mad.transaction;
    if (manager->episodes->len == 0 || episode(manager)->ended_ps != WEFT_NEVER)
        start_episode(manager, letter->cause_ps, now_ps);
    episode(manager)->cause_ps = MIN(episode(manager)->cause_ps, letter->cause_ps);
    episode(manager)->traps++;
    manager->failed_sweeps = 0;
    start_sweep(manager);
}

void weft_ib_manager_receive(WeftIbManager *manager, const WeftIbLetter *letter, WeftTime now_ps)
{
    if (letter->header.mad.method == WEFT_IB_TRAP)
        receive_trap(manager, letter, now_ps);
    else
        receive_response(manager, &letter->header.mad);
}

static void compute_routes(WeftIbManager *manager, WeftTime now_ps)
{
    const GPtrArray *nodes = manager->survey.nodes;
    if (!weft_ib_is_linked(nodes->pdata[0], 1)) {
        stop(manager);
        return;
    }
    Episode *present = episode(manager);
    present->discovered_ps = now_ps;
    present->switches = 0;
    for (guint i = 0; i < nodes->len; i++)
        present->switches += ((WeftIbNode *)nodes->pdata[i])->is_switch;
    present->hosts = nodes->len - present->switches;
    g_free(manager->wanted);
    manager->wanted = weft_ib_survey_route(&manager->survey, manager->plan, now_ps,
                                           &present->algorithm, &manager->error);
    manager->routed_ps = now_ps + manager->management->plan->routing_ps;
    if (!manager->wanted)
        stop(manager);
}

static void assign_lids(WeftIbManager *manager)
{
    for (guint i = 0; i < manager->survey.nodes->len; i++) {
        const WeftIbNode *node = manager->survey.nodes->pdata[i];
        if (node->lid != lid_for(manager, node) || node->manager_lid != own_lid(manager))
            ask(manager, node, WEFT_IB_SET, WEFT_IB_PORT_INFO, addressed_port(node),
                WEFT_IB_PORT_UNCHANGED);
    }
}

/* Block by block, so that the outstanding requests keep several agents busy. */
static void load_tables(WeftIbManager *manager)
{
    for (size_t block = 0; block < manager->wanted->block_count; block++)
        for (guint i = 0; i < manager->survey.nodes->len; i++) {
            const WeftIbNode *node = manager->survey.nodes->pdata[i];
            if (node->is_switch &&
                memcmp(block_of(manager->wanted, node, block),
                       block_of(manager->loaded, node, block), WEFT_IB_TABLE_BLOCK_LIDS) != 0)
                ask(manager, node, WEFT_IB_SET, WEFT_IB_LINEAR_FORWARDING_TABLE, block, 0);
        }
}

static void raise_ports(WeftIbManager *manager, WeftIbPortState state, bool of_switches)
{
    for (guint i = 0; i < manager->survey.nodes->len; i++) {
        const WeftIbNode *node = manager->survey.nodes->pdata[i];
        for (unsigned port = 1; port <= node->port_count; port++)
            if (node->is_switch == of_switches && weft_ib_is_linked(node, port) &&
                node->ports[port].state < state)
                ask(manager, node, WEFT_IB_SET, WEFT_IB_PORT_INFO, port, (uint8_t)state);
    }
}

static void start_next_phase(WeftIbManager *manager, WeftTime now_ps)
{
    switch (++manager->phase) {
    case ROUTING:
        compute_routes(manager, now_ps);
        break;
    case ADDRESSING:
        assign_lids(manager);
        break;
    case LOADING:
        load_tables(manager);
        break;
    case ARMING:
        raise_ports(manager, WEFT_IB_PORT_ARMED, true);
        raise_ports(manager, WEFT_IB_PORT_ARMED, false);
        break;
    case ACTIVATING_SWITCHES:
    case ACTIVATING_HOSTS:
        raise_ports(manager, WEFT_IB_PORT_ACTIVE, manager->phase == ACTIVATING_SWITCHES);
        break;
    default:
        episode(manager)->ended_ps = now_ps;
        manager->mended_until_ps = episode(manager)->discovered_ps;
        stop(manager);
    }
}

WeftTime weft_ib_manager_advance(WeftIbManager *manager, WeftTime now_ps)
{
    if (weft_ib_requests_expire(&manager->requests, now_ps))
        fail_sweep(manager);
    while (manager->phase != IDLE) {
        if (manager->phase == ROUTING && manager->routed_ps > now_ps)
            return manager->routed_ps;
        WeftTime timeout_ps = weft_ib_requests_send(&manager->requests, now_ps);
        if (timeout_ps != WEFT_NEVER)
            return timeout_ps;
        start_next_phase(manager, now_ps);
    }
    return WEFT_NEVER;
}

WeftTime weft_ib_manager_mended_until_ps(const WeftIbManager *manager)
{
    return manager->mended_until_ps;
}

WeftTime weft_ib_manager_recovery_ps(const WeftIbManager *manager)
{
    WeftTime longest_ps = -1;
    for (guint i = manager->management->plan->discovers; i < manager->episodes->len; i++) {
        const Episode *past = &g_array_index(manager->episodes, Episode, i);
        if (past->ended_ps == WEFT_NEVER)
            return WEFT_NEVER;
        longest_ps = MAX(longest_ps, past->ended_ps - past->cause_ps);
    }
    return longest_ps;
}

bool weft_ib_manager_has_given_up(const WeftIbManager *manager)
{
    return manager->failed_sweeps >= MOST_FAILED_SWEEPS;
}

static json_t *ns_between(WeftTime from_ps, WeftTime to_ps)
{
    return to_ps == WEFT_NEVER ? json_null()
                               : json_real((double)(to_ps - from_ps) / WEFT_PS_PER_NS);
}

static json_t *episode_to_json(const WeftIbManager *manager, guint index)
{
    const Episode *shown = &g_array_index(manager->episodes, Episode, index);
    const WeftIbRequestCounts *counts =
        shown == episode(manager) ? &manager->requests.counts : &shown->requests;
    return json_pack("{s:o, s:o, s:o, s:o, s:i, s:i, s:i, s:i, s:s?, s:i, s:I, s:I, s:I}",
                     "start_ns", ns_between(0, shown->cause_ps), "noticed_after_ns",
                     ns_between(shown->cause_ps, shown->noticed_ps), "discovered_after_ns",
                     ns_between(shown->cause_ps, shown->discovered_ps), "duration_ns",
                     ns_between(shown->cause_ps, shown->ended_ps), "traps", (int)shown->traps,
                     "sweeps", (int)shown->sweeps, "switches", (int)shown->switches, "hosts",
                     (int)shown->hosts, "algorithm", shown->algorithm, "table_blocks",
                     (int)shown->blocks, "requests", (json_int_t)counts->sent, "retries",
                     (json_int_t)counts->resent, "responses", (json_int_t)counts->answered);
}

bool weft_ib_manager_has_brought_up(const WeftIbManager *manager)
{
    return g_array_index(manager->episodes, Episode, 0).ended_ps != WEFT_NEVER;
}

static bool check_bring_up(const WeftIbManager *manager, GError **error)
{
    if (weft_ib_manager_has_brought_up(manager))
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAULT,
                "the subnet never came up: the manager's link is down, or its requests go "
                "unanswered; choose another infiniband.sm.host, or raise infiniband.sm.timeout or "
                "infiniband.sm.retries");
    return false;
}

bool weft_ib_manager_report(const WeftIbManager *manager, json_t *result, GError **error)
{
    bool discovers = manager->management->plan->discovers;
    if (manager->error) {
        g_propagate_prefixed_error(error, g_error_copy(manager->error), "the subnet manager: ");
        return false;
    }
    if (discovers && !check_bring_up(manager, error))
        return false;
    if (discovers)
        json_object_set_new(result, "bring_up", episode_to_json(manager, 0));
    for (guint i = discovers; i < manager->episodes->len; i++)
        json_array_append_new(json_object_get(result, "recoveries"), episode_to_json(manager, i));
    return true;
}
