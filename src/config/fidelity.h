/* run.fidelity, which workloads and machines heed as well as runs. */
#pragma once

#include "config/settings.h"

static inline bool weft_asks_for_flows(const WeftSettings *settings)
{
    return g_str_equal(weft_settings_text(settings, "run.fidelity"), "flow");
}
