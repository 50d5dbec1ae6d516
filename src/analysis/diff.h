/* The document of `weft diff`. */
#pragma once

#include "scenario/subject.h"

/* With `ignores_ports`, a cable may be on any port of its switches. */
json_t *weft_diff(const WeftSubject *planned, const WeftSubject *found, bool ignores_ports,
                  GError **error);
