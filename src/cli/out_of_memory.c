#include "cli/out_of_memory.h"

#include "base/error.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

G_NORETURN static void give_up(void)
{
    /* Never unlocked, so that only one thread speaks. */
    flockfile(stderr);
    fputs("weft: this job is too large for memory; make it smaller, or allow it more\n", stderr);
    _Exit(WEFT_ERROR_INPUT);
}

static void handle_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                              void *data)
{
    if (strstr(message, "failed to allocate"))
        give_up();
    g_log_default_handler(domain, level, message, data);
}

/* Before 2.76, GLib's allocator of small blocks aborts without calling any handler. */
static void handle_abort(int signal_number G_GNUC_UNUSED)
{
    if (errno == ENOMEM)
        give_up();
}

/* Left to itself, jansson would leave out of a result whatever it found no room for. */
static void *allocate_json(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        give_up();
    return memory;
}

void exit_when_out_of_memory(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, handle_glib_error, NULL);
    sigaction(SIGABRT, &(struct sigaction){ .sa_handler = handle_abort }, NULL);
    json_set_alloc_funcs(allocate_json, free);
}
