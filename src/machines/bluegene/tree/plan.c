#include "machines/bluegene/tree/plan.h"

#include "base/error.h"
#include "fabric/names.h"

enum {
    TREE_INPUT = 1, /* a kind of switch input */
    TREE_BUFFER_BYTES = 4096,
};

static bool check_settings(const WeftBgTreePlan *tree, const WeftNetworkParameters *network,
                           GError **error)
{
    const WeftSwitchKind *kind = &network->kinds[0];
    uint32_t packet_bytes =
        weft_charge_bytes(kind, weft_bg_tree_packet_bytes(tree, WEFT_BG_TREE_PAYLOAD_BYTES));
    const struct {
        bool is_wrong;
        const char *key, *cure;
    } checks[] = {
        { network->queueing == WEFT_QUEUEING_FIFO, "switch.queueing", "choose voq" },
        { kind->drops_when_full, "switch.overflow", "choose wait" },
        { kind->service_ps > 0, "switch.service", "leave it at 0" },
        { network->lifetime_ps != WEFT_NEVER, "packet.lifetime", "leave it at auto" },
        { network->bit_error_rate > 0 && !network->links_resend, "link.error_rate",
          "set link.retry=true" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (checks[i].is_wrong)
            return weft_refuse(error,
                               "%s: the tree and the barrier network copy packets, and must lose "
                               "and reorder none; %s, or set bluegene.network=torus",
                               checks[i].key, checks[i].cure);
    if (WEFT_BG_TREE_PAYLOAD_BYTES % tree->chunk_bytes)
        return weft_refuse(error, "bluegene.tree_chunk: it must divide a full payload of %dB",
                           WEFT_BG_TREE_PAYLOAD_BYTES);
    return packet_bytes <= kind->buffer_bytes ||
           weft_refuse(error, "switch.buffer: a FIFO into the tree needs at least %uB",
                       packet_bytes);
}

static bool check_compute_only(const WeftBgTreePlan *tree, const WeftFabric *fabric,
                               const WeftSettings *settings, GError **error)
{
    if (tree->wiring.io_count == 0)
        return true;
    g_autoptr(GArray) hosts =
        weft_select_hosts(fabric, weft_settings_text(settings, "traffic.hosts"), error);
    return hosts && (g_array_index(hosts, uint32_t, hosts->len - 1) < tree->wiring.node_count ||
                     weft_refuse(error, "traffic.hosts: I/O nodes take part only in transfers on "
                                        "the tree; set it to compute"));
}

static bool loses_a_link(const WeftMachineSetup *setup, const WeftCombiningTree *route)
{
    const WeftTime *down_ps = setup->network->down_ps;
    for (uint32_t port = 0; down_ps && port < setup->fabric->port_count; port++)
        if (route->roles[port] && down_ps[port] != WEFT_NEVER)
            return true;
    return false;
}

/* Over the network at a local port. It must be sound for the whole run. */
static WeftCombiningTree *join_hosts(const WeftMachineSetup *setup, uint32_t local_port,
                                     const uint8_t *roles, GError **error)
{
    const WeftFabric *fabric = setup->fabric;
    g_autofree uint32_t *up_ports = g_new(uint32_t, fabric->switch_count);
    for (uint32_t node = 0; node < fabric->switch_count; node++) {
        uint32_t port = fabric->first_port[node] + local_port + WEFT_BG_TO_PARENT;
        up_ports[node] = fabric->ports[port].peer == WEFT_NONE ? WEFT_NONE : port;
    }
    g_autoptr(WeftCombiningTree) route = weft_combining_tree_new(fabric, up_ports, roles);
    if (route && !loses_a_link(setup, route))
        return g_steal_pointer(&route);
    weft_refuse(error, "a node that fails lies between traffic.hosts on the tree or barrier "
                       "network, which have no way round a fault; choose hosts on one side of it, "
                       "or set bluegene.network=torus");
    return NULL;
}

static WeftCombiningTree *make_route(const WeftMachineSetup *setup, uint32_t local_port,
                                     const WeftCollective *collective, GError **error)
{
    g_autofree uint8_t *roles = g_new0(uint8_t, setup->fabric->host_count);
    for (uint32_t rank = 0; rank < collective->rank_count; rank++)
        roles[collective->hosts[rank]] = collective->kind != WEFT_BROADCAST
                                             ? WEFT_BRANCH_CONTRIBUTES | WEFT_BRANCH_RECEIVES
                                         : rank == collective->root ? WEFT_BRANCH_CONTRIBUTES
                                                                    : WEFT_BRANCH_RECEIVES;
    return join_hosts(setup, local_port, roles, error);
}

static bool check_transfers(const WeftBgTreePlan *tree, const WeftMachineSetup *setup,
                            const WeftSettings *settings, GError **error)
{
    if (!setup->is_cut_off)
        return true;
    g_autoptr(GArray) hosts =
        weft_select_hosts(setup->fabric, weft_settings_text(settings, "traffic.hosts"), error);
    if (!hosts)
        return false;
    g_autofree uint8_t *roles = g_new0(uint8_t, setup->fabric->host_count);
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        roles[host] = setup->is_cut_off[host] ? 0 : WEFT_BRANCH_CONTRIBUTES | WEFT_BRANCH_RECEIVES;
    }
    g_autoptr(WeftCombiningTree) paths = join_hosts(setup, tree->wiring.tree_port, roles, error);
    return paths != NULL;
}

/* Each would hold buffer that the other needs. */
static bool check_apart(const WeftBgTreePlan *tree, const WeftMachineSetup *setup, uint32_t index,
                        GError **error)
{
    const WeftBgTreeClass *class = &tree->classes[index];
    for (uint32_t other = 0; other < index; other++) {
        if (tree->classes[other].use != class->use)
            continue;
        for (uint32_t port = 0; port < setup->fabric->port_count; port++) {
            if (!class->route->roles[port] || !tree->classes[other].route->roles[port])
                continue;
            g_autofree char *name = weft_port_name(setup->fabric, port);
            return weft_refuse(error,
                               "its class route shares %s with that of class %s, and a link "
                               "carries one collective at a time; give each an aligned block of "
                               "hosts, or set bluegene.network=torus for one",
                               name, weft_settings_class_name(setup->settings, other));
        }
    }
    return true;
}

static bool plan_collective(WeftBgTreePlan *tree, const WeftMachineSetup *setup, uint32_t index,
                            GError **error)
{
    WeftBgTreeClass *class = &tree->classes[index];
    class->collective = setup->collectives[index];
    class->reduction = weft_reduction_of(class->collective);
    uint32_t value_bytes = weft_value_bytes(class->reduction.type);
    if (class->collective->bytes % value_bytes)
        return weft_refuse(error, "traffic.size: a vector of %s needs a multiple of %uB",
                           weft_settings_text(class->collective->settings, "collective.type"),
                           value_bytes);
    class->route = make_route(
        setup, class->use == WEFT_BG_BARRIER ? tree->wiring.barrier_port : tree->wiring.tree_port,
        class->collective, error);
    if (!class->route)
        return false;
    class->group =
        (WeftCombiningGroup){ .tree = class->route, .number = setup->network->combining_groups++ };
    uint64_t bytes = weft_pass_bytes(class->collective, weft_pass_of(&class->reduction, 1));
    tree->operand_bytes =
        MAX(tree->operand_bytes, (uint32_t)MIN(bytes, WEFT_BG_TREE_PAYLOAD_BYTES));
    return check_apart(tree, setup, index, error);
}

static bool plan_class(WeftBgTreePlan *tree, const WeftMachineSetup *setup, uint32_t index,
                       GError **error)
{
    WeftBgUse use = tree->classes[index].use = weft_bg_use(setup->class_settings[index]);
    setup->transport->costs[index].is_unrouted = use != WEFT_BG_ON_TORUS;
    if (use == WEFT_BG_TRANSFER)
        return check_transfers(tree, setup, setup->class_settings[index], error);
    if (!check_compute_only(tree, setup->fabric, setup->class_settings[index], error))
        return false;
    return use == WEFT_BG_ON_TORUS || plan_collective(tree, setup, index, error);
}

/* A hop's whole delay lies in its link. */
static void set_up_ports(const WeftBgWiring *wiring, const WeftFabric *fabric,
                         WeftNetworkParameters *network)
{
    network->kind_count = TREE_INPUT + 1;
    network->kinds[TREE_INPUT] = network->kinds[0];
    network->kinds[TREE_INPUT].delay_ps = 0;
    network->kinds[TREE_INPUT].buffer_bytes = TREE_BUFFER_BYTES;
    network->kind_of_port = g_new0(uint8_t, fabric->port_count);
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++)
        if (weft_local_port(fabric, port) >= MIN(wiring->tree_port, wiring->barrier_port))
            network->kind_of_port[port] = TREE_INPUT;
    network->lane_count = weft_bg_host_lane(WEFT_BG_USE_COUNT);
    network->undelayed_lanes = (1u << network->lane_count) - (1u << WEFT_BG_FIFOS);
}

