/* The scenario that a calibration leaves, as YAML. */
#pragma once

#include "config/settings.h"

void weft_write_calibrated_scenario(GString *out, json_t *document);

/* How to predict with the scenario at `path`, which is NULL if none was written. */
void weft_write_next_steps(GString *out, json_t *document, const char *path);
