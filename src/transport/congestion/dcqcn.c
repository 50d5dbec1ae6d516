#include "transport/congestion/dcqcn.h"

#include <math.h>

enum {
    /* F: the ticks of fast recovery, and then of additive increase. As on adapters, the timer alone
     * leads on to hyper increase, so there is no byte counter. */
    STAGE_TICKS = 5,
    HYPER_INCREASES = 10,
};

/* A rate so near the link's is taken for it. */
static const double full_rate = 0.999;

typedef struct {
    double rate, target; /* as shares of the link's; 0 before the first cut */
    double alpha;
    WeftTime tick_ps, cut_ps; /* the latest of each */
    uint32_t ticks;           /* since that cut */
} State;

static void tick(const WeftDcqcnParameters *parameters, State *state)
{
    uint32_t stage = state->ticks++ / STAGE_TICKS;
    if (stage > 0)
        state->target =
            fmin(state->target + parameters->increase * (stage > 1 ? HYPER_INCREASES : 1), 1);
    state->rate = (state->rate + state->target) / 2;
    if (state->rate >= full_rate)
        state->rate = 1;
    state->alpha *= 1 - parameters->gain;
    state->tick_ps += parameters->timer_ps;
}

/* Back at the full rate, the limiter is released, and the next notice finds it as new. */
static State *catch_up(WeftThrottle throttle)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    while (state->rate > 0 && state->rate < 1 &&
           throttle.now_ps - state->tick_ps >= parameters->timer_ps)
        tick(parameters, state);
    return state;
}

static void cut(WeftThrottle throttle)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    State *state = catch_up(throttle);
    if (state->rate == 0 || state->rate == 1)
        state->rate = state->alpha = 1;
    *state = (State){ .rate = fmax(state->rate * (1 - state->alpha / 2), parameters->least_rate),
                      .target = state->rate,
                      .alpha = state->alpha + parameters->gain * (1 - state->alpha),
                      .tick_ps = throttle.now_ps,
                      .cut_ps = throttle.now_ps };
}

/* A packet that is dropped brings no notice, so its loss stands for one. */
static void lost(WeftThrottle throttle, WeftLossReport loss G_GNUC_UNUSED)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    if (state->rate == 0 || throttle.now_ps - state->cut_ps >= parameters->timer_ps)
        cut(throttle);
}

static double sent(WeftThrottle throttle, uint32_t bytes G_GNUC_UNUSED)
{
    return 1 / catch_up(throttle)->rate - 1;
}

static bool has_recovered(WeftThrottle throttle)
{
    return catch_up(throttle)->rate == 1;
}

const WeftCongestionControl weft_dcqcn = { .state_bytes = sizeof(State),
                                           .sent = sent,
                                           .notice = cut,
                                           .lost = lost,
                                           .has_recovered = has_recovered };
