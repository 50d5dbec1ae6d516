/* The hosts, links and switches of each generation. */
#pragma once

#include "config/settings.h"

/* The choices of infiniband.preset. */
const char *weft_ib_preset_at(size_t index);

void weft_ib_apply_preset(WeftSettings *settings);

/* Lengthens the default timeouts where links are so long that no answer could come in time. */
void weft_ib_suggest_timeouts(WeftSettings *settings, WeftTime longest_link_ps);

bool weft_ib_preset_is_hdr_or_newer(const WeftSettings *settings);
