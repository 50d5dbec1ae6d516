#include "cli/progress.h"

#include "base/memory.h"
#include "cli/colour.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_US = 250000,
};

static WeftLabel show_wait(double seconds)
{
    WeftLabel label;
    if (seconds < 100)
        g_snprintf(label.text, sizeof label.text, "%.0f s", MAX(seconds, 1));
    else if (seconds < 6000)
        g_snprintf(label.text, sizeof label.text, "%.0f min", seconds / 60);
    else
        g_snprintf(label.text, sizeof label.text, "%.1f h", seconds / 3600);
    return label;
}

static void draw(void *context, double share_done)
{
    ProgressLine *line = context;
    int64_t now_us = g_get_monotonic_time();
    if (share_done <= 0 || now_us - line->shown_us < REDRAW_US)
        return;
    line->shown_us = now_us;
    double elapsed_s = (double)(now_us - line->started_us) / G_USEC_PER_SEC;
    fprintf(stderr, ERASE_LINE "%.0f%% done, about %s left", 100 * share_done,
            show_wait(elapsed_s * (1 - share_done) / share_done).text);
}

WeftRunOptions start_progress(ProgressLine *line, const Arguments *arguments)
{
    line->started_us = line->shown_us = g_get_monotonic_time();
    bool speaks = !arguments->quiet && weft_world_rank(arguments->world) == 0;
    bool watched = speaks && is_screen(STDERR_FILENO);
    return (WeftRunOptions){
        .threads = weft_threads_that_fit(arguments->threads),
        .lists_links = arguments->links != NULL,
        .world = arguments->world,
        .progress = { .report = watched ? draw : NULL, .context = line },
        .forewarn = speaks ? print_warning : NULL,
    };
}

void erase_progress(const ProgressLine *line)
{
    if (line->shown_us != line->started_us)
        fputs(ERASE_LINE, stderr);
}
