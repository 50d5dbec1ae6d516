/* The warnings that need no run. */
#pragma once

#include "scenario/description.h"

json_t *weft_testbed_warnings(const WeftTestbed *testbed);
