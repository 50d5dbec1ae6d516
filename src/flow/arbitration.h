/* What switches would allow each sender, were all others to keep their rates.
 *
 * A link serves its queues in turn. A lane's buffer is shared by all the queues that it feeds, so
 * the one that is served worst sets the pace of the lane; and the queues that feed the lane then
 * take turns at that pace. So a full link slows down all that share a lane on the way to it. */
#pragma once

#include "flow/contest.h"

/* From the rivals' rates: those of the queues, and the links' loads. */
void weft_contest_load(WeftFluid *fluid);
/* After that: each rival's and each lane's growth and limit. */
void weft_contest_arbitrate(WeftFluid *fluid);
/* After loading: slows each rival down as far as its fullest link is overloaded. */
void weft_contest_fit(WeftFluid *fluid);
