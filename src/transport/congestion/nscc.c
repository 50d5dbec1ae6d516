#include "transport/congestion/nscc.h"

/* The gains are stated for 100 Gb/s and a round trip of 12 us, and scale from there. */
static const double reference_bdp_bytes = 150e3, reference_round_trip_ps = 12e6;
/* In packets a round trip. */
static const double proportional_gain = 4, fair_gain = 5, steady_gain = 0.15;
static const double fast_gain = 0.25; /* in bytes for each that is acknowledged */
static const double decrease_gain = 0.8, deepest_decrease = 0.5;
static const double delay_weight = 0.0125; /* of a sample in the mean */
static const double most_bdps = 1.5;
static const double clear_share = 1.0 / 12; /* of the round trip: less delay counts as none */

enum {
    PACKETS_TO_AN_ADJUSTMENT = 8,
    /* Quick adaptation needs so many times the target delay, or a trim; and a flow that achieves
     * less than this part of its largest window. */
    QUICK_TARGETS = 4,
    QUICK_PART = 8,
    /* That a packet waits behind on its way, when spraying fills the links. */
    PACKETS_MET_BY_CHANCE = 16,
    LONGEST_SPACING_TARGETS = 16,
    IDLE_ROUND_TRIPS = 2, /* after which a window says nothing of the network */
};

typedef struct {
    double window_bytes, most_bytes;
    double scale;         /* of the gains */
    double earned_bytes2; /* increase that is not yet in the window, times the window */
    double mean_delay_ps;
    WeftTime base_ps;    /* the least round trip so far */
    WeftTime spacing_ps; /* between full packets; 0 for none */
    WeftTime heard_ps, adjusted_ps, decreased_ps;
    WeftTime period_end_ps;  /* of quick adaptation; 0 before the first */
    uint64_t achieved_bytes; /* in that period */
    uint64_t stale_bytes;    /* that left before the last quick adaptation, and are unanswered */
    uint64_t unadjusted_bytes;
    uint64_t clear_bytes; /* acknowledged in a row with next to no delay */
    bool is_racing, was_trimmed;
} State;

static double bytes_in(WeftThrottle throttle, WeftTime time_ps)
{
    return (double)time_ps / weft_sending_ps(1, throttle.link_bits_per_s);
}

/* On a short path, half a round trip would cover neither the wait for an ACK nor chance queues. */
static void set_base(WeftThrottle throttle, WeftTime base_ps)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    double bdp_bytes = bytes_in(throttle, base_ps);
    double slack_bytes =
        (double)(parameters->packets_to_an_ack + PACKETS_MET_BY_CHANCE) * parameters->mtu_bytes;
    state->base_ps = base_ps;
    state->most_bytes = MAX(most_bdps * bdp_bytes, bdp_bytes + slack_bytes);
}

static void start(WeftThrottle throttle)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    set_base(throttle, parameters->base_round_trip_ps);
    state->window_bytes = state->most_bytes;
    state->scale = bytes_in(throttle, parameters->base_round_trip_ps) / reference_bdp_bytes;
    state->heard_ps = state->adjusted_ps = state->decreased_ps = throttle.now_ps;
}

static void set_window(WeftThrottle throttle, double bytes)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    state->window_bytes = CLAMP(bytes, parameters->mtu_bytes, state->most_bytes);
}

static void hear(WeftThrottle throttle, uint64_t bytes, WeftTime round_trip_ps)
{
    State *state = throttle.state;
    state->heard_ps = throttle.now_ps;
    state->stale_bytes -= MIN(bytes, state->stale_bytes);
    if (round_trip_ps > 0 && round_trip_ps < state->base_ps)
        set_base(throttle, round_trip_ps);
}

static void add_delay(State *state, double delay_ps)
{
    state->mean_delay_ps += delay_weight * (delay_ps - state->mean_delay_ps);
}

/* Under heavy congestion the window drops at once to what the last period delivered, and the bad
 * news of packets that left before then is ignored. True if the signal needs no more. */
static bool adapt_quickly(WeftThrottle throttle, bool is_bad_news, bool is_heavy,
                          uint64_t in_flight_bytes)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    bool is_settled = is_bad_news && state->stale_bytes > 0;
    if (!is_settled && throttle.now_ps > state->period_end_ps) {
        is_settled = state->period_end_ps && (is_heavy || state->was_trimmed) &&
                     (double)state->achieved_bytes < state->most_bytes / QUICK_PART;
        if (is_settled) {
            set_window(throttle, (double)state->achieved_bytes);
            state->stale_bytes = in_flight_bytes;
            state->was_trimmed = false;
        }
        state->achieved_bytes = 0;
        state->period_end_ps = throttle.now_ps + state->base_ps + parameters->target_delay_ps;
    }
    if (is_settled) {
        state->earned_bytes2 = 0;
        state->unadjusted_bytes = 0;
    }
    return is_settled;
}

