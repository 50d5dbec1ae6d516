/* The parts of an inspection. */
#pragma once

#include "base/findings.h"
#include "fabric/inspection/tiers.h"

void weft_inspect_rates(const WeftTiers *tiers, json_t *warnings);
void weft_inspect_uplinks(const WeftTiers *tiers, json_t *warnings);

/* Appends a finding that concerns some ports, as uint32_t, and the far ends of their cables. Its
 * message ends with the first few. */
void weft_warn_of_cables(json_t *warnings, const WeftFabric *fabric, const GArray *ports,
                         const char *code, const char *format, ...) G_GNUC_PRINTF(5, 6);

static inline const char *weft_plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}
