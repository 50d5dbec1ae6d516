#include "workload/training/step_times.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SHOWN_STAGES = 8,
    TIMELINE_GRAINS = 1000,
};

typedef struct {
    const WeftTaskGraph *graph;
    const WeftTaskSpan *spans;
    uint32_t *cursors; /* of each rank: its computations from this task on lie later in the path */
} Walk;

static uint32_t *new_absences(uint32_t count)
{
    size_t bytes = (count + 1ul) * sizeof(uint32_t);
    return memset(g_malloc(bytes), 0xff, bytes);
}

/* Of each call, the task that began last. */
static uint32_t *find_last_joiners(const WeftTaskGraph *graph, const WeftTaskSpan *spans)
{
    uint32_t *joiners = new_absences(graph->call_count);
    for (uint32_t i = 0; i < graph->task_count; i++) {
        if (graph->tasks[i].kind != WEFT_TASK_COLLECTIVE)
            continue;
        uint32_t *last = &joiners[graph->tasks[i].call];
        if (*last == WEFT_NONE || spans[i].begin_ps > spans[*last].begin_ps)
            *last = i;
    }
    return joiners;
}

/* Of each task, the prerequisite that finished last. */
static uint32_t *find_releasers(const WeftTaskGraph *graph, const WeftTaskSpan *spans)
{
    uint32_t *releasers = new_absences(graph->task_count);
    for (uint32_t i = 0; i < graph->task_count; i++)
        for (uint32_t edge = graph->effects.first[i]; edge < graph->effects.first[i + 1]; edge++) {
            uint32_t *last = &releasers[graph->effects.edges[edge].target];
            if (*last == WEFT_NONE || spans[i].end_ps > spans[*last].end_ps)
                *last = i;
        }
    return releasers;
}

/* The task whose beginning let this one do its work: itself, or another rank's part in its call. */
static uint32_t starter_of(const WeftTaskGraph *graph, const WeftTaskSpan *spans,
                           const uint32_t *joiners, uint32_t task)
{
    if (graph->tasks[task].kind != WEFT_TASK_COLLECTIVE)
        return task;
    uint32_t last = joiners[graph->tasks[task].call];
    WeftTime joined_ps = spans[last].begin_ps;
    return joined_ps > spans[task].begin_ps && joined_ps <= spans[task].end_ps ? last : task;
}

/* Each stretch must lie before those asked about so far. */
static double computed_ps(const Walk *walk, uint32_t rank, WeftTaskSpan stretch)
{
    WeftTime sum_ps = 0;
    uint32_t *cursor = &walk->cursors[rank];
    for (; *cursor > walk->graph->first_task[rank]; --*cursor) {
        if (walk->graph->tasks[*cursor - 1].kind != WEFT_TASK_COMPUTE)
            continue;
        WeftTaskSpan own = walk->spans[*cursor - 1];
        sum_ps += MAX(MIN(own.end_ps, stretch.end_ps) - MAX(own.begin_ps, stretch.begin_ps), 0);
        if (own.begin_ps < stretch.begin_ps)
            break;
    }
    return (double)sum_ps;
}

static uint32_t last_to_end(const WeftTaskGraph *graph, const WeftTaskSpan *spans)
{
    uint32_t last = 0;
    for (uint32_t i = 1; i < graph->task_count; i++)
        if (spans[i].end_ps > spans[last].end_ps)
            last = i;
    return last;
}

/* Computation on the path beyond a mean GPU's is that of stages which the others waited for: the
 * bubble. If it has less, others computed during some of its delays, which count for that less. */
static void settle_computing(WeftStepTimes *times, const WeftTraining *training, double busy_ps)
{
    bool has_stages = training->split.pipeline > 1;
    times->computing_ps = has_stages ? fmin(training->computing_ps, times->step_ps) : busy_ps;
    times->bubble_ps = fmax(busy_ps - times->computing_ps, 0);
    if (busy_ps >= times->computing_ps)
        return;
    double share = (times->step_ps - times->computing_ps) / (times->step_ps - busy_ps);
    times->straggler_ps *= share;
    for (size_t kind = 0; kind < WEFT_COMMUNICATION_KINDS; kind++)
        times->exposed_ps[kind] *= share;
}

