/* The single failures that hurt most. */
#pragma once

#include "scenario/subject.h"

enum {
    WEFT_USUAL_RANKED = 10,
};

/* `ranked_failures`: the worst `count` switches and links. 0 threads means all. */
json_t *weft_rank_failures(const WeftSubject *subject, uint32_t count, unsigned threads,
                           GError **error);
