#include "machines/infiniband/adapter/pacing.h"

#include <math.h>

/* Each of n senders to one port is marked once in 2n packet times at best. The timer must be slower
 * than that, or it undoes the marks. */
static const double timer_packets = 400;
/* Fine steps for two senders, and a 490th of the link at the usual limit. */
static const double usual_growth = 1.05;

static WeftTime usual_timer_ps(const WeftIbPlan *plan, uint32_t mtu_bytes)
{
    double slowest_bits_per_s = INFINITY;
    for (uint32_t host = 0; host < plan->fabric->host_count; host++)
        slowest_bits_per_s = fmin(slowest_bits_per_s, plan->network->full_load_bits_per_s[host]);
    return llround(timer_packets * weft_sending_ps(mtu_bytes, slowest_bits_per_s));
}

WeftIbThrottle weft_ib_plan_throttle(const WeftIbPlan *plan, uint32_t mtu_bytes)
{
    const WeftSettings *settings = plan->settings;
    bool is_linear = !weft_settings_is_auto(settings, "infiniband.cct_step");
    return (WeftIbThrottle){
        .increase = (uint32_t)weft_settings_count(settings, "infiniband.ccti_increase"),
        .limit = (uint32_t)weft_settings_count(settings, "infiniband.ccti_limit"),
        .timer_ps = weft_settings_is_auto(settings, "infiniband.ccti_timer")
                        ? usual_timer_ps(plan, mtu_bytes)
                        : weft_settings_time_ps(settings, "infiniband.ccti_timer"),
        .step = is_linear ? weft_settings_real(settings, "infiniband.cct_step") : 0,
        .growth = is_linear ? 1 : usual_growth,
    };
}

/* In packet times. The cap keeps a high limit from overflowing the clock. */
static double table_entry(const WeftIbThrottle *throttle, uint32_t index)
{
    return throttle->step * index + fmin(pow(throttle->growth, index), 1e6) - 1;
}

/* The timer runs freely, so its ticks can be counted when they matter. Adapters do not tick
 * together, or all would speed up at once. */
uint32_t weft_ib_ccti(const WeftIbAdapter *adapter, const WeftIbQp *qp)
{
    if (qp->ccti == 0)
        return 0;
    WeftTime timer_ps = adapter->plan->adapters->throttle.timer_ps;
    WeftTime phase_ps = (WeftTime)(fmod(adapter->host * (G_SQRT2 - 1), 1) * (double)timer_ps);
    WeftTime ticks = (adapter->now_ps + phase_ps) / timer_ps - (qp->ccti_ps + phase_ps) / timer_ps;
    return ticks < qp->ccti ? qp->ccti - (uint32_t)ticks : 0;
}

void weft_ib_take_becn(WeftIbAdapter *adapter, WeftIbQp *qp)
{
    const WeftIbThrottle *throttle = &adapter->plan->adapters->throttle;
    uint32_t raised = weft_ib_ccti(adapter, qp) + throttle->increase;
    qp->ccti = MIN(raised, throttle->limit);
    qp->ccti_ps = adapter->now_ps;
    adapter->counts.becns++;
}

WeftTime weft_ib_packet_gap_ps(const WeftIbAdapter *adapter, const WeftIbQp *qp, uint32_t bytes)
{
    double static_bits_per_s = qp->profile->attributes.static_bits_per_s;
    if (static_bits_per_s == 0 && qp->ccti == 0)
        return 0;
    const WeftIbPlan *plan = adapter->plan;
    double bits_per_s = plan->network->bits_per_s[weft_host_port(plan->fabric, adapter->host)];
    /* In packet times. A ratio that is whole but for rounding must not cost one more. */
    double delay = static_bits_per_s > 0 ? ceil(bits_per_s / static_bits_per_s - 1e-3) - 1 : 0;
    delay = fmax(delay, table_entry(&plan->adapters->throttle, weft_ib_ccti(adapter, qp)));
    return delay > 0 ? llround((1 + delay) * weft_sending_ps(bytes, bits_per_s)) : 0;
}
