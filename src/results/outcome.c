#include "results/outcome.h"

void weft_outcome_free(WeftOutcome *outcome)
{
    if (!outcome)
        return;
    weft_window_free(outcome->window);
    g_clear_pointer(&outcome->deadlock, g_array_unref);
    g_clear_pointer(&outcome->messages, weft_message_fates_free);
    g_free(outcome->depths);
    g_free(outcome->bits_per_s);
    weft_settings_free(outcome->settings);
    json_decref(outcome->final.machine);
    json_decref(outcome->final.groups);
    for (size_t i = 0; i < WEFT_MAX_CLASSES; i++) {
        json_decref(outcome->stuck[i]);
        json_decref(outcome->unreceived[i]);
        g_free(outcome->applications[i]);
        g_clear_pointer(&outcome->steps[i], weft_step_times_free);
    }
    g_free(outcome);
}
