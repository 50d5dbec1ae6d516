/* The warnings that need no run. */
#pragma once

#include "scenario/description.h"

json_t *weft_testbed_warnings(const WeftTestbed *testbed);
void weft_warn_of_unused_settings(json_t *warnings, const WeftTestbed *testbed);
