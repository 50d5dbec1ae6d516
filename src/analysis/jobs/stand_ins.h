/* An adapter that still has its factory description names no node. Where the cabling check takes
 * one for that which a node seems to lack, so does a job. */
#pragma once

#include "analysis/jobs/suspects.h"

/* By node, then rail: such a host, or WEFT_NONE. Its node takes on its findings. The caller frees
 * it. */
uint32_t *weft_find_stand_ins(const WeftAnatomy *anatomy, WeftSuspects *suspects);
