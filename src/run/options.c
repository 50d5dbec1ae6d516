#include "run/options.h"

void weft_report_series(void *context, double share_done)
{
    const WeftSeries *series = context;
    if (series->whole.report)
        series->whole.report(series->whole.context,
                             ((double)series->done + share_done) / (double)series->count);
}

void weft_report_as_step(void *context, double share_done)
{
    const WeftSideRun *run = context;
#pragma omp critical(weft_steps)
    weft_report_step(run->steps, run->name, share_done, 1);
}
