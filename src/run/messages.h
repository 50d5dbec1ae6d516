/* Follows the messages that are made in a window, and finds each one's slowdown. Only the first
 * rank learns their fates. */
#pragma once

#include "backend/workload.h"
#include "results/fates.h"
#include "run/options.h"

typedef struct WeftMessageWatch WeftMessageWatch;

/* Whether these options, the settings or the traffic call for it. */
bool weft_wants_messages(const WeftTestbed *testbed, const WeftRunOptions *options);

/* The workload must be logged. */
WeftMessageWatch *weft_message_watch_new(const WeftWorkload *workload,
                                         const WeftRunOptions *options);
void weft_message_watch_free(WeftMessageWatch *watch);

/* Only messages made between these two count. Each is called once. */
void weft_message_watch_open(WeftMessageWatch *watch, WeftTime now_ps);
void weft_message_watch_close(WeftMessageWatch *watch, WeftTime now_ps);

/* At any pause, which keeps the logs short. Both are collective. */
void weft_message_watch_collect(WeftMessageWatch *watch, WeftTime now_ps, GError **error);
int64_t weft_message_watch_unfinished(const WeftMessageWatch *watch);

WeftMessageFates *weft_message_watch_take_fates(WeftMessageWatch *watch);
