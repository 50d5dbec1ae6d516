#pragma once

#include "routing/routing.h"

/* As weft_mend, by paths up and then down, on the usual lane. Returns false if those leave two
 * connected hosts without a route. */
bool weft_mend_fat_tree(WeftRouting *routing, WeftRouting *usual);
