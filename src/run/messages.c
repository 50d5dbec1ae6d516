#include "run/messages.h"

#include "run/idle_times.h"

#include <math.h>

struct WeftMessageWatch {
    const WeftWorkload *workload;
    const WeftWorld *world;
    bool keeps_rows;
    WeftTime from_ps, until_ps; /* of the making of those that count */
    WeftIdleTimes *idle;        /* made for the first that arrives */
    WeftMessageFates *fates;
    int64_t unfinished;
};

static bool sizes_vary(const WeftTrafficClass *class)
{
    if (!class->tasks)
        return class->traffic.sizes.smallest_bytes != class->traffic.sizes.largest_bytes;
    const WeftTaskGraph *graph = class->tasks->graph;
    uint64_t bytes = 0;
    for (const WeftTask *task = graph->tasks; task < graph->tasks + graph->task_count; task++) {
        if (task->kind == WEFT_TASK_SEND)
            return false;
        if (task->kind != WEFT_TASK_FLOW)
            continue;
        if (bytes && bytes != task->bytes)
            return true;
        bytes = task->bytes;
    }
    return false;
}

bool weft_wants_messages(const WeftTestbed *testbed, const WeftRunOptions *options)
{
    const WeftSettings *settings = weft_testbed_settings(testbed);
    if (options->is_probe || options->silent_classes)
        return false;
    if (options->times_messages || !weft_settings_is_auto(settings, "run.slowdown"))
        return options->times_messages || weft_settings_flag(settings, "run.slowdown");
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++)
        if (sizes_vary(&mix.classes[i]))
            return true;
    return false;
}

WeftMessageWatch *weft_message_watch_new(const WeftWorkload *workload,
                                         const WeftRunOptions *options)
{
    WeftMessageWatch *watch = g_new(WeftMessageWatch, 1);
    *watch = (WeftMessageWatch){ workload, options->world, options->flows != NULL,
                                 .from_ps = WEFT_NEVER, .until_ps = WEFT_NEVER };
    return watch;
}

void weft_message_watch_free(WeftMessageWatch *watch)
{
    g_clear_pointer(&watch->idle, weft_idle_times_free);
    g_clear_pointer(&watch->fates, weft_message_fates_free);
    g_free(watch);
}

void weft_message_watch_open(WeftMessageWatch *watch, WeftTime now_ps)
{
    watch->fates = g_new0(WeftMessageFates, 1);
    if (watch->keeps_rows)
        watch->fates->rows = g_array_new(false, false, sizeof(WeftMessageRow));
    watch->from_ps = now_ps;
}

void weft_message_watch_close(WeftMessageWatch *watch, WeftTime now_ps)
{
    watch->until_ps = now_ps;
}

static double slowdown_of(WeftMessageWatch *watch, const WeftMessageNote *note, GError **error)
{
    if (!watch->idle && !*error)
        watch->idle = weft_idle_times_new(watch->workload->testbed, watch->workload->load, error);
    return watch->idle
               ? (double)(note->end_ps - note->start_ps) / weft_idle_time_ps(watch->idle, note)
               : (double)NAN;
}

static void count(WeftMessageWatch *watch, const WeftMessageNote *note, GError **error)
{
    WeftSlowdowns *slowdowns = &watch->fates->classes[note->traffic_class];
    bool has_arrived = note->end_ps != WEFT_NEVER;
    WeftMessageRow row = { note->start_ps,
                           note->end_ps,
                           note->bytes,
                           weft_endpoint_host(note->source),
                           weft_endpoint_host(note->destination),
                           has_arrived ? slowdown_of(watch, note, error) : (double)NAN };
    if (weft_message_log_has_departures(watch->workload->logs[note->traffic_class])) {
        weft_size_bin(slowdowns, note->bytes)->unfinished += has_arrived ? -1 : 1;
        watch->unfinished += has_arrived ? -1 : 1;
    }
    if (!isnan(row.slowdown))
        weft_size_bin_add(weft_size_bin(slowdowns, note->bytes), note->bytes, row.slowdown);
    if (watch->fates->rows)
        g_array_append_val(watch->fates->rows, row);
}

static int compare_integers(int64_t first, int64_t second)
{
    return (first > second) - (first < second);
}

static int compare_arrivals(const void *first, const void *second)
{
    const WeftMessageNote *a = first, *b = second;
    int order = compare_integers(a->end_ps, b->end_ps);
    order = order ? order : compare_integers(a->traffic_class, b->traffic_class);
    return order ? order : compare_integers(a->destination, b->destination);
}

void weft_message_watch_collect(WeftMessageWatch *watch, WeftTime now_ps, GError **error)
{
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(WeftMessageNote));
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        if (watch->workload->logs[i])
            weft_message_log_take(watch->workload->logs[i], now_ps, notes);
    weft_world_gather(watch->world, notes);
    if (weft_world_rank(watch->world) > 0 || !watch->fates)
        return;
    /* The first arrivals choose what is timed alone, whatever the ranks and the pauses. */
    g_array_sort(notes, compare_arrivals);
    for (guint i = 0; i < notes->len; i++) {
        const WeftMessageNote *note = &g_array_index(notes, WeftMessageNote, i);
        if (note->start_ps >= watch->from_ps && note->start_ps < watch->until_ps)
            count(watch, note, error);
    }
}

static int compare_messages(const WeftMessageRow *a, const WeftMessageRow *b)
{
    int order = compare_integers(a->start_ps, b->start_ps);
    order = order ? order : compare_integers(a->source, b->source);
    order = order ? order : compare_integers(a->destination, b->destination);
    return order ? order : compare_integers((int64_t)a->bytes, (int64_t)b->bytes);
}

static int compare_rows(const void *first, const void *second)
{
    const WeftMessageRow *a = first, *b = second;
    int order = compare_messages(a, b);
    return order ? order : compare_integers(a->end_ps, b->end_ps);
}

/* Sorts them, and leaves a departure only if no arrival answers it. */
static void pair_up(GArray *rows)
{
    g_array_sort(rows, compare_rows);
    WeftMessageRow *all = (WeftMessageRow *)(void *)rows->data;
    guint kept = 0, arrivals = 0;
    for (guint i = 0; i < rows->len; i++) {
        if (kept > 0 && compare_messages(&all[i], &all[kept - 1]) != 0)
            arrivals = 0;
        if (all[i].end_ps == WEFT_NEVER && arrivals > 0) {
            arrivals--;
            continue;
        }
        arrivals += all[i].end_ps != WEFT_NEVER;
        all[kept++] = all[i];
    }
    g_array_set_size(rows, kept);
}

int64_t weft_message_watch_unfinished(const WeftMessageWatch *watch)
{
    return weft_world_maximum(watch->world, watch->unfinished);
}

WeftMessageFates *weft_message_watch_take_fates(WeftMessageWatch *watch)
{
    if (watch->fates->rows)
        pair_up(watch->fates->rows);
    return g_steal_pointer(&watch->fates);
}
