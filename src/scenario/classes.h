/* Makes the classes of traffic on a testbed. */
#pragma once

#include "scenario/description.h"

/* At least one. */
uint32_t weft_count_classes(const WeftSettings *settings);

/* The steps of making a testbed, in order. The last needs its network. */
void weft_classes_init(WeftTestbed *testbed);
bool weft_classes_pair_up(WeftTestbed *testbed, GError **error);
bool weft_classes_set_loads(WeftTestbed *testbed, GError **error);
void weft_classes_clear(WeftTestbed *testbed);
