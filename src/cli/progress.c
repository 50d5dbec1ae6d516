#include "cli/progress.h"

#include "base/memory.h"
#include "cli/colour.h"
#include "cli/output.h"
#include "scenario/subject.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_US = 250000,
    /* An estimate from less than this is a guess. */
    SHORTEST_TIMING_US = 500000,
    LONG_WAIT_S = 60,
};

typedef struct {
    const char *name; /* NULL for the simulation as a whole */
    unsigned pass;
    double first_share, share;
    int64_t started_us, reported_us; /* 0 before the first report */
} Task;

struct ProgressLine {
    bool speaks, is_drawn, has_announced;
    int suits_flows;
    int64_t started_us;
    Task whole, step;
    /* Reading a file reports nothing, so a thread of its own keeps the line moving. */
    GThread *drawer;
    GMutex mutex;
    GCond has_stopped;
};

static WeftLabel show_wait(double seconds)
{
    if (seconds < 100)
        return weft_label("%.0f s", MAX(seconds, 1));
    return seconds < 6000 ? weft_label("%.0f min", seconds / 60)
                          : weft_label("%.1f h", seconds / 3600);
}

/* Negative if there is no telling. */
static double seconds_left(const Task *task, int64_t now_us)
{
    double done = task->share - task->first_share;
    if (done <= 0 || task->share >= 1 || now_us - task->started_us < SHORTEST_TIMING_US)
        return -1;
    return (double)(now_us - task->started_us) / G_USEC_PER_SEC * (1 - task->share) / done;
}

/* The short steps between the runs of a sweep are part of its whole. NULL if nothing reports. */
static const Task *task_to_show(const ProgressLine *line, int64_t now_us)
{
    bool is_stepping = line->step.reported_us > line->whole.reported_us &&
                       now_us - line->step.reported_us < G_USEC_PER_SEC;
    if (is_stepping &&
        (!line->whole.started_us || now_us - line->whole.reported_us > G_USEC_PER_SEC))
        return &line->step;
    return line->whole.started_us && line->whole.share < 1 ? &line->whole : NULL;
}

/* Flows spare none of the set-up. */
static const char *faster_way(const ProgressLine *line, const Task *task)
{
    return task == &line->whole && g_atomic_int_get(&line->suits_flows)
               ? "; run.fidelity=flow is far faster"
               : "";
}

/* The cursor goes back to the start, so that a warning writes over the line. */
static void draw(ProgressLine *line, int64_t now_us)
{
    const Task *task = task_to_show(line, now_us);
    g_autoptr(GString) text = g_string_new(task ? task->name : NULL);
    if (task && task->pass > 1)
        g_string_append_printf(text, ", pass %u", task->pass);
    if (task)
        g_string_append_printf(text, "%s%d%% done", task->name ? ": " : "",
                               (int)(100 * task->share));
    else
        g_string_append_printf(
            text, "working, %s so far",
            show_wait((double)(now_us - line->started_us) / G_USEC_PER_SEC).text);
    if (task && seconds_left(task, now_us) >= 0)
        g_string_append_printf(text, ", about %s left", show_wait(seconds_left(task, now_us)).text);
    fprintf(stderr, ERASE_LINE "%s\r", text->str);
    line->is_drawn = true;
}

static void *keep_drawing(void *context)
{
    ProgressLine *line = context;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line->mutex);
    for (int64_t due_us = line->started_us + SHORTEST_TIMING_US; line->speaks;) {
        if (g_cond_wait_until(&line->has_stopped, &line->mutex, due_us) || !line->speaks)
            continue;
        draw(line, g_get_monotonic_time());
        due_us = g_get_monotonic_time() + REDRAW_US;
    }
    return NULL;
}

static void record(ProgressLine *line, Task *task, double share)
{
    int64_t now_us = g_get_monotonic_time();
    if (!task->started_us) {
        task->started_us = now_us;
        task->first_share = share;
    }
    task->share = share;
    task->reported_us = now_us;
    double spent_s = (double)(now_us - task->started_us) / G_USEC_PER_SEC;
    double left_s = seconds_left(task, now_us);
    if (!line->speaks || line->has_announced || spent_s < 1 || left_s < 1 ||
        spent_s + left_s < LONG_WAIT_S)
        return;
    g_autofree char *message =
        g_strdup_printf("%s will take about %s%s", task->name ? task->name : "this",
                        show_wait(spent_s + left_s).text, faster_way(line, task));
    if (line->is_drawn)
        fputs(ERASE_LINE, stderr);
    print_diagnostic("", message);
    line->has_announced = true;
}

static void record_whole(void *context, double share_done)
{
    ProgressLine *line = context;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line->mutex);
    record(line, &line->whole, share_done);
}

static void record_step(void *context, const char *name, double share_done)
{
    ProgressLine *line = context;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line->mutex);
    bool is_same = g_strcmp0(name, line->step.name) == 0;
    if (!is_same || share_done < line->step.share)
        line->step = (Task){ .name = name, .pass = is_same ? line->step.pass + 1 : 1 };
    record(line, &line->step, share_done);
}

ProgressLine *start_progress(const Arguments *arguments)
{
    ProgressLine *line = g_new0(ProgressLine, 1);
    g_mutex_init(&line->mutex);
    g_cond_init(&line->has_stopped);
    line->started_us = g_get_monotonic_time();
    line->speaks = !has_option(arguments, "quiet") && weft_world_rank(arguments->world) == 0;
    if (line->speaks && is_screen(STDERR_FILENO))
        line->drawer = g_thread_try_new("progress", keep_drawing, line, NULL);
    return line;
}

void stop_progress(ProgressLine *line)
{
    g_mutex_lock(&line->mutex);
    line->speaks = false;
    g_cond_signal(&line->has_stopped);
    g_mutex_unlock(&line->mutex);
    if (line->drawer)
        g_thread_join(g_steal_pointer(&line->drawer));
    if (line->is_drawn)
        fputs(ERASE_LINE, stderr);
    line->is_drawn = false;
}

void free_progress(ProgressLine *line)
{
    stop_progress(line);
    g_mutex_clear(&line->mutex);
    g_cond_clear(&line->has_stopped);
    g_free(line);
}

void follow_subjects(ProgressLine *line, const GPtrArray *subjects)
{
    for (unsigned i = 0; i < subjects->len && line->speaks; i++)
        weft_settings_set_steps(((WeftSubject *)subjects->pdata[i])->settings,
                                (WeftSteps){ record_step, line });
}

WeftRunOptions run_options(ProgressLine *line, const Arguments *arguments)
{
    return (WeftRunOptions){
        .threads = weft_threads_that_fit(arguments->threads),
        .lists_links = arguments->links != NULL,
        .world = arguments->world,
        .progress = { .report = line->speaks ? record_whole : NULL, .context = line },
        .suits_flows = line->speaks ? &line->suits_flows : NULL,
        .forewarn = line->speaks ? print_warning : NULL,
    };
}