bool weft_bg_plan_tree(WeftBgPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    if (weft_radix(setup->fabric, 0) == weft_bg_torus_wiring(setup->fabric).radix)
        return true;
    WeftBgWiring wiring = weft_bg_wiring(setup->fabric, setup->settings);
    WeftBgTreePlan *tree = plan->tree = g_new0(WeftBgTreePlan, 1);
    tree->wiring = wiring;
    tree->chunk_bytes = (uint32_t)weft_settings_bytes(setup->settings, "bluegene.tree_chunk");
    tree->class_count = setup->transport->class_count;
    if (!check_settings(tree, setup->network, error))
        return false;
    for (uint32_t i = 0; i < tree->class_count; i++) {
        if (!plan_class(tree, setup, i, error)) {
            if (weft_settings_class_name(setup->settings, i))
                g_prefix_error(error, "class %s: ", weft_settings_class_name(setup->settings, i));
            return false;
        }
        plan->tree_classes |= (uint32_t)(tree->classes[i].use != WEFT_BG_ON_TORUS) << i;
    }
    set_up_ports(&wiring, setup->fabric, setup->network);
    return true;
}

void weft_bg_tree_plan_free(WeftBgTreePlan *tree)
{
    for (uint32_t i = 0; tree && i < tree->class_count; i++)
        weft_combining_tree_free(tree->classes[i].route);
    g_free(tree);
}
