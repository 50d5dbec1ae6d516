/* `weft calibrate`: settings fitted to measured collectives. */
#pragma once

#include "run/options.h"
#include "scenario/subject.h"

/* `paths` names the measurements, up to a NULL. */
json_t *weft_calibrate(const WeftSubject *subject, const char *const *paths,
                       const WeftRunOptions *options, GError **error);
