/* Can it deadlock, is every host reachable, where will it congest, and is it cabled sanely? */
#pragma once

#include "scenario/subject.h"

/* The document of `weft check`. */
json_t *weft_check(const WeftSubject *subject, bool lists_links, GError **error);
