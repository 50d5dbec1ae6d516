#include "scenario/degraded.h"

#include "machines/machine.h"

static void set_rate(WeftNetworkParameters *network, uint32_t port, double bits_per_s)
{
    uint32_t first_host_port = weft_host_port(network->routing->fabric, 0);
    if (port >= first_host_port) {
        double *full_load = &network->full_load_bits_per_s[port - first_host_port];
        *full_load = MIN(*full_load, bits_per_s);
    }
    network->bits_per_s[port] = bits_per_s;
}

GArray *weft_degrade_network(const WeftDamage *damage, WeftNetworkParameters *network,
                             GError **error)
{
    const WeftFabric *fabric = weft_damaged_fabric(damage);
    g_autoptr(GArray) later = g_array_new(false, false, sizeof(WeftSlowdown));
    for (guint i = 0; i < damage->degraded->len; i++) {
        const WeftFault *fault = &g_array_index(damage->degraded, WeftFault, i);
        uint32_t port = weft_fault_port(fabric, fault), peer = fabric->ports[port].peer;
        if (peer == WEFT_NONE)
            continue;
        WeftLinkType type = { .bits_per_s = network->bits_per_s[port] };
        if (!weft_degrade(damage->outer, fault, &type, error))
            return NULL;
        network->slowest_bits_per_s = MIN(network->slowest_bits_per_s, type.bits_per_s);
        if (fault->time_ps > 0) {
            WeftSlowdown slowdown = { fault->time_ps, port, type.bits_per_s };
            g_array_append_val(later, slowdown);
            network->slows_cables = true;
        } else {
            set_rate(network, port, type.bits_per_s);
            set_rate(network, peer, type.bits_per_s);
        }
    }
    return g_steal_pointer(&later);
}

static void state_rates(WeftRatedFabric *fabric, const WeftSettings *settings)
{
    g_autoptr(WeftSettings) with_preset = weft_settings_copy(settings);
    weft_machine_choose(with_preset);
    for (uint32_t i = 0; i < fabric->link_type_count; i++) {
        WeftLinkType settled = weft_settle_link_type(fabric->link_types[i], with_preset);
        fabric->link_types[i].bits_per_s = settled.bits_per_s;
        fabric->link_types[i].named = settled.named;
    }
}

WeftRatedFabric *weft_rated_fabric_new(const WeftDamage *damage, const WeftSettings *settings,
                                       GError **error)
{
    const WeftFabric *source = weft_damaged_fabric(damage);
    g_autoptr(WeftRatedFabric) fabric = g_memdup2(source, sizeof *source);
    fabric->ports = g_memdup2(source->ports, source->port_count * sizeof *source->ports);
    fabric->link_types = g_new(WeftLinkType, source->link_type_count + damage->degraded->len);
    memcpy(fabric->link_types, source->link_types,
           source->link_type_count * sizeof *source->link_types);
    for (guint i = 0; i < damage->degraded->len; i++) {
        const WeftFault *fault = &g_array_index(damage->degraded, WeftFault, i);
        if (fault->time_ps > 0)
            break;
        if (i == 0)
            state_rates(fabric, settings);
        WeftPort *port = &fabric->ports[weft_fault_port(fabric, fault)];
        if (port->peer == WEFT_NONE)
            continue;
        WeftLinkType *type = &fabric->link_types[fabric->link_type_count];
        *type = fabric->link_types[port->link_type];
        if (!weft_degrade(damage->outer, fault, type, error))
            return NULL;
        port->link_type = fabric->ports[port->peer].link_type = fabric->link_type_count++;
    }
    return g_steal_pointer(&fabric);
}

void weft_rated_fabric_free(WeftRatedFabric *fabric)
{
    g_free(fabric->ports);
    g_free(fabric->link_types);
    g_free(fabric);
}
