#include "transport/congestion/cct.h"

#include <math.h>

typedef struct {
    uint32_t index;
    WeftTime since_ps; /* when that was right */
} State;

/* The timer runs freely, so its ticks can be counted when they matter. Adapters do not tick
 * together, or all would speed up at once. */
static uint32_t index_now(WeftThrottle throttle)
{
    const State *state = throttle.state;
    WeftTime timer_ps = ((const WeftCctParameters *)throttle.parameters)->timer_ps;
    WeftTime phase_ps = (WeftTime)(fmod(throttle.host * (G_SQRT2 - 1), 1) * (double)timer_ps);
    WeftTime ticks =
        (throttle.now_ps + phase_ps) / timer_ps - (state->since_ps + phase_ps) / timer_ps;
    return ticks < state->index ? state->index - (uint32_t)ticks : 0;
}

static void notice(WeftThrottle throttle)
{
    const WeftCctParameters *table = throttle.parameters;
    uint32_t raised = index_now(throttle) + table->increase;
    *(State *)throttle.state = (State){ MIN(raised, table->limit), throttle.now_ps };
}

/* The cap keeps a high limit from overflowing the clock. */
static double table_entry(WeftThrottle throttle, uint32_t bytes G_GNUC_UNUSED)
{
    const WeftCctParameters *table = throttle.parameters;
    uint32_t index = index_now(throttle);
    return table->step * index + fmin(pow(table->growth, index), 1e6) - 1;
}

static bool has_recovered(WeftThrottle throttle)
{
    return index_now(throttle) == 0;
}

const WeftCongestionControl weft_cct = { .state_bytes = sizeof(State),
                                         .notice = notice,
                                         .sent = table_entry,
                                         .has_recovered = has_recovered };
