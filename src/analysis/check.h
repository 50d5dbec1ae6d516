/* Can it deadlock, is every host reachable, where will it congest, and is it cabled sanely? */
#pragma once

#include "analysis/jobs/jobs.h"
#include "scenario/subject.h"

/* The document of `weft check`. `counters` has the paths of their files, up to a NULL, or is NULL.
 */
json_t *weft_check(const WeftSubject *subject, bool lists_links, const char *const *counters,
                   const WeftJobQuestions *questions, GError **error);
