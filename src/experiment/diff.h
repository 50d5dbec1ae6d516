/* The document of `weft diff`. */
#pragma once

#include "experiment/subject.h"

json_t *weft_diff(const WeftSubject *planned, const WeftSubject *found);
