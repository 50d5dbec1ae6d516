/* What a sweep or a comparison shows at a glance. */
#pragma once

#include "config/settings.h"

/* A few sentences and a blank line. */
void weft_write_study_finding(GString *out, json_t *document);
/* Latency against load, if a few curves have several loads. */
void weft_write_study_chart(GString *out, json_t *document);
