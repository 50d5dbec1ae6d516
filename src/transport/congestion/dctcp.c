#include "transport/congestion/dctcp.h"

#include <math.h>

typedef struct {
    double window_bytes, threshold_bytes; /* below the second it is in slow start */
    double alpha;
    uint64_t acked_bytes;            /* ever */
    uint64_t round_start, round_end; /* by that count: the window being observed */
    uint64_t marked_bytes;           /* in that round */
    uint64_t cut_end; /* what was in flight at the latest cut is acknowledged by here */
} State;

static double first_window_bytes(WeftThrottle throttle)
{
    const WeftDctcpParameters *parameters = throttle.parameters;
    return (double)parameters->round_trip_ps / weft_sending_ps(1, throttle.link_bits_per_s);
}

static void start(WeftThrottle throttle)
{
    *(State *)throttle.state = (State){ .window_bytes = first_window_bytes(throttle), .alpha = 1 };
}

static void cut(WeftThrottle throttle, double share, uint64_t unacked_bytes)
{
    const WeftDctcpParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    if (state->acked_bytes < state->cut_end)
        return;
    state->window_bytes = fmax(state->window_bytes * (1 - share), parameters->mtu_bytes);
    state->threshold_bytes = state->window_bytes;
    state->cut_end = state->acked_bytes + unacked_bytes + 1;
}

static void observe(const WeftDctcpParameters *parameters, State *state, WeftAcknowledgement news)
{
    state->acked_bytes += news.bytes;
    state->marked_bytes += news.is_marked ? news.bytes : 0;
    if (state->acked_bytes <= state->round_end)
        return;
    double share = (double)state->marked_bytes / (double)(state->acked_bytes - state->round_start);
    state->alpha += parameters->gain * (share - state->alpha);
    state->marked_bytes = 0;
    state->round_start = state->acked_bytes;
    state->round_end = state->acked_bytes + news.in_flight_bytes;
}

static void acknowledged(WeftThrottle throttle, WeftAcknowledgement news)
{
    const WeftDctcpParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    observe(parameters, state, news);
    bool was_full =
        (double)(news.in_flight_bytes + news.bytes) >= state->window_bytes - parameters->mtu_bytes;
    if (news.is_marked)
        cut(throttle, state->alpha / 2, news.in_flight_bytes);
    else if (was_full && state->window_bytes < state->threshold_bytes)
        state->window_bytes += (double)news.bytes;
    else if (was_full)
        state->window_bytes += (double)news.bytes * parameters->mtu_bytes / state->window_bytes;
}

static void lost(WeftThrottle throttle, WeftLossReport loss)
{
    const WeftDctcpParameters *parameters = throttle.parameters;
    cut(throttle, 0.5, loss.in_flight_bytes + loss.bytes);
    if (loss.sign == WEFT_LOSS_TIMEOUT)
        ((State *)throttle.state)->window_bytes = parameters->mtu_bytes;
}

static uint64_t window_bytes(WeftThrottle throttle)
{
    return (uint64_t)((const State *)throttle.state)->window_bytes;
}

static bool has_recovered(WeftThrottle throttle)
{
    return ((const State *)throttle.state)->window_bytes >= first_window_bytes(throttle);
}

const WeftCongestionControl weft_dctcp = { .state_bytes = sizeof(State),
                                           .start = start,
                                           .acknowledged = acknowledged,
                                           .lost = lost,
                                           .window_bytes = window_bytes,
                                           .has_recovered = has_recovered };
