/* A fabric from a spec that must be sound. */
#pragma once

#include "fabric/open.h"
#include "support/support.h"

static inline WeftFabric *generate(const char *spec)
{
    g_autoptr(GError) error = NULL;
    WeftFabric *fabric = weft_fabric_generate(spec, &error);
    if (!fabric)
        fail_msg("%s", error->message);
    return fabric;
}
