#include "engine/pace.h"

enum {
    /* Several of the scheduler's slices. */
    BOUT_US = 20000,
    /* So a trial of the slower way costs at most a few percent. */
    BOUTS_A_TRIAL = 24,
};

/* One unlucky bout is not to undo the evidence of many. */
static const double newest_weight = 0.3;

int64_t weft_pace_bout_left_us(const WeftPace *pace)
{
    return BOUT_US - pace->spent_us;
}

static void end_bout(WeftPace *pace)
{
    double rate = (double)pace->events / (double)pace->spent_us;
    double *own = &pace->events_per_us[pace->is_alone];
    *own = pace->is_trial || *own == 0 ? rate : *own + newest_weight * (rate - *own);
    pace->until_trial_us =
        pace->is_trial ? BOUTS_A_TRIAL * pace->spent_us : pace->until_trial_us - pace->spent_us;
    bool is_slower = *own < pace->events_per_us[!pace->is_alone];
    pace->is_trial = pace->until_trial_us <= 0 || (is_slower && !pace->is_trial);
    pace->is_alone ^= is_slower || pace->is_trial;
    pace->events = 0;
    pace->spent_us = 0;
}

void weft_pace_record(WeftPace *pace, uint64_t events, int64_t spent_us)
{
    pace->events += events;
    pace->spent_us += spent_us;
    if (pace->spent_us >= BOUT_US)
        end_bout(pace);
}
