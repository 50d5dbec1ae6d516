/* Settings that were given, and that nothing in a run reads. */
#pragma once

#include "scenario/description.h"

void weft_warn_of_unused_settings(json_t *warnings, const WeftTestbed *testbed);
