#include "machines/infiniband/link/defects.h"

#include "base/random.h"
#include "fabric/names.h"

#define SYMBOL WEFT_IB_SYMBOL_ERROR_COUNTER
#define RECEIVE WEFT_IB_PORT_RCV_ERRORS
#define RELAY WEFT_IB_PORT_RCV_SWITCH_RELAY_ERRORS
#define OVERRUN WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS

const WeftIbCheck weft_ib_checks[WEFT_IB_DEFECT_COUNT] = {
    [WEFT_IB_BAD_DISPARITY] = { "disparity", SYMBOL, SYMBOL, WEFT_DROP_CORRUPT },
    [WEFT_IB_BAD_CODING] = { "coding", SYMBOL, SYMBOL, WEFT_DROP_CORRUPT },
    [WEFT_IB_BAD_FRAMING] = { "framing", RECEIVE, RECEIVE, WEFT_DROP_CORRUPT },
    [WEFT_IB_BAD_CRC] = { "crc", RECEIVE, RECEIVE, WEFT_DROP_CORRUPT },
    [WEFT_IB_BAD_LENGTH] = { "length", RECEIVE, RECEIVE, WEFT_DROP_MALFORMED },
    [WEFT_IB_BAD_VERSION] = { "version", RECEIVE, RECEIVE, WEFT_DROP_MALFORMED },
    [WEFT_IB_BAD_SERVICE_LEVEL] = { "service_level", RELAY, RECEIVE, WEFT_DROP_NO_LANE },
    [WEFT_IB_BAD_FLOW_CONTROL] = { "flow_control", OVERRUN, OVERRUN, WEFT_DROP_BUFFER_FULL },
    [WEFT_IB_BAD_MTU] = { "mtu", RECEIVE, RECEIVE, WEFT_DROP_MALFORMED },
};

/* The key names the ports that receive. */
static bool choose_ports(bool *spoils, const WeftFabric *fabric, const char *text, GError **error)
{
    if (g_ascii_strcasecmp(text, "all") == 0) {
        memset(spoils, true, fabric->port_count);
        return true;
    }
    g_autoptr(GArray) ports = weft_find_each(fabric, text, weft_find_cabled_port, error);
    if (!ports) {
        g_prefix_error(error, "infiniband.errors.ports: ");
        return false;
    }
    for (guint i = 0; i < ports->len; i++)
        spoils[fabric->ports[g_array_index(ports, uint32_t, i)].peer] = true;
    return true;
}

static double chance_of(const WeftSettings *settings, WeftIbDefect defect)
{
    g_autofree char *key = g_strconcat("infiniband.errors.", weft_ib_checks[defect].name, NULL);
    return weft_settings_real(settings, key);
}

bool weft_ib_injects_defects(const WeftSettings *settings)
{
    for (WeftIbDefect defect = WEFT_IB_BAD_DISPARITY; defect < WEFT_IB_DEFECT_COUNT; defect++)
        if (chance_of(settings, defect) > 0)
            return true;
    return false;
}

bool weft_ib_plan_injection(WeftIbInjection *injection, const WeftIbPlan *plan, GError **error)
{
    double sum = 0;
    for (WeftIbDefect defect = WEFT_IB_BAD_DISPARITY; defect < WEFT_IB_DEFECT_COUNT; defect++) {
        sum += chance_of(plan->settings, defect);
        injection->chance_up_to[defect] = sum;
    }
    if (sum > 1 + 1e-9)
        return weft_refuse(error, "infiniband.errors: the chances add up to %g; the most is 1",
                           sum);
    g_autofree bool *spoils = g_new0(bool, plan->fabric->port_count);
    if (!choose_ports(spoils, plan->fabric,
                      weft_settings_text(plan->settings, "infiniband.errors.ports"), error))
        return false;
    injection->spoils = sum > 0 ? g_steal_pointer(&spoils) : NULL;
    return true;
}

WeftIbDefect weft_ib_draw_defect(const WeftIbInjection *injection, uint32_t port,
                                 const WeftPacket *packet, WeftTime now_ps)
{
    double luck =
        weft_random_fine_share(weft_draw(packet->salt, port, WEFT_DRAW_DEFECT, (uint64_t)now_ps));
    for (WeftIbDefect defect = WEFT_IB_BAD_DISPARITY; defect < WEFT_IB_DEFECT_COUNT; defect++)
        if (luck < injection->chance_up_to[defect])
            return defect;
    return WEFT_IB_SOUND;
}