/* Communication on the path is exposed only while its rank computes nothing. */
static WeftStepTimes follow_path(const WeftTraining *training, const WeftTaskSpan *spans,
                                 const uint32_t *joiners)
{
    const WeftTaskGraph *graph = training->graph;
    g_autofree uint32_t *releasers = find_releasers(graph, spans);
    g_autofree uint32_t *cursors =
        g_memdup2(graph->first_task + 1, graph->rank_count * sizeof *cursors);
    Walk walk = { graph, spans, cursors };
    WeftStepTimes times = { 0 };
    double busy_ps = 0;
    for (uint32_t task = last_to_end(graph, spans), starter; task != WEFT_NONE;
         task = releasers[starter]) {
        starter = starter_of(graph, spans, joiners, task);
        WeftTaskSpan stretch = { spans[starter].begin_ps, spans[task].end_ps };
        uint32_t rank = graph->tasks[task].rank, purpose = training->purposes->data[task];
        double length_ps = (double)(stretch.end_ps - stretch.begin_ps);
        double own_ps = computed_ps(&walk, rank, stretch);
        double usual_ps =
            own_ps / (weft_is_straggler(training, rank) ? training->straggler_factor : 1);
        if (purpose < WEFT_COMMUNICATION_KINDS)
            times.exposed_ps[purpose] += length_ps - own_ps;
        busy_ps += usual_ps;
        times.straggler_ps += own_ps - usual_ps;
        times.step_ps += length_ps;
        times.start_ps = stretch.begin_ps;
    }
    settle_computing(&times, training, busy_ps);
    return times;
}

static int by_beginning(const void *first, const void *second)
{
    const WeftTaskSpan *a = first, *b = second;
    return (a->begin_ps > b->begin_ps) - (a->begin_ps < b->begin_ps);
}

static void close_gaps(GArray *list, double grain_ps)
{
    g_array_sort(list, by_beginning);
    WeftTaskSpan *spans = (WeftTaskSpan *)(void *)list->data;
    guint count = 0;
    for (guint i = 0; i < list->len; i++)
        if (count > 0 && (double)(spans[i].begin_ps - spans[count - 1].end_ps) < grain_ps)
            spans[count - 1].end_ps = MAX(spans[count - 1].end_ps, spans[i].end_ps);
        else
            spans[count++] = spans[i];
    g_array_set_size(list, count);
}

static WeftRankTimeline timeline_of(const WeftTraining *training, const WeftTaskSpan *spans,
                                    const uint32_t *joiners, const WeftStepTimes *times,
                                    uint32_t rank)
{
    const WeftTaskGraph *graph = training->graph;
    WeftRankTimeline timeline = { .rank = rank };
    for (size_t i = 0; i < WEFT_PURPOSE_COUNT; i++)
        timeline.spans[i] = g_array_new(false, false, sizeof(WeftTaskSpan));
    for (uint32_t task = graph->first_task[rank]; task < graph->first_task[rank + 1]; task++) {
        WeftTime begin_ps = spans[starter_of(graph, spans, joiners, task)].begin_ps;
        WeftTaskSpan span = { MAX(begin_ps - times->start_ps, 0),
                              spans[task].end_ps - times->start_ps };
        if (span.end_ps > span.begin_ps)
            g_array_append_val(timeline.spans[training->purposes->data[task]], span);
    }
    for (size_t i = 0; i < WEFT_PURPOSE_COUNT; i++)
        close_gaps(timeline.spans[i], times->step_ps / TIMELINE_GRAINS);
    return timeline;
}

static void clear_timeline(void *timeline)
{
    for (size_t i = 0; i < WEFT_PURPOSE_COUNT; i++)
        g_array_unref(((WeftRankTimeline *)timeline)->spans[i]);
}

static GArray *list_timelines(const WeftTraining *training, const WeftTaskSpan *spans,
                              const uint32_t *joiners, const WeftStepTimes *times)
{
    GArray *timelines = g_array_new(false, false, sizeof(WeftRankTimeline));
    g_array_set_clear_func(timelines, clear_timeline);
    uint32_t stages = training->split.pipeline, shown = MIN(stages, MOST_SHOWN_STAGES);
    uint32_t width = weft_stage_ranks(&training->split);
    /* The straggler's pipeline, if there is one, is that which the others wait for. */
    uint32_t place = training->straggler_factor > 1 ? training->straggler_rank % width : 0;
    for (uint32_t stage = 0, next = 0; stage < stages; stage++) {
        bool is_due = stage * (shown - 1) >= next * (stages - 1);
        uint32_t rank = stage * width + place;
        next += is_due;
        if (!is_due && !weft_is_straggler(training, rank))
            continue;
        WeftRankTimeline timeline = timeline_of(training, spans, joiners, times, rank);
        g_array_append_val(timelines, timeline);
    }
    return timelines;
}

WeftStepTimes *weft_step_times_new(const WeftTraining *training, const WeftExecution *execution)
{
    g_autofree WeftTaskSpan *spans = weft_execution_spans(execution);
    g_autofree uint32_t *joiners = find_last_joiners(training->graph, spans);
    WeftStepTimes times = follow_path(training, spans, joiners);
    times.timelines = list_timelines(training, spans, joiners, &times);
    return g_memdup2(&times, sizeof times);
}

void weft_step_times_free(WeftStepTimes *times)
{
    g_array_unref(times->timelines);
    g_free(times);
}
