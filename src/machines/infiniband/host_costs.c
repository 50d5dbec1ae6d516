#include "machines/infiniband/host_costs.h"

#include "workload/tasks/state.h"

#include <math.h>

#define FITTED_LINK_PS (10 * WEFT_PS_PER_NS)

typedef struct WeftIbHostCosts {
    WeftTime gap_ps, fetch_ps, rendezvous_ps, handshake_ps;
    uint64_t inline_bytes, eager_bytes;
    double copy_ps_a_byte, bus_ps_a_byte;
} WeftIbHostCosts;

static double ps_a_byte(const WeftSettings *settings, const char *rate_key)
{
    return weft_settings_is_auto(settings, rate_key)
               ? 0
               : weft_sending_ps(1, weft_settings_bits_per_s(settings, rate_key));
}

/* What a request, its answer and the final notice take across one switch, where the costs are
 * fitted. */
static WeftTime handshake_ps(const WeftSettings *settings)
{
    WeftTime one_way_ps = 2 * (weft_settings_time_ps(settings, "host.delay") + FITTED_LINK_PS) +
                          weft_settings_time_ps(settings, "switch.delay");
    return 2 * one_way_ps + weft_settings_time_ps(settings, "infiniband.host.gap");
}

WeftIbHostCosts *weft_ib_host_costs_new(const WeftSettings *settings)
{
    WeftIbHostCosts *costs = g_new(WeftIbHostCosts, 1);
    *costs = (WeftIbHostCosts){
        .gap_ps = weft_settings_time_ps(settings, "infiniband.host.gap"),
        .fetch_ps = weft_settings_time_ps(settings, "infiniband.host.fetch_delay"),
        .rendezvous_ps = weft_settings_time_ps(settings, "infiniband.host.rendezvous_delay"),
        .handshake_ps = handshake_ps(settings),
        .inline_bytes = weft_settings_bytes(settings, "infiniband.host.inline_size"),
        .eager_bytes = weft_settings_bytes(settings, "infiniband.host.eager_size"),
        .copy_ps_a_byte = ps_a_byte(settings, "infiniband.host.copy_rate"),
        .bus_ps_a_byte = ps_a_byte(settings, "host.rate"),
    };
    return costs;
}

WeftTime weft_ib_send_delay_ps(const WeftIbPlan *plan, WeftIbVerb verb, const WeftMessage *message)
{
    const WeftIbHostCosts *costs = plan->host_costs;
    WeftTime delay_ps = message->bytes > costs->inline_bytes ? costs->fetch_ps : 0;
    /* RDMA goes from registered memory to a known address, with no library between. */
    if (verb >= WEFT_IB_VERB_WRITE)
        return delay_ps;
    /* The rest of a long message moves while its first part is on the wire. */
    delay_ps += (WeftTime)((double)MIN(message->bytes, costs->eager_bytes) * costs->copy_ps_a_byte);
    if (message->bytes <= costs->eager_bytes)
        return delay_ps;
    delay_ps += costs->rendezvous_ps;
    /* The fitted costs include a handshake, and this message has already sent its own. */
    return message->envelope.kind == WEFT_MAIL_DATA ? MAX(delay_ps - costs->handshake_ps, 0)
                                                    : delay_ps;
}

WeftTime weft_ib_message_gap_ps(const WeftIbPlan *plan, uint64_t message_bytes)
{
    const WeftIbHostCosts *costs = plan->host_costs;
    if (costs->gap_ps == 0)
        return 0;
    /* LogGP's g + kG. The limit, far beyond any run, keeps sums of times from overflowing. */
    return costs->gap_ps + (WeftTime)fmin((double)message_bytes * costs->bus_ps_a_byte, 0x1p61);
}
