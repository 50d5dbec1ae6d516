#include "machines/ethernet/roce_congestion.h"

#include "config/declaring.h"
#include "transport/congestion/dcqcn.h"
#include "transport/congestion/dctcp.h"

#include <math.h>

/* Those of DCQCN were chosen on incasts of 2 to 128 senders. */
enum {
    /* A sender must hear of congestion about as often as it raises its rate. */
    DCQCN_TIMER_FRAMES = 128,
    DCQCN_CNPS_A_TIMER = 4,
    DCQCN_LEAST_MARKED_FRAMES = 32,
    DCQCN_ALL_MARKED_FRAMES = 128,
    DCTCP_MARKED_FRAMES = 16,
};

static const double dcqcn_probability = 0.1;
static const double dctcp_gain = 1.0 / 16;

WEFT_CHOICES(weft_roce_congestion_at, "dcqcn", "dctcp", "none");

static WeftTime time_or(const WeftSettings *settings, const char *key, WeftTime auto_ps)
{
    return weft_settings_is_auto(settings, key) ? auto_ps : weft_settings_time_ps(settings, key);
}

static double slowest_host_bits_per_s(const WeftEthernetPlan *plan)
{
    double bits_per_s = INFINITY;
    for (uint32_t host = 0; host < plan->fabric->host_count; host++)
        bits_per_s = fmin(bits_per_s, plan->network->full_load_bits_per_s[host]);
    return bits_per_s;
}

/* One flow can fill its path, and a queue up to where all is marked. */
static uint64_t dcqcn_window_bytes(const WeftEthernetPlan *plan)
{
    if (!weft_settings_is_auto(plan->settings, "roce.dcqcn.window"))
        return weft_settings_bytes(plan->settings, "roce.dcqcn.window");
    WeftThreshold window = { DCQCN_ALL_MARKED_FRAMES * plan->switches.frame_bytes,
                             3 * plan->round_trip_ps };
    return weft_threshold_bytes(window, plan->network->fastest_bits_per_s);
}

static void plan_dcqcn(WeftEthernetPlan *plan)
{
    const WeftSettings *settings = plan->settings;
    uint32_t frame_bytes = plan->switches.frame_bytes;
    double frames_ps =
        weft_sending_ps(DCQCN_TIMER_FRAMES * frame_bytes, slowest_host_bits_per_s(plan));
    WeftDcqcnParameters parameters = {
        .timer_ps =
            time_or(settings, "roce.dcqcn.timer", MAX(llround(frames_ps), 2 * plan->round_trip_ps)),
        .gain = weft_settings_real(settings, "roce.dcqcn.gain"),
        .increase = weft_settings_real(settings, "roce.dcqcn.increase"),
        .least_rate = weft_settings_real(settings, "roce.dcqcn.least_rate"),
        .window_bytes = dcqcn_window_bytes(plan),
    };
    plan->congestion_parameters = g_memdup2(&parameters, sizeof parameters);
    plan->adapters->congestion = &weft_dcqcn;
    plan->adapters->notice_gap_ps =
        time_or(settings, "roce.dcqcn.cnp_gap", parameters.timer_ps / DCQCN_CNPS_A_TIMER);
    plan->switches.marking = (WeftMarking){
        { DCQCN_LEAST_MARKED_FRAMES * frame_bytes, plan->round_trip_ps / 2 },
        { DCQCN_ALL_MARKED_FRAMES * frame_bytes, 2 * plan->round_trip_ps },
        dcqcn_probability,
    };
}

static void plan_dctcp(WeftEthernetPlan *plan)
{
    WeftDctcpParameters parameters = { plan->adapters->mtu_bytes, plan->round_trip_ps, dctcp_gain };
    plan->congestion_parameters = g_memdup2(&parameters, sizeof parameters);
    plan->adapters->congestion = &weft_dctcp;
    plan->adapters->packets_to_an_ack = 1;
    /* Above Alizadeh et al.'s bound for a busy link, a seventh of the round trip. */
    WeftThreshold step = { DCTCP_MARKED_FRAMES * plan->switches.frame_bytes,
                           plan->round_trip_ps / 4 };
    plan->switches.marking = (WeftMarking){ step, step, 1 };
}

void weft_roce_plan_congestion(WeftEthernetPlan *plan)
{
    static void (*const planners[])(WeftEthernetPlan *) = { plan_dcqcn, plan_dctcp };
    size_t choice = weft_settings_choice(plan->settings, "roce.congestion");
    if (choice < G_N_ELEMENTS(planners))
        planners[choice](plan);
}