/* In proportion to the delay that is left to spare; or fast, after a whole window with none. */
static void increase(WeftThrottle throttle, uint64_t bytes, double delay_ps)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    bool is_clear = delay_ps < clear_share * (double)parameters->base_round_trip_ps;
    state->clear_bytes = is_clear ? state->clear_bytes + bytes : 0;
    state->is_racing =
        is_clear && (state->is_racing || (double)state->clear_bytes > state->window_bytes);
    double scaled_bytes = state->scale * (double)bytes;
    if (state->is_racing)
        set_window(throttle, state->window_bytes + fast_gain * scaled_bytes);
    else
        state->earned_bytes2 += proportional_gain / reference_round_trip_ps *
                                parameters->mtu_bytes * scaled_bytes *
                                ((double)parameters->target_delay_ps - delay_ps);
}

/* Once a round trip, by the share of the mean delay that is over the target. */
static void decrease(WeftThrottle throttle)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    double excess_ps = state->mean_delay_ps - (double)parameters->target_delay_ps;
    state->is_racing = false;
    state->clear_bytes = 0;
    if (excess_ps <= 0 || throttle.now_ps - state->decreased_ps <= state->base_ps)
        return;
    double kept = 1 - decrease_gain * excess_ps / state->mean_delay_ps;
    set_window(throttle, state->window_bytes * MAX(kept, deepest_decrease));
    state->decreased_ps = throttle.now_ps;
}

static void adjust_if_due(WeftThrottle throttle)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    double bytes = state->window_bytes;
    bool is_late = throttle.now_ps - state->adjusted_ps > parameters->base_round_trip_ps;
    if (is_late ||
        state->unadjusted_bytes > (uint64_t)PACKETS_TO_AN_ADJUSTMENT * parameters->mtu_bytes) {
        bytes += state->earned_bytes2 / bytes;
        state->earned_bytes2 = 0;
        state->unadjusted_bytes = 0;
    }
    if (is_late) {
        bytes += steady_gain * state->scale * parameters->mtu_bytes;
        state->adjusted_ps = throttle.now_ps;
    }
    set_window(throttle, bytes);
}

/* A mark with little delay is left to the choice of paths. Delay with no mark is that of a queue
 * that has drained since, and counts for little in the mean. */
static void acknowledged(WeftThrottle throttle, WeftAcknowledgement news)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    hear(throttle, news.bytes, news.round_trip_ps);
    state->spacing_ps = state->spacing_ps > state->base_ps ? state->spacing_ps / 2 : 0;
    state->achieved_bytes += news.bytes;
    state->unadjusted_bytes += news.bytes;
    double target_ps = (double)parameters->target_delay_ps, delay_ps = state->mean_delay_ps;
    if (news.round_trip_ps) {
        delay_ps = (double)(news.round_trip_ps - state->base_ps);
        add_delay(state,
                  !news.is_marked && delay_ps > target_ps ? (double)state->base_ps / 4 : delay_ps);
    }
    if (adapt_quickly(throttle, news.is_marked, delay_ps > QUICK_TARGETS * target_ps,
                      news.in_flight_bytes))
        return;
    if (!news.is_marked && delay_ps < target_ps)
        increase(throttle, news.bytes, delay_ps);
    else if (!news.is_marked)
        state->earned_bytes2 +=
            fair_gain * state->scale * parameters->mtu_bytes * (double)news.bytes;
    else if (delay_ps >= target_ps)
        decrease(throttle);
    adjust_if_due(throttle);
}

/* Not in the specification, whose window stops at one packet. Where senders outnumber the packets
 * that a path holds, their trimmed headers would then take much of the link. */
static void space_out(WeftThrottle throttle)
{
    WeftTime target_ps = ((const WeftNsccParameters *)throttle.parameters)->target_delay_ps;
    State *state = throttle.state;
    state->spacing_ps =
        CLAMP(2 * state->spacing_ps, target_ps, LONGEST_SPACING_TARGETS * target_ps);
}

static double pause_after(WeftThrottle throttle, uint32_t bytes G_GNUC_UNUSED)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    return state->spacing_ps ? bytes_in(throttle, state->spacing_ps) / parameters->mtu_bytes - 1
                             : 0;
}

/* A trimmed packet has met a full queue, which holds about a round trip. */
static void lost(WeftThrottle throttle, WeftLossReport loss)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    State *state = throttle.state;
    hear(throttle, loss.bytes, 0);
    if (loss.sign == WEFT_LOSS_TRIM) {
        add_delay(state, (double)parameters->base_round_trip_ps);
        state->was_trimmed = true;
        if (state->window_bytes <= parameters->mtu_bytes && loss.in_flight_bytes == 0)
            space_out(throttle);
        if (adapt_quickly(throttle, true, true, loss.in_flight_bytes))
            return;
    }
    set_window(throttle, state->window_bytes - (double)loss.bytes);
}

/* A whole packet must fit. */
static uint64_t window_bytes(WeftThrottle throttle)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    return (uint64_t)(int64_t)state->window_bytes - parameters->mtu_bytes + 1;
}

static bool has_recovered(WeftThrottle throttle)
{
    const WeftNsccParameters *parameters = throttle.parameters;
    const State *state = throttle.state;
    return state->window_bytes >= state->most_bytes ||
           throttle.now_ps - state->heard_ps >= IDLE_ROUND_TRIPS * parameters->base_round_trip_ps;
}

const WeftCongestionControl weft_nscc = { .state_bytes = sizeof(State),
                                          .start = start,
                                          .sent = pause_after,
                                          .acknowledged = acknowledged,
                                          .lost = lost,
                                          .window_bytes = window_bytes,
                                          .has_recovered = has_recovered };
