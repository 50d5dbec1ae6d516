/* The hosts, links and switches of each generation. The same adapters run InfiniBand or Ethernet.
 */
#pragma once

#include "config/settings.h"

/* The choices of infiniband.preset. */
const char *weft_adapter_preset_at(size_t index);

void weft_apply_adapter_preset(WeftSettings *settings);

bool weft_adapter_preset_is_hdr_or_newer(const WeftSettings *settings);
