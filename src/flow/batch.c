#include "flow/batch.h"

#include <math.h>

enum {
    /* Each change pays for so much work. While sharing costs no more, nothing waits. */
    LEGS_A_CHANGE = 24,
    FREE_LEGS = 512,
    /* A larger sharing is put off twice as long. */
    MANY_LEGS = 1 << 18,
};

/* How long changes may wait: of their streams' typical length, and of any one's. */
static const double patience = 1.0 / 32, longest_patience = 1.0 / 4;

WeftBatch weft_batch_after(size_t leg_count)
{
    return (WeftBatch){ .due_ps = WEFT_NEVER,
                        .latest_due_ps = WEFT_NEVER,
                        .unpaid_legs = (double)leg_count - FREE_LEGS,
                        .patience = leg_count > MANY_LEGS ? 2 * patience : patience };
}

static WeftTime after(WeftTime start_ps, double length_ps)
{
    return start_ps + (WeftTime)fmin(length_ps, (double)WEFT_END_OF_TIME);
}

void weft_batch_add(WeftBatch *batch, WeftTime now_ps, double length_ps)
{
    batch->unpaid_legs -= LEGS_A_CHANGE;
    if (batch->unpaid_legs <= 0 || !isfinite(length_ps) || length_ps < 1) {
        batch->due_ps = batch->latest_due_ps = now_ps;
        return;
    }
    if (batch->count++ == 0)
        batch->first_ps = now_ps;
    batch->haste += 1 / length_ps;
    WeftTime own_ps = after(now_ps, longest_patience * length_ps);
    WeftTime typical_ps = after(batch->first_ps, batch->patience * batch->count / batch->haste);
    batch->latest_due_ps = MIN(batch->latest_due_ps, own_ps);
    batch->due_ps = CLAMP(typical_ps, now_ps, batch->latest_due_ps);
}
