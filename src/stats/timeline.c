#include "stats/timeline.h"

WeftTime weft_timeline_step_ps(WeftTime end_ps)
{
    WeftTime step_ps = 10 * WEFT_PS_PER_NS;
    while (step_ps <= (end_ps - 1) / WEFT_TIMELINE_STEPS)
        step_ps *= 2;
    return step_ps;
}

void weft_timeline_coarsen(WeftTimeline *timeline, WeftTime step_ps)
{
    if (timeline->step_ps == 0)
        timeline->step_ps = step_ps;
    uint64_t *amounts = timeline->amounts;
    for (; timeline->step_ps < step_ps; timeline->step_ps *= 2)
        for (size_t i = 0; i < WEFT_TIMELINE_STEPS; i++)
            amounts[i] = i < WEFT_TIMELINE_STEPS / 2 ? amounts[2 * i] + amounts[2 * i + 1] : 0;
}

void weft_timeline_record(WeftTimeline *timeline, WeftTime step_ps, WeftTime time_ps,
                          uint64_t total)
{
    if (total == timeline->total)
        return;
    weft_timeline_coarsen(timeline, step_ps);
    timeline->amounts[time_ps / timeline->step_ps] += total - timeline->total;
    timeline->total = total;
}
