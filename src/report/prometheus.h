/* A check's findings in Prometheus's text format, version 0.0.4. */
#pragma once

#include "config/settings.h"

void weft_write_prometheus(GString *out, json_t *document);
