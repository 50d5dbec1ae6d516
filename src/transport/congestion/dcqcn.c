#include "transport/congestion/dcqcn.h"

#include <math.h>

enum {
    /* F: the ticks of fast recovery, and then of additive increase. As on adapters, the timer alone
     * leads on to hyper increase, so there is no byte counter. That stage adds one more increase at
     * each tick. */
    STAGE_TICKS = 5,
    /* QCN too keeps a target within so many times the rate. */
    MOST_TARGET_RATES = 32,
    /* The window shrinks with the rate, once that is below the link's over this. */
    WINDOW_RATES = 3,
};

/* A rate so near the link's is taken for it. */
static const double full_rate = 0.999;

typedef struct {
    double rate, target; /* as shares of the link's */
    double alpha;
    WeftTime tick_ps, cut_ps; /* the latest of each */
    uint32_t ticks;           /* since that cut */
} State;

static void start(WeftThrottle throttle)
{
    *(State *)throttle.state = (State){ .rate = 1, .target = 1, .alpha = 1 };
}

static void tick(const WeftDcqcnParameters *parameters, State *state)
{
    uint32_t ticks = ++state->ticks;
    uint32_t increases =
        ticks > 2 * STAGE_TICKS ? 1 + ticks - 2 * STAGE_TICKS : ticks > STAGE_TICKS;
    state->target = fmin(state->target + parameters->increase * increases, 1);
    state->rate = (state->rate + state->target) / 2;
    if (state->rate >= full_rate)
        state->rate = 1;
    state->alpha *= 1 - parameters->gain;
    state->tick_ps += parameters->timer_ps;
}

static bool is_tick_due(WeftThrottle throttle)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    return state->rate < 1 && throttle.now_ps - state->tick_ps >= parameters->timer_ps;
}

static void cut(WeftThrottle throttle)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    /* Back at the full rate, the limiter is released, and the next notice finds it as new. */
    if (state->rate == 1)
        start(throttle);
    /* As on adapters, cuts with no raise between them keep their target. Or else the marks of a
     * long queue, which go on until it has drained, would leave nothing to come back to. */
    *state = (State){ .rate = fmax(state->rate * (1 - state->alpha / 2), parameters->least_rate),
                      .target = state->ticks ? state->rate
                                             : fmin(state->target, MOST_TARGET_RATES * state->rate),
                      .alpha = state->alpha + parameters->gain * (1 - state->alpha),
                      .tick_ps = throttle.now_ps,
                      .cut_ps = throttle.now_ps };
}

/* A packet that is dropped brings no notice, so its loss stands for one. */
static void lost(WeftThrottle throttle, WeftLossReport loss G_GNUC_UNUSED)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    if (state->rate == 1 || throttle.now_ps - state->cut_ps >= parameters->timer_ps)
        cut(throttle);
}

/* A busy connection's timer ticks no faster than its packets leave, as in DCQCN+ (Gao et al., ICNP
 * 2018). Among many senders it hears so seldom that the timer would undo every cut. */
static double sent(WeftThrottle throttle, uint32_t bytes G_GNUC_UNUSED)
{
    State *state = throttle.state;
    if (is_tick_due(throttle)) {
        tick(throttle.parameters, state);
        if (is_tick_due(throttle))
            state->tick_ps = throttle.now_ps;
    }
    return 1 / state->rate - 1;
}

static uint64_t window_bytes(WeftThrottle throttle)
{
    const WeftDcqcnParameters *parameters = throttle.parameters;
    return (uint64_t)((double)parameters->window_bytes *
                      fmin(1, WINDOW_RATES * ((const State *)throttle.state)->rate));
}

static bool has_recovered(WeftThrottle throttle)
{
    State *state = throttle.state;
    while (is_tick_due(throttle))
        tick(throttle.parameters, state);
    return state->rate == 1;
}

const WeftCongestionControl weft_dcqcn = { .state_bytes = sizeof(State),
                                           .start = start,
                                           .sent = sent,
                                           .window_bytes = window_bytes,
                                           .notice = cut,
                                           .lost = lost,
                                           .has_recovered = has_recovered };
