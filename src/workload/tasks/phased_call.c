#include "workload/tasks/phased_call.h"

#include "workload/tasks/state.h"

static const WeftCollective *collective_of(const WeftExecution *execution, const WeftMessage *part)
{
    return execution->plan->collectives[part->envelope.subject];
}

uint32_t weft_phased_rank_count(const WeftExecution *execution, const WeftMessage *part)
{
    const WeftTaskGraph *graph = execution->plan->graph;
    return graph->communicators[graph->calls[part->envelope.subject].communicator].size;
}

uint64_t weft_phased_instance(const WeftMessage *part)
{
    return (uint64_t)part->envelope.subject * WEFT_INSTANCE_COUNT + part->envelope.instance;
}

const void *weft_phased_shape(const WeftExecution *execution, const WeftMessage *part)
{
    return collective_of(execution, part);
}

bool weft_phased_fill(const WeftExecution *execution, const WeftMessage *part, uint32_t index,
                      WeftPhase *phase)
{
    const WeftCollective *collective = collective_of(execution, part);
    weft_phase_empty(phase);
    return collective->algorithm->phase(collective, index, phase);
}

bool weft_is_phased(const WeftTaskHost *host, uint32_t index)
{
    if (!host->execution->carriage.takes_flows)
        return false;
    const WeftTaskPlan *plan = host->execution->plan;
    const WeftCollective *collective = plan->collectives[host->graph->tasks[index].call];
    bool is_alone = !plan->is_application && host->graph->repeats == 1;
    return weft_collective_has_phases(collective) &&
           (is_alone || !collective->algorithm->abridged_step);
}

void weft_phased_begin(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    WeftEnvelope envelope = { .kind = WEFT_MAIL_PART,
                              .instance =
                                  host->execution->ranks[task->rank].repeat % WEFT_INSTANCE_COUNT,
                              .subject = task->call,
                              .object = index };
    WeftParcel *part = weft_parcel_new(0, WEFT_GO_FIRST, NULL);
    part->message = (WeftMessage){ .created_ps = host->now_ps,
                                   .source = host->number,
                                   .destination = host->number,
                                   .envelope = envelope,
                                   .addressing = WEFT_IN_PHASES };
    weft_mail_post(host, part);
}

void weft_phased_finish(WeftTaskHost *host, uint32_t index)
{
    host->end_ps = host->now_ps;
    host->counts->collectives += host->graph->positions[index] == 0;
    weft_task_finish(host, index);
}
